import time

import pytest
from sqlalchemy import Column, ForeignKey, Integer, MetaData, Table, Text

from stilltrue import ForbiddenError, Grant, Ledger, StilltrueError
from stilltrue.domain.events.removal import Purged
from tests.replay.ledgers import fact, run, run_json, sql, table_names, tables_holding
from tests.replay.projections import Fussy, Latest, Said, facts_in


class Lengths(Latest):
    version = 2
    tables = (Table("lengths", MetaData(), Column("id", Text, primary_key=True), Column("letters", Integer)),)

    def apply(self, connection, tables, events):
        for event in facts_in(events):
            connection.execute(
                tables["lengths"].insert(), {"id": event.record.id, "letters": len(event.fields["fact"])}
            )


def latest(ledger):
    return dict(sql(ledger, "SELECT subject, fact FROM latest"))


def purge(ledger, id, position):
    with ledger.parts.writer.unit_of_work() as uow:
        uow.remove(Purged, "default", ids=(id,), positions=(position,))


def test_a_projection_catches_up_and_keeps_up(ledger):
    assert ledger.project(Latest()).position == ledger.status().position
    ledger.ingest([fact("new", "Meets outside", "noor", "room", day=2)])
    assert latest(ledger)["noor"] == "Meets outside"
    assert "latest" in ledger.verify().projections
    sql(ledger, "UPDATE latest SET fact = 'x' WHERE subject = 'noor'")
    assert [problem.key for problem in ledger.verify().problems] == [{"subject": "noor"}]
    ledger.rebuild("latest")
    assert ledger.verify().ok


def test_it_follows_another_process_and_two_followers_apply_nothing_twice(ledger, database, monkeypatch):
    monkeypatch.setattr("stilltrue.replay.rebuild.follower.POLL_SECONDS", 0.01)
    with Ledger(database) as one, Ledger(database) as two:
        one.project(Said()), two.project(Said())
        for number in range(10):
            ledger.ingest([fact(f"n{number}", "Holds", f"s{number}")])
        while sql(ledger, "SELECT count(*) FROM said WHERE fact = 'Holds'") != [(10,)]:
            time.sleep(0.01)
        assert [progress.error for progress in one.catch_up()] == [None]
        assert one.verify().ok
    assert "`said` was not compared" in ledger.verify().unproven[-1]


def test_a_long_backlog_is_left_to_the_background(local, small_pages, monkeypatch):
    monkeypatch.setattr("stilltrue.replay.rebuild.follower.POLL_SECONDS", 600)
    start = local.project(Said()).position
    local.ingest([fact(f"n{number}", "Holds", f"s{number}") for number in range(20)])
    assert sql(local, "SELECT position FROM projections WHERE name = 'said'") == [(start + 6,)]
    assert local.verify().ok
    assert local.catch_up()[0].position == start + 20


def test_a_failing_one_stops_before_its_event_and_ingest_goes_on(ledger, caplog):
    progress = ledger.project(fussy := Fussy())
    assert progress.position == 4
    assert "position 5: ValueError at projections.py" in progress.error
    assert latest(ledger)["quill"] == "Budget is 900"
    assert ledger.ingest([fact("new", "Holds", "other")])[0].status == "applied"
    assert "position 5" in caplog.text
    assert "compared only up to position 4" in str(ledger.verify().unproven)
    assert "Budget" not in caplog.text + str(ledger.status())
    with pytest.raises(StilltrueError) as failure:
        ledger.rebuild()
    assert isinstance(failure.value.__cause__, ValueError)
    fussy.broken = False
    assert [(one.position, one.error) for one in ledger.catch_up()] == [(ledger.status().position, None)]


def test_a_new_version_rebuilds_itself_and_the_old_one_stands_back(ledger, database):
    with Ledger(database) as old:
        old.project(Latest())
        assert ledger.project(Lengths()).version == 2
        old.ingest([fact("new", "Holds", "other")])
        with pytest.raises(StilltrueError, match="version 2"):
            old.project(Latest())
        with pytest.raises(StilltrueError, match="version 2"):
            old.rebuild("latest")
    ledger.catch_up()
    assert sql(ledger, "SELECT letters FROM lengths WHERE id = 'new'") == [(5,)]
    assert "latest" not in table_names(ledger)
    assert ledger.verify().ok


