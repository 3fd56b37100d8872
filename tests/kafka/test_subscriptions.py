"""Topics, patterns, tenants, groups and transactions."""

from contextlib import closing

import pytest
from kafka import TopicPartition
from kafka.errors import UnknownTopicOrPartitionError

from stilltrue import Ledger
from stilltrue.consumers.kafka.member import Member
from stilltrue.consumers.kafka.subscription import Subscription
from stilltrue.domain.errors import NotFoundError, StilltrueError
from tests.kafka.running import consuming, drain, stored
from tests.kafka.topic import encode, eventually, record


def test_a_pattern_matches_whole_names_and_finds_new_topics_and_partitions(ledger, settings, new_topic):
    first, near_miss = new_topic(prefix="team"), new_topic(prefix="team-archive")
    first.send([record(0)])
    near_miss.send([record(9)])
    with consuming(ledger, settings, Subscription(pattern="team-[0-9a-f]+")):
        eventually(lambda: stored(ledger) == ["s0"])
        new_topic(prefix="team").send([record(1)])
        eventually(lambda: stored(ledger) == ["s0", "s1"])
        with first.admin() as admin:
            admin.create_partitions({first.name: 2})
        first.partitions = 2
        eventually(lambda: (first.name, 1) in ledger.offsets())
        first.send([record(2), record(3)])
        eventually(lambda: stored(ledger) == ["s0", "s1", "s2", "s3"])


def test_a_bound_topic_writes_to_its_tenant_alone(ledger, settings, new_topic):
    bound, free = new_topic(), new_topic()
    bound.send([record(0), record(1, tenant="acme"), record(2, tenant="globex")])
    free.send([record(3, tenant="globex")])
    results = drain(ledger, settings, Subscription([free.name], tenants={bound.name: " acme "}))
    assert sorted(result.status for result in results) == ["applied", "applied", "applied", "rejected"]
    assert sorted(memory.subject for memory in ledger.show(tenant="acme")) == ["s0", "s1"]
    assert [memory.subject for memory in ledger.show(tenant="globex")] == ["s3"]


def test_two_ledgers_on_one_topic_each_get_all_of_it(ledger, settings, new_topic, tmp_path):
    topic = new_topic(partitions=2)
    topic.send([record(0), record(1)])
    with Ledger(tmp_path / "other.db") as other, consuming(ledger, settings, topic), consuming(other, settings, topic):
        eventually(lambda: stored(ledger) == stored(other) == ["s0", "s1"])
        topic.send([record(2), record(3)])
        eventually(lambda: stored(ledger) == stored(other) == ["s0", "s1", "s2", "s3"])


def test_the_group_is_told_the_offsets_but_never_believed(ledger, settings, topic, tmp_path):
    topic.send([record(0), record(1)])
    drain(ledger, settings, topic, group=topic.name)
    with topic.admin() as admin:
        assert admin.list_group_offsets(topic.name)[topic.name][TopicPartition(topic.name, 0)].offset == 2
    with Ledger(tmp_path / "other.db") as other:
        drain(other, settings, topic, group=topic.name)
        assert stored(other) == ["s0", "s1"]
    assert drain(ledger, settings, topic, group=f"{topic.name}-renamed") == []


def test_only_committed_transactions_are_stored_and_their_markers_are_passed(ledger, settings, topic):
    with topic.producer(transactional_id=topic.name) as producer:

        def begin(number):
            producer.begin_transaction()
            producer.send(topic.name, encode(record(number))).get(60)

        def caught_up_to(offset):
            drain(ledger, settings, topic)
            return ledger.offsets()[topic.name, 0].next_offset == offset

        producer.init_transactions()
        for number, end in enumerate([producer.abort_transaction, producer.commit_transaction] * 2):
            begin(number)
            end()
        begin(4)
        eventually(lambda: caught_up_to(8))
        assert stored(ledger) == ["s1", "s3"]
        producer.abort_transaction()
        eventually(lambda: caught_up_to(10))
    assert stored(ledger) == ["s1", "s3"]


def test_a_missing_topic_is_an_error_for_one_run_and_awaited_by_a_service(ledger, settings, topic, caplog):
    topic.delete()
    with pytest.raises(NotFoundError, match=f"no topic named {topic.name}"):
        drain(ledger, settings, topic)
    with pytest.raises(NotFoundError, match="no topic matching nothing-"):
        drain(ledger, settings, Subscription(pattern="nothing-.*"))
    with consuming(ledger, settings, topic):
        eventually(lambda: "waiting for one" in caplog.text)
        topic.create()
        topic.send([record(0)])
        eventually(lambda: stored(ledger) == ["s0"])


def test_a_member_does_not_create_the_topic_that_it_asks_about(settings, topic, new_topic):
    topic.delete()
    with closing(Member(settings, topic.name, [topic.name])) as member, pytest.raises(UnknownTopicOrPartitionError):
        eventually(lambda: member.poll()[0])
    new_topic()  # the broker creates topics in the order asked, so one that the member caused is there by now
    assert not topic.exists()


def test_a_topic_deleted_under_a_consumer_stays_deleted_and_the_others_are_read_on(ledger, settings, new_topic, caplog):
    retired, kept = new_topic(), new_topic()
    retired.send([record(0)])
    with consuming(ledger, settings, Subscription([retired.name, kept.name])):
        eventually(lambda: stored(ledger) == ["s0"])
        retired.delete()
        eventually(lambda: f"no topic named {retired.name}; waiting for one" in caplog.text)
        kept.send([record(1)])
        eventually(lambda: stored(ledger) == ["s0", "s1"])
    assert not retired.exists()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "found neither"),
        ({"topics": ["a b"]}, "expected a topic name"),
        ({"pattern": "team-("}, "not a regular expression"),
        ({"tenants": {"team": " "}}, "empty name"),
    ],
)
def test_a_subscription_that_cannot_work_is_refused(fields, cause):
    with pytest.raises(StilltrueError, match=cause):
        Subscription(**fields)
