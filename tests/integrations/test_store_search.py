"""Searching, and running inside a graph."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import TypedDict

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.runtime import Runtime
from langgraph.store.base import PutOp
from langgraph.store.memory import InMemoryStore
from sqlalchemy import event

from stilltrue import Ledger, Settings, UnavailableError
from stilltrue.integrations.langgraph import LedgerStore, RefusedWriteError
from tests.integrations.conftest import SECRET

DOCS = ("docs",)


def letters(texts):
    return [[text.count(letter) for letter in "abcde"] for text in texts]


def fill(store):
    store.put(DOCS, "default", {"title": "aaab", "body": "eeee"})
    store.put(DOCS, "own", {"title": "aaaa", "parts": [{"t": "cd"}, {"t": "abb"}]}, index=["parts[*].t"])
    store.put((*DOCS, "old"), "far", {"title": "accc", "old": True})
    store.put(DOCS, "hidden", {"title": "a"}, index=False)
    return store


@pytest.mark.parametrize("asked", [{}, {"limit": 2}, {"limit": 1, "offset": 1}, {"filter": {"old": True}}])
def test_scores_are_those_of_the_in_memory_store(ledger, asked):
    index = {"embed": letters, "dims": 5, "fields": ["title"]}
    ours, theirs = (
        fill(store).search(DOCS, query="a", **asked)
        for store in (LedgerStore(ledger, index=index), InMemoryStore(index=index))
    )
    assert [item.key for item in ours] == [item.key for item in theirs]
    assert [item.score for item in ours] == pytest.approx([item.score for item in theirs], abs=1e-6)


def test_a_text_is_embedded_once_and_never_before_the_screen(either_ledger):
    sent = []

    def embed(texts):
        sent.extend(texts)
        return letters(texts)

    index = {"embed": embed, "fields": ["title"]}
    store = fill(LedgerStore(either_ledger, index=index))
    with pytest.raises(RefusedWriteError):
        store.put(DOCS, "leak", {"title": SECRET})
    store.search(DOCS, query="a")
    assert sorted(sent) == ["a", "aaab", "abb", "accc", "cd"]
    sent.clear()
    store.put(DOCS, "default", {"title": "aaab", "body": "eeee"}, index=["body"])
    assert LedgerStore(either_ledger, index=index).search(DOCS, query="e")[0].key == "default"
    assert sent == ["e", "eeee"]
    by_body = LedgerStore(either_ledger, index=index | {"fields": ["body"]})
    assert {item.key for item in by_body.search(DOCS, query="e") if item.score is None} == {"far", "hidden"}


def test_the_ledgers_model_ranks_by_default(ledger):
    store = LedgerStore(ledger)
    for key, text in [("food", "I love pizza"), ("job", "I am a plumber"), ("pet", "My dog is called Rex")]:
        store.put(DOCS, key, {"text": text})
    assert store.search(DOCS, query="what shall we eat?")[0].key == "food"
    unranked = LedgerStore(ledger, index=False).search(DOCS, query="what shall we eat?")
    assert [(item.key, item.score) for item in unranked] == [("pet", None), ("job", None), ("food", None)]


def test_a_missing_model_fails_only_a_store_that_asked_for_an_index(tmp_path, caplog):
    with Ledger(tmp_path / "ledger.db", settings=Settings(models={"embedder": str(tmp_path)})) as ledger:
        assert [item.score for item in fill(LedgerStore(ledger)).search(DOCS, query="a")] == [None] * 4
        assert "not ranked" in caplog.text
        with pytest.raises(UnavailableError):
            LedgerStore(ledger, index={"fields": ["title"]}).search(DOCS, query="a")


@pytest.mark.anyio
@pytest.mark.parametrize("asynchronous", [True, False])
async def test_many_async_searches_share_a_small_pool(ledger, asynchronous):
    async def embed(texts):
        await asyncio.sleep(0)
        return letters(texts)

    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
    store = fill(LedgerStore(ledger, index={"embed": embed if asynchronous else letters, "fields": ["title"]}))
    found = await asyncio.gather(*(store.asearch(DOCS, query="c") for _ in range(20)))
    assert {items[0].key for items in found} == {"far"}


def test_an_order_filter_passes_over_what_it_cannot_compare(ledger):
    store = LedgerStore(ledger)
    for key, value in enumerate([{"at": "2026-03-01"}, {"at": "2026-09-01"}, {"at": 2**60 + 1}, {"at": None}, {}]):
        store.put(DOCS, key, value)
    assert [item.key for item in store.search(DOCS, filter={"at": {"$gt": "2026-06-01"}})] == ["1"]
    assert [item.key for item in store.search(DOCS, filter={"at": {"$gt": 2**60}})] == ["2"]
    with pytest.raises(ValueError, match=r"unknown operator \$in"):
        store.search(("empty",), filter={"at": {"$in": [1]}})


def test_work_does_not_grow_with_the_rest_of_the_tenant(ledger):
    store, steps = LedgerStore(ledger, index=False), []
    store.put(("users", "1"), "k", {"n": 1})
    store.put(("users", "1"), "k", {"n": 1})

    ledger.parts.database.close()  # so that the connections that it keeps are taken anew

    @event.listens_for(ledger.parts.database.engine, "checkout")
    def count(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 10)

    def work(operation):
        steps.clear()
        operation()
        return len(steps)

    operations = [
        lambda: store.get(("users", "1"), "k"),
        lambda: store.search(("users", "1")),
        lambda: store.list_namespaces(prefix=("users", "1")),
        lambda: store.put(("users", "1"), "k", {"n": 1}),
    ]
    alone = [work(operation) for operation in operations]
    for _ in range(2):
        store.batch([PutOp(("users", f"1{n}"), "k", {"n": n}) for n in range(400)])
    crowded = [work(operation) for operation in operations]
    assert all(0 < after < 1.5 * before + 10 for before, after in zip(alone, crowded, strict=True)), (alone, crowded)


class State(TypedDict, total=False):
    said: str
    knew: list[str]


def listen(state: State, runtime: Runtime):
    knew = [item.value["text"] for item in runtime.store.search(("users", "dana"))]
    runtime.store.put(("users", "dana"), "last", {"text": state["said"]})
    return {"knew": knew}


async def listen_async(state: State, runtime: Runtime):
    knew = [item.value["text"] for item in await runtime.store.asearch(("users", "dana"))]
    await runtime.store.aput(("users", "dana"), "last", {"text": state["said"]})
    return {"knew": knew}


@pytest.mark.parametrize("node", [listen, listen_async])
def test_a_compiled_graph_remembers_across_threads(ledger, node):
    builder = StateGraph(State).add_node("listen", node).add_edge(START, "listen")
    graph = builder.compile(checkpointer=InMemorySaver(), store=LedgerStore(ledger, agent="concierge"))

    def say(text, thread):
        arguments = ({"said": text}, {"configurable": {"thread_id": thread}})
        return (graph.invoke(*arguments) if node is listen else asyncio.run(graph.ainvoke(*arguments)))["knew"]

    assert say("Window seat", "t1") == []
    with pytest.raises(RefusedWriteError):
        say(f"My token is {SECRET}", "t2")
    assert say("Aisle seat", "t3") == ["Window seat"]
    assert [(memory.agent, memory.source, memory.state) for memory in ledger.history(subject="users.dana")] == [
        ("concierge", "langgraph, node listen, thread t1", "superseded"),
        ("concierge", "langgraph, node listen, thread t3", "current"),
    ]
