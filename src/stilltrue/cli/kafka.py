"""publish and consume."""

import logging
import sys
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, nullcontext
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from stilltrue.cli import options
from stilltrue.cli.options import example, open_ledger
from stilltrue.cli.output import json_line, progress, say
from stilltrue.consumers.formats.batches import file_batches, size_of
from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.signals import on_termination

if TYPE_CHECKING:
    from stilltrue.api.ledger import Ledger
    from stilltrue.domain.records import Result

log = logging.getLogger(__name__)

LOG_EVERY_SECONDS = 10


@click.command(epilog=example("stilltrue publish records.jsonl --bootstrap 127.0.0.1:9092 --topic agent-activity"))
@click.argument("file", type=click.File("rb"))
@options.bootstrap
@click.option("--topic", help="Where to send them. [default: agent-activity]")
@options.file_reading
@click.option("--db", hidden=True, expose_value=False)  # so that a script can give every command the same options
@options.as_json
def publish(file: BinaryIO, bootstrap: str | None, topic: str | None, as_json: bool, **reading: Any) -> None:
    """Screen the records of a file and send them to Kafka. `-` is standard input."""
    from stilltrue.publisher import BATCH, Publisher

    size, batches, statuses = size_of(file), file_batches(file, BATCH, **reading), Counter[str]()
    with Publisher(bootstrap, topic) as publisher, ExitStack() as stack:
        show = stack.enter_context(progress("Publishing", size)) if size and not as_json else None
        for batch in batches:
            for delivery, result in zip(batch, publisher.submit(batch), strict=True):
                statuses[result.status] += 1
                if as_json:
                    json_line(result)
                elif result.reason and result.status != "skipped":
                    say(f"line {(delivery.origin or '').rpartition(':')[2]}: {result.status}: {result.reason}")
            sys.stdout.flush()
            if show and size:
                show(file.tell(), size)
    if not as_json:
        say(f"{_counted(statuses)}. Topic: {publisher.topic}.")
    raise SystemExit(int(statuses["rejected"] > 0 or not statuses["published"]))


@click.command(
    epilog=example(
        "stilltrue consume --bootstrap 127.0.0.1:9092 --topic agent-activity --until-idle",
        "stilltrue consume --topic acme-activity=acme --pattern 'team-.*' --metrics-port 9464",
    )
)
@options.bootstrap
@click.option(
    "--topic",
    "topics",
    multiple=True,
    metavar="NAME[=TENANT]",
    help="A topic, and the only tenant that it may write to. Repeatable. [default: agent-activity]",
)
@click.option("--pattern", metavar="REGEX", help="Every topic whose whole name matches, now or later.")
@click.option("--otlp-topic", "otlp", multiple=True, metavar="NAME[=TENANT]", help="A topic of OTLP traces.")
@click.option("--tenant", help="Bind all other topics to this tenant.")
@click.option("--group", help="The consumer group. [default: one for each ledger]")
@click.option(
    "--until-idle", is_flag=True, help="End once all that the topics held at the start is stored and distilled."
)
@click.option("--accept-gap", multiple=True, metavar="TOPIC", help="Go on though it was recreated or lost messages.")
@click.option("--from-start", multiple=True, metavar="TOPIC", help="Read it again, as after a change of mapping.")
@click.option("--dry-run", is_flag=True, help="Show what the latest messages would become, and store nothing.")
@click.option("--limit", type=click.IntRange(1, 10_000), help="How many, for --dry-run. [default: 20]")
@click.option("--no-upkeep", is_flag=True, help="Leave consolidation and compaction to another process.")
@click.option("--metrics-port", type=click.IntRange(1, 65535), metavar="PORT", help="Serve Prometheus metrics.")
@click.option("--metrics-host", default="127.0.0.1", show_default=True, help="The address to serve them on.")
@click.option("--log-format", type=click.Choice(["text", "json"]), default="text", help="Of standard error.")
@options.common
def consume(
    bootstrap: str | None,
    topics: Sequence[str],
    pattern: str | None,
    otlp: Sequence[str],
    tenant: str | None,
    group: str | None,
    until_idle: bool,
    accept_gap: Sequence[str],
    from_start: Sequence[str],
    dry_run: bool,
    limit: int | None,
    no_upkeep: bool,
    metrics_port: int | None,
    metrics_host: str,
    log_format: str,
    db: str | None,
    as_json: bool,
) -> None:
    """Store the records of Kafka topics, each exactly once, until stopped."""
    from stilltrue.consumers.kafka.consumer import Consumer
    from stilltrue.consumers.kafka.subscription import Subscription
    from stilltrue.infra.logs import configure_logging
    from stilltrue.infra.settings import load_settings

    configure_logging(json=log_format == "json")
    logging.getLogger("kafka").setLevel(logging.CRITICAL)  # the consumer says the same, once and with the way out
    everything = load_settings()
    settings, mappings = everything.kafka.at(bootstrap), everything.mappings
    names = _names(topics) if topics or otlp or pattern else [settings.topic]
    subscription = Subscription(names, pattern, _tenants([*topics, *otlp]), tenant, _names(otlp))
    if dry_run:
        from stilltrue.cli.topic_preview import preview_topics

        preview_topics(db, settings, subscription, limit or 20, as_json)
        return
    if limit or not subscription.named.issuperset(from_start):
        raise click.UsageError("--limit goes with --dry-run, and --from-start takes a topic that --topic names")
    ledger = open_ledger(db, create=True)
    for topic in from_start:
        ledger.reset_offsets(topic)
    watch = _Watch(as_json)
    with ExitStack() as stack:
        if metrics_port:
            from stilltrue.infra.metrics import observe_batch, serve_metrics

            serve_metrics(ledger, metrics_port, metrics_host)
            watch.observe = observe_batch
        if until_idle and not as_json:
            watch.show = stack.enter_context(progress("Consuming"))
        consumer = Consumer(
            ledger, settings, subscription, group=group, accept_gaps=accept_gap, mappings=mappings, on_batch=watch
        )
        stack.enter_context(on_termination(consumer.stop))
        if not no_upkeep:
            stack.enter_context(ledger.background(grace=0) if until_idle else ledger.background())
        if not until_idle:
            watch.logs = True
            log.info("Consuming from %s in group %s", settings.bootstrap, consumer.group)
        consumer.run(until_idle=until_idle)
    problems = _read_due_threads(ledger, as_json) if until_idle and not (no_upkeep or consumer.stopped) else []
    if not as_json:
        say(f"{_counted(watch.statuses)}. Lag: {watch.lag:,}.")
        if watch.statuses["rejected"]:
            say("For what was rejected, and why, see `stilltrue rejects`.")
    for problem in problems:
        say(f"Threads are still due: {problem}", "red", err=True)
    raise SystemExit(int(until_idle and bool(problems or watch.statuses["rejected"])))


