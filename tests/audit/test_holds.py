import pytest

from stilltrue import Grant, NotFoundError, StilltrueError
from stilltrue.domain.holds import OnHoldError
from tests.upkeep.given import claim, compact, given, kept, metric, turn

RECORDS = [
    claim("d", "Opens with the pelican story", kind="draft", attribute="intro"),
    claim("other", "Opens with a joke", kind="draft", attribute="intro", subject="wren", thread="t2"),
    turn("t", "Morning all", about={"client": "birch"}),
    metric("k", "CPA was $10", "2026-01-01"),
]


@pytest.mark.parametrize(
    ("what", "held"),
    [({"subject": "Birch"}, "d t k"), ({"thread": "t2"}, "other"), ({"tenant": "default"}, "d t k other")],
)
def test_it_stops_the_purge_of_what_it_covers_and_changes_no_answer(ledger, clock, what, held):
    given(ledger, *RECORDS)
    before = ledger.history()
    ledger.add_hold("case-12", **what)
    assert ledger.history() == before
    clock.advance(days=200)
    assert compact(ledger).on_hold == len(held.split())
    assert kept(ledger) & {"d", "t", "k", "other"} == set(held.split())
    ledger.release_hold("case-12")
    compact(ledger)
    assert kept(ledger) & {"d", "t", "k", "other"} == set()


@pytest.mark.parametrize(
    "aim",
    [
        {"id": "d"},
        {"id": "end"},
        {"subject": "birch"},
        {"subject": "Dana"},
        {"tenant": "default", "whole_tenant": True},
    ],
)
def test_no_erasure_reaches_it(local, aim):
    given(local, *RECORDS, {"type": "expired", "id": "end", "target": "d"})
    local.add_hold("case-12", subject="birch")
    before = kept(local)
    assert local.erasure_preview(**aim).holds == ["case-12"]
    with pytest.raises(OnHoldError, match="case-12"):
        local.erase(**aim)
    assert kept(local) == before
    assert local.erase(subject="wren").ids == ["other"]


def test_a_discard_and_a_repeat_are_erasures_too(local):
    given(local, claim("q", "Her salary is $90,000", attribute="pay"), claim("x", "Gone", subject="wren"))
    receipt = local.erase(id="x")
    local.add_hold("all", tenant="default")
    for attempt in (lambda: local.settle(local.reviews()[0].id, discard=True), lambda: local.erase_again(receipt)):
        with pytest.raises(OnHoldError):
            attempt()
    assert len(local.reviews()) == 1


def test_a_secret_found_under_a_hold_is_not_served_and_goes_afterwards(opened):
    given(opened(), claim("s", "Use door-4471", attribute="entry"))
    ledger = opened(screen={"secret_patterns": [r"door-\d{4}"]})
    ledger.add_hold("h", subject="birch")
    assert (len(ledger.compact().problems), ledger.show(), kept(ledger)) == (1, [], {"s"})
    ledger.release_hold("h")
    assert (ledger.compact().erased, kept(ledger)) == (1, set())


def test_it_outlives_the_erasure_of_whoever_placed_it_and_not_that_of_its_subject(local, disk):
    given(local, RECORDS[0], claim("p", "Signs off", subject="priya", attribute="role"))
    local.add_hold("birch-v-acme", subject="birch", by="priya")
    local.erase(subject="priya")
    assert [hold.subject for hold in local.holds()] == ["birch"]
    local.release_hold("birch-v-acme", reason="birch settled")
    local.erase(subject="birch")
    assert (local.holds(), len(local.holds(released=True)), b"birch" in disk()) == ([], 1, False)


def test_names_and_tenants(local):
    given(local, RECORDS[0], RECORDS[0] | {"tenant": "acme"})
    assert local.add_hold("h", subject="birch") == local.add_hold("h", subject="birch")
    local.add_hold("h", tenant="acme")
    for wrong in ({"subject": "wren"}, {}, {"tenant": "Acme"}):
        with pytest.raises(StilltrueError):
            local.add_hold("h", **wrong)
    with pytest.raises(StilltrueError, match="several tenants"):
        local.release_hold("h")
    local.granted(Grant("acme")).release_hold("h")
    with pytest.raises(NotFoundError):
        local.granted(Grant("acme")).release_hold("h")
    assert [hold.tenant for hold in local.holds()] == ["default"]
