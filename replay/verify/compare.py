"""Where a live table differs from its replayed copy. The database does the work, so memory stays flat."""

from typing import Any

from sqlalchemy import JSON, ColumnElement, Connection, Select, Table, Text, and_, cast, func, inspect, or_, select

from stilltrue.projections.runner import event_column
from stilltrue.replay.verify.report import LISTED, Findings, Problem


def same_key(one: Table, other: Table) -> ColumnElement[bool]:
    return and_(*(column == other.c[column.key] for column in one.primary_key))


def unlike(one: Table, other: Table) -> dict[str, ColumnElement[bool]]:
    """For each column, whether two rows differ in it."""
    return {c.name: _comparable(c).is_distinct_from(_comparable(other.c[c.key])) for c in one.columns}


def compare(connection: Connection, live: Table, replayed: Table, findings: Findings) -> bool:
    """Whether the two hold the same rows. Those that differ are named by their keys."""
    if fault := _misshapen(connection, live):
        findings.add(Problem("projection", fault, table=live.name))
        return False
    differs = unlike(replayed, live)
    absent = next(iter(live.primary_key)).is_(None)
    pairs = replayed.outerjoin(live, same_key(replayed, live))
    wrong = select(*replayed.primary_key, absent, *differs.values()).select_from(pairs).where(or_(*differs.values()))
    problems, count = _named(connection, wrong, replayed, live.name, list(differs))
    if count or _rows(connection, live) != _rows(connection, replayed):
        pairs = live.outerjoin(replayed, same_key(replayed, live))
        extra = select(*live.primary_key).select_from(pairs).where(next(iter(replayed.primary_key)).is_(None))
        more, surplus = _named(connection, extra, live, live.name, [])
        problems, count = problems + more, count + surplus
        if not count:
            problems, count = [Problem("projection", "it holds some rows twice", table=live.name)], 1
    for problem in sorted(problems, key=lambda one: one.position or 0):
        findings.add(problem)
    findings.unlisted += count - len(problems)
    return not count


def _named(
    connection: Connection, query: Select[*tuple[Any, ...]], of: Table, table: str, columns: list[str]
) -> tuple[list[Problem], int]:
    """The first rows of a query for keys, and how many there are. With `columns`, it also says which of them differ."""
    keys = [column.name for column in of.primary_key]
    source = next((c for c in of.columns if c.name == (event_column(of) or "position")), None)
    ordered = query.order_by(*of.primary_key) if source is None else query.add_columns(source).order_by(source)
    problems = []
    for row in connection.execute(ordered.limit(LISTED)).all():
        message = "the log accounts for no such row"
        if columns:
            absent, *differing = row[len(keys) :]
            changed = ", ".join(name for name, differs in zip(columns, differing, strict=False) if differs)
            message = "the row is missing" if absent else f"the row differs from the log in {changed}"
        position = row[-1] if source is not None and isinstance(row[-1], int) else None
        key = {name: value if isinstance(value, int) else str(value) for name, value in zip(keys, row, strict=False)}
        problems.append(Problem("projection", message, position, table, key))
    if len(problems) < LISTED:
        return problems, len(problems)
    return problems, connection.execute(query.with_only_columns(func.count())).scalar_one()


def _misshapen(connection: Connection, live: Table) -> str | None:
    inspector = inspect(connection)
    if live.name not in inspector.get_table_names():
        return "the table is missing"
    if [column["name"] for column in inspector.get_columns(live.name)] != [column.name for column in live.columns]:
        return "the table does not have the projection's columns"
    return None


def _rows(connection: Connection, table: Table) -> int:
    return connection.execute(select(func.count()).select_from(table)).scalar_one()


def _comparable(column: ColumnElement[Any]) -> ColumnElement[Any]:
    return cast(column, Text) if isinstance(column.type, JSON) else column
