"""One soak: traffic and upkeep jobs run throughout, while faults strike one after another."""

import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import cycle

from benchmarks.soak.checks import feed_problems, people_in, problems_of
from benchmarks.soak.faults import schedule
from benchmarks.soak.rig import PATIENCE_SECONDS, Rig, StuckError, until
from benchmarks.soak.traffic import Account, Traffic

JOBS = ("erase", "rebuild", "compact")


@dataclass
class Outcome:
    account: Account = field(default_factory=Account)
    faults: Counter[str] = field(default_factory=Counter)
    jobs: Counter[str] = field(default_factory=Counter)
    """Those that ran to their end."""
    problems: list[str] = field(default_factory=list)


def soak(rig: Rig, seed: int, faults: int, tell: Callable[[str], None] = lambda _: None) -> Outcome:
    """The seed fixes the records and the order of the faults. Where each one lands is up to the scheduler."""
    outcome, stop = Outcome(), threading.Event()
    traffic = Traffic(rig, seed, outcome.account, stop)
    with closing(rig), ThreadPoolExecutor(6) as threads:
        running = [
            threads.submit(door)
            for door in (traffic.publish, traffic.produce, traffic.write, traffic.erase, traffic.govern)
        ]
        running.append(threads.submit(_run_jobs, rig, outcome, stop))
        try:
            _strike(rig, random.Random(seed), faults, outcome, tell)
            until("each kind of job to end well", lambda: len(outcome.jobs) == len(JOBS))
        except BaseException:
            rig.abandoned = True
            raise
        finally:
            stop.set()
        for thread in running:
            thread.result()
        _drain(rig, outcome)
    said = rig.said()
    if "Traceback" in said:
        outcome.problems.append(f"a command crashed: {said[said.index('Traceback') :][:3000]}")
    if people_in(said.encode()):
        outcome.problems.append("a command printed a person's name")
    outcome.problems += problems_of(rig.db, outcome.account)
    return outcome


def _strike(rig: Rig, chance: random.Random, faults: int, outcome: Outcome, tell: Callable[[str], None]) -> None:
    rig.await_progress()
    for tried, fault in enumerate(schedule(rig, chance)):
        if outcome.faults.total() == faults:
            return
        if tried > 3 * faults:
            raise StuckError("too few of the faults struck")
        name, struck = fault.__name__.replace("_", " "), fault(rig, chance)
        rig.await_progress()
        tell(name if struck else f"{name}: missed")
        outcome.faults.update([name] * struck)
        for number, process in enumerate(rig.consumers):
            # One that finds no database as it starts says so and exits. One that was running has to hold on.
            if process.poll() is not None:
                if rig.was_running(number):
                    outcome.problems.append(f"a consumer gave up after `{name}`, with status {process.returncode}")
                rig.consumers[number] = rig.consumer(number)
        if rig.feeder.poll() is not None:
            rig.feeder = rig.feed()


def _run_jobs(rig: Rig, outcome: Outcome, stop: threading.Event) -> None:
    """An erasure that was cut short is asked for again, as its operator would."""
    for job in cycle(JOBS):
        if stop.is_set():
            return
        name = outcome.account.doom() if job == "erase" else None
        status = None
        while status != 0 and not rig.abandoned:
            rig.job = rig.start(job, *(("--subject", name, "--yes") if name else ()))
            status = rig.job.wait(2 * PATIENCE_SECONDS)
            if status not in (0, 2, -9):
                raise StuckError(f"{job} ended with status {status}")
            time.sleep(0.3)
            if status and not name:
                break
        if status == 0:
            outcome.jobs[job] += 1
            outcome.account.erased.update([name] if name else [])


def _drain(rig: Rig, outcome: Outcome) -> None:
    """By the consumers that went through the faults, so that one which holds partitions and reads none shows."""
    until("the topic to be drained", rig.drained)
    for process in rig.consumers:
        process.terminate()
    for number, process in enumerate(rig.consumers):
        if process.wait(PATIENCE_SECONDS) and rig.was_running(number):
            outcome.problems.append(f"a consumer that was asked to stop ended with status {process.returncode}")
    rig.feeder.kill()
    rig.feeder.wait()
    if rig.start("consolidate").wait(PATIENCE_SECONDS) or rig.feed("--until-idle").wait(10 * PATIENCE_SECONDS):
        outcome.problems.append("the last consolidation or feed failed")
    outcome.problems += feed_problems(rig.ledger, rig.bootstrap, rig.feed_topic, outcome.account)
