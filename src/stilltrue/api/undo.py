"""Reverting records."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Literal

from stilltrue.api.access import Access
from stilltrue.api.arguments import When, named
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.instants import parse_instant
from stilltrue.domain.memory import Selection, asked
from stilltrue.services.revert import Reversion, Reverter


def revert(
    access: Access,
    ids: str | Sequence[str] = (),
    *,
    agent: str | None = None,
    since: When | None = None,
    until: When | None = None,
    clock: Literal["said", "recorded"] = "said",
    tenant: str | None = None,
    by: str | None = None,
    reason: str | None = None,
    dry_run: bool = False,
) -> Reversion:
    """From now on, have the history that there would be had these records, or this agent's, never been sent."""
    tenant = access.grant.tenant_for(access.whole_tenant(tenant, "review"))
    names = list(dict.fromkeys(map(Selection.id, [ids] if isinstance(ids, str) else ids)))
    start, end = asked("since", parse_instant, since), asked("until", parse_instant, until)
    if bool(names) == (agent is not None) or (names and (start or end)):
        raise StilltrueError("say what to revert: either ids, or an agent and optionally a period")
    if clock not in ("said", "recorded"):
        raise StilltrueError("`clock` must be said or recorded")
    if start and end and end <= start:
        raise StilltrueError("`until` must be later than `since`")
    parts, remarks = access.parts, access.remarks(by, reason)
    with parts.writer.dry_run() if dry_run else nullcontext(), parts.writer.unit_of_work() as uow:
        reverter = Reverter(uow, tenant, lambda: parts.resolver.resolve_pending(parts.writer))
        if names:
            done = reverter.by_id(names, remarks)
        else:
            done = reverter.by_agent(named("agent", agent) or "", start, end, clock, remarks)
    return replace(done, id=None) if dry_run else done
