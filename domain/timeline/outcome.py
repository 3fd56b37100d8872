"""What a decision changed, as events."""

from collections.abc import Collection, Mapping
from typing import Any

from stilltrue.domain.claims import Entry, Placement
from stilltrue.domain.events import Event, changes, review
from stilltrue.domain.instants import Instant
from stilltrue.domain.records import BOUNDARIES

_EVENTS: dict[str, type[changes.Change]] = {
    "corrected": changes.Corrected,
    "expired": changes.Expired,
    "promoted": changes.Promoted,
    "superseded": changes.Superseded,
    **dict.fromkeys(BOUNDARIES, changes.Observed),
}


class Outcome:
    def __init__(self, tenant: str, position: int, recorded_at: Instant) -> None:
        self.events: list[Event] = []
        self._tenant, self._position, self._recorded_at = tenant, position, recorded_at

    def tell(self, cause: Entry | None, revised: Collection[Entry], moved: Mapping[Entry, Placement]) -> None:
        """Each `revised` record gets an event. The first also carries the others that `moved`, from where they were."""
        others = [e.placement for e, was in moved.items() if e not in revised and e.placement != was]
        others += [one.placement for one in revised if one.content is None]
        successors = {e.placement.successor for e, was in moved.items() if e.placement.successor != was.successor}
        for one in revised:
            if one.content is None:
                continue
            replaces = one.placement.position or None
            one.placement = one.placement._replace(position=self._position + 1)
            self._add(
                _event_type(one, cause or one, successors),
                record=one.header,
                claim=one.claim,
                placements=(one.placement, *others),
                replaces=replaces,
                content=one.content,
            )
            others = []
        if others:
            self._add(changes.Realigned, placements=tuple(others))
        if any(e.placement.flags != was.flags for e, was in moved.items()):
            self._tell_flags(moved)

    def _tell_flags(self, moved: Mapping[Entry, Placement]) -> None:
        raised: dict[tuple[str, str], list[str]] = {}
        cleared: dict[str, list[str]] = {}
        for entry, was in moved.items():
            for flag in entry.placement.flags:
                if flag not in was.flags:
                    raised.setdefault(flag, []).append(entry.id)
            for flag in was.flags:
                if flag not in entry.placement.flags:
                    cleared.setdefault(flag.item, []).append(entry.id)
        for item, ids in cleared.items():
            self._add(review.Cleared, item=item, ids=sorted(ids))
        for (reason, item), ids in raised.items():
            self._add(review.Flagged, item=item, reason=reason, ids=sorted(ids))

    def _add(self, event_type: type[Event], **fields: Any) -> None:
        self._position += 1
        self.events.append(
            event_type(position=self._position, tenant=self._tenant, recorded_at=self._recorded_at, **fields)
        )


def _event_type(entry: Entry, cause: Entry, successors: set[str | None]) -> type[changes.Change]:
    header = entry.header
    if header.held:
        return changes.Quarantined
    if header.reverted:
        return changes.Reverted
    if header.waiting:
        return changes.Deferred
    if cause.header.ends and entry is not cause:
        return changes.Expired
    return _EVENTS.get(header.type) or (changes.Superseded if entry.id in successors else changes.Asserted)
