"""A change does what it says, or says why not."""

import io
from itertools import permutations

import pytest

from stilltrue import Ledger, StilltrueError
from stilltrue.consumers.formats import read
from tests.clock import Clock
from tests.ledger.saying import change, claim, shown, span, statuses

BASIC = claim("a", "Plan is Basic", "2025-01-01", agent="sales", source="contract 7", rationale="they asked")


def in_every_order(ledger, *records):
    for number, order in enumerate(permutations(records)):
        for record in order:
            ledger.parts.writer.unload()
            ledger.ingest([record | {"tenant": str(number)}])
        yield str(number)


@pytest.mark.parametrize("starts", ["2025-06-01", "2025-12-01"])
def test_a_backdated_change_covers_an_earlier_repeat_and_no_later_one(local, starts):
    repeat = claim("b", "Plan is Basic", "2025-06-01", valid_from=starts)
    gold = change("superseded", "s", "a", "2025-07-01", fact="Plan is Gold", valid_from="2025-04-01")
    for tenant in in_every_order(local, BASIC, repeat, gold):
        assert (shown(local, tenant=tenant), shown(local, tenant=tenant, valid_at="2025-02-01")) == (["s"], ["a"])
        local.ingest([claim("back", "Plan is Basic", "2025-08-01", tenant=tenant)])
        assert shown(local, tenant=tenant) == ["back"]


@pytest.mark.parametrize(
    "ending",
    [
        change("superseded", "s", "a", "2025-02-01", fact="Plan is Gold", valid_from="2025-01-01"),
        change("superseded", "s", "a", "2025-02-01", fact="Plan is Gold", valid_from="2024-06-01"),
        change("expired", "s", "a", "2025-02-01", valid_until="2025-01-01"),
    ],
)
def test_a_memory_that_is_changed_as_it_starts_never_held(ledger, ending):
    assert statuses(ledger, BASIC, ending) == ["applied", "applied"]
    assert (ledger.get("a").state, ledger.get("a").valid_until) == ("corrected", None)
    assert shown(ledger) == ["s"] * ("fact" in ending)


def test_a_corrected_fact_is_its_correctors(ledger):
    ledger.ingest(
        [BASIC, change("corrected", "c", "a", "2025-02-01", fact="Plan is Gold", agent="intern", source="chat")]
    )
    memory = ledger.get("c")
    assert (memory.agent, memory.sources, memory.rationale) == ("intern", ["chat"], None)
    assert [memory.id for memory in ledger.history(agent="intern")] == ["c"]
    assert [event.record.id for event in ledger.events(agent="sales")] == ["a"]
    assert [one.change for one in ledger.diff("2024-01-01", agent="intern")] == ["added"]


def test_adding_a_link_leaves_one_true_memory(ledger, clock):
    ledger.ingest([BASIC, change("promoted", "p", "a", "2025-01-02", subject="all")])
    then = clock.advance(seconds=1)
    clock.advance(seconds=1)
    for number in (1, 2):
        ledger.correct("a", id=f"c{number}", evidence=f"https://example.com/{number}", agent="intern")
    [memory] = ledger.history(subject="fennel")
    assert (memory.state, memory.agent, memory.rationale) == ("current", "sales", "they asked")
    assert (ledger.get("a"), memory.evidence, ledger.reviews()) == (memory, "https://example.com/2", [])
    assert [one.change for one in ledger.diff(then, clock="known", subject="fennel")] == ["changed"]
    ledger.erase(id="a")
    assert ledger.history(subject="fennel") == []


@pytest.mark.parametrize("first", [{"kind": "metric"}, {"expires_at": "2025-02-01"}, {"valid_until": "2025-02-01"}])
@pytest.mark.parametrize("field", ["valid_until", "expires_at"])
def test_the_end_that_a_correction_gives_replaces_any_other(local, first, field):
    local.ingest([BASIC | first, change("corrected", "c", "a", "2025-01-15", **{field: "2025-12-01"})])
    assert span(local.get("c")) == ("2025-01-01", "2025-12-01")


def test_a_second_expiry_moves_the_end_only_if_it_gives_one(local):
    first = change("expired", "x", "a", "2025-02-01")
    later = change("expired", "y", "a", "2025-03-01", valid_until="2025-06-01")
    for tenant in in_every_order(local, BASIC, first, later, change("expired", "z", "a", "2025-09-01")):
        assert span(local.get("a", tenant=tenant)) == ("2025-01-01", "2025-06-01")


