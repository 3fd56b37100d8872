"""The same records into SQLite from a file and from Kafka, by the commands that a user runs."""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import orjson

from benchmarks.ingest import BATCH, bare_aggregate


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float


def cost_of(*arguments: str) -> Cost:
    began = time.monotonic()
    process = subprocess.Popen([sys.executable, "-m", "stilltrue", *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    assert process.returncode == 0
    return Cost(time.monotonic() - began, usage.ru_utime + usage.ru_stime)


def bare_cost(file: Path, db: Path) -> Cost:
    """In this process, so it is spared a start."""
    began, cpu = time.monotonic(), time.process_time()
    store, records = bare_aggregate(db), list(map(orjson.loads, file.read_bytes().splitlines()))
    for start in range(0, len(records), BATCH):
        store(records[start : start + BATCH])
    return Cost(time.monotonic() - began, time.process_time() - cpu)
