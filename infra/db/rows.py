"""Moving rows in bulk, at the driver. Going through Core would cost more than the database does."""

from collections import namedtuple
from collections.abc import Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any, NamedTuple

from sqlalchemy import (
    Connection,
    Dialect,
    Select,
    Table,
)
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.exc import DBAPIError

_COPY_FROM_ROWS = 20


def insert_rows(connection: Connection, table: Table, rows: Sequence[tuple[Any, ...]]) -> None:
    """Insert tuples that are in the table's column order and already of the driver's types."""
    if not rows:
        return
    statement, copy = _inserts(table, connection.dialect)
    with _Cursor(connection) as cursor:
        if connection.dialect.name == "sqlite" or len(rows) < _COPY_FROM_ROWS:
            _run(cursor, statement, rows)
            return
        with cursor.copy(copy) as stream:
            for row in rows:
                stream.write_row(row)


def execute_many(connection: Connection, statement: str, rows: Sequence[tuple[Any, ...]]) -> None:
    """Run SQL with `?` for its parameters once for each row."""
    if rows:
        with _Cursor(connection) as cursor:
            _run(cursor, _marked(statement, connection.dialect), rows)


def fetch_rows(connection: Connection, query: Select[*tuple[Any, ...]], **parameters: Any) -> list[Any]:
    """The rows, as named tuples, of a query that is built once. It is compiled once too, and run at the driver."""
    statement, order, constants, senders, readers, row_type = _prepared(query, connection.dialect)
    values = constants | {name: send(parameters[name]) if send else parameters[name] for name, send in senders.items()}
    with _Cursor(connection) as cursor:
        cursor.execute(statement, values if order is None else [values[name] for name in order])
        rows: list[Any] = list(cursor.fetchall())
    if readers:
        rows = list(map(list, rows))
        for index, read in readers:
            for row in rows:
                row[index] = read(row[index])
    return list(map(tuple.__new__, repeat(row_type), rows))


def _marked(statement: str, dialect: Dialect) -> str:
    return statement if dialect.name == "sqlite" else statement.replace("?", "%s")


@lru_cache(maxsize=256)
def _inserts(table: Table, dialect: Dialect) -> tuple[str, str]:
    preparer = dialect.identifier_preparer
    into = f"{preparer.format_table(table)} ({', '.join(preparer.format_column(c) for c in table.columns)})"
    statement = f"INSERT INTO {into} VALUES ({', '.join('?' * len(table.columns))})"
    return _marked(statement, dialect), f"COPY {into} FROM STDIN"


class _Cursor:
    """The driver's own cursor, whose failures are raised as SQLAlchemy would raise them."""

    def __init__(self, connection: Connection) -> None:
        self._errors = connection.dialect.loaded_dbapi.Error
        self._cursor = connection.connection.cursor()

    def __enter__(self) -> DBAPICursor:
        return self._cursor

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self._cursor.close()
        if isinstance(error, self._errors):
            raise DBAPIError.instance(None, None, error, self._errors, hide_parameters=True) from None


def _run(cursor: DBAPICursor, statement: str, rows: Sequence[tuple[Any, ...]]) -> None:
    # For a single row, psycopg's pipeline costs more than it saves.
    if len(rows) == 1:
        cursor.execute(statement, rows[0])
    else:
        cursor.executemany(statement, rows)


class _Prepared(NamedTuple):
    statement: str
    order: Sequence[str] | None
    constants: dict[str, Any]
    senders: dict[str, Any]
    readers: list[tuple[int, Any]]
    row_type: Any


@lru_cache(maxsize=1024)
def _prepared(query: Select[*tuple[Any, ...]], dialect: Dialect) -> _Prepared:
    compiled = query.compile(dialect=dialect)
    sends = {
        name: bind.type.dialect_impl(dialect).bind_processor(dialect) for bind, name in compiled.bind_names.items()
    }
    senders = {name: sends[name] for bind, name in compiled.bind_names.items() if bind.required}
    whole = compiled.construct_expanded_state(dict.fromkeys(senders))
    constants = {
        name: send(value) if (send := sends.get(name)) else value
        for name, value in whole.parameters.items()
        if name not in senders
    }
    types = (column.type.dialect_impl(dialect) for column in query.selected_columns)
    readers = [(index, read) for index, one in enumerate(types) if (read := one.result_processor(dialect, None))]
    row_type = namedtuple("Row", query.selected_columns.keys(), rename=True)  # type: ignore[misc]
    return _Prepared(whole.statement, whole.positiontup, constants, senders, readers, row_type)
