"""review: the queue, listed, settled by option, or walked through one key press at a time."""

from operator import attrgetter
from typing import TYPE_CHECKING, Any

import click
import orjson

from stilltrue.cli import options
from stilltrue.cli.erase import at_terminal, print_receipt
from stilltrue.cli.options import example, login, open_ledger
from stilltrue.cli.output import cell, details, json_line, listing, say
from stilltrue.domain.errors import NotFoundError, StilltrueError, UnavailableError

if TYPE_CHECKING:
    from stilltrue.api.ledger import Ledger
    from stilltrue.projections.queries.review_sides import Side
    from stilltrue.projections.queries.reviews import ReviewItem
    from stilltrue.services.review.settlement import Settlement

_KEYS = {
    "keep_both": ("b", "keep both"),
    "same": ("s", "same"),
    "release": ("r", "release"),
    "discard": ("d", "discard"),
    "dismiss": ("x", "dismiss"),
}
_DONE = {
    "keep": "kept {}",
    "keep_both": "both stand",
    "same": "merged",
    "release": "released",
    "discard": "discarded",
    "dismiss": "dismissed",
}

_SETTLED: dict[str, Any] = {
    "item": attrgetter("id"),
    "reason": attrgetter("reason"),
    "facts": lambda item: " | ".join(side.fact or f"({side.state})" for side in item.sides),
    "verdict": lambda item: _DONE[item.verdict].format(item.kept or item.memories[0]),
    **{name: attrgetter(name) for name in ("by", "why")},
    "when": attrgetter("settled_at"),
}

scope = click.option("--scope", help="Only items about this scope.")
subject = click.option("--subject", help="Only items about this subject.")
by = click.option("--by", metavar="NAME", help="Who is settling. [default: your login name]")


@click.group(
    invoke_without_command=True,
    epilog=example(
        "stilltrue review", "stilltrue review list --json", "stilltrue review settle r3f9c2a71b04 --keep m2"
    ),
)
@options.tenant
@scope
@subject
@by
@options.common
@click.pass_context
def review(context: click.Context, /, by: str | None, db: str | None, as_json: bool, **filters: Any) -> None:
    """Go through the review queue, one key press an item. Outside a terminal, list it."""
    if context.invoked_subcommand:
        # Options typed before the subcommand count too, so that `--db` can never be dropped unnoticed.
        given = {name: value for name, value in context.params.items() if value}
        context.default_map = {context.invoked_subcommand: given}
    elif as_json or not at_terminal():
        context.invoke(list_items, db=db, as_json=as_json, **filters)
    else:
        _walk(open_ledger(db), by or login(), filters)


@review.command("list", epilog=example("stilltrue review list --subject larkspur"))
@options.tenant
@scope
@subject
@click.option("--reason", help="Only the items with this reason, such as tie, doubt or quarantine.")
@click.option("--settled", is_flag=True, help="The verdicts that stand, newest first, in place of the open items.")
@click.option("--limit", type=click.IntRange(1, 2**31), help="Stop after this many.")
@options.common
def list_items(db: str | None, as_json: bool, settled: bool = False, **filters: Any) -> None:
    """Print the open items, with both sides' facts, dates and sources."""
    if settled:
        listing(open_ledger(db).settled(**filters), _SETTLED, as_json=as_json, empty="Nothing has been settled.")
        return
    items = open_ledger(db).reviews(**filters)
    for item in items:
        if as_json:
            json_line(item)
            continue
        _print_item(item)
        verdicts = ("--keep ID" if one == "keep" else f"--{one.replace('_', '-')}" for one in item.verdicts)
        say(f"stilltrue review settle {item.id} {' | '.join(verdicts)}", "dim")
        say()
    if not as_json:
        say(f"{len(items):,} to review." if items else "Nothing to review.")


@review.command(
    epilog=example(
        "stilltrue review settle r3f9c2a71b04 --keep m2",
        'stilltrue review settle r81d07c5e2aa --release --boundary "June invoice only"',
    )
)
@click.argument("item")
@click.option("--keep", metavar="ID", help="This one holds. An older side is superseded, any other withdrawn.")
@click.option("--keep-both", is_flag=True, help="They all hold.")
@click.option("--same", is_flag=True, help="They say the same: merge them. With --keep, into that one's attribute.")
@click.option("--release", is_flag=True, help="Let a quarantined record take effect.")
@click.option("--discard", is_flag=True, help="Erase the record.")
@click.option("--dismiss", is_flag=True, help="Leave a lapsed value ended.")
@click.option("--replace", is_flag=True, help="With --release: a one-off is a lasting change, and closes a memory.")
@click.option("--expected-position", type=int, help="The item's position as shown. If it has moved, refuse.")
@click.option("--boundary", help="With --release: make it an exception with these limits.")
@click.option("--reason", help="Why.")
@by
@options.tenant
@options.common
def settle(item: str, by: str | None, db: str | None, as_json: bool, **verdict: Any) -> None:
    """Close one item with a verdict."""
    settlement = open_ledger(db).settle(item, by=by or login(), **verdict)
    if as_json:
        json_line(settlement)
        return
    _print_settlement(settlement)
    if settlement.receipt:
        print_receipt(settlement.receipt)


