"""Where the ledger's offsets and the brokers' logs no longer meet, so that reading on would skip messages."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from stilltrue.consumers.kafka.cluster import Extent, Partition
from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.db.offsets import Offset


@dataclass(frozen=True, slots=True)
class Gap:
    partition: Partition
    offset: int
    """The offset that the ledger expected to read next."""
    cause: str
    resume_at: int | None
    """Where reading would go on. None if the topic is a new one, to be read from its beginning."""


class GapError(StilltrueError):
    """The consumer stopped so as not to skip messages silently."""

    def __init__(self, gaps: list[Gap]) -> None:
        causes = "; ".join(dict.fromkeys(gap.cause for gap in gaps))
        options = " ".join(dict.fromkeys(f"--accept-gap {gap.partition[0]}" for gap in gaps))
        super().__init__(
            f"{causes}. The ledger keeps all that it has stored. To go on with what Kafka holds now, "
            f"run the same command once with {options}; then publish again whatever is missing"
        )


def find_gaps(stored: Mapping[Partition, Offset], extents: Mapping[Partition, Extent]) -> Iterator[Gap]:
    """`stored` must have been read before `extents`, or another consumer's progress could look like a gap."""
    for key, extent in extents.items():
        if key not in stored:
            continue
        (topic, number), offset = key, stored[key].next_offset
        where = f"partition {number} of topic {topic}"
        if stored[key].topic_id != extent.topic_id:
            ids = f"the ledger read topic id {stored[key].topic_id}, and the broker has {extent.topic_id}"
            yield Gap(key, offset, f"topic {topic} was recreated, or this is another cluster: {ids}", None)
        elif offset < extent.begin:
            lost = f"offsets {offset} to {extent.begin - 1} of {where}"
            yield Gap(key, offset, f"{lost} were deleted, by retention or by hand, before they were read", extent.begin)
        elif offset > extent.end:
            cause = f"{where} was cut back: it ends at offset {extent.end}, and the ledger had reached {offset}"
            yield Gap(key, offset, cause, extent.end)
