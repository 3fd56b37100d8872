"""What resolution is given, and what it answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Vectors: TypeAlias = "NDArray[np.float32]"
Embed: TypeAlias = Callable[[Sequence[str]], Vectors]
Outcome: TypeAlias = Literal["new", "update", "restate", "doubt"]


@dataclass(frozen=True)
class Candidate:
    """A memory of the subject. `vector` is the embedding of `fact`, when it is already known."""

    id: str
    fact: str
    attribute: str | None = None
    many: bool = False
    vector: "Vectors | None" = field(default=None, compare=False, repr=False)
    context: str | None = None
    """For a new fact from a conversation, the words around it."""
    document: str | None = None
    """Shared by the statements that one document makes at one time."""


@dataclass(frozen=True)
class Verdict:
    """`confidence` is how likely the fact is to be about `target`; for `new`, to be about none of the candidates."""

    outcome: Outcome
    target: str | None
    confidence: float


class Odds(NamedTuple):
    """The chances that a new fact ends a stored one, says the same, or stands beside it."""

    update: float
    restate: float
    new: float


class Thresholds(NamedTuple):
    """The least chance at which to close, to merge and to ask; and the least cosine at which a pair is weighed."""

    update: float
    restate: float
    ask: float
    near: float


class Judge(Protocol):
    @property
    def thresholds(self) -> Thresholds: ...

    def weigh(self, subject: str, stored: str, new: str, context: str | None = None) -> Odds: ...
