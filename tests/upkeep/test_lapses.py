"""What compaction must not drop in silence."""

import pytest

from stilltrue import NotFoundError
from tests.ledger.saying import claim, shown

USUAL = claim("usual", "Daily budget is $500", "2025-01-01")
SALE = claim("sale", "Daily budget is $900", "2025-11-01", valid_until="2025-11-10")


@pytest.mark.parametrize(
    "passing", [[SALE], [SALE, claim("more", "Daily budget is $950", "2025-11-05", valid_until="2025-11-10")]]
)
def test_a_lapse_offers_the_earlier_value_once(ledger, passing):
    ledger.ingest([USUAL, *passing])
    assert (ledger.compact().lapses, ledger.compact().lapses, shown(ledger)) == (1, 0, [])
    [item] = ledger.reviews()
    assert (item.reason, item.memories, item.verdicts) == ("lapse", ["usual"], ["keep", "dismiss"])
    ledger.settle(item.id, dismiss=True)
    assert (ledger.compact().lapses, shown(ledger)) == (0, [])
    ledger.reopen(item.id)
    ledger.settle(item.id, keep="usual")
    [memory] = ledger.show()
    assert (memory.fact, str(memory.valid_from.date())) == (USUAL["fact"], "2025-11-10")


def test_a_later_value_answers_the_question(ledger):
    ledger.ingest([USUAL, SALE])
    ledger.compact()
    ledger.ingest([claim("new", "Daily budget is $600", "2025-12-01")])
    assert (ledger.compact().cleared, ledger.reviews()) == (1, [])


def test_nothing_is_asked_where_somebody_ended_it_or_nothing_lasting_was_closed(local):
    local.ingest([USUAL, claim("new", "Daily budget is $600", "2025-06-01"), SALE | {"attribute": "other"}])
    local.expire("new", valid_until="2025-07-01")
    assert local.compact().lapses == 0


def reading(id, fact, day):
    return claim(id, fact, f"2025-03-{day:02}", kind="metric", attribute="ctr")


def baselines(ledger):
    return [memory.metadata["baseline"] for memory in ledger.history() if "baseline" in memory.metadata]


def test_a_reading_that_is_corrected_after_its_purge_is_not_counted_twice(local):
    local.ingest([reading("a", "CTR is 2%", 1), reading("b", "CTR is 4%", 2)])
    local.compact()
    local.correct("a", "CTR is 3%", id="c", scope="client", subject="fennel", attribute="ctr")
    local.compact()
    assert ([one["readings"] for one in baselines(local)], local.get("c").fact) == ([2], "CTR is 3%")


def test_a_reading_whose_figures_cannot_be_summed_is_kept(local):
    local.ingest([reading("a", "CTR is 2%", 1), reading("b", "CTR is 4% on search and 1% on social", 2)])
    for _ in range(2):
        local.compact()
        assert (local.get("a"), local.get("b").state) == (None, "expired")
        assert [one["readings"] for one in baselines(local)] == [2]


@pytest.mark.parametrize(
    "answer",
    [
        lambda ledger: ledger.ingest([claim("new", "Daily budget is $600", "2025-12-01")]),
        lambda ledger: ledger.revert("usual"),
        lambda ledger: ledger.revert("sale"),
        lambda ledger: ledger.correct("sale"),
        lambda ledger: ledger.correct("sale", valid_until="2099-01-01"),
    ],
)
def test_a_lapse_that_is_answered_cannot_be_settled(local, answer):
    local.ingest([USUAL, SALE])
    local.compact()
    [item] = local.reviews()
    answer(local)
    assert (local.reviews(), [memory.id for memory in local.show() if memory.review]) == ([], [])
    with pytest.raises(NotFoundError, match="answered"):
        local.settle(item.id, keep="usual")
