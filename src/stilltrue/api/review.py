"""The review queue."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

from stilltrue.api.access import Access
from stilltrue.api.arguments import checked_text, page
from stilltrue.api.erasure import finished
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.memory import Selection, asked
from stilltrue.domain.records import one_of
from stilltrue.projections.queries.reviews import EXPLANATIONS, Queue, ReviewItem
from stilltrue.services.review.past_verdicts import SettledItem, reopen_item, settled_items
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
    dismiss: bool = False,
    boundary: str | None = None,
    replace: bool = False,
    sides: list[str] | None = None,
    expected_position: int | None = None,
    by: str | None = None,
    reason: str | None = None,
    tenant: str | None = None,
) -> Settlement:
    """Close an item with one verdict. Beside `same`, `keep` names the side whose attribute stays.

    Given the item's `position` as `expected_position`, or its `memories` as `sides`, it is refused if it has changed.
    """
    access.grant.require("review")
    given = {"keep": keep is not None and not same, "keep_both": keep_both, "same": same}
    chosen = [
        verdict for verdict, on in (given | {"release": release, "discard": discard, "dismiss": dismiss}).items() if on
    ]
    if len(chosen) != 1:
        raise StilltrueError("give one verdict: keep, keep-both, same, release, discard or dismiss")
    if (boundary := checked_text("boundary", boundary)) and not release:
        raise StilltrueError("a boundary goes with the verdict `release`")
    if boundary and (finding := access.parts.screen.secret({"boundary": boundary})):
        raise StilltrueError(f"a secret is never stored: `boundary` holds {finding.label}")
    choice = Choice(
        chosen[0],
        None if keep is None else Selection.id(keep),
        boundary,
        access.remarks(by, reason),
        sides,
        expected_position,
        replace,
    )
    settlement = close_item(access.parts.ingest, Selection.of(access.grant, tenant=tenant), Selection.id(item), choice)
    if release:
        access.parts.resolver.resolve_pending(access.parts.writer)
    if settlement.receipt:
        return dataclasses.replace(settlement, receipt=finished(access.parts, settlement.receipt))
    return settlement


def settled(
    access: Access,
    *,
    tenant: str | None = None,
    scope: str | None = None,
    subject: str | None = None,
    reason: str | None = None,
    offset: int = 0,
    limit: int | None = None,
) -> list[SettledItem]:
    """The verdicts that stand, newest first."""
    reason = asked("reason", one_of(tuple(EXPLANATIONS)), reason)
    with access.reader("review", tenant=tenant, scope=scope, subject=subject) as reader:
        items = settled_items(reader.connection, reader.selection, reader.valid_at)
        return list(islice((item for item in items if reason in (None, item.reason)), *page(offset, limit)))


def reopen(
    access: Access, item: str, *, by: str | None = None, reason: str | None = None, tenant: str | None = None
) -> ReviewItem:
    """Take back an item's verdict with all its effects, and give the item, open again."""
    access.grant.require("review")
    selection, remarks = Selection.of(access.grant, tenant=tenant), access.remarks(by, reason)
    with access.parts.writer.unit_of_work() as uow:
        return reopen_item(uow, selection, Selection.id(item), remarks)


@contextmanager
def _queue(access: Access, **filters: str | None) -> Iterator[Queue]:
    with access.reader("review", **filters) as reader:
        yield Queue(reader.connection, reader.selection, reader.valid_at)
