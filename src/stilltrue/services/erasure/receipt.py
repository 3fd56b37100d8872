"""What an erasure shows before it is done, and hands over afterwards."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Annotated

from pydantic import StringConstraints, TypeAdapter, ValidationError
from sqlalchemy import Connection, select

from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.domain.events.removal import Erased, Touched
from stilltrue.domain.grants import Grant
from stilltrue.domain.instants import moment_of
from stilltrue.domain.tombstones import TENANT_KEY, hidden_id, receipt_hasher
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.schema import offsets
from stilltrue.infra.db.vacuum import leftovers
from stilltrue.infra.eventstore.application import Log
from stilltrue.services.erasure.plan import Plan
from stilltrue.services.erasure.removal import erase
from stilltrue.services.erasure.secure_delete import scrub

_EVERYWHERE = (
    "Backups, disk snapshots and earlier exports keep what they held.",
    "The files that were ingested, and whatever was already served to an agent, are unchanged.",
)
_CONFINED = "This key is limited to some scopes or subjects. Copies and turns outside them were not looked for."
_TELLING = "Some ids hold a name or an e-mail address. They are hidden here, but the log keeps every id for good."
_TENANT = "The log keeps the tenant's name, and its records' ids and dates."


@dataclass(frozen=True, slots=True)
class Doomed:
    """A record that an erasure would take."""

    id: str
    why: str
    """`named`, `subject`, `restatement`, `repeat`, `copy`, `quotation` or `change`."""
    type: str
    scope: str | None
    subject: str | None
    fact: str | None
    """None if there is none, if it is in quarantine, or if the caller may not read."""


@dataclass(frozen=True, slots=True)
class Preview:
    records: list[Doomed]
    trimmed: list[str]
    flagged: list[str]
    mentions: list[str]
    keys: list[str]
    servings: list[int]
    remarks: list[int]
    holds: list[str]
    """While any of these stands, the erasure is refused."""


@dataclass(frozen=True, slots=True)
class Portable:
    """How any ledger that has the same records knows them. The others are hashes under `key`."""

    key: Annotated[str, StringConstraints(pattern="^[0-9a-f]{48}$")]
    bars: list[str]
    deliveries: list[str]
    kept: list[str]
    """Changes to erased records that came in time, and stay."""
    marks: list[str]
    """One for each of the receipt's `ids`."""
    last: list[str]
    """The last records that the tenant had stored."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    """It holds no name and no text. An id that would give one away is shown as a hash."""

    ledger: str
    tenant: str
    position: int
    erased_at: datetime
    ids: list[str]
    named: list[str]
    """The id that was asked for, if one was."""
    earlier: list[str]
    """Ids that had already gone in an erasure of the same thing."""
    trimmed: list[str]
    """Records that stay, less what they had inherited or quoted."""
    flagged: list[str]
    """Memories that stay and go to review, because they were derived from an erased one."""
    mentions: list[str]
    """Records that stay although they hold the name or quote the fact."""
    keys: list[str] = field(default_factory=list)
    """Access keys that stopped working, or lost a subject."""
    servings: list[int] = field(default_factory=list)
    """The positions of those that lost their question, or their thread and agent."""
    remarks: list[int] = field(default_factory=list)
    """The positions of the rejects, verdicts and other events that lost who, where and why."""
    bars: list[str]
    portable: Portable | None = None
    deliveries: list[str]
    """How a restored backup knows the records that came with no id."""
    topics: list[str]
    beyond_reach: list[str]
    complete: bool = False


class UnfinishedError(UnavailableError):
    """The content is deleted and served to no one, but its bytes may still be in the database's files."""

    def __init__(self, receipt: Receipt, cause: str) -> None:
        super().__init__(
            f"the erasure is recorded at position {receipt.position} and the content is served to no one, but it has "
            f"not left the database's files: {cause}. Then erase again, or open the ledger anew, to finish it"
        )
        self.receipt = receipt


