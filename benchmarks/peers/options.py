"""The command line, and the size of each part."""

import argparse
from dataclasses import dataclass
from pathlib import Path

PARTS = ("write", "ingest", "recall", "show", "start")


@dataclass(frozen=True)
class Sizes:
    writes: int = 1000
    ingested: int = 30_000
    memories: int = 10_000
    questions: int = 200
    few_events: int = 10_000
    events: int = 1_000_000
    starts: int = 11


QUICK = Sizes(writes=100, ingested=2000, memories=500, questions=20, few_events=1000, events=4000, starts=2)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.peers",
        description="Measure stilltrue beside its peers. A whole run rewrites docs/measurements.md and its chart.",
    )
    parser.add_argument("--quick", action="store_true", help="tiny sizes, to see that it works")
    parser.add_argument("--only", action="append", choices=PARTS, help="measure this part alone; may be repeated")
    parser.add_argument("--events", type=int, help=f"the size of the big ledger (default {Sizes.events:,})")
    parser.add_argument(
        "--big-ledger",
        type=Path,
        help="a ledger that holds benchmarks.workload.records(EVENTS); by default one is built and kept",
    )
    parser.add_argument("--python", help="a Python that can load SQLite extensions, which LangGraph's index needs")
    arguments = parser.parse_args()
    if arguments.big_ledger and not arguments.big_ledger.is_file():
        parser.error(f"there is no ledger at {arguments.big_ledger}")
    if arguments.events is not None and arguments.events < QUICK.few_events:
        parser.error(f"--events must be at least {QUICK.few_events}")
    return arguments
