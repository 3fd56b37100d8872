import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from stilltrue import Ledger
from stilltrue.cli import main
from stilltrue.consumers.formats.batches import prompt_batches
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import StilltrueError
from tests.formats.test_other_stores import ANTHROPIC, GRAPH, MEM0, NOTES
from tests.formats.tracing import as_json, chat, memory
from tests.generated import DOCS

COMMAND = [sys.executable, "-c", "from stilltrue.cli import main; main()", "ingest", "-", "--json"]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ingest(*arguments, input=None):
    return CliRunner().invoke(main, ["ingest", *map(str, arguments)], input=input, catch_exceptions=False)


def statuses(result):
    return [json.loads(line)["status"] for line in result.stdout.splitlines()]


def record(number, **fields):
    fixed = {"id": f"r{number}", "scope": "client", "subject": "fern", "attribute": "cpa", "fact": f"CPA is ${number}"}
    return json.dumps(fixed | fields) + "\n"


def test_mem0_imports_as_six_memories_with_only_the_newer_target_current(database):
    for expected in ("applied", "duplicate", "duplicate"):
        assert statuses(ingest(MEM0, "--format", "mem0", "--json", "--db", database)) == [expected] * 6
        with Ledger(database) as ledger:
            history = ledger.history(valid_at="2026-10-31T23:00:00Z")
            assert [m.fact for m in ledger.show(valid_at="2026-11-01") if "rate" in m.fact] == []
        assert {m.id for m in history} == {m["id"] for m in json.loads(MEM0.read_bytes())["results"]}
        assert [(m.fact, m.state) for m in history if m.state != "current"] == [("Target CPA is $27", "superseded")]


