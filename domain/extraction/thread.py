"""What an extractor is given, and what it gives back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol, TypeAlias

from stilltrue.domain.reasons import Reason

Act: TypeAlias = Literal["state", "end", "forget", "retract", "unread"]
"""To `state` a memory; to `end` one, such as a to-do that is done; to `forget` one on request; to `retract` what the
first of its turns stated; or to say that a turn is `unread`, being in a language that the extractor does not know."""

_PEOPLE = frozenset({"", "user", "human", "customer", "client", "collaborator", "person", "operator", "admin"})
_ASSISTANTS = frozenset({"assistant", "agent", "ai", "bot", "model"})


@dataclass(frozen=True)
class Turn:
    """One message of a thread. `about` maps a scope to a subject, such as {"client": "larkspur"}."""

    id: str
    speaker: str | None
    role: str | None
    text: str
    time: datetime
    about: Mapping[str, str] = field(default_factory=dict)
    read: bool = False
    """Whether it was distilled before, and is given only as context."""

    @property
    def _role(self) -> str:
        return (self.role or "").strip().casefold()

    @property
    def by_person(self) -> bool:
        return self._role in _PEOPLE

    @property
    def by_client(self) -> bool:
        return self._role in ("client", "customer")

    @property
    def by_assistant(self) -> bool:
        return self._role in _ASSISTANTS

    @property
    def spoken(self) -> bool:
        """False for tool output, system prompts and roles we do not know: none of them may author a memory."""
        return self.by_person or self.by_assistant


@dataclass(frozen=True)
class Standing:
    """A memory that holds, of one of a thread's subjects."""

    id: str
    scope: str
    subject: str
    attribute: str | None
    fact: str


@dataclass(frozen=True)
class Extract:
    """What a later conversation should know. `turns` holds the ids of the turns that say it."""

    fact: str
    scope: str
    subject: str
    kind: str
    turns: tuple[str, ...]
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    attribute: str | None = None
    rationale: str | None = None
    act: Act = "state"
    target: str | None = None
    """The standing memory that it replaces or ends, where the extractor knows."""
    context: str | None = None
    """The words around it, for the judge. They are not stored with it."""
    held: Reason | None = None
    """Why it has to wait for a reviewer."""


class Extractor(Protocol):
    name: str

    def extract(
        self,
        thread: str,
        turns: Sequence[Turn],
        *,
        ongoing: bool,
        served: Sequence[str] = (),
        standing: Sequence[Standing] = (),
    ) -> list[Extract]:
        """What the turns that are not yet `read` leave, in the order said.

        An `ongoing` thread also leaves its unfinished work, as task notes. `served` holds the facts that the agent
        was shown: saying one of them again makes no new memory.
        """
        ...
