"""The results as Markdown, and their place on the page."""

import os
import platform
import sqlite3
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from benchmarks.peers.findings import Findings, Table, Target

BEGIN = "<!-- From here to the next comment, the command above writes this page. -->"
END = "<!-- End of the results. -->"
PACKAGES = ("mem0ai", "qdrant-client", "langgraph-checkpoint-sqlite", "sqlite-vec", "eventsourcing")


def targets(found: Sequence[Findings]) -> str:
    rows = [_target(target) for findings in found for target in findings.targets]
    return _markdown(["work", "against", "target", "in CPU", "on the wall", "result"], "llrrrl", rows)


def tables(findings: Findings) -> str:
    blocks = (block for table in findings.tables for block in (f"### {table.title}", _table(table), table.note))
    return "\n\n".join(filter(None, blocks))


def publish(found: Sequence[Findings], loads: Sequence[float], page: Path) -> None:
    before, _, rest = page.read_text("utf-8").partition(BEGIN)
    _, end, after = rest.partition(END)
    if not end:
        raise SystemExit(f"{page} has lost the comments that mark its results: put back {BEGIN} and {END}")
    blocks = [
        before + BEGIN,
        _machine(loads),
        "Each figure is our speed as a multiple of the other's, so below 1× we are the slower.",
        targets(found),
        "![Bars of the CPU and wall time of each store, at each kind of work](speed.svg)",
        *(table.note for findings in found for table in findings.tables if table.note),
        END + after,
    ]
    page.write_text("\n\n".join(blocks), "utf-8")


def figure(value: float) -> str:
    """About three digits, and never an exponent."""
    return f"{value:,.{sum(value < bound for bound in (100, 10, 1, 0.01))}f}"


def _target(target: Target) -> list[str]:
    wanted = f"{target.times:g}×{'' if target.on_the_wall else ' in CPU'}"
    speeds = [f"{speed:.{2 if speed < 10 else 0}f}×" for speed in target.speed]
    return [target.work, target.against, wanted, *speeds, target.verdict]


def _table(table: Table) -> str:
    rows = [
        [name, figure(cost.cpu), figure(cost.wall), *(column[name] for column in table.more.values())]
        for name, cost in table.costs.items()
    ]
    return _markdown([table.figure, "CPU, ms", "wall, ms", *table.more], "l" + "r" * (2 + len(table.more)), rows)


def _markdown(headings: list[str], alignment: str, rows: list[list[str]]) -> str:
    rule = ["---:" if side == "r" else "---" for side in alignment]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])


def _machine(loads: Sequence[float]) -> str:
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"On {os.cpu_count()} {platform.machine()} cores with {memory:.0f} GiB, at a load average of {min(loads):.1f} "
        f"to {max(loads):.1f}, of which the benchmark is 1.\nPython {platform.python_version()}, SQLite "
        f"{sqlite3.sqlite_version}, {', '.join(f'{name} {version(name)}' for name in PACKAGES)}."
    )
