"""changes and feed."""

import logging
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click

from stilltrue.cli import options
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import cell, json_line, say, table
from stilltrue.infra.signals import on_termination

if TYPE_CHECKING:
    from stilltrue.projections.queries.changes import MemoryChange


@click.command(epilog=example("stilltrue changes --after 120 --json", "stilltrue changes --follow --tenant acme"))
@options.after
@click.option("--follow", "-f", is_flag=True, help="Keep printing changes as they happen.")
@options.any_tenant
@options.common
def changes(db: str | None, as_json: bool, **asked: Any) -> None:
    """Print what happened to memories, in order."""
    found = open_ledger(db).changes(**asked)
    if not (as_json or asked["follow"]):
        table(["position", "tenant", "change", "id", "before", "after"], map(_row, found), empty="No changes.")
        return
    with suppress(KeyboardInterrupt):
        for change in found:
            json_line(change) if as_json else say("  ".join(map(cell, _row(change))))
            if asked["follow"]:
                sys.stdout.flush()


def _row(one: "MemoryChange") -> tuple[object, ...]:
    return one.position, one.tenant, one.change, one.id, *(side and side.fact for side in (one.before, one.after))


@click.command(epilog=example("stilltrue feed --topic memory-changes --bootstrap 127.0.0.1:9092"))
@click.option("--topic", required=True, help="Where to send them. If it is absent, it is made with compaction.")
@options.bootstrap
@click.option("--until-idle", is_flag=True, help="End once the topic has every change.")
@options.any_tenant
@options.common
def feed(
    topic: str, bootstrap: str | None, until_idle: bool, tenant: str | None, db: str | None, as_json: bool
) -> None:
    """Send the changes to a Kafka topic as CloudEvents, from where the last run stopped."""
    from stilltrue.infra.logs import configure_logging
    from stilltrue.integrations.feed import Feed

    configure_logging()
    logging.getLogger("kafka").setLevel(logging.CRITICAL)
    ledger = open_ledger(db)
    feeder = Feed(ledger, ledger.settings.kafka.at(bootstrap), topic, tenant)
    with on_termination(feeder.stop):
        feeder.run(until_idle=until_idle)
    json_line({"topic": topic, "changes": feeder.sent}) if as_json else say(f"Sent {feeder.sent:,} changes to {topic}.")
