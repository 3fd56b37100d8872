"""Verdicts on items with two sides or more."""

import pytest

from stilltrue import Ledger, NotFoundError, StilltrueError
from stilltrue.domain.events.review import Settled
from tests.erasure.traces import change, claim, ids
from tests.review.items import doubt, flag, only_item, states

ATTIC, CELLAR, GARDEN = "Meets in the attic", "Meets in the cellar", "Meets in the garden"


def raised(ledger, reason):
    """An item about `old`, from January, and `new`, from March."""
    link = {"supersedes": "new"} if reason == "link" else {}
    ledger.ingest([claim("old", ATTIC, source="mail", **link), claim("new", CELLAR, 3, attribute="venue")])
    if reason == "doubt":
        doubt(ledger, "new", "old")
    elif reason != "link":
        flag(ledger, reason, "old", "new")
    return only_item(ledger)


REASONS = pytest.mark.parametrize("reason", ["doubt", "link", "contradiction", "synonym"])


@REASONS
def test_an_item_shows_both_sides(ledger, reason):
    item = raised(ledger, reason)
    assert (item.reason, item.memories, item.verdicts) == (reason, ["old", "new"], ["keep", "keep_both", "same"])
    assert [(s.fact, s.valid_from.month, s.source) for s in item.sides] == [(ATTIC, 1, "mail"), (CELLAR, 3, "python")]


@REASONS
def test_keeping_the_newer_supersedes_the_older(ledger, reason):
    ledger.settle(raised(ledger, reason).id, keep="new")
    old = ledger.get("old")
    assert (old.state, old.superseded_by, old.valid_until.month) == ("superseded", "new", 3)
    assert ([(m.id, m.review) for m in ledger.show()], ledger.reviews()) == ([("new", None)], [])


@REASONS
def test_keeping_the_older_withdraws_the_newer(ledger, reason):
    ledger.settle(raised(ledger, reason).id, keep="old")
    assert (states(ledger), ledger.reviews()) == ({"old": "current", "new": "corrected"}, [])


@REASONS
def test_keeping_both_leaves_both_and_never_asks_again(ledger, reason):
    item = raised(ledger, reason)
    ledger.settle(item.id, keep_both=True)
    ledger.ingest([claim("later", GARDEN, 5), change("corrected", "undo", "later")])
    if reason in ("contradiction", "synonym"):
        flag(ledger, reason, "old", "new")
    assert ([(m.id, m.review) for m in ledger.show()], ledger.reviews()) == ([("old", None), ("new", None)], [])
    with pytest.raises(NotFoundError):
        ledger.settle(item.id, keep="old")


@pytest.mark.parametrize("reason", ["doubt", "link", "contradiction"])
def test_same_makes_one_memory_with_both_sources(ledger, reason):
    ledger.settle(raised(ledger, reason).id, same=True)
    assert [(m.id, m.claims, m.sources) for m in ledger.show()] == [("old", ["old", "new"], ["mail", "python"])]
    assert ledger.reviews() == []


@pytest.mark.parametrize(("keep", "attribute"), [(None, "room"), ("new", "venue")])
def test_same_on_synonyms_joins_the_histories_and_teaches_the_alias(ledger, keep, attribute):
    item = raised(ledger, "synonym")
    ledger.ingest([claim("earlier", GARDEN, 2, attribute="venue"), change("corrected", "c", "earlier", fact="Outside")])
    ledger.settle(item.id, same=True, keep=keep)
    assert states(ledger) == {"old": "superseded", "earlier": "corrected", "c": "superseded", "new": "current"}
    ledger.ingest([claim("next", ATTIC, 8, attribute="venue"), claim("last", GARDEN, 9, attribute="room")])
    assert ({memory.attribute for memory in ledger.history()}, ids(ledger.show())) == ({attribute}, ["last"])


def test_an_update_without_an_attribute_joins_the_slot(ledger):
    ledger.ingest([claim("old", ATTIC), claim("new", "Switched to downstairs", 3, attribute=None)])
    ledger.settle(doubt(ledger, "new", "old"), keep="new")
    assert [(memory.id, memory.attribute) for memory in ledger.show()] == [("new", "room")]
    ledger.ingest([claim("next", GARDEN, 5)])
    assert ids(ledger.show()) == ["next"]


def test_the_loser_goes_with_its_later_restatements(ledger):
    item = raised(ledger, "contradiction")
    ledger.ingest([claim("again", ATTIC, 5), claim("new again", CELLAR, 6, attribute="venue")])
    ledger.settle(item.id, keep="new again")
    assert states(ledger) == {"old": "superseded", "new": "current", "again": "corrected"}


