import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import inspect

from stilltrue import ForbiddenError, Grant, Ledger, StilltrueError
from stilltrue.projections.builtin import BUILT_IN
from stilltrue.replay.rebuild import catch_up
from stilltrue.replay.verify.stored import PAGE
from tests.replay.ledgers import STORY, fact, rows, run, sql, table_names, tables_holding

KILLED = """
import os, signal, sys
from stilltrue import Ledger
from stilltrue.replay.rebuild import catch_up
catch_up.PAGE = 2
Ledger(sys.argv[1]).rebuild(progress=lambda done, of: done >= 4 and os.kill(os.getpid(), signal.SIGKILL))
"""


def once_at(position, act):
    """A progress callback that acts when a rebuild has come so far."""
    acts = [act]
    return lambda done, of: done >= position and acts and acts.pop()()


def drop_projections(ledger):
    cascade = "" if ledger.parts.database.path else " CASCADE"
    sql(ledger, *(f"DROP TABLE {table.name}{cascade}" for projection in BUILT_IN for table in projection.tables))


def test_a_rebuild_gives_the_same_rows_however_often(ledger):
    before = rows(ledger), table_names(ledger) | {"projection_tables"}, ledger.status()
    for _ in range(2):
        assert ledger.rebuild().projections == [projection.name for projection in BUILT_IN]
        assert (rows(ledger), table_names(ledger), ledger.status()) == before
    assert ledger.verify().ok


def test_a_rebuild_asks_no_clock(ledger, database):
    with Ledger(database, clock=lambda: pytest.fail("the clock was read")) as other:
        assert other.rebuild().ok


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE records SET fact = 'forged'",
        "DELETE FROM placements WHERE position > 2",
        "INSERT INTO mentions VALUES ('default', 'x', 4, NULL)",
        "ALTER TABLE rejects DROP COLUMN origin",
        "ALTER TABLE records ADD COLUMN extra text",
        "DROP TABLE projections",
    ],
)
def test_a_rebuild_repairs(ledger, damage):
    before = rows(ledger)
    sql(ledger, damage)
    assert not ledger.rebuild(check=True).ok
    ledger.rebuild()
    assert rows(ledger) == before
    assert ledger.verify().ok


def test_a_rebuild_brings_a_dropped_index_back(ledger):
    sql(ledger, "DROP INDEX records_by_subject")
    ledger.rebuild("records")
    with ledger.parts.database.reading() as connection:
        assert ["tenant", "subject"] in [index["column_names"] for index in inspect(connection).get_indexes("records")]


def test_a_data_teams_view_outlives_a_rebuild(ledger):
    sql(
        ledger, "CREATE VIEW theirs AS SELECT fact FROM current_memories WHERE id = 'z'", "UPDATE records SET fact = ''"
    )
    ledger.rebuild()
    assert sql(ledger, "SELECT * FROM theirs") == [("Meets in the zanzibar room",)]


def test_dropped_or_outdated_projections_rebuild_themselves_on_open(ledger, database):
    before = rows(ledger)
    drop_projections(ledger)
    with Ledger(database) as reopened:
        assert rows(reopened) == before
    sql(ledger, "DELETE FROM placements", "UPDATE projections SET version = 0 WHERE name = 'timeline'")
    with Ledger(database) as reopened:
        assert rows(reopened) == before
        assert reopened.verify().ok


def test_processes_that_open_together_share_the_rebuild(ledger, database, small_pages):
    before = rows(ledger)
    drop_projections(ledger)

    def read(_):
        with Ledger(database) as other:
            return rows(other)

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(read, range(3))) == [before] * 3


def test_a_projection_of_a_later_release_is_not_taken_back(local, path):
    sql(local, "UPDATE projections SET version = 99 WHERE name = 'timeline'")
    with pytest.raises(StilltrueError, match="upgrade"):
        Ledger(path)


def test_a_damaged_log_does_not_overwrite_the_live_tables(ledger):
    sql(ledger, "DELETE FROM contents WHERE position = 3")
    with pytest.raises(StilltrueError, match=r"position 3.*Nothing was rebuilt"):
        ledger.rebuild()
    assert ledger.get("z").fact == "Meets in the zanzibar room"


