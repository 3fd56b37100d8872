"""What an export holds: the whole log, its tail, or one tenant's events with or without what is in quarantine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Protocol, TypeAlias, cast

from sqlalchemy import Connection, select

from stilltrue.domain.errors import NotFoundError, StilltrueError
from stilltrue.domain.events.base import WHOLE_LEDGER
from stilltrue.domain.events.changes import Change, Quarantined
from stilltrue.domain.events.removal import ReceiptKeyLearnt
from stilltrue.infra.db import schema
from stilltrue.infra.db.custody import signer_of
from stilltrue.infra.db.dialects import among
from stilltrue.infra.eventstore.application import events_at
from stilltrue.infra.eventstore.encoding import topic_of
from stilltrue.infra.eventstore.frontier import Frontier, leaf_hash
from stilltrue.infra.eventstore.head import read_head
from stilltrue.infra.eventstore.mapper import LoggedEvent
from stilltrue.projections.records import records
from stilltrue.replay.transfer.export_file import Header
from stilltrue.replay.verify.chain import Chain
from stilltrue.replay.verify.stored import OnProgress, stored_pages

Lines: TypeAlias = list[dict[str, Any]]


class Extract(Protocol):
    @property
    def tenant(self) -> str | None:
        """Whose erasures can overtake it. None for anyone's."""

    def pages(self, connection: Connection, progress: OnProgress) -> Iterator[Lines]:
        """The header alone, and then all other lines but the checksum."""


@dataclass(frozen=True)
class Part:
    """Events as they are stored."""

    tenant: str | None = None
    after: int = 0
    redacted: bool = False

    def pages(self, connection: Connection, progress: OnProgress) -> Iterator[Lines]:
        header = header_of(connection, self.tenant, self.after)
        yield [header.model_dump()]
        hidden = _quarantined(connection, self.tenant or "") if self.redacted else set()
        for page in checked_pages(connection, header, progress):
            yield list(self._lines(page, hidden))
        yield bookkeeping(connection, self.tenant, offsets=self.tenant is None)
        if self.tenant is None and (signer := signer_of(connection)):
            yield [{"signer": signer}]

    def _lines(self, page: Sequence[LoggedEvent], hidden: set[int]) -> Iterator[dict[str, Any]]:
        for shown, rows in groupby(
            page, lambda row: not self.tenant or row.originator_id in (self.tenant, WHOLE_LEDGER)
        ):
            if not shown:
                yield {"withheld": [leaf_hash(row.state).hex() for row in rows]}
                continue
            for row in rows:
                if self.redacted and row.body is not None and (row.id in hidden or row.topic.startswith(_PRIVATE)):
                    yield event_line(replace(row, body=None)) | {"redacted": True}
                else:
                    yield event_line(row)


_PRIVATE = tuple(topic_of(kind).rstrip("0123456789") for kind in (Quarantined, ReceiptKeyLearnt))


def event_line(row: LoggedEvent) -> dict[str, Any]:
    line: dict[str, Any] = {"position": row.id, "tenant": row.originator_id, "topic": row.topic}
    line["state"], line["node"] = row.state.decode(), row.node.hex()
    if row.salt is not None and row.body is not None:
        line["salt"], line["content"] = row.salt.hex(), row.body.decode()
    return line


def header_of(connection: Connection, tenant: str | None, after: int = 0) -> Header:
    head, e = read_head(connection), schema.events.c
    if tenant is not None and not connection.execute(select(e.position).where(e.stream == tenant).limit(1)).first():
        raise NotFoundError(f"the ledger has no events of tenant {tenant}: check --tenant")
    if after > head.position:
        raise StilltrueError(
            f"the log ends at position {head.position}, before {after}: this is not the ledger that was copied"
        )
    ledger, key = connection.execute(select(schema.head.c.ledger_id, schema.head.c.blinding_key)).one()
    # Each bit of a size is a perfect subtree, whose root is stored with its last event.
    ends = [after >> bit << bit for bit in reversed(range(after.bit_length())) if after >> bit & 1]
    edge = b"".join(connection.scalars(select(e.node).where(among(e.position, ends)).order_by(e.position)))
    return Header.model_construct(
        ledger=ledger,
        tenant=tenant,
        position=head.position,
        root=head.root.hex(),
        blinding_key=key.hex() if tenant is None and not after else None,
        after=after,
        frontier=edge.hex(),
    )


def checked_pages(connection: Connection, header: Header, progress: OnProgress) -> Iterator[Sequence[LoggedEvent]]:
    """Raises `DamagedError` before it yields what could not be imported."""
    chain = Chain(start=Frontier(header.after, bytes.fromhex(header.frontier)))
    for page in stored_pages(connection, header.after or None):
        chain.add(page)
        chain.insist()
        yield page
        progress(chain.tree.size, header.position)
    if header.after == header.position > 0:
        chain.recorded_at = read_head(connection).recorded_at
    chain.end_of_ledger(connection)
    chain.insist()


def bookkeeping(connection: Connection, tenant: str | None, *, offsets: bool) -> Lines:
    tallies = select(schema.tallies) if tenant is None else select(schema.tallies).filter_by(tenant=tenant)
    queries = {"offset": select(schema.offsets).order_by(*schema.offsets.primary_key)} if offsets else {}
    queries["tally"] = tallies.order_by(*schema.tallies.primary_key)
    return [
        {kind: {str(name): value for name, value in row.items()}}
        for kind, query in queries.items()
        for row in connection.execute(query).mappings()
    ]


def _quarantined(connection: Connection, tenant: str) -> set[int]:
    """Every version of the records in quarantine, and of the turns that they were distilled from."""
    r = records.c
    held = select(r.position).where(r.tenant == tenant, r.status == "quarantined", ~r.replaced)
    events = cast("list[Change]", events_at(connection, connection.scalars(held).all()))
    ids = {name for e in events if e.content for name in (e.record.id, *e.content.get("derived_from", ()))}
    return set(connection.scalars(select(r.position).where(r.tenant == tenant, among(r.id, ids))))
