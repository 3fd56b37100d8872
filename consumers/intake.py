"""One tenant's share of a batch, under the lock: what only the stored records can say about each delivery."""

from collections.abc import Sequence

from stilltrue.consumers.admission import SECRET, Admitted, Refused
from stilltrue.consumers.barring import Bars, id_key, subject_keys, subjects_of, without
from stilltrue.consumers.journal import Journal
from stilltrue.consumers.resolving.linking import is_free, takes_over
from stilltrue.domain.claims import Entry, Fields, Header, Ruling, may_write
from stilltrue.domain.cloudevents import qualified
from stilltrue.domain.events.changes import Rejected
from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.domain.names import folded
from stilltrue.domain.quarantine import SECRET_ONCE_PLACED, read_together
from stilltrue.domain.records import Result
from stilltrue.domain.timeline.links import Links
from stilltrue.domain.timeline.terms import replaces_anything
from stilltrue.projections.shelf import StoredShelf

_SUBJECT_ERASED = "its subject was erased, and the record has no time later than that"
_TARGET_BARRED = "its target was turned away, because its subject was erased"
_ENDS_TASKS = ("thread_closed", "task_completed")


class Intake:
    def __init__(self, journal: Journal, shelf: StoredShelf, tenant: str, batch: Sequence[Admitted | Refused]) -> None:
        self._journal = journal
        self._tenant = tenant
        self._decider = journal.decider(tenant)
        self._book = self._decider.book
        self._blinder = self._decider.terms.blinder
        named = (one.fields if isinstance(one, Admitted) else one.names for one in batch)
        self._bars = Bars(shelf, self._blinder, tenant, named)
        admitted = [one for one in batch if isinstance(one, Admitted)]
        if shelf.has.aliases:
            _apply_aliases(shelf, admitted)
        self._bars.fetch(key for one in admitted for key in self._keys_of(one))
        self._load(admitted)

    def take(self, one: Admitted, time: Instant) -> Result:
        record, record_id = one.record, self._id_of(one)
        stored = self._book.get(record_id)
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
            0 if "time" in record else self._journal.position + 1,
            self._meant(one, record.get("target")),
            record.get("valid_until") if kind == "expired" else None,
            self._meant(one, record.get("supersedes")),
            self._meant(one, record.get("superseded_by")),
            ends=self._blinder.thread(self._tenant, record["thread"]) if kind in _ENDS_TASKS else None,
            held=one.held,
            producer=one.producer,
            confined="within" in one.content,
        )
        if one.held:
            header = header._replace(doubts=self._disputed(one, header))
        elif "ruling" not in one.content and is_free(self._book.get(one.replaces), record.get("valid_from", time)):
            header = header._replace(supersedes=one.replaces)
            one.content["ruling"] = Ruling(outcome="link", by="the judge")
        elif header.supersedes and takes_over(self._book, one, header.supersedes, time):
            one.content["ruling"] = Ruling(outcome="update", by="its link", target=header.supersedes)
        result = self._decider.admit(self._journal, header, one.content)
        result.reason = result.reason or one.remark
        return result

    def refuse(self, one: Refused) -> Result:
        """A reject keeps where the delivery came from and why it failed, and none of what it said."""
        result = one.result
        if result.status == "rejected":
            erased = self._bars.against(one.names, None)
            keys = subject_keys(self._blinder, self._tenant, subjects_of(one.names))
            if result.id and result.reason in (_SUBJECT_ERASED, _TARGET_BARRED):
                keys.append(self._bars.turn_away(result.id))
            content = {"id": result.id, "origin": without(erased, one.origin), "reason": result.reason}
            self._journal.append(Rejected, self._tenant, concerns=keys, content=content)
        return result

    def unfit(self) -> dict[str, list[str]]:
        """The stored changes that would have been rejected, had their target come first. By the reason why."""
        secrets, self._decider.secrets = self._decider.secrets, []
        stranded = [
            entry.id
            for refused in sorted(self._bars.refused)
            if self._book.get(refused) is None
            for entry in self._book.changes_to(refused)
            if entry.content and "subject" not in entry.content["record"]
        ]
        return {why: ids for why, ids in ((_TARGET_BARRED, stranded), (SECRET_ONCE_PLACED, secrets)) if ids}

    def _objection(self, one: Admitted, stored: Entry | None, time: Instant) -> str | None:
        record = one.record
        if stored:
            return "this id was erased" if stored.erased else "this id is taken by a record with other fields"
        if not one.fresh and self._bars.of_id(self._id_of(one)):
            return "this id was erased"
        target = self._book.get(self._meant(one, record.get("target")))
        if one.fresh and one.time and self._bars.was_erased(one.content, one.time):
            return "a record with no id, said of this subject at this very time, was erased"
        # A trace resends a conversation's earlier turns, each time with a later time.
        resent = record["type"] == "message" and self._bars.against(one.fields, None) and self._bars.turned_away(one.id)
        if resent or self._bars.against(_place_of(one, target), one.time):
            return _SUBJECT_ERASED
        start, end = record.get("valid_from", time), record.get("valid_until", "~")
        if end <= start and record["type"] not in ("expired", "corrected"):
            return "`valid_until` must be later than `valid_from`, which defaults to `time`"
        if target is None:
            if "target" in record and time >= (self._bars.of_id(record["target"]) or FOREVER):
                return "its target was erased"
            bare = "target" in record and "subject" not in record
            return _TARGET_BARRED if bare and self._bars.turned_away(record["target"]) else None
        if target.erased:
            return "its target was erased"
        if record["type"] == "corrected" and any(heir.erased for heir in Links(self._book).heirs(target)):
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
        other = self._book.get(changed or header.supersedes or one.replaces)
        fields = other and other.fields
        return (
            other.id
            if other and fields and may_write(one.content, fields.get("scope"), fields.get("subject"))
            else None
        )

    def _keys_of(self, one: Admitted) -> list[str]:
        if not one.fresh:
            return [id_key(one.id)]
        return self._bars.sayings_of(one.content, one.time) if one.time else []

    def _secret_with(self, one: Admitted, target: Entry) -> str | None:
        base = target.fields or {}
        reached = may_write(one.content, base.get("scope"), base.get("subject"))
        together = read_together(one.fields, base) if reached and one.record["type"] != "expired" else None
        finding = together and self._decider.terms.screen.secret(together)
        return f"{SECRET}: read with its target's fields, `fact` holds {finding.label}" if finding else None

    def _id_of(self, one: Admitted) -> str:
        """A CloudEvent keeps its id unless another producer got there first."""
        producer = one.producer
        if producer and (first := self._book.get(one.id)) and first.header.producer != producer:
            return qualified(one.id, producer)
        return one.id

    def _meant(self, one: Admitted, name: str | None) -> str | None:
        """Where a producer's own event had to be renamed, that is the one it means."""
        if name and (producer := one.producer) and self._book.get(qualified(name, producer)):
            return qualified(name, producer)
        return name

    def _load(self, batch: Sequence[Admitted]) -> None:
        book, terms = self._book, self._decider.terms
        named = [
            str(name)
            for one in batch
            for key in ("target", "supersedes", "superseded_by")
            if (name := one.record.get(key))
        ]
        ids = [one.id for one in batch]
        book.rule_out(one.id for one in batch if one.fresh)
        book.load(ids=[*ids, *named])
        floors: dict[str, Instant] = {}

        def lower(slot: str, start: Instant) -> None:
            if start < floors.get(slot, "~"):
                floors[slot] = start

        for one in batch:
            fields = one.fields
            if "subject" in fields and "scope" in fields and book.get(one.id) is None:
                lower(terms.slot(one.id, fields), fields.get("valid_from") or one.time or self._journal.previous)
        for entry in book.all(named):
            if entry.claim:
                lower(entry.claim.slot, entry.claim.valid_from)
        book.load(names=[*ids, *named], floors=floors)


def _place_of(one: Admitted, target: Entry | None) -> Fields:
    """A change that gives a scope or a subject inherits the other."""
    fields = one.fields
    if "target" not in fields or fields.keys().isdisjoint(("scope", "subject")):
        return fields
    inherited = (target and target.fields) or {}
    return {name: inherited[name] for name in ("scope", "subject") if name in inherited} | fields


def _apply_aliases(shelf: StoredShelf, batch: Sequence[Admitted]) -> None:
    named = [
        one for one in batch if one.record.keys() >= {"scope", "subject", "attribute"} and "ruling" not in one.content
    ]
    aliases = shelf.aliases({one.record["subject"] for one in named})
    for one in named:
        if canonical := aliases.get((one.record["scope"], one.record["subject"], folded(one.record["attribute"]))):
            one.content["ruling"] = Ruling(outcome="alias", by="review", attribute=canonical)
