import contextlib
import io
import os
import stat
import tempfile
from hashlib import sha256

import orjson
import pytest

from stilltrue import ForbiddenError, Grant, Ledger, StilltrueError, UnavailableError
from stilltrue.api.proving import verify
from stilltrue.consumers.pipeline.delivery import Advance
from tests.replay.ledgers import STORY, fact, rows, run, run_json, sql

ODD = {"_type_": "x", "_data_": [1.5, None, 2**63], "text": 'a\u2028b\n"\\ 🜂'}


@pytest.fixture
def file(local, tmp_path):
    local.export(tmp_path / "all.jsonl")
    return tmp_path / "all.jsonl"


def resealed(lines):
    body = b"".join(lines[:-1])
    return body + orjson.dumps({"sha256": sha256(body).hexdigest()}) + b"\n"


def test_a_ledger_goes_to_postgresql_and_back_unchanged(local, postgres_url, tmp_path):
    local.ingest([fact("odd", "Is odd", "odd", metadata=ODD)])
    local.parts.ingest.submit(
        [], [Advance(topic="activity", partition=3, topic_id="t1", expected=None, next_offset=42)]
    )
    local.erase(subject="noor")
    kept = local.checkpoint()
    local.export(tmp_path / "1.jsonl")
    with Ledger(postgres_url) as middle, Ledger(tmp_path / "back.db") as back:
        middle.import_file(tmp_path / "1.jsonl")
        middle.export(tmp_path / "2.jsonl")
        back.import_file(tmp_path / "2.jsonl")
        for copy in (middle, back):
            assert rows(copy) == rows(local)
            assert copy.status() == local.status()
            assert copy.verify(kept).ok
    assert (tmp_path / "1.jsonl").read_bytes() == (tmp_path / "2.jsonl").read_bytes()


def test_an_imported_ledger_carries_on_even_where_it_was_already_open(local, tmp_path):
    local.erase(subject="noor")
    local.export(tmp_path / "all.jsonl")
    with Ledger(tmp_path / "copy.db") as waiting:
        waiting.ingest([{"type": "somebody-elses"}])
        run("import", tmp_path / "all.jsonl", "--db", tmp_path / "copy.db")
        results = waiting.ingest([STORY[0], fact("z2", "Meets downstairs", "noor"), fact("c", "Budget is 1", day=20)])
        assert [result.status for result in results] == ["duplicate", "rejected", "applied"]
        assert waiting.get("fix").superseded_by == "c"
        assert waiting.verify().ok


def test_an_empty_ledger_makes_the_round_trip(tmp_path):
    with Ledger(tmp_path / "a.db") as empty, Ledger(tmp_path / "b.db") as copy:
        empty.export(stream := io.BytesIO())
        assert copy.import_file(io.BytesIO(stream.getvalue())).events == 0
        assert copy.verify(empty.checkpoint()).ok


def test_a_cut_or_changed_file_imports_nothing(file, database, tmp_path):
    whole = file.read_bytes()
    lines = whole.splitlines(keepends=True)
    damaged = [whole[:-1], whole + b"\n", whole + whole, b"".join([*lines[:2], lines[3], lines[2], *lines[4:]])]
    damaged += [b"".join(lines[:at]) for at in range(len(lines))]
    damaged += [b"".join(lines[:at] + lines[at + 1 :]) for at in range(len(lines))]
    damaged += [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(0, len(whole), 211)]
    with Ledger(database if "://" in database else tmp_path / "copy.db") as copy:
        before = rows(copy), copy.parts.log.head()
        for bad in damaged:
            with pytest.raises(StilltrueError):
                copy.import_file(io.BytesIO(bad))
        assert (rows(copy), copy.parts.log.head()) == before
        assert copy.import_file(file).root == copy.status().root


def test_a_failed_import_makes_no_ledger(file, tmp_path):
    file.write_bytes(file.read_bytes()[:-200])
    assert "Nothing was imported" in run("import", file, "--db", tmp_path / "copy.db", exit=2).output
    assert not (tmp_path / "copy.db").exists()


def test_an_import_needs_an_export_and_an_empty_ledger(file, path, tmp_path):
    run("remember", "Pays on time", "--scope", "client", "--subject", "x", "--db", tmp_path / "other.db")
    assert "needs an empty ledger" in run("import", file, "--db", tmp_path / "other.db", exit=2).output
    assert "is a database" in run("import", path, "--db", tmp_path / "copy.db", exit=2).output
    file.write_bytes(file.read_bytes().replace(b'"stilltrue_export":2', b'"stilltrue_export":3'))
    assert "upgrade" in run("import", file, "--db", tmp_path / "copy.db", exit=2).output
    file.write_bytes(orjson.dumps(STORY[0]))
    assert "use `ingest`" in run("import", file, "--db", tmp_path / "copy.db", exit=2).output


def test_an_export_goes_through_a_pipe(local, path, tmp_path):
    run("import", "-", "--db", tmp_path / "copy.db", input=run("export", "-", "--db", path).stdout_bytes)
    with Ledger(tmp_path / "copy.db") as copy:
        assert rows(copy) == rows(local)


