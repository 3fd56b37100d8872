"""Where the ledger's offsets and the brokers' logs no longer meet, so that reading on would skip messages."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from stilltrue.consumers.kafka.cluster import Cluster, Extent, Partition
from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.db.offsets import Mark, Offset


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


def find_gaps(
    cluster: Cluster, stored: Mapping[Partition, Offset], extents: Mapping[Partition, Extent]
) -> Iterator[Gap]:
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
        elif (cut := _cut_at(cluster, key, stored[key].last, extent)) is not None:
            cause = f"{where} was cut back to offset {cut} by a new leader, and the ledger had reached {offset}"
            yield Gap(key, offset, cause, max(cut, extent.begin))
        elif offset > extent.end:
            cause = f"{where} was cut back: it ends at offset {extent.end}, and the ledger had reached {offset}"
            yield Gap(key, offset, cause, extent.end)


def _cut_at(cluster: Cluster, key: Partition, last: Mark | None, extent: Extent) -> int | None:
    """The offsets alone show nothing, once the partition has grown past the ledger's again."""
    if last is None or not 0 <= last.leader_epoch < extent.leader.epoch:
        return None
    end = cluster.epoch_end(key, extent.leader, last.leader_epoch)
    return end if end is not None and end <= last.offset else None


def out_of_reach(cluster: Cluster, new: Mapping[Partition, Extent]) -> Iterator[Gap]:
    """What partitions had lost before the ledger first saw them."""
    compacted = set(filter(cluster.is_compacted, {topic for (topic, _), one in new.items() if one.end > one.begin}))
    for key, extent in new.items():
        topic, number = key
        if extent.begin:
            lost = f"offsets 0 to {extent.begin - 1} of partition {number} of topic {topic}"
            yield Gap(key, 0, f"{lost} were deleted before this ledger first read it", extent.begin)
        if topic in compacted:
            cause = f"topic {topic} is compacted, so a key's earlier messages may be gone before this ledger read them"
            yield Gap(key, extent.begin, cause, extent.begin)
