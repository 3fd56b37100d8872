"""Moving rows in bulk, at the driver. Going through Core would cost more than the database does."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, TypeAlias

from sqlalchemy import (
    Connection,
    Dialect,
    Select,
    Table,
)
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.exc import DBAPIError
from sqlalchemy.sql.compiler import SQLCompiler

_COPY_FROM_ROWS = 20
_Convert: TypeAlias = Callable[[Any], Any]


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


def fetch_rows(connection: Connection, query: Select[*tuple[Any, ...]], **parameters: Any) -> list[Sequence[Any]]:
    """The rows of a query that is built once and run for every write. It is compiled once, and run at the driver."""
    compiled, constants, senders, readers = _prepared(query, connection.dialect)
    values = constants | {name: send(parameters[name]) for name, send in senders.items()}
    with _Cursor(connection) as cursor:
        order = compiled.positiontup
        cursor.execute(compiled.string, values if order is None else [values[name] for name in order])
        rows: list[Any] = list(cursor.fetchall())
    if readers:
        rows = list(map(list, rows))
        for index, read in readers:
            for row in rows:
                row[index] = read(row[index])
    return rows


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


@lru_cache(maxsize=64)
def _prepared(
    query: Select[*tuple[Any, ...]], dialect: Dialect
) -> tuple[SQLCompiler, dict[str, Any], dict[str, _Convert], list[tuple[int, Any]]]:
    compiled = query.compile(dialect=dialect)
    constants, senders = {}, {}
    for bind, name in compiled.bind_names.items():
        if bind.required:
            senders[name] = bind.type.dialect_impl(dialect).bind_processor(dialect) or (lambda value: value)
        else:
            constants[name] = bind.value
    types = (column.type.dialect_impl(dialect) for column in query.selected_columns)
    readers = [(index, read) for index, one in enumerate(types) if (read := one.result_processor(dialect, None))]
    return compiled, constants, senders, readers
