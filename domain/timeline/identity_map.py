"""The part of one tenant's records that a decision needs, loaded as it is asked for."""

from collections.abc import Collection, Iterable, Mapping
from typing import Protocol

from stilltrue.domain.claims import Entry, Flag, Placement, names_referred_to
from stilltrue.domain.instants import Instant
from stilltrue.domain.timeline.slot import Slot


class Repository(Protocol):
    """One tenant's stored records."""

    def entries(self, ids: Collection[str]) -> Iterable[Entry]: ...

    def referrers(self, names: Collection[str]) -> Iterable[tuple[str, str]]:
        """Pairs of a name and the id of a record that refers to it."""

    def claims(self, floors: Mapping[str, Instant]) -> Iterable[Entry]:
        """For each slot, the claims of every memory that reaches its floor."""


class IdentityMap:
    """What is loaded wins over what is stored, so decisions can follow one another before any is written."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._entries: dict[str, Entry | None] = {}
        self._referrers: dict[str, dict[str, None]] = {}
        self._slots: dict[str, Slot] = {}
        self.moved: dict[Entry, Placement] = {}
        """Entries placed anew by the decision under way, with the placement that each had before it."""

    def __len__(self) -> int:
        return len(self._entries)

    def load(
        self, ids: Iterable[str] = (), names: Iterable[str] = (), floors: Mapping[str, Instant] | None = None
    ) -> None:
        """Fetch in bulk what would otherwise be fetched piece by piece."""
        if wanted := {record_id for record_id in ids if record_id not in self._entries}:
            self._entries.update(dict.fromkeys(wanted))
            self._entries.update((entry.id, entry) for entry in self._repository.entries(wanted))
        if wanted := {name for name in names if name not in self._referrers}:
            self._referrers.update((name, {}) for name in wanted)
            for name, record_id in self._repository.referrers(wanted):
                self._referrers[name][record_id] = None
        if floors:
            self._lower(floors)

    def rule_out(self, ids: Iterable[str]) -> None:
        """These ids were only just made up, so there is nothing to fetch under them."""
        for record_id in ids:
            self._entries.setdefault(record_id, None)
            self._referrers.setdefault(record_id, {})

    def get(self, record_id: str | None) -> Entry | None:
        if record_id is None:
            return None
        if record_id not in self._entries:
            self.load(ids=[record_id])
        return self._entries[record_id]

    def sent(self, record_id: str | None) -> Entry | None:
        """The record, unless it counts as never sent."""
        entry = self.get(record_id)
        return None if entry is None or entry.header.reverted else entry

    def all(self, ids: Collection[str]) -> list[Entry]:
        self.load(ids=ids)
        return [entry for record_id in ids if (entry := self._entries[record_id])]

    def referrers(self, name: str) -> list[Entry]:
        if name not in self._referrers:
            self.load(names=[name])
        ids = self._referrers[name]
        return self.all(ids) if ids else []

    def changes_to(self, record_id: str) -> list[Entry]:
        """The records that have this one as their target, whether or not it is stored."""
        return [other for other in self.referrers(record_id) if other.header.target == record_id]

    def slot(self, key: str, floor: Instant) -> Slot:
        slot = self._slots.get(key)
        if slot is None or floor < slot.floor:
            self._lower({key: floor})
            return self._slots[key]
        return slot

    def file(self, entry: Entry) -> None:
        """Make an entry findable by its id, and from all that it refers to."""
        self._entries[entry.id] = entry
        if names := names_referred_to(entry.header, entry.claim):
            self.load(names=names)
            for name in names:
                self._referrers[name][entry.id] = None

    def place(self, entry: Entry, placement: Placement) -> None:
        if placement != entry.placement:
            self.moved.setdefault(entry, entry.placement)
            entry.placement = placement

    def flag(self, entry: Entry, reason: str, items: Iterable[str]) -> bool:
        """Make `items` the entry's review items for `reason`. Says whether that is a change."""
        old = entry.placement.flags
        flags = tuple(sorted({*(flag for flag in old if flag.reason != reason), *(Flag(reason, i) for i in items)}))
        if flags != old:
            self.place(entry, entry.placement._replace(flags=flags))
        return flags != old

    def _lower(self, floors: Mapping[str, Instant]) -> None:
        lowered = {}
        for key, floor in floors.items():
            slot = self._slots.get(key) or self._slots.setdefault(key, Slot())
            if floor < slot.floor:
                slot.floor = lowered[key] = floor
        for stored in self._repository.claims(lowered) if lowered else ():
            entry = self._entries.get(stored.id) or stored
            self._entries[entry.id] = entry
            if not entry.lined and entry.claim and entry.claim.slot in lowered:
                self._slots[entry.claim.slot].add(entry, entry.claim)
        # A claim that was kept beside others needs them too, though they may have ended.
        shared = {key: min(e.group.start for e in its) for key in lowered if (its := self._slots[key].shared)}
        if shared:
            self._lower(shared)
