import pytest
from langchain_core.messages import AIMessage
from langgraph.graph import MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langmem import create_manage_memory_tool, create_search_memory_tool

from stilltrue import Ledger
from stilltrue.integrations.langgraph import LedgerStore, RefusedWriteError


@pytest.fixture
def ledger(tmp_path):
    with Ledger(tmp_path / "ledger.db") as opened:
        yield opened


def answer(store, tool, **arguments):
    graph = StateGraph(MessagesState).add_node("tools", ToolNode([tool])).set_entry_point("tools").compile(store=store)
    call = AIMessage("", tool_calls=[{"id": "1", "name": tool.name, "args": arguments}])
    return graph.invoke({"messages": [call]})["messages"][-1]


@pytest.mark.parametrize(
    ("content", "said"), [("Her password is hunter2hunter2", "secret"), ("Her salary is $90,000", "review")]
)
def test_a_refused_write_reaches_the_model_and_the_run_goes_on(ledger, content, said):
    message = answer(LedgerStore(ledger), create_manage_memory_tool(("memories",)), content=content)
    assert (message.status, said in message.content, content in message.content) == ("error", True, False)


def test_native_memories_can_be_read_and_not_written(ledger):
    for id, fact in (("old", "Budget is $6,000"), ("new", "Budget is $9,000")):
        ledger.remember(fact, id=id, scope="client", subject="birch.example", attribute="budget")
    store = LedgerStore(ledger, native="ledger")
    store.put(("users", "ola"), "seat", {"side": "aisle"})
    [namespace] = store.list_namespaces(prefix=("ledger",))
    assert [item.key for item in store.search(("ledger",))] == ["new"]
    assert [item.key for item in store.search(("ledger",), filter={"attribute": "budget"})] == ["new"]
    assert (store.get(namespace, "new").value["subject"], store.get(namespace, "old")) == ("birch.example", None)
    found = answer(store, create_search_memory_tool(namespace), query="what is the budget?").content
    assert ("$9,000" in found, "$6,000" in found, store.search(("ledger", "galaxy"))) == (True, False, [])
    with pytest.raises(RefusedWriteError, match="only be read"):
        store.put(namespace, "new", {"content": "Budget is $1"})


def test_a_dotted_filter_is_a_path(ledger):
    store = LedgerStore(ledger)
    for key, value in {"nested": {"a": {"b": 2}}, "flat": {"a.b": 3}, "other": {"a": 2}}.items():
        store.put(("n",), key, value)
    assert sorted(item.key for item in store.search(("n",), filter={"a.b": {"$gt": 1}})) == ["flat", "nested"]
