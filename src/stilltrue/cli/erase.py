"""erase."""

import sys
from operator import attrgetter
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from stilltrue.cli import options
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import details, json_line, listing, say, table
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.tombstones import TENANT_KEY

if TYPE_CHECKING:
    from stilltrue.services.erasure.receipt import Preview, Receipt

_LEFT = {
    "trimmed": "stay, less what they inherited or quote",
    "flagged": "stay, and go to review",
    "mentions": "stay, and still mention it",
    "keys": "keys that stop, or lose it",
    "servings": "servings that lose text",
    "remarks": "other events that lose text",
}


@click.command(
    epilog=example("stilltrue erase --id m2", 'stilltrue erase --subject larkspur --reason "ticket 4411" --yes --json')
)
@click.option("--id", metavar="ID", multiple=True, help="A memory, with its restatements and copies. May be repeated.")
@click.option("--subject", help="All about a subject, with the turns that it spoke or that are about it.")
@click.option("--scope", help="Only the subject in this scope. [default: in all]")
@click.option("--whole-tenant", is_flag=True, help="All of the tenant that --tenant names.")
@click.option("--anyway", is_flag=True, help="Go on though the subject is stored only in another spelling or tenant.")
@click.option("--reason", help="Why. It is kept in the log, less the erased name and text.")
@click.option("--by", metavar="NAME", help="Who is erasing.")
@click.option(
    "--again",
    type=click.File("rb"),
    help="Repeat the erasures of these --json receipts, in a restored or remade ledger.",
)
@click.option("--dry-run", is_flag=True, help="Only show what would go, and what would stay.")
@click.option("--yes", is_flag=True, help="Do not preview or ask.")
@options.tenant
@options.common
def erase(
    reason: str | None,
    by: str | None,
    again: BinaryIO | None,
    dry_run: bool,
    yes: bool,
    db: str | None,
    as_json: bool,
    **what: Any,
) -> None:
    """Remove memories, a subject or a tenant for good, and print a receipt."""
    ledger = open_ledger(db)
    if again and (not yes or any((*what.values(), reason, by, dry_run))):
        raise StilltrueError("nothing was erased: --again goes with --yes, and takes all else from the receipts")
    if dry_run:
        preview = ledger.erasure_preview(**what)
        json_line(preview) if as_json else _print_preview(preview, barring=not what["id"])
        return
    if not yes:
        if as_json or not at_terminal():
            raise StilltrueError("nothing was erased: add --yes, or --dry-run to preview it")
        _print_preview(ledger.erasure_preview(**what), barring=not what["id"])
        if not click.confirm("Erase for good?"):
            raise StilltrueError("nothing was erased")
    show = json_line if as_json else print_receipt
    if again:
        refused = []
        for number, line in enumerate(again, 1):
            try:
                if line.strip():
                    show(ledger.erase_again(line))
            except StilltrueError as error:
                refused.append(f"for the receipt on line {number}, {error}")
        if refused:
            raise StilltrueError(f"{'; '.join(refused)}. Any others were carried out, and may be given again")
    else:
        show(ledger.erase(**what, reason=reason, by=by))


@click.command(epilog=example("stilltrue receipts --json > receipts.jsonl"))
@options.any_tenant
@options.common
def receipts(tenant: str | None, db: str | None, as_json: bool) -> None:
    """Print the receipts of past erasures."""
    columns: dict[str, Any] = {"event": attrgetter("position"), "at": attrgetter("erased_at")}
    columns |= {"tenant": attrgetter("tenant"), "of": _aim, "records": lambda receipt: len(receipt.ids)}
    listing(open_ledger(db).receipts(tenant=tenant), columns, as_json=as_json, empty="Nothing was erased.")


def _aim(receipt: "Receipt") -> object:
    return receipt.named or ("the tenant" if TENANT_KEY in receipt.bars else "a subject")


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
    if preview.holds:
        say(f"It is refused while this stands: {', '.join(preview.holds)}. See `stilltrue hold list`.", "red")
    barred = " Its records from before now will be turned away." if barring else ""
    say(f"{_records(len(preview.records))} would be erased. This cannot be undone.{barred}", "bold")


def _records(count: int) -> str:
    return f"{count:,} record{'' if count == 1 else 's'}"
