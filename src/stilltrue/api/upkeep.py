"""Consolidation and compaction."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, cast

from stilltrue.api.bootstrap import Facet
from stilltrue.api.recalling import forget_cached
from stilltrue.domain.errors import ForbiddenError, StilltrueError, UnavailableError
from stilltrue.domain.memory import Selection
from stilltrue.domain.names import exact

if TYPE_CHECKING:
    from stilltrue.api.ledger import Ledger
    from stilltrue.infra.models.local import Fetched
    from stilltrue.services.compaction import Compaction, Compactor
    from stilltrue.services.consolidation import Consolidation

_VECTORS_AT_ONCE = 100
_EMBEDDING_SECONDS = 3.0


class Upkeep(Facet):
    def consolidate(self, threads: Iterable[str] | None = None, *, tenant: str | None = None) -> "Consolidation":
        """Distil the given `threads` of a tenant, or else all that are due. One that cannot be read stays due."""
        self._whole_ledger("write")
        consolidator = self.parts.consolidator
        if threads is None:
            return consolidator.run(one for one in consolidator.due() if tenant in (None, one[0]))
        whose = Selection.of(tenant=tenant).tenant
        return consolidator.run((whose, exact(name)) for name in ([threads] if isinstance(threads, str) else threads))

    def fetch_models(self) -> "list[Fetched]":
        """Download and load the models now, and not on first use."""
        self._whole_ledger()
        return self.parts.models.fetch()

    def compact(self, *, dry_run: bool = False) -> "Compaction":
        """Screen, consolidate, promote, roll up, purge and tidy whatever is due. A dry run only counts."""
        if dry_run:
            self._whole_ledger("read")
            return self._compactor().dry_run()
        self._whole_ledger("write", "erase")
        report = self._compactor().compact()
        self._embed_some(_EMBEDDING_SECONDS)
        return report

    @contextmanager
    def background(self, *, grace: float = 8.0) -> Iterator[None]:
        """While the block runs, consolidate, resolve late and compact on schedule, in a thread.

        A block that ends without an error waits up to `grace` seconds for the threads that are due by then.
        """
        from stilltrue.services.compaction.background import Background

        self._whole_ledger("write", "erase")
        with Background(self._compactor(), lambda: self._embed_some(0)).running(grace):
            yield

    def _embed_some(self, seconds: float) -> bool:
        """Make search vectors for about that long. Says whether no more can be done for now."""
        deadline = time.monotonic() + seconds
        with suppress(UnavailableError):
            while cast("Ledger", self).embed_pending(limit=_VECTORS_AT_ONCE) == _VECTORS_AT_ONCE:
                if time.monotonic() >= deadline:
                    return False
        return True

    def _whole_ledger(self, *actions: str) -> None:
        for action in actions:
            self.grant.require(action)
        if self.grant.tenant or self.grant.confined:
            raise ForbiddenError("upkeep covers the whole ledger, and this key covers only a part of it")
        if self.parts.database.sealed and "write" in actions:
            raise StilltrueError(self.parts.database.sealed)

    def _compactor(self) -> "Compactor":
        from stilltrue.services.compaction import Compactor

        parts = self.parts
        return Compactor(
            parts.ingest,
            parts.settings,
            parts.models,
            parts.consolidator,
            lambda: parts.resolver.resolve_pending(parts.writer),
            lambda: forget_cached(parts),
        )
