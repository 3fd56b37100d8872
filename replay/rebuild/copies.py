"""Making and dropping the tables that a replay fills."""

import secrets
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, Table

from stilltrue.domain.events import Event
from stilltrue.domain.events.changes import Quarantined
from stilltrue.projections.base import Projection, Tables
from stilltrue.projections.builtin import BUILT_IN, apply_built_in


def is_built_in(projection: Projection) -> bool:
    return projection in BUILT_IN


def feed(connection: Connection, projection: Projection, tables: Tables, events: Sequence[Event]) -> None:
    """Apply events. What is in quarantine is served to no one, so a user's projection does not get its content."""
    if is_built_in(projection):
        apply_built_in(connection, projection, tables, events)
    elif events:
        shown = [e.model_copy(update={"content": None}) if isinstance(e, Quarantined) else e for e in events]
        projection.apply(connection, tables, shown)


def create_copies(connection: Connection, tables: Iterable[Table]) -> None:
    # Index names are unique in a database and outlive a table's renaming, and SQLite cannot change them.
    mark = secrets.token_hex(4)
    for table in tables:
        for constraint in table.constraints:
            constraint.name = None
        for number, index in enumerate(table.indexes):
            index.name = f"{str(index.name)[:48]}_{mark}{number}"  # type: ignore[assignment]
        table.create(connection, checkfirst=True)
