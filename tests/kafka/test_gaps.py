"""A topic that no longer continues where the ledger stopped."""

import pytest

from stilltrue.consumers.kafka.cluster import lag
from stilltrue.consumers.kafka.gaps import GapError
from stilltrue.consumers.pipeline.delivery import Advance
from tests.kafka.running import consumer, consuming, drain, stored
from tests.kafka.topic import record


@pytest.mark.parametrize("refilled", [1, 5], ids=["shorter", "longer"])
def test_a_recreated_topic_stops_the_consumer_until_the_gap_is_accepted(ledger, settings, topic, refilled):
    topic.send([record(number) for number in range(3)])
    drain(ledger, settings, topic)
    topic.delete()
    topic.create()
    topic.send([record(10 + number) for number in range(refilled)])
    with pytest.raises(GapError, match=f"was recreated.*--accept-gap {topic.name}"):
        drain(ledger, settings, topic)
    assert len(stored(ledger)) == 3
    assert lag(settings, ledger.offsets()) == {(topic.name, 0): None}
    drain(ledger, settings, topic, accept_gaps=[topic.name])
    drain(ledger, settings, topic, accept_gaps=[topic.name])
    assert stored(ledger) == sorted(["s0", "s1", "s2", *(f"s{10 + number}" for number in range(refilled))])


def test_a_topic_recreated_between_two_polls_is_not_read_from_the_middle(ledger, settings, topic, monkeypatch):
    monkeypatch.setattr("stilltrue.consumers.kafka.consumer.REFRESH_SECONDS", 1000)
    topic.send([record(0), record(1)])

    def recreate(results, lag):
        if results and len(stored(ledger)) == 2:
            topic.delete()
            topic.create()
            topic.send([record(number) for number in range(10, 15)])

    with pytest.raises(GapError, match="was recreated"), consuming(ledger, settings, topic, on_batch=recreate) as run:
        run.result(60)
    assert stored(ledger) == ["s0", "s1"]


def test_an_offset_lost_to_retention_stops_the_consumer_until_the_gap_is_accepted(ledger, settings, new_topic):
    topic = new_topic(partitions=2)
    topic.send([record(0), record(1)])
    drain(ledger, settings, topic)
    topic.send([record(number) for number in range(2, 8)])
    topic.delete_before(3)
    assert lag(settings, ledger.offsets()) == {(topic.name, 0): 3, (topic.name, 1): 3}
    with pytest.raises(GapError, match=f"offsets 1 to 2 of partition 0 .*--accept-gap {topic.name}"):
        drain(ledger, settings, topic)
    with pytest.raises(GapError):
        drain(ledger, settings, topic, accept_gaps=["another-topic"])
    assert stored(ledger) == ["s0", "s1"]
    drain(ledger, settings, topic, accept_gaps=[topic.name])
    assert stored(ledger) == ["s0", "s1", "s3", "s5", "s6", "s7"]


def test_messages_that_came_and_went_in_an_empty_partition_are_missed(ledger, settings, topic):
    assert drain(ledger, settings, topic) == []
    topic.send([record(0), record(1)])
    topic.delete_before(2)
    with pytest.raises(GapError, match="offsets 0 to 1"):
        drain(ledger, settings, topic)


def test_a_new_ledger_starts_at_what_the_topic_still_holds(ledger, settings, topic):
    topic.send([record(0), record(1), record(2)])
    topic.delete_before(2)
    drain(ledger, settings, topic)
    assert stored(ledger) == ["s2"]
    [note] = ledger.rejects()
    assert "offsets 0 to 1 of partition 0" in note.reason


def test_a_partition_that_ends_before_the_stored_offset_is_a_gap(ledger, settings, topic):
    topic.send([record(0)])
    drain(ledger, settings, topic)
    topic_id = ledger.offsets()[topic.name, 0].topic_id
    ledger.parts.ingest.submit([], [Advance(topic.name, topic_id, 0, 1, 5)])
    with pytest.raises(GapError, match="ends at offset 1, and the ledger had reached 5"):
        drain(ledger, settings, topic)
    drain(ledger, settings, topic, accept_gaps=[topic.name])
    topic.send([record(1)])
    drain(ledger, settings, topic)
    assert stored(ledger) == ["s0", "s1"]


def test_the_ledger_is_told_the_lag(ledger, settings, topic):
    topic.send([record(number) for number in range(3)])
    seen = []
    consumer(ledger, settings, topic, on_batch=lambda *_: seen.append(ledger.status().kafka_lag)).run(until_idle=True)
    assert (seen[0], ledger.status().kafka_lag) == (3, 0)
