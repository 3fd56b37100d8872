"""revert and reset-clock."""

from typing import TYPE_CHECKING, Any

import click

from stilltrue.cli import options
from stilltrue.cli.erase import at_terminal
from stilltrue.cli.memories import told
from stilltrue.cli.options import example, login, open_ledger
from stilltrue.cli.output import cell, json_line, say, table
from stilltrue.domain.errors import StilltrueError

if TYPE_CHECKING:
    from stilltrue.domain.memory import Memory
    from stilltrue.services.revert import Altered, Reversion


@click.command(
    epilog=example(
        'stilltrue revert --id x1 --reason "expired by mistake"',
        "stilltrue revert --agent crm-agent --since 2026-03-01 --dry-run",
    )
)
@click.option("--id", "ids", metavar="ID", multiple=True, help="A record, or an earlier revert. May be repeated.")
@click.option("--agent", help="All that this agent sent.")
@click.option("--since", metavar="TIME", help="With --agent: only from then on.")
@click.option("--until", metavar="TIME", help="With --agent: only before then.")
@click.option(
    "--clock",
    type=click.Choice(["said", "recorded"]),
    default="said",
    show_default=True,
    help="Whether the period goes by a record's own time, or by when the ledger stored it.",
)
@options.remarks
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--yes", is_flag=True, help="Do not preview or ask.")
@options.tenant
@options.common
def revert(by: str | None, dry_run: bool, yes: bool, db: str | None, as_json: bool, **what: Any) -> None:
    """Undo records, as if they had never been sent. What was known before stays on record."""
    ledger = open_ledger(db)
    if not (dry_run or yes):
        preview = ledger.revert(**what, dry_run=True)
        if as_json or not at_terminal():
            raise StilltrueError("nothing was reverted: add --yes, or --dry-run to preview it")
        _print(preview)
        if not click.confirm("Revert?"):
            raise StilltrueError("nothing was reverted")
    done = ledger.revert(**what, by=by or login(), dry_run=dry_run)
    if as_json:
        for one in done.memories:
            json_line(one)
    elif dry_run or yes:
        _print(done)
    if as_json:
        _warn(done)
    if done.id:
        say(f"Done. To take it back: stilltrue revert --id {done.id}", "green", err=as_json)


@click.command("reset-clock", epilog=example("stilltrue reset-clock"))
@options.common
def reset_clock(db: str | None, as_json: bool) -> None:
    """Bring recorded time back to this machine's clock, after a wrong clock moved it far ahead."""
    ids = open_ledger(db).reset_clock()
    if as_json:
        json_line({"dated_ahead": ids})
        return
    say("Recorded time follows this machine's clock again.", "green")
    if ids:
        say(f"These records are still dated in the future, and can be reverted and sent again: {cell(ids)}")


def _print(done: "Reversion") -> None:
    count = len(done.records)
    say(f"{count:,} record{'s' * (count != 1)}: {cell(done.records[:20])}{' and more' * (count > 20)}".rstrip(": "))
    table(["id", "fact", "before", "after"], map(_row, done.memories), empty="No memory changes.")
    _warn(done)


def _warn(done: "Reversion") -> None:
    if done.waiting:
        say(f"Other records lose their target. Send again any that is true: {cell(done.waiting)}", "yellow", err=True)


def _row(one: "Altered") -> tuple[object, ...]:
    return one.id, told(one.after or one.before), _standing(one.before), _standing(one.after)


def _standing(memory: "Memory | None") -> str:
    if memory is None:
        return "no memory"
    until = f" until {cell(memory.valid_until)}" if memory.valid_until else ""
    said = f", said {len(memory.claims)} times" if len(memory.claims) > 1 else ""
    return f"{memory.state}{until}{said}"
