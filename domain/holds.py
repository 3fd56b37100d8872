"""A legal hold, and what it covers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from stilltrue.domain.claims import Entry
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events.governance import HoldPlaced, HoldReleased
from stilltrue.domain.instants import moment_of
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.tombstones import subjects_of


class OnHoldError(StilltrueError):
    """A hold covers what was to be erased. Nothing was."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Hold:
    """With no subject and no thread, it covers its tenant. A released one loses its text if its subject is erased."""

    name: str | None
    tenant: str
    subject: str | None
    thread: str | None
    by: str | None
    reason: str | None
    position: int
    placed_at: datetime
    released_at: datetime | None
    released_by: str | None
    release_reason: str | None

    @classmethod
    def of(cls, placed: HoldPlaced, released: HoldReleased | None) -> "Hold":
        said, later = placed.content or {}, (released and released.content) or {}
        return cls(
            **{name: said.get(name) for name in ("name", "subject", "thread", "by", "reason")},
            tenant=placed.tenant,
            position=placed.position,
            placed_at=moment_of(placed.recorded_at),
            released_at=moment_of(released.recorded_at) if released else None,
            released_by=later.get("by"),
            release_reason=later.get("reason"),
        )

    def covers(self, fields: Mapping[str, Any]) -> bool:
        """Letter case is ignored: a hold that missed would be found out too late."""
        if self.subject:
            return any(name.casefold() == self.subject.casefold() for _, name in subjects_of(fields))
        if self.thread:
            threads = (fields.get("thread"), fields.get("scope") == "episode" and fields.get("subject"))
            return any(name and name.casefold() == self.thread.casefold() for name in threads)
        return True


def hold_on(entry: Entry, holds: Sequence[Hold], identity_map: IdentityMap) -> Hold | None:
    """The first that covers a record. A change is covered with its target."""
    line = [entry]
    while holds and (target := identity_map.get(line[-1].header.target)) and target not in line:
        line.append(target)
    return next((hold for hold in holds if any(hold.covers(one.fields or {}) for one in line)), None)
