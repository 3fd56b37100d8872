"""Writing records."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

from stilltrue.api.access import Access
from stilltrue.consumers.formats.batches import full_batches
from stilltrue.consumers.pipeline.delivery import Advance, Delivery
from stilltrue.consumers.pipeline.group_commit import GroupCommit, InThread
from stilltrue.consumers.pipeline.ingest import BATCH
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.grants import OPERATOR
from stilltrue.domain.records import Result
from stilltrue.infra.db.custody import copy_of
from stilltrue.infra.db.lag import report_lag
from stilltrue.infra.db.offsets import Offset


def ingest(access: Access, records: Iterable[Mapping[str, Any]], *, origin: str = "python") -> list[Result]:
    """Store records, with one result for each. `origin` is the source of those that name none."""
    access.grant.require("write")
    if isinstance(records, Mapping | str | bytes):
        raise StilltrueError("`ingest` takes a list of records: put a single one in brackets")
    deliveries = (
        Delivery(dict(record), origin)
        if isinstance(record, Mapping)
        else Delivery(origin=origin, problem="a record must be an object with fields")
        for record in records
    )
    return [result for batch in full_batches(deliveries, BATCH) for result in submit(access, batch)]


def submit(access: Access, deliveries: Sequence[Delivery], advances: Sequence[Advance] = ()) -> list[Result]:
    """Store what an adapter has read, in one transaction with the Kafka offsets that it moves, if any."""
    access.grant.require("write")
    if advances:
        access.as_operator("move offsets")
    if access.grant != OPERATOR:
        deliveries = [replace(one, grant=access.grant) for one in deliveries]
    return access.parts.ingest.submit(deliveries, advances)


def dry_run(access: Access) -> AbstractContextManager[None]:
    """A block whose writes only this thread sees, and which are undone at its end. Other writers wait."""
    access.as_operator("start a dry run")
    return access.parts.writer.dry_run()


def offsets(access: Access) -> dict[tuple[str, int], Offset]:
    """How far each Kafka partition has been read."""
    access.as_operator("read offsets")
    return access.parts.ingest.offsets()


def note_lag(access: Access, by_topic: Mapping[str, int]) -> None:
    """Keep a consumer's lag, for `status`."""
    access.as_operator("report the lag")
    with access.parts.database.writing() as connection:
        report_lag(connection, by_topic, access.parts.now())


def consumer_group(access: Access) -> str:
    """Two ledgers in one group would each get only some of the partitions, so a copy has a group of its own."""
    with access.parts.database.reading() as connection:
        copy = copy_of(connection)
    return f"stilltrue-{access.parts.log.ledger_id}{f'-{copy.name}' if copy else ''}"


def reset_offsets(access: Access, topic: str) -> None:
    """Forget how far a topic has been read."""
    access.as_operator("move offsets")
    access.parts.ingest.reset_offsets(topic)


def group_commit(access: Access, in_thread: InThread) -> GroupCommit:
    """For one event loop: a writer whose callers share transactions. Each delivery carries its own grant."""
    access.as_operator("write for other callers")
    return GroupCommit(access.parts.ingest, in_thread)
