"""How far each Kafka partition has been stored. Offsets move in the same transaction as the events."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlalchemy import Connection, select

from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.db.rows import execute_many, fetch_rows
from stilltrue.infra.db.schema import chores, offsets

_MARK = "last message of "
_OFFSETS = select(offsets).order_by(offsets.c.topic, offsets.c.partition)
_MARKS = select(chores.c.name, chores.c.done_through, chores.c.holder).where(chores.c.name.like(f"{_MARK}%"))
_SET_OFFSET = (
    'INSERT INTO offsets (topic, "partition", topic_id, next_offset) VALUES (?, ?, ?, ?) '
    'ON CONFLICT (topic, "partition") DO UPDATE SET next_offset = excluded.next_offset'
)
_SET_MARK = (
    "INSERT INTO chores (name, done_through, holder) VALUES (?, ?, ?) "
    "ON CONFLICT (name) DO UPDATE SET done_through = excluded.done_through, holder = excluded.holder"
)


class StaleOffsetError(StilltrueError):
    """Another consumer has moved the partition on. Nothing was stored."""


class Mark(NamedTuple):
    """The last message that was read. If its leader's epoch now ends before it, the log was cut back."""

    offset: int
    leader_epoch: int


@dataclass(frozen=True, slots=True)
class Offset:
    topic_id: str
    next_offset: int
    last: Mark | None = field(default=None, compare=False)


def read_offsets(connection: Connection) -> dict[tuple[str, int], Offset]:
    marks = {name: Mark(offset, int(epoch)) for name, offset, epoch in fetch_rows(connection, _MARKS)}
    return {
        (topic, partition): Offset(topic_id, next_offset, marks.get(f"{_MARK}{topic}[{partition}]"))
        for topic, partition, topic_id, next_offset in fetch_rows(connection, _OFFSETS)
    }


def swap_offsets(connection: Connection, moves: Iterable[tuple[str, int, int | None, Offset]]) -> None:
    """Move each topic and partition from the offset expected to the new one. The caller holds the ledger's lock."""
    stored, moved, marks = read_offsets(connection), [], []
    for topic, partition, expected, new in moves:
        found = stored.get((topic, partition))
        if found != (None if expected is None else Offset(new.topic_id, expected)):
            raise StaleOffsetError(
                f"{topic}[{partition}] was expected at offset {expected}, and is at {found and found.next_offset}: "
                "another consumer has taken it over"
            )
        moved.append((topic, partition, new.topic_id, new.next_offset))
        if new.last:
            marks.append((f"{_MARK}{topic}[{partition}]", new.last.offset, str(new.last.leader_epoch)))
    execute_many(connection, _SET_OFFSET, moved)
    execute_many(connection, _SET_MARK, marks)


def forget_offsets(connection: Connection, topic: str) -> None:
    connection.execute(offsets.delete().where(offsets.c.topic == topic))
    names = [name for name, _, _ in fetch_rows(connection, _MARKS) if name.startswith(f"{_MARK}{topic}[")]
    connection.execute(chores.delete().where(chores.c.name.in_(names)))
