"""rebuild, export and import."""

import sys
from pathlib import Path

import click

from stilltrue.cli import options
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import json_line, progress, say
from stilltrue.cli.proof import events, report_on


@click.command(epilog=example("stilltrue rebuild", "stilltrue rebuild --check timeline"))
@click.argument("names", metavar="[PROJECTION]...", nargs=-1)
@click.option("--check", is_flag=True, help="Only compare, and name the rows that differ.")
@click.option("--drop", is_flag=True, help="Remove these projections of your own, and their tables.")
@options.common
def rebuild(names: tuple[str, ...], check: bool, drop: bool, db: str | None, as_json: bool) -> None:
    """Rebuild projections from the log, while writers and readers carry on."""
    if drop and (check or not names):
        raise click.UsageError("--drop takes the names of projections, and does not go with --check")
    if check:
        from stilltrue.api.proving import verify

        with progress("Checking") as advance:
            report = verify(db, only=names, progress=advance)
        report_on(report, as_json=as_json)
        return
    ledger = open_ledger(db)
    if drop:
        for name in names:
            ledger.drop_projection(name)
            json_line({"dropped": name}) if as_json else say(f"Dropped {name}.")
        return
    with progress("Rebuilding") as advance:
        report = ledger.rebuild(*names, progress=advance)
    json_line(report) if as_json else say(f"Rebuilt {', '.join(report.projections)} from {events(report.position)}.")


@click.command(epilog=example("stilltrue export ledger.jsonl", "stilltrue export acme.jsonl --tenant acme"))
@click.argument("file")
@options.any_tenant
@options.common
def export(file: str, tenant: str | None, db: str | None, as_json: bool) -> None:
    """Write the ledger, or one tenant, to a JSON Lines file. `-` is standard output."""
    ledger = open_ledger(db)
    with progress("Exporting") as advance:
        done = ledger.export(sys.stdout.buffer if file == "-" else file, tenant=tenant, progress=advance)
    if file != "-":
        json_line(done) if as_json else say(f"Exported {events(done.events)} to {file}. Root hash {done.root}")


@click.command("import", epilog=example("stilltrue import ledger.jsonl --db postgresql://localhost/memory"))
@click.argument("file")
@options.common
def import_(file: str, db: str | None, as_json: bool) -> None:
    """Load an export into a new or empty ledger. `-` is standard input."""
    from stilltrue.replay.transfer.importer import insist_on_export, opened

    if file != "-" and not Path(file).is_fifo():
        with opened(Path(file)) as stream:
            insist_on_export(stream)
    ledger = open_ledger(db, create=True)
    with progress("Importing") as advance:
        done = ledger.import_file(sys.stdin.buffer if file == "-" else file, progress=advance)
    name = ledger.location
    json_line(done) if as_json else say(f"Imported {events(done.events)} into {name}. Root hash {done.root}")
