"""ingest."""

import sys
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any, BinaryIO

import click

from stilltrue.cli import options
from stilltrue.cli.ingest_report import Report
from stilltrue.cli.options import example, open_for_scopes, scratch_ledger
from stilltrue.cli.output import progress
from stilltrue.consumers.formats import FORMATS, OTHER_PRODUCTS
from stilltrue.consumers.formats.batches import file_batches, size_of
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.memory import Selection


@click.command(
    epilog=example(
        "stilltrue ingest records.jsonl",
        "stilltrue ingest notes.csv --scope client --subject larkspur",
        "stilltrue ingest get_all.json --format mem0 --dry-run",
    )
)
@click.argument("file", type=click.File("rb"))
@click.option(
    "--format",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="What the file holds. [default: JSON Lines, JSON or CSV, told by its content]",
)
@click.option("--dry-run", is_flag=True, help="Report what would happen, and store nothing.")
@click.option("--tenant", help="The tenant of records that name none.")
@click.option("--scope", help="The scope of records that name none.")
@click.option("--subject", help="The subject of records that name none; for messages, what they are about.")
@click.option("--thread", help="The conversation of records that name none.")
@options.file_reading
@options.common
def ingest(file: BinaryIO, format: str | None, dry_run: bool, db: str | None, as_json: bool, **defaults: Any) -> None:
    """Store the records of a file, or import another product's. `-` is standard input.

    A chat is distilled at once. Exits 1 if a record was rejected, nothing was taken,
    or a conversation could not be read.
    """
    batches = _batches(file, format, defaults)
    size = size_of(file)
    if dry_run:
        ledger = scratch_ledger(db)
        click.get_current_context().with_resource(ledger.dry_run())
    else:
        ledger = open_for_scopes(db, defaults["tenant"], [Selection.of(scope=defaults["scope"]).scope], create=True)
    report = click.get_current_context().with_resource(
        Report(as_json=as_json, dry_run=dry_run, survey=dry_run or format in OTHER_PRODUCTS)
    )
    in_the_way = file.isatty() or (as_json and sys.stdout.isatty())
    threads: dict[str, None] = {}
    with nullcontext(None) if in_the_way else progress("Ingesting", size) as show_progress:
        for batch in batches:
            report.add(batch, ledger.submit(batch))
            if format == "chat" and not dry_run:
                threads |= dict.fromkeys(one.body["thread"] for one in batch if one.body)
            if show_progress and size:
                show_progress(file.tell(), size)
    distilled = ledger.consolidate(threads, tenant=defaults["tenant"]) if threads else None
    report.finish(ledger, distilled, suggest_format=format is None)
    raise SystemExit(
        int(report.statuses["rejected"] > 0 or report.took_nothing or bool(distilled and distilled.problems))
    )


def _batches(file: BinaryIO, format: str | None, defaults: dict[str, Any]) -> Iterator[list[Delivery]]:
    from stilltrue.consumers.pipeline.ingest import BATCH

    given = Selection.of(tenant=defaults["tenant"], scope=defaults["scope"], subject=defaults["subject"])
    fields = {**defaults, "tenant": given.tenant, "scope": given.scope, "subject": given.subject}
    return file_batches(file, BATCH, format, **fields)
