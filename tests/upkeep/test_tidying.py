import pytest

from stilltrue.services.compaction import conflicts
from tests.upkeep.given import NO_MODEL, claim, compact, facts, given

BUDGET, RAISED = "The monthly budget is $9,000", "The monthly budget is $12,000"


def items(ledger):
    return [(item.reason, sorted(item.memories)) for item in ledger.reviews()]


def test_a_duplicate_is_merged_with_all_its_sources(ledger):
    given(ledger, claim("a", BUDGET, source="call"))
    given(ledger, claim("b", BUDGET, attribute="monthly_budget", source="mail", evidence="https://example.com/1"))
    assert ledger.compact(dry_run=True).merged == compact(ledger).merged == 1
    [memory] = ledger.show()
    assert (memory.attribute, memory.sources) == ("monthly_budget", ["call", "mail"])
    assert memory.evidence == "https://example.com/1"
    given(ledger, claim("c", RAISED, attribute="monthly_budget"))
    assert facts(ledger) == [RAISED]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"evidence": "https://example.com/1"}, {"evidence": "https://example.com/2"}),
        ({"kind": "fact"}, {"kind": "rule"}),
        ({}, {"valid_until": "2026-06-01"}),
        ({"metadata": {"ticket": 1}}, {"metadata": {"ticket": 2}}),
    ],
)
def test_a_merge_that_would_lose_something_is_not_made(local, first, second):
    given(local, claim("a", BUDGET, **first))
    given(local, claim("b", BUDGET, attribute="monthly_budget", **second))
    before = local.history()
    compact(local)
    assert local.history() == before


def test_a_merge_revives_nothing(local):
    given(local, claim("old", RAISED, time="2025-01-01"))
    given(local, claim("a", BUDGET, time="2025-06-01"))
    given(local, claim("b", BUDGET, attribute="monthly_budget"))
    compact(local)
    assert RAISED not in facts(local)


def test_a_contradiction_is_flagged_once(ledger):
    given(ledger, claim("a", BUDGET))
    given(ledger, claim("b", RAISED, attribute="monthly_budget", time="2025-01-01"))
    assert compact(ledger).contradictions == 1
    assert items(ledger) == [("contradiction", ["a", "b"])]
    assert all(memory.review for memory in ledger.show())
    ledger.settle(ledger.reviews()[0].id, keep_both=True)
    given(ledger, claim("c", "The logo is blue", attribute="logo"))
    compact(ledger)
    assert items(ledger) == []


def test_a_contradiction_leaves_the_queue_when_one_side_ends(local, clock):
    given(local, claim("a", BUDGET, valid_until="2026-02-01"))
    given(local, claim("b", RAISED, attribute="monthly_budget"))
    compact(local)
    clock.advance(days=40)
    assert compact(local).cleared == 1
    assert items(local) == []


def test_facts_that_never_hold_together_do_not_contradict(local):
    given(local, claim("a", BUDGET, valid_until="2026-02-01"))
    given(local, claim("b", RAISED, attribute="monthly_budget", valid_from="2026-02-01"))
    assert compact(local).contradictions == 0


@pytest.mark.parametrize("second", [BUDGET, RAISED])
def test_synonymous_attributes_are_merged_only_by_a_settlement(ledger, second):
    given(ledger, claim("a", BUDGET, attribute="monthly_budget"), claim("b", second, attribute="budget_per_month"))
    report = compact(ledger)
    assert (report.merged, report.synonyms, len(ledger.show())) == (0, 1, 2)
    assert items(ledger) == [("synonym", ["a", "b"])]
    ledger.settle(ledger.reviews()[0].id, same=True)
    compact(ledger)
    assert (facts(ledger), items(ledger)) == ([second], [])


def test_attributes_kept_apart_are_not_asked_about_when_their_values_change(local):
    given(local, claim("a", BUDGET, attribute="monthly_budget"), claim("b", BUDGET, attribute="budget_per_month"))
    compact(local)
    given(local, claim("c", "The monthly budget is $10,000", attribute="monthly_budget"))
    compact(local)
    [item] = local.reviews()
    local.settle(item.id, keep_both=True)
    given(local, claim("d", RAISED, attribute="budget_per_month"))
    compact(local)
    assert items(local) == []


def test_different_properties_with_one_value_are_left_alone(local):
    given(local, *(claim(name, "The budget is $500", attribute=f"{name}_budget") for name in ("search", "social")))
    compact(local)
    assert (len(local.show()), items(local)) == (2, [])


def test_a_withdrawal_that_revives_a_contradiction_is_noticed(local):
    given(local, claim("a", BUDGET))
    given(local, claim("b", RAISED, attribute="monthly_budget", time="2025-01-01"))
    given(local, claim("c", "Unset", attribute="monthly_budget", time="2025-02-01"))
    assert compact(local).contradictions == 0
    given(local, {"type": "corrected", "target": "c"})
    assert compact(local).contradictions == 1


def test_only_subjects_that_changed_are_compared(local, monkeypatch):
    for subject in ("birch", "cedar"):
        given(local, *(claim(subject + name, f"The {name} is blue", subject=subject, attribute=name) for name in "xy"))
    compact(local)
    compared = []
    monkeypatch.setattr(
        conflicts.Clashes, "among", lambda _, candidates, fresh, subject: compared.append(subject) or []
    )
    given(local, claim("z", "The logo is red", subject="cedar", attribute="logo"))
    local.compact()
    assert compared == ["cedar"]


def test_what_needs_the_model_waits_for_it(opened, clock):
    without = opened(models=NO_MODEL)
    given(
        without,
        claim("a", "A single visit is $30", attribute="tariff"),
        claim("b", "A single visit is $45", attribute="pricing"),
        claim("c", BUDGET, subject="cedar"),
        claim("d", RAISED, subject="cedar"),
        claim("e", "An opening", kind="draft", attribute="intro"),
    )
    clock.advance(days=8)
    report = compact(without)
    assert (report.without_model, report.purged, report.problems) == (True, 1, [])
    ledger = opened()
    report = compact(ledger)
    assert (report.without_model, report.resolved) == (False, 1)
    assert (facts(ledger, subject="cedar"), items(ledger)) == ([RAISED], [("synonym", ["a", "b"])])
    ledger.settle(ledger.reviews()[0].id, same=True)
    assert facts(ledger, subject="birch") == ["A single visit is $45"]
