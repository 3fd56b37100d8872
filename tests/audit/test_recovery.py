"""A lost database, got back from exports or from the same records."""

import io
import os
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stilltrue import Ledger, StilltrueError
from stilltrue.api.access import Access
from stilltrue.api.proving import signing_key, verify
from tests.erasure.stories import SUBJECTS, story
from tests.erasure.traces import claim, on_disk
from tests.replay.ledgers import STORY, fact, rows, run, tables_holding


def exported(ledger, **what):
    ledger.export(file := io.BytesIO(), **what)
    return io.BytesIO(file.getvalue())


def history(ledger):
    shown = ("id", "fact", "kind", "valid_from", "valid_until", "state", "claims")
    return [[getattr(memory, name) for name in shown] for memory in ledger.history()]


@settings(max_examples=int(os.environ.get("STILLTRUE_TEST_STORIES", "40")))
@given(st.integers(0, 10**6), st.data())
def test_each_way_back_gives_the_live_history(tmp_path_factory, seed, data):
    folder, records = tmp_path_factory.mktemp("lost"), story(seed, "default")
    backup_at, erasure_at = sorted(data.draw(st.integers(0, len(records))) for _ in range(2))
    with ExitStack() as stack:
        live, replica, restored, remade = (stack.enter_context(Ledger(folder / f"{n}.db")) for n in range(4))
        live.ingest(records[:backup_at])
        backup, position = exported(live).getvalue(), live.status().position
        live.ingest(records[backup_at:erasure_at])
        aims = [{"subject": name} for name in SUBJECTS] + [{"id": memory.id} for memory in live.history()]
        receipt = live.erase(**data.draw(st.sampled_from(aims)))
        live.ingest(records[erasure_at:])
        for copy in (replica, restored):
            copy.import_file(io.BytesIO(backup))
        replica.import_file(exported(live, after=position))
        assert rows(replica) == rows(live)
        for copy, missed in ((restored, records[backup_at:]), (remade, records)):
            copy.ingest(missed)
            copy.erase_again(receipt)
            assert history(copy) == history(live)


@pytest.fixture
def live(tmp_path):
    with Ledger(tmp_path / "live" / "ledger.db") as ledger:
        ledger.ingest(STORY)
        yield ledger


@pytest.fixture
def replica(live, database):
    with Ledger(database) as ledger:
        ledger.import_file(exported(live))
        yield ledger
        assert ledger.verify().problems == []


def test_tails_keep_a_replica_level_and_carry_erasures_to_it(live, replica):
    replica.recall("where is the room?")
    for number in range(3):
        live.ingest([fact(f"n{number}", f"Budget is {number}", day=20 + number)])
        live.erase(subject="noor")
        tail = exported(live, after=replica.status().position - number)
        assert b'blinding_key":null' in tail.getvalue()
        assert replica.import_file(tail).position == live.status().position
        assert (rows(replica), tables_holding(replica, "zanzibar")) == (rows(live), set())
    assert replica.import_file(exported(live)).events == replica.import_file(exported(live, after=12)).events == 0
    assert replica.verify(live.checkpoint()).ok
    if replica.parts.database.path:
        assert on_disk(replica, "zanzibar") == []


def test_a_gap_or_a_parted_copy_is_refused(live, replica):
    at = live.status().position
    live.ingest([fact(f"n{number}", f"Budget is {number}", day=20 + number) for number in range(4)])
    with pytest.raises(StilltrueError, match=f"export with --after {at}"):
        replica.import_file(exported(live, after=at + 1))
    replica.ingest([fact("own", "Budget is 1", day=20)])
    before = rows(replica)
    for after in (0, at, at + 2):
        with pytest.raises(StilltrueError, match="separate ways"):
            replica.import_file(exported(live, after=after))
    assert rows(replica) == before


def test_a_tail_verifies_alone_and_is_no_ledger(live, tmp_path):
    live.export(tmp_path / "tail.jsonl", after=5)
    assert verify(tmp_path / "tail.jsonl", live.checkpoint()).checkpoints == [live.status().position]
    assert "only a log's tail" in run("show", "--db", tmp_path / "tail.jsonl", exit=2).output
    run("import", tmp_path / "tail.jsonl", "--db", tmp_path / "new.db", exit=2)
    assert not (tmp_path / "new.db").exists()


def test_a_copy_has_its_own_group_and_records_the_restore_when_it_is_first_written(live, replica):
    group, at = replica.consumer_group(), replica.status().position
    replica.ingest(STORY[:1])
    assert (replica.status().position, group == live.consumer_group()) == (at, False)
    live.ingest([fact(f"lost{n}", "Budget is 1", day=20 + n) for n in range(3)])
    replica.ingest([fact("new", "Budget is 2", day=20)])
    replica.ingest([fact("newer", "Budget is 3", day=21)])
    assert [event.name for event in replica.events(at)] == ["restored", "superseded", "superseded"]
    report = replica.verify(live.checkpoint())
    assert [(p.part, p.position) for p in report.problems] == [("restore", at + 1)]
    assert (replica.verify(live.checkpoint(), accept_restores=[at + 1]).ok, replica.consumer_group()) == (True, group)


def test_a_restore_excuses_nothing_from_before_it(live):
    early = live.checkpoint()
    position = live.mark_restored(reason="disk failure")
    forged = early.sign(signing_key(Access(live.parts, live.grant)), early.origin, early.size, bytes(32))
    assert "forked" in live.verify(forged, accept_restores=[position]).problems[0].message


@pytest.mark.parametrize("receipts_first", [True, False])
def test_receipts_keep_the_erased_out_of_a_ledger_made_anew(tmp_path, receipts_first):
    records = [
        claim("a", "Meets in zanzibar"),
        claim(None, "Likes quokkas", attribute="pets", time=None),
        claim(None, "Owns a wombat", subject="x"),
        claim("x@example.com", "Owns a numbat", subject="y"),
        claim("t", "Owns a dingo", tenant="acme"),
        claim("k", "Stays", subject="z"),
    ]
    with Ledger(tmp_path / "old" / "l.db") as old, Ledger(tmp_path / "new" / "l.db") as new:
        results = old.ingest(records)
        aims = [
            {"subject": "noorquist"},
            {"id": [results[2].id, "x@example.com"]},
            {"tenant": "acme", "whole_tenant": True},
        ]
        receipts = [old.erase(**aim) for aim in aims]
        steps = [lambda: new.ingest(records), lambda: list(map(new.erase_again, receipts))]
        for step in steps[:: -1 if receipts_first else 1]:
            step()
        new.ingest([*records, claim("since", "Is back", time=datetime.now(UTC))])
        assert on_disk(new, "zanzibar", "quokka", "wombat", "numbat", "dingo") == []
        assert (sorted(memory.id for memory in new.history()), new.verify().ok) == (["k", "since"], True)
