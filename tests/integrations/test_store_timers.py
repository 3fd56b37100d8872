"""Time to live."""

import pytest

from stilltrue import Grant
from stilltrue.integrations.langgraph import LedgerStore, RefusedWriteError
from stilltrue.services.items import changes

CACHE = ("cache",)


def alive(store):
    return {item.key for item in store.search(CACHE, refresh_ttl=False)}


def test_an_item_ends_with_no_sweep(either_ledger, clock):
    store = LedgerStore(either_ledger, ttl={"default_ttl": 10})
    store.put(CACHE, "default", {"n": 1})
    store.put(CACHE, "short", {"n": 1}, ttl=0.5)
    store.put(CACHE, "lasting", {"n": 1}, ttl=None)
    clock.advance(seconds=31)
    assert store.get(CACHE, "short") is None
    assert alive(store) == {"default", "lasting"}
    clock.advance(minutes=10)
    assert alive(store) == {"lasting"}
    store.delete(CACHE, "lasting")
    assert store.list_namespaces() == []
    store.put(CACHE, "short", {"n": 1})
    assert store.get(CACHE, "short").created_at >= clock.now


@pytest.mark.parametrize(
    ("config", "read", "renewed"),
    [
        (None, lambda store: store.get(CACHE, "b"), {"b"}),
        (None, lambda store: store.search(CACHE), {"a", "b"}),
        (None, lambda store: store.search(CACHE, filter={"n": 1}), {"a"}),
        (None, lambda store: store.search(CACHE, limit=1), {"b"}),
        (None, lambda store: store.get(CACHE, "b", refresh_ttl=False), set()),
        (None, lambda store: store.list_namespaces(), set()),
        (None, lambda store: store.put(CACHE, "a", {"n": 1}, ttl=10), {"a"}),
        ({"refresh_on_read": False}, lambda store: store.get(CACHE, "b"), set()),
        ({"refresh_on_read": False}, lambda store: store.get(CACHE, "b", refresh_ttl=True), {"b"}),
    ],
)
def test_a_read_renews_what_it_returns(ledger, clock, config, read, renewed):
    store = LedgerStore(ledger, ttl=config)
    store.put(CACHE, "a", {"n": 1}, ttl=10)
    store.put(CACHE, "b", {"n": 2}, ttl=10)
    clock.advance(minutes=8)
    read(store)
    clock.advance(minutes=9, seconds=59)
    assert alive(store) == renewed
    clock.advance(seconds=8)
    assert alive(store) == set()
    assert len(ledger.history()) == 2


def test_renewal_changes_nothing_that_the_graph_sees(either_ledger, clock, monkeypatch):
    monkeypatch.setattr(changes, "MAX_CLAIMS", 4)
    store = LedgerStore(either_ledger)
    store.put(CACHE, "k", {"n": 1}, ttl=10)
    clock.advance(minutes=1)
    store.put(CACHE, "k", {"n": 1}, ttl=10)
    item = store.get(CACHE, "k")
    for _ in range(9):
        clock.advance(minutes=9)
        assert store.get(CACHE, "k") == item
    assert [len(memory.claims) for memory in either_ledger.history()] == [4, 4, 3]
    store.delete(CACHE, "k")
    assert alive(store) == set()


def test_reads_close_together_write_once(ledger, clock):
    store = LedgerStore(ledger)
    store.put(CACHE, "k", {"n": 1}, ttl=60)
    for _ in range(30):
        clock.advance(seconds=1)
        store.get(CACHE, "k")
    assert len(list(ledger.events())) == 2


@pytest.mark.parametrize(("first", "second", "survives"), [(None, 5, False), (5, None, True), (60, 5, False)])
def test_the_same_value_takes_the_new_timer(ledger, clock, first, second, survives):
    store = LedgerStore(ledger)
    store.put(CACHE, "k", {"n": 1}, ttl=first)
    store.put(CACHE, "k", {"n": 1}, ttl=second)
    clock.advance(minutes=6)
    assert bool(alive(store)) == survives


def test_a_reader_that_may_not_write_renews_nothing(ledger, clock):
    LedgerStore(ledger).put(CACHE, "k", {"n": 1}, ttl=10)
    reader = LedgerStore(ledger.granted(Grant(allow=frozenset({"read"}))))
    clock.advance(minutes=8)
    assert reader.get(CACHE, "k")
    clock.advance(minutes=3)
    assert reader.get(CACHE, "k") is None


@pytest.mark.parametrize("ttl", [0, -1, float("nan"), 1e300, "5"])
def test_a_senseless_ttl_is_refused(ledger, ttl):
    with pytest.raises(RefusedWriteError, match="`ttl`"):
        LedgerStore(ledger).put(CACHE, "k", {"n": 1}, ttl=ttl)
