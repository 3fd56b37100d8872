import sys

import pytest

from stilltrue.services.compaction import run
from tests.upkeep.given import REFUND, boundary, claim, compact, events, facts, given, kept, metric, turn

PELICAN = "Draft opens with the pelican story"


def test_a_draft_is_purged_after_its_timer_and_not_before(local, clock, disk):
    sent = [claim("d", PELICAN, kind="draft", attribute="intro"), claim("r", "Write plainly", kind="rule")]
    given(local, *sent)
    clock.advance(days=6)
    assert compact(local).purged == 0
    clock.advance(days=2)
    assert local.compact(dry_run=True).purged == 1
    assert b"pelican" in disk()

    report = compact(local)

    assert (report.purged, report.expired, kept(local)) == (1, 1, {"r"})
    assert b"pelican" not in disk()
    assert [(event.ids, event.reason) for event in events(local, "lapsed")] == [(("d",), "its end has come")]
    assert [result.status for result in local.ingest(sent)] == ["duplicate", "duplicate"]
    assert local.reviews() == []


def test_an_open_thread_is_consolidated_before_its_transcript_goes(ledger, clock):
    given(ledger, turn("1", REFUND), turn("2", "I still need to finish the deck."))
    clock.advance(days=15)
    report = compact(ledger)
    [memory] = ledger.history()
    assert (memory.fact, memory.derived_from, memory.review) == (REFUND, ["1"], None)
    assert (report.consolidated, report.distilled, report.purged) == (1, 1, 2)
    assert events(ledger, "consolidated")[0].reason == "quiet"


def test_a_threads_draft_waits_for_the_thread_to_be_read(local, clock):
    given(local, claim("d", PELICAN, kind="draft", thread="t1"), turn("1", REFUND))
    clock.advance(days=8)
    compact(local)
    assert "d" not in kept(local)
    assert facts(local) == [REFUND, REFUND]


@pytest.mark.parametrize(
    "early_end",
    [
        claim("e", "Another opening", attribute="intro", kind="draft", time="2026-01-02"),
        {"type": "expired", "target": "d", "time": "2026-01-02"},
        {"type": "corrected", "target": "d", "time": "2026-01-02"},
        boundary(time="2026-01-02"),
    ],
)
def test_what_ended_early_is_kept_until_its_own_timer(local, clock, early_end):
    given(local, claim("d", PELICAN, kind="task", attribute="intro", thread="t1", time="2026-01-01"), early_end)
    clock.advance(days=13)
    compact(local)
    assert "d" in kept(local)
    clock.advance(days=2)
    compact(local)
    assert "d" not in kept(local)


def test_a_timer_of_its_own_counts_either_way(local, clock):
    given(
        local,
        claim("soon", "Opening one", kind="draft", attribute="a", expires_at="2026-01-02"),
        claim("late", "Opening two", kind="draft", attribute="b", expires_at="2026-03-01", valid_until="2026-01-02"),
    )
    for days, left in ((2, {"late"}), (30, {"late"}), (30, set())):
        clock.advance(days=days)
        compact(local)
        assert kept(local) == left


def test_a_memory_goes_whole_with_its_corrections_and_expiries(ledger, clock, monkeypatch):
    monkeypatch.setattr(run, "PAGE", 1)
    given(
        ledger,
        claim("d1", PELICAN, kind="draft", attribute="intro", time="2026-01-01"),
        claim("d2", PELICAN, kind="draft", attribute="intro", time="2026-01-05"),
        {"type": "corrected", "id": "c", "target": "d1", "fact": "It opens with a heron", "time": "2026-01-06"},
        {"type": "expired", "id": "x", "target": "c", "reason": "sent", "time": "2026-01-07"},
        {"type": "corrected", "id": "w", "target": "c", "reason": "no heron either", "time": "2026-01-08"},
    )
    clock.advance(days=9)
    compact(ledger)
    assert len(kept(ledger)) == 5
    clock.advance(days=3)
    assert ledger.compact(dry_run=True).purged == compact(ledger).purged == 2
    assert kept(ledger) == set()


