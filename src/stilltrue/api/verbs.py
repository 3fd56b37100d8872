"""The five things that can be said about a memory, shared by `Ledger` and `Publisher`."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

R = TypeVar("R")


class Verbs(ABC, Generic[R]):
    """Each verb takes any further field of a record by name, and stamps `id` and `time` if they are not given."""

    def remember(self, /, fact: str, *, scope: str, subject: str, **fields: Any) -> R:
        """This holds."""
        return self._say({**fields, "type": "asserted", "fact": fact, "scope": scope, "subject": subject})

    def supersede(self, /, target: str, fact: str, **fields: Any) -> R:
        """The world changed: `fact` replaces the memory `target` from `valid_from` on."""
        return self._say({**fields, "type": "superseded", "target": target, "fact": fact})

    def correct(self, /, target: str, fact: str | None = None, **fields: Any) -> R:
        """The memory `target` was never true. The fields given replace its own; with none, it is withdrawn."""
        return self._say({**fields, "type": "corrected", "target": target, "fact": fact})

    def expire(self, /, target: str, **fields: Any) -> R:
        """The memory `target` stops holding at `valid_until`, by default now."""
        return self._say({**fields, "type": "expired", "target": target})

    def promote(self, /, target: str, fact: str | None = None, **fields: Any) -> R:
        """The memory `target` deserves to last, as a rule."""
        return self._say({**fields, "type": "promoted", "target": target, "fact": fact})

    @abstractmethod
    def _say(self, record: dict[str, Any]) -> R: ...
