"""The log as an `eventsourcing` application: every write goes through its event store."""

from collections.abc import Collection, Iterator, Sequence
from typing import cast

from eventsourcing.application import Application
from eventsourcing.utils import Environment, EnvType
from sqlalchemy import Connection, select

from stilltrue.domain.events import Event
from stilltrue.domain.names import KeyedHasher
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.schema import contents, events, head
from stilltrue.infra.eventstore.encoding import decode
from stilltrue.infra.eventstore.head import Head, read_head
from stilltrue.infra.eventstore.mapper import EventMapper, OrjsonTranscoder
from stilltrue.infra.eventstore.recorder import PAGE, Recorder

_AT = (
    select(events.c.state, contents.c.body)
    .outerjoin(contents, contents.c.position == events.c.position)
    .where(among(events.c.position, "positions"))
    .order_by(events.c.position)
)


class Log(Application[str]):
    """Each tenant is a stream, and an event's version in it is its position in the whole log."""

    log_section_size = PAGE
    recorder: Recorder
    mapper: EventMapper

    def __init__(self, database: Database) -> None:
        self.database = database
        super().__init__()
        with database.reading() as connection:
            self.identify(connection)

    def identify(self, connection: Connection) -> None:
        """Read the ledger's id and key. An import into an empty ledger replaces both."""
        ledger_id, key = connection.execute(select(head.c.ledger_id, head.c.blinding_key)).one()
        self.ledger_id: str = ledger_id
        self.hasher = KeyedHasher(key)

    def construct_env(self, name: str, env: EnvType | None = None) -> Environment:
        # The library reads variables such as PERSISTENCE_MODULE, which may be set for some other application.
        return Environment(name, {})

    def construct_mapper(self) -> EventMapper:
        return EventMapper(OrjsonTranscoder())

    def construct_recorder(self) -> Recorder:
        return Recorder(self.database)

    def head(self) -> Head:
        with self.database.reading() as connection:
            return read_head(connection)

    def append(self, new: Sequence[Event], last: Head) -> None:
        """Add events after `last`, which this thread's open transaction has locked."""
        self.events.put(new, head=last, recorded_at=new[-1].recorded_at)

    def pages(self, after: int = 0, through: int | None = None, *, topics: Sequence[str] = ()) -> Iterator[list[Event]]:
        """The events after a position, in order. Each page is a read of its own, so none holds up a writer."""
        while page := self.notification_log.select(after, PAGE, through, topics, inclusive_of_start=False):
            yield [self.mapper.to_domain_event(stored) for stored in page]
            after = page[-1].id

    def stream(self, tenant: str, after: int = 0) -> Iterator[Event]:
        """One tenant's events after a position, in order."""
        while page := cast("list[Event]", list(self.events.get(tenant, gt=after, limit=PAGE))):
            yield from page
            after = page[-1].position


def events_at(connection: Connection, positions: Collection[int]) -> list[Event]:
    return [decode(state, body) for state, body in connection.execute(_AT, {"positions": positions})]
