"""Every stored record as plain columns, with what refers to what and which subjects are barred."""

from collections.abc import Sequence
from typing import Any

import orjson
from sqlalchemy import Boolean, Column, Connection, Index, MetaData, Table, Text

from stilltrue.domain.claims import names_referred_to
from stilltrue.domain.events import Event
from stilltrue.domain.events.changes import Change, Rejected
from stilltrue.domain.events.removal import Erased, Removal
from stilltrue.domain.events.upkeep import ClockReset
from stilltrue.infra.db.dialects import INSTANT, NAME, POSITION, WITHOUT_ROWID, among, only
from stilltrue.infra.db.rows import execute_many, insert_rows
from stilltrue.infra.db.statistics import TENANT
from stilltrue.projections.base import Projection, Tables

metadata = MetaData()

_DETAILS = ("evidence", "rationale", "boundary", "metadata", "role", "about", "reason", "succeeded")
_TEXT = ("scope", "subject", "attribute", "fact", "source", "agent", "thread", "speaker", "details", "resolution")
FREE_TEXT = "attribute IS NULL AND resolution IS NOT NULL"
_NO_TEXT = (None,) * len(_TEXT)

records = Table(
    "records",
    metadata,
    Column("position", POSITION, primary_key=True, autoincrement=False),
    Column("tenant", TENANT, nullable=False),
    Column("id", NAME, nullable=False),
    Column("type", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("time", INSTANT, nullable=False),
    Column("recorded_at", INSTANT, nullable=False),
    Column("replaced", Boolean, nullable=False),
    Column("target", NAME),
    Column("kind", Text),
    Column("many", Boolean),
    Column("valid_from", INSTANT),
    Column("derived_from", Text),
    *(Column(name, NAME) for name in _TEXT),
    Column("removed", Text),
    Index("records_by_id", "tenant", "id"),
    Index("records_by_subject", "tenant", "subject"),
    Index("records_unresolved", "position", **only("resolution = 'unresolved'")),
    # Without the third column, SQLite rates it no better than the index above.
    Index("records_in_free_text", "tenant", "subject", "attribute", **only(FREE_TEXT)),
    Index("records_of_org", "tenant", "scope", **only("scope = 'org'")),
)

mentions = Table(
    "mentions",
    metadata,
    Column("tenant", TENANT, primary_key=True),
    Column("name", NAME, primary_key=True),
    Column("position", POSITION, primary_key=True, autoincrement=False),
    Column("id", NAME),
    **WITHOUT_ROWID,
)

bars = Table(
    "bars",
    metadata,
    Column("tenant", TENANT, primary_key=True),
    Column("subject_key", NAME, primary_key=True),
    Column("erased_at", INSTANT, primary_key=True),
)

rejects = Table(
    "rejects",
    metadata,
    Column("position", POSITION, primary_key=True, autoincrement=False),
    Column("tenant", TENANT, nullable=False),
    Column("recorded_at", INSTANT, nullable=False),
    Column("id", Text),
    Column("origin", Text),
    Column("reason", Text, nullable=False),
)


class Records(Projection):
    """A record gets a new row, and its old one is marked `replaced`, when what it amounts to changes."""

    name = "records"
    tables = (records, mentions, bars, rejects)

    def apply(self, connection: Connection, tables: Tables, events: Sequence[Event]) -> None:
        rows, refused, replaced, removals = [], [], [], []
        mentioned: list[tuple[str, str, int, str | None]] = []
        for event in events:
            if isinstance(event, Change):
                rows.append(_row(event))
                for name in names_referred_to(event.record, event.claim):
                    mentioned.append((event.tenant, name, event.position, event.record.id))
                if event.replaces:
                    replaced.append((True, event.replaces))
            elif isinstance(event, Rejected) and event.content:
                said = map(event.content.get, ("id", "origin", "reason"))
                refused.append((event.position, event.tenant, event.recorded_at, *said))
            elif isinstance(event, Removal):
                removals.append(event)
            elif event.indexed:
                mentioned.append((event.tenant, index_name(type(event)), event.position, None))
            if event.concerns:
                mentioned += [(event.tenant, name, event.position, None) for name in set(event.concerns)]
        insert_rows(connection, tables["records"], rows)
        insert_rows(connection, tables["mentions"], mentioned)
        insert_rows(connection, tables["rejects"], refused)
        execute_many(connection, f"UPDATE {tables['records'].fullname} SET replaced = ? WHERE position = ?", replaced)
        for removal in removals:
            _remove(connection, tables, removal)
        if events and isinstance(events[-1], ClockReset):
            _bring_back(connection, tables["bars"], events[-1])


def index_name(event_type: type[Event]) -> str:
    """Under which `mentions` lists the events of an indexed type. Ids are trimmed, so no record has it."""
    return f" {event_type.name}"


def _bring_back(connection: Connection, barred: Table, reset: ClockReset) -> None:
    """An erasure that was dated ahead would refuse its subject's new records until that date."""
    ahead = (barred.c.tenant == reset.tenant, barred.c.erased_at >= reset.recorded_at)
    keys = set(connection.scalars(barred.delete().where(*ahead).returning(barred.c.subject_key)))
    insert_rows(connection, barred, [(reset.tenant, key, reset.recorded_at) for key in keys])


def _row(event: Change) -> tuple[Any, ...]:
    header, claim = event.record, event.claim
    status = "quarantined" if header.held else "waiting" if header.waiting else "applied"
    status = "reverted" if header.reverted else status
    terms: tuple[Any, ...] = (None, None, None, None)
    if claim:
        terms = (
            claim.kind,
            claim.many,
            claim.valid_from,
            orjson.dumps(claim.derived_from).decode() if claim.derived_from else None,
        )
    identity = (event.position, event.tenant, header.id, header.type, status, header.time, event.recorded_at)
    return (*identity, False, header.target, *terms, *_text(event), None)


def _text(event: Change) -> tuple[Any, ...]:
    if (content := event.content) is None:
        return _NO_TEXT
    fields, record = event.fields, content["record"]
    get = fields.get
    details = {name: fields[name] for name in _DETAILS if name in fields}
    source = record.get("source") or content.get("origin")
    if fields is not record:
        source = get("source") or source
        if record["type"] == "corrected":
            details |= {"reason": record.get("reason"), "correction_source": record.get("source")}
    return (
        *(get("scope"), get("subject"), get("attribute"), get("fact"), source, get("agent"), get("thread")),
        get("speaker") or content.get("said_by"),
        orjson.dumps(details).decode() if details else None,
        content["ruling"]["outcome"] if "ruling" in content else None,
    )


def _remove(connection: Connection, tables: Tables, event: Removal) -> None:
    stored, refused = tables["records"], tables["rejects"]
    emptied = stored.update().where(among(stored.c.position, event.positions))
    connection.execute(emptied.values(dict.fromkeys(_TEXT) | {"removed": event.name}))
    connection.execute(refused.delete().where(among(refused.c.position, event.positions)))
    if isinstance(event, Erased):
        # What was purged earlier has no content left to list, and is erased all the same.
        named = stored.update().where(stored.c.tenant == event.tenant, among(stored.c.id, event.ids))
        connection.execute(named.where(stored.c.position < event.position).values(removed=event.name))
        barred, at = tables["bars"], event.as_of or event.recorded_at
        keys = {*event.bars, *event.sayings, *event.deliveries, *event.absent}
        if event.as_of:  # an erasure may be repeated any number of times
            same = (barred.c.tenant == event.tenant, among(barred.c.subject_key, keys), barred.c.erased_at == at)
            connection.execute(barred.delete().where(*same))
        insert_rows(connection, barred, [(event.tenant, key, at) for key in keys])