@pytest.mark.parametrize(
    ("format", "text"),
    [
        ("mcp-memory", "\n".join(map(json.dumps, GRAPH))),
        ("markdown", NOTES),
        ("chat", json.dumps([*ANTHROPIC, {"role": "user", "content": "My card is 4111 1111 1111 1111"}])),
        ("otlp", as_json(chat(0, "Hi", "Hello"), memory(2, "create", "k", "Likes tea"))),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_a_second_import_is_all_duplicates(format, text):
    first, second = (statuses(ingest("-", "--format", format, "--json", input=text)) for _ in range(2))
    assert set(first) - {"skipped", "flagged"} == {"applied"}
    assert second == [status if status == "skipped" else "duplicate" for status in first]


@pytest.mark.parametrize(
    ("text", "current"),
    [
        ("- Budget is $4,000\n- 2025-06-01: Budget is $6,000", ["Budget is $4,000", "Budget is $6,000"]),
        ("- 2025-01-05: Fee is $4\n- Fee is $9\n- 2024-06-01: Fee talks began", ["Fee is $9", "Fee talks began"]),
        ("**2025-01-05**\n- Fee is $4\n\n2025-03-02:\n- Fee is $9", ["Fee is $9"]),
        ("# 2025-01-05 Kick-off\n- Fee is $4\n# 2025-03-02 Review\n- Fee is $9", ["Fee is $9"]),
        ("**Week 1**\n- Fee is $4\n\n**Update**\n- Fee is $9", ["Fee is $9"]),
        ("Never:\n- Ring\n\n---\n- Send reports", ["Never: Ring", "Send reports"]),
        ("- 2025-06-01: Budget is $6,000\n- Budget is $4,000", ["Budget is $4,000"]),
        ("# Test\n- Port is 5433\n# Live\n- Port is 5432", ["Live: Port is 5432", "Test: Port is 5433"]),
    ],
)
def test_markdown_closes_only_what_a_later_bullet_replaces(text, current):
    ingest("-", "--format", "markdown", "--subject", "app", input=text)
    with Ledger("stilltrue.db") as ledger:
        assert sorted(memory.fact for memory in ledger.show()) == current


def test_a_bullet_that_was_imported_before_and_no_longer_holds_is_reported():
    for amount in (4, 6, 4):
        report = ingest("-", "--format", "markdown", input=f"- Budget is ${amount},000").stdout
    assert "Stale facts: 1\n  line 1: Budget is $4,000 (superseded by" in report


@pytest.mark.parametrize(("options", "notes"), [([], 0), (["--thread", "t1"], 1)])
def test_an_imported_chat_is_distilled_though_a_turn_is_rejected(options, notes):
    said = [{"role": "user", "content": "Their notice period is 60 days. I still need to finish the deck."}]
    said.append({"role": "user", "content": "Bye", "time": "soon"})
    ingest("-", "--format", "chat", "--subject", "fern", *options, input=json.dumps(said))
    with Ledger("stilltrue.db") as ledger:
        assert [memory.kind for memory in ledger.show()].count("task") == notes
        assert [memory.fact for memory in ledger.show(subject="fern")] == ["Fern's notice period is 60 days."]


def test_a_dry_run_makes_no_ledger():
    assert statuses(ingest("-", "--dry-run", "--json", input=record(1))) == ["applied"]
    assert list(Path().iterdir()) == []


def test_a_dry_run_answers_as_the_real_run_does_and_keeps_nothing(database):
    ingest("-", "--db", database, input=record(0))
    text = "".join(record(n, subject=f"s{n}") for n in range(1, 510)) + record(0) + record(1, subject="s1") + "oops"
    dry = ingest("-", "--db", database, "--json", "--dry-run", input=text)
    with Ledger(database) as ledger:
        assert ([m.id for m in ledger.history()], list(ledger.rejects())) == (["r0"], [])
    real = ingest("-", "--db", database, "--json", input=text)
    assert (dry.stdout, dry.exit_code) == (real.stdout, 1)
    assert statuses(dry)[-4:] == ["applied", "duplicate", "duplicate", "rejected"]


def test_the_report_counts_all_lists_the_first_few_and_prints_text_as_text():
    text = "".join(record(n, tenant="acme", fact=f"CPA is \x1b[31m${n}") for n in range(13))
    report = ingest("-", "--dry-run", input=text).stdout
    assert "Stale facts: 12\n  line 1: CPA is \\x1b[31m$0 (superseded by r1)\n" in report
    assert "  and 2 more\n" in report


def test_a_file_that_cannot_be_read_exits_2_and_makes_no_ledger():
    result = ingest("-", input="a,b\n1,2\n")
    assert (result.exit_code, list(Path().iterdir())) == (2, [])
    assert "no header" in result.stderr


@pytest.mark.parametrize("option", [("--tenant", ""), ("--subject", " "), ("--scope", "customer")])
def test_a_bad_default_stops_the_call(option):
    assert ingest("-", *option, input=record(1)).exit_code == 2


def test_another_products_file_without_its_format_gets_a_hint():
    assert "--format" in ingest(MEM0).stdout
    assert "--format" not in ingest("-", input=record(1, fact=None)).stdout


def test_a_slow_pipe_is_answered_record_by_record():
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for number in range(2):
            process.stdin.write(record(number))
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["id"] == f"r{number}"
        process.stdin.close()
    assert process.returncode == 0


def test_a_failure_ends_the_command_while_its_pipe_is_still_open():
    Path("stilltrue.db").write_text("not a database, but long enough to be looked at as one")
    with subprocess.Popen(COMMAND, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.wait() == 2


def test_what_a_pipe_gave_before_it_failed_is_not_lost():
    def failing():
        yield from (Delivery(origin=str(n)) for n in range(5))
        raise StilltrueError("cannot read")

    got = []
    with pytest.raises(StilltrueError):
        for batch in prompt_batches(failing(), 2):
            assert len(batch) <= 2
            got += batch
    assert [delivery.origin for delivery in got] == list("01234")


RECIPES = re.findall(
    r"```console\n\$ cat (\S+)\n(.*?)\$ stilltrue ingest (.*?)\n(.*?)```",
    "".join(page.read_text("utf-8") for page in (DOCS / "files.md", Path(__file__).with_name("recipes.txt"))),
    re.DOTALL,
)


@pytest.mark.parametrize("name", ["notes.csv", "get_all.json", "memory.jsonl", "MEMORY.md", "chat.json"])
def test_each_recipe_prints_what_it_shows(name):
    ((content, arguments, printed),) = [recipe[1:] for recipe in RECIPES if recipe[0] == name]
    Path(name).write_text(content, encoding="utf-8")
    assert ingest(*shlex.split(arguments)).stdout == printed
