"""What PostgreSQL reads for each call as a ledger grows. Pages are counted, not timed."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice, pairwise
from statistics import median_low
from typing import Any

from sqlalchemy import Connection

from benchmarks import workload
from stilltrue import Ledger
from stilltrue.consumers.pipeline.ingest import BATCH
from stilltrue.domain.grants import Grant

_PAGES = "SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class WHERE relnamespace = 'stilltrue'::regnamespace"
_TABLES = "SELECT tablename FROM pg_tables WHERE schemaname = 'stilltrue'"
_REPEATS = 15
"""The driver prepares a statement at its sixth use, and the server settles on a plan five uses later."""


def calls(ledger: Ledger, subject: str) -> dict[str, Callable[[], object]]:
    """They tell a new subject's short story and read it back, so that only the rest of the ledger grows."""

    def write() -> None:
        for number, fact in enumerate(("Has 1 seat", "Has 2 seats", "Has 2 seats", "Has 3 seats")):
            ledger.parts.writer.unload()
            ledger.remember(fact, id=f"{subject}-{number}", scope="client", subject=subject, attribute="seats")

    return {
        "4 writes": write,
        "correct": lambda: ledger.correct(f"{subject}-0", "Has 4 seats"),
        "show": lambda: ledger.show(subject=subject),
        "show, known at": lambda: ledger.show(subject=subject, known_at="2100-01-01"),
        "history": lambda: ledger.history(subject=subject),
        "get": lambda: ledger.get(f"{subject}-2"),
        "why": lambda: ledger.why(f"{subject}-3"),
    }


def pages_read(url: str, sizes: list[int], newcomer: int) -> Iterator[dict[str, object]]:
    """A row for each size, and one for a tenant that arrives last with `newcomer` records. Autovacuum is off."""
    with Ledger(url) as ledger:
        with ledger.parts.database.writing() as connection:
            for table in connection.exec_driver_sql(_TABLES).scalars().all():
                connection.exec_driver_sql(f'ALTER TABLE "{table}" SET (autovacuum_enabled = off)')
        records, numbers = workload.records(sizes[-1]), count()
        for before, size in pairwise([0, *sizes]):
            yield {"records": f"{size:,}"} | _measure(ledger, islice(records, size - before), numbers)
        late = ledger.granted(Grant("newcomer"))
        yield {"records": f"{newcomer:,} more, of a new tenant"} | _measure(late, workload.records(newcomer), numbers)


def _measure(ledger: Ledger, records: Iterator[dict[str, Any]], numbers: Iterator[int]) -> dict[str, int]:
    """The median of each call, since a few also gather statistics."""
    seen: dict[str, list[int]] = defaultdict(list)

    def pages(call: Callable[[], object]) -> int:
        ledger.parts.writer.unload()
        with ledger.parts.database.writing() as connection:
            before = _so_far(connection)
            call()
            return _so_far(connection) - before

    while batch := list(islice(records, BATCH)):
        seen["a record of a batch"].append(pages(partial(ledger.ingest, batch)) // len(batch))
    for number in islice(numbers, _REPEATS):
        for name, call in calls(ledger, f"probe-{number}").items():
            seen[name].append(pages(call))
    return {name: median_low(counts[-5:]) for name, counts in seen.items()}


def _so_far(connection: Connection) -> int:
    return int(connection.exec_driver_sql(_PAGES).scalar_one())
