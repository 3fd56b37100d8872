"""Changes that carry a fact with no attribute to where it has never been compared with anything."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection

from stilltrue.consumers.pipeline.resolution.pool import UNMATCHED_KINDS
from stilltrue.domain.admission import Admitted
from stilltrue.domain.claims import Fields, may_write
from stilltrue.domain.memory import Selection
from stilltrue.domain.policy import SCRATCH_KINDS
from stilltrue.infra.db.dialects import among
from stilltrue.projections.queries.selection import claims_of
from stilltrue.projections.records import records

_r = records.c
_TARGET = (_r.id, _r.scope, _r.subject, _r.fact, _r.kind, _r.many, _r.valid_from)


def may_carry(one: Admitted) -> bool:
    record = one.record
    moves = record["type"] == "corrected" and not record.keys().isdisjoint(("scope", "subject"))
    return (moves or record["type"] == "promoted") and record.keys().isdisjoint(("attribute", "supersedes"))


def carried(connection: Connection, changes: Sequence[Admitted]) -> dict[str, dict[str, Fields]]:
    """By tenant and id, the fields that each will have: a draft made to last, or a fact under another subject."""
    found: dict[str, dict[str, Fields]] = {one.tenant: {} for one in changes}
    for tenant, its in found.items():
        own = [one for one in changes if one.tenant == tenant]
        query = claims_of(Selection(tenant), *_TARGET).where(_r.attribute.is_(None), _r.kind.is_not(None))
        rows = connection.execute(query.where(among(_r.id, {one.record["target"] for one in own})))
        targets = {row.id: row for row in rows}
        for one in own:
            if (target := targets.get(one.record["target"])) and (fields := _fields(one, target)):
                its[one.id] = fields
    return found


def _fields(one: Admitted, target: Any) -> Fields | None:
    promoted = one.record["type"] == "promoted"
    terms = {"kind": "rule"} if promoted else {"kind": target.kind, "valid_from": target.valid_from}
    fields = {name: getattr(target, name) for name in ("scope", "subject", "fact", "many")} | terms | one.fields
    elsewhere = (fields["scope"], fields["subject"]) != (target.scope, target.subject)
    reached = may_write(one.content, target.scope, target.subject)
    comparable = fields["kind"] not in UNMATCHED_KINDS and target.kind != "exception"
    return fields if reached and comparable and (elsewhere or (promoted and target.kind in SCRATCH_KINDS)) else None
