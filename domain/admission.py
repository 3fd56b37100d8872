"""What only the stored records can say against a record that is valid by itself."""

from dataclasses import dataclass

from stilltrue.domain.claims import Content, Entry, Fields, may_write, own_fields
from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.domain.quarantine import read_together
from stilltrue.domain.reasons import Reason
from stilltrue.domain.records import Record
from stilltrue.domain.timeline.links import Links
from stilltrue.domain.timeline.terms import Terms, ends_by, gives_only_an_end, replaces_anything
from stilltrue.domain.tombstones import Tombstones

_MEMORIES = ("asserted", "superseded", "corrected", "promoted", "message")


@dataclass(frozen=True, slots=True, eq=False)
class Read:
    """The subjects that one call of the resolver looked at, and the log's position in its snapshot."""

    position: int
    subjects: frozenset[tuple[str, str, str]]


@dataclass(slots=True)
class Admitted:
    """A valid record that holds no secret."""

    id: str
    tenant: str
    record: Record
    content: Content
    time: Instant | None
    """Its own time, else the adapter's."""
    held: Reason | None = None
    remark: Reason | None = None
    producer: str | None = None
    fresh: bool = False
    """Whether the id was made up here."""
    context: str | None = None
    replaces: str | None = None
    """The memory that it seemed to replace before the lock was taken, where no ruling says so."""
    read: Read | None = None
    expected: int | None = None
    """The position at which its author read the target."""
    document: str | None = None
    anonymous: bool = False
    """Whether it came with no id."""

    @property
    def fields(self) -> Fields:
        return own_fields(self.content)


@dataclass(frozen=True)
class Admission:
    """One tenant's rules of entry."""

    terms: Terms
    tombstones: Tombstones

    def objection(self, one: Admitted, record_id: str, target: Entry | None, time: Instant) -> Reason | None:
        """Why a record that is no duplicate has to be rejected, were it stored under this id."""
        record = one.record
        if stored := self.terms.identity_map.get(record_id):
            return Reason("id_erased" if stored.erased else "id_taken")
        if erased := self.against_erasures(one, record_id, target, time):
            return erased
        start, end = record.get("valid_from", time), record.get("valid_until", "~")
        if end <= start and record["type"] not in ("expired", "corrected"):
            return Reason("ends_before_start")
        return self._against_change(one, target) if target else None

    def against_erasures(self, one: Admitted, record_id: str, target: Entry | None, time: Instant) -> Reason | None:
        """Why it would bring back, or build on, what was erased."""
        record = one.record
        if barred := self._barred(one, record_id, target):
            return barred
        if target:
            heirs = Links(self.terms.identity_map).heirs(target) if record["type"] == "corrected" else ()
            if target.erased or any(heir.erased for heir in heirs):
                return Reason("target_erased" if target.erased else "correction_erased")
            return None
        if "target" in record and time >= (self.tombstones.of_id(record["target"]) or FOREVER):
            return Reason("target_erased")
        bare = "target" in record and "subject" not in record
        return Reason("target_barred") if bare and self.tombstones.turned_away(record["target"]) else None

    def _barred(self, one: Admitted, record_id: str, target: Entry | None) -> Reason | None:
        tombstones = self.tombstones
        if tombstones.against_tenant(one.time):
            return Reason("tenant_erased")
        if not one.fresh and tombstones.of_id(record_id):
            return Reason("id_erased")
        if one.anonymous and one.time and tombstones.was_erased(one.content, one.time):
            return Reason("record_erased")
        # A trace resends a conversation's earlier turns, each time with a later time.
        resent = (
            one.record["type"] == "message" and tombstones.against(one.fields, None) and tombstones.turned_away(one.id)
        )
        return Reason("subject_erased") if resent or tombstones.against(_place_of(one, target), one.time) else None

    def _against_change(self, one: Admitted, target: Entry) -> Reason | None:
        record = one.record
        if secret := self._secret_with(one, target):
            return secret
        complete = record.keys() >= {"scope", "subject", "fact"}
        if "within" in one.content or (complete and record["type"] in ("superseded", "promoted")):
            return None
        if target.header.type not in _MEMORIES:
            return Reason("not_a_memory", detail=target.header.type)
        if record["type"] == "corrected" and (unfit := self._against_end(one, target)):
            return unfit
        needs_fields = record["type"] != "expired" and (record["type"] != "corrected" or replaces_anything(one.content))
        return Reason("target_purged") if target.content is None and needs_fields and not complete else None

    def _against_end(self, one: Admitted, target: Entry) -> Reason | None:
        """Why the end that a correction gives cannot take effect. Beside other fields, a late one may stay."""
        identity_map, record = self.terms.identity_map, one.record
        heir = Links(identity_map).heir(target)
        if (head := heir and identity_map.get(heir.placement.memory)) is None:
            return None
        placed = head.placement
        if ends_by(record.get("valid_from") or placed.valid_from or "", one.content):
            return Reason("ends_first")
        end = record.get("valid_until") or record.get("expires_at")
        outrun = end and placed.successor and (placed.valid_until or end) < end
        return Reason("ends_sooner", detail="superseded") if outrun and gives_only_an_end(one.content) else None

    def _secret_with(self, one: Admitted, target: Entry) -> Reason | None:
        base = target.fields or {}
        reached = may_write(one.content, base.get("scope"), base.get("subject"))
        together = read_together(one.fields, base) if reached and one.record["type"] != "expired" else None
        finding = together and self.terms.screen.secret(together)
        return Reason("secret", "read with its target's fields, `fact`", finding.label) if finding else None


def _place_of(one: Admitted, target: Entry | None) -> Fields:
    """A change that gives a scope or a subject inherits the other."""
    fields = one.fields
    if "target" not in fields or fields.keys().isdisjoint(("scope", "subject")):
        return fields
    inherited = (target and target.fields) or {}
    return {name: inherited[name] for name in ("scope", "subject") if name in inherited} | fields
