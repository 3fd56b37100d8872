import json
from pathlib import Path

import pytest

from stilltrue.domain.errors import StilltrueError
from tests.formats.reading import bodies, deliveries

MEM0 = Path(__file__).with_name("mem0.json")


def test_mem0_keeps_ids_dates_and_provenance():
    assert bodies(MEM0.read_bytes(), format="mem0")[2] == {
        "id": "2d8e3b2a-7c63-4e9a-9f2c-5b3a9c4dbe33",
        "time": "2026-08-03T08:00:00.200000+00:00",
        "agent": "planner",
        "scope": "client",
        "subject": "fernhill",
        "fact": "Target CPA is $21",
        "kind": "fact",
        "thread": "call-19",
        "source": "call 19",
        "valid_from": "2026-07-15",
        "metadata": {"created_at": "2026-08-03T08:00:00.200000+00:00", "user_id": "fernhill", "role": "user"},
    }


def test_mem0_expiry_includes_its_last_day_and_an_edit_dates_the_text():
    *_, rate, budget = bodies(MEM0.read_bytes(), format="mem0")
    assert rate["expires_at"] == "2026-11-01"
    assert budget["time"] == "2026-08-09T15:30:00+00:00"


def test_mem0_reads_the_same_on_one_line_as_a_bare_list_and_past_one_records_limit():
    memories, expected = json.loads(MEM0.read_bytes())["results"], bodies(MEM0.read_bytes(), format="mem0")
    assert bodies(json.dumps(memories), format="mem0") == expected
    assert bodies(json.dumps({"count": 600, "results": memories * 100}), format="mem0") == expected * 100


def test_mem0_metadata_that_only_shares_a_fields_name_stays_metadata():
    own = {"scope": "global", "kind": "note", "tenant": "other"}
    (body,) = bodies(json.dumps([{"id": "a", "memory": "m", "agent_id": "bot", "metadata": own}]), format="mem0")
    assert body == {"id": "a", "agent": "bot", "scope": "client", "subject": "bot", "fact": "m", "kind": "fact"} | {
        "metadata": own
    }


def test_mem0_keeps_users_apart_whatever_subject_their_metadata_gives():
    memories = [{"memory": "m", "metadata": {"subject": "travel"}, "user_id": user} for user in ("u1", "u2", None)]
    assert [body["subject"] for body in bodies(json.dumps(memories), format="mem0")] == ["u1", "u2", "travel"]


def test_mem0_keeps_the_speakers_of_one_run_apart():
    run = [{"id": name, "memory": "Lives in Rome", "run_id": "group", "actor_id": name} for name in ("ann", "bob")]
    assert [body["subject"] for body in bodies(json.dumps(run), format="mem0")] == ["ann", "bob"]


def test_mem0_reports_what_it_leaves_out():
    wrong, relations = deliveries('{"results": [{"text": "t"}], "relations": [{"source": "a"}]}', format="mem0")
    assert "`memory`" in wrong.problem
    assert "relations" in relations.skip


GRAPH = [
    {"type": "entity", "name": "Ines", "entityType": "person", "observations": ["Likes tea", "Rides a bike"]},
    {"type": "relation", "from": "Ines", "to": "Fernhill", "relationType": "works_at"},
]


def graph(items, **defaults):
    return bodies("\n".join(map(json.dumps, items)), format="mcp-memory", **defaults)


def test_mcp_observations_and_relations_become_facts():
    found = graph([*GRAPH, {"type": "entity"}], scope="collaborator")
    assert [(b["scope"], b["subject"], b["fact"], b.get("many")) for b in found[:3]] == [
        ("collaborator", "Ines", "Likes tea", None),
        ("collaborator", "Ines", "Rides a bike", None),
        ("collaborator", "Ines", "Ines works at Fernhill", True),
    ]
    assert found[3:] == [None]


