"""What a released version stored opens whole in this one. These files are never made again: add a folder instead."""

import shutil
from dataclasses import asdict
from pathlib import Path

import orjson
import pytest

from stilltrue import Ledger
from stilltrue.api.proving import verify
from stilltrue.infra.db.schema import FORMAT

each_format = pytest.mark.parametrize("kept", [Path(__file__).parent / f"format_{n}" for n in range(1, FORMAT + 1)])


def assert_whole(ledger, kept):
    expected = orjson.loads((kept / "history.json").read_bytes())
    found = orjson.loads(
        orjson.dumps(list(map(asdict, ledger.history(valid_at="2025-12-01"))), option=orjson.OPT_UTC_Z)
    )
    assert [{name: now[name] for name in then} for now, then in zip(found, expected, strict=True)] == expected
    [held] = [item for item in ledger.reviews() if item.reason == "quarantine"]
    assert "it reads like a one-off, and has no boundary" in str(held)
    assert ledger.status().partitions[0].next_offset == 42
    late = {"scope": "collaborator", "subject": "imre", "attribute": "calls", "fact": "Mornings", "time": "2025-01-01"}
    awaited = {"id": "absent", "scope": "client", "subject": "kept", "attribute": "note", "fact": "Wrong"}
    rise = {"id": "rise", "scope": "client", "subject": "quillon-tea", "attribute": "budget", "fact": "Now $20,000"}
    assert [result.status for result in ledger.ingest([late, awaited, rise])] == ["rejected", "applied", "applied"]
    assert (ledger.get("rise").supersedes, ledger.get("absent").corrected_by) == ("b4", "waits")
    assert ledger.verify(kept / "checkpoint", key=kept / "public_key").problems == []


@each_format
def test_the_database_opens_and_goes_on(kept, tmp_path):
    with Ledger(shutil.copy(kept / "ledger.db", tmp_path), create=False) as ledger:
        assert_whole(ledger, kept)


@each_format
def test_the_export_imports_and_goes_on(kept, database):
    with Ledger(database) as ledger:
        ledger.import_file(kept / "export.jsonl")
        assert_whole(ledger, kept)


@each_format
def test_the_export_verifies_offline(kept):
    report = verify(kept / "export.jsonl", kept / "checkpoint", key=kept / "public_key")
    assert (report.problems, len(report.checkpoints)) == ([], 1)
