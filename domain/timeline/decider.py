"""Records in, events out."""

from collections.abc import Callable, Collection, Iterable
from typing import Any, Protocol, TypeVar, cast

from stilltrue.domain.claims import Content, Entry, Fields, Header, Placement, Ruling, same_subject
from stilltrue.domain.events import Event, changes, review
from stilltrue.domain.instants import DAWN
from stilltrue.domain.names import KeyedHasher, plain
from stilltrue.domain.policy import Policy
from stilltrue.domain.quarantine import SECRET_ONCE_PLACED
from stilltrue.domain.records import BOUNDARIES, Result
from stilltrue.domain.screen import Screen
from stilltrue.domain.timeline import slot_reset
from stilltrue.domain.timeline.doubts import REASONS
from stilltrue.domain.timeline.evolution import Evolution
from stilltrue.domain.timeline.identity_map import IdentityMap, Repository
from stilltrue.domain.timeline.slot import gist_of
from stilltrue.domain.timeline.terms import Terms

E = TypeVar("E", bound=Event)

_EVENTS: dict[str, type[changes.Change]] = {
    "corrected": changes.Corrected,
    "expired": changes.Expired,
    "promoted": changes.Promoted,
    "superseded": changes.Superseded,
    **dict.fromkeys(BOUNDARIES, changes.Observed),
}


class UnitOfWork(Protocol):
    """Where decided events go."""

    position: int
    """The position of the last event."""

    def append(self, event_type: type[E], tenant: str, **fields: Any) -> E: ...


