"""One item through its life, and what the ledger makes of it."""

import json
import pickle
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from types import MappingProxyType

import pytest
from click.testing import CliRunner
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp

from stilltrue import ForbiddenError, Grant, Ledger
from stilltrue.cli import main
from stilltrue.integrations.langgraph import LedgerStore, RefusedWriteError
from tests.integrations.conftest import SECRET

DANA = ("users", "dana")


@pytest.fixture
def store(ledger):
    return LedgerStore(ledger, index=False)


def states(ledger):
    return [(json.loads(memory.fact), memory.state) for memory in ledger.history()]


def test_each_value_is_kept_as_history(either_ledger, clock):
    store, began = LedgerStore(either_ledger), clock.now
    for value in ({"theme": "dark"}, {"theme": "dark"}, {"theme": "Dark"}, {"theme": "dark"}):
        store.put(DANA, "prefs", value)
        item = store.get(DANA, "prefs")
        assert (item.value, item.created_at, item.updated_at) == (value, began, clock.now)
        clock.advance(hours=1)
    store.delete(DANA, "prefs")
    store.delete(DANA, "prefs")
    assert store.get(DANA, "prefs") is None
    store.put(DANA, "prefs", {"theme": "dark"})
    assert store.get(DANA, "prefs").created_at > began + timedelta(hours=4)
    assert [(value["theme"], state) for value, state in states(either_ledger)] == [
        ("dark", "superseded"),
        ("Dark", "superseded"),
        ("dark", "expired"),
        ("dark", "current"),
    ]
    assert either_ledger.reviews() == []
    assert either_ledger.verify().ok


def test_a_value_comes_back_exactly(either_ledger):
    deep = {"end": []}
    for _ in range(40):
        deep = {"in": deep}
    value = {
        "z": 1.0,
        "a": 10**30,
        " b ": " \0\n",
        "": None,
        "e\u0301": [True, -0.0, 1e999],
        "_type_": "x",
        "deep": deep,
    }
    store = LedgerStore(either_ledger)
    store.put(DANA, "odd", MappingProxyType(value))
    assert repr(store.get(DANA, "odd").value) == repr(value)
    store.put(DANA, "odd", {})
    assert store.get(DANA, "odd").value == {}


def test_names_that_the_ledger_would_fold_stay_apart(either_ledger):
    keys = ["a_b", "a-b", "A B", "ab", " ab", "", "-", "\u00e9", "e\u0301", "k" * 300, "k" * 301]
    labels = ["x", "X", " x", "x ", " ", "\u00e9", "e\u0301", "*", "%", "n" * 238, "n" * 239, "n" * 300, "n" * 301]
    places = [(DANA, key) for key in keys] + [((label, *rest), "k") for label in labels for rest in ((), ("below",))]
    store = LedgerStore(either_ledger)
    store.batch([PutOp(*place, {"same": "text"}) for place in places])
    for number, place in enumerate(places):
        assert store.get(*place).value == {"same": "text"}
        store.put(*place, {"n": number})
    assert [store.get(*place).value["n"] for place in places] == list(range(len(places)))
    assert store.list_namespaces() == sorted({namespace for namespace, _ in places})
    for label in labels:
        assert {item.namespace for item in store.search((label,))} == {(label,), (label, "below")}
    assert len({memory.subject for memory in either_ledger.show()}) == 1 + 2 * len(labels)


@pytest.mark.parametrize(
    ("value", "status", "cause"),
    [
        ({"note": f"use\n{SECRET}"}, "rejected", "a secret is never stored"),
        ({"login": {"password": "Tr0ub4dor&3"}}, "rejected", "a secret is never stored"),
        ({"salary": 85000}, "quarantined", "personal"),
        ({"note": "Dana was diagnosed with diabetes"}, "quarantined", "personal"),
        ({"at": datetime(2026, 1, 1, tzinfo=UTC)}, "rejected", "holds a datetime"),
        ({"by_id": {1: "a"}}, "rejected", "must be strings"),
        ({"text": "word " * 20_000}, "rejected", "64 KiB"),
        ({"text": "\ud800"}, "rejected", "JSON"),
        (["a"], "rejected", "must be a mapping"),
    ],
)
def test_a_refused_put_raises_and_leaves_the_old_value(store, ledger, tmp_path, value, status, cause):
    store.put(DANA, "profile", {"city": "Leeds"})
    before = store.get(DANA, "profile")
    with pytest.raises(RefusedWriteError, match=cause) as raised:
        store.put(DANA, "profile", value)
    assert pickle.loads(pickle.dumps(raised.value)).result.status == status
    assert store.get(DANA, "profile") == before
    assert len(ledger.reviews() if status == "quarantined" else list(ledger.rejects())) == 1
    assert SECRET not in str(raised.value)
    assert not any(SECRET.encode() in file.read_bytes() for file in tmp_path.iterdir())


