"""The log, and how the ledger stands."""

from collections.abc import Iterator
from typing import cast

from stilltrue.api.access import Access
from stilltrue.api.arguments import MOST, named
from stilltrue.domain.events import Event
from stilltrue.domain.events.changes import Quarantined
from stilltrue.domain.instants import Instant
from stilltrue.projections.queries.status import Reject, Standing, refusals, standing


def events(
    access: Access, after: int = 0, *, tenant: str | None = None, agent: str | None = None, follow: bool = False
) -> Iterator[Event]:
    """The log after a position. With `follow`, it waits for more. Quarantined content is left out."""
    tenant = access.whole_tenant(tenant)
    log, agent, after = access.parts.log, named("agent", agent), min(after, MOST)
    if follow:
        events: Iterator[Event] = map(log.mapper.to_domain_event, log.recorder.subscribe(after))
    else:
        events = log.stream(tenant, after) if tenant else (event for page in log.pages(after) for event in page)
    return (
        event.model_copy(update={"content": None}) if isinstance(event, Quarantined) else event
        for event in events
        if tenant in (None, event.tenant) and (agent is None or agent == _agent_of(event))
    )


def status(access: Access, *, tenant: str | None = None) -> Standing:
    """The head of the log, counts, and Kafka offsets."""
    tenant = access.whole_tenant(tenant)
    with access.parts.database.reading() as connection:
        return standing(connection, tenant, access.parts.now())


def rejects(
    access: Access, after: int = 0, *, tenant: str | None = None, newest_first: bool = False
) -> Iterator[Reject]:
    """What was refused, where it came from, and why."""
    tenant = access.whole_tenant(tenant)
    with access.parts.database.reading() as connection:
        yield from refusals(connection, tenant, min(after, MOST), newest_first)


def last_recorded(access: Access) -> Instant:
    """The recorded time of the last event. Whatever is written from now on is recorded later."""
    return access.parts.log.head().recorded_at


def _agent_of(event: Event) -> str | None:
    """Who published a record, or was served."""
    content = event.content or {}
    return cast("str | None", content.get("record", content).get("agent"))
