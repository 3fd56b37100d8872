"""Facts with no attribute, on the real model."""

import pytest

from stilltrue import Ledger, Settings
from stilltrue.domain.resolution.verdict import Odds
from stilltrue.infra.models.judge import LocalJudge
from tests.ledger.saying import claim, shown, statuses


def free(id, fact, time, **fields):
    return claim(id, fact, time, attribute=None, **fields)


BUDGETS = [
    free("m", "The monthly budget is $9,000", "2025-01-01"),
    free("d", "The daily budget is $400", "2025-01-02"),
    free("n", "The monthly budget is $12,000", "2025-03-01"),
]
CALLERS = {"Ann": "2025-02-01", "Bob": "2025-02-02"}


def without_model(target, tmp_path):
    (tmp_path / "no-model").mkdir(exist_ok=True)
    return Ledger(target, settings=Settings(models={"embedder": str(tmp_path / "no-model")}))


@pytest.mark.parametrize("batches", [[BUDGETS], [[one] for one in BUDGETS], [[one] for one in reversed(BUDGETS)]])
def test_an_update_closes_its_fact_and_no_other(ledger, batches):
    for batch in batches:
        ledger.ingest(batch)
    assert (shown(ledger), shown(ledger, valid_at="2025-02-01")) == (["d", "n"], ["d", "m"])


def test_a_restatement_in_other_words_joins_the_memory_and_its_attribute(local):
    local.ingest([claim("m", "The monthly budget is $9,000", "2025-01-01", attribute="budget")])
    [result] = local.ingest([free("r", "The monthly budget is nine thousand dollars", "2025-02-01")])
    assert (result.memory, local.get("r").attribute) == ("m", "budget")
    assert local.why("m").steps[-1].ruling == f"restate, by {LocalJudge().name}"


def test_a_doubt_flags_both_until_a_link_settles_it(ledger, monkeypatch):
    monkeypatch.setattr(LocalJudge, "weigh", lambda *_: Odds(0.5, 0, 0.5))
    vague = free("v", "We can spend twelve grand a month", "2025-02-01")
    assert statuses(ledger, BUDGETS[0], vague) == ["applied", "flagged"]
    assert len({memory.review for memory in ledger.show()} - {None}) == 1
    ledger.supersede("m", vague["fact"])
    assert {(memory.fact, memory.review) for memory in ledger.show()} == {(vague["fact"], None)}
    assert len(ledger.show()) == 1


@pytest.mark.parametrize(
    ("fact", "start", "closes"),
    [
        ("From April 2025 the monthly budget is $12,000.", "2025-04-01", True),
        ("Effective 2025-04-15, the monthly budget is $12,000.", "2025-04-15", True),
        ("They want the monthly budget raised to $12,000", "2025-04-01", False),
        ("They plan to raise the monthly budget from $9,000 to $12,000", "2025-04-01", False),
    ],
)
def test_a_change_that_names_its_own_first_day_is_an_update_and_a_wish_is_not(local, fact, start, closes):
    local.ingest([BUDGETS[0], free("n", fact, "2025-02-01", valid_from=start)])
    assert local.get("m").superseded_by == ("n" if closes else None)


@pytest.mark.parametrize("change", ["will be $12,000 from Q2 2025", "goes up to $12,000 in April 2025"])
def test_a_change_in_the_future_is_at_least_asked_about(local, change):
    """These lie near the judge's threshold, where one processor's rounding differs from another's."""
    promised = free("n", f"The monthly budget {change}.", "2025-02-01", valid_from="2025-04-01")
    local.ingest([BUDGETS[0], promised])
    assert "n" in (local.get("m").superseded_by, *local.get("m").rivals)


def test_a_dated_fact_is_updated_in_its_turn_but_a_dated_thing_is_not(local):
    local.ingest(
        [
            free("a", "From April 2025 the monthly budget is $12,000.", "2025-04-01"),
            free("b", "The monthly budget is $15,000", "2025-05-01"),
            free("c", "They owe $500 on the invoice from May 2025", "2025-05-01"),
            free("d", "They owe $300 on the invoice from June 2025", "2025-06-01"),
        ]
    )
    assert sorted(shown(local)) == ["b", "c", "d"]


