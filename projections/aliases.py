"""Attribute names that a person has ruled to mean the same, for one subject."""

from collections.abc import Sequence

from sqlalchemy import Column, Connection, Index, MetaData, Table

from stilltrue.domain.events import Event
from stilltrue.domain.events.removal import Removal
from stilltrue.domain.events.review import Reopened, Settled
from stilltrue.infra.db.dialects import NAME, POSITION, among
from stilltrue.infra.db.rows import insert_rows
from stilltrue.projections.base import Projection, Tables

_NAMES = ("scope", "subject", "attribute", "canonical")

aliases = Table(
    "aliases",
    MetaData(),
    Column("position", POSITION, primary_key=True, autoincrement=False),
    Column("tenant", NAME, nullable=False),
    *(Column(name, NAME, nullable=False) for name in _NAMES),
    Index("aliases_by_subject", "tenant", "subject"),
)


class Aliases(Projection):
    name = "aliases"
    tables = (aliases,)

    def apply(self, connection: Connection, tables: Tables, events: Sequence[Event]) -> None:
        table = tables["aliases"]
        for event in events:
            if isinstance(event, Settled) and event.content and (alias := event.content.get("alias")):
                insert_rows(connection, table, [(event.position, event.tenant, *(alias[name] for name in _NAMES))])
            elif isinstance(event, Reopened):
                connection.execute(table.delete().where(table.c.position == event.settled))
            elif isinstance(event, Removal):
                connection.execute(table.delete().where(among(table.c.position, event.positions)))
