"""The recall test: a question with its expected answer, and why a miss was missed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import combinations
from typing import Annotated, Any, Literal, TypeAlias

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.memory import Memory
from stilltrue.domain.terms import fold, terms

Diagnosis: TypeAlias = Literal["absent", "expired", "duplicated", "buried", "outranked"]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]

_LONG_WORDS = 50
_ALIKE = 0.7


class Question(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    question: Text
    expect: Annotated[list[Text], BeforeValidator(lambda given: given if isinstance(given, list) else [given])] = Field(
        min_length=1, validation_alias=AliasChoices("expect", "expected", "answer")
    )
    """Wordings of the answer, any one of which will do."""
    agent: Text | None = None
    scope: str | None = None
    subject: str | None = None
    attribute: str | None = None
    valid_at: Any = None
    known_at: Any = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "Question":
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            problems = (
                f"`{each['loc'][0]}`: {each['msg']}" if each["loc"] else "expected an object" for each in error.errors()
            )
            raise StilltrueError("; ".join(problems)) from None

    def pattern(self) -> re.Pattern[str]:
        """Finds an expected answer in a folded fact, as whole words: $90 is not in $900, nor 5 in 2.5."""
        wordings = (r"\s+".join(map(re.escape, fold(wording).split())) for wording in self.expect)
        edge = r"(?:(?<![a-z0-9])|(?![a-z0-9]))(?!(?<=\d[.:])\d)(?!(?<=\d)[.:]\d)"
        return re.compile(f"{edge}(?:{'|'.join(wordings)}){edge}")


@dataclass(frozen=True, slots=True)
class Finding:
    """How one question fared. `memory` holds the expected answer, and `answered` is the memory that came first."""

    question: str
    agent: str | None
    passed: bool
    diagnosis: Diagnosis | None
    detail: str | None
    memory: str | None
    answered: str | None


@dataclass(frozen=True, slots=True)
class Score:
    passed: int
    asked: int


@dataclass(frozen=True, slots=True)
class Run:
    at: datetime
    passed: int
    asked: int
    agents: dict[str, Score]


@dataclass(frozen=True, slots=True)
class Audit:
    findings: list[Finding]
    score: float
    agents: dict[str, Score]
    trend: list[Run]
    """The latest recorded runs, oldest first."""


def scores_by_agent(findings: Iterable[Finding]) -> dict[str, Score]:
    results: dict[str, list[bool]] = {}
    for finding in findings:
        if finding.agent:
            results.setdefault(finding.agent, []).append(finding.passed)
    return {agent: Score(sum(passed), len(passed)) for agent, passed in sorted(results.items())}


def why_below(right: Memory, above: Sequence[Memory]) -> tuple[Diagnosis, str]:
    """For an answer that recall found, but too far down."""
    if rival := next((other for other in above if _alike(other, right)), None):
        return "duplicated", f"{rival.id} says much the same, stands beside it and came first"
    if pair := next((pair for pair in combinations(above, 2) if _alike(*pair)), None):
        return "duplicated", f"{pair[0].id} and {pair[1].id} say much the same, and both came before it"
    if len(right.fact.split()) > _LONG_WORDS:
        return "buried", f"it is inside a memory of {len(right.fact.split())} words"
    return "outranked", f"it came in place {len(above) + 1}"


def why_unfound(holder: Memory | None) -> tuple[Diagnosis, str]:
    """For an answer that recall did not find, given the likeliest memory that holds it."""
    if holder is None:
        return "absent", "no memory holds the expected answer"
    if holder.state == "future":
        return "absent", f"it does not hold until {holder.valid_from.date()}"
    if holder.state != "current":
        return "expired", f"the memory that held it is {holder.state}"
    if holder.kind == "transcript":
        return "buried", "it is only in a transcript"
    return "buried", "it holds, but recall does not connect it with the question"


def _alike(one: Memory, other: Memory) -> bool:
    if one.review and one.review == other.review:
        return True
    if one.subject != other.subject:
        return False
    ours, theirs = ({term for term in terms(memory.fact) if not term.isdigit()} for memory in (one, other))
    return len(ours & theirs) > _ALIKE * len(ours | theirs)