def test_a_secret_in_a_key_or_a_label_is_refused(store, tmp_path):
    for place in [(DANA, SECRET), (DANA, f"{'k' * 300} {SECRET}"), (("users", SECRET), "k")]:
        with pytest.raises(RefusedWriteError, match="secret"):
            store.put(*place, {"a": 1})
    assert not any(SECRET.encode() in file.read_bytes() for file in tmp_path.iterdir())


def test_a_released_value_takes_its_place_and_may_be_put_again(store, ledger):
    store.put(DANA, "profile", {"city": "Leeds"})
    with pytest.raises(RefusedWriteError) as raised:
        store.put(DANA, "profile", {"salary": 85000})
    ledger.settle(raised.value.result.review, release=True)
    assert store.get(DANA, "profile").value == {"salary": 85000}
    store.put(DANA, "profile", {"salary": 85000})
    assert states(ledger) == [({"city": "Leeds"}, "superseded"), ({"salary": 85000}, "current")]


@pytest.mark.parametrize("earlier", [{"city": "Leeds"}, None])
def test_a_release_does_not_undo_a_later_delete(store, ledger, earlier):
    store.batch([PutOp(DANA, "profile", earlier)])
    reviews = []
    for key in ("profile", "other"):
        with pytest.raises(RefusedWriteError) as raised:
            store.put(DANA, key, {"salary": 85000})
        reviews.append(raised.value.result.review)
    store.delete(DANA, "profile")
    for review in reviews:
        ledger.settle(review, release=True)
    assert [item.key for item in store.search(DANA)] == ["other"]


def test_a_refusal_in_a_batch_loses_no_other_put(store):
    with pytest.raises(RefusedWriteError):
        store.batch([PutOp(DANA, "a", {"t": SECRET}), PutOp(DANA, "b", {"n": 1})])
    assert [item.key for item in store.search(DANA)] == ["b"]


def test_a_batch_cannot_reach_another_namespace_through_a_full_stop(store):
    store.put(DANA, "k", {"n": 1})
    with pytest.raises(InvalidNamespaceError):
        store.batch([GetOp(("users.dana",), "k")])


def test_what_a_person_corrects_is_what_the_graph_reads(store, ledger, clock):
    store.put(DANA, "Prefs", {"theme": "dark"})
    created = clock.now
    clock.advance(days=1)
    ledger.correct(ledger.show()[0].id, '{"theme": "light"}')
    item = store.get(DANA, "Prefs")
    assert (item.value, item.created_at, item.updated_at) == ({"theme": "light"}, created, clock.now)
    clock.advance(days=1)
    ledger.supersede(ledger.show()[0].id, "Follows the system theme")
    [item] = store.search(DANA)
    assert (item.key, item.value, item.created_at) == ("Prefs", {"text": "Follows the system theme"}, created)
    assert store.list_namespaces() == [DANA]
    store.put(DANA, "Prefs", {"theme": "dark"})
    assert [memory.fact for memory in ledger.show()] == ['{"theme": "dark"}']


def test_other_memories_are_neither_items_nor_their_rivals(store, ledger):
    store.put(("dana",), "theme", {"text": "Prefers the dark theme"})
    note = {"langgraph": {"namespace": ["dana"], "key": "forged"}}
    ledger.remember("Prefers the light theme", scope="collaborator", subject="dana", attribute="theme", metadata=note)
    ledger.remember('{"text": "Prefers the blue theme"}', scope="collaborator", subject="dana")
    assert [item.value for item in store.search(())] == [{"text": "Prefers the dark theme"}]


