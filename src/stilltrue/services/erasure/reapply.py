"""An earlier erasure, for a backup that has not had it, or a ledger that was made again from the same records."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import product

from stilltrue.consumers.pipeline.ids import is_made_up
from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.domain.claims import Entry, named_by
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events.removal import Erased, ReceiptKeyLearnt
from stilltrue.domain.grants import OPERATOR
from stilltrue.domain.instants import DAWN, instant
from stilltrue.domain.names import KeyedHasher
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.tombstones import HIDDEN, hidden_id, receipt_hasher
from stilltrue.services.erasure.latecomers import Latecomers
from stilltrue.services.erasure.plan import Plan, changes_around, deliveries_of, plan_keys
from stilltrue.services.erasure.queries import ErasureQueries
from stilltrue.services.erasure.reach import Reach, upstream
from stilltrue.services.erasure.receipt import Receipt
from stilltrue.services.erasure.removal import erase, mark_of
from stilltrue.services.erasure.sweep import Sweep
from stilltrue.services.erasure.tenant import predates


class Repeat:
    """It erases what the receipt lists, at the point in the order of arrival where the first ledger did."""

    def __init__(self, uow: UnitOfWork, hasher: KeyedHasher, first: Receipt) -> None:
        self._uow, self._hasher, self._sweep = uow, hasher, Sweep()
        self.first, self.erased_at = first, instant(first.erased_at)
        self._theirs = receipt_hasher(first.portable.key) if first.portable else hasher
        self._portable = first.portable if first.portable and first.portable.key != hasher.receipt_key else None
        """Set if the first ledger had another blinding key."""
        queries = self._queries()
        self._seen_through = queries.recorded_through(self.erased_at)
        self._ids = self._unhidden([*first.ids, *first.earlier])
        self.listed = {*self._ids, *self._renamed(queries)}

    def carry_out(self, remarks: Mapping[str, str]) -> list[Erased]:
        uow, first, queries = self._uow, self.first, self._queries()
        self._insist_on_same_records(queries)
        keyed, bars = (self._theirs, self._portable.bars) if self._portable else (self._hasher, first.bars)
        guesses = product(queries.names() if bars else (), (None, *queries.repository.policy.all_scopes))
        places = [(name, scope) for name, scope in guesses if keyed.subject(first.tenant, name, scope) in bars]
        keys = sorted({*bars, *(self._hasher.subject(first.tenant, *place) for place in places)})

        def planned() -> Plan:
            reach = _Listed(self._queries(), self)
            return plan_keys(reach, places[0][0] if places else None, [scope for _, scope in places], keys)

        plan = planned()
        if late := Latecomers(uow, first.tenant, self._late(plan.entries)):
            late.set_aside()
            plan = planned()
        plan.named, plan.earlier = self._unhidden(first.named), sorted(set(self._ids) - plan.why.keys())
        plan.deliveries, plan.as_of = (self._portable or first).deliveries, self.erased_at
        hidden = self._portable or any(name.startswith(HIDDEN) for name in plan.earlier)
        if first.portable and hidden and first.portable.key not in queries.repository.receipt_keys():
            uow.append(ReceiptKeyLearnt, first.tenant, content={"key": first.portable.key})
        return [erase(uow, plan, remarks), *late.admit_again(self.erased_at, remarks)]

    def is_new(self, entry: Entry) -> bool:
        """Whether this ledger stored it only after the first erasure."""
        return entry.placement.position > self._seen_through

    def _late(self, doomed: list[Entry]) -> list[str]:
        """In order of arrival, the records around the doomed ones that the first ledger had yet to be sent."""
        queries, portable = self._queries(), self.first.portable
        near = [e for e in _connected(queries.identity_map, doomed) if e.id not in self.listed and _was_sent(e)]
        arrivals = queries.arrivals([entry.id for entry in near])
        landmarks = queries.arrivals(self._unhidden(portable.last)) if portable and near else {}
        last = max(landmarks.values(), default=0 if portable and not portable.last else None)
        kept, listed = set(portable.kept if portable else ()), [e for e in doomed if e.id in self.listed]
        # The receipt would name these, one way or the other, had they been there.
        unnamed = {*changes_around(queries.identity_map, listed), *doomed}

        def is_late(entry: Entry) -> bool:
            if hidden_id(self._theirs, queries.tenant, entry.id) in kept:
                return False
            if entry in unnamed and portable and not is_made_up(entry.id):
                return True
            in_order = last is not None and arrivals[entry.id] > last and entry not in unnamed
            return in_order or (self.is_new(entry) and not predates(entry, self.erased_at))

        return sorted((entry.id for entry in near if is_late(entry)), key=arrivals.__getitem__)

    def _insist_on_same_records(self, queries: ErasureQueries) -> None:
        marks = dict(zip(self._ids, self._portable.marks if self._portable else (), strict=False))
        for entry in queries.identity_map.all(marks):
            if entry.content and marks[entry.id] not in ("", mark_of(self._theirs, queries.tenant, entry)):
                raise StilltrueError(f"this receipt is from ledger {self.first.ledger}, whose ids name other records")

    def _renamed(self, queries: ErasureQueries) -> list[str]:
        """The records that had no id, and have come again under a new one."""
        deliveries = set((self._portable or self.first).deliveries)
        timely = queries.said_at({key.partition("/")[0] for key in deliveries}) if deliveries else []
        keys = deliveries_of(
            self._theirs if self._portable else self._hasher, queries.tenant, filter(self.is_new, timely)
        )
        return [record_id for record_id, key in keys.items() if key in deliveries]

    def _unhidden(self, ids: Iterable[str]) -> list[str]:
        return [self._by_hidden_id.get(name, name) if name.startswith(HIDDEN) else name for name in ids]

    @cached_property
    def _by_hidden_id(self) -> dict[str, str]:
        return {hidden_id(self._theirs, self.first.tenant, name): name for name in self._queries().ids()}

    def _queries(self) -> ErasureQueries:
        return ErasureQueries(self._uow.connection, self.first.tenant, self._sweep)


def _was_sent(entry: Entry) -> bool:
    return entry.content is not None and "derived_from" not in entry.content and not entry.header.reverted


def _connected(identity_map: IdentityMap, start: Collection[Entry]) -> list[Entry]:
    """All that shares a slot with these records or is linked to them, and so on."""
    found, slots = dict.fromkeys(start), set[str]()
    for entry in (queue := list(start)):
        near = [*identity_map.referrers(entry.id), *identity_map.all([n for n in named_by(entry.header) if n])]
        if entry.claim and entry.claim.slot not in slots:
            slots.add(entry.claim.slot)
            near += [one for same in identity_map.slot(entry.claim.slot, DAWN).facts.values() for one in same]
        queue += (new := dict.fromkeys(one for one in near if one not in found))
        found |= new
    return list(found)


class _Listed(Reach):
    """What the receipt lists goes, and the subject's earlier records. Of the rest, only what it could not name."""

    def __init__(self, queries: ErasureQueries, repeat: Repeat) -> None:
        super().__init__(queries, OPERATOR, of_subject=bool(repeat.first.bars))
        self._repeat, self._undecided = repeat, list[tuple[Entry, str]]()
        self._named = [entry.id for entry in queries.identity_map.all(repeat.first.named)]
        for entry in queries.identity_map.all(sorted(repeat.listed)):
            super().take(entry, "named")

    def take(self, entry: Entry, why: str, quoted: str | None = None, *, covered: bool = False) -> None:
        early, nameless = predates(entry, self._repeat.erased_at), is_made_up(entry.id) and why != "restatement"
        if why == "subject" and entry.id in self.taken:
            self.taken[entry.id] = why  # which lets its slot begin afresh
        elif entry.content and "derived_from" in entry.content and (self._repeat.is_new(entry) or why == "subject"):
            if self._is_made_of_erased(entry, why) or (why == "subject" and early):
                super().take(entry, why, quoted, covered=covered)
            else:
                self._undecided.append((entry, why))
        elif early and (
            why == "subject" or (nameless and self._repeat.is_new(entry) and entry.header.target in self.taken)
        ):
            super().take(entry, why, quoted, covered=covered)

    def spread(self) -> None:
        while self._next:
            super().spread()
            undecided, self._undecided = self._undecided, []
            for entry, why in undecided:
                self.take(entry, why)

    def _is_made_of_erased(self, entry: Entry, why: str) -> bool:
        """What compaction derives is dated when it is made, however old its sources are."""
        sources = self.queries.identity_map.all(upstream(entry))
        gone = [one for one in sources if one.id in self.taken]
        # A turn that only quoted the named memory does not take with it what else was learnt from it.
        if not any(one.header.type != "message" or one.id in self._named or not self._named for one in gone):
            return False
        return why == "copy" or predates(entry, self._repeat.erased_at) or all(e in gone or e.erased for e in sources)