class Decider:
    """Decides for one tenant. Each call leaves the identity map up to date and appends the difference as events."""

    def __init__(
        self, tenant: str, repository: Repository, hasher: KeyedHasher, policy: Policy, screen: Screen
    ) -> None:
        self.tenant = tenant
        self.identity_map = IdentityMap(repository)
        self.terms = Terms(tenant, self.identity_map, hasher, policy, screen)
        self.secrets: list[str] = []
        """Records that were held because what they inherit makes them a secret. Whoever takes these erases them."""
        self._evolution = Evolution(self.terms)

    def admit(self, uow: UnitOfWork, header: Header, content: Content) -> Result:
        """Take in a record whose id is new."""
        entry = Entry(header, content, Placement(0, header.id))
        self.identity_map.file(entry)
        if "ruling" in content:
            entry.header, entry.content = self._ruled(entry, content, content["ruling"])
        self._decide(uow, entry, revised=True)
        if entry.claim and (replaced := header.supersedes or (header.type == "superseded" and header.target)):
            self._settle_doubts(uow, entry, replaced)
        result = result_of(entry)
        if result.status == "waiting" and (target := self.identity_map.get(header.target)) and entry.reaches(target):
            result.reason = "its target is in quarantine" if target.header.held else "its target is not in effect"
        return result

    def rule(self, uow: UnitOfWork, record_id: str, ruling: Ruling) -> Result:
        """Move a stored claim as a model or a person ruled."""
        return self._amend(uow, record_id, lambda entry, content: self._ruled(entry, content, ruling))

    def amend(self, uow: UnitOfWork, record_id: str, fields: Fields | None = None, **header: Any) -> Result:
        """Change a stored record: release it, hold it, give it a link, or supply `fields` that it lacks."""

        def change(entry: Entry, content: Content) -> tuple[Header, Content]:
            return entry.header._replace(**header), {**content, "amended": fields} if fields else content

        return self._amend(uow, record_id, change)

    def reconsider(self, uow: UnitOfWork, ids: Iterable[str]) -> None:
        """Bring up to date the flags on and around records that have lost their content."""
        ids = list(ids)
        self.identity_map.load(ids=ids, names=ids)
        for entry in self.identity_map.all(ids):
            if entry.placement.flags or (entry.erased and self.identity_map.referrers(entry.id)):
                self._decide(uow, entry, revised=False)

    def vacate(self, uow: UnitOfWork, own: Collection[str], shared: Collection[str]) -> None:
        """After a subject's erasure: let its `own` slots begin afresh, and mend the `shared` ones that held copies."""
        for slots, repair in ((own, slot_reset.empty), (shared, slot_reset.regroup)):
            self.identity_map.load(floors=dict.fromkeys(slots, DAWN))
            for key in sorted(slots):
                repair(self.identity_map, self.identity_map.slot(key, DAWN))
        self._record(uow, None)

    def _settle_doubts(self, uow: UnitOfWork, entry: Entry, replaced: str) -> None:
        """A doubted fact that is said again with a link did replace the other, and the two sayings are one memory."""
        ruling = Ruling(outcome="restate", by="its link", target=entry.id)

        def join(doubted: Entry, content: Content) -> tuple[Header, Content]:
            header, ruled = self._ruled(doubted, content, ruling)
            return header._replace(supersedes=replaced), ruled

        for other in self.identity_map.referrers(replaced):
            if other.header.doubts == replaced and other.claim and _said_alike(entry, other) and entry.reaches(other):
                self._amend(uow, other.id, join)

    def _amend(
        self, uow: UnitOfWork, record_id: str, change: Callable[[Entry, Content], tuple[Header, Content]]
    ) -> Result:
        entry = self.identity_map.get(record_id)
        if entry is None or entry.content is None:
            return Result(record_id, "rejected", "no stored record has this id")
        self._evolution.detach(entry)
        entry.header, entry.content = change(entry, entry.content)
        self._decide(uow, entry, revised=True)
        return result_of(entry)

    def _ruled(self, entry: Entry, content: Content, ruling: Ruling) -> tuple[Header, Content]:
        """Spell a ruling out in the target's terms, so that it holds even when the target is gone."""
        header, outcome = entry.header if entry.header.held else entry.header._replace(doubts=None), ruling["outcome"]
        target = self.identity_map.get(ruling.get("target"))
        if target and target is not entry and target.claim and (fields := target.fields) and entry.reaches(target):
            ruling = ruling.copy()
            if outcome == "doubt":
                header = header._replace(doubts=target.id)
            elif outcome in ("update", "restate", "alias"):
                ruling["slot"] = target.claim.slot
                if fields.get("attribute"):
                    ruling["attribute"] = fields["attribute"]
                if target.claim.many:
                    ruling["many"] = True
                if outcome == "restate":
                    ruling["gist"] = gist_of(target, target.claim)
                elif outcome == "update" and target.claim.many:
                    header = header._replace(supersedes=target.id)
                source = self.identity_map.get(header.target) if header.type == "promoted" else None
                if source and not header.supersedes and same_subject(source, target):
                    # It leaves its source's slot, where it would have superseded it.
                    header = header._replace(supersedes=header.target)
        elif "target" in ruling:
            ruling = Ruling(outcome="unresolved", by=ruling["by"])
        return header, cast("Content", {**content, "ruling": ruling})

    def _decide(self, uow: UnitOfWork, entry: Entry, *, revised: bool) -> None:
        self._evolution.run(entry, revised=revised)
        self._record(uow, entry)

    def _record(self, uow: UnitOfWork, cause: Entry | None) -> None:
        moved, entries = self.identity_map.moved, self._evolution.revised
        self.identity_map.moved, self._evolution.revised = {}, {}
        others = [e.placement for e, was in moved.items() if e not in entries and e.placement != was]
        successors = {e.placement.successor for e, was in moved.items() if e.placement.successor != was.successor}
        for one in entries:
            if one.content is None:
                others.append(one.placement)
        for one in entries:
            if one.content is None:
                continue
            if one.header.held == SECRET_ONCE_PLACED:
                self.secrets.append(one.id)
            replaces = one.placement.position or None
            one.placement = Placement(uow.position + 1, *one.placement[1:])
            uow.append(
                _event_type(one, cause or one, successors),
                self.tenant,
                record=one.header,
                claim=one.claim,
                placements=(one.placement, *others),
                replaces=replaces,
                content=one.content,
            )
            others = []
        if others:
            uow.append(changes.Realigned, self.tenant, placements=tuple(others))
        if any(e.placement.flags != was.flags for e, was in moved.items()):
            self._announce(uow, moved)

    def _announce(self, uow: UnitOfWork, moved: dict[Entry, Placement]) -> None:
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
            uow.append(review.Cleared, self.tenant, item=item, ids=sorted(ids))
        for (reason, item), ids in raised.items():
            uow.append(review.Flagged, self.tenant, item=item, reason=reason, ids=sorted(ids))


def result_of(entry: Entry) -> Result:
    header, flags = entry.header, entry.placement.flags
    if header.held:
        return Result(entry.id, "quarantined", header.held, flags[0].item if flags else None)
    if header.waiting:
        return Result(entry.id, "waiting", "its target has not arrived")
    if flags:
        return Result(entry.id, "flagged", REASONS[flags[0].reason], flags[0].item, entry.placement.memory)
    return Result(entry.id, "applied", None, None, entry.placement.memory)


def _said_alike(one: Entry, other: Entry) -> bool:
    return same_subject(one, other) and len({plain(f["fact"]) for entry in (one, other) if (f := entry.fields)}) == 1


def _event_type(entry: Entry, cause: Entry, successors: set[str | None]) -> type[changes.Change]:
    header = entry.header
    if header.held:
        return changes.Quarantined
    if header.waiting:
        return changes.Deferred
    if cause.header.ends and entry is not cause:
        return changes.Expired
    return _EVENTS.get(header.type) or (changes.Superseded if entry.id in successors else changes.Asserted)
