"""One tenant's share of a batch, under the lock: loaded together, then admitted and decided one by one."""

from collections.abc import Sequence

from stilltrue.consumers.pipeline.resolution.links import is_free, takes_over
from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.consumers.pipeline.validation import Refused
from stilltrue.domain.admission import Admission, Admitted
from stilltrue.domain.claims import Entry, Header, Ruling, may_write
from stilltrue.domain.cloudevents import qualified
from stilltrue.domain.events.changes import Rejected
from stilltrue.domain.instants import Instant
from stilltrue.domain.names import folded
from stilltrue.domain.quarantine import SECRET_ONCE_PLACED
from stilltrue.domain.reasons import Reason
from stilltrue.domain.records import Result
from stilltrue.domain.timeline.commands import Admit
from stilltrue.domain.tombstones import Tombstones, subject_keys, subjects_of, without
from stilltrue.projections.queries.moves import NO_SUCH_POSITION, described, last_moves
from stilltrue.projections.repository import SqlRepository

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
        self._admission = Admission(self._decider.terms, self._tombstones)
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
        target = self._identity_map.get(self._meant(one, record.get("target")))
        if reason := self._admission.objection(one, record_id, target, time) or self._overtaken(one, target):
            result = Result(record_id, "rejected").because(reason)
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
            untimed=one.time is None,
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
        self._uow.decide(self._tenant, Admit(header, one.content))
        result = self._decider.result(record_id)
        return result if result.reason else result.because(one.remark)

    def refuse(self, one: Refused) -> Result:
        """A reject keeps where the delivery came from and why it failed, and none of what it said."""
        result = one.result
        if result.status == "rejected":
            erased = self._tombstones.against(one.names, None)
            keys = subject_keys(self._hasher, self._tenant, subjects_of(one.names))
            if result.id and result.code in ("subject_erased", "target_barred"):
                keys.append(self._tombstones.turn_away(result.id))
            content = {
                "id": result.id,
                "origin": without(erased, one.origin),
                "code": result.code,
                "reason": result.reason,
            }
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
        return {
            str(why): ids for why, ids in ((Reason("target_barred"), stranded), (SECRET_ONCE_PLACED, secrets)) if ids
        }

    def _overtaken(self, one: Admitted, target: Entry | None) -> Reason | None:
        if one.expected is None or target is None:
            return None
        if not may_write(one.content, *((target.fields or {}).get(name) for name in ("scope", "subject"))):
            return None
        if one.expected > self._uow.position:
            return Reason("invalid", detail=NO_SUCH_POSITION)
        self._uow.flush()
        moved = last_moves(self._uow.connection, self._tenant, [target])[target]
        return Reason("moved", detail=described(self._uow.connection, moved)) if moved > one.expected else None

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
        sayings = self._tombstones.sayings_of(one.content, one.time) if one.anonymous and one.time else []
        return sayings if one.fresh else [*self._tombstones.keys_of_id(one.id), *sayings]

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
                said = one.time or min(self._uow.previous, self._uow.now)
                lower(terms.slot(one.id, fields), min(fields.get("valid_from", said), said))
        for entry in identity_map.all(named):
            if entry.claim:
                lower(entry.claim.slot, entry.claim.valid_from)
        identity_map.load(names=[*ids, *named], floors=floors)


def _apply_aliases(repository: SqlRepository, batch: Sequence[Admitted]) -> None:
    named = [
        one for one in batch if one.record.keys() >= {"scope", "subject", "attribute"} and "ruling" not in one.content
    ]
    aliases = repository.aliases({one.record["subject"] for one in named})
    for one in named:
        if canonical := aliases.get((one.record["scope"], one.record["subject"], folded(one.record["attribute"]))):
            one.content["ruling"] = Ruling(outcome="alias", by="review", attribute=canonical)
