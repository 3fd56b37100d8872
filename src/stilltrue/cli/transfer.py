"""export, import and mark-restored."""

import sys
from pathlib import Path
from typing import Any

import click

from stilltrue.cli import options
from stilltrue.cli.options import example, login, open_ledger
from stilltrue.cli.output import json_line, progress, say
from stilltrue.cli.proof import events


@click.command(
    epilog=example(
        "stilltrue export audit.jsonl --for-auditor --tenant acme",
        "stilltrue export tuesday.jsonl --after 52000",
        "stilltrue export acme.jsonl --tenant acme --move",
        "stilltrue export warehouse --format parquet",
    )
)
@click.argument("file")
@click.option("--tenant", help="Only this tenant. [default: all, or with --for-auditor, default]")
@click.option(
    "--format", "form", type=click.Choice(["jsonl", "parquet"]), help="With parquet, FILE is a folder of tables."
)
@options.after
@click.option("--for-auditor", is_flag=True, help="One tenant, with no quarantined text and no blinding key.")
@click.option("--with-quarantined", is_flag=True, help="With --for-auditor: that text too.")
@click.option("--move", is_flag=True, help="Write the tenant as a new ledger, with a signed link to this one.")
@options.common
def export(file: str, form: str | None, db: str | None, as_json: bool, **what: Any) -> None:
    """Write the ledger, its tail or one tenant to a JSON Lines file. `-` is standard output."""
    ledger = open_ledger(db)
    if form == "parquet":
        if file == "-" or any(what[name] for name in ("for_auditor", "with_quarantined", "move")):
            raise click.UsageError("--format parquet takes a folder, and of the other options --tenant and --after")
        added = ledger.export_parquet(file, tenant=what["tenant"], after=what["after"])
        told = f"Added {added.memories:,} rows and {added.deletions:,} deletions, up to position {added.position}."
        json_line(added) if as_json else say(told)
        return
    with progress("Exporting") as advance:
        done = ledger.export(sys.stdout.buffer if file == "-" else file, progress=advance, **what)
    if file != "-":
        told = f"Exported {events(done.events)} to {file}, up to position {done.position}. Root hash {done.root}"
        json_line(done) if as_json else say(told)


@click.command("import", epilog=example("stilltrue import ledger.jsonl --db postgresql://localhost/memory"))
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@options.common
def import_(files: tuple[str, ...], db: str | None, as_json: bool) -> None:
    """Load exports into a new ledger, or append them to an earlier copy. `-` is standard input."""
    from stilltrue.replay.transfer.importer import insist_on_export, opened

    starts = dict.fromkeys(files, 0)
    for file in (file for file in files if file != "-" and not Path(file).is_fifo()):
        with opened(Path(file)) as stream:
            starts[file] = insist_on_export(stream).after
    ledger = open_ledger(db, create=min(starts.values()) == 0)
    for file in sorted(starts, key=starts.__getitem__):
        with progress("Importing") as advance:
            done = ledger.import_file(sys.stdin.buffer if file == "-" else file, progress=advance)
        told = f"Imported {events(done.events)} into {ledger.location}, up to position {done.position}."
        json_line(done) if as_json else say(f"{told} Root hash {done.root}")


@click.command("mark-restored", epilog=example('stilltrue mark-restored --reason "disk failure, backup of 3 June"'))
@options.remarks
@options.common
def mark_restored(by: str | None, reason: str | None, db: str | None, as_json: bool) -> None:
    """Record that the database was put back from a backup. An import needs no such step."""
    position = open_ledger(db).mark_restored(by=by or login(), reason=reason)
    json_line({"position": position}) if as_json else say(f"The restore is recorded at position {position}.")
