"""The targets by name."""

from pathlib import Path

from benchmarks.fuzz.evidence import Exports, Proofs
from benchmarks.fuzz.inputs import Dates, Files, Records, Screening, Target, Traces
from benchmarks.fuzz.topics import Framed, Mapped
from stilltrue import Ledger, Settings

TARGETS = {
    kind.__name__.lower(): kind for kind in (Files, Dates, Records, Mapped, Framed, Traces, Screening, Exports, Proofs)
}


def open_target(name: str, folder: Path) -> Target:
    return TARGETS[name](Ledger(folder / "fuzz.db", settings=Settings(signing_key=folder / "key")))
