"""erase."""

import sys
from operator import attrgetter
from typing import TYPE_CHECKING, BinaryIO

import click

from stilltrue.cli import options
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import details, json_line, say, table
from stilltrue.domain.errors import StilltrueError

if TYPE_CHECKING:
    from stilltrue.services.erasure.receipt import Preview, Receipt

_LEFT = {
    "trimmed": "stay, less what they inherited or quote",
    "flagged": "stay, and go to review",
    "mentions": "stay, and still mention it",
}


@click.command(
    epilog=example("stilltrue erase --id m2", 'stilltrue erase --subject larkspur --reason "ticket 4411" --yes --json')
)
@click.option("--id", "record_id", metavar="ID", help="A memory, with its restatements and verbatim copies.")
@click.option("--subject", help="All about a subject, with the turns that it spoke or that are about it.")
@click.option("--scope", help="Only the subject in this scope. [default: in all]")
@click.option("--reason", help="Why. It is kept in the log, less the erased name and text.")
@click.option("--by", metavar="NAME", help="Who is erasing.")
@click.option(
    "--again", type=click.File("rb"), help="Repeat the erasures of these --json receipts in a restored backup."
)
@click.option("--yes", is_flag=True, help="Do not preview or ask.")
@options.tenant
@options.common
def erase(
    record_id: str | None,
    subject: str | None,
    scope: str | None,
    reason: str | None,
    by: str | None,
    again: BinaryIO | None,
    yes: bool,
    tenant: str | None,
    db: str | None,
    as_json: bool,
) -> None:
    """Remove a memory or a subject for good, and print a receipt."""
    ledger = open_ledger(db)
    what = {"id": record_id, "subject": subject, "scope": scope, "tenant": tenant}
    if again and (not yes or any(value is not None for value in (*what.values(), reason, by))):
        raise StilltrueError("nothing was erased: --again goes with --yes, and takes all else from the receipts")
    if not yes:
        if as_json or not at_terminal():
            raise StilltrueError(
                "nothing was erased: add --yes, or run this in a terminal without --json to preview it"
            )
        _print_preview(ledger.erasure_preview(**what), barring=subject is not None)
        if not click.confirm("Erase for good?"):
            raise StilltrueError("nothing was erased")
    show = json_line if as_json else print_receipt
    if again:
        for line in filter(bytes.strip, again):
            show(ledger.erase_again(line))
    else:
        show(ledger.erase(**what, reason=reason, by=by))


def at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def print_receipt(receipt: "Receipt") -> None:
    say(f"Erased {_records(len(receipt.ids))}.", "bold")
    pairs = {
        "event": receipt.position,
        "at": receipt.erased_at,
        "late records": "are turned away if they date from before then" if receipt.bars else None,
    }
    details([*pairs.items(), *((label, getattr(receipt, name)) for name, label in _LEFT.items())])
    say("Beyond reach:", "bold")
    for line in receipt.beyond_reach:
        say(f"- {line}")


def _print_preview(preview: "Preview", *, barring: bool) -> None:
    columns = ("id", "why", "type", "scope", "subject", "fact")
    table(columns, map(attrgetter(*columns), preview.records))
    say()
    details((label, getattr(preview, name)) for name, label in _LEFT.items())
    barred = " Records about the subject from before now will be turned away." if barring else ""
    say(f"{_records(len(preview.records))} would be erased. This cannot be undone.{barred}", "bold")


def _records(count: int) -> str:
    return f"{count:,} record{'' if count == 1 else 's'}"
