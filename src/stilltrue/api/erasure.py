"""Erasure."""

from collections.abc import Callable, Mapping
from typing import Any

from sqlalchemy import Connection

from stilltrue.api.access import Access
from stilltrue.api.bootstrap import Parts
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.memory import Selection
from stilltrue.services.erasure.plan import Plan, plan_records, plan_subject
from stilltrue.services.erasure.queries import ErasureQueries
from stilltrue.services.erasure.reapply import plan_again
from stilltrue.services.erasure.receipt import Preview, Receipt, carry_out, finish, preview_of, read_receipt


def finished(parts: Parts, receipt: Receipt) -> Receipt:
    """See a committed erasure through: out of this process's caches, and out of the files."""
    parts.forget_cached()
    return finish(parts.database, receipt)


def erase(
    access: Access,
    *,
    id: str | None = None,
    subject: str | None = None,
    scope: str | None = None,
    tenant: str | None = None,
    reason: str | None = None,
    by: str | None = None,
) -> Receipt:
    """Remove a memory, or all about a subject, for good. Raises `UnfinishedError` while a byte may remain."""
    planner, said = _planner(access, id, subject, scope, tenant), access.remarks(by, reason)
    with access.parts.writer.unit_of_work() as uow:
        receipt = carry_out(uow, planner(uow.connection), access.grant, access.parts.log.ledger_id, said)
    return finished(access.parts, receipt)


def erasure_preview(
    access: Access,
    *,
    id: str | None = None,
    subject: str | None = None,
    scope: str | None = None,
    tenant: str | None = None,
) -> Preview:
    """What `erase` would take now, and what it would leave."""
    planner = _planner(access, id, subject, scope, tenant)
    with access.parts.database.reading() as connection:
        return preview_of(planner(connection), access.grant)


def erase_again(access: Access, receipt: Receipt | Mapping[str, Any] | str | bytes) -> Receipt:
    """Repeat an erasure in a restored backup, from its receipt or that receipt's JSON."""
    access.grant.require_whole("erase")
    log = access.parts.log
    first = read_receipt(receipt, log.ledger_id)
    tenant, said = access.grant.tenant_for(first.tenant), access.remarks(None, f"repeats event {first.position}")
    with access.parts.writer.unit_of_work() as uow:
        plan = plan_again(ErasureQueries(uow.connection, tenant), log.hasher, first)
        again = carry_out(uow, plan, access.grant, log.ledger_id, said)
    return finished(access.parts, again)


def _planner(
    access: Access, record_id: str | None, subject: str | None, scope: str | None, tenant: str | None
) -> Callable[[Connection], Plan]:
    access.grant.require("erase")
    if (record_id is None) == (subject is None) or (record_id is not None and scope is not None):
        raise StilltrueError("say what to erase: either an id, or a subject and optionally its scope")
    asked = Selection.of(access.grant, tenant=tenant, scope=scope, subject=subject)
    ids, hasher = [] if record_id is None else [Selection.id(record_id)], access.parts.log.hasher

    def plan(connection: Connection) -> Plan:
        queries = ErasureQueries(connection, asked.tenant)
        if asked.subject:
            return plan_subject(queries, access.grant, hasher, asked.subject, asked.scope)
        return plan_records(queries, access.grant, ids)

    return plan