def test_one_namespace_is_shown_and_erased_by_its_subject(clock, store, tmp_path):
    store.put(DANA, "food", {"likes": "gooseberries"})
    store.put(DANA, "food", {"likes": "rhubarb"})
    store.put(("users", "omar"), "food", {"likes": "quince"})

    def run(*arguments):
        result = CliRunner().invoke(main, [*arguments, "--subject", "users.dana", "--db", str(tmp_path / "ledger.db")])
        assert result.exit_code == 0, result.output
        return result.output

    assert '{"likes": "gooseberries"}' in run("history", "--attribute", "food")
    run("erase", "--yes")
    clock.now = datetime.now(UTC)  # The command went by the real clock.
    assert store.list_namespaces() == [("users", "omar")]
    stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
    assert b"quince" in stored
    assert not any(word in stored for word in (b"gooseberries", b"rhubarb", b"dana"))
    store.put(DANA, "food", {"likes": "figs"})
    assert store.get(DANA, "food").value == {"likes": "figs"}


def test_tenants_scopes_and_grants_confine_a_store(store, ledger):
    store.put(DANA, "k", {"n": 1})
    store.put(("users", "omar"), "k", {"n": 2})
    for other in (LedgerStore(ledger, tenant="acme"), LedgerStore(ledger, scope="client")):
        assert (other.get(DANA, "k"), other.search(()), other.list_namespaces()) == (None, [], [])
    confined = LedgerStore(ledger.granted(Grant(agent="helper", subjects=("users.dana",))), agent="someone else")
    assert confined.list_namespaces() == [DANA]
    confined.put(DANA, "k", {"n": 3})
    assert [memory.agent for memory in ledger.show(subject="users.dana")] == ["helper"]
    with pytest.raises(RefusedWriteError):
        confined.put(("users", "omar"), "k", {"n": 4})
    confined.delete(("users", "omar"), "k")
    confined.delete(DANA, "k")
    with pytest.raises(ForbiddenError):
        LedgerStore(ledger.granted(Grant(allow=frozenset({"read"})))).delete(("users", "omar"), "k")
    with pytest.raises(ForbiddenError):
        LedgerStore(ledger.granted(Grant(allow=frozenset({"write"})))).search(())
    assert [item.value for item in store.search(())] == [{"n": 2}]


def test_writers_that_race_leave_one_value(database):
    with Ledger(database) as one, Ledger(database) as two, ThreadPoolExecutor(4) as threads:
        stores = [LedgerStore(one), LedgerStore(two)]
        list(threads.map(lambda n: stores[n % 2].put(DANA, "k", {"n": n}), range(24)))
        assert [state for _, state in states(one)] == ["superseded"] * 23 + ["current"]
        assert stores[0].get(DANA, "k") == stores[1].get(DANA, "k")


def test_items_survive_a_rebuild_and_an_import(store, ledger, tmp_path, clock):
    store.put(DANA, "k", {"n": 1})
    store.put(DANA, "k", {"n": 2})
    item = store.get(DANA, "k")
    assert ledger.rebuild().ok
    ledger.export(tmp_path / "export")
    with Ledger(tmp_path / "copy.db", clock=clock) as copy:
        opened_before = LedgerStore(copy)
        assert opened_before.get(DANA, "k") is None
        with Ledger(tmp_path / "copy.db") as importer:
            importer.import_file(tmp_path / "export")
        assert opened_before.get(DANA, "k") == store.get(DANA, "k") == item


def test_compaction_leaves_items_alone(store, ledger, clock):
    values = {
        "budget": {"text": "The monthly budget is $6,000"},
        "monthly_budget": {"text": "The monthly budget is $9,000"},
        "budget_monthly": {"text": "The monthly budget is $9,000"},
        "notes": {"text": "She went through the plan at some length. " * 200},
    }
    store.put(DANA, "notes", {"text": "first draft"})
    store.put(DANA, "cached", {"n": 1}, ttl=5)
    for key, value in values.items():
        store.put(DANA, key, value)
    clock.advance(days=800)
    ledger.compact()
    assert {item.key: item.value for item in store.search(DANA)} == values
    assert len(ledger.history()) == 5
    assert ledger.reviews() == []