def test_mcp_records_are_unchanged_when_the_graph_grows():
    grown = graph([GRAPH[1], {**GRAPH[0], "observations": ["Has a cat", "Likes tea", "Rides a bike"]}])
    assert all(body in grown for body in graph(GRAPH))
    assert len({body["id"] for body in grown}) == 4


NOTES = """---
name: notes
---
# Project memory

Read this first.

## Clients
### Fernhill
- **Budget:** $12,500 a
  month
* 2026-07-15: Target CPA is $21
- Reports
  1. Go out on Fridays (since 2026-05-01)

```
- not a bullet
# not a heading
```

## Mossbank
### Budget
- Capped at $4,000
## 30 June 2026
- Call `__init__` once
"""


def test_markdown_bullets_take_scope_subject_and_date_from_their_place():
    found = deliveries(NOTES, "MEMORY.md", "markdown", scope="org")
    assert [d.origin for d in found if d.skip] == ["MEMORY.md:16"]
    assert [(d.origin[10:], *map(d.body.get, ("scope", "subject", "fact", "time"))) for d in found if d.body] == [
        ("6", "org", "notes", "Read this first.", None),
        ("10", "client", "Fernhill", "Budget: $12,500 a month", None),
        ("12", "client", "Fernhill", "Target CPA is $21", "2026-07-15"),
        ("14", "client", "Fernhill", "Reports: Go out on Fridays", "2026-05-01"),
        ("23", "org", "Mossbank / Budget", "Capped at $4,000", None),
        ("25", "org", "notes", "Call `__init__` once", "30 June 2026"),
    ]


def test_markdown_records_are_unchanged_when_lines_move_or_the_file_is_renamed():
    moved = bodies(NOTES.replace("## Clients", "- A new note\n## Clients"), "copy.md", "markdown")
    assert all(body in moved for body in bodies(NOTES, "MEMORY.md", "markdown"))


@pytest.mark.parametrize(
    ("text", "subject", "expected"),
    [
        ("# Tone\n- Plain words", "app", [("app", "Tone: Plain words")]),
        ("# Things to never do\n- Force-push", None, [("Things to never do", "Things to never do: Force-push")]),
        (
            "Never do these:\n- Force-push\n# Ann\n- Tea",
            None,
            [("notes", "Never do these: Force-push"), ("Ann", "Tea")],
        ),
        ("**Ann**\n- Tea\n- Jam\n\n**Bob**\n- Ale", "app", [("app", f) for f in ("Ann: Tea", "Ann: Jam", "Bob: Ale")]),
        ("- ~~Lives in Leeds~~\n  - Near the park\n- Lives in York", None, [("notes", "Lives in York")]),
    ],
)
def test_a_markdown_bullet_keeps_the_words_that_give_it_its_meaning(text, subject, expected):
    found = filter(None, bodies(text, format="markdown", subject=subject))
    assert [(body["subject"], body["fact"]) for body in found] == expected


def test_markdown_prose_gives_a_fact_for_each_statement():
    text = "We deploy on Fridays, e.g. at noon. Tests use\n`pytest`. It needs Docker.\n\n**Owner:** Ann\n**Cover:** Bob"
    assert [body["fact"] for body in bodies(text + "\n\nKeep it short. Never use:\n- tabs", format="markdown")] == [
        "We deploy on Fridays, e.g. at noon.",
        "Tests use `pytest`. It needs Docker.",
        "Owner: Ann",
        "Cover: Bob",
        "Keep it short.",
        "Never use: tabs",
    ]


def test_a_markdown_table_gives_a_fact_for_each_cell():
    found = deliveries(
        "| Site | Port | Owner |\n|---|---|---|\n| staging | 5433 | - |\n| **prod** | 5432 | Ann |", format="markdown"
    )
    assert [(one.origin[-1], one.body["fact"]) for one in found] == [
        ("3", "staging (Port): 5433"),
        ("4", "prod (Port): 5432"),
        ("4", "prod (Owner): Ann"),
    ]


