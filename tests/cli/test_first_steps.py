"""remember, models fetch, and a chat's import."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from stilltrue import Ledger
from stilltrue.cli import main
from stilltrue.infra.metrics import registry_for

PLACE = ("--scope", "client", "--subject", "larkspur")


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def lines(*arguments):
    return [json.loads(line) for line in run(*arguments, "--json").stdout.splitlines()]


def test_remember_says_what_it_replaced():
    assert lines("remember", "The monthly budget is $9,000", *PLACE, "--id", "a")[0]["status"] == "applied"
    told = run("remember", "The monthly budget is $12,000", *PLACE, "--metadata", "seen=2", "--metadata", "by=ann")
    assert "It replaces a: The monthly budget is $9,000" in told.stdout
    [found] = lines("recall", "budget", "--subject", "tern", "--subject", "larkspur", "--metadata", "seen=2")
    assert (found["metadata"], found["score"] > 0) == ({"seen": 2, "by": "ann"}, True)
    assert lines("recall", "budget", "--kind", "rule") == []


def test_remember_exits_1_on_a_reject():
    told = run("remember", "The shop password is Oolong-4471!", *PLACE)
    assert (told.exit_code, "Oolong" in told.output, "a password" in told.output) == (1, False, True)


@pytest.mark.parametrize(
    "arguments", [("show", "--subject", "a", "--subject=b"), ("review", "--tenant", "a", "list", "--tenant", "b")]
)
def test_an_option_given_twice_is_not_dropped(arguments):
    told = run(*arguments)
    assert (told.exit_code, "given twice" in told.stderr) == (2, True)


def test_a_chat_is_distilled_as_it_is_imported():
    said = ["I live in Ghent.", "I live in Porto now."]
    Path("chat.json").write_text(json.dumps([{"role": "user", "content": text} for text in said]))
    assert "Memories distilled: 2" in run("ingest", "chat.json", "--format", "chat").stdout
    run("ingest", "chat.json", "--format", "chat")
    history = lines("history", "--subject", "user")
    assert [(one["state"], "Porto" in one["fact"]) for one in history] == [("superseded", False), ("current", True)]


def test_facts_stored_without_the_models_are_counted_and_served_as_unconfirmed(monkeypatch):
    budgets = [{"fact": f"The monthly budget is ${amount}"} for amount in (900, 700)]
    Path("facts.jsonl").write_text("\n".join(map(json.dumps, budgets)))
    with monkeypatch.context() as offline:
        offline.setenv("STILLTRUE_MODELS__FOLDER", "/dev/null/models")
        for command in (("ingest", "facts.jsonl", *PLACE), ("status",)):
            assert "1 fact is unresolved" in run(*command).stdout
        assert "$700 [unconfirmed]" in run("show").stdout
        assert "unconfirmed" in run("context", "--client", "larkspur").stdout
        assert "$700" in lines("recall", "monthly budget")[0]["fact"]
        with Ledger() as ledger:
            assert registry_for(ledger).get_sample_value("stilltrue_facts_unresolved") == 1
        assert run("models", "fetch").exit_code == 2
    run("compact")
    assert [(one["fact"], one["unconfirmed"]) for one in lines("show")] == [(budgets[1]["fact"], False)]
    assert lines("status")[0]["unresolved"] == 0


def test_fetched_models_serve_a_host_with_no_hub(monkeypatch):
    fetched = lines("models", "fetch", "--to", "fetched")
    assert [(one["role"], Path(one["file"]).is_file()) for one in fetched] == [
        (role, True) for role in ("judge", "tagger", "embedder")
    ]
    Path("fetched").rename("copied")
    monkeypatch.setenv("STILLTRUE_MODELS__FOLDER", "copied")
    monkeypatch.setattr("stilltrue.infra.models.assembly.from_hub", lambda *_: pytest.fail("the hub was asked"))
    with Ledger() as ledger:
        ledger.add("I live in Ghent.", speaker="sam")
        assert [one.change for one in ledger.add("I live in Porto now.", speaker="sam")] == ["superseded"]
