"""Consumers, brokers and databases that fail: nothing is lost, doubled or counted as a bad record."""

import threading

import pytest

from stilltrue import Ledger, Publisher, Settings
from stilltrue.domain.errors import UnavailableError
from stilltrue.infra.db.offsets import StaleOffsetError
from tests.kafka.running import consuming, drain, stored
from tests.kafka.topic import eventually, record


class Intercepted:
    """The real ingest path, with each batch of deliveries passed through `around`."""

    def __init__(self, ledger, around):
        self._sink, self._around = ledger, around

    def __getattr__(self, name):
        return getattr(self._sink, name)

    def submit(self, deliveries, advances=()):
        def submit():
            return self._sink.submit(deliveries, advances)

        return self._around(submit) if deliveries else submit()


def send(topic, start, stop):
    topic.send([record(number) for number in range(start, stop)])


def subjects(count):
    return sorted(f"s{number}" for number in range(count))


def members(topic):
    """How many partitions each member of the topic's group holds."""
    with topic.admin() as admin:
        group = admin.describe_groups([topic.name])[topic.name]
    if group["group_state"] != "Stable":
        return []
    held = [member["member_assignment"]["assigned_partitions"] for member in group["members"]]
    return sorted(sum(len(each["partitions"]) for each in topics) for topics in held)


def test_two_consumers_share_a_topic_through_rebalances(postgres_url, settings, new_topic):
    topic = new_topic(partitions=4)
    counts, sent = {"first": 0, "second": 0}, 0

    def run(name, ledger):
        def count(results, _):
            counts[name] += len(results)

        return consuming(ledger, settings, topic, group=topic.name, on_batch=count)

    def keep_sending_until(condition):
        nonlocal sent
        while True:
            send(topic, sent, sent + 40)
            sent += 40
            if condition():
                return
            assert sent < 20_000

    with Ledger(postgres_url) as first, Ledger(postgres_url) as second, run("first", first):
        keep_sending_until(lambda: counts["first"])
        with run("second", second):
            keep_sending_until(lambda: counts["second"] and members(topic) == [2, 2])
        keep_sending_until(lambda: members(topic) == [4])
        eventually(lambda: sum(counts.values()) >= sent)
        assert stored(first) == subjects(sent)


def test_a_stale_consumer_is_fenced_and_then_reads_on(database, settings, topic):
    holding, woken, fenced = threading.Event(), threading.Event(), threading.Event()

    def stall(submit):
        holding.set()
        woken.wait(120)
        try:
            return submit()
        except StaleOffsetError:
            fenced.set()
            raise

    send(topic, 0, 5)
    with Ledger(database) as ledger, consuming(ledger, settings, topic, through=Intercepted(ledger, stall)):
        try:
            eventually(holding.is_set)
            send(topic, 5, 8)
            with Ledger(database) as successor:
                assert len(drain(successor, settings, topic, group=topic.name)) == 8
        finally:
            woken.set()
        eventually(fenced.is_set)
        assert ledger.offsets()[topic.name, 0].next_offset == 8
        send(topic, 8, 10)
        eventually(lambda: len(stored(ledger)) >= 10)
        assert stored(ledger) == subjects(10)


@pytest.mark.parametrize("committed", [False, True])
def test_a_commit_whose_outcome_is_unknown_counts_once(ledger, settings, topic, committed):
    faults = [UnavailableError("the connection broke")]

    def break_once(submit):
        if not faults:
            return submit()
        if committed:
            submit()
        raise faults.pop()

    send(topic, 0, 5)
    drain(ledger, settings, topic, through=Intercepted(ledger, break_once))
    assert (faults, stored(ledger)) == ([], subjects(5))


def test_the_consumer_outlasts_a_database_crash(postgres, postgres_url, settings, topic, caplog):
    crashed = threading.Event()

    def crash_once(submit):
        if not crashed.is_set():
            postgres.stop(crash=True)
            crashed.set()
        return submit()

    results = []
    send(topic, 0, 5)
    with Ledger(postgres_url) as ledger:
        options = {"through": Intercepted(ledger, crash_once), "on_batch": lambda batch, _: results.extend(batch)}
        with consuming(ledger, settings, topic, **options):
            try:
                eventually(lambda: crashed.is_set() and caplog.text.count("Trying again") >= 2)
                send(topic, 5, 10)
            finally:
                postgres.start()
            eventually(lambda: len(results) >= 10)
        assert [result.status for result in results] == ["applied"] * 10
        assert stored(ledger) == subjects(10)


def test_consumer_and_publisher_outlast_a_broker_crash(broker, ledger, settings, topic, caplog):
    hasty = settings.model_copy(update={"timeout": 3})
    with consuming(ledger, hasty, topic), Publisher(topic=topic.name, settings=Settings(kafka=hasty)) as publisher:
        publisher.publish([record(number) for number in range(5)])
        eventually(lambda: len(stored(ledger)) == 5)
        broker.kill()
        try:
            with pytest.raises(UnavailableError, match="safe to send again"):
                publisher.publish([record(5, id="again")])
            eventually(lambda: caplog.text.count("Trying again") >= 2)
        finally:
            broker.start()
        send(topic, 7, 10)
        publisher.publish([record(5, id="again"), record(6)])
        eventually(lambda: len(stored(ledger)) >= 10)
    assert stored(ledger) == subjects(10)