@pytest.mark.parametrize(("keep", "holding"), [("a", ["a"]), ("b", ["b"])])
def test_a_backward_link(ledger, keep, holding):
    ledger.ingest([claim("a", ATTIC, 3), claim("b", CELLAR, 1, supersedes="a", attribute="venue")])
    ledger.settle(only_item(ledger).id, keep=keep)
    assert (ids(ledger.show()), ledger.reviews()) == (holding, [])


def test_a_tie_on_both_databases(database):
    with Ledger(database) as ledger:
        ledger.ingest([claim("a", ATTIC), claim("b", CELLAR), claim("c", GARDEN)])
        settlement = ledger.settle(only_item(ledger).id, keep="b", by="dana", reason="asked them")
        assert (states(ledger), ledger.reviews()) == ({"a": "corrected", "b": "current", "c": "corrected"}, [])
        [event] = [event for event in ledger.events() if isinstance(event, Settled)]
        assert (event.position, event.kept) == (settlement.position, "b")
        assert event.content == {"by": "dana", "reason": "asked them"}
        assert ledger.verify().ok


def test_losing_a_tie_leaves_the_history_before_it(ledger):
    ledger.ingest([claim("first", ATTIC), claim("a", ATTIC, 3), claim("b", CELLAR, 3)])
    ledger.settle(only_item(ledger).id, keep="b")
    assert (ids(ledger.show(valid_at="2025-02-01")), ids(ledger.show()), ledger.reviews()) == (["first"], ["b"], [])


def test_a_tie_in_the_future_can_be_settled(ledger):
    ledger.ingest([claim("a", ATTIC, time="2999-01-01"), claim("b", CELLAR, time="2999-01-01")])
    ledger.settle(only_item(ledger).id, keep="b")
    assert states(ledger) == {"a": "corrected", "b": "future"}


def test_tied_paraphrases_merge(ledger):
    ledger.ingest([claim("a", ATTIC), claim("b", "Meets under the roof")])
    ledger.settle(only_item(ledger).id, same=True)
    assert ([memory.claims for memory in ledger.show()], ledger.reviews()) == ([["a", "b"]], [])


def test_a_newcomer_to_a_settled_tie_is_weighed_against_all(ledger):
    ledger.ingest([claim("a", ATTIC), claim("b", CELLAR)])
    ledger.settle(only_item(ledger).id, keep_both=True)
    ledger.ingest([claim("c", GARDEN)])
    assert only_item(ledger).memories == ["a", "b", "c"]
    ledger.settle(only_item(ledger).id, keep="c")
    assert ids(ledger.show()) == ["c"]


@pytest.mark.parametrize(
    "verdict",
    [{}, {"keep": "stranger"}, {"keep": ""}, {"release": True}, {"discard": True}, {"keep": "old", "keep_both": True}],
)
def test_a_verdict_that_does_not_apply_changes_nothing(ledger, verdict):
    item = raised(ledger, "doubt")
    ledger.ingest([claim("stranger", GARDEN, subject="keeper")])
    position = ledger.status().position
    with pytest.raises(StilltrueError):
        ledger.settle(item.id, **verdict)
    assert (ledger.status().position, ledger.reviews()) == (position, [item])


def test_a_verdict_that_fails_half_way_changes_nothing(ledger, monkeypatch):
    item = raised(ledger, "doubt")
    with monkeypatch.context() as patch:
        patch.setattr(ledger.parts.ingest, "submit", lambda _: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            ledger.settle(item.id, keep="old")
    assert ledger.reviews() == [item]
    ledger.settle(item.id, keep="old")
    assert ids(ledger.show()) == ["old"]


def test_erasing_one_side_closes_an_item_that_compaction_raised(ledger):
    raised(ledger, "contradiction")
    ledger.erase(id="old")
    assert (ledger.reviews(), ledger.get("new").review) == ([], None)


@pytest.mark.parametrize("settled_first", [True, False])
def test_a_tie_is_settled_for_its_moment_and_later_claims_stand(ledger, settled_first):
    later = [claim("again", CELLAR, 5)]
    ledger.ingest([claim("a", ATTIC, 2), claim("b", CELLAR, 2), *([] if settled_first else later)])
    ledger.settle(only_item(ledger).id, keep="a")
    ledger.ingest(later)
    assert (states(ledger), ledger.reviews()) == ({"a": "superseded", "b": "corrected", "again": "current"}, [])
