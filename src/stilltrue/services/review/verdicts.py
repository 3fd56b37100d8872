"""What each verdict does to the timeline. All of it is ordinary changes, in the settlement's transaction."""

from collections.abc import Sequence
from typing import Any

from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.ids import fresh_id
from stilltrue.consumers.pipeline.ingest import Ingest
from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.domain.claims import Entry, Ruling, same_subject
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.domain.names import folded
from stilltrue.domain.timeline.commands import Amend, Rule
from stilltrue.domain.timeline.runs import claim_of
from stilltrue.services.erasure.queries import ErasureQueries

BY = "review"
_BROUGHT_BACK = ("scope", "subject", "attribute", "fact", "many", "evidence", "rationale", "metadata")
_WHY = "another memory was kept in review"


class Verdicts:
    def __init__(self, uow: UnitOfWork, ingest: Ingest, tenant: str, item: str) -> None:
        self._uow, self._ingest = uow, ingest
        self._tenant, self._item = tenant, item
        self._identity_map = uow.decider(tenant).identity_map

    def untie(self, ids: Sequence[str], reason: str) -> None:
        """Take back the doubt, or the unsound links, between the sides. Any verdict answers those."""
        ties = {"doubt": ("doubts",), "link": ("supersedes", "superseded_by")}.get(reason, ())
        for entry in self._identity_map.all(ids):
            if undone := [name for name in ties if getattr(entry.header, name) in ids]:
                self._uow.decide(self._tenant, Amend(entry.id, dict.fromkeys(undone)))

    def keep(self, kept_id: str, ids: Sequence[str], reason: str) -> None:
        """What began earlier than the kept claim is superseded by it. What did not is withdrawn."""
        [kept] = self._identity_map.all([kept_id])
        start = claim_of(kept).valid_from
        rivals = [e for e in self._identity_map.all(ids) if e.claim and e.placement.memory != kept.placement.memory]
        sides = [self._claims(rival) for rival in rivals]
        contested = {one.id for claims in sides for one in claims if ("tie", self._item) in one.placement.flags}
        for claims in sides:
            if claim_of(claims[0]).valid_from < start:
                if reason == "doubt":
                    self._share_slot(kept, claims)
                self._close(claims[0], kept, start)
            # A correction takes only the claims said before it. A tie is about one moment, so later ones stand.
            tied = [one for one in claims if one.id in contested]
            time = max(one.header.time for one in tied) if tied else self._latest(claims)
            for claim in tied or claims:
                if claim_of(claim).valid_from >= start and not claim.placement.struck_by:
                    self._say({"type": "corrected", "target": claim.id}, time)

    def merge(self, ids: Sequence[str], into_id: str | None) -> None:
        """Make the sides one memory, in the slot of `into_id`, else of the first that has an attribute."""
        sides = [entry for entry in self._identity_map.all(ids) if entry.claim]
        into = self._identity_map.get(into_id) or next(filter(_attribute, sides), sides[0])
        for claims in [self._claims(side) for side in sides if side.placement.memory != into.placement.memory]:
            for claim in claims:
                self._rule(claim, Ruling(outcome="restate", target=into.id, by=BY))

    def alias(self, other_id: str, canonical_id: str) -> None:
        """Move every claim on one attribute to another."""
        other, canonical = self._identity_map.all([other_id, canonical_id])
        fields = other.fields or {}
        self._uow.flush()
        moving = [
            row.id
            for row in sorted(ErasureQueries(self._uow.connection, self._tenant).said_of([fields["subject"]]))
            if not row.replaced and row.scope == fields["scope"] and folded(row.attribute or "") == _attribute(other)
        ]
        for entry in self._identity_map.all(moving if _attribute(other) else [other.id]):
            # One that inherits its attribute has followed its target already.
            if entry.claim is None or entry.claim.slot != claim_of(canonical).slot:
                self._rule(entry, Ruling(outcome="alias", target=canonical.id, by=BY))

    def close_tie(self, ids: Sequence[str], *, shared: bool) -> None:
        """Mark the sides that still tie. If they are `shared`, saying one again does not close the others."""
        tied = [entry for entry in self._identity_map.all(ids) if ("tie", self._item) in entry.placement.flags]
        verdicts = 1 + max((entry.header.verdicts for entry in tied), default=0)
        for entry in tied:
            self._uow.decide(self._tenant, Amend(entry.id, {"verdicts": verdicts, "shared": shared}))

    def bring_back(self, record_id: str) -> None:
        """Assert a memory again, from the end of the passing values that followed it."""
        [entry] = self._identity_map.all([record_id])
        last = entry
        while (later := self._identity_map.get(last.placement.successor)) and later.placement.valid_until:
            last = later
        fields = {name: value for name, value in (entry.fields or {}).items() if name in _BROUGHT_BACK}
        again = {"type": "asserted", "valid_from": last.placement.valid_until, "kind": claim_of(entry).kind}
        self._say(fields | again | {"reason": "a passing value has run out"}, self._uow.now)

    def release(self, record_id: str, boundary: str | None) -> None:
        limits: dict[str, Any] = {"amended": {"kind": "exception", "boundary": boundary}} if boundary else {}
        self._uow.decide(self._tenant, Amend(record_id, {"held": None, "doubts": None, "released": True}, limits))

    def _claims(self, entry: Entry) -> list[Entry]:
        """The claims of an entry's memory, in order."""
        self._uow.flush()
        ids = ErasureQueries(self._uow.connection, self._tenant).members([entry.placement.memory or entry.id])
        claims = self._identity_map.all(ids)
        claims = [one for one in claims if one.placement.struck_by == claims[0].placement.struck_by]
        return sorted(claims, key=lambda e: (claim_of(e).valid_from, e.header.time, e.id))

    def _share_slot(self, kept: Entry, older: list[Entry]) -> None:
        """An update belongs in the slot of what it updates, where the next update will look for it."""
        if not _attribute(kept):
            moving, target = self._claims(kept), older[0]
        elif not _attribute(older[0]):
            moving, target = older, kept
        else:
            return
        if not claim_of(target).many and same_subject(kept, older[0]):
            for claim in moving:
                self._rule(claim, Ruling(outcome="update", target=target.id, by=BY))

    def _close(self, old: Entry, kept: Entry, start: Instant) -> None:
        [head] = self._identity_map.all([old.placement.memory or old.id])
        if (head.placement.valid_until or FOREVER) <= start:
            return
        opposed = kept.header.superseded_by == old.id or kept.id in (old.header.target, old.header.supersedes)
        if not opposed and old.content and not old.header.superseded_by and old.reaches(kept):
            self._uow.decide(self._tenant, Amend(old.id, {"superseded_by": kept.id}))
        if (head.placement.valid_until or FOREVER) > start:
            self._say({"type": "expired", "target": old.id, "valid_until": start}, self._uow.now)

    def _latest(self, claims: Sequence[Entry]) -> Instant:
        return max(self._uow.now, *(one.header.time for one in claims))

    def _say(self, change: dict[str, Any], time: Instant) -> None:
        record = {"reason": _WHY, **change, "id": fresh_id(), "tenant": self._tenant, "time": time}
        [result] = self._ingest.submit([Delivery(record, f"review {self._item}")])
        if result.status not in ("applied", "flagged"):
            raise StilltrueError(f"the verdict cannot be applied, so nothing was changed: {result.reason}")

    def _rule(self, entry: Entry, ruling: Ruling) -> None:
        earlier = entry.content.get("ruling") if entry.content else None
        if earlier and "gist" in earlier:
            ruling["gist"] = earlier["gist"]
        self._uow.decide(self._tenant, Rule(entry.id, ruling))


def _attribute(entry: Entry) -> str:
    return folded((entry.fields or {}).get("attribute") or "")