def read_receipt(given: object, ledger_id: str) -> Receipt:
    """A receipt, its fields or its JSON, if it can be applied to this ledger."""
    adapter = TypeAdapter(Receipt)
    try:
        receipt = adapter.validate_json(given) if isinstance(given, str | bytes) else adapter.validate_python(given)
    except ValidationError:
        raise StilltrueError("this is not a receipt: expected a line that `stilltrue erase --json` printed") from None
    if receipt.ledger != ledger_id and not (receipt.portable or receipt.bars == [TENANT_KEY]):
        raise StilltrueError(
            f"this receipt of stilltrue 0.1.0 works only on a backup of ledger {receipt.ledger}, and this is ledger "
            f"{ledger_id}: erase by name here"
        )
    return receipt


def preview_of(plan: Plan, grant: Grant) -> Preview:
    records = []
    for entry in plan.entries:
        fields = entry.fields or {}
        fact = fields.get("fact") if "read" in grant.allow and not entry.header.held else None
        scope, subject = fields.get("scope"), fields.get("subject")
        records.append(Doomed(entry.id, plan.why[entry.id], entry.header.type, scope, subject, fact))
    stay = (sorted(plan.trimming.reissued), sorted(plan.trimming.derived), plan.mentions)
    holds = ["a hold" if grant.confined else hold.name or "" for hold in plan.holds]
    return Preview(records, *stay, plan.keys, plan.servings, plan.remarks, holds)


def carry_out(uow: UnitOfWork, plan: Plan, grant: Grant, log: Log, remarks: Mapping[str, str]) -> Receipt:
    """Erase, within the unit of work. `finish` follows once that has committed."""
    event = erase(uow, plan, {name: plan.censor(text) for name, text in remarks.items()} or None)
    return receipt_of(uow.connection, [event], grant, log)


def receipt_of(connection: Connection, parts: Sequence[Erased], grant: Grant, log: Log) -> Receipt:
    """An erasure is one event. That of a whole tenant, or a repeat, may be several."""
    event, key = parts[0], log.hasher.receipt_key
    touched = [part.touched or Touched() for part in parts]
    first, telling = touched[0], {name for one in touched for name in one.telling}

    def shown(ids: Iterable[str]) -> list[str]:
        return [hidden_id(receipt_hasher(key), event.tenant, name) if name in telling else name for name in ids]

    topics = [] if grant.tenant else sorted(set(connection.scalars(select(offsets.c.topic))))
    kafka = f"Kafka keeps what was published until its retention ends{': ' if topics else ''}{', '.join(topics)}."
    limits = ((_CONFINED, first.confined), (_TELLING, telling), (_TENANT, TENANT_KEY in event.bars))
    return Receipt(
        ledger=log.ledger_id,
        tenant=event.tenant,
        position=event.position,
        erased_at=moment_of(event.as_of or event.recorded_at),
        ids=shown(sorted(name for part in parts for name in part.ids)),
        named=shown(first.named),
        earlier=shown(first.earlier),
        trimmed=shown(first.trimmed),
        flagged=shown(first.flagged),
        mentions=shown(first.mentions),
        keys=sorted({name for one in touched for name in one.keys}),
        servings=sorted({at for one in touched for at in one.servings}),
        remarks=[at for one in touched for at in one.remarks],
        bars=list(event.bars),
        portable=Portable(
            key,
            *map(list, (first.bars, first.deliveries, first.kept, first.marks if len(parts) == 1 else (), first.last)),
        )
        if event.touched is not None
        else None,
        deliveries=list(event.deliveries),
        topics=topics,
        beyond_reach=[kafka, *_EVERYWHERE, *leftovers(connection), *(note for note, applies in limits if applies)],
    )


def finish(database: Database, receipt: Receipt) -> Receipt:
    try:
        if scrub(database):
            return replace(receipt, complete=True)
    except UnavailableError as error:
        raise UnfinishedError(receipt, f"{error}. Put that right") from None
    raise UnfinishedError(receipt, "another connection is in the middle of a read. Let it end")
