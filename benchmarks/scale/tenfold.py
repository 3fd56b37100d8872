"""The CPU for one unit of work, in a ledger of a usual size and in one ten times as large."""

import random
import time
from collections.abc import Callable, Iterable
from datetime import timedelta
from statistics import median
from typing import Any

from benchmarks import workload
from stilltrue import Ledger

Record = dict[str, Any]
Work = Callable[[Ledger, int], float]
"""Fills a ledger to a size, and gives the seconds for a unit of work."""

_PLACE = {"scope": "client", "subject": "larkspur"}


def _each(call: Callable[[Any], object], jobs: Iterable[Any] = range(15)) -> float:
    spent = []
    for job in jobs:
        began = time.process_time()
        call(job)
        spent.append(time.process_time() - began)
    return median(spent)


def _cold(ledger: Ledger, call: Callable[[int], object]) -> float:
    """As another process would meet it, with no record loaded."""
    return _each(lambda number: (ledger.parts.writer.unload(), call(number)))


def _long_slot(ledger: Ledger, size: int) -> list[Record]:
    ledger.ingest(records := list(workload.records(size // 5, claims_per_slot=size)))
    return records


def _free_text(ledger: Ledger, size: int) -> None:
    facts = (one["fact"] for one in workload.varied(size // 20))
    ledger.ingest({**_PLACE, "fact": fact, "attribute": f"topic_{number}"} for number, fact in enumerate(facts))
    ledger.remember("They sell bicycles", **_PLACE)


def backfill_newest_first(ledger: Ledger, size: int) -> float:
    records = list(workload.records(size, claims_per_slot=100))[::-1]
    return _each(ledger.ingest, [records]) / size


def late_claim_in_a_long_slot(ledger: Ledger, size: int) -> float:
    early = _long_slot(ledger, size)[50]
    return _cold(
        ledger,
        lambda number: ledger.remember(
            **early
            | {
                "id": f"late{number}",
                "fact": f"It was {number}",
                "time": workload.START + timedelta(seconds=901 + number),
            }
        ),
    )


def correction_in_a_long_slot(ledger: Ledger, size: int) -> float:
    records = _long_slot(ledger, size)
    return _cold(ledger, lambda number: ledger.correct(records[50 + number]["id"], f"It was {number}"))


def a_tie(ledger: Ledger, size: int) -> float:
    records = [{**_PLACE, "attribute": "a", "fact": f"It is {n}", "time": workload.START} for n in range(size // 100)]
    return _each(ledger.ingest, [records]) / len(records)


def show_ten(ledger: Ledger, size: int) -> float:
    ledger.ingest(workload.records(size))
    return _each(lambda _: ledger.show(limit=10))


def an_empty_diff(ledger: Ledger, size: int) -> float:
    ledger.ingest(workload.records(size))
    return _each(lambda _: list(ledger.diff("2026-01-01", "2026-02-01")), range(5))


def a_page_of_history(ledger: Ledger, size: int) -> float:
    ledger.ingest(workload.records(size))
    return _each(lambda _: ledger.history(limit=50))


def a_page_of_reviews(ledger: Ledger, size: int) -> float:
    ledger.ingest(one | {"time": workload.START} for one in workload.records(size // 2, claims_per_slot=2))
    return _each(lambda _: ledger.reviews(limit=20))


def free_text_in_a_big_subject(ledger: Ledger, size: int) -> float:
    _free_text(ledger, size)
    facts = random.Random(0).sample([one["fact"] for one in workload.varied(100, seed=1)], 21)
    return _each(lambda fact: ledger.remember(fact, **_PLACE), facts)


def an_attribute_beside_free_text(ledger: Ledger, size: int) -> float:
    _free_text(ledger, size)
    return _each(lambda number: ledger.remember(f"They have {number} seats", attribute="seats", **_PLACE))


WORKS: tuple[Work, ...] = (
    *(backfill_newest_first, late_claim_in_a_long_slot, correction_in_a_long_slot, a_tie),
    *(show_ten, an_empty_diff, a_page_of_history, a_page_of_reviews),
    *(free_text_in_a_big_subject, an_attribute_beside_free_text),
)
