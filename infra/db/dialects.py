"""The types and expressions that are said differently to SQLite and to PostgreSQL."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

import orjson
from sqlalchemy import (
    BigInteger,
    BindParameter,
    Boolean,
    ColumnElement,
    Connection,
    DateTime,
    Dialect,
    Integer,
    Text,
    TextClause,
    TypeDecorator,
    bindparam,
)
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.schema import CreateIndex
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.sql.selectable import TableValuedAlias

from stilltrue.domain.instants import Instant, instant


class _Timestamp(TypeDecorator[Instant]):
    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> Instant | None:
        return None if value is None else instant(value)


class _Values(TypeDecorator[Any]):
    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return orjson.dumps(list(value)).decode()


class _Mapping(_Values):
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str:
        return orjson.dumps(value).decode()


INSTANT = Text().with_variant(_Timestamp(), "postgresql")
"""An `Instant` in Python and in SQLite, a `timestamptz` in PostgreSQL."""
POSITION = BigInteger().with_variant(Integer(), "sqlite")
NAME = Text().with_variant(Text(collation="C"), "postgresql")
"""Text that sorts by code point, whatever the server's locale."""
WITHOUT_ROWID: dict[str, Any] = {"sqlite_with_rowid": False}


class among(FunctionElement[bool]):
    """`column IN (...)` with the whole list as one parameter, so the statement is the same at any length."""

    inherit_cache = True
    type = Boolean()
    _is_implicitly_boolean = True

    def __init__(self, column: ColumnElement[Any], values: str | Sequence[Any] | set[Any]) -> None:
        """`values` is the list, or the name of a parameter that will hold it."""
        parameter: BindParameter[Any] = (
            bindparam(values, type_=_Values()) if isinstance(values, str) else bindparam(None, values, type_=_Values())
        )
        super().__init__(column, parameter)


class _Pairs(FunctionElement[Any]):
    name = "pairs"
    inherit_cache = True


class as_instant(FunctionElement[Instant]):
    """Text from a parameter, made comparable with an `INSTANT` column."""

    inherit_cache = True
    type = INSTANT


class as_bytes(FunctionElement[bytes]):
    """A text column as it is hashed. A driver's complaint about damaged text would quote it."""

    inherit_cache = True


def pairs(parameter: str) -> TableValuedAlias:
    """A dict parameter as a table of `key` and `value`."""
    return _Pairs(bindparam(parameter, type_=_Mapping())).table_valued("key", "value")


def _parts(element: FunctionElement[Any], compiler: SQLCompiler, options: Any) -> list[str]:
    return [compiler.process(clause, **options) for clause in element.clauses]


@compiles(among)
def _among(element: among, compiler: SQLCompiler, **options: Any) -> str:
    column, values = _parts(element, compiler, options)
    if compiler.dialect.name == "sqlite":
        return f"{column} IN (SELECT value FROM json_each({values}))"
    cast = "::bigint" if isinstance(next(iter(element.clauses)).type, Integer) else ""
    return f"{column} = ANY(ARRAY(SELECT json_array_elements_text({values}::json){cast}))"


@compiles(_Pairs)
def _pairs(element: _Pairs, compiler: SQLCompiler, **options: Any) -> str:
    [values] = _parts(element, compiler, options)
    return f"json_each({values})" if compiler.dialect.name == "sqlite" else f"json_each_text({values}::json)"


@compiles(as_instant)
def _as_instant(element: as_instant, compiler: SQLCompiler, **options: Any) -> str:
    [value] = _parts(element, compiler, options)
    return value if compiler.dialect.name == "sqlite" else f"{value}::timestamptz"


@compiles(as_bytes)
def _as_bytes(element: as_bytes, compiler: SQLCompiler, **options: Any) -> str:
    [text] = _parts(element, compiler, options)
    return f"CAST({text} AS BLOB)" if compiler.dialect.name == "sqlite" else f"convert_to({text}, 'UTF8')"


class _Only(TextClause):
    inherit_cache = True


def only(condition: str) -> dict[str, Any]:
    """The option that makes an index partial. Naming `postgresql_where` would load that dialect for SQLite too."""
    return {"sqlite_where": _Only(condition)}


@compiles(CreateIndex, "postgresql")
def _create_index(element: CreateIndex, compiler: Any, **options: Any) -> str:
    condition = element.element.kwargs.get("sqlite_where")
    statement: str = compiler.visit_create_index(element, **options)
    return f"{statement} WHERE {condition.text}" if isinstance(condition, _Only) else statement


def is_remote(connection: Connection) -> bool:
    """Whether each statement costs a round trip."""
    return connection.dialect.name != "sqlite"


def like_in_any_case(column: ColumnElement[str], dialect: Dialect) -> Callable[..., ColumnElement[bool]]:
    return column.like if dialect.name == "sqlite" else column.ilike


def now_sql(dialect: Dialect) -> str:
    """The database's clock, comparable with an `INSTANT` column."""
    return "strftime('%Y-%m-%dT%H:%M:%f999Z', 'now')" if dialect.name == "sqlite" else "statement_timestamp()"


def json_sql(dialect: Dialect, column: str) -> str:
    """A column of JSON text in the form that the database's JSON operators take."""
    return column if dialect.name == "sqlite" else f"{column}::jsonb"


def field_sql(dialect: Dialect, column: str, name: str, *, time: bool = False) -> str:
    """A field of a column of JSON text."""
    if dialect.name == "sqlite":
        return f"json_extract({column}, '$.{name}')"
    return f"({column}::jsonb ->> '{name}'){'::timestamptz' * time}"


def elements_sql(dialect: Dialect, column: str, name: str) -> str:
    """A table, with the column `value`, of the array in a field of a column of JSON text."""
    if dialect.name == "sqlite":
        return f"json_each({column}, '$.{name}')"
    return f"jsonb_array_elements_text({column}::jsonb -> '{name}')"


def unbound_sql(dialect: Dialect, table: str, column: str) -> str:
    """A column for a view. Named outright, PostgreSQL would not let `vacuum` retype it to drop its samples."""
    return f"{table}.{column}" if dialect.name == "sqlite" else f"(to_jsonb({table}) ->> '{column}')"
