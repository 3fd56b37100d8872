"""Consolidation and compaction."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

from stilltrue.api.access import Access
from stilltrue.api.arguments import named
from stilltrue.domain.errors import ForbiddenError, UnavailableError
from stilltrue.infra.models.local import Fetched
from stilltrue.services.clock import reset
from stilltrue.services.compaction import Compaction, Compactor
from stilltrue.services.compaction.background import Background
from stilltrue.services.consolidation import Consolidation

_VECTORS_AT_ONCE = 500
_EMBEDDING_SECONDS = 1.0


def consolidate(
    access: Access,
    threads: Iterable[str] | None = None,
    *,
    tenant: str | None = None,
    progress: Callable[[int, int | None], None] | None = None,
) -> Consolidation:
    """Distil the given `threads` of a tenant, or else all that are due. One that cannot be read stays due."""
    whose, consolidator = access.whole_tenant(tenant, "write"), access.parts.consolidator
    access.unsealed()
    if threads is None:
        due = [one for one in consolidator.due() if whose in (None, one[0])]
    else:
        names = [threads] if isinstance(threads, str) else threads
        due = [(access.grant.tenant_for(whose), named("thread", name) or "") for name in names]

    def counted() -> Iterator[tuple[str, str]]:
        for done, thread in enumerate(due, 1):
            yield thread
            if progress:
                progress(done, len(due))

    return replace(consolidator.run(counted()), unread=consolidator.unread(whose))


def fetch_models(access: Access) -> list[Fetched]:
    """Download and load the models now, and not on first use."""
    _whole_ledger(access)
    return access.parts.models.fetch()


def compact(access: Access, *, dry_run: bool = False) -> Compaction:
    """Screen, consolidate, promote, roll up, purge and tidy whatever is due. A dry run only counts."""
    if dry_run:
        _whole_ledger(access, "read")
        return _compactor(access).dry_run()
    _whole_ledger(access, "write", "erase")
    report = _compactor(access).compact()
    with suppress(UnavailableError):
        return replace(report, embedded=access.parts.search.meaning.catch_up(access.parts.now(), None, None))
    return report


@contextmanager
def background(access: Access, *, grace: float = 8.0) -> Iterator[None]:
    """While the block runs, consolidate, resolve late and compact on schedule, in a thread.

    A block that ends without an error waits up to `grace` seconds for the threads that are due by then.
    """
    _whole_ledger(access, "write", "erase")
    with Background(_compactor(access), lambda: _embed_some(access)).running(grace):
        yield


def _embed_some(access: Access) -> bool:
    """Make search vectors for a moment. Says whether no more can be done for now."""
    deadline = time.monotonic() + _EMBEDDING_SECONDS
    with suppress(UnavailableError):
        while access.parts.search.meaning.catch_up(access.parts.now(), None, _VECTORS_AT_ONCE) == _VECTORS_AT_ONCE:
            if time.monotonic() >= deadline:
                return False
    return True


def _whole_ledger(access: Access, *actions: str) -> None:
    for action in actions:
        access.grant.require(action)
    if access.grant.tenant or access.grant.confined:
        raise ForbiddenError("upkeep covers the whole ledger, and this key covers only a part of it")
    if "write" in actions:
        access.unsealed()


def _compactor(access: Access) -> Compactor:
    parts = access.parts
    return Compactor(
        parts.ingest,
        parts.settings,
        parts.models,
        parts.consolidator,
        lambda: parts.resolver.resolve_pending(parts.writer),
        parts.forget_cached,
    )


def reset_clock(access: Access) -> list[str]:
    """Bring recorded time back to this machine's clock, after a wrong one moved it far ahead.

    Returns the ids of the records that are dated in the future, which may have to be reverted.
    """
    access.as_operator("reset the clock")
    with access.parts.writer.unit_of_work() as uow:
        return reset(uow)
