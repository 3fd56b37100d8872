"""Rival facts that are resolved at the same time end as they would in some serial order."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from stilltrue import Ledger
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.resolution.resolver import Resolver

PLACE = {"scope": "client", "subject": "larkspur"}
RIVALS = [f"The monthly budget is ${amount},000" for amount in (6, 7, 8, 9)]


@pytest.fixture
def all_at_once(monkeypatch):
    """No writer takes the lock until each of four has resolved on its snapshot."""
    barrier, resolve = threading.Barrier(4), Resolver.resolve
    monkeypatch.setattr(Resolver, "resolve", lambda *given: [resolve(*given), barrier.wait(60)])


def states(ledger):
    return sorted(memory.state for memory in ledger.history())


@pytest.mark.parametrize("shared", [True, False], ids=["threads", "ledgers of their own"])
def test_of_four_rivals_at_once_one_stays_current(database, all_at_once, shared):
    def write(fact):
        with Ledger(database) as own:
            (ledger if shared else own).remember(fact, **PLACE)

    with Ledger(database) as ledger, ThreadPoolExecutor(4) as pool:
        list(pool.map(write, RIVALS))
        assert states(ledger) == ["current", "superseded", "superseded", "superseded"]
        assert ledger.verify().ok


def prepared(ledger, fact, **fields):
    return ledger.parts.ingest.prepare([Delivery({"fact": fact, **PLACE, **fields})])


def test_requests_that_share_a_transaction_see_each_other(ledger):
    ledger.parts.ingest.store([one for fact in RIVALS for one in prepared(ledger, fact)])
    assert [memory.fact for memory in ledger.show()] == RIVALS[-1:]


@pytest.mark.parametrize("named", [0, 1])
def test_a_fact_with_an_attribute_and_one_without_see_each_other(ledger, named):
    batches = [prepared(ledger, RIVALS[n], attribute="budget" if n == named else None) for n in (0, 1)]
    for batch in batches:
        ledger.parts.ingest.store(batch)
    assert [memory.fact for memory in ledger.show()] == [RIVALS[1]]


def test_a_ruling_does_not_outlive_the_withdrawal_of_its_target(ledger):
    ledger.remember(RIVALS[0], id="a", **PLACE)
    ledger.remember(RIVALS[1], id="b", **PLACE)
    batch = prepared(ledger, RIVALS[1], id="c")
    ledger.correct("b")
    ledger.parts.ingest.store(batch)
    assert ledger.why("c").steps[0].ruling.startswith("update")
