import os
import shutil

import pytest

from stilltrue import Grant, Ledger
from stilltrue.api.proving import verify
from stilltrue.replay.proofs.notes import Checkpoint, SigningKey
from tests.replay.ledgers import STORY, edit_log, fact, rows, run, run_json, sql, table_names, unguard


def found(report):
    assert not report.ok
    return report.first_bad_position, report.problems[0].part


def test_a_sound_ledger_verifies_and_is_left_as_it_was(ledger):
    before = rows(ledger), table_names(ledger), ledger.parts.log.head()
    report = ledger.verify()
    assert (report.ok, report.position, report.root) == (True, ledger.status().position, ledger.status().root)
    assert "No checkpoint was given" in report.unproven[0]
    assert (rows(ledger), table_names(ledger), ledger.parts.log.head()) == before
    assert os.listdir(os.environ["XDG_CONFIG_HOME"]) == []


def test_an_empty_ledger_verifies(database):
    with Ledger(database) as ledger:
        assert ledger.verify(ledger.checkpoint()).checkpoints == [0]


@pytest.mark.parametrize(
    ("statement", "position", "part"),
    [
        ("UPDATE contents SET body = replace(body, '900', '100')", 2, "content"),
        ("UPDATE contents SET body = 'not json' WHERE position = 3", 3, "content"),
        ("DELETE FROM contents WHERE position = 3", 3, "content"),
        ("INSERT INTO contents SELECT 99, salt, body FROM contents WHERE position = 1", 99, "content"),
        ("UPDATE records SET fact = 'Budget is 1' WHERE id = 'b'", 2, "projection"),
        ("UPDATE placements SET valid_until = NULL WHERE id = 'a'", 1, "projection"),
        ("DELETE FROM records WHERE id = 'z'", 3, "projection"),
        ("INSERT INTO mentions VALUES ('default', 'x', 4, NULL)", 4, "projection"),
        ("UPDATE head SET recorded_at = '2999-01-01T00:00:00.000000Z'", None, "head"),
        ("UPDATE head SET frontier = blinding_key", None, "head"),
        ("UPDATE head SET position = 4", 5, "log"),
        ("DELETE FROM head", None, "head"),
        ("DELETE FROM ledger_format", None, "file"),
        ("ALTER TABLE contents RENAME TO other", None, "schema"),
        ("DROP TABLE flags", None, "projection"),
        ("ALTER TABLE rejects DROP COLUMN origin", None, "projection"),
        ("ALTER TABLE events RENAME COLUMN node TO other", 1, "log"),
        ("DROP VIEW current_memories", None, "schema"),
    ],
)
def test_an_edit_beside_the_events_is_found(ledger, database, statement, position, part):
    sql(ledger, statement)
    assert found(verify(database)) == (position, part)


@pytest.mark.parametrize(
    ("statements", "position"),
    [
        (["UPDATE events SET state = replace(state, '2025-01-09', '2025-01-08')"], 2),
        (["UPDATE events SET state = 'junk' WHERE position = 4"], 4),
        (["UPDATE events SET stream = 'acme' WHERE position = 3"], 3),
        (["UPDATE events SET topic = 'stilltrue.expired.v1' WHERE position = 3"], 3),
        (["UPDATE events SET version = 77 WHERE position = 3"], 3),
        (["DELETE FROM events WHERE position = 3"], 3),
        (["DELETE FROM events WHERE position > 6"], 7),
        (["INSERT INTO events SELECT 0, stream, 0, topic, state, node FROM events WHERE position = 1"], 1),
        ([f"UPDATE events SET position = {new} WHERE position = {old}" for old, new in [(3, 0), (5, 3), (0, 5)]], 3),
        (
            [
                "UPDATE events SET position = position + 100, version = version + 100 WHERE position > 2",
                "UPDATE events SET position = position - 99, version = version - 99 WHERE position > 2",
                "INSERT INTO events SELECT 3, stream, 3, topic, state, node FROM events WHERE position = 1",
            ],
            3,
        ),
    ],
    ids=["date", "junk", "stream", "topic", "version", "removed", "cut", "before all", "reordered", "inserted"],
)
def test_an_edit_of_the_events_is_found(ledger, statements, position):
    edit_log(ledger, *statements)
    assert found(ledger.verify()) == (position, "log")


def test_a_differing_row_is_named_and_not_quoted(ledger, database):
    sql(ledger, "UPDATE records SET fact = 'Budget is forged', source = 'x' WHERE id = 'b'")
    [problem] = ledger.rebuild(check=True).problems
    assert (problem.table, problem.key) == ("records", {"position": 2})
    said = run("rebuild", "--check", "--db", database, exit=1).output
    assert "records (position 2): the row differs from the log in fact, source" in said
    assert "forged" not in said
    assert ledger.rebuild("timeline", check=True).ok
    assert ledger.granted(Grant(tenant="acme")).verify().problems[0].key is None


