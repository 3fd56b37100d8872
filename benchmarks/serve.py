"""Concurrent clients reading and writing through `stilltrue serve`: latency, errors and lost writes.

python -m benchmarks.serve [--database sqlite|postgresql] [--clients 32] [--seconds 60]
"""

import argparse
import http.client
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from benchmarks.workload import FACTS, records
from stilltrue import Ledger
from stilltrue.infra.db.database import Database
from stilltrue.infra.deploy.postgres import Postgres

RECORDS_PER_SUBJECT = 50


class Client:
    """An agent with a key and a connection of its own. It writes a record, reads its subject, and never pauses."""

    def __init__(self, number: int, secret: str, subjects: int) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self.errors = Counter[str]()
        self.written: dict[str, str] = {}
        """The fact of each id that the server acknowledged."""
        self._number, self._subjects = number, subjects
        self._headers = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}

    def run(self, url: str, until: float) -> None:
        chance = random.Random(self._number)
        with closing(http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)) as connection:
            while time.monotonic() < until:
                subject, attribute = f"client-{chance.randrange(self._subjects)}", chance.choice(list(FACTS))
                name = f"w{self._number}-{len(self.seconds['write'])}"
                fact = FACTS[attribute].format(chance.randrange(10, 90_000))
                record = {"id": name, "scope": "client", "subject": subject, "attribute": attribute, "fact": fact}
                if answer := self._ask(connection, "write", "/v1/records", record):
                    if answer["status"] == "applied":
                        self.written[name] = fact
                    else:
                        self.errors[f"write: {answer['status']}"] += 1
                answer = self._ask(connection, "read", f"/v1/memories?subject={subject}")
                held = sum(memory["attribute"] == attribute for memory in answer["items"]) if answer else 1
                if held != 1:
                    self.errors[f"read: {held} memories in a slot"] += 1

    def _ask(self, connection: http.client.HTTPConnection, kind: str, path: str, body: object = None) -> Any:
        began = time.perf_counter()
        try:
            data = None if body is None else json.dumps(body).encode()
            connection.request("POST" if data else "GET", path, data, self._headers)
            response = connection.getresponse()
            text = response.read()
            if response.status == 200:
                return json.loads(text)
            self.errors[f"{kind}: HTTP {response.status}"] += 1
        except (OSError, http.client.HTTPException) as error:
            self.errors[f"{kind}: {type(error).__name__}"] += 1
            connection.close()
        finally:
            self.seconds[kind].append(time.perf_counter() - began)
        return None


def measure(name: str, db: str, options: argparse.Namespace) -> bool:
    with Ledger(db) as ledger:
        ledger.ingest(records(options.records))
        subjects = max(1, options.records // RECORDS_PER_SUBJECT)
        keys = [ledger.create_key(f"agent-{number}", allow="read,write")[0] for number in range(options.clients)]
    clients = [Client(number, secret, subjects) for number, secret in enumerate(keys)]
    command = [sys.executable, "-m", "stilltrue", "serve", "--db", db, "--port", "0", "--json"]
    with subprocess.Popen([*command, *["--no-upkeep"] * options.no_upkeep], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout is not None
            url, began = json.loads(server.stdout.readline())["url"], time.monotonic()
            with ThreadPoolExecutor(len(clients)) as pool:
                list(pool.map(lambda client: client.run(url, began + options.seconds), clients))
            elapsed = time.monotonic() - began
        finally:
            # With no chance to tidy up: what it acknowledged must be there all the same.
            server.kill()
    with Ledger(db) as ledger:
        stored = {claim: memory.fact for memory in ledger.scan(history=True) for claim in memory.claims}
        sound = ledger.verify().ok
    lost = sum(stored.get(record) != fact for client in clients for record, fact in client.written.items())
    errors = sum((client.errors for client in clients), Counter[str]())
    print(f"{name}: {len(clients)} clients for {elapsed:.0f} s, on {options.records:,} records")
    for kind in ("write", "read"):
        seconds = [one for client in clients for one in client.seconds[kind]]
        cuts = statistics.quantiles(seconds, n=100, method="inclusive")
        latency = ", ".join(f"p{percent} {cuts[percent - 1] * 1000:.0f} ms" for percent in (50, 95, 99))
        print(f"  {kind}s: {len(seconds):,} at {len(seconds) / elapsed:.0f}/s; {latency}")
    print(f"  errors: {dict(errors) or 0}; lost writes: {lost}; verify: {'ok' if sound else 'FAILED'}", flush=True)
    return sound and not errors and not lost


def _make_durable(url: str) -> None:
    """The scratch server is made for tests, and starts with fsync off."""
    with closing(Database(url)) as database, database.outside_transaction() as connection:
        connection.exec_driver_sql("ALTER SYSTEM SET fsync = on")
        connection.exec_driver_sql("SELECT pg_reload_conf()")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--database", choices=["sqlite", "postgresql"], help="By default, each in turn.")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--records", type=int, default=10_000, help="How many the ledger holds at the start.")
    parser.add_argument("--no-upkeep", action="store_true", help="Serve without the background work.")
    options, passed = parser.parse_args(), True
    for name in [options.database] if options.database else ["sqlite", "postgresql"]:
        with ExitStack() as stack:
            if name == "sqlite":
                db = str(Path(stack.enter_context(tempfile.TemporaryDirectory())) / "ledger.db")
            else:
                db = stack.enter_context(Postgres()).create_database()
                _make_durable(db)
            passed &= measure(name, db, options)
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
