"""The review queue."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

from stilltrue.api.access import Access
from stilltrue.api.arguments import checked_text, page
from stilltrue.api.erasure import finished
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.memory import Selection, asked
from stilltrue.domain.records import one_of
from stilltrue.projections.queries.reviews import EXPLANATIONS, Queue, ReviewItem
from stilltrue.services.review.settlement import Choice, Settlement, close_item


def reviews(
    access: Access,
    *,
    tenant: str | None = None,
    scope: str | None = None,
    subject: str | None = None,
    reason: str | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> list[ReviewItem]:
    """The open items, oldest first, each with its sides and the verdicts that apply."""
    with _queue(access, tenant=tenant, scope=scope, subject=subject) as queue:
        items = queue.items(asked("reason", one_of(tuple(EXPLANATIONS)), reason))
        return list(islice(items, *page(offset, limit)))


def review(access: Access, item: str, *, tenant: str | None = None) -> ReviewItem:
    """One open item."""
    with _queue(access, tenant=tenant) as queue:
        return queue.item(Selection.id(item))


def settle(
    access: Access,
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
) -> Settlement:
    """Close an item with one verdict. Beside `same`, `keep` names the side whose attribute stays.

    With `sides`, the item's `memories` as they were shown, an item that has changed since is refused.
    """
    access.grant.require("review")
    given = {"keep": keep is not None and not same, "keep_both": keep_both, "same": same}
    chosen = [verdict for verdict, on in (given | {"release": release, "discard": discard}).items() if on]
    if len(chosen) != 1:
        raise StilltrueError("give one verdict: keep, keep-both, same, release or discard")
    if (boundary := checked_text("boundary", boundary)) and not release:
        raise StilltrueError("a boundary goes with the verdict `release`")
    if boundary and (finding := access.parts.screen.secret({"boundary": boundary})):
        raise StilltrueError(f"a secret is never stored: `boundary` holds {finding.label}")
    choice = Choice(
        chosen[0], None if keep is None else Selection.id(keep), boundary, access.remarks(by, reason), sides
    )
    settlement = close_item(access.parts.ingest, Selection.of(access.grant, tenant=tenant), Selection.id(item), choice)
    if release:
        access.parts.resolver.resolve_pending(access.parts.writer)
    if settlement.receipt:
        return replace(settlement, receipt=finished(access.parts, settlement.receipt))
    return settlement


@contextmanager
def _queue(access: Access, **filters: str | None) -> Iterator[Queue]:
    with access.reader("review", **filters) as reader:
        yield Queue(reader.connection, reader.selection, reader.valid_at)