def test_an_edited_export_fails_at_its_position_whatever_its_checksum(file):
    file.write_bytes(resealed(file.read_bytes().replace(b"zanzibar", b"marigold").splitlines(keepends=True)))
    assert run_json("verify", "--db", file, exit=1)[0]["first_bad_position"] == 3
    assert "position 3" in run("show", "--db", file, exit=2).output


def test_an_export_is_read_in_place_and_leaves_nothing(local, path, file, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    before = sorted(os.listdir(tmp_path)), file.read_bytes()
    for command in (["show"], ["history", "--known-at", "2999-01-01"], ["why", "fix"], ["log"], ["rejects"]):
        assert run_json(*command, "--db", file) == run_json(*command, "--db", path) != []
    assert run_json("verify", "--db", file)[0]["root"] == local.status().root
    for command in (["ingest", "-"], ["erase", "--id", "z", "--yes"], ["rebuild"], ["import", file], ["checkpoint"]):
        assert "export" in run(*command, "--db", file, input=orjson.dumps(STORY[0]), exit=2).output
    assert (sorted(os.listdir(tmp_path)), file.read_bytes()) == before


def test_an_export_is_for_its_owner_and_replaces_nothing_precious(local, path, file, tmp_path):
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    local.export(file)
    Ledger(tmp_path / "other.db").close()
    (tmp_path / "link").symlink_to(path)
    os.mkfifo(tmp_path / "pipe")
    for name in ("ledger.db", "ledger.db-wal", "link", "other.db", "pipe", ".", "no/folder"):
        with pytest.raises(StilltrueError, match=r"name|cannot write"):
            local.export(tmp_path / name)
    assert local.verify().ok


def test_a_failed_export_leaves_the_earlier_one(local, file, tmp_path):
    before = sorted(os.listdir(tmp_path)), file.read_bytes()
    sql(local, "UPDATE contents SET body = '{}' WHERE position = 2")
    with pytest.raises(StilltrueError, match="position 2"):
        local.export(file)
    assert (sorted(os.listdir(tmp_path)), file.read_bytes()) == before


def test_an_erasure_during_an_export_is_not_outrun(ledger, database, tmp_path, monkeypatch):
    monkeypatch.setattr("stilltrue.services.erasure.secure_delete.PATIENCE_SECONDS", 0)
    subjects = ["noor"]

    def erase(done, of):
        with contextlib.suppress(UnavailableError):
            subjects and ledger.erase(subject=subjects.pop())

    ledger.export(tmp_path / "all.jsonl", progress=erase)
    assert b"zanzibar" not in (tmp_path / "all.jsonl").read_bytes()
    assert verify(tmp_path / "all.jsonl").root == ledger.status().root
    assert not list(tmp_path.glob("*.partial"))
    subjects.append("quill")
    with pytest.raises(UnavailableError, match="export again"):
        ledger.export(stream := io.BytesIO(), progress=erase)
    assert b"sha256" not in stream.getvalue()


def test_a_tenants_export_shows_nothing_of_another_and_verifies(ledger, tmp_path):
    early, file = ledger.checkpoint(), tmp_path / "default.jsonl"
    ledger.ingest([fact(f"other-id-{number}", "Sails at dawn", f"s{number}", tenant="acme") for number in range(3)])
    ledger.erase(id="z")
    ledger.granted(Grant(tenant="default")).export(file)
    key = bytes(sql(ledger, "SELECT blinding_key FROM head")[0][0]).hex()
    assert not [word for word in ("acme", "other-id", "fjord", "Troms", "dawn", key) if word in file.read_text()]
    report = verify(file, [early, ledger.checkpoint()])
    assert (report.ok, report.withheld) == (True, 4)
    assert "cannot show" in report.unproven[-1]
    with Ledger(file) as offline:
        assert offline.history() == ledger.history()
        assert offline.history(tenant="acme") == []
    assert "one tenant's" in run("import", file, "--db", tmp_path / "copy.db", exit=2).output


def test_a_full_export_cannot_withhold(file):
    lines = file.read_bytes().splitlines(keepends=True)
    lines[3] = orjson.dumps({"withheld": [orjson.loads(lines[3])["node"]]}) + b"\n"
    file.write_bytes(resealed(lines))
    assert verify(file).first_bad_position == 3


def test_who_may_export_and_import(local, tmp_path):
    file, audit = tmp_path / "out.jsonl", frozenset({"read", "audit"})
    for grant, tenant in [
        (Grant(tenant="acme"), "default"),
        (Grant(tenant="acme", allow=audit), None),
        (Grant(tenant="acme", subjects=("fjord",)), None),
        (Grant(agent="someone"), None),
    ]:
        with pytest.raises(ForbiddenError):
            local.granted(grant).export(file, tenant=tenant)
    with pytest.raises(ForbiddenError):
        local.granted(Grant(tenant="acme")).import_file(file)
    for tenant in ("", "amce"):
        with pytest.raises(StilltrueError, match="tenant"):
            local.export(file, tenant=tenant)
    assert not file.exists()
