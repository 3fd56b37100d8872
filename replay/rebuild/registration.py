"""Taking in a user's projection: checking its definition, and making its tables."""

import pkgutil
import re
from collections.abc import Sequence

from sqlalchemy import Connection, Integer, Table, inspect, select

from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.db import schema
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.tables import drop
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections.base import Projection
from stilltrue.projections.builtin import BUILT_IN
from stilltrue.projections.runner import SHADOW_PREFIX, enrol, event_column, owned
from stilltrue.replay.rebuild.catch_up import insist_on_no_newer, progress_rows

_NAME = re.compile("[a-z][a-z0-9_]{0,39}")
_NAME_RULE = "up to 40 lower-case letters, digits and underscores, starting with a letter"
_MADE_ON_FIRST_USE = ("vectors", owned.name)


def load_projection(reference: str) -> Projection:
    """The projection that `module:Class` names."""
    try:
        found = pkgutil.resolve_name(reference)
        projection = found() if isinstance(found, type) and issubclass(found, Projection) else found
    except Exception as error:
        raise StilltrueError(
            f"cannot load the projection `{reference}`: {type(error).__name__}: {error}. "
            "Expected module:Class, with the module installed or on PYTHONPATH"
        ) from error
    return checked(projection)


def checked(projection: object) -> Projection:
    if not isinstance(projection, Projection):
        raise StilltrueError("expected an instance of a subclass of stilltrue.Projection")
    name, tables = getattr(projection, "name", None), getattr(projection, "tables", None)
    if not (isinstance(name, str) and _NAME.fullmatch(name)):
        raise StilltrueError(f"{type(projection).__name__} needs a `name` of {_NAME_RULE}")
    if name in (built_in.name for built_in in BUILT_IN):
        raise StilltrueError(f"`{name}` is the name of a built-in projection: choose another")
    if not (isinstance(projection.version, int) and 0 < projection.version < 2**31):
        raise StilltrueError(f"the `version` of the projection `{name}` must be a whole number from 1")
    if not (isinstance(tables, list | tuple) and tables and all(isinstance(table, Table) for table in tables)):
        raise StilltrueError(f"the projection `{name}` needs `tables`, a list of SQLAlchemy tables")
    for table in tables:
        if fault := _fault(table):
            raise StilltrueError(f"the table `{table.name}` of the projection `{name}` {fault}")
    return projection


def install(database: Database, projection: Projection) -> None:
    """Make the empty tables of a projection that is new to this ledger, and make sure that its names are its own."""
    with database.writing() as connection:
        read_head(connection, lock=True)
        owned.create(connection, checkfirst=True)
        inspector = inspect(connection)
        owners = dict.fromkeys(map(str.lower, inspector.get_table_names() + inspector.get_view_names()), "")
        owners |= {row.name: row.projection for row in connection.execute(select(owned))}
        for table in projection.tables:
            if owners.get(table.name, projection.name) != projection.name:
                raise StilltrueError(
                    f"the database already has a table `{table.name}` that is not the projection "
                    f"`{projection.name}`'s: give yours another name"
                )
        if not progress_rows(connection, [projection.name]):
            drop(connection, [name for name, owner in owners.items() if owner == projection.name])
            for table in projection.tables:
                table.create(connection, checkfirst=True)
            enrol(connection, projection.name, projection.version, projection.tables)


def is_current(connection: Connection, projection: Projection) -> bool:
    """Whether the live tables are this version's, and fit to be carried on."""
    p = schema.projections.c
    query = select(owned, p.version).join(schema.projections, p.name == owned.c.projection)
    rows = connection.execute(query.where(p.name == projection.name)).all()
    insist_on_no_newer(connection, projection)
    wanted = {(table.name, event_column(table), projection.version, False) for table in projection.tables}
    return {(row.name, row.event_column, row.version, row.stale) for row in rows} == wanted


def _fault(table: Table) -> str | None:
    if not _NAME.fullmatch(table.name) or table.schema:
        return f"needs a name of {_NAME_RULE}, and no schema"
    if table.name in _MADE_ON_FIRST_USE or table.name.startswith((SHADOW_PREFIX, "replayed_", "sqlite_")):
        return "has a name that the ledger keeps for itself"
    if not table.primary_key.columns:
        return "needs a primary key, by which a check names its rows"
    if table.foreign_keys:
        return "has a foreign key, which would keep it from being rebuilt or erased on its own"
    if (name := event_column(table)) and not any(c.name == name and isinstance(c.type, Integer) for c in table.columns):
        return f"marks `{name}` as its event's position, so that column must hold integers"
    return None


def chosen(names: Sequence[str], own: Sequence[Projection]) -> list[Projection]:
    """The projections with these names, or with none given, all."""
    known = {projection.name: projection for projection in (*BUILT_IN, *own)}
    for name in names:
        if name not in known:
            raise StilltrueError(
                f"there is no projection `{name}` here, only {', '.join(known)}. "
                "One of your own has to be named in the setting `projections`"
            )
    return [projection for name, projection in known.items() if name in names or not names]
