"""What every operation is given: the ledger's parts, and the grant of whoever calls."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from stilltrue.api.arguments import checked_text
from stilltrue.api.bootstrap import Parts
from stilltrue.domain.errors import ForbiddenError, StilltrueError
from stilltrue.domain.grants import OPERATOR, Grant
from stilltrue.domain.memory import Selection
from stilltrue.domain.reasons import Reason
from stilltrue.projections.queries.memories import Reader


@dataclass(frozen=True, slots=True)
class Access:
    """An operation first asks `grant` for the action that it needs."""

    parts: Parts
    grant: Grant

    @contextmanager
    def reader(self, action: str = "read", **asked: Any) -> Iterator[Reader]:
        self.grant.require(action)
        selection = Selection.of(self.grant, **asked)
        with self.parts.database.reading() as connection:
            yield Reader(connection, selection, self.parts.now())

    def whole_tenant(self, tenant: str | None, action: str = "audit") -> str | None:
        """The tenant of a call that spans all subjects. None, for an operator who names none, is all tenants."""
        self.grant.require_whole(action)
        return self.grant.tenant if tenant is None else Selection.of(self.grant, tenant=tenant).tenant

    def as_operator(self, to: str) -> None:
        if self.grant != OPERATOR:
            raise ForbiddenError(f"only the ledger's operator may {to}: no key allows it")

    def unsealed(self) -> None:
        if self.parts.database.sealed:
            raise StilltrueError(self.parts.database.sealed)

    def storable(self, names: Mapping[str, Any]) -> None:
        """For names that are stored outside any record."""
        if finding := self.parts.screen.secret(names):
            raise StilltrueError(str(Reason("secret", finding.field, finding.label)))

    def remarks(self, by: str | None, reason: str | None) -> dict[str, str]:
        """Who did something by hand, and why, with any secret redacted. A key's own agent is always named."""
        who, agent = checked_text("by", by), self.grant.agent
        if agent and who not in (None, agent):
            who = f"{who}, with the key of {agent}"
        said = {"by": who or agent, "reason": checked_text("reason", reason)}
        given = {name: text for name, text in said.items() if text}
        return self.parts.screen.redact(given) if given else {}
