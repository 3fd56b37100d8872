"""The review queue."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from stilltrue.api.bootstrap import Facet
from stilltrue.api.erasing import finished
from stilltrue.api.remarks import checked_text, remarks
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.memory import Selection, asked
from stilltrue.domain.records import one_of

if TYPE_CHECKING:
    from stilltrue.projections.queries.reviews import Queue, ReviewItem
    from stilltrue.services.review.settlement import Settlement


class Reviewing(Facet):
    def reviews(
        self,
        *,
        tenant: str | None = None,
        scope: str | None = None,
        subject: str | None = None,
        reason: str | None = None,
        offset: int = 0,
        limit: int | None = None,
    ) -> "list[ReviewItem]":
        """The open items, oldest first, each with its sides and the verdicts that apply."""
        from stilltrue.projections.queries.reviews import EXPLANATIONS

        if offset < 0 or (limit or 0) < 0:
            raise StilltrueError("`offset` and `limit` must not be negative")
        with self._queue(tenant=tenant, scope=scope, subject=subject) as queue:
            items = queue.items(asked("reason", one_of(tuple(EXPLANATIONS)), reason))
            return list(islice(items, offset, None if limit is None else offset + limit))

    def review(self, item: str, *, tenant: str | None = None) -> "ReviewItem":
        """One open item."""
        with self._queue(tenant=tenant) as queue:
            return queue.item(Selection.id(item))

    def settle(
        self,
        item: str,
        *,
        keep: str | None = None,
        keep_both: bool = False,
        same: bool = False,
        release: bool = False,
        discard: bool = False,
        boundary: str | None = None,
        sides: list[str] | None = None,
        by: str | None = None,
        reason: str | None = None,
        tenant: str | None = None,
    ) -> "Settlement":
        """Close an item with one verdict. Beside `same`, `keep` names the side whose attribute stays.

        With `sides`, the item's `memories` as they were shown, an item that has changed since is refused.
        """
        from stilltrue.services.review.settlement import Choice, settle

        self.grant.require("review")
        given = {"keep": keep is not None and not same, "keep_both": keep_both, "same": same}
        chosen = [verdict for verdict, on in (given | {"release": release, "discard": discard}).items() if on]
        if len(chosen) != 1:
            raise StilltrueError("give one verdict: keep, keep-both, same, release or discard")
        if (boundary := checked_text("boundary", boundary)) and not release:
            raise StilltrueError("a boundary goes with the verdict `release`")
        if boundary and (finding := self.parts.screen.secret({"boundary": boundary})):
            raise StilltrueError(f"a secret is never stored: `boundary` holds {finding.label}")
        choice = Choice(
            chosen[0], None if keep is None else Selection.id(keep), boundary, remarks(self, by, reason), sides
        )
        settlement = settle(self.parts.ingest, Selection.of(self.grant, tenant=tenant), Selection.id(item), choice)
        if release:
            self.parts.resolver.resolve_pending(self.parts.writer)
        if settlement.receipt:
            return replace(settlement, receipt=finished(self.parts, settlement.receipt))
        return settlement

    @contextmanager
    def _queue(self, **filters: str | None) -> "Iterator[Queue]":
        from stilltrue.projections.queries.reviews import Queue

        with self._reader("review", **filters) as reader:
            yield Queue(reader.connection, reader.selection, reader.valid_at)
