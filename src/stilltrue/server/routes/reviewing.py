"""The review queue."""

from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import Field

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.instants import instant
from stilltrue.projections.queries.reviews import EXPLANATIONS, ReviewItem
from stilltrue.server.asking import Asking, Paging, Scope
from stilltrue.server.gate import View, needs, router
from stilltrue.server.paging import Page, Pager
from stilltrue.services.review.settlement import Settlement

routes = router("review")


class Queue(Paging):
    scope: Scope | None = None
    subject: str | None = None
    reason: str | None = Field(None, description=f"One of {', '.join(EXPLANATIONS)}.")


class Verdict(Asking):
    verdict: Literal["keep", "keep_both", "same", "release", "discard"] = Field(description="One of the item's.")
    keep: str | None = Field(None, description="The side to keep; with `same`, the one whose attribute stays.")
    boundary: str | None = Field(None, description="With `release`, the limits of an exception.")
    sides: list[str] | None = Field(None, description="The item's `memories` as shown. If they have changed: 409.")
    reason: str | None = Field(None, description="Why.")


@routes.get("/reviews", **needs("review"))
def list_reviews(view: View, query: Annotated[Queue, Query()]) -> Page[ReviewItem]:
    """The open items, oldest first."""
    return Pager(view, "reviews", query).by_offset(
        lambda offset, limit: view.reviews(offset=offset, limit=limit, **query.given("limit")),
        lambda item: ([instant(item.flagged_at)], item.id),
    )


@routes.get("/reviews/{item}", **needs("review"))
def get_review(view: View, item: str) -> ReviewItem:
    """One open item."""
    return view.review(item)


@routes.post("/reviews/{item}/settle", **needs("review"))
def settle(view: View, item: str, body: Verdict) -> Settlement:
    """Close an item, in the name of the key's agent. `discard` erases."""
    if body.verdict == "keep" and body.keep is None:
        raise StilltrueError("the verdict `keep` needs `keep`, the id of the side that stays")
    chosen: dict[str, Any] = {} if body.verdict == "keep" else {body.verdict: True}
    return view.settle(item, **body.given("verdict"), **chosen)