def test_a_failing_new_version_leaves_the_old_tables(ledger):
    ledger.project(Latest())
    before = latest(ledger)
    progress = ledger.project(type("Next", (Fussy,), {"version": 2})())
    assert (progress.version, latest(ledger)) == (1, before)
    assert "version 2 failed" in progress.error
    ledger.erase(subject="noor")
    assert not tables_holding(ledger, "zanzibar")


@pytest.mark.parametrize("kind", [Said, Latest, Fussy])
def test_erasure_reaches_one_that_is_lagging_and_not_running(ledger, database, kind):
    with Ledger(database) as owner:
        owner.project(kind())
    ledger.ingest([fact("new", "Holds", "other")])
    assert kind.name in tables_holding(ledger, "zanzibar")
    ledger.erase(subject="noor")
    assert not tables_holding(ledger, "zanzibar")
    assert (kind.name in tables_holding(ledger, "Troms")) == (kind is Said)
    ledger.project(kind())
    assert kind.name in tables_holding(ledger, "Troms")
    assert ledger.verify().ok


def test_a_dropped_table_stops_no_erasure_and_comes_back(ledger):
    ledger.project(Said())
    sql(ledger, "DROP TABLE said")
    ledger.erase(subject="noor")
    ledger.catch_up()
    assert "said" in tables_holding(ledger, "Troms")
    assert ledger.verify().ok


def test_a_purge_reaches_it_and_empties_nothing(ledger, database):
    with Ledger(database) as owner:
        owner.project(Latest())
    purge(ledger, "z", 3)
    assert "quill" in latest(ledger)
    ledger.project(Latest())
    assert set(latest(ledger)) == {"quill", "fjord"}
    assert ledger.verify().ok


def test_erasure_takes_what_an_earlier_purge_has_not_yet(ledger, database):
    with Ledger(database) as owner:
        owner.project(Latest())
    purge(ledger, "z", 3)
    ledger.erase(id="z")
    assert not tables_holding(ledger, "zanzibar")


def test_what_is_in_quarantine_is_not_handed_over(local):
    local.project(Said())
    assert local.ingest([fact("held", "Noor has diabetes", "noor", "health")])[0].status == "quarantined"
    assert "said" not in tables_holding(local, "diabetes")


def test_the_settings_name_projections_for_the_command_line(local, path, monkeypatch, caplog):
    monkeypatch.setenv("STILLTRUE_PROJECTIONS", '["no.such:Thing", "tests.replay.projections:Latest"]')
    run("ingest", "-", "--db", path, input='{"scope": "org", "subject": "us", "attribute": "a", "fact": "Holds"}')
    assert latest(local)["us"] == "Holds"
    assert "no.such:Thing" in caplog.text
    assert "no.such:Thing" in run("rebuild", "--db", path, exit=2).output
    monkeypatch.setenv("STILLTRUE_PROJECTIONS", '["tests.replay.projections:Latest"]')
    assert run_json("rebuild", "latest", "--db", path)[0]["projections"] == ["latest"]
    assert "latest" in run_json("verify", "--db", path)[0]["projections"]
    run("rebuild", "--drop", "records", "--db", path, exit=2)
    run("rebuild", "--drop", "latest", "--db", path)
    assert "latest" not in table_names(local)


def keyed(name, *columns):
    return (Table(name, MetaData(), Column("id", Text, primary_key=True), *columns),)


@pytest.mark.parametrize(
    ("definition", "complaint"),
    [
        ({"name": "records"}, "built-in"),
        ({"name": "No Good"}, "lower-case"),
        ({"version": 0}, "version"),
        ({"tables": ()}, "needs `tables`"),
        ({"tables": keyed("events")}, "already has a table"),
        ({"tables": keyed("current_memories")}, "already has a table"),
        ({"tables": keyed("said")}, "already has a table"),
        ({"tables": keyed("vectors")}, "keeps for itself"),
        ({"tables": keyed("t", Column("to", ForeignKey("t.id")))}, "foreign key"),
        ({"tables": keyed("t", Column("at", Text, info={"event": True}))}, "integers"),
        ({"tables": (Table("t", MetaData(), Column("id", Text)),)}, "primary key"),
    ],
)
def test_a_bad_definition_is_refused_and_takes_no_table(local, definition, complaint):
    local.project(Said())
    before = table_names(local)
    with pytest.raises(StilltrueError, match=complaint):
        local.project(type("Bad", (Latest,), definition)())
    assert table_names(local) == before


def test_only_the_operator_adds_one(local):
    with pytest.raises(ForbiddenError):
        local.granted(Grant(tenant="default")).project(Said())
