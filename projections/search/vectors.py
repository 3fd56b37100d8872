"""Stored vectors. They can be turned back into text, so they go wherever their record's content goes."""

from collections.abc import Collection, Mapping

from sqlalchemy import Column, Connection, LargeBinary, MetaData, Table, bindparam, select

from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.dialects import NAME, POSITION, among
from stilltrue.infra.db.rows import fetch_rows, insert_rows
from stilltrue.infra.db.tables import has_table
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections.records import records

PATIENCE_MS = 500

vectors = Table(
    "vectors",
    MetaData(),
    Column("position", POSITION, primary_key=True, autoincrement=False),
    Column("model", NAME, primary_key=True),
    Column("vector", LargeBinary, nullable=False),
)


_STORED = select(vectors.c.position, vectors.c.vector).where(
    vectors.c.model == bindparam("model"), among(vectors.c.position, "positions")
)


def exists(connection: Connection) -> bool:
    """The table is made by the first `save`."""
    return has_table(connection, vectors.name)


def stored(connection: Connection, model: str, positions: Collection[int]) -> dict[int, bytes]:
    """The vectors that these rows of `records` have."""
    if not positions or not exists(connection):
        return {}
    return dict(fetch_rows(connection, _STORED, model=model, positions=positions))


def save(database: Database, model: str, made: Mapping[int, bytes]) -> bool:
    """Keep vectors, by position. False if the database is busy or read-only, which must not fail a read."""
    try:
        with database.briefly_writing(PATIENCE_MS) as connection:
            read_head(connection, lock=True)
            vectors.create(connection, checkfirst=True)
            # Checked under the ledger's lock, since an erasure may have come between the reading and now.
            intact = select(records.c.position).where(
                among(records.c.position, list(made)), records.c.fact.is_not(None)
            )
            new = set(connection.scalars(intact)) - stored(connection, model, made).keys()
            insert_rows(connection, vectors, [(position, model, made[position]) for position in sorted(new)])
    except StilltrueError:
        return False
    return True


def forget(connection: Connection, positions: Collection[int]) -> None:
    """Delete the vectors of these rows of `records`, of every model."""
    if positions and exists(connection):
        connection.execute(vectors.delete().where(among(vectors.c.position, list(positions))))


def discard(connection: Connection) -> None:
    """Delete every vector."""
    if exists(connection):
        connection.execute(vectors.delete())
