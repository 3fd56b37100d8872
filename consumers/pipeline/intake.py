"""One tenant's share of a batch, under the lock: what only the stored records can say about each delivery."""

from collections.abc import Sequence

from stilltrue.consumers.pipeline.resolution.links import is_free, takes_over
from stilltrue.consumers.pipeline.tombstones import Tombstones, id_key, subject_keys, subjects_of, without
from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.consumers.pipeline.validation import SECRET, Admitted, Refused
from stilltrue.domain.claims import Entry, Fields, Header, Ruling, may_write
from stilltrue.domain.cloudevents import qualified
from stilltrue.domain.events.changes import Rejected
from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.domain.names import folded
from stilltrue.domain.quarantine import SECRET_ONCE_PLACED, read_together
from stilltrue.domain.records import Result
from stilltrue.domain.timeline.links import Links
from stilltrue.domain.timeline.terms import replaces_anything
from stilltrue.projections.repository import SqlRepository

_SUBJECT_ERASED = "its subject was erased, and the record has no time later than that"
_TARGET_BARRED = "its target was turned away, because its subject was erased"
_ENDS_TASKS = ("thread_closed", "task_completed")


class Intake:
    def __init__(
        self, uow: UnitOfWork, repository: SqlRepository, tenant: str, batch: Sequence[Admitted | Refused]
    ) -> None:
        self._uow = uow
        self._tenant = tenant
        self._decider = uow.decider(tenant)
        self._identity_map = self._decider.identity_map
        self._hasher = self._decider.terms.hasher
        named = (one.fields if isinstance(one, Admitted) else one.names for one in batch)
        self._tombstones = Tombstones(repository, self._hasher, tenant, named)
        admitted = [one for one in batch if isinstance(one, Admitted)]
        if repository.has.aliases:
            _apply_aliases(repository, admitted)
        self._tombstones.fetch(key for one in admitted for key in self._keys_of(one))
        self._load(admitted)

    def take(self, one: Admitted, time: Instant) -> Result:
        record, record_id = one.record, self._id_of(one)
        stored = self._identity_map.get(record_id)
        if stored and not stored.erased and (stored.content is None or stored.content["record"] == record):
            return Result(record_id, "duplicate")
        if reason := self._objection(one, stored, time):
            result = Result(record_id, "rejected", reason)
            return self.refuse(Refused(result, self._tenant, one.content.get("origin"), one.fields))
        kind = record["type"]
        header = Header(
            record_id,
            kind,
            time,
            0 if "time" in record else self._uow.position + 1,
            self._meant(one, record.get("target")),
            record.get("valid_until") if kind == "expired" else None,
            self._meant(one, record.get("supersedes")),
            self._meant(one, record.get("superseded_by")),
            ends=self._hasher.thread(self._tenant, record["thread"]) if kind in _ENDS_TASKS else None,
            held=one.held,
            producer=one.producer,
            confined="within" in one.content,
        )
        if one.held:
            header = header._replace(doubts=self._disputed(one, header))
        elif "ruling" not in one.content and is_free(
            self._identity_map.get(one.replaces), record.get("valid_from", time)
        ):
            header = header._replace(supersedes=one.replaces)
            one.content["ruling"] = Ruling(outcome="link", by="the judge")
        elif header.supersedes and takes_over(self._identity_map, one, header.supersedes, time):
            one.content["ruling"] = Ruling(outcome="update", by="its link", target=header.supersedes)
        result = self._decider.admit(self._uow, header, one.content)
        result.reason = result.reason or one.remark
        return result

    def refuse(self, one: Refused) -> Result:
        """A reject keeps where the delivery came from and why it failed, and none of what it said."""
        result = one.result
        if result.status == "rejected":
            erased = self._tombstones.against(one.names, None)
            keys = subject_keys(self._hasher, self._tenant, subjects_of(one.names))
            if result.id and result.reason in (_SUBJECT_ERASED, _TARGET_BARRED):
                keys.append(self._tombstones.turn_away(result.id))
            content = {"id": result.id, "origin": without(erased, one.origin), "reason": result.reason}
            self._uow.append(Rejected, self._tenant, concerns=keys, content=content)
        return result

    def unfit(self) -> dict[str, list[str]]:
        """The stored changes that would have been rejected, had their target come first. By the reason why."""
        secrets, self._decider.secrets = self._decider.secrets, []
        stranded = [
            entry.id
            for refused in sorted(self._tombstones.refused)
            if self._identity_map.get(refused) is None
            for entry in self._identity_map.changes_to(refused)
            if entry.content and "subject" not in entry.content["record"]
        ]
        return {why: ids for why, ids in ((_TARGET_BARRED, stranded), (SECRET_ONCE_PLACED, secrets)) if ids}

    def _objection(self, one: Admitted, stored: Entry | None, time: Instant) -> str | None:
        record = one.record
        if stored:
            return "this id was erased" if stored.erased else "this id is taken by a record with other fields"
        if not one.fresh and self._tombstones.of_id(self._id_of(one)):
            return "this id was erased"
        target = self._identity_map.get(self._meant(one, record.get("target")))
        if one.fresh and one.time and self._tombstones.was_erased(one.content, one.time):
            return "a record with no id, said of this subject at this very time, was erased"
        # A trace resends a conversation's earlier turns, each time with a later time.
        resent = (
            record["type"] == "message"
            and self._tombstones.against(one.fields, None)
            and self._tombstones.turned_away(one.id)
        )
        if resent or self._tombstones.against(_place_of(one, target), one.time):
            return _SUBJECT_ERASED
        start, end = record.get("valid_from", time), record.get("valid_until", "~")
        if end <= start and record["type"] not in ("expired", "corrected"):
            return "`valid_until` must be later than `valid_from`, which defaults to `time`"
        if target is None:
            if "target" in record and time >= (self._tombstones.of_id(record["target"]) or FOREVER):
                return "its target was erased"
            bare = "target" in record and "subject" not in record
            return _TARGET_BARRED if bare and self._tombstones.turned_away(record["target"]) else None
        if target.erased:
            return "its target was erased"
        if record["type"] == "corrected" and any(heir.erased for heir in Links(self._identity_map).heirs(target)):
            return "it would build on a correction of its target that was erased; assert the fact anew"
        if secret := self._secret_with(one, target):
            return secret
        complete = record.keys() >= {"scope", "subject", "fact"}
        if "within" in one.content or (complete and record["type"] in ("superseded", "promoted")):
            return None
        if target.header.type not in ("asserted", "superseded", "corrected", "promoted", "message"):
            return f"its target is a record of type {target.header.type}, not a memory"
        needs_fields = record["type"] != "expired" and (record["type"] != "corrected" or replaces_anything(one.content))
        if target.content is None and needs_fields and not complete:
            return "its target was purged, so it has to give `scope`, `subject` and `fact` itself"
        return None

    def _disputed(self, one: Admitted, header: Header) -> str | None:
        """The memory that a record in quarantine would replace."""
        changed = header.target if header.type in ("superseded", "corrected") else None
        other = self._identity_map.get(changed or header.supersedes or one.replaces)
        fields = other and other.fields
        return (
            other.id
            if other and fields and may_write(one.content, fields.get("scope"), fields.get("subject"))
            else None
        )

    def _keys_of(self, one: Admitted) -> list[str]:
        if not one.fresh:
            return [id_key(one.id)]
        return self._tombstones.sayings_of(one.content, one.time) if one.time else []

    def _secret_with(self, one: Admitted, target: Entry) -> str | None:
        base = target.fields or {}
        reached = may_write(one.content, base.get("scope"), base.get("subject"))
        together = read_together(one.fields, base) if reached and one.record["type"] != "expired" else None
        finding = together and self._decider.terms.screen.secret(together)
        return f"{SECRET}: read with its target's fields, `fact` holds {finding.label}" if finding else None

    def _id_of(self, one: Admitted) -> str:
        """A CloudEvent keeps its id unless another producer got there first."""
        producer = one.producer
        if producer and (first := self._identity_map.get(one.id)) and first.header.producer != producer:
            return qualified(one.id, producer)
        return one.id

    def _meant(self, one: Admitted, name: str | None) -> str | None:
        """Where a producer's own event had to be renamed, that is the one it means."""
        if name and (producer := one.producer) and self._identity_map.get(qualified(name, producer)):
            return qualified(name, producer)
        return name

    def _load(self, batch: Sequence[Admitted]) -> None:
        identity_map, terms = self._identity_map, self._decider.terms
        named = [
            str(name)
            for one in batch
            for key in ("target", "supersedes", "superseded_by")
            if (name := one.record.get(key))
        ]
        ids = [one.id for one in batch]
        identity_map.rule_out(one.id for one in batch if one.fresh)
        identity_map.load(ids=[*ids, *named])
        floors: dict[str, Instant] = {}

        def lower(slot: str, start: Instant) -> None:
            if start < floors.get(slot, "~"):
                floors[slot] = start

        for one in batch:
            fields = one.fields
            if "subject" in fields and "scope" in fields and identity_map.get(one.id) is None:
                lower(terms.slot(one.id, fields), fields.get("valid_from") or one.time or self._uow.previous)
        for entry in identity_map.all(named):
            if entry.claim:
                lower(entry.claim.slot, entry.claim.valid_from)
        identity_map.load(names=[*ids, *named], floors=floors)


def _place_of(one: Admitted, target: Entry | None) -> Fields:
    """A change that gives a scope or a subject inherits the other."""
    fields = one.fields
    if "target" not in fields or fields.keys().isdisjoint(("scope", "subject")):
        return fields
    inherited = (target and target.fields) or {}
    return {name: inherited[name] for name in ("scope", "subject") if name in inherited} | fields


def _apply_aliases(repository: SqlRepository, batch: Sequence[Admitted]) -> None:
    named = [
        one for one in batch if one.record.keys() >= {"scope", "subject", "attribute"} and "ruling" not in one.content
    ]
    aliases = repository.aliases({one.record["subject"] for one in named})
    for one in named:
        if canonical := aliases.get((one.record["scope"], one.record["subject"], folded(one.record["attribute"]))):
            one.content["ruling"] = Ruling(outcome="alias", by="review", attribute=canonical)