@review.command(epilog=example('stilltrue review reopen r3f9c2a71b04 --reason "wrong side"'))
@click.argument("item")
@click.option("--reason", help="Why.")
@by
@options.tenant
@options.common
def reopen(item: str, by: str | None, db: str | None, as_json: bool, **said: Any) -> None:
    """Take back a verdict with all its effects, and ask again."""
    reopened = open_ledger(db).reopen(item, by=by or login(), **said)
    json_line(reopened) if as_json else _print_item(reopened)


def _walk(ledger: "Ledger", by: str | None, filters: dict[str, Any]) -> None:
    listed = ledger.reviews(**filters)
    for number, stale in enumerate(listed, 1):
        try:
            item = ledger.review(stale.id, tenant=stale.tenant)
            _print_item(item, f"{number}/{len(listed)}  ")
            if (verdict := _ask(item)) is None:
                break
            if verdict:
                verdict |= {"sides": item.memories, "expected_position": item.position}
                _print_settlement(ledger.settle(item.id, tenant=item.tenant, by=by, **verdict))
        except NotFoundError:
            continue
        except UnavailableError:
            raise
        except StilltrueError as error:
            say(str(error), "red")
        say()
    left = len(ledger.reviews(**filters))
    say(f"{left:,} left to review." if left else "Nothing to review.")


def _ask(item: "ReviewItem") -> dict[str, Any] | None:
    """The verdict's arguments: none to skip the item, None to stop."""
    choices: dict[str, tuple[str, dict[str, Any] | None]] = {}
    for number, side in enumerate(item.sides[:9] if "keep" in item.verdicts else (), 1):
        choices[str(number)] = (f"keep {side.id}", {"keep": side.id})
    for verdict, (key, label) in _KEYS.items():
        if verdict in item.verdicts:
            choices[key] = (label, {verdict: True})
    if item.replaces:
        choices["r"] = (f"release, in place of {item.replaces}", {"release": True, "replace": True})
    if "release" in item.verdicts:
        choices["e"] = ("release as an exception", {"release": True})
    choices |= {"n": ("next", {}), "q": ("quit", None)}
    while True:
        say("  ".join(f"[{key}] {label}" for key, (label, _) in choices.items()), "cyan")
        # A hung-up terminal gives no key for ever.
        while (key := click.getchar().lower() or "q") not in choices:
            pass
        if key == "e":
            if boundary := click.prompt("Its boundary", default="", show_default=False).strip():
                return {"release": True, "boundary": boundary}
        elif key == "d":
            say("Erase it for good? [y] yes  [n] no", "red")
            if click.getchar().lower() == "y":
                return choices[key][1]
        else:
            return choices[key][1]


def _print_item(item: "ReviewItem", lead: str = "") -> None:
    say(f"{lead}{item.id}  {item.reason}: {item.explanation}", "bold yellow")
    labelled = [
        *((f"{n}.", side) for n, side in enumerate(item.sides, 1)),
        *(("replaces" if side.id == item.replaces else "see", side) for side in item.context),
    ]
    details(pair for label, side in labelled for pair in _lines(label, side))


def _lines(label: str, side: "Side") -> list[tuple[str, object]]:
    change = f"{side.type} {side.target}" if side.target else None
    place = " / ".join(filter(None, (side.scope, side.subject, side.attribute)))
    dates = {"said": side.time, "from": side.valid_from, "until": side.valid_until}
    notes = {"source": side.source, "agent": side.agent, "boundary": side.boundary, **side.details}
    return [
        (f"{label} {side.id}", side.fact or change or f"({side.state})"),
        ("", ", ".join(filter(None, (place, side.kind, side.fact and change, side.state))) if place else None),
        ("", ", ".join(f"{name} {cell(at)}" for name, at in dates.items() if at)),
        *(("", f"{name}: {_text(value)}") for name, value in notes.items() if value),
    ]


def _text(value: object) -> str:
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _print_settlement(settlement: "Settlement") -> None:
    say(f"Settled {settlement.item}: {_DONE[settlement.verdict].format(settlement.kept)}.", "green")