@pytest.mark.parametrize("kind", ["fact", "rule", "exception"])
def test_a_memory_past_a_timer_of_its_own_is_purged(local, clock, disk, kind):
    terms = {"kind": kind, "boundary": "January", "expires_at": "2026-02-01"}
    given(local, claim("a", "Closed for pelican works", attribute="hours", **terms))
    given(
        local,
        claim("b", "Door is blue", attribute="door", expires_at="2026-02-01"),
        claim("c", "Door is blue", attribute="door"),
    )
    clock.advance(days=30)
    assert compact(local).purged == 0
    clock.advance(days=2)
    assert (compact(local).purged, kept(local), b"pelican" in disk()) == (1, {"b", "c"}, False)


def test_permanent_memories_and_their_history_are_never_purged(ledger, clock):
    given(
        ledger,
        claim("f1", "Budget is $1", attribute="budget"),
        claim("f2", "Budget is $2", attribute="budget"),
        claim("timed", "Closed for works", attribute="hours", valid_until="2026-02-01"),
        claim("e", "10% off", attribute="discount", kind="exception", boundary="January only"),
        claim("d1", "Tone is warm", attribute="tone", kind="draft"),
        claim("f3", "Tone is warm", attribute="tone"),
        claim("d2", "Logo is blue", attribute="logo", kind="draft"),
        {"type": "corrected", "id": "c1", "target": "d2", "kind": "fact"},
        claim("f4", "Font is serif", attribute="font"),
        {"type": "corrected", "id": "c2", "target": "f4", "kind": "draft"},
    )
    clock.advance(days=1000)
    before, history = kept(ledger), ledger.history()
    report = compact(ledger)
    assert (kept(ledger), ledger.history()) == (before, history)
    assert (report.purged, report.expired) == (0, 3)


def test_a_promoted_note_goes_and_its_rule_stays_unflagged(local, clock):
    given(local, claim("n", "Bill in euros", kind="task"), {"type": "promoted", "id": "p", "target": "n"})
    clock.advance(days=15)
    compact(local)
    assert [(m.id, m.fact, m.derived_from, m.review) for m in local.history()] == [("p", "Bill in euros", ["n"], None)]


def test_a_draft_left_in_quarantine_is_purged_and_leaves_the_queue(ledger, clock):
    given(ledger, *(claim(kind, "Dana's salary is $90,000", kind=kind) for kind in ("draft", "fact")))
    clock.advance(days=8)
    compact(ledger)
    assert kept(ledger) == {"fact"}
    assert [item.memories for item in ledger.reviews()] == [["fact"]]


def test_shorter_timers_do_not_purge_what_still_holds(opened, clock):
    given(opened(), claim("d", PELICAN, kind="draft"))
    clock.advance(days=3)
    ledger = opened(policy={"draft_days": 1})
    compact(ledger)
    assert facts(ledger) == [PELICAN]
    assert ledger.rebuild(check=True).ok


def test_a_logged_expiry_does_not_get_in_the_way_of_an_erasure(local, clock, disk):
    given(local, claim("e", "10% off pelicans", kind="exception", boundary="January only"))
    clock.advance(days=91)
    assert compact(local).expired == 1
    local.erase(id="e")
    assert compact(local).expired == 0
    assert b"pelican" not in disk()


@pytest.mark.parametrize("commits", range(1, 12, 2))
def test_a_run_cut_short_at_any_commit_is_finished_by_the_next(local, clock, monkeypatch, commits):
    monkeypatch.setattr(run, "PAGE", 2)
    given(
        local,
        turn("1", REFUND, time="2025-12-31"),
        *(metric(f"m{n}", f"CPA was ${n}", f"2026-01-{n:02}") for n in range(1, 21)),
    )
    given(local, *(metric(f"old{n}", f"CPA was ${n}", f"2024-01-{n:02}") for n in range(1, 12)))
    clock.advance(days=120)
    left = iter(range(commits - 1))
    local.parts.writer.after_commit.append(lambda: next(left, None) is not None or sys.exit())
    with pytest.raises(SystemExit):
        local.compact()
    local.parts.writer.after_commit.pop()
    compact(local)
    assert [memory.fact for memory in local.history()] == [
        "Baseline of cpa for 2024 (January), from 11 readings: mean $6, lowest $1, highest $11.",
        REFUND,
        "Baseline of cpa for January 2026, from 20 readings: mean $10.50, lowest $1, highest $20.",
    ]
