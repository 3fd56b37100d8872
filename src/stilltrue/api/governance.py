"""Policy and legal holds."""

from collections.abc import Sequence
from typing import Any, cast

from pydantic import ValidationError

from stilltrue.api.access import Access
from stilltrue.api.arguments import named
from stilltrue.domain.errors import NotFoundError, StilltrueError
from stilltrue.domain.events.governance import HoldPlaced, HoldReleased
from stilltrue.domain.holds import Hold
from stilltrue.domain.memory import Selection
from stilltrue.domain.policy import MAX_SCOPES, Policy
from stilltrue.domain.tombstones import subject_keys
from stilltrue.infra.db.database import ConflictError
from stilltrue.infra.eventstore.application import events_at
from stilltrue.projections.governance import holds_of, standing_holds, tenants_of


def policy(access: Access, *, tenant: str | None = None) -> Policy:
    """The timers, scopes and kept categories that a tenant's records are held to."""
    access.grant.require("read")
    return access.parts.writer.policy(Selection.of(access.grant, tenant=tenant).tenant)


def set_policy(
    access: Access,
    /,
    *,
    tenant: str | None = None,
    add_scopes: str | Sequence[str] = (),
    by: str | None = None,
    reason: str | None = None,
    **terms: Any,
) -> Policy:
    """Change a tenant's `profile`, what it `keeps`, or timers such as `draft_days`. No stored date moves."""
    tenant = access.grant.tenant_for(access.whole_tenant(tenant, "erase"))
    given = {name: value for name, value in terms.items() if value is not None}
    if add_scopes:
        given["scopes"] = [add_scopes] if isinstance(add_scopes, str) else list(add_scopes)
    try:
        stated = Policy.model_validate(given).stated
    except ValidationError as error:
        problems = (f"`{e['loc'][0]}`: {e['msg'].removeprefix('Value error, ')}" for e in error.errors())
        raise StilltrueError("; ".join(problems)) from None
    if not stated:
        raise StilltrueError("say what to change: a profile, a scope to add, what to keep, or a timer")
    writer = access.parts.writer
    access.storable({"tenant": tenant, **stated})
    with writer.unit_of_work():
        writer.set_policy(tenant, stated, access.remarks(by, reason))
        if len((now := writer.policy(tenant)).scopes) > MAX_SCOPES:
            raise StilltrueError(f"a tenant has at most {MAX_SCOPES} scopes of its own")
    return now


def holds(access: Access, *, tenant: str | None = None, released: bool = False) -> list[Hold]:
    """Those that stand, oldest first, or with `released` all. An operator who names no tenant gets those of all."""
    whose = access.whole_tenant(tenant)
    with access.parts.database.reading() as connection:
        read = holds_of if released else standing_holds
        return [hold for one in ([whose] if whose else tenants_of(connection)) for hold in read(connection, one)]


def add_hold(
    access: Access,
    name: str,
    *,
    subject: str | None = None,
    thread: str | None = None,
    tenant: str | None = None,
    by: str | None = None,
    reason: str | None = None,
) -> Hold:
    """Stop every purge and erasure of a subject, of a thread or, given only a `tenant`, of all of that."""
    if (subject, thread, tenant) == (None, None, None) or (subject is not None and thread is not None):
        raise StilltrueError("say what to hold: a subject, a thread or a tenant")
    tenant = access.grant.tenant_for(access.whole_tenant(tenant))
    given = {"name": named("name", name or ""), "subject": named("subject", subject), "thread": named("thread", thread)}
    terms = {key: value for key, value in given.items() if value}
    access.storable({"tenant": tenant, **terms})
    with access.parts.writer.unit_of_work() as uow:
        if tenant not in tenants_of(uow.connection):
            raise NotFoundError(f"the ledger has nothing of tenant {tenant}, so nothing was held: check --tenant")
        for hold in standing_holds(uow.connection, tenant):
            if hold.name == given["name"]:
                if (hold.subject, hold.thread) == (given["subject"], given["thread"]):
                    return hold
                raise ConflictError("a hold of this name stands, and covers something else: choose another name")
        places = [(None, given["subject"]), ("episode", given["thread"])]
        concerns = subject_keys(access.parts.log.hasher, tenant, [(at, whom) for at, whom in places if whom])
        return Hold.of(
            uow.append(HoldPlaced, tenant, concerns=concerns, content=terms | access.remarks(by, reason)), None
        )


def release_hold(
    access: Access, name: str, *, tenant: str | None = None, by: str | None = None, reason: str | None = None
) -> Hold:
    """End a hold. What it kept past its time goes at the next compaction."""
    with access.parts.writer.unit_of_work() as uow:
        found = [hold for hold in holds(access, tenant=tenant) if hold.name == named("name", name or "")]
        if not found:
            raise NotFoundError("no hold of this name stands: `stilltrue hold list` shows those that do")
        if len(found) > 1:
            raise StilltrueError("several tenants have a hold of this name: say which with --tenant")
        [placed] = cast("list[HoldPlaced]", events_at(uow.connection, [found[0].position]))
        terms = {"placed": placed.position, "concerns": placed.concerns, "content": access.remarks(by, reason) or None}
        return Hold.of(placed, uow.append(HoldReleased, placed.tenant, **terms))
