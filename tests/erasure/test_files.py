"""An erasure is not done while a byte remains in the SQLite files."""

import random
import re
import sqlite3
import threading
from collections import Counter
from contextlib import closing

import pytest

from stilltrue import Ledger
from stilltrue.infra.db import vacuum
from stilltrue.services.erasure import purge, scrub, secure_delete
from stilltrue.services.erasure.receipt import UnfinishedError
from tests.erasure.traces import claim, ids, in_folder, on_disk

ZANZIBAR = "Meets at the zanzibar room"


@pytest.fixture(params=["rewritten", "wiped"])
def method(request, monkeypatch):
    """Both ways of clearing pages. A failed wipe would fall back on VACUUM, so its outcomes are checked."""
    outcomes, wipe = [], vacuum._wipe
    if request.param == "wiped":
        monkeypatch.setattr(vacuum, "REWRITE_BYTES", 0)
        monkeypatch.setattr(vacuum, "_wipe", lambda path: outcomes.append(wipe(path)) or outcomes[-1])
    yield
    assert ("wiped" in outcomes, set(outcomes) <= {"wiped", "busy"}) == (request.param == "wiped", True)


def assert_sound(ledger):
    with ledger.parts.database.reading() as connection:
        assert connection.exec_driver_sql("PRAGMA integrity_check").all() == [("ok",)]


def test_copies_left_by_page_splits_go(tmp_path, method):
    """Names of many lengths, in many small transactions. SQLite leaves only a few of them behind as pages split."""
    chance, path = random.Random(1), tmp_path / "ledger.db"
    names = [f"{chance.getrandbits(40):010x}name" + "z" * chance.randrange(200) for _ in range(2000)]
    with Ledger(path) as ledger:
        for start in range(0, len(names), 40):
            ledger.ingest(claim(f"m{n}", f"Fact {n}", subject=names[n]) for n in range(start, start + 40))
    copies = Counter(re.findall(rb"[0-9a-f]{10}name", path.read_bytes()))
    most_copied = sorted(names, key=lambda name: copies[name[:14].encode()], reverse=True)[:4]
    with Ledger(path) as ledger:
        for name in most_copied:
            ledger.erase(subject=name)
        assert on_disk(ledger, *(name[:14] for name in most_copied)) == []
        assert len(ledger.show()) == len(names) - len(most_copied)
        assert_sound(ledger)


def test_copies_left_by_another_program_go(ledger, method):
    long = "zanzibar " * 2000
    ledger.ingest(claim(f"a{n}", f"zanzibar {n}", attribute=f"a{n}", rationale=None if n else long) for n in range(100))
    ledger.ingest(claim(f"k{n}", f"marigold {n}", subject="keeper", attribute=f"a{n}") for n in range(100))
    with closing(sqlite3.connect(ledger.parts.database.path)) as other:
        other.executescript("""
            PRAGMA secure_delete = OFF;
            CREATE TABLE notes AS SELECT subject, fact FROM records ORDER BY valid_from, attribute;
            CREATE TABLE dropped AS SELECT * FROM contents;
            DELETE FROM notes WHERE subject = 'noorquist';
            DROP TABLE dropped;
        """)
    ledger.erase(subject="noorquist")
    assert (on_disk(ledger, "zanzibar", "noorquist", "marigold"), len(ledger.show())) == (["marigold"], 100)
    assert_sound(ledger)


def test_writers_and_readers_carry_on(ledger, method):
    ledger.ingest(
        claim(f"s{n}", f"zanzibar{n % 4}x {n}", subject=f"gone{n % 4}x", attribute=f"a{n}") for n in range(400)
    )
    stop, written = threading.Event(), []

    def work():
        with Ledger(ledger.parts.database.path) as other:
            while not stop.wait(0.02):
                written.append(other.remember("Stays", scope="org", subject=f"gone{len(written)}", attribute="a").id)
                other.show(subject="gone0x")

    worker = threading.Thread(target=work)
    worker.start()
    try:
        for number in range(4):
            ledger.erase(subject=f"gone{number}x")
    finally:
        stop.set()
        worker.join()
    assert (on_disk(ledger, "zanzibar", *(f"gone{n}x" for n in range(4))), ids(ledger.show())) == ([], sorted(written))
    assert_sound(ledger)


def test_an_open_reader_leaves_it_unfinished_until_the_next_start(tmp_path, method, monkeypatch):
    monkeypatch.setattr(secure_delete, "PATIENCE_SECONDS", 0.1)
    path = tmp_path / "ledger.db"
    with Ledger(path) as ledger, closing(sqlite3.connect(path, isolation_level=None)) as reader:
        ledger.ingest([claim("a", ZANZIBAR)])
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM records").fetchall()
        with pytest.raises(UnfinishedError) as unfinished:
            ledger.erase(subject="noorquist")
        assert (unfinished.value.receipt.complete, "noorquist" in str(unfinished.value)) == (False, False)
        with Ledger(path) as meanwhile:
            assert (meanwhile.show(), on_disk(ledger, "zanzibar")) == ([], ["zanzibar"])
        reader.execute("COMMIT")
        with Ledger(path):
            assert on_disk(ledger, "zanzibar", "noorquist") == []


def test_an_interrupted_erasure_finishes_at_the_next_start(ledger, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    ledger.ingest([claim("a", ZANZIBAR)])
    with monkeypatch.context() as patch:
        patch.setattr(vacuum, "_scrub_sqlite", interrupt)
        with pytest.raises(KeyboardInterrupt):
            ledger.erase(id="a")
    assert on_disk(ledger, "zanzibar") == ["zanzibar"]
    Ledger(ledger.parts.database.path).close()
    assert on_disk(ledger, "zanzibar") == []
    monkeypatch.setattr(vacuum, "_scrub_sqlite", interrupt)
    Ledger(ledger.parts.database.path).close()


def test_a_purge_leaves_the_files_and_bars_nothing(ledger, tmp_path):
    draft = claim("a", ZANZIBAR, kind="draft")
    ledger.ingest([draft])
    with ledger.parts.writer.unit_of_work() as uow:
        assert (purge(uow, "default", ["a"]), purge(uow, "default", ["a"])) == (["a"], [])
    assert scrub(ledger.parts.database)
    assert in_folder(tmp_path, "zanzibar", "noorquist") == []
    assert [result.status for result in ledger.ingest([draft, claim("b", "Meets at noon")])] == ["duplicate", "applied"]
