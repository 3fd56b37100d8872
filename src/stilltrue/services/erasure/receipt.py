"""What an erasure shows before it is done, and hands over afterwards."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from pydantic import TypeAdapter, ValidationError
from sqlalchemy import select

from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.domain.grants import Grant
from stilltrue.domain.instants import moment_of
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.schema import offsets
from stilltrue.infra.db.vacuum import leftovers
from stilltrue.services.erasure.plan import Plan
from stilltrue.services.erasure.removal import erase
from stilltrue.services.erasure.secure_delete import scrub

_EVERYWHERE = (
    "Backups, disk snapshots and earlier exports keep what they held.",
    "The files that were ingested, and whatever was already served to an agent, are unchanged.",
)
_CONFINED = "This key is limited to some scopes or subjects. Copies and turns outside them were not looked for."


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


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt:
    """It holds no name and no text, so it can be kept and passed on."""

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
    bars: list[str]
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
    """A receipt, its fields or its JSON, if this ledger or the one it was copied from gave it."""
    adapter = TypeAdapter(Receipt)
    try:
        receipt = adapter.validate_json(given) if isinstance(given, str | bytes) else adapter.validate_python(given)
    except ValidationError:
        raise StilltrueError("this is not a receipt: expected a line that `stilltrue erase --json` printed") from None
    if receipt.ledger != ledger_id:
        raise StilltrueError(f"this receipt is from ledger {receipt.ledger}, and this is ledger {ledger_id}")
    return receipt


def preview_of(plan: Plan, grant: Grant) -> Preview:
    records = []
    for entry in plan.entries:
        fields = entry.fields or {}
        fact = fields.get("fact") if "read" in grant.allow and not entry.header.held else None
        scope, subject = fields.get("scope"), fields.get("subject")
        records.append(Doomed(entry.id, plan.why[entry.id], entry.header.type, scope, subject, fact))
    return Preview(records, sorted(plan.trimming.reissued), sorted(plan.trimming.derived), plan.mentions)


def carry_out(uow: UnitOfWork, plan: Plan, grant: Grant, ledger_id: str, remarks: Mapping[str, str]) -> Receipt:
    """Erase, within the unit of work. `finish` follows once that has committed."""
    event = erase(uow, plan, {name: plan.censor(text) for name, text in remarks.items()} or None)
    topics = [] if grant.tenant else sorted(set(uow.connection.scalars(select(offsets.c.topic))))
    kafka = f"Kafka keeps what was published until its retention ends{': ' if topics else ''}{', '.join(topics)}."
    return Receipt(
        ledger=ledger_id,
        tenant=plan.tenant,
        position=event.position,
        erased_at=moment_of(event.as_of or event.recorded_at),
        ids=list(event.ids),
        named=plan.named,
        earlier=plan.earlier,
        trimmed=sorted(plan.trimming.reissued),
        flagged=sorted(plan.trimming.derived),
        mentions=plan.mentions,
        bars=plan.bars,
        deliveries=list(event.deliveries),
        topics=topics,
        beyond_reach=[kafka, *_EVERYWHERE, *leftovers(uow.connection), *([_CONFINED] if grant.confined else [])],
    )


def finish(database: Database, receipt: Receipt) -> Receipt:
    try:
        if scrub(database):
            return replace(receipt, complete=True)
    except UnavailableError as error:
        raise UnfinishedError(receipt, f"{error}. Put that right") from None
    raise UnfinishedError(receipt, "another connection is in the middle of a read. Let it end")