def test_what_is_written_during_a_rebuild_is_kept(ledger, small_pages):
    ledger.rebuild(progress=once_at(4, lambda: ledger.ingest([fact("new", "Budget is 1", day=30)])))
    assert ledger.get("new").state == "current"
    assert ledger.verify().ok


def test_writers_and_readers_carry_on(ledger, database):
    stop = threading.Event()

    def write():
        with Ledger(database) as other:
            written = 0
            while not stop.wait(0.01):
                written += len(other.ingest([fact(f"w{written}", f"Count is {written}", "busy", time=None)]))
            return written

    def read():
        with Ledger(database) as other:
            while not stop.wait(0.005):
                assert other.get("z")

    with ThreadPoolExecutor(2) as pool:
        writer, reader = pool.submit(write), pool.submit(read)
        try:
            for _ in range(3):
                ledger.rebuild()
        finally:
            stop.set()
    reader.result()
    assert len(ledger.history(subject="busy")) == writer.result()
    assert ledger.verify().ok


def test_an_open_snapshot_sees_every_row_across_the_switch(ledger, database):
    with Ledger(database) as other, other.parts.database.reading() as snapshot:
        snapshot.exec_driver_sql("SELECT position FROM head").all()
        ledger.rebuild()
        assert snapshot.exec_driver_sql("SELECT count(*) FROM records").scalar() == len(STORY) - 1


def test_a_writer_elsewhere_forgets_what_it_loaded_from_damaged_tables(ledger, database):
    sql(ledger, "DELETE FROM placements WHERE id = 'z'")
    with Ledger(database) as other:
        other.ingest([fact("early", "Meets outside", "noor", "room", time="2024-01-01", valid_until="2024-02-01")])
        ledger.rebuild()
        other.ingest([fact("z2", "Meets upstairs", "noor", "room", day=2)])
    assert ledger.get("z").superseded_by == "z2"


@pytest.mark.parametrize("position", [2, 4])
def test_an_erasure_during_a_rebuild_reaches_its_copies(ledger, small_pages, position):
    def erase():
        ledger.erase(subject="noor")
        assert not tables_holding(ledger, "zanzibar")

    ledger.rebuild(progress=once_at(position, erase))
    assert not tables_holding(ledger, "zanzibar")
    assert ledger.verify().ok


def test_an_erasure_while_the_log_is_being_checked_is_not_taken_for_damage(local):
    local.ingest([fact(f"m{number}", "Holds", f"s{number}") for number in range(PAGE)])
    receipts = []
    local.rebuild("review", progress=once_at(0, lambda: receipts.append(local.erase(subject="noor"))))
    assert receipts[0].complete
    assert local.verify().ok


def test_an_erasure_between_a_pages_reading_and_its_commit(ledger, monkeypatch):
    erasures, decoded = [lambda: ledger.erase(subject="noor")], catch_up.decoded

    def erase_first(page):
        if erasures:
            erasures.pop()()
        return decoded(page)

    def switch(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(catch_up, "decoded", erase_first)
    monkeypatch.setattr("stilltrue.replay.rebuild.rebuild.switch", switch)
    with pytest.raises(KeyboardInterrupt):
        ledger.rebuild()
    assert "rebuilding_records" in tables_holding(ledger, "Budget is 500")
    assert not tables_holding(ledger, "zanzibar")


def test_a_killed_rebuild_leaves_the_live_tables_whole_and_its_copies_erasable(ledger, database):
    before = rows(ledger)
    assert subprocess.run([sys.executable, "-c", KILLED, database]).returncode == -9
    assert rows(ledger) == before
    assert ledger.verify().ok
    assert "rebuilding_records" in tables_holding(ledger, "zanzibar")
    ledger.erase(subject="noor")
    assert not tables_holding(ledger, "zanzibar")
    ledger.rebuild()
    assert not [name for name in table_names(ledger) if name.startswith("rebuilding")]
    assert ledger.verify().ok


def test_only_the_operator_rebuilds(local):
    with pytest.raises(ForbiddenError):
        local.granted(Grant(tenant="default")).rebuild()


def test_an_unknown_name_lists_the_known(local, path):
    assert "only records, timeline" in run("rebuild", "recrods", "--db", path, exit=2).output
