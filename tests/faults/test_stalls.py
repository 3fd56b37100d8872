"""On PostgreSQL a frozen writer loses the ledger's lock, and one that is only slow keeps it."""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.soak.rig import impatient
from stilltrue import Ledger
from stilltrue.infra.db.database import Database

FREEZING = """
import os, signal, sys
from stilltrue import Ledger
from stilltrue.domain.errors import UnavailableError

def freeze():
    print("frozen", flush=True)
    os.kill(os.getpid(), signal.SIGSTOP)

with Ledger(sys.argv[1]) as ledger:
    try:
        with ledger.parts.writer.unit_of_work() as uow:
            ledger.remember("Has 1 seat", id="lost", scope="client", subject="a", attribute="seats")
            driver = uow.connection.connection.driver_connection
            if sys.argv[2] == "in a copy":
                with driver.cursor().copy("COPY chores (name) FROM STDIN"):
                    freeze()
            elif sys.argv[2] == "in a pipeline":
                with driver.pipeline():
                    driver.execute("SELECT 1").fetchall()
                    freeze()
            elif sys.argv[2] == "after a flush":
                with driver.pipeline():
                    driver.pgconn.send_flush_request()
                    driver.pgconn.flush()
                    freeze()
            else:
                freeze()
    except UnavailableError:
        print(ledger.remember("Has 3 seats", id="woken", scope="client", subject="a", attribute="seats").status)
"""


def remember(ledger, id):
    return ledger.remember("Has 2 seats", id=id, scope="client", subject=id, attribute="seats").status


@pytest.mark.parametrize("where", ["between statements", "in a copy", "in a pipeline", "after a flush"])
def test_a_frozen_writer_loses_the_lock_and_carries_on_when_it_wakes(postgres_url, where):
    url = impatient(postgres_url, 2)
    with subprocess.Popen([sys.executable, "-c", FREEZING, url, where], stdout=subprocess.PIPE, text=True) as frozen:
        try:
            assert frozen.stdout.readline() == "frozen\n"
            with Ledger(url) as ledger:
                assert remember(ledger, "next") == "applied"
                frozen.send_signal(signal.SIGCONT)
                assert frozen.stdout.read() == "applied\n"
                assert sorted(memory.id for memory in ledger.history()) == ["next", "woken"]
                assert ledger.verify().ok
        finally:
            frozen.kill()


@pytest.mark.parametrize("work", ["thinks", "waits for the server", "copies", "reads"])
def test_a_slow_job_outlasts_the_limit(postgres_url, work):
    url = impatient(postgres_url, 1)
    with Ledger(url) as slow, Ledger(url) as other, ThreadPoolExecutor(1) as thread:
        with slow.parts.database.reading() if work == "reads" else slow.parts.writer.unit_of_work():
            waiting = thread.submit(remember, other, "other")
            with slow.parts.database.reading() as connection:
                if work == "waits for the server":
                    connection.exec_driver_sql("SELECT pg_sleep(2.5)")
                elif work == "copies":
                    with connection.connection.driver_connection.cursor().copy(
                        "COPY chores (holder, name) FROM STDIN"
                    ) as rows:
                        for number in range(25):
                            rows.write_row(("x" * 70_000, str(number)))
                            time.sleep(0.1)
                else:
                    time.sleep(2.5)
            assert remember(slow, "slow") == "applied"
        assert waiting.result() == "applied"


def test_the_limit_is_on_by_default_and_a_value_for_the_database_stands(postgres_url):
    def limit(then="SELECT 1"):
        database = Database(postgres_url)
        try:
            with database.outside_transaction() as connection:
                connection.exec_driver_sql(then)
                return connection.exec_driver_sql("SHOW idle_in_transaction_session_timeout").scalar()
        finally:
            database.close()

    name = postgres_url.rpartition("/")[2]
    assert limit(f"ALTER DATABASE {name} SET idle_in_transaction_session_timeout = '5min'") == "30s"
    assert limit() == "5min"
