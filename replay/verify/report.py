"""What a check found."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from stilltrue.domain.errors import StilltrueError

LISTED = 50
"""How many problems of one kind, in one table, are spelt out. The rest are counted."""

Part: TypeAlias = Literal["file", "log", "content", "head", "schema", "projection", "checkpoint", "restore", "proof"]


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing that is wrong. It says where, and never quotes content."""

    part: Part
    message: str
    position: int | None = None
    table: str | None = None
    key: dict[str, Any] | None = None
    """The primary key of the row that differs."""
    id: str | None = None
    """The record at that position, if the caller may know of it."""

    def __str__(self) -> str:
        row = f" ({', '.join(f'{name} {value}' for name, value in self.key.items())})" if self.key else ""
        where = f"{self.table}{row}" if self.table else self.part if self.position is None else None
        return f"{where or f'position {self.position}'}: {self.message}" + (f" (record {self.id})" if self.id else "")


@dataclass(frozen=True, slots=True)
class Report:
    ok: bool
    position: int
    """How far the log was read."""
    root: str
    """The root hash up to there, in hex."""
    first_bad_position: int | None
    problems: list[Problem]
    unlisted: int
    """How many more problems there are."""
    projections: list[str]
    """The projections that were compared or rebuilt."""
    checkpoints: list[int]
    """The sizes of the checkpoints that hold."""
    unproven: list[str]
    """What this check could not show."""
    withheld: int = 0
    """How many events, in one tenant's export, are there only as a hash."""
    custody: list[str] = field(default_factory=list)
    """The restores, changes of key and moves that the log records."""


class DamagedError(StilltrueError):
    """A log or an export is not what it should be, so that nothing after this point can be trusted."""

    def __init__(self, problem: Problem, then: str = "") -> None:
        super().__init__(f"{problem}. {then}" if then else str(problem))
        self.problem = problem


@dataclass
class Findings:
    """A report in the making."""

    problems: list[Problem] = field(default_factory=list)
    unlisted: int = 0
    projections: list[str] = field(default_factory=list)
    checkpoints: list[int] = field(default_factory=list)
    unproven: list[str] = field(default_factory=list)
    custody: list[str] = field(default_factory=list)
    _counts: Counter[tuple[str, str | None]] = field(default_factory=Counter)

    def add(self, problem: Problem) -> None:
        """Problems of one kind come in the order of position, so the first is always among those listed."""
        kind = (problem.message if problem.part == "content" else problem.part, problem.table)
        self._counts[kind] += 1
        if self._counts[kind] <= LISTED:
            self.problems.append(problem)
        else:
            self.unlisted += 1

    def in_order(self) -> Sequence[Problem]:
        return sorted(self.problems, key=lambda problem: (problem.position is None, problem.position or 0))

    def report(self, position: int, root: bytes) -> Report:
        problems = list(self.in_order())
        first = problems[0].position if problems else None
        lists = (self.projections, self.checkpoints, self.unproven)
        return Report(not problems, position, root.hex(), first, problems, self.unlisted, *lists, custody=self.custody)
