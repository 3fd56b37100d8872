import asyncio

import pytest

from stilltrue import Ledger, UnavailableError
from stilltrue.consumers.pipeline.delivery import Delivery
from tests.server.serving import claim


async def at_once(function, *arguments):
    """With no threads, every request is waiting by the time that the first transaction begins."""
    return function(*arguments)


@pytest.fixture
def ledger(tmp_path):
    with Ledger(tmp_path / "ledger.db") as opened:
        yield opened


def together(ledger, *requests):
    async def send():
        shared = ledger.group_commit(at_once)
        sent = (shared.submit([Delivery(claim(name)) for name in names]) for names in requests)
        return await asyncio.gather(*sent, return_exceptions=True)

    return [
        [(r.id, r.status) for r in answer] if isinstance(answer, list) else answer for answer in asyncio.run(send())
    ]


def fail_on(ledger, monkeypatch, name, error):
    store = ledger.parts.ingest.store

    def failing(batch, advances=()):
        with ledger.parts.writer.unit_of_work(ticks=len(batch)):
            results = store(batch, advances)
            if any(one.id == name for one in batch):
                raise error
            return results

    monkeypatch.setattr(ledger.parts.ingest, "store", failing)


def test_requests_share_a_transaction_and_each_gets_its_own_results(ledger):
    answers = together(ledger, "ab", "", "bc")
    assert answers == [[("a", "applied"), ("b", "applied")], [], [("b", "duplicate"), ("c", "applied")]]
    assert len({memory.recorded_at for memory in ledger.show()}) == 1


def test_one_request_s_fault_fails_no_other(ledger, monkeypatch):
    fail_on(ledger, monkeypatch, "x", fault := KeyError())
    assert together(ledger, "a", "xb", "c") == [[("a", "applied")], fault, [("c", "applied")]]
    assert [memory.id for memory in ledger.show()] == ["a", "c"]


def test_nothing_is_repeated_when_the_database_was_lost(ledger, monkeypatch):
    fail_on(ledger, monkeypatch, "x", lost := UnavailableError())
    assert (together(ledger, "a", "x"), ledger.show()) == ([lost, lost], [])
