"""The vacuum that a removal owes, until its bytes have left the database's files."""

from contextlib import suppress

from sqlalchemy import inspect, select

from stilltrue.domain.errors import UnavailableError
from stilltrue.domain.events.removal import SCRUB
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.schema import chores
from stilltrue.infra.db.vacuum import vacuum
from stilltrue.projections.runner import owned

PATIENCE_SECONDS = 10.0
"""How long to wait for a reader that still sees the database as it was before the removal."""
_HOLDING_TEXT = (
    *("contents", "records", "rejects", "aliases", "vectors"),
    *("unread", "boundaries", "access_keys", "access_subjects"),
)


def scrub(database: Database, patience: float | None = None) -> bool:
    """Finish the removals committed so far. False if a reader is in the way: the work then stays owed."""
    with database.reading() as connection:
        owed = connection.scalar(select(chores.c.done_through).where(chores.c.name == SCRUB))
        if owed is None:
            return True
        trailing = connection.scalars(select(owned.c.name)).all() if inspect(connection).has_table(owned.name) else []
    if not vacuum(database, [*_HOLDING_TEXT, *trailing], PATIENCE_SECONDS if patience is None else patience):
        return False
    with database.writing() as connection:
        connection.execute(chores.delete().where(chores.c.name == SCRUB, chores.c.done_through == owed))
    return True


def scrub_if_free(database: Database) -> None:
    """Scrub, unless that means waiting, or the database cannot be written. The work then stays owed."""
    with suppress(UnavailableError):
        scrub(database, patience=0)
