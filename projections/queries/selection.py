"""A selection as SQL conditions."""

from typing import Any

from sqlalchemy import ColumnElement, FromClause, Select, and_, func, literal, or_, select

from stilltrue.domain.instants import Instant
from stilltrue.domain.memory import Selection
from stilltrue.projections.flags import flags
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements

_held = flags.alias("held")
# A record that was screened again had a placement until then, and is served to no one all the same.
_IN_QUARANTINE = (
    select(_held.c.id)
    .where(_held.c.tenant == placements.c.tenant, _held.c.id == placements.c.id)
    .where(_held.c.reason == "quarantine", _held.c.closed_at.is_(None))
    .exists()
)


def within(selection: Selection, table: FromClause = records) -> ColumnElement[bool]:
    """The rows of `records` that the caller may see at all."""
    return and_(_granted(selection, table), table.c.removed.is_(None))


def _granted(selection: Selection, table: FromClause = records) -> ColumnElement[bool]:
    conditions = [table.c.tenant == selection.tenant]
    if selection.grant.scopes:
        conditions.append(table.c.scope.in_(selection.grant.scopes))
    if selection.grant.subjects:
        conditions.append(table.c.subject.in_(selection.grant.subjects))
    return and_(*conditions)


def filtered(selection: Selection) -> ColumnElement[bool]:
    """The rows of `records` that the caller may see and has asked for."""
    # A removed row has no subject. Not asking twice lets SQLite pass over a subject's old claims without reading them.
    conditions = [within(selection) if selection.subject is None else _granted(selection)]
    if selection.scope is not None:
        conditions.append(records.c.scope == selection.scope)
    if selection.subject is not None:
        conditions.append(records.c.subject == selection.subject)
    if selection.subjects:
        conditions.append(records.c.subject.in_(selection.subjects))
    if selection.kinds:
        conditions.append(records.c.kind.in_(selection.kinds))
    if selection.agent is not None:
        conditions.append(records.c.agent == selection.agent)
    if selection.attribute is not None:
        conditions.append(func.replace(records.c.attribute, "_", "") == selection.attribute)
    return and_(*conditions)


def believed(known_at: Instant | None) -> ColumnElement[bool]:
    """The placements in force at a recorded time, or now."""
    p = placements.c
    if known_at is None:
        return p.recorded_until.is_(None)
    return and_(p.recorded_from <= known_at, or_(p.recorded_until.is_(None), p.recorded_until > known_at))


def holding(valid_at: Instant) -> ColumnElement[bool]:
    """The memories that hold at a valid time."""
    p = placements.c
    return and_(p.struck_by.is_(None), p.valid_from <= valid_at, or_(p.valid_until.is_(None), p.valid_until > valid_at))


IS_UNRESOLVED = (
    records.c.resolution == literal("unresolved", literal_execute=True),
    placements.c.position == records.c.position,
    placements.c.recorded_until.is_(None),
    placements.c.memory == placements.c.id,
    placements.c.struck_by.is_(None),
)
"""The memories that have yet to be compared with the others of their subject."""


def claims_of(selection: Selection, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Every claim that the caller may see, with its placement at the selection's recorded time. No filter applies."""
    return _placed(selection, columns).where(within(selection))


def memories_of(selection: Selection, *columns: Any) -> Select[*tuple[Any, ...]]:
    """Every selected memory as known at the selection's recorded time, whether or not it holds."""
    return _placed(selection, columns).where(filtered(selection), placements.c.memory == placements.c.id)


def _placed(selection: Selection, columns: tuple[Any, ...]) -> Select[*tuple[Any, ...]]:
    joined = records.join(placements, placements.c.position == records.c.position)
    query = select(*columns).select_from(joined).where(believed(selection.known_at))
    return query if selection.known_at is None else query.where(~_IN_QUARANTINE)
