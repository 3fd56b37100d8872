"""A tenant's policy and holds, read from their few events."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeVar, cast

from sqlalchemy import Connection, bindparam, func, select

from stilltrue.domain.events.base import WHOLE_LEDGER, Event
from stilltrue.domain.events.governance import HoldPlaced, HoldReleased, PolicySet
from stilltrue.domain.holds import Hold
from stilltrue.domain.policy import Policy, in_force
from stilltrue.domain.records import SCOPES
from stilltrue.infra.db.rows import fetch_rows
from stilltrue.infra.db.schema import contents, events
from stilltrue.infra.eventstore.encoding import decode
from stilltrue.projections.records import index_name, mentions

E = TypeVar("E", bound=Event)

_INDEXED = (
    select(events.c.state, contents.c.body)
    .select_from(mentions)
    .join(events, events.c.position == mentions.c.position)
    .outerjoin(contents, contents.c.position == mentions.c.position)
    .where(mentions.c.tenant == bindparam("tenant"), mentions.c.name == bindparam("name"))
    .order_by(mentions.c.position)
)


def indexed_events(connection: Connection, tenant: str, event_type: type[E]) -> list[E]:
    rows = fetch_rows(connection, _INDEXED, tenant=tenant, name=index_name(event_type))
    return [cast("E", decode(state, body)) for state, body in rows]


def statements(connection: Connection, tenant: str) -> list[dict[str, Any]]:
    return [event.terms for event in indexed_events(connection, tenant, PolicySet)]


def policy_of(connection: Connection, tenant: str, unrecorded: Iterable[Mapping[str, Any]] = ()) -> Policy:
    """What is stated for the tenant, over what is stated for the whole ledger or is about to be."""
    return in_force([*statements(connection, WHOLE_LEDGER), *unrecorded, *statements(connection, tenant)])


def insist_on_scope(connection: Connection, tenant: str, scope: str | None) -> None:
    if scope and scope not in SCOPES:
        policy_of(connection, tenant).insist_on(scope)


def holds_of(connection: Connection, tenant: str) -> list[Hold]:
    """Oldest first, released ones included."""
    placed = indexed_events(connection, tenant, HoldPlaced)
    released = {one.placed: one for one in indexed_events(connection, tenant, HoldReleased)} if placed else {}
    return [Hold.of(event, released.get(event.position)) for event in placed]


def standing_holds(connection: Connection, tenant: str) -> list[Hold]:
    return [hold for hold in holds_of(connection, tenant) if hold.released_at is None]


def tenants_of(connection: Connection) -> list[str]:
    """Every tenant that has an event. Each costs one step of the index."""
    found, after = [], select(func.min(events.c.stream)).where(events.c.stream > bindparam("last"))
    last = WHOLE_LEDGER
    while last := connection.scalar(after, {"last": last}) or "":
        found.append(last)
    return found
