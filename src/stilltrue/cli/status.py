"""status, log and rejects."""

import sys
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, Any

import click

from stilltrue.cli import options
from stilltrue.cli.backlog import tell_backlog
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import cell, details, json_line, listing, say, table
from stilltrue.domain.instants import CLOCK_AHEAD, moment_of

if TYPE_CHECKING:
    from stilltrue.api.ledger import Ledger
    from stilltrue.domain.events import Event
    from stilltrue.projections.queries.status import Standing

_UNSHOWN = {"position", "recorded_at", "tenant", "event", "content", "concerns", "placements", "positions"}
_UNSHOWN |= {"bars", "sayings", "filings", "deliveries", "absent", "touched", "note"}


@click.command(epilog=example("stilltrue status --bootstrap 127.0.0.1:9092"))
@click.option(
    "--bootstrap", metavar="HOST:PORT", help="Ask these brokers for the lag. [default: the settings', if set]"
)
@options.any_tenant
@options.common
def status(bootstrap: str | None, tenant: str | None, db: str | None, as_json: bool) -> None:
    """Print the log's position, counts by status, and Kafka offsets and lag."""
    ledger = open_ledger(db)
    standing = _with_lag(ledger, ledger.status(tenant=tenant), bootstrap)
    if as_json:
        json_line(standing)
        return
    details(
        {
            "ledger": f"{ledger.location} (format {standing.format})",
            "events": f"{standing.position:,}",
            "last recorded": standing.recorded_at,
            "root hash": standing.root,
            "received": [f"{count:,} {name}" for name, count in standing.received.items() if count] or "nothing",
            "waiting now": standing.waiting,
            "in quarantine": standing.quarantined,
            "open reviews": standing.open_reviews,
            "threads due": standing.threads_due,
        }.items()
    )
    tell_backlog(unresolved=standing.unresolved, unread=standing.unread)
    if standing.clock_ahead:
        say(CLOCK_AHEAD.format(cell(standing.recorded_at)), "red")
    for columns, rows in (
        (["topic", "partition", "next_offset", "lag"], standing.partitions),
        (["name", "version", "position", "error"], standing.projections),
    ):
        if rows:
            say()
            titles = [{"name": "projection"}.get(name, name.replace("_", " ")) for name in columns]
            table(titles, map(attrgetter(*columns), rows))


@click.command(epilog=example("stilltrue log --after 120 --limit 20", "stilltrue log --follow --json"))
@options.after
@click.option("--limit", type=click.IntRange(1, 2**62), help="Stop after this many.")
@click.option("--follow", "-f", is_flag=True, help="Keep printing events as they are recorded.")
@options.agent
@options.any_tenant
@options.common
def log(after: int, limit: int | None, follow: bool, db: str | None, as_json: bool, **filters: Any) -> None:
    """Print the events, oldest first."""
    events = islice(open_ledger(db).events(after, follow=follow, **filters), limit)
    if not (as_json or follow):
        table(["position", "recorded", "tenant", "event", "what"], map(_row, events), empty="No events.")
        return
    with suppress(KeyboardInterrupt):
        for event in events:
            if as_json:
                json_line(event.as_dict())
            else:
                say("  ".join(map(cell, _row(event))))
            if follow:
                sys.stdout.flush()


@click.command(epilog=example("stilltrue rejects --json"))
@options.after
@options.any_tenant
@options.common
def rejects(after: int, tenant: str | None, db: str | None, as_json: bool) -> None:
    """Print what was refused, where it came from, and why."""
    columns = {"position": "position", "when": "recorded_at", "tenant": "tenant", "from": "origin", "id": "id"}
    listing(
        open_ledger(db).rejects(after, tenant=tenant),
        {title: attrgetter(name) for title, name in {**columns, "reason": "reason"}.items()},
        as_json=as_json,
        empty="Nothing was rejected.",
    )


def _with_lag(ledger: "Ledger", standing: "Standing", bootstrap: str | None) -> "Standing":
    kafka = ledger.settings.kafka
    if not standing.partitions or not (bootstrap or "bootstrap" in kafka.model_fields_set):
        return standing
    from stilltrue.consumers.kafka.cluster import lag
    from stilltrue.domain.errors import UnavailableError

    try:
        lags = lag(kafka.at(bootstrap), ledger.offsets())
    except UnavailableError as error:
        say(f"The lag is unknown: {error}", err=True)
        return standing
    return replace(standing, partitions=[replace(p, lag=lags.get((p.topic, p.partition))) for p in standing.partitions])


def _row(event: "Event") -> tuple[Any, ...]:
    return event.position, moment_of(event.recorded_at), event.tenant, event.name, _summary(event)


def _summary(event: "Event") -> str:
    from stilltrue.domain.events.changes import Change

    if not isinstance(event, Change):
        shown = {name: value for name, value in event.as_dict().items() if name not in _UNSHOWN}
        return "; ".join(
            f"{name}: {cell(value)}" for name, value in {**shown, **(event.content or {})}.items() if value
        )
    record, fields = event.record, event.fields
    closed = [p.id for p in event.placements if p.successor == record.id and p.id != record.target]
    about = record.target or cell(closed)
    said = fields.get("fact") or fields.get("reason") or (record.held and str(record.held)) or fields.get("thread")
    if event.content is None and not record.held:
        said = "(content removed)"
    parts = [f"{record.id} -> {about}" if about else record.id, fields.get("subject"), said]
    return ": ".join(part for part in parts if part)
