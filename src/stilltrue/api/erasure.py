"""Erasure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack, cast

from sqlalchemy import Connection, select
from typing_extensions import TypedDict

from stilltrue.api.access import Access
from stilltrue.api.bootstrap import Parts
from stilltrue.domain.errors import NotFoundError, StilltrueError
from stilltrue.domain.events.removal import SCRUB, Erased
from stilltrue.domain.memory import Selection
from stilltrue.domain.tombstones import TENANT_KEY
from stilltrue.infra.db.schema import chores
from stilltrue.infra.eventstore.encoding import topic_of
from stilltrue.projections.governance import insist_on_scope, tenants_of
from stilltrue.replay.transfer.offline import ExportCopy
from stilltrue.services.erasure.misses import insist_on_aim
from stilltrue.services.erasure.plan import Plan, plan_records, plan_subject
from stilltrue.services.erasure.queries import ErasureQueries
from stilltrue.services.erasure.reapply import Repeat
from stilltrue.services.erasure.receipt import Preview, Receipt, carry_out, finish, preview_of, read_receipt, receipt_of
from stilltrue.services.erasure.sweep import Sweep
from stilltrue.services.erasure.tenant import erase_tenant, plan_tenant


def finished(parts: Parts, receipt: Receipt) -> Receipt:
    """See a committed erasure through: out of this process's caches, and out of the files."""
    parts.forget_cached()
    return finish(parts.database, receipt)


class Aim(TypedDict, total=False):
    """What to erase: ids, a subject and optionally its scope, or with `whole_tenant` the tenant."""

    id: str | Sequence[str] | None
    subject: str | None
    scope: str | None
    tenant: str | None
    whole_tenant: bool
    anyway: bool
    """Go on though the subject has no records here, and its name is stored in another spelling or place."""


def erase(access: Access, *, reason: str | None = None, by: str | None = None, **aim: Unpack[Aim]) -> Receipt:
    """Remove memories, all about a subject, or a tenant, for good. Raises `UnfinishedError` while a byte may remain."""
    parts, planner, said = access.parts, _planner(access, **aim), access.remarks(by, reason)
    if aim.get("whole_tenant"):
        return _tenant_erased(access, Selection.of(access.grant, tenant=aim["tenant"]).tenant, said)
    # The first plan reads all content while writers carry on, and leaves the second only what they added.
    with parts.database.reading() as connection:
        planner(connection)
    with parts.writer.unit_of_work() as uow:
        receipt = carry_out(uow, planner(uow.connection), access.grant, parts.log, said)
    return finished(parts, receipt)


def erasure_preview(access: Access, **aim: Unpack[Aim]) -> Preview:
    """What `erase` would take now, and what it would leave."""
    planner = _planner(access, **aim)
    with access.parts.database.reading() as connection:
        return preview_of(planner(connection), access.grant)


def erase_again(access: Access, receipt: Receipt | Mapping[str, Any] | str | bytes) -> Receipt:
    """Repeat an erasure, from its receipt or that receipt's JSON, in a backup or a ledger of the same records."""
    access.grant.require_whole("erase")
    log = access.parts.log
    first = read_receipt(receipt, log.ledger_id)
    tenant, said = access.grant.tenant_for(first.tenant), access.remarks(None, f"repeats event {first.position}")
    if TENANT_KEY in first.bars:
        return _tenant_erased(access, tenant, said, first)
    with access.parts.writer.unit_of_work() as uow:
        again = receipt_of(uow.connection, Repeat(uow, log.hasher, first).carry_out(said), access.grant, log)
    return finished(access.parts, again)


def receipts(access: Access, *, tenant: str | None = None) -> list[Receipt]:
    """The receipt of every erasure so far, oldest first. An operator who names no tenant gets those of all."""
    whose, log = access.whole_tenant(tenant, "erase"), access.parts.log
    if isinstance(access.parts.database, ExportCopy) and access.parts.database.tenant is not None:
        raise StilltrueError("receipts are made with the blinding key, which this export lacks: ask the ledger")
    erasures: dict[object, list[Erased]] = {}
    for page in log.pages(topics=[topic_of(Erased)]):
        for event in cast("list[Erased]", page):
            if whose in (None, event.tenant):
                whole = TENANT_KEY in event.bars and (event.tenant, event.as_of or event.recorded_at)
                erasures.setdefault(whole or event.position, []).append(event)
    with access.parts.database.reading() as connection:
        complete = not connection.scalar(select(chores.c.name).where(chores.c.name == SCRUB))
        return [replace(receipt_of(connection, its, access.grant, log), complete=complete) for its in erasures.values()]


def _tenant_erased(access: Access, tenant: str, said: Mapping[str, str], first: Receipt | None = None) -> Receipt:
    with access.parts.database.reading() as connection:
        if first is None:
            _insist_on_tenant(connection, tenant)
    events = erase_tenant(access.parts.writer, tenant, said, first)
    with access.parts.database.reading() as connection:
        receipt = receipt_of(connection, events, access.grant, access.parts.log)
    return finished(access.parts, receipt)


def _insist_on_tenant(connection: Connection, tenant: str) -> None:
    if tenant not in tenants_of(connection):
        raise NotFoundError(f"nothing was erased, since the ledger has no tenant {tenant}: check its letter case")


def _planner(
    access: Access,
    *,
    id: str | Sequence[str] | None = None,
    subject: str | None = None,
    scope: str | None = None,
    tenant: str | None = None,
    whole_tenant: bool = False,
    anyway: bool = False,
) -> Callable[[Connection], Plan]:
    access.grant.require_whole("erase") if whole_tenant else access.grant.require("erase")
    ids = list(dict.fromkeys(map(Selection.id, [id] if isinstance(id, str) else id or ())))
    if bool(ids) + (subject is not None) + whole_tenant != 1 or (subject is None and scope is not None):
        raise StilltrueError(
            "say what to erase: either an id, or a subject and optionally its scope, or a whole tenant"
        )
    if whole_tenant and tenant is None:
        raise StilltrueError("to erase a whole tenant, name it with --tenant")
    asked = Selection.of(access.grant, tenant=tenant, scope=scope, subject=subject)
    hasher, sweep = access.parts.log.hasher, Sweep()

    def plan(connection: Connection) -> Plan:
        queries = ErasureQueries(connection, asked.tenant, sweep)
        if whole_tenant:
            _insist_on_tenant(connection, asked.tenant)
            return plan_tenant(queries)[0]
        if not asked.subject:
            return plan_records(queries, access.grant, ids)
        insist_on_scope(connection, asked.tenant, asked.scope)
        planned = plan_subject(queries, access.grant, hasher, asked.subject, asked.scope)
        if not anyway:
            insist_on_aim(queries, planned, access.grant, hasher)
        return planned

    return plan
