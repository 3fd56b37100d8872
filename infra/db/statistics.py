"""Keeping PostgreSQL's planner from taking "all of one tenant" for a handful of rows.

Where it does, it reads the whole tenant for each look-up, or for each row of a join. It thinks so of a table that
has no statistics yet, and of a tenant that has arrived since they were gathered.
"""

from typing import Any

from sqlalchemy import BindParameter, ColumnElement, Connection, Text, TypeDecorator, select

_TABLES = "SELECT string_agg(to_regclass(name)::text, ', ') FROM unnest(%s::text[]) AS name"
_GROWING = ["events", "contents", "records", "placements", "mentions", "flags", "rejects", "bars", "aliases"]


class _Unseen(TypeDecorator[str]):
    impl = Text(collation="C")
    cache_ok = True

    def bind_expression(self, bindparam: BindParameter[str]) -> ColumnElement[Any]:
        return select(bindparam).scalar_subquery()


TENANT = Text().with_variant(_Unseen(), "postgresql")
"""A `NAME` whose value the planner is not shown, so that it plans for a tenant of average size."""


def keep_statistics(connection: Connection, before: int, after: int) -> None:
    """Call it when the log has grown between these positions. Autovacuum comes a minute too late for a new ledger."""
    if connection.dialect.name == "postgresql" and before.bit_length() < after.bit_length():
        tables = connection.exec_driver_sql(_TABLES, (_GROWING,)).scalar_one()
        connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {tables}")
