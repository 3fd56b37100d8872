"""An earlier erasure, for a copy of the ledger that has not had it."""

from collections.abc import Collection
from itertools import product

from stilltrue.domain.claims import Entry
from stilltrue.domain.grants import OPERATOR
from stilltrue.domain.instants import instant
from stilltrue.domain.names import KeyedHasher
from stilltrue.domain.records import SCOPES
from stilltrue.services.erasure.plan import Plan, deliveries_of, plan_keys
from stilltrue.services.erasure.queries import ErasureQueries
from stilltrue.services.erasure.reach import Reach, fact_of, upstream
from stilltrue.services.erasure.receipt import Receipt


def plan_again(queries: ErasureQueries, hasher: KeyedHasher, first: Receipt) -> Plan:
    ids, keys = [*first.ids, *first.earlier], first.bars
    reach = _Repeat(queries, first)
    for entry in queries.identity_map.all([*ids, *reach.renamed(hasher, first.deliveries)]):
        reach.take(entry, "named")
    guesses = product(queries.names() if keys else (), (None, *SCOPES))
    found = [(name, scope) for name, scope in guesses if hasher.subject(queries.tenant, name, scope) in keys]
    plan = plan_keys(reach, found[0][0] if found else None, [scope for _, scope in found], keys)
    plan.named, plan.earlier = first.named, sorted(set(ids) - plan.why.keys())
    plan.deliveries, plan.as_of = first.deliveries, instant(first.erased_at)
    return plan


class _Repeat(Reach):
    """The receipt says what goes of all that the first erasure saw. Only what was stored since then is judged."""

    def __init__(self, queries: ErasureQueries, first: Receipt) -> None:
        super().__init__(queries, OPERATOR, of_subject=bool(first.bars))
        self._erased_at = instant(first.erased_at)
        self._seen_through = queries.recorded_through(self._erased_at)
        self._named = [entry.id for entry in queries.identity_map.all(first.named)]
        self._listed = {*first.ids, *first.earlier}
        self._later: list[tuple[Entry, str]] = []

    def renamed(self, hasher: KeyedHasher, deliveries: Collection[str]) -> list[str]:
        """The records that had no id, and have come again under a new one."""
        timely = self.queries.said_at({key.partition("/")[0] for key in deliveries}) if deliveries else []
        keys = deliveries_of(hasher, self.queries.tenant, filter(self._is_new, timely))
        return [record_id for record_id, key in keys.items() if key in deliveries]

    def take(self, entry: Entry, why: str, quoted: str | None = None, *, covered: bool = False) -> None:
        if why == "subject" and entry.id in self.taken:
            self.taken[entry.id] = why  # which lets its slot begin afresh
        if why != "named" and not self._may_go(entry, why):
            return
        if why not in ("named", "copy") and entry.header.time >= self._erased_at and not self._is_made_of_erased(entry):
            self._later.append((entry, why))
            return
        super().take(entry, why, quoted, covered=covered)

    def spread(self) -> None:
        while self._next:
            super().spread()
            later, self._later = self._later, []
            for entry, why in later:
                self.take(entry, why)

    def _follow_down(self, entry: Entry, fact: str | None, other: Entry) -> None:
        was_erased = entry.id in self._listed or not self._of_subject
        if was_erased and other.header.target == entry.id and self._is_later(other):
            super().take(other, "change", fact_of(other) or fact)  # the first ledger turned it away
        else:
            super()._follow_down(entry, fact, other)

    def _follow_up(self, fact: str, other: Entry) -> None:
        """The receipt has the sources that were to go."""

    def _is_new(self, entry: Entry) -> bool:
        return entry.placement.position > self._seen_through

    def _is_later(self, entry: Entry) -> bool:
        return entry.header.time >= self._erased_at and self._is_new(entry)

    def _may_go(self, entry: Entry, why: str) -> bool:
        if why == "subject":
            return True
        if not self._is_new(entry) or why == "restatement":
            return False
        if self._of_subject:
            return True
        # A turn that only quoted the named memory does not take with it what else was learnt from it.
        sources = self.queries.identity_map.all([name for name in upstream(entry) if name in self.taken])
        return any(one.header.type != "message" or one.id in self._named or not self._named for one in sources)

    def _is_made_of_erased(self, entry: Entry) -> bool:
        """What compaction derives is dated when it is made, however old its sources are."""
        if not (entry.content and entry.content.get("derived_from")):
            return False
        sources = set(upstream(entry))
        erased = {one.id for one in self.queries.identity_map.all(sources) if one.erased}
        return not sources.isdisjoint(self.taken) and sources - erased <= self.taken.keys()
