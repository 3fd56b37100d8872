"""What a soak runs on: a topic, a ledger, and `stilltrue` commands as processes of their own."""

import os
import subprocess
import sys
import time
import uuid
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from kafka import KafkaAdminClient

from stilltrue import Ledger
from stilltrue.consumers.kafka.cluster import lag
from stilltrue.domain.errors import UnavailableError
from stilltrue.infra.deploy.broker import Broker
from stilltrue.infra.deploy.postgres import Postgres
from stilltrue.infra.kafka import KafkaSettings

T = TypeVar("T")

SILENCE_SECONDS = 3
PATIENCE_SECONDS = 120

Process = subprocess.Popen[bytes]


class StuckError(Exception):
    """Something that had to happen after a fault did not."""


def impatient(url: str, seconds: int) -> str:
    """The same PostgreSQL database, with a shorter wait for a frozen writer."""
    return f"{url}?options=-cidle_in_transaction_session_timeout%3D{seconds}s"


def new_topic(broker: Broker, partitions: int, replicas: int = 1) -> str:
    name = f"activity-{uuid.uuid4().hex[:8]}"
    with closing(KafkaAdminClient(bootstrap_servers=broker.bootstrap)) as admin:
        admin.create_topics(
            {name: {"num_partitions": partitions, "replication_factor": replicas}}, wait_for_metadata=True
        )
    return name


def until(what: str, condition: Callable[[], T], seconds: float = PATIENCE_SECONDS, pause: float = 0.05) -> T:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(UnavailableError):
            if found := condition():
                return found
        time.sleep(pause)
    raise StuckError(f"waited {seconds:.0f} s in vain for {what}")


class Rig:
    """`postgres` is None for SQLite. `disk` is a small file system that holds the database, if there is one."""

    def __init__(
        self, brokers: list[Broker], postgres: Postgres | None, folder: Path, disk: Path | None = None
    ) -> None:
        self.brokers, self.postgres, self.disk = brokers, postgres, disk
        self.bootstrap = ",".join(broker.bootstrap for broker in brokers)
        file = (disk or folder) / "ledger" / "soak.db"
        self.db = impatient(postgres.create_database(), SILENCE_SECONDS) if postgres else str(file)
        self._logs = folder
        self._began_at: dict[str, int] = {}
        self.topic = new_topic(brokers[0], 4, len(brokers))
        self.feed_topic = f"{self.topic}-changes"
        self.ledger = Ledger(self.db)
        self.abandoned = False
        """Set when the soak has failed, so that no one goes on retrying."""
        self.consumers = [self.consumer(number) for number in range(2)]
        self.feeder = self.feed()
        self.job: Process | None = None

    def close(self) -> None:
        for process in filter(None, [*self.consumers, self.feeder, self.job]):
            process.kill()
            process.wait()
        self.ledger.close()

    def start(self, *arguments: str, name: str = "job") -> Process:
        db = f"{self.db}&application_name=stilltrue-{name}" if self.postgres else self.db
        environment = os.environ | {"STILLTRUE_DB": db, "STILLTRUE_KAFKA__SESSION_TIMEOUT": "3"}
        with (self._logs / f"{name}.log").open("ab") as log:
            self._began_at[name] = log.tell()
            command = [sys.executable, "-m", "stilltrue", *arguments]
            return subprocess.Popen(command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    def consumer(self, number: int) -> Process:
        return self.start("consume", "--bootstrap", self.bootstrap, "--topic", self.topic, name=str(number))

    def feed(self, *options: str) -> Process:
        return self.start("feed", "--bootstrap", self.bootstrap, "--topic", self.feed_topic, *options, name="feed")

    def was_running(self, number: int) -> bool:
        """Whether the consumer got past its start."""
        return b"Consuming from" in (self._logs / f"{number}.log").read_bytes()[self._began_at[str(number)] :]

    def said(self) -> str:
        """The output of every command so far."""
        return "".join(log.read_text(errors="replace") for log in self._logs.glob("*.log"))

    def drained(self) -> bool:
        settings = KafkaSettings(bootstrap=self.bootstrap)
        return set(lag(settings, self.ledger.offsets()).values()) == {0}

    def consumed(self) -> int:
        return sum(offset.next_offset for offset in self.ledger.offsets().values())

    def await_progress(self) -> None:
        before = until("the database", lambda: self.consumed() + 1)
        until("the consumers to store more", lambda: self.consumed() >= before)

    def lock_holder(self) -> int | None:
        """The number of the consumer that holds the ledger's lock just now."""
        if self.postgres:
            with self.ledger.parts.database.outside_transaction() as connection:
                holder = "SELECT application_name FROM pg_stat_activity, head WHERE backend_xid = head.xmax"
                number = (connection.exec_driver_sql(holder).scalar() or "").removeprefix("stilltrue-")
            return int(number) if number.isdigit() else None
        # SQLite's write lock is byte 120 of the -shm file.
        locks = (line.split() for line in Path("/proc/locks").read_text().splitlines())
        pids = {int(lock[4]) for lock in locks if lock[3] == "WRITE" and lock[6] == "120"}
        return next((number for number, process in enumerate(self.consumers) if process.pid in pids), None)
