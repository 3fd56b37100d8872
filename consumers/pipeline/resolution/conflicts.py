"""Which rulings another writer has overtaken, between the snapshot that they were made on and the lock."""

from collections.abc import Collection, Sequence
from typing import TypeAlias

from sqlalchemy import Connection, func, select

from stilltrue.domain.admission import Admitted
from stilltrue.projections.records import records

Subject: TypeAlias = tuple[str, str, str]
"""A tenant, a scope and a name."""

_r, _target = records.c, records.alias("target")
_WRITTEN = select(
    _r.position, _r.tenant, func.coalesce(_r.scope, _target.c.scope), func.coalesce(_r.subject, _target.c.subject)
).outerjoin_from(records, _target, (_target.c.tenant == _r.tenant) & (_target.c.id == _r.target))


def overtaken(connection: Connection, batch: Sequence[Admitted], head: int) -> set[Subject]:
    """The subjects written to since their snapshot, by an earlier transaction or by another request of this one."""
    reads = {one.read for one in batch if one.read}
    found: set[Subject] = set()
    if len(reads) > 1:
        seen: set[Subject] = set()
        for read in reads:
            found |= seen & read.subjects
            seen |= read.subjects
    if (oldest := min((read.position for read in reads), default=head)) < head:
        written = connection.execute(_WRITTEN.where(_r.position > oldest).order_by(_r.position))
        latest = {(tenant, scope, name): position for position, tenant, scope, name in written}
        found.update(one for read in reads for one in read.subjects if latest.get(one, 0) > read.position)
    return found


def concerned(batch: Sequence[Admitted], subjects: Collection[Subject]) -> list[Admitted]:
    """The claims on those subjects, and the changes that may carry a fact to one of them."""
    return [
        one
        for one in batch
        if one.read
        and (one.record["type"] != "asserted" or (one.tenant, one.record["scope"], one.record["subject"]) in subjects)
    ]