def test_many_differences_are_counted(local):
    local.ingest([fact(f"m{number}", "Holds", f"s{number}") for number in range(80)])
    sql(local, "UPDATE records SET fact = 'x' WHERE id LIKE 'm%'")
    report = local.verify()
    assert len(report.problems) + report.unlisted == 80


def test_a_missing_trigger_and_a_changed_view_are_found_and_rebuilt(ledger):
    unguard(ledger)
    sql(ledger, "DROP VIEW current_memories", "CREATE VIEW current_memories AS SELECT * FROM memory_history")
    assert [problem.table for problem in ledger.verify().problems] == ["events", "current_memories"]
    ledger.rebuild()
    assert ledger.verify().ok


def test_content_put_back_after_its_erasure_is_found(ledger):
    sql(ledger, "CREATE TABLE kept AS SELECT * FROM contents WHERE position = 3")
    ledger.erase(id="z")
    assert ledger.verify().ok
    sql(ledger, "INSERT INTO contents SELECT * FROM kept")
    assert found(ledger.verify()) == (3, "content")


def test_a_tail_cut_with_care_is_found_by_a_checkpoint_alone(ledger):
    kept = ledger.checkpoint()
    edit_log(ledger, "DELETE FROM events WHERE position > 6", "DELETE FROM contents WHERE position > 6", rehash=True)
    assert ledger.verify().ok
    assert found(ledger.verify(kept)) == (7, "checkpoint")


def test_a_rewrite_is_placed_between_checkpoints(ledger):
    first = ledger.checkpoint()
    ledger.ingest([fact("next", "Budget is 1200", day=20)])
    second = ledger.checkpoint()
    edit_log(ledger, "UPDATE events SET state = replace(state, '2025-01-20', '2025-01-21')", rehash=True)
    assert ledger.verify(first).ok
    assert f"after position {first.size}" in ledger.verify(first).unproven[0]
    assert found(ledger.verify([second, first])) == (first.size + 1, "checkpoint")


def test_a_fork_is_found(local, tmp_path):
    with local.parts.database.outside_transaction() as connection:
        connection.exec_driver_sql("VACUUM INTO ?", (str(tmp_path / "fork.db"),))
    local.ingest([fact("next", "Budget is 1200", day=20)])
    with Ledger(tmp_path / "fork.db") as fork:
        fork.ingest([fact("next", "Budget is 12", day=20)])
        assert fork.verify().ok
        assert "forked" in fork.verify(local.checkpoint()).problems[0].message


def test_a_ledger_made_anew_is_found(local, tmp_path):
    with Ledger(tmp_path / "new.db") as new:
        new.ingest(STORY)
        assert "another ledger" in new.verify(local.checkpoint()).problems[0].message


def test_a_forged_signature_is_found(local):
    real = local.checkpoint()
    forged = Checkpoint.sign(SigningKey(real.origin, bytes(32)), real.origin, real.size, bytes.fromhex(real.root))
    flipped = real.note[:-20] + ("A" if real.note[-20] != "A" else "B") + real.note[-19:]
    unsigned = real.note.partition("\n\n")[0] + "\n"
    for note in (forged, flipped, unsigned, real.note.replace(f"\n{real.size}\n", "\n3\n")):
        assert found(local.verify(note)) == (None, "checkpoint")
        assert not local.verify(note, key=real.public_key).ok


@pytest.mark.parametrize("damage", ["cut", "zeroed"])
def test_a_damaged_file_fails_the_check(local, path, damage):
    page = sql(local, "SELECT rootpage FROM sqlite_master WHERE name = 'events'")[0][0]
    local.close()
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.truncate() if damage == "cut" else file.write(bytes(4096))
    assert not run_json("verify", "--db", path, exit=1)[0]["ok"]


def test_bytes_that_are_not_text_are_found_and_not_quoted(local, path):
    sql(local, "UPDATE contents SET body = body || CAST(x'ff' AS TEXT) WHERE position = 3")
    said = run("verify", "--db", path, exit=1).output
    assert "first bad position is 3" in said
    assert "zanzibar" not in said


def test_verify_repairs_nothing(local, path):
    sql(local, "DROP TABLE flags")
    for command in (["verify"], ["rebuild", "--check"]):
        assert "flags: the table is missing" in run(*command, "--db", path, exit=1).output
    assert "flags" not in table_names(local)


def test_a_read_only_file_verifies_and_gets_no_company(local, path, tmp_path, monkeypatch):
    local.close()
    (tmp_path / "shelf").mkdir()
    copy = shutil.copy(path, tmp_path / "shelf")
    os.chmod(copy, 0o400)
    # The superuser may write anything, whatever its mode.
    monkeypatch.setattr(os, "access", lambda _, mode: mode != os.W_OK)
    assert verify(copy).ok
    with Ledger(copy) as frozen:
        assert frozen.get("z")
        assert os.listdir(tmp_path / "shelf") == ["ledger.db"]
    assert "read-only" in run("rebuild", "--db", copy, exit=2).output
    assert (tmp_path / "shelf" / "ledger.db").read_bytes() == path.read_bytes()