def test_a_markdown_heading_may_add_words_to_its_date():
    found = bodies("# 2026-03-02 (Monday)\n- Tea\n# 2026-06-01 - Mossbank\n- Jam", format="markdown")
    assert [(body["subject"], body["time"]) for body in found] == [("notes", "2026-03-02"), ("Mossbank", "2026-06-01")]


def test_markdown_tells_a_value_that_returns_from_its_first_mention():
    assert len({body["id"] for body in bodies("- CPA is $5\n- CPA is $6\n- CPA is $5", format="markdown")}) == 3


def test_markdown_refuses_one_undecodable_bullet_alone():
    bad, good = deliveries(b"- caf\xe9\n- tea", format="markdown")
    assert "UTF-8" in bad.problem
    assert good.body["fact"] == "tea"


@pytest.mark.parametrize(("unit", "times"), [("-\n", 30_001), ("x", 2**21 + 1)])
def test_markdown_past_its_limit_is_refused_whole(unit, times):
    with pytest.raises(StilltrueError, match="split it"):
        deliveries(unit * times, format="markdown")


OPENAI = [
    {"role": "system", "content": "Be brief"},
    {"role": "user", "content": [{"type": "text", "text": "Yes"}, {"type": "image_url", "image_url": "A" * 99_000}]},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "call_1"}]},
    {"role": "tool", "content": "42"},
    {"role": "assistant", "content": "Sure?"},
    {"role": "user", "content": "Yes"},
]
ANTHROPIC = [
    {"role": "user", "content": "Yes"},
    {"role": "user", "content": [{"type": "tool_result", "content": "42"}]},
    {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Sure?"}]},
    {"role": "user", "content": "Yes"},
]


def turns(text, **defaults):
    found = deliveries(text, format="chat", **defaults)
    assert [d.problem for d in found if d.problem] == []
    return [d.body for d in found if d.body and d.body["type"] == "message"]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(OPENAI),
        json.dumps({"system": "Be brief", "messages": ANTHROPIC}, indent=2),
        "\n".join(map(json.dumps, ANTHROPIC)),
        '{"messages": [\n' + ",\n".join(map(json.dumps, ANTHROPIC)) + "\n]}",
    ],
    ids=["list", "request", "lines", "typed"],
)
def test_chat_keeps_what_people_and_the_assistant_said(text):
    found = turns(text)
    assert [(b["role"], b["text"]) for b in found] == [("user", "Yes"), ("assistant", "Sure?"), ("user", "Yes")]
    assert len({b["id"] for b in found}) == 3
    assert found == turns(json.dumps(ANTHROPIC))


@pytest.mark.parametrize("wrap", [lambda messages: {"messages": messages}, list])
def test_chats_that_open_alike_are_separate_threads(wrap):
    longer = [*ANTHROPIC, {"role": "assistant", "content": "Done"}]
    found = turns(f"{json.dumps(wrap(ANTHROPIC))}\n{json.dumps(wrap(longer))}")
    assert (len({b["thread"] for b in found}), len({b["id"] for b in found})) == (2, 7)


def test_a_named_chat_that_grew_repeats_its_earlier_turns_exactly():
    options = {"thread": "t1", "subject": "fernhill"}
    earlier = turns(json.dumps(ANTHROPIC[:3]), **options)
    assert turns(json.dumps(ANTHROPIC), **options)[:2] == earlier
    assert (earlier[0]["thread"], earlier[0]["about"]) == ("t1", {"client": "fernhill"})


def test_chat_keeps_a_messages_own_id_time_and_thread():
    message = {"id": "msg_abc123", "created_at": 1782810720, "thread_id": "thread_9", "role": "user", "name": "ines"}
    message["content"] = [{"type": "text", "text": {"value": "Hello"}}]
    (body,) = turns(json.dumps({"object": "list", "data": [message]}))
    assert [body[name] for name in ("id", "time", "thread", "speaker", "text")] == [
        *("msg_abc123", 1782810720, "thread_9", "ines", "Hello")
    ]
