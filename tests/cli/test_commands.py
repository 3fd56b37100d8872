"""The read commands and the demo, as a terminal and a spreadsheet see them."""

import csv
import io
import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from stilltrue import Ledger
from stilltrue.cli import main

HOSTILE = "=HYPERLINK(1);@SUM(2) \x1b[2J\x9b\u202e\u2028[bold]x[/bold] | <img src=x> [a](http://example.com)\n# b"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    place = {"scope": "client", "subject": "fennel", "attribute": "plan"}
    with Ledger() as ledger:
        ledger.remember("Basic", id="a", valid_from="2025-01-01", **place)
        ledger.remember("Gold", id="b", valid_from="2025-03-01", **place)
        ledger.remember(HOSTILE, id="h", scope="org", subject="acme", attribute="motto", source=HOSTILE)
        ledger.remember("Nowhere", id="r", scope="galaxy", subject="x")
    return lambda *words: CliRunner().invoke(main, words, catch_exceptions=False)


def lines(result):
    assert result.exit_code == 0, result.output
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_json_lines_carry_the_answers(run):
    [memory] = lines(run("show", "--subject", "fennel", "--valid-at", "1 February 2025", "--json"))
    assert (memory["id"], memory["valid_until"]) == ("a", "2025-03-01T00:00:00Z")
    assert [memory["fact"] for memory in lines(run("history", "--json"))] == ["Basic", "Gold", HOSTILE]
    assert lines(run("why", "b", "--json"))[0]["related"][0]["memory"]["id"] == "a"
    assert [d["change"] for d in lines(run("diff", "2025-02-01", "2025-04-01", "--json"))] == ["changed"]
    assert [e["event"] for e in lines(run("log", "--after", "1", "--limit", "2", "--json"))] == [
        "superseded",
        "asserted",
    ]
    assert lines(run("status", "--json"))[0]["received"]["rejected"] == 1
    assert [reject["id"] for reject in lines(run("rejects", "--json"))] == ["r"]


@pytest.mark.parametrize(
    "words", [["show"], ["history"], ["why", "h"], ["diff", "2025-01-01"], ["log"], ["show", "--json"]]
)
def test_text_cannot_drive_the_terminal(run, words):
    output = run(*words).stdout
    assert "[bold]x[/bold]" in output
    assert not set(output) & set("\x1b\x9b\u202e\u2028")


def test_no_cell_of_a_csv_is_a_formula(run):
    written = run("show", "--format", "csv").stdout_bytes.decode("utf-8-sig")
    assert [row["id"] for row in csv.DictReader(io.StringIO(written))] == ["b", "h"]
    for separator in ",;":
        cells = [cell for row in csv.reader(io.StringIO(written), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]


def test_markdown_shows_text_as_text(run):
    page = MarkdownIt("commonmark").enable("table").render(run("history", "--format", "markdown").stdout)
    assert (page.count("<tr>"), page.count("<h1>"), page.count("<h2>")) == (5, 1, 2)
    assert "<img" not in page
    assert "<a " not in page
    assert "| &lt;img src=x&gt; [a](http://example.com)" in page


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["show", "--db", "absent.db"], "there is no ledger at"),
        (["show", "--db", "mysql://localhost/x"], "SQLite or PostgreSQL"),
        (["show", "--valid-at", "03/04/2025"], "`valid_at`: 03/04/2025"),
        (["why", "nobody"], "no memory has this id"),
        (["diff", "2025-06-01", "2025-01-01"], "must not come before"),
    ],
)
def test_an_impossible_call_says_why_and_exits_2(run, tmp_path, words, cause):
    result = run(*words)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert not (tmp_path / "absent.db").exists()


def test_log_follow_prints_what_is_recorded_later(run):
    command = [sys.executable, "-m", "stilltrue", "log", "--follow", "--after", "3", "--limit", "2", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as follower, Ledger() as ledger:
        assert json.loads(follower.stdout.readline())["position"] == 4
        ledger.expire("b")
        assert json.loads(follower.stdout.readline())["event"] == "expired"
    assert follower.returncode == 0


def test_a_read_loads_nothing_heavy(run):
    script = "import sys; from stilltrue.cli import main; main(['show'], standalone_mode=False); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    heavy = {"numpy", "onnxruntime", "kafka", "fastapi", "alembic", "cryptography", "eventsourcing"}
    assert heavy.isdisjoint(loaded)


def test_the_demo_tells_its_story_and_leaves_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chat, answer, *rest = lines(CliRunner().invoke(main, ["demo", "--json"]))
    arrivals, now, was, believed, _, _, caught, rebuilt, erased, holds = rest
    assert "$11" in answer["lines"][0] and "(closes: Target cost per order is $14" in chat["rows"][-1][-1]
    assert {row[-1] for row in arrivals["rows"]} == {"applied", "duplicate", "rejected"}
    assert [step["rows"][0][0] for step in (now, was, believed)] == ["b4", "b2", "b1"]
    assert caught["lines"][0].startswith("Failed")
    assert rebuilt["lines"][0] == "Monthly budget is $11,500"
    assert erased["lines"][0].endswith("2 before, 0 after.")
    assert holds["lines"][0].endswith("holds.")
    assert list(tmp_path.iterdir()) == []


def test_with_no_models_the_demo_says_so_and_tells_the_rest(monkeypatch):
    monkeypatch.setenv("STILLTRUE_MODELS__FOLDER", "/dev/null/models")
    chat, *rest = lines(CliRunner().invoke(main, ["demo", "--json"]))
    assert chat["lines"][0].startswith("Skipped") and len(rest) == 10