def _read_due_threads(ledger: "Ledger", quietly: bool) -> list[str]:
    with nullcontext() if quietly else progress("Reading threads") as show:
        return ledger.consolidate(progress=show).problems


class _Watch:
    """Passes each batch on to whoever is looking: standard output, the log, a progress bar, the metrics."""

    def __init__(self, as_json: bool) -> None:
        self.statuses = Counter[str]()
        self.lag = 0
        self.logs = False
        self.show: Callable[[int, int | None], None] | None = None
        self.observe: Callable[[Sequence[Result], Mapping[tuple[str, int], int]], None] | None = None
        self._as_json = as_json
        self._unlogged = Counter[str]()
        self._log_at = 0.0

    def __call__(self, results: Sequence["Result"], lag: Mapping[tuple[str, int], int]) -> None:
        self.lag = sum(lag.values())
        for counts in (self.statuses, self._unlogged):
            counts.update(result.status for result in results)
        if self._as_json:
            for result in results:
                json_line(result)
            sys.stdout.flush()
        if self.observe:
            self.observe(results, lag)
        if self.show:
            self.show(self.statuses.total(), self.statuses.total() + self.lag)
        if self.logs and self._unlogged and time.monotonic() >= self._log_at:
            log.info("%s. Lag: %d", _counted(self._unlogged), self.lag)
            self._unlogged, self._log_at = Counter(), time.monotonic() + LOG_EVERY_SECONDS


def _counted(statuses: Counter[str]) -> str:
    total, each = statuses.total(), ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
    return f"{total:,} record{'s' * (total != 1)}: {each}" if total else "No records"


def _names(topics: Sequence[str]) -> list[str]:
    return [topic.partition("=")[0] for topic in topics]


def _tenants(topics: Sequence[str]) -> dict[str, str]:
    tenants: dict[str, str] = {}
    for name, bound, tenant in (topic.partition("=") for topic in topics):
        if bound and tenants.setdefault(name, tenant) != tenant:
            raise StilltrueError(f"topic {name} is bound to two tenants: give it one")
    return tenants
