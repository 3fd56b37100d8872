"""show, history, why and diff."""

from collections.abc import Callable, Iterable
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import click

from stilltrue.cli import options
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import cell, details, json_line, listing, say, table

if TYPE_CHECKING:
    from stilltrue.domain.memory import Memory
    from stilltrue.projections.queries.lineage import Lineage

as_document = click.option("--format", "form", type=click.Choice(["csv", "markdown"]), help="Write a document.")


def told(memory: "Memory | None") -> str | None:
    """A fact with what must never be parted from it."""
    if memory is None:
        return None
    boundary = f" (only: {memory.boundary})" if memory.boundary else ""
    rivals = f", with {cell(memory.rivals)}" if memory.rivals else ""
    doubt = f" [disputed: {memory.review}{rivals}]" if memory.review else ""
    return memory.fact + boundary + doubt + " [unconfirmed]" * memory.unconfirmed


MEMORY_COLUMNS: dict[str, Callable[["Memory"], object]] = {
    "subject": lambda memory: f"{memory.scope}/{memory.subject}",
    "attribute": attrgetter("attribute"),
    "fact": told,
    "from": attrgetter("valid_from"),
    "until": attrgetter("valid_until"),
    "id": attrgetter("id"),
}


def print_memories(
    memories: Iterable["Memory"], *, as_json: bool = False, state: bool = False, subject: bool = True
) -> None:
    columns = {name: read for name, read in MEMORY_COLUMNS.items() if subject or name != "subject"}
    if state:
        columns["state"] = attrgetter("state")
    listing(memories, columns, as_json=as_json, empty="No memories match.")


@click.command(
    epilog=example(
        "stilltrue show --subject larkspur",
        "stilltrue show --subject larkspur --valid-at 2026-03-01 --known-at 2026-07-02",
    )
)
@options.filters
@options.clocks
@as_document
@options.common
def show(db: str | None, as_json: bool, form: str | None, **asked: Any) -> None:
    """Print what holds: now, at another time, or as known at another time."""
    _print(open_ledger(db).scan(**asked), "What is remembered", as_json, form, asked)


@click.command(epilog=example("stilltrue history --subject larkspur --format markdown > larkspur.md"))
@options.filters
@options.agent
@options.known_at
@as_document
@options.common
def history(db: str | None, as_json: bool, form: str | None, **asked: Any) -> None:
    """Print every memory, superseded, corrected and expired ones too."""
    _print(open_ledger(db).scan(history=True, **asked), "Memory history", as_json, form, asked, state=True)


@click.command(epilog=example("stilltrue why m2"))
@click.argument("id")
@options.tenant
@options.known_at
@options.common
def why(id: str, db: str | None, as_json: bool, **asked: Any) -> None:
    """Print a memory's lineage: who said it, and what it replaced or came from."""
    from dataclasses import asdict

    lineage = open_ledger(db).why(id, **asked)
    if as_json:
        json_line(asdict(lineage.memory) | {name: getattr(lineage, name) for name in ("related", "steps", "disputes")})
    else:
        _print_lineage(lineage)


@click.command(epilog=example("stilltrue diff 2026-01-01 2026-07-01", "stilltrue diff 2026-06-30 --clock known"))
@click.argument("since")
@click.argument("until", required=False)
@click.option(
    "--clock",
    type=click.Choice(["valid", "known"]),
    default="valid",
    show_default=True,
    help="Compare what was true at the two times, or what the ledger served at them.",
)
@options.filters
@options.agent
@options.common
def diff(since: str, until: str | None, db: str | None, as_json: bool, **asked: Any) -> None:
    """Print what changed between two times. UNTIL is now unless given."""
    listing(
        open_ledger(db).diff(since, until, **asked),
        {
            "change": attrgetter("change"),
            "subject": lambda d: (m := d.after or d.before) and MEMORY_COLUMNS["subject"](m),
            "attribute": lambda d: (m := d.after or d.before) and m.attribute,
            "before": lambda d: told(d.before),
            "after": lambda d: told(d.after),
        },
        as_json=as_json,
        empty="Nothing changed.",
    )


def _print(
    memories: Iterable["Memory"],
    title: str,
    as_json: bool,
    form: str | None,
    asked: dict[str, Any],
    state: bool = False,
) -> None:
    if form is None:
        print_memories(memories, as_json=as_json, state=state, subject=not (asked["scope"] and asked["subject"]))
        return
    if as_json:
        raise click.UsageError("give --json or --format, not both")
    from stilltrue.cli.documents import write_csv, write_markdown
    from stilltrue.domain.dates import parse_time

    if form == "csv":
        write_csv(memories)
        return
    memories = list(memories)
    clocks = {"as true on": asked.get("valid_at"), "as known on": asked["known_at"]}
    write_markdown(memories, title + "".join(f", {how} {cell(parse_time(at))}" for how, at in clocks.items() if at))


def _print_lineage(lineage: "Lineage") -> None:
    m = lineage.memory
    say(told(m) or "", "bold")
    about = {"id": m.id, "subject": f"{m.scope}/{m.subject}", "attribute": m.attribute, "kind": m.kind}
    dates = {
        "state": m.state,
        "said by": m.speaker,
        "from": m.valid_from,
        "until": m.valid_until,
        "recorded": m.recorded_at,
    }
    grounds = {"sources": m.sources, "evidence": m.evidence, "rationale": m.rationale, "metadata": m.metadata or None}
    details({**about, **dates, **grounds}.items())
    if lineage.related:
        say()
        rows = ((r.relation.replace("_", " "), told(r.memory), r.memory.state, r.memory.id) for r in lineage.related)
        table(["relation", "fact", "state", "id"], rows)
    say()
    columns = ["position", "bearing", "id", "time", "agent", "source", "reason", "ruling"]
    table(columns, map(attrgetter(*columns), lineage.steps))
    for dispute in lineage.disputes:
        say()
        rivals = f", with {cell(dispute.rivals)}" if dispute.rivals else ""
        say(f"In review from {cell(dispute.flagged_at)}: {dispute.reason}{rivals} ({dispute.item})", "bold")
        columns = ["position", "at", "verdict", "kept", "by", "reason"]
        table(columns, map(attrgetter(*columns), dispute.verdicts), empty="It is still open.")
