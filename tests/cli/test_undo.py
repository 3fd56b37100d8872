"""revert, review reopen and reset-clock, and what `history` wrote read back in."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

from stilltrue import Ledger
from tests.cli.test_first_steps import PLACE, in_a_scratch_folder, lines, run  # noqa: F401

PLAN = {"scope": "client", "subject": "larkspur", "attribute": "plan"}


def store(*records, **options):
    with Ledger("stilltrue.db", **options) as ledger:
        ledger.ingest([PLAN | record for record in records])


def facts():
    return sorted(line["fact"] for line in lines("show"))


def test_a_revert_is_previewed_and_then_made():
    store({"id": "a", "fact": "Gold", "time": "2025-01-01"}, {"id": "b", "fact": "Free", "agent": "rogue"})
    preview = lines("revert", "--agent", "rogue", "--dry-run")
    assert (sorted(line["id"] for line in preview), facts()) == (["a", "b"], ["Free"])
    assert run("revert", "--agent", "rogue", "--by", "dana", "--reason", "a faulty release", "--yes").exit_code == 0
    assert facts() == ["Gold"]
    assert "a faulty release" in run("log", "--json").stdout


def test_a_revert_of_an_unknown_record_changes_nothing():
    store({"id": "a", "fact": "Gold"})
    told = run("revert", "--id", "a", "--id", "typo", "--yes")
    assert (told.exit_code != 0, "number 2" in told.stderr, facts()) == (True, True, ["Gold"])


def test_a_verdict_is_listed_and_reopened():
    store({"id": "a", "fact": "Gold", "time": "2025-01-01"}, {"id": "b", "fact": "Free", "time": "2025-01-01"})
    [item], disputed = lines("review", "list"), facts()
    run("review", "settle", item["id"], "--keep", "a", "--by", "dana")
    assert [(line["id"], line["by"]) for line in lines("review", "list", "--settled")] == [(item["id"], "dana")]
    assert (facts(), lines("review", "list")) == (["Gold"], [])
    assert run("review", "reopen", item["id"], "--reason", "wrong side").exit_code == 0
    assert (facts(), lines("review", "list", "--settled"), len(lines("review", "list"))) == (disputed, [], 1)


def test_a_clock_that_ran_ahead_is_reported_and_reset():
    store({"id": "early", "fact": "Gold"}, clock=lambda: datetime.now(UTC) + timedelta(days=365))
    assert "reset-clock" in run("status").output
    assert "early" in run("reset-clock").stdout
    assert "reset-clock" not in run("status").output


def test_the_csv_of_a_history_revives_no_corrected_fact():
    store({"id": "a", "fact": "Glod", "time": "2025-01-01"})
    with Ledger("stilltrue.db") as ledger:
        ledger.correct("a", "Gold")
    Path("history.csv").write_text(run("history", *PLACE, "--format", "csv").stdout)
    assert "Glod" in Path("history.csv").read_text()
    for place in ("stilltrue.db", "copy.db"):
        run("ingest", "history.csv", "--db", place)
        assert [line["fact"] for line in lines("show", "--db", place)] == ["Gold"]


def test_the_csv_of_a_history_reads_back_as_what_holds():
    sells = {"attribute": "sells", "many": True}
    store(
        sells | {"fact": "Tea", "time": "2025-01-01"},
        sells | {"fact": "Coffee", "time": "2025-02-01"},
        {"attribute": "terms", "fact": "-5% in May; =1+1", "time": "2025-01-01"},
        {"fact": "Trial", "time": "2024-01-01"},
        {"fact": "Gold", "time": "2025-01-01"},
        {"fact": "Free", "time": "2025-01-01"},
    )
    run("review", "settle", lines("review", "list")[0]["id"], "--keep-both")
    Path("history.csv").write_text(run("history", "--format", "csv").stdout)
    assert run("ingest", "history.csv", "--db", "copy.db").exit_code == 0
    copied = sorted(line["fact"] for line in lines("show", "--db", "copy.db"))
    assert copied == facts() == ["-5% in May; =1+1", "Coffee", "Free", "Gold", "Tea"]
