"""Leaders that go, and come back with less than they had."""

from contextlib import closing, suppress

import orjson
import pytest
from kafka import KafkaAdminClient, KafkaProducer, errors

from benchmarks.soak.rig import until
from stilltrue.consumers.kafka.cluster import Cluster
from stilltrue.consumers.kafka.gaps import GapError
from stilltrue.consumers.kafka.subscription import Subscription
from stilltrue.domain.errors import UnavailableError
from stilltrue.infra.deploy.broker import Broker
from stilltrue.infra.kafka import KafkaSettings
from tests.kafka.running import drain, stored
from tests.kafka.topic import record


@pytest.fixture
def own_broker(ledger):
    """A group has met on it already, so that no second broker comes to hold the groups' topic."""
    with Broker() as broker:
        with closing(KafkaAdminClient(bootstrap_servers=broker.bootstrap)) as admin:
            admin.create_topics({"first": {"num_partitions": 1}}, wait_for_metadata=True)
        with closing(KafkaProducer(bootstrap_servers=broker.bootstrap)) as producer:
            producer.send("first", b'{"type": "foreign"}').get(60)
        drain(ledger, KafkaSettings(bootstrap=broker.bootstrap), Subscription(["first"]))
        yield broker


def test_a_partition_loses_its_leader_and_then_the_end_of_its_log(ledger, own_broker):
    broker, settings = own_broker, KafkaSettings(bootstrap=own_broker.bootstrap, session_timeout=4)

    def send(partition, numbers):
        with closing(KafkaProducer(bootstrap_servers=broker.bootstrap)) as producer:
            for number in numbers:
                producer.send("two-nodes", orjson.dumps(record(number)), partition=partition).get(60)

    def leader():
        with suppress(errors.KafkaError), closing(Cluster(settings)) as cluster:
            return cluster.leaders(["two-nodes"])["two-nodes", 1].node

    source = Subscription(["two-nodes"])
    with (
        Broker(beside=broker, number=2) as second,
        closing(KafkaAdminClient(bootstrap_servers=broker.bootstrap)) as admin,
    ):
        admin.create_topics({"two-nodes": {"assignments": {0: [1], 1: [2]}}}, wait_for_metadata=True)
        send(1, [0])
        [segment] = second.data.glob("two-nodes-1/*.log")
        flushed = segment.read_bytes()
        send(1, [1, 2])
        drain(ledger, settings, source)
        send(0, [3])
        second.kill()
        until("the leader to be missed", lambda: leader() == -1)
        with pytest.raises(UnavailableError, match=r"all is stored but two-nodes\[1\], with no leader"):
            drain(ledger, settings, source)
        assert stored(ledger) == ["s0", "s1", "s2", "s3"]

        segment.write_bytes(flushed)
        second.start()
        until("the leader to be back", lambda: leader() == 2)
        send(1, [4, 5, 6])
        with pytest.raises(GapError, match=r"partition 1 .* cut back to offset 1 by a new leader"):
            drain(ledger, settings, source)
        drain(ledger, settings, source, accept_gaps=["two-nodes"])
        drain(ledger, settings, source)
    assert stored(ledger) == [f"s{number}" for number in range(7)]


def test_a_new_ledger_says_that_a_topic_is_compacted(ledger, settings, broker):
    with closing(Cluster(settings)) as cluster:
        cluster.compacted_topic("compacted-activity")
    with closing(KafkaProducer(bootstrap_servers=broker.bootstrap)) as producer:
        producer.send("compacted-activity", orjson.dumps(record(0)), b"key").get(60)
    for _ in range(2):
        drain(ledger, settings, Subscription(["compacted-activity"]))
    [note] = ledger.rejects()
    assert "is compacted" in note.reason
