"""Dropping, swapping and checking whole tables."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection, Engine, Table, Text, bindparam, cast, column, func, inspect, select, table, true

from stilltrue.infra.db.dialects import INSTANT
from stilltrue.infra.db.rows import fetch_rows

_NOT_A_TIME = (
    "{0} < '0001' OR substr({0}, 20) NOT GLOB '.[0-9][0-9][0-9][0-9][0-9][0-9]Z' "
    "OR coalesce(strftime('%Y-%m-%dT%H:%M:%S', substr({0}, 1, 19), '+0 days'), '?') != substr({0}, 1, 19)"
)


_NAME: Any = bindparam("name")
_IN_SQLITE: Any = select(column("name")).select_from(table("sqlite_master")).where(column("name") == _NAME)
_IN_POSTGRES = select(true()).where(func.to_regclass(cast(_NAME, Text)).is_not(None))


def has_table(connection: Connection, name: str) -> bool:
    """Quicker than reflection, for a look before each read."""
    return bool(fetch_rows(connection, _IN_SQLITE if connection.dialect.name == "sqlite" else _IN_POSTGRES, name=name))


def drop(connection: Connection, names: Iterable[str]) -> None:
    """Drop whatever has these names, table or view, in this order."""
    inspector = inspect(connection)
    kinds = dict.fromkeys(inspector.get_table_names(), "TABLE") | dict.fromkeys(inspector.get_view_names(), "VIEW")
    for name in names:
        if name in kinds:
            connection.exec_driver_sql(f"DROP {kinds[name]} {_quoted(connection, name)}")


def _quoted(connection: Connection, name: str) -> str:
    return connection.dialect.identifier_preparer.quote(name)


def swaps_safely(bind: Connection | Engine) -> bool:
    """SQLite's readers keep the schema of their snapshot.

    PostgreSQL's would see the new table through their old one, with rows missing, and a swap loses its grants.
    """
    return bind.dialect.name == "sqlite"


def swap(connection: Connection, live: str, shadow: str, views: Sequence[str]) -> None:
    """Put one table in another's place. The `views` on it may be dropped."""
    rename = f"ALTER TABLE {_quoted(connection, shadow)} RENAME TO {_quoted(connection, live)}"
    if connection.dialect.name == "sqlite":
        drop(connection, [live])
        with _views_ignored(connection):
            connection.exec_driver_sql(rename)
    else:
        drop(connection, [*reversed(views), live])
        connection.exec_driver_sql(rename)


def temporary_schema(connection: Connection) -> str:
    if connection.dialect.name != "sqlite":
        return "pg_temp"
    connection.exec_driver_sql("PRAGMA temp.cache_size = -64000")
    return "temp"


def has_damaged_pages(connection: Connection) -> bool:
    return (
        connection.dialect.name == "sqlite"
        and connection.exec_driver_sql("PRAGMA main.integrity_check(1)").scalar() != "ok"
    )


def holds_bad_time(connection: Connection, table: Table, after: int = 0) -> bool:
    """PostgreSQL refuses a time that is none. SQLite would store it, and every read of that row would fail."""
    bad = " OR ".join(_NOT_A_TIME.format(column.name) for column in table.columns if column.type is INSTANT)
    since = next((f"{name} > {after:d} AND" for name in ("event", "position") if name in table.c), "")
    query = f"SELECT 1 FROM {table.name} WHERE {since} ({bad})"
    return bool(connection.dialect.name == "sqlite" and bad and connection.exec_driver_sql(query).first())


def same_shape(connection: Connection, live: Table, shadow: Table) -> bool:
    inspector = inspect(connection)

    def shape(name: str) -> Any:
        columns = [(c["name"], repr(c["type"]), c["nullable"]) for c in inspector.get_columns(name)]
        unique = sorted(repr(i["column_names"]) for i in inspector.get_indexes(name) if i["unique"])
        return columns, inspector.get_pk_constraint(name)["constrained_columns"], unique

    present = inspector.get_table_names()
    return live.name in present and shadow.name in present and bool(shape(live.name) == shape(shadow.name))


@contextmanager
def _views_ignored(connection: Connection) -> Iterator[None]:
    """SQLite otherwise refuses to rename anything while a view names a table that was just dropped."""
    connection.exec_driver_sql("PRAGMA legacy_alter_table = ON")
    try:
        yield
    finally:
        connection.exec_driver_sql("PRAGMA legacy_alter_table = OFF")
