"""A look at topics that leaves no trace: no group, and no offset."""

import math
import time
from contextlib import closing
from typing import Any

from kafka import KafkaConsumer, TopicPartition, errors

from stilltrue.consumers.kafka.cluster import Cluster
from stilltrue.consumers.kafka.header_names import tolerate_bad_header_names
from stilltrue.consumers.kafka.subscription import Subscription
from stilltrue.domain.errors import NotFoundError
from stilltrue.infra.kafka import KafkaSettings, connect, explain


def latest_messages(settings: KafkaSettings, subscription: Subscription, limit: int) -> list[Any]:
    """About `limit` of the last messages, shared between the partitions, in the order of their timestamps."""
    tolerate_bad_header_names()
    try:
        with closing(Cluster(settings)) as cluster:
            matching = cluster.matching(subscription.pattern) if subscription.pattern else set()
            extents = cluster.extents(cluster.leaders(subscription.named | matching))
        if absent := subscription.named - {topic for topic, _ in extents}:
            raise NotFoundError(f"Kafka at {settings.bootstrap} has no topic named {min(absent)}: check the name")
        ends = {TopicPartition(*key): one.readable_end for key, one in extents.items() if one.readable_end > one.begin}
        options = {"isolation_level": "read_committed", "allow_auto_create_topics": False, "enable_auto_commit": False}
        with closing(connect(KafkaConsumer, settings, auto_offset_reset="earliest", **options)) as client:
            client.assign(list(ends))
            for partition, end in ends.items():
                client.seek(partition, max(extents[partition].begin, end - math.ceil(limit / len(ends))))
            found, deadline = list[Any](), time.monotonic() + 3 * settings.timeout
            while any(client.position(partition) < end for partition, end in ends.items()):
                if time.monotonic() > deadline:
                    raise errors.KafkaTimeoutError
                found += (one for key, its in client.poll(200).items() for one in its if one.offset < ends[key])
    except errors.KafkaError as error:
        raise explain(error, settings) from None
    return sorted(found, key=lambda message: message.timestamp)
