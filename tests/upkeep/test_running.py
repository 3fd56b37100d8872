"""Who runs upkeep, when, and what it reports."""

import json
import logging
import socket
import subprocess
import sys
import threading

import pytest
from click.testing import CliRunner

from stilltrue.cli import main
from stilltrue.domain.errors import ForbiddenError, UnavailableError
from stilltrue.domain.grants import Grant
from stilltrue.services.compaction import Compactor, background, compactor
from stilltrue.services.compaction.jobs import Lease, note
from stilltrue.services.consolidation import Consolidator
from tests.upkeep.given import REFUND, boundary, claim, compact, facts, given, kept, turn

OLD_DRAFT = claim("d", "An opening", kind="draft", attribute="intro", time="2020-01-01")


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(compactor, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(background, "TICK_SECONDS", 0.01)


def signalling(monkeypatch, owner, name):
    """A semaphore that is released each time the method returns."""
    method, returned = getattr(owner, name), threading.Semaphore(0)

    def watched(*args, **options):
        try:
            return method(*args, **options)
        finally:
            returned.release()

    monkeypatch.setattr(owner, name, watched)
    return returned


def test_one_runner_at_a_time(opened, database, clock):
    one, other = opened(database), opened(database)
    given(one, OLD_DRAFT)
    stalled = Lease(one.parts.writer, "compaction")
    assert stalled.acquire()
    with pytest.raises(UnavailableError, match="another compaction"):
        other.compact()
    assert other.compact(dry_run=True).purged == 1
    clock.advance(minutes=11)
    assert other.compact().purged == 1
    with pytest.raises(UnavailableError, match="taken over"):
        stalled.keep()


def test_the_lease_of_a_dead_process_is_taken_at_once(local):
    with subprocess.Popen([sys.executable, "-c", ""]) as process:
        process.wait()
    with local.parts.database.writing() as connection:
        holder = f"token {process.pid} {socket.gethostname()}"
        note(connection, "compaction", holder=holder, held_until="2030-01-01T00:00:00.000000Z")
    assert local.compact().problems == []


def test_a_dry_run_goes_on_while_another_holds_the_lock(opened, database):
    one, other = opened(database), opened(database)
    given(one, OLD_DRAFT, turn("1", REFUND), boundary())
    with one.parts.writer.unit_of_work():
        report = other.compact(dry_run=True)
    assert (report.purged, report.consolidated) == (1, 1)


@pytest.mark.parametrize("grant", [Grant(tenant="a"), Grant(scopes=("org",)), Grant(allow=frozenset({"write"}))])
def test_compaction_is_an_operators(local, grant):
    with pytest.raises(ForbiddenError):
        local.granted(grant).compact()


def test_growth_without_new_subjects_is_reported(ledger):
    def grown(*sent):
        given(ledger, *sent)
        [growth] = compact(ledger).growth
        return growth.memories, growth.subjects, growth.grew_without_new_subjects

    assert grown(claim("a", "The logo is blue", attribute="logo")) == (1, 1, False)
    assert grown(claim("b", "The logo is red", attribute="logo"), turn("1", "Hello")) == (1, 1, False)
    assert grown(claim("c", "Pays by cheque", attribute="payment")) == (2, 1, True)
    assert grown(claim("d", "Pays by cheque", attribute="payment", subject="cedar")) == (3, 2, False)


def test_the_background_consolidates_as_threads_close_and_before_it_ends(ledger, monkeypatch):
    read = signalling(monkeypatch, Consolidator, "attempt")
    with ledger.background(grace=60):
        given(ledger, turn("1", REFUND), boundary())
        assert read.acquire(timeout=60)
        assert facts(ledger, scope="client") == [REFUND]
        given(ledger, turn("2", "Their notice period is 60 days.", "t2"), boundary(thread="t2"))
    assert len(facts(ledger, scope="client")) == 2
    assert "stilltrue-upkeep" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize(("every_hours", "left"), [(24, set()), (0, {"d"})])
def test_the_background_compacts_on_schedule(opened, clock, monkeypatch, every_hours, left):
    ledger = opened(compaction={"every_hours": every_hours})
    given(ledger, OLD_DRAFT)
    for hours, expected in ((0, {"d"}), (23, {"d"}), (2, left)):
        clock.advance(hours=hours)
        looked = signalling(monkeypatch, Compactor, "compact_if_due")
        with ledger.background(grace=60):
            assert looked.acquire(timeout=60)
        assert kept(ledger) == expected


def test_a_failure_in_the_background_is_logged_without_content_and_stops_nothing(local, monkeypatch, caplog):
    def broken(*_):
        raise ValueError(REFUND)

    monkeypatch.setattr(Compactor, "compact_if_due", broken)
    failed = signalling(monkeypatch, Compactor, "compact_if_due")
    with caplog.at_level(logging.INFO), local.background(grace=60):
        assert failed.acquire(timeout=60)
        given(local, turn("1", REFUND), boundary())
    assert facts(local, scope="client") == [REFUND]
    assert "compaction failed, and will be tried again: an unexpected ValueError" in caplog.text
    assert "refund" not in caplog.text


def test_the_commands(local, tmp_path):
    def run(*words):
        return CliRunner().invoke(main, [*words, "--db", str(tmp_path / "local.db")])

    given(local, OLD_DRAFT, turn("1", REFUND), boundary())
    assert json.loads(run("consolidate", "--json").stdout)["written"] == 1
    assert run("consolidate").stdout == "No thread is due.\n"
    assert "nothing was changed" in run("compact", "--dry-run").stdout
    assert json.loads(run("compact", "--json").stdout)["purged"] >= 1
    assert run("compact").stdout == "Nothing is due.\nThe store holds 1 current memory of 1 subject.\n"
    missing = CliRunner().invoke(main, ["compact", "--db", str(tmp_path / "none.db")])
    assert (missing.exit_code, (tmp_path / "none.db").exists()) == (2, False)


def test_a_language_model_that_is_down_leaves_the_thread_due(local, tmp_path, monkeypatch):
    given(local, turn("1", REFUND), boundary())
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("STILLTRUE_LANGUAGE__URL", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
        result = CliRunner().invoke(main, ["consolidate", "--json", "--db", str(tmp_path / "local.db")])
    assert (result.exit_code, json.loads(result.stdout)["still_due"]) == (1, 1)
    assert local.consolidate().written == 1
