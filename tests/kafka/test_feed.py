"""The feed, as a second service reads it."""

import json
import random
import subprocess
import sys
import time
from contextlib import closing

import pytest
from kafka import KafkaConsumer, TopicPartition

from stilltrue import StilltrueError
from stilltrue.integrations.feed import Feed
from tests.kafka.running import drain
from tests.kafka.topic import Topic, eventually, record


def everything(topic):
    with closing(KafkaConsumer(bootstrap_servers=topic.bootstrap, auto_offset_reset="earliest")) as consumer:
        partitions = [TopicPartition(topic.name, number) for number in consumer.partitions_for_topic(topic.name)]
        consumer.assign(partitions)
        ends, found = consumer.end_offsets(partitions), []
        while any(consumer.position(partition) < end for partition, end in ends.items()):
            found += (message for its in consumer.poll(200).values() for message in its)
        return found


def current_truth(topic):
    latest = {
        message.key: message.value and json.loads(message.value)["data"]["memory"] for message in everything(topic)
    }
    return sorted((one["id"], one["fact"]) for one in latest.values() if one and one["state"] == "current")


def test_a_second_service_agrees_with_show_through_kills_of_the_feeder(ledger, settings, new_topic):
    topic, chance = new_topic(3, "changes"), random.Random(4)
    command = [sys.executable, "-m", "stilltrue", "feed", "--topic", topic.name, "--bootstrap", topic.bootstrap]
    for turn in range(3):
        ledger.ingest(record(n % 90, fact=f"Has {turn} by {n} seats") for n in range(1500))
        ledger.correct(chance.choice(ledger.show()).id)
        sent = len(everything(topic))
        with subprocess.Popen([*command, "--db", ledger.location]) as feeder:
            try:
                eventually(lambda: len(everything(topic)) > sent)  # noqa: B023
            finally:
                feeder.kill()
    subprocess.run([*command, "--db", ledger.location, "--until-idle"], check=True)
    assert current_truth(topic) == sorted((memory.id, memory.fact) for memory in ledger.show())


def test_after_an_erasure_and_compaction_the_topic_holds_none_of_the_text(ledger, settings, broker):
    topic = Topic(broker.bootstrap, "forgetful", 1)
    topic.create({"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"})
    ledger.ingest([record(1, id="old", fact="Keeps a tame wombat"), record(1, id="new"), record(2, id="other")])
    Feed(ledger, settings, topic.name).run(until_idle=True)
    assert sum(b"wombat" in message.value for message in everything(topic)) == 3
    ledger.erase(id="old")

    def is_forgotten():
        ledger.ingest(
            [record(3, id=f"tick{time.time()}", attribute=None, kind="draft")]
        )  # only closed segments are compacted
        Feed(ledger, settings, topic.name).run(until_idle=True)
        return not any(b"wombat" in (message.value or b"") for message in everything(topic))

    eventually(is_forgotten)
    assert {"new", "other"} <= dict(current_truth(topic)).keys()
    topic.delete()


def test_an_absent_topic_is_made_and_one_made_anew_is_filled_again(ledger, settings, broker, topic):
    ledger.ingest([record(1)])
    changes = Topic(broker.bootstrap, "made-by-the-feed", 3)
    for _ in range(2):
        Feed(ledger, settings, changes.name).run(until_idle=True)
        Feed(ledger, settings, changes.name).run(until_idle=True)
        [message] = everything(changes)
        assert json.loads(message.value)["type"] == "stilltrue.memory.asserted"
        changes.delete()
    drain(ledger, settings, topic)
    with pytest.raises(StilltrueError, match="consumes topic"):
        Feed(ledger, settings, topic.name).run(until_idle=True)
