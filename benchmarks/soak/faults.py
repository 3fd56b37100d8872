"""What goes wrong. Each fault returns once it is over, and says whether it struck."""

import random
import resource
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress

from kafka import KafkaAdminClient, TopicPartition, errors

from benchmarks.soak.disk import full
from benchmarks.soak.rig import Rig, StuckError, until

Fault = Callable[[Rig, random.Random], bool]

_DISK_ERRORS = ("disk is full", "disk I/O error", "No space left")


def kill_a_consumer(rig: Rig, chance: random.Random) -> bool:
    _replace(rig, chance.randrange(len(rig.consumers)))
    return True


def kill_the_lock_holder(rig: Rig, chance: random.Random) -> bool:
    _replace(rig, _freeze_holder(rig))
    return True


def freeze_the_lock_holder(rig: Rig, chance: random.Random) -> bool:
    """It wakes as a zombie, with its partitions given away. On PostgreSQL the others have to go on without it."""
    frozen = rig.consumers[_freeze_holder(rig)]
    try:
        if rig.postgres:
            rig.await_progress()
        else:
            time.sleep(chance.uniform(1, 4.5))
    finally:
        frozen.send_signal(signal.SIGCONT)
    return True


def kill_the_job(rig: Rig, chance: random.Random) -> bool:
    """A rebuild, compaction or erasure, at a moment that is mostly past its start-up."""
    before = rig.job
    job = until("a job", lambda: rig.job is not before and rig.job) if before and before.poll() is not None else before
    time.sleep(chance.uniform(0.3, 2))
    if not job or job.poll() is not None:
        return False
    job.kill()
    return True


def kill_the_feeder(rig: Rig, chance: random.Random) -> bool:
    rig.feeder.kill()
    rig.feeder.wait()
    rig.feeder = rig.feed()
    return True


def crash_a_broker(rig: Rig, chance: random.Random) -> bool:
    broker = chance.choice(rig.brokers)
    broker.kill()
    broker.start()
    return True


def restart_a_broker(rig: Rig, chance: random.Random) -> bool:
    chance.choice(rig.brokers).restart()
    return True


def cut_off_a_broker(rig: Rig, chance: random.Random) -> bool:
    """For long enough that the others take its partitions. The first is their controller, and is spared."""
    with chance.choice(rig.brokers[1:]).frozen():
        time.sleep(chance.uniform(7, 9))
    return True


def move_the_leaders(rig: Rig, chance: random.Random) -> bool:
    numbers = [broker.number for broker in rig.brokers]
    orders = {TopicPartition(rig.topic, number): chance.sample(numbers, len(numbers)) for number in range(4)}
    with suppress(errors.KafkaError), closing(KafkaAdminClient(bootstrap_servers=rig.bootstrap)) as admin:

        def leaders() -> list[tuple[int, int]]:
            return sorted(
                (one["partition_index"], one["leader_id"])
                for one in admin.describe_topics([rig.topic])[0]["partitions"]
            )

        before = leaders()
        admin.alter_partition_reassignments(orders)
        admin.elect_leaders(0, {rig.topic: list(range(4))}, raise_errors=False)
        time.sleep(0.5)
        return leaders() != before
    return False


def crash_postgres(rig: Rig, chance: random.Random) -> bool:
    return _stop_postgres(rig, chance, crash=True)


def restart_postgres(rig: Rig, chance: random.Random) -> bool:
    return _stop_postgres(rig, chance, crash=False)


def fill_the_disk(rig: Rig, chance: random.Random) -> bool:
    """It strikes when a command says that it cannot write: a write into space already taken still succeeds."""

    def complaints() -> int:
        return sum(map(rig.said().count, _DISK_ERRORS))

    before = complaints()
    try:
        with full(rig.disk) if rig.disk else _files_limited(rig):
            until("a failed write", lambda: complaints() > before, 8)
            time.sleep(chance.uniform(0, 1))
    except StuckError:
        return False
    finally:
        if rig.postgres:  # it shuts down when it cannot write its own log
            until("PostgreSQL", lambda: rig.postgres and not rig.postgres.start() and rig.consumed() + 1)
    return True


def schedule(rig: Rig, chance: random.Random) -> Iterator[Fault]:
    """Every kind once, and then at random. A broker is slow to start, so it is struck least."""
    weights: dict[Fault, float] = {kill_a_consumer: 6, kill_the_lock_holder: 8, freeze_the_lock_holder: 4}
    weights |= {kill_the_job: 4, kill_the_feeder: 3, crash_a_broker: 0.5}
    if len(rig.brokers) > 1:
        weights |= {move_the_leaders: 5, cut_off_a_broker: 1}
    if rig.disk or not rig.postgres:
        weights[fill_the_disk] = 4
    if rig.postgres:
        weights |= {crash_postgres: 4, restart_postgres: 2}
    yield from chance.sample(list(weights), len(weights))
    weights[restart_a_broker] = 0.5
    yield restart_a_broker
    while True:
        yield from chance.choices(list(weights), list(weights.values()))


def _replace(rig: Rig, number: int) -> None:
    rig.consumers[number].kill()
    rig.consumers[number].wait()
    rig.consumers[number] = rig.consumer(number)


def _freeze_holder(rig: Rig) -> int:
    def caught() -> list[int]:
        if (number := rig.lock_holder()) is None:
            return []
        rig.consumers[number].send_signal(signal.SIGSTOP)
        time.sleep(0.05)
        if rig.lock_holder() == number:
            return [number]
        rig.consumers[number].send_signal(signal.SIGCONT)
        return []

    return until("a consumer to take the lock", caught, pause=0.003)[0]


def _stop_postgres(rig: Rig, chance: random.Random, *, crash: bool) -> bool:
    assert rig.postgres
    until("a consumer to take the lock", lambda: rig.lock_holder() is not None, pause=0.003)
    rig.postgres.stop(crash=crash)
    time.sleep(chance.uniform(0, 1))
    rig.postgres.start()
    return True


@contextmanager
def _files_limited(rig: Rig) -> Iterator[None]:
    """Without a small disk: the consumers may write to no file much beyond the length of their own output."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    for process in rig.consumers:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (len(rig.said()) + 16_384, before[1]))
    try:
        yield
    finally:
        for process in rig.consumers:
            resource.prlimit(process.pid, resource.RLIMIT_FSIZE, before)
