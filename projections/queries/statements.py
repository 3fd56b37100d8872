"""The statements behind `Reader`. Building costs more than running, so each shape of question is built once."""

from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypeAlias

from sqlalchemy import BigInteger, ColumnElement, Select, and_, bindparam, or_, select, union_all

from stilltrue.domain.grants import Grant
from stilltrue.domain.memory import Selection
from stilltrue.domain.review import LAPSE, RIVALRIES, UNREAD
from stilltrue.infra.db.dialects import among
from stilltrue.projections.flags import flags
from stilltrue.projections.queries.selection import claims_of, holding, memories_of
from stilltrue.projections.records import mentions, records
from stilltrue.projections.timeline import placements

Query: TypeAlias = Select[*tuple[Any, ...]]

PARAMETERS = ("tenant", "scope", "subject", "attribute", "known_at", "agent")

_r, _p, _f, _m = records.c, placements.c, flags.c, mentions.c
MEMORY_COLUMNS = (
    *(_r.id, _r.type, _r.target, _r.scope, _r.subject, _r.attribute, _r.fact, _r.source, _r.agent, _r.thread),
    *(_r.speaker, _r.details, _r.derived_from, _r.recorded_at, _r.resolution, _r.many),
    *(_p.kind, _p.valid_from, _p.valid_until, _p.ending, _p.successor, _p.struck_by, _p.restated, _p.event),
)
_DISPUTES = (_f.reason != UNREAD, _f.reason != LAPSE)
# Of memories that start together, one that was superseded on the spot comes first.
_BY_TIME = (_p.valid_from, _p.valid_until.is_distinct_from(_p.valid_from), _r.time, _r.id)


class Shape(NamedTuple):
    """What decides a selection's SQL: which `PARAMETERS` it gives, and the rest of it."""

    given: tuple[str, ...]
    rest: Selection


def shape_of(selection: Selection) -> Shape:
    grant = Grant(scopes=selection.grant.scopes, subjects=selection.grant.subjects)
    # Turns are searched only in their own scope, so that one name is a part of the shape.
    episode = selection.scope == "episode"
    given = [name for name in PARAMETERS if getattr(selection, name) is not None and (name != "scope" or not episode)]
    rest = Selection(
        scope="episode" if episode else None, grant=grant, subjects=selection.subjects, kinds=selection.kinds
    )
    return Shape(tuple(given), rest)


def marked(shape: Shape) -> Selection:
    """A selection with parameters in place of its values."""
    marks: dict[str, Any] = {name: bindparam(name) for name in shape.given}
    return replace(shape.rest, **marks)


def parameters_of(selection: Selection) -> dict[str, Any]:
    return {name: getattr(selection, name) for name in PARAMETERS}


class Statements:
    """Each takes `PARAMETERS`, and `valid_at` or `ids` as it needs them."""

    def __init__(self, shape: Shape) -> None:
        self._asked = marked(shape)

    @cached_property
    def holding(self) -> Query:
        valid_at: Any = bindparam("valid_at")
        order = (_r.scope, _r.subject, _r.attribute.nulls_last(), *_BY_TIME)
        return memories_of(self._asked, *MEMORY_COLUMNS).where(holding(valid_at)).order_by(*order)

    @cached_property
    def history(self) -> Query:
        return memories_of(self._asked, *MEMORY_COLUMNS).order_by(*_BY_TIME)

    @cached_property
    def named(self) -> Query:
        return claims_of(self._asked, *MEMORY_COLUMNS).where(among(_r.id, "ids"), _p.memory == _p.id)

    @cached_property
    def heads(self) -> Query:
        return claims_of(self._asked, _r.id, _p.memory).where(among(_r.id, "ids"), _p.memory.is_not(None))

    @cached_property
    def restatements(self) -> Query:
        query = claims_of(self._asked, _p.memory, _r.id, _r.source, _r.details, _r.derived_from, _p.struck_by, _p.event)
        query = query.where(_p.tenant == self._asked.tenant, among(_p.memory, "ids"), _p.memory != _p.id)
        return query.order_by(_r.valid_from, _r.time, _r.id)

    @cached_property
    def predecessors(self) -> Query:
        query = claims_of(self._asked, _p.successor, _p.id).order_by(*_BY_TIME)
        return query.where(_p.tenant == self._asked.tenant, among(_p.successor, "ids"), _p.successor.is_not(None))

    @cached_property
    def review_items(self) -> Query:
        """The items that `ids` are in, and those of the quarantined records that mention a name in `disputes`."""
        its = select(_f.id.label("name"), _f.item).where(self._open, among(_f.id, "ids"), *_DISPUTES)
        held = select(_m.name, _f.item).join_from(mentions, flags, (_f.tenant == _m.tenant) & (_f.id == _m.id))
        held = held.where(_m.tenant == self._asked.tenant, among(_m.name, "disputes"), _f.reason == "quarantine")
        both = union_all(its, held.where(self._open)).subquery()
        return select(both).order_by(both.c.item.desc())

    @cached_property
    def sides(self) -> Query:
        """The memories that are disputed with one another in the items `ids`."""
        query = claims_of(self._asked, _f.item, _p.memory).join(flags, (_f.tenant == _r.tenant) & (_f.id == _r.id))
        query = query.where(self._open, among(_f.item, "ids"), _f.reason.in_(RIVALRIES), _p.memory.is_not(None))
        return query.order_by(*_BY_TIME)

    @property
    def _open(self) -> ColumnElement[bool]:
        known_at, ours = self._asked.known_at, _f.tenant == self._asked.tenant
        if known_at is None:
            return and_(ours, _f.closed_at.is_(None))
        return and_(ours, _f.flagged_at <= known_at, or_(_f.closed_at.is_(None), _f.closed_at > known_at))


_built = lru_cache(maxsize=256)(Statements)


def statements_for(selection: Selection) -> Statements:
    shape = shape_of(selection)
    if selection.subjects or selection.kinds:
        shape = shape._replace(rest=replace(shape.rest, subjects=(), kinds=()))
    return _built(shape)


@lru_cache(maxsize=256)
def paged(query: Query) -> Query:
    return query.offset(bindparam("offset", type_=BigInteger)).limit(bindparam("limit", type_=BigInteger))