def test_an_end_that_cannot_take_effect_says_why(ledger):
    ledger.ingest([BASIC, claim("b", "Plan is Gold", "2025-03-01")])
    results = ledger.ingest(
        [
            change("corrected", "c", "b", "2025-04-01", valid_until="2025-02-01"),
            change("corrected", "d", "a", "2025-04-01", valid_until="2025-09-01"),
            change("expired", "e", "a", "2025-04-01", valid_until="2025-09-01"),
            change("corrected", "f", "late", "2025-04-01", valid_until="2025-02-01"),
        ]
    )
    told = [("rejected", "ends_first"), ("rejected", "ends_sooner"), ("applied", "ends_sooner")]
    assert [(result.status, result.code) for result in results] == [*told, ("waiting", "target_absent")]
    ledger.ingest([claim("late", "Ships by rail", "2025-03-01", attribute="ship")])
    assert (shown(ledger), [item.memories for item in ledger.reviews()]) == (["b", "late"], [["f"]])


@pytest.mark.parametrize("kind", ["superseded", "corrected"])
@pytest.mark.parametrize("place", [{}, {"scope": "client", "subject": "fennel", "attribute": "plan"}])
def test_a_change_to_an_exception_keeps_its_boundary_and_any_other_one_off_waits(local, kind, place):
    waived = BASIC | {"kind": "exception", "boundary": "December only", "fact": "Waived the setup fee just this once"}
    again = change(kind, "c", "a", "2025-01-02", fact="Waived the delivery fee just this once", **place)
    assert statuses(local, waived, again) == ["applied", "applied"]
    assert local.get("c").boundary == "December only"
    assert statuses(local, BASIC | {"tenant": "t"}, again | {"tenant": "t"}) == ["applied", "quarantined"]


def test_a_change_from_an_old_page_is_refused_and_told_what_moved(ledger):
    ledger.ingest([BASIC])
    seen = ledger.get("a").position
    assert ledger.correct("a", "Plan is Gold", id="first", expected_position=seen).status == "applied"
    assert ledger.correct("a", "Plan is Gold", id="first", expected_position=seen).status == "duplicate"
    second = ledger.correct("a", "Plan is Free", expected_position=seen)
    assert (second.status, second.code, "corrected first" in second.reason) == ("rejected", "moved", True)
    assert ledger.expire("first", expected_position=ledger.get("first").position).status == "applied"


def from_file(ledger, text, name="notes.csv"):
    return [result.status for result in ledger.submit(list(read(io.BytesIO(text.encode()), name)))]


def test_a_file_with_no_ids_can_be_ingested_again(ledger):
    text = "scope,subject,attribute,fact\nclient,fennel,plan,Plan is Basic\n"
    from_file(ledger, text)
    ledger.correct(ledger.show()[0].id, "Plan is Gold")
    assert from_file(ledger, text + "client,fennel,seats,Has 4 seats\n") == ["duplicate", "applied"]
    assert [memory.fact for memory in ledger.show()] == ["Plan is Gold", "Has 4 seats"]
    assert from_file(ledger, text, "march.csv") == ["applied"]


def test_a_write_under_a_fast_clock_moves_neither_reads_nor_purges_and_can_be_reset(database, clock, caplog):
    fast = Clock()
    fast.advance(days=365)
    with Ledger(database, clock=clock) as ledger:
        ledger.remember("Draft two", id="draft", scope="client", subject="fennel", kind="draft")
        ledger.ingest(
            [BASIC, claim("next", "Plan is Gold", "2025-02-01", valid_from=clock.advance(days=1).replace(year=2999))]
        )
        with pytest.raises(StilltrueError, match="nothing was reset"):
            ledger.reset_clock()
        with Ledger(database, clock=fast) as wrong:
            wrong.remember("Has 4 seats", id="fast", scope="client", subject="ash", attribute="seats")
        ledger.remember("Has 2 sites", id="after", scope="client", subject="ash", attribute="sites")
        assert (ledger.compact().purged, shown(ledger)) == (0, ["a", "after", "draft"])
        assert ledger.status().clock_ahead and "reset-clock" in caplog.text
        assert ledger.reset_clock() == ["fast"]
        assert not ledger.status().clock_ahead
        assert shown(ledger, known_at=clock.advance(seconds=1)) == ["a", "after", "draft"]
        clock.advance(seconds=1)
        ledger.revert("fast")
        report = ledger.verify()
        assert report.ok and any("clock was reset" in line for line in report.unproven)
        assert ledger.rebuild().ok and ledger.verify().ok


def test_an_erasure_under_a_fast_clock_bars_only_what_was_said_before_the_reset(database, clock):
    fast = Clock()
    fast.advance(days=365)
    with Ledger(database, clock=clock) as ledger:
        ledger.ingest([BASIC])
        with Ledger(database, clock=fast) as wrong:
            wrong.erase(subject="fennel")
            wrong.erase(subject="fennel")
        clock.advance(days=1)
        ledger.reset_clock()
        ledger.rebuild()
        said = [claim("old", "Plan is Free", "2025-02-01"), claim("new", "Plan is Gold", clock.advance(days=1))]
        assert (statuses(ledger, *said), ledger.verify().ok) == (["rejected", "applied"], True)
