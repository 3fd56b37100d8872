import json
import random

import duckdb
import jsonschema
import pytest

from stilltrue import Grant, StilltrueError
from stilltrue.integrations.feed import messages
from tests.erasure.stories import story
from tests.generated import DOCS
from tests.replay.ledgers import run_json
from tests.upkeep.given import claim, compact, given


def budget(id, amount, month, **fields):
    return claim(id, f"Budget is {amount}", **{"attribute": "budget", "time": f"2025-{month:02}-01", **fields})


def told(changes):
    return [(one.id, one.change, *(side and side.id for side in (one.before, one.after))) for one in changes]


def terms(memory):
    return memory.fact, memory.kind, memory.valid_from, memory.valid_until, memory.state == "corrected"


def test_each_sort_of_change(ledger, clock):
    given(ledger, budget("a", 1, 1), budget("b", 2, 2), budget("again", 2, 3))
    ledger.correct("b", "Budget is 3", id="c")
    ledger.promote("c", id="p", subject="wren")
    ledger.expire("p", id="x", valid_until="2026-02-01")
    ledger.revert("x")
    given(ledger, claim("d", "Opens with a joke", kind="draft", attribute="intro"))
    changes = list(ledger.changes())
    assert told(changes) == [
        ("a", "asserted", None, "a"),
        ("b", "superseded", "a", "b"),
        ("c", "corrected", "b", "c"),
        ("p", "promoted", None, "p"),
        ("p", "expired", "p", None),
        ("p", "reverted", "p", None),
        ("d", "asserted", None, "d"),
    ]
    assert (changes[1].before.valid_until, changes[1].affected["a"].state) == (None, "superseded")
    clock.advance(days=8)
    assert (ledger.note_expiries(), ledger.note_expiries()) == (1, 0)
    assert told(ledger.changes(changes[-1].position)) == [("d", "expired", "d", None)]
    compact(ledger)
    ledger.erase(id="a")
    assert told(ledger.changes(changes[-1].position))[1:] == [("d", "purged", None, None), ("a", "erased", None, None)]
    assert "Budget is 1" not in str(list(ledger.changes()))


def test_a_compacted_topic_agrees_with_the_ledger_and_forgets_the_erased(local):
    topic, position = {}, 0

    def feed():
        nonlocal position
        page = local.change_page(position)
        topic.update(message for change in page.items for message in messages(change, "ledger"))
        position = page.position

    for seed in range(60):
        tenant, chance = f"t{seed}", random.Random(seed)
        for record in story(seed, tenant):
            local.ingest([record | ({"rationale": f"Since it {record['fact'][:-2]}1x"} if "fact" in record else {})])
            if (history := local.history(tenant=tenant)) and chance.random() < 0.15:
                local.revert(chance.choice(history).id, tenant=tenant)
            feed()
        if history := local.history(tenant=tenant):
            chosen = chance.choice(history)
            local.granted(Grant(tenant)).erase(**chance.choice([{"id": chosen.id}, {"subject": chosen.subject}]))
            feed()
        own = [value for key, value in topic.items() if json.loads(key)[0] == tenant and value]
        stored = str([event.content for event in local.parts.log.stream(tenant)])
        for memory in (side for value in own for side in json.loads(value)["data"].values() if isinstance(side, dict)):
            assert memory["fact"] in stored and (memory["rationale"] or "") in stored, seed
        copy = {}
        for change in local.changes(tenant=tenant):
            copy |= change.states
        expected = {memory.id: terms(memory) for memory in local.history(tenant=tenant)}
        assert {name: terms(memory) for name, memory in copy.items() if memory} == expected, seed
        assert {one["id"] for value in own if (one := json.loads(value)["data"]["memory"])} == expected.keys(), seed


@pytest.mark.parametrize("grant", [Grant("default", subjects=("birch",)), Grant("default", scopes=("client",))])
def test_a_key_hears_only_of_its_own(local, grant):
    elsewhere = {"scope": "org", "subject": "acme"}
    given(local, budget("own", 1, 1), budget("far", 2, 1, **elsewhere), budget("alien", 3, 1, tenant="other"))
    local.correct("own", id="moved", **elsewhere)
    assert told(local.granted(grant).changes()) == [("own", "asserted", None, "own"), ("own", "corrected", "own", None)]
    assert not any(name in str(list(local.granted(grant).changes())) for name in ("moved", "acme"))
    local.erase(id=["own", "far"])
    assert told(local.granted(grant).changes()) == [("own", "erased", None, None)]


def test_what_is_screened_again_is_taken_back(opened):
    given(opened(), claim("a", "Code name is bluebird", attribute="code"), claim("b", "No code name", attribute="code"))
    ledger = opened(screen={"personal_patterns": ["bluebird"]})
    ledger.compact()
    last = list(ledger.changes())[-1]
    assert (last.id, last.change, last.forget, list(last.affected)) == ("a", "reverted", ["a"], ["a", "b"])
    assert "bluebird" not in str(list(ledger.changes()))


def test_the_published_schemas_fit(local):
    for seed in range(8):
        local.ingest(story(seed, "default"))
    local.recall("room?", thread="t")
    local.set_policy(draft_days=2)
    given(local, claim("q", "Her salary is $90,000"))
    local.erase(subject="keeper")
    for command, name in (("changes", "change"), ("log", "event")):
        schema = jsonschema.Draft202012Validator(json.loads((DOCS / f"{name}.schema.json").read_text()))
        for line in run_json(command, "--db", local.location):
            schema.validate(line)
            assert not schema.is_valid(line | {"position": "first"})


def test_parquet_is_added_to_and_forgets(ledger, tmp_path, monkeypatch):
    def rows(table, columns):
        return duckdb.sql(f"SELECT {columns} FROM '{tmp_path}/out/{table}/*.parquet' ORDER BY position, id").fetchall()

    given(ledger, budget("a", 1, 1), budget("k", 9, 1, subject="wren", rationale="Since their budget is 1 too"))
    first = ledger.export_parquet(tmp_path / "out")
    given(ledger, budget("b", 2, 2))
    assert (ledger.export_parquet(tmp_path / "out").after, ledger.export_parquet(tmp_path / "out").memories) == (
        first.position,
        0,
    )
    assert rows("memories", "id, fact, valid_until IS NULL") == [
        *[
            ("a", "Budget is 1", True),
            ("k", "Budget is 9", True),
            ("a", "Budget is 1", False),
            ("b", "Budget is 2", True),
        ]
    ]
    ledger.erase(id="a")
    ledger.export_parquet(tmp_path / "out")
    assert (rows("deletions", "id, change"), {fact for [fact] in rows("memories", "fact")}) == (
        [("a", "erased")],
        {"Budget is 9", "Budget is 2", None},
    )
    for wrong in ({"tenant": "default"}, {"after": 1}):
        with pytest.raises(StilltrueError):
            ledger.export_parquet(tmp_path / "out", **wrong)
