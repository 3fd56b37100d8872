"""The access keys."""

from collections.abc import Sequence
from hmac import compare_digest
from typing import Any, Literal

from sqlalchemy import Boolean, Column, Connection, MetaData, Row, Table, Text, bindparam, select

from stilltrue.domain.events import Event
from stilltrue.domain.events.access import Covered, Granted, Revoked
from stilltrue.domain.events.removal import Erased
from stilltrue.domain.instants import Instant, moment_of
from stilltrue.domain.keys import Key
from stilltrue.infra.db.dialects import INSTANT, NAME, POSITION, among
from stilltrue.infra.db.rows import fetch_rows, insert_rows
from stilltrue.projections.base import Projection, Tables

metadata = MetaData()

access_keys = Table(
    "access_keys",
    metadata,
    Column("id", NAME, primary_key=True),
    Column("position", POSITION, nullable=False),
    Column("tenant", NAME, nullable=False),
    Column("agent", Text),
    Column("digest", Text),
    Column("allow", Text, nullable=False),
    Column("scopes", Text, nullable=False),
    Column("listed", Boolean, nullable=False),
    Column("console", Boolean, nullable=False),
    Column("created_at", INSTANT, nullable=False),
    Column("expires_at", INSTANT),
    Column("revoked_at", INSTANT),
)

access_subjects = Table(
    "access_subjects",
    metadata,
    Column("id", NAME, primary_key=True),
    Column("position", POSITION, primary_key=True, autoincrement=False),
    Column("subject", NAME, nullable=False),
)

_k, _s = access_keys.c, access_subjects.c
_BY_ID = select(access_keys).where(_k.id == bindparam("id"))
_SUBJECTS = select(_s.subject).where(_s.id == bindparam("id")).order_by(_s.position)
_OURS = frozenset({Granted, Covered, Revoked, Erased})


class AccessKeys(Projection):
    """A key whose agent was erased keeps its row, with no digest to match."""

    name = "keys"
    tables = (access_keys, access_subjects)

    def apply(self, connection: Connection, tables: Tables, events: Sequence[Event]) -> None:
        keys, subjects = tables["access_keys"], tables["access_subjects"]
        for event in [event for event in events if type(event) in _OURS]:
            if isinstance(event, Granted):
                insert_rows(connection, keys, [_row(event)])
            elif isinstance(event, Covered) and event.content:
                insert_rows(connection, subjects, [(event.key, event.position, event.content["subject"])])
            elif isinstance(event, Revoked):
                connection.execute(keys.update().where(keys.c.id == event.key).values(revoked_at=event.recorded_at))
            elif isinstance(event, Erased):
                erased = keys.update().where(among(keys.c.position, event.positions))
                connection.execute(erased.values(agent=None, digest=None))
                connection.execute(subjects.delete().where(among(subjects.c.position, event.positions)))


def find_key(connection: Connection, key_id: str, now: Instant, digest: str | None = None) -> Key | None:
    """The key with this id, in any state. Given a `digest`, only if that is its own."""
    row = next(iter(fetch_rows(connection, _BY_ID, id=key_id)), None)
    if row is None or (digest is not None and not compare_digest(digest, row.digest or "")):
        return None
    return _key(connection, row, now)


def list_keys(connection: Connection, tenant: str | None, now: Instant) -> list[Key]:
    """Oldest first. With no tenant, those of all."""
    query = select(access_keys).order_by(_k.position)
    rows = connection.execute(query if tenant is None else query.where(_k.tenant == tenant)).all()
    return [_key(connection, row, now) for row in rows]


def _row(event: Granted) -> tuple[Any, ...]:
    content = event.content or {}
    identity = (event.key, event.position, event.tenant, content.get("agent"), content.get("digest"))
    terms = (" ".join(event.allow), " ".join(event.scopes), event.listed, event.console)
    return (*identity, *terms, event.recorded_at, event.expires_at, None)


def _key(connection: Connection, row: Row[*tuple[Any, ...]], now: Instant) -> Key:
    return Key(
        id=row.id,
        tenant=row.tenant,
        agent=row.agent,
        allow=row.allow.split(),
        scopes=row.scopes.split() or None,
        subjects=list(connection.scalars(_SUBJECTS, {"id": row.id})) if row.listed else None,
        console=row.console,
        created_at=moment_of(row.created_at),
        expires_at=row.expires_at and moment_of(row.expires_at),
        revoked_at=row.revoked_at and moment_of(row.revoked_at),
        state=_state(row, now),
    )


def _state(row: Row[*tuple[Any, ...]], now: Instant) -> Literal["active", "revoked", "expired", "erased"]:
    if row.revoked_at:
        return "revoked"
    if row.digest is None:
        return "erased"
    return "expired" if row.expires_at and row.expires_at <= now else "active"
