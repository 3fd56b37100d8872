"""Given what was decided, when a command comes, then these events follow."""

import pytest

from stilltrue.domain.timeline import evolution
from tests.ledger.saying import change, claim
from tests.timeline.deciding import given, revert

BASIC = claim("basic", "Plan is Basic", "2025-01-01")
GOLD = claim("gold", "Plan is Gold", "2025-06-01")


def test_a_first_fact_is_asserted():
    state = given()
    assert state.when(BASIC) == [("asserted", "basic")]
    assert state.span("basic") == ("2025-01-01", None, None)


def test_a_later_fact_supersedes():
    state = given(BASIC)
    assert state.when(GOLD) == [("superseded", "gold")]
    assert state.span("basic") == ("2025-01-01", "2025-06-01", "superseded")


def test_a_late_fact_takes_its_place_before_what_followed():
    state = given(GOLD)
    assert state.when(BASIC) == [("asserted", "basic")]
    assert state.placed["basic"].successor == "gold"


def test_a_repeat_joins_its_memory():
    state = given(BASIC)
    assert state.when(claim("again", "plan is basic.", "2025-02-01")) == [("asserted", "again")]
    assert state.placed["again"].memory == "basic"


def test_a_tie_is_flagged_and_a_withdrawal_clears_it():
    state, both = given(BASIC), ("basic", "free")
    assert state.when(claim("free", "Plan is Free", "2025-01-01")) == [("asserted", "free"), ("flagged", both)]
    assert state.when(change("corrected", "c", "free", "2025-02-01")) == [("corrected", "c"), ("cleared", both)]


def test_a_change_waits_for_its_target():
    state = given()
    assert state.when(change("expired", "x", "basic", "2025-03-01")) == [("deferred", "x")]
    assert state.when(BASIC) == [("asserted", "basic"), ("expired", "x")]
    assert state.span("basic") == ("2025-01-01", "2025-03-01", "expired")


def test_a_promotion_makes_a_draft_last():
    state = given(BASIC | {"kind": "draft"})
    assert state.when(change("promoted", "p", "basic", "2025-01-03")) == [("promoted", "p")]
    assert (state.span("p"), state.placed["p"].kind) == (("2025-01-03", None, None), "rule")


def test_an_exception_with_no_boundary_is_quarantined():
    assert given().when(BASIC | {"kind": "exception"}) == [("quarantined", "basic"), ("flagged", ("basic",))]


def test_a_revert_opens_what_its_record_closed():
    state = given(BASIC, GOLD)
    assert state.when(revert("gold")) == [("reverted", "gold")]
    assert (state.span("basic"), state.placed["gold"].memory) == (("2025-01-01", None, None), None)


@pytest.mark.parametrize("target", ["basic", "again"])
@pytest.mark.parametrize("many", [False, True])
def test_a_backdated_change_covers_the_repeats_said_before_it(target, many):
    state = given(BASIC | {"many": many}, claim("again", "Plan is Basic", "2025-06-01", many=many))
    state.when(change("superseded", "s", target, "2025-07-01", fact="Plan is Gold", valid_from="2025-04-01"))
    assert state.span("basic") == ("2025-01-01", "2025-04-01", "superseded")
    assert (state.span("s"), state.placed["again"].ending) == (("2025-04-01", None, None), "corrected")


def test_records_that_do_not_settle_go_to_review(monkeypatch):
    state = given(BASIC)
    monkeypatch.setattr(evolution, "_MAX_VISITS", 0)
    assert ("flagged", ("c",)) in state.when(change("corrected", "c", "basic", "2025-02-01", fact="Plan is Free"))
    assert [flag.reason for flag in state.placed["c"].flags] == ["circle"]