@pytest.mark.parametrize("fact", ["We can spend twelve grand a month", "The monthly budget is $9,000"])
def test_a_successor_with_no_attribute_is_closed_by_the_next_value(ledger, fact):
    first = claim("m", "The monthly budget is $9,000", "2025-01-01", attribute="budget")
    last = claim("z", "The monthly budget is $15,000", "2025-03-01", attribute="budget")
    assert statuses(ledger, first, free("n", fact, "2025-02-01", supersedes="m"), last) == ["applied"] * 3
    assert shown(ledger) == ["z"]


def test_a_successor_closes_by_its_attribute_nothing_that_its_link_does_not(local):
    circle = [
        claim("a", "Dana calls", "2025-01-01", supersedes="b"),
        free("b", "Ann calls", "2025-02-01", supersedes="a"),
    ]
    tie = [claim(name, f"{name} pays", "2025-01-01", attribute="payer") for name in ("x", "y")]
    local.ingest([*circle, *tie, free("z", "Zoe pays", "2025-02-01", supersedes="x")])
    assert sorted(shown(local)) == ["a", "b", "y", "z"]


def test_two_successors_of_one_memory_both_stand(local):
    successors = [free(name, f"{name} takes the calls", time, supersedes="m") for name, time in CALLERS.items()]
    local.ingest([claim("m", "Dana takes all calls", "2025-01-01", attribute="calls"), *successors])
    assert sorted(shown(local)) == ["Ann", "Bob"]


def test_a_draft_or_one_of_many_closes_nothing(local):
    local.ingest(BUDGETS[:1])
    local.ingest([free("d", "The monthly budget is $1", "2025-01-02", kind="draft")])
    local.ingest([free("x", "The monthly budget is $2", "2025-01-03", many=True)])
    assert shown(local, valid_at="2025-01-04") == ["d", "m", "x"]


def test_with_no_model_nothing_is_guessed_and_it_is_resolved_later(database, tmp_path):
    with without_model(database, tmp_path) as ledger:
        assert (
            statuses(ledger, *BUDGETS, free("again", "the monthly budget is $9,000.", "2025-02-01")) == ["applied"] * 4
        )
        assert shown(ledger) == ["d", "m", "n"]
        assert ledger.parts.resolver.resolve_pending(ledger.parts.writer) == 0
    with Ledger(database) as ledger:
        assert ledger.parts.resolver.resolve_pending(ledger.parts.writer) == 2
        assert shown(ledger) == ["d", "n"]
        assert ledger.parts.resolver.resolve_pending(ledger.parts.writer) == 0


def test_a_fact_is_found_among_more_than_are_embedded_at_once(local):
    local.ingest(claim(f"k{n}", f"Shelf {n} holds screws", "2025-01-01", attribute=f"shelf {n}") for n in range(300))
    local.ingest([claim("m", BUDGETS[0]["fact"], "2025-01-01")])
    local.ingest(BUDGETS[2:])
    assert local.get("m").superseded_by == "n"


@pytest.mark.parametrize("together", [True, False])
def test_a_fact_with_an_attribute_closes_the_free_text_that_it_plainly_updates(ledger, together):
    named = claim("n", BUDGETS[2]["fact"], "2025-03-01", attribute="monthly_budget")
    for batch in [[*BUDGETS[:2], named]] if together else [BUDGETS[:2], [named]]:
        ledger.ingest(batch)
    assert (shown(ledger), ledger.get("n").supersedes) == (["d", "n"], "m")


OLD_AND_NEW = [
    {"id": "a", "scope": "client", "subject": "lark", "fact": "Monthly budget is $6,000", "time": "2025-01-01"},
    {"id": "b", "scope": "client", "subject": "lark", "fact": "Monthly budget is $9,000", "time": "2025-02-01"},
]


def test_a_promoted_draft_replaces_the_fact_that_it_updates(ledger):
    ledger.ingest([OLD_AND_NEW[0], OLD_AND_NEW[1] | {"kind": "draft"}])
    ledger.promote("b", id="c", time="2025-02-02")
    assert [(memory.id, memory.derived_from) for memory in ledger.show(valid_at="2025-02-03")] == [("c", ["b"])]
    assert ledger.get("a").superseded_by == "c"


def test_a_fact_that_is_moved_to_another_subject_is_compared_there(ledger):
    ledger.ingest([OLD_AND_NEW[0], OLD_AND_NEW[1] | {"subject": "wrong"}])
    ledger.correct("b", id="c", subject="lark")
    assert [(memory.id, memory.supersedes) for memory in ledger.show()] == [("c", "a")]
