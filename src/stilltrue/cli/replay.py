"""rebuild and replay."""

from operator import attrgetter
from typing import TYPE_CHECKING, Any

import click

from stilltrue.cli import options
from stilltrue.cli.memories import told
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import cell, json_line, listing, progress, say
from stilltrue.cli.proof import events, report_on

if TYPE_CHECKING:
    from stilltrue.domain.memory import Memory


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


@click.command(epilog=example("stilltrue replay --settings stricter.toml", "stilltrue replay --subject larkspur"))
@click.option("--settings", "file", metavar="FILE", help="The policy, screen and models to try. [default: today's]")
@options.tenant
@click.option("--subject", help="Print only this subject's differences.")
@options.common
def replay(file: str | None, db: str | None, as_json: bool, **asked: Any) -> None:
    """Print what would be believed now under other settings or models. Changes nothing."""
    from stilltrue.infra.settings import load_settings

    settings = load_settings(file) if file else None
    with progress("Replaying") as advance:
        found = open_ledger(db).replay(settings, progress=advance, **asked)
    columns: dict[str, Any] = {"change": attrgetter("change"), "subject": lambda one: (one.before or one.after).subject}
    columns |= {"now": lambda one: _believed(one.before), "would be": lambda one: _believed(one.after)}
    listing(found, columns, as_json=as_json, empty="The same would be believed.")


def _believed(memory: "Memory | None") -> str | None:
    return f"{told(memory)} (until {cell(memory.valid_until)})" if memory and memory.valid_until else told(memory)
