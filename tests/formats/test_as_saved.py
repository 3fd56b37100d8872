"""Files as other programs and people really write them."""

import io
import json

import pytest

from stilltrue import Ledger
from stilltrue.consumers.formats import read
from tests.replay.ledgers import run, run_json


def bodies(content, format=None, **options):
    data = (
        content
        if isinstance(content, bytes)
        else (content if isinstance(content, str) else json.dumps(content)).encode()
    )
    return [one.body or one.problem or one.skip for one in read(io.BytesIO(data), "file", format, **options)]


def texts(content):
    return [one["text"] for one in bodies(content, "chat") if isinstance(one, dict) and "text" in one]


@pytest.mark.parametrize(
    ("dates", "options", "first"),
    [
        (["02/03/2026", "13/01/2026"], {}, "2026-03-02"),
        (["2.3.2026 14:00", "1.13.2026"], {}, "2026-02-03 14:00"),
        (["02/03/2026", "13/01/2026", "01/13/2026"], {}, "02/03/2026"),
        (["02/03/2026", "04/05/2026"], {}, "02/03/2026"),
        (["02/03/2026"], {"day_first": True}, "2026-03-02"),
        (["02/03/2026"], {"day_first": False}, "2026-02-03"),
    ],
)
def test_a_column_has_one_order(dates, options, first):
    rows = bodies("fact,Valid From\n" + "".join(f"Fact {n},{date}\n" for n, date in enumerate(dates)), **options)
    assert (rows[0]["Valid From"], len(rows)) == (first, len(dates))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding(encoding):
    assert bodies("subject,fact\nMüller,Pays in €\n".encode(encoding), encoding=encoding) == [
        {"subject": "Müller", "fact": "Pays in €"}
    ]


def test_usual_names_give_way_to_the_fields_and_go_over_the_options(tmp_path):
    base = {"scope": "org", "subject": "x", "fact": "Hi", "attribute": "a"}
    records = [base | {"TenantId": "acme", "agent_id": "ads", "created_at": "2025-01-01", "type": "Rule"}]
    records += [base | {"agent": "ads", "agent_id": 7, "time": "2025-01-01", "date": "soon"}]
    run("ingest", "-", "--tenant", "other", "--db", tmp_path / "l.db", input=json.dumps(records))
    with Ledger(tmp_path / "l.db") as ledger:
        [one], [other] = ledger.show(tenant="acme"), ledger.show(tenant="other")
    assert (one.agent, one.kind, one.valid_from.year, other.metadata) == (
        "ads",
        "rule",
        2025,
        {"agent_id": 7, "date": "soon"},
    )


@pytest.mark.parametrize("content", ["", '{"type": "page_view"}'])
def test_a_file_from_which_nothing_is_taken_fails(tmp_path, content):
    assert "Nothing was taken" in run("ingest", "-", "--json", "--db", tmp_path / "l.db", input=content, exit=1).stderr


def test_half_a_pair_spoils_no_turn_and_a_huge_integer_no_neighbour(tmp_path):
    lines = [
        r'{"type": "message", "thread": "t", "text": "Hi \ud83d\ude00\ud83d \\ud83d"}',
        r'{"scope": "org", "subject": "x", "fact": "\ud83d"}',
    ]
    lines += ['{"scope": "org", "subject": "x", "fact": "Hi", "n": 123456789012345678901234}']
    done = run("ingest", "-", "--json", "--db", tmp_path / "l.db", input="\n".join(lines), exit=1)
    assert [json.loads(line)["status"] for line in done.stdout.splitlines()] == ["applied", "rejected", "rejected"]
    assert [one["fact"] for one in run_json("show", "--db", tmp_path / "l.db")] == ["Hi 😀\ufffd \\ud83d"]


def page(*messages, more=False):
    data = [
        {"role": "user" if text[0] == "u" else "assistant", "content": text, **dict(rest)} for text, *rest in messages
    ]
    return json.dumps({"object": "list", "data": data, "has_more": more})


@pytest.mark.parametrize(
    "content",
    [
        page(["a2"], ["u2"], more=True) + "\n" + page(["a1"], ["u1"]),
        page(["u1"], ["a1"], ["u2"], ["a2"]),
        page(*([text, ("created_at", 1750000009 - n)] for n, text in enumerate(["a2", "u2", "a1", "u1"])), more=True),
    ],
)
def test_a_list_is_read_oldest_first(content):
    assert texts(content) == ["u1", "a1", "u2", "a2"]


def test_of_a_chatgpt_export_only_what_was_last_shown():
    def node(parent, role, text, **more):
        content = {"content_type": more.pop("sort", "text"), "parts": [{"content_type": "image_asset_pointer"}, text]}
        return {"parent": parent, "message": {"author": {"role": role}, "content": content, **more}}

    nodes = {
        "a": node(None, "user", "hidden", metadata={"is_visually_hidden_from_conversation": True}),
        "b": node("a", "user", "edited away"),
        "c": node("a", "user", "kept", sort="multimodal_text"),
        "d": node("c", "assistant", "search()", recipient="browser"),
        "e": node("d", "assistant", "answer"),
    }
    assert texts([{"id": "conversation", "current_node": "e", "mapping": nodes}]) == ["kept", "answer"]


@pytest.mark.parametrize(
    "graph",
    [
        {
            "entities": [{"name": "Ada", "observations": ["Likes tea"]}],
            "relations": [{"from": "Ada", "to": "Acme", "relationType": "works_at"}],
        },
        {
            "entities": {"Ada": {"observations": [{"content": "Likes tea"}]}},
            "relationships": [{"source": "Ada", "target": "Acme", "type": "works_at"}],
        },
        [
            {"name": "Ada", "entity_type": "person", "observations": ["Likes tea"]},
            {"from": "Ada", "to": "Acme", "relation_type": "works_at"},
        ],
    ],
)
def test_the_layouts_of_mcp_memory(graph):
    assert [(one["subject"], one["fact"]) for one in bodies(json.dumps(graph, indent=2), "mcp-memory")] == [
        ("Ada", "Likes tea"),
        ("Ada", "Ada works at Acme"),
    ]


def test_audit_reads_a_spreadsheet(tmp_path):
    run(
        "remember",
        "Budget is €9,000",
        "--scope",
        "client",
        "--subject",
        "birch",
        "--attribute",
        "budget",
        "--db",
        tmp_path / "l.db",
    )
    (tmp_path / "q.csv").write_bytes(
        "Our questions\n\nQuestion;Expect\nWhat is the budget?;€9,000\n;\n".encode("cp1252")
    )
    assert run_json("audit", tmp_path / "q.csv", "--encoding", "cp1252", "--db", tmp_path / "l.db")[-1]["score"] == 1
