"""What the brokers hold just now: topics, their ids, and where each partition begins and ends."""

import re
from collections.abc import Collection, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import OffsetSpec

from stilltrue.infra.db.offsets import Offset
from stilltrue.infra.kafka import KafkaSettings, connect, explain

Partition = tuple[str, int]
_DAY_MS = "86400000"
_COMPACTED = {"cleanup.policy": "compact", "max.compaction.lag.ms": _DAY_MS}
"""Without the lag, a quiet topic would keep erased text in its open segment for a week or more."""


@dataclass(frozen=True, slots=True)
class Extent:
    topic_id: str
    begin: int
    readable_end: int
    """Short of `end` while a producer's transaction is open."""
    end: int


class Cluster:
    def __init__(self, settings: KafkaSettings) -> None:
        self._admin = connect(KafkaAdminClient, settings)

    def close(self) -> None:
        self._admin.close()

    def matching(self, pattern: str) -> set[str]:
        topics = self._admin.describe_topics()
        return {topic["name"] for topic in topics if not topic["is_internal"] and re.fullmatch(pattern, topic["name"])}

    def topic_ids(self, topics: Collection[str]) -> dict[Partition, str]:
        """Every partition of those topics that exist, with its topic's id. Brokers before 2.8 give an empty one."""
        ids = {}
        for topic in self._admin.describe_topics(list(topics)) if topics else ():
            error = errors.for_code(topic["error_code"])
            if error not in (errors.NoError, errors.UnknownTopicOrPartitionError):
                raise error(topic["name"])
            for partition in topic["partitions"]:
                if partition["leader_id"] < 0:
                    raise errors.LeaderNotAvailableError(topic["name"])
                ids[topic["name"], partition["partition_index"]] = str(topic.get("topic_id") or "")
        return ids

    def compacted_topic(self, name: str) -> str:
        """The id of a topic, which is made, with compaction, if it is absent."""
        if not self.topic_ids([name]):
            layout = {"num_partitions": -1, "replication_factor": -1, "configs": _COMPACTED}
            with suppress(errors.TopicAlreadyExistsError):
                self._admin.create_topics({name: layout}, wait_for_metadata=True)
        for topic_id in self.topic_ids([name]).values():
            return topic_id
        raise errors.LeaderNotAvailableError(name)

    def extents(self, topics: Collection[str]) -> dict[Partition, Extent]:
        ids = self.topic_ids(topics)
        begin = self._offsets(ids, OffsetSpec.EARLIEST, "read_uncommitted")
        readable_end = self._offsets(ids, OffsetSpec.LATEST, "read_committed")
        end = self._offsets(ids, OffsetSpec.LATEST, "read_uncommitted")
        return {key: Extent(topic_id, begin[key], readable_end[key], end[key]) for key, topic_id in ids.items()}

    def _offsets(self, partitions: Collection[Partition], which: int, isolation: str) -> dict[Partition, int]:
        found = self._admin.list_partition_offsets({TopicPartition(*key): which for key in partitions}, isolation)
        return {key: found[key].offset for key in partitions}


def lag(settings: KafkaSettings, stored: Mapping[Partition, Offset]) -> dict[Partition, int | None]:
    """How many offsets each partition of the stored topics is behind. None if the topic is gone or was recreated."""
    try:
        with closing(Cluster(settings)) as cluster:
            extents = cluster.extents({topic for topic, _ in stored})
    except errors.KafkaError as error:
        raise explain(error, settings) from None
    behind: dict[Partition, int | None] = dict.fromkeys(stored)
    for key, extent in extents.items():
        if key not in stored:
            behind[key] = extent.end - extent.begin
        elif stored[key].topic_id == extent.topic_id and stored[key].next_offset <= extent.end:
            behind[key] = extent.end - stored[key].next_offset
    return behind
