"""The stored log: its shape, its guards, and many writers at once."""

import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from hashlib import sha256

import orjson
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from stilltrue import Ledger, NotFoundError, StilltrueError, UnavailableError
from stilltrue.consumers.pipeline.delivery import Advance, Delivery
from stilltrue.domain.events import EVENT_TYPES, Event
from stilltrue.infra.db import schema
from stilltrue.infra.db.offsets import StaleOffsetError
from stilltrue.infra.eventstore.encoding import decode
from tests.ledger.saying import PLACE, claim, shown, statuses

WRITER = """
import sys
from stilltrue import Ledger
with Ledger(sys.argv[1]) as ledger:
    for n in range(40):
        place = dict(scope="client", subject="fennel", attribute="plan")
        assert ledger.remember(f"Plan {sys.argv[2]}{n}", id=f"{sys.argv[2]}{n}", **place).status == "applied"
"""


def rows(ledger, query):
    with ledger.parts.database.reading() as connection:
        return connection.execute(text(query)).all()


def test_events_hold_a_salted_hash_and_no_content(ledger):
    words = {"subject": "larkspur", "attribute": "budget", "agent": "juno", "source": "dana", "thread": "lunch"}
    ledger.ingest([claim("a", "Nine grand", "2025-01-01", kind="task", metadata={"_type_": "x", "_data_": 1}, **words)])
    [(state, salt, body)] = rows(ledger, "SELECT state, salt, body FROM events JOIN contents USING (position)")
    assert not [word for word in [*words.values(), "grand"] if word in state or word not in body]
    assert orjson.loads(state)["content_hash"] == sha256(bytes(salt) + body.encode()).hexdigest()
    assert next(ledger.events()).fields["metadata"] == {"_type_": "x", "_data_": 1}


@pytest.mark.parametrize("edit", ["UPDATE events SET topic = 'x'", "DELETE FROM events"])
def test_the_database_refuses_to_edit_an_event(ledger, edit):
    ledger.remember("Basic", **PLACE)
    with pytest.raises(StilltrueError, match="immutable"), ledger.parts.database.writing() as connection:
        connection.execute(text(edit))


def test_a_failed_batch_leaves_no_gap_no_offset_and_nothing_in_memory(ledger, monkeypatch):
    ingest, batch = ledger.parts.ingest, [Delivery(claim("a", "Basic", "2025-01-01"))]
    with monkeypatch.context() as patch:
        broken = lambda connection, *_: connection.execute(text("SELECT * FROM nowhere"))  # noqa: E731
        patch.setattr(ledger.parts.writer.projections[-1][0], "apply", broken)
        with pytest.raises(UnavailableError):
            ingest.submit(batch, [Advance("t", "id", 0, None, 1)])
    assert (ingest.offsets(), ledger.status().received["rejected"]) == ({}, 0)
    assert [result.status for result in ingest.submit(batch, [Advance("t", "id", 0, None, 1)])] == ["applied"]
    assert [event.position for event in ledger.events()] == [1]


def test_a_stale_offset_stores_nothing(ledger):
    ledger.parts.ingest.submit([], [Advance("t", "id", 0, None, 5)])
    with pytest.raises(StaleOffsetError, match="expected at offset 3, and is at 5"):
        ledger.parts.ingest.submit([Delivery(claim("a", "Basic", "2025-01-01"))], [Advance("t", "id", 0, 3, 4)])
    assert shown(ledger) == []


def test_recorded_time_never_goes_back(ledger, clock):
    ledger.remember("Basic", id="a", **PLACE)
    clock.advance(days=-1)
    ledger.ingest([{**PLACE, "id": "b", "fact": "Gold"}])
    first, second = ledger.events()
    assert first.recorded_at < second.recorded_at
    assert shown(ledger) == ["b"]


def test_a_rehearsal_keeps_nothing(ledger):
    record = claim("a", "Basic", "2025-01-01")
    with ledger.parts.writer.dry_run():
        assert statuses(ledger, record) + statuses(ledger, record) == ["applied", "duplicate"]
    assert statuses(ledger, record) == ["applied"]


def test_two_processes_that_start_on_nothing_lose_nothing(database):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, database, name]) for name in "pq"]
    assert [writer.wait() for writer in writers] == [0, 0]
    with Ledger(database) as ledger:
        history = ledger.history()
        assert [event.position for event in ledger.events()] == list(range(1, 81))
    assert [memory.superseded_by for memory in history] == [*(memory.id for memory in history[1:]), None]


def test_threads_share_a_ledger(ledger):
    with ThreadPoolExecutor(8) as pool:
        assert {r.status for r in pool.map(lambda n: ledger.remember(f"Plan {n}", **PLACE), range(40))} == {"applied"}
    assert (len(ledger.history()), len(ledger.show())) == (40, 1)


def test_the_migrations_make_the_schema_that_the_code_expects(ledger):
    def ours(_, name, kind, *rest):
        return kind != "table" or name in schema.metadata.tables

    with ledger.parts.database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"include_object": ours})
        assert compare_metadata(context, schema.metadata) == []


def test_a_later_format_is_refused(database):
    with Ledger(database) as ledger, ledger.parts.database.writing() as connection:
        connection.execute(text("UPDATE ledger_format SET version_num = '99'"))
    with pytest.raises(StilltrueError, match="has format 99"):
        Ledger(database)


def test_an_old_version_of_an_event_is_upcast(monkeypatch):
    monkeypatch.setitem(EVENT_TYPES, "weighed", None)

    class Weighed(Event):
        name, version = "weighed", 2
        grams: int

        @classmethod
        def upcast(cls, state, version):
            return state | {"grams": state["kilos"] * 1000}

    old = {"topic": "stilltrue.weighed.v1", "position": 1, "tenant": "t", "recorded_at": "", "kilos": 2}
    assert decode(orjson.dumps(old), None).grams == 2000


def test_a_missing_ledger_is_not_created_by_a_reader(database, tmp_path):
    with pytest.raises(NotFoundError, match="there is no ledger at"):
        Ledger(database, create=False)
    assert list(tmp_path.iterdir()) == []


def test_other_files_are_left_alone(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database, and long enough to be taken for one " * 10)
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE things (name)")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for path in before:
        with pytest.raises(StilltrueError, match="not a ledger"):
            Ledger(path)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_new_file_is_its_owners_alone(local):
    assert local.parts.database.path.stat().st_mode & 0o077 == 0


def test_a_database_password_is_in_no_error(postgres):
    url = postgres.create_database().replace("@", ":hunter2@", 1) + "_absent"
    with pytest.raises(UnavailableError) as caught:
        Ledger(url)
    assert "hunter2" not in str(caught.value)


def test_partial_indexes_are_partial_on_postgresql_too(postgres_url):
    with Ledger(postgres_url) as ledger:
        ledger.rebuild()
        [(definition,)] = rows(ledger, "SELECT indexdef FROM pg_indexes WHERE indexname LIKE 'placements_by_slot%'")
    assert "WHERE ((recorded_until IS NULL)" in definition


def test_threads_may_create_ledgers_at_once(tmp_path):
    def created(number):
        with Ledger(tmp_path / f"{number}.db") as ledger:
            return ledger.remember("Opens at nine", scope="client", subject="birch").status

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(created, range(6))) == ["applied"] * 6
