"""What the brokers hold just now: topics, their ids, and where each partition begins and ends."""

import re
from collections.abc import Collection, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import ConfigResource, ConfigResourceType, OffsetSpec
from kafka.protocol.consumer.offsets import OffsetForLeaderEpochRequest

from stilltrue.infra.db.offsets import Offset
from stilltrue.infra.kafka import KafkaSettings, connect, explain

Partition = tuple[str, int]
_DAY_MS = "86400000"
_COMPACTED = {"cleanup.policy": "compact", "max.compaction.lag.ms": _DAY_MS}
"""Without the lag, a quiet topic would keep erased text in its open segment for a week or more."""


@dataclass(frozen=True, slots=True)
class Extent:
    begin: int
    readable_end: int
    """Short of `end` while a producer's transaction is open."""
    end: int
    leader: "Leader"

    @property
    def topic_id(self) -> str:
        return self.leader.topic_id


class Leader(NamedTuple):
    topic_id: str
    """Brokers before 2.8 give an empty one."""
    node: int
    """Negative while the partition has no leader."""
    epoch: int


class Cluster:
    def __init__(self, settings: KafkaSettings) -> None:
        self._admin = connect(KafkaAdminClient, settings)

    def close(self) -> None:
        self._admin.close()

    def matching(self, pattern: str) -> set[str]:
        topics = self._admin.describe_topics()
        return {topic["name"] for topic in topics if not topic["is_internal"] and re.fullmatch(pattern, topic["name"])}

    def leaders(self, topics: Collection[str]) -> dict[Partition, Leader]:
        """Every partition of those topics that exist."""
        found = {}
        for topic in self._admin.describe_topics(list(topics)) if topics else ():
            error = errors.for_code(topic["error_code"])
            if error not in (errors.NoError, errors.UnknownTopicOrPartitionError):
                raise error(topic["name"])
            for one in topic["partitions"]:
                leader = Leader(str(topic.get("topic_id") or ""), one["leader_id"], one.get("leader_epoch", -1))
                found[topic["name"], one["partition_index"]] = leader
        return found

    def topic_ids(self, topics: Collection[str]) -> dict[Partition, str]:
        return {key: leader.topic_id for key, leader in self.leaders(topics).items()}

    def is_compacted(self, topic: str) -> bool:
        """False too where this login may not read the topic's settings."""
        with suppress(errors.AuthorizationError, KeyError):
            asked = ConfigResource(ConfigResourceType.TOPIC, topic, ["cleanup.policy"])
            found = self._admin.describe_configs([asked], config_filter="all")
            return "compact" in found["topic"][topic]["cleanup.policy"]["value"]
        return False

    def epoch_end(self, partition: Partition, leader: Leader, epoch: int) -> int | None:
        """Where the messages of an earlier leader end in this one's log, if it can still tell."""
        topics = OffsetForLeaderEpochRequest.OffsetForLeaderTopic
        asked = topics.OffsetForLeaderPartition(
            partition=partition[1], current_leader_epoch=leader.epoch, leader_epoch=epoch
        )
        request = OffsetForLeaderEpochRequest(replica_id=-1, topics=[(partition[0], [asked])])

        async def ask() -> Any:
            return await self._admin._manager.send(request, node_id=leader.node)

        answer = self._admin._manager.run(ask).topics[0].partitions[0]
        if answer.error_code:
            raise errors.for_code(answer.error_code)(partition[0])
        return int(answer.end_offset) if answer.end_offset >= 0 else None

    def compacted_topic(self, name: str) -> str:
        """The id of a topic, which is made, with compaction, if it is absent."""
        if not self.topic_ids([name]):
            layout = {"num_partitions": -1, "replication_factor": -1, "configs": _COMPACTED}
            with suppress(errors.TopicAlreadyExistsError):
                self._admin.create_topics({name: layout}, wait_for_metadata=True)
        for topic_id in self.topic_ids([name]).values():
            return topic_id
        raise errors.LeaderNotAvailableError(name)

    def extents(self, leaders: Mapping[Partition, Leader]) -> dict[Partition, Extent]:
        """Of the partitions that have a leader."""
        led = {key: leader for key, leader in leaders.items() if leader.node >= 0}
        begin = self._offsets(led, OffsetSpec.EARLIEST, "read_uncommitted")
        readable_end = self._offsets(led, OffsetSpec.LATEST, "read_committed")
        end = self._offsets(led, OffsetSpec.LATEST, "read_uncommitted")
        return {key: Extent(begin[key], readable_end[key], end[key], one) for key, one in led.items()}

    def _offsets(self, partitions: Collection[Partition], which: int, isolation: str) -> dict[Partition, int]:
        found = self._admin.list_partition_offsets({TopicPartition(*key): which for key in partitions}, isolation)
        return {key: found[key].offset for key in partitions}


def lag(settings: KafkaSettings, stored: Mapping[Partition, Offset]) -> dict[Partition, int | None]:
    """How many offsets each stored partition is behind. None if it is gone, was recreated or has no leader."""
    try:
        with closing(Cluster(settings)) as cluster:
            extents = cluster.extents(cluster.leaders({topic for topic, _ in stored}))
    except errors.KafkaError as error:
        raise explain(error, settings) from None
    behind: dict[Partition, int | None] = dict.fromkeys(stored)
    for key, extent in extents.items():
        if key not in stored:
            behind[key] = extent.end - extent.begin
        elif stored[key].topic_id == extent.topic_id and stored[key].next_offset <= extent.end:
            behind[key] = extent.end - stored[key].next_offset
    return behind
