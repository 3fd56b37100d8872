"""Taking removed content out of everything that holds it."""

from sqlalchemy import Connection

from stilltrue.domain.events.removal import SCRUB, Removal
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.rows import execute_many
from stilltrue.infra.db.schema import contents
from stilltrue.projections import runner
from stilltrue.projections.search import vectors

_OWE = (
    "INSERT INTO chores (name, done_through) VALUES (?, ?) "
    "ON CONFLICT (name) DO UPDATE SET done_through = excluded.done_through"
)


def delete_content(connection: Connection, removal: Removal) -> None:
    """In the transaction that stores the event. It also notes that the files are owed a scrub."""
    connection.execute(contents.delete().where(among(contents.c.position, removal.positions)))
    runner.forget(connection, removal)
    vectors.forget(connection, removal.positions)
    if removal.positions:
        execute_many(connection, _OWE, [(SCRUB, removal.position)])
