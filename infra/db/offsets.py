"""How far each Kafka partition has been stored. Offsets move in the same transaction as the events."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Connection, select

from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.db.schema import offsets


class StaleOffsetError(StilltrueError):
    """Another consumer has moved the partition on. Nothing was stored."""


@dataclass(frozen=True, slots=True)
class Offset:
    topic_id: str
    next_offset: int


def read_offsets(connection: Connection) -> dict[tuple[str, int], Offset]:
    rows = connection.execute(select(offsets).order_by(offsets.c.topic, offsets.c.partition))
    return {(row.topic, row.partition): Offset(row.topic_id, row.next_offset) for row in rows}


def swap_offsets(connection: Connection, moves: Iterable[tuple[str, int, int | None, Offset]]) -> None:
    """Move each topic and partition from the offset expected to the new one. The caller holds the ledger's lock."""
    stored = read_offsets(connection)
    for topic, partition, expected, new in moves:
        found = stored.get((topic, partition))
        if found != (None if expected is None else Offset(new.topic_id, expected)):
            raise StaleOffsetError(
                f"{topic}[{partition}] was expected at offset {expected}, and is at {found and found.next_offset}: "
                "another consumer has taken it over"
            )
        if found is None:
            statement = offsets.insert().values(topic=topic, partition=partition)
            connection.execute(statement.values(topic_id=new.topic_id, next_offset=new.next_offset))
        else:
            moved = offsets.update().where(offsets.c.topic == topic, offsets.c.partition == partition)
            connection.execute(moved.values(next_offset=new.next_offset))


def forget_offsets(connection: Connection, topic: str) -> None:
    connection.execute(offsets.delete().where(offsets.c.topic == topic))
