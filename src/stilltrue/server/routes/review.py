"""The review queue, and undoing verdicts and records."""

from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import Field

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.instants import instant
from stilltrue.projections.queries.reviews import EXPLANATIONS, ReviewItem
from stilltrue.server.gate import View, needs, router
from stilltrue.server.pager import Page, Pager
from stilltrue.server.parameters import Asking, Paging, Scope, Time
from stilltrue.services.revert import Reversion
from stilltrue.services.review.past_verdicts import SettledItem
from stilltrue.services.review.settlement import Settlement

routes = router("review")


class Queue(Paging):
    scope: Scope | None = None
    subject: str | None = None
    reason: str | None = Field(None, description=f"One of {', '.join(EXPLANATIONS)}.")


class Verdict(Asking):
    verdict: Literal["keep", "keep_both", "same", "release", "discard", "dismiss"] = Field(
        description="One of the item's."
    )
    keep: str | None = Field(None, description="The side to keep; with `same`, the one whose attribute stays.")
    boundary: str | None = Field(None, description="With `release`, the limits of an exception.")
    sides: list[str] | None = Field(None, description="The item's `memories` as shown. If they have changed: 409.")
    expected_position: int | None = Field(None, description="The item's `position` as shown. If it has moved: 409.")
    replace: bool | None = Field(
        None, description="With `release`: a one-off is lasting, and closes what it `replaces`."
    )
    reason: str | None = Field(None, description="Why.")


class Remark(Asking):
    reason: str | None = Field(None, description="Why.")


class Revert(Remark):
    """Either `ids`, or `agent` and optionally a period."""

    ids: list[str] | None = Field(None, description="Records, or one earlier revert.")
    agent: str | None = None
    since: Time | None = None
    until: Time | None = None
    clock: Literal["said", "recorded"] | None = Field(None, description="What the period goes by. By default `said`.")
    dry_run: bool | None = Field(None, description="Only answer with what would change.")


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


@routes.get("/settlements", **needs("review"))
def list_settlements(view: View, query: Annotated[Queue, Query()]) -> Page[SettledItem]:
    """The verdicts that stand, newest first."""
    return Pager(view, "settlements", query).by_offset(
        lambda offset, limit: view.settled(offset=offset, limit=limit, **query.given("limit")),
        lambda item: ([f"{2**63 - item.position:020}"], item.id),
    )


@routes.post("/reviews/{item}/reopen", **needs("review"))
def reopen(view: View, item: str, body: Remark) -> ReviewItem:
    """Take back an item's verdict with all its effects."""
    return view.reopen(item, **body.given())


@routes.post("/reverts", **needs("review"))
def revert(view: View, body: Revert) -> Reversion:
    """Undo records, as if they had never been sent. The key has to cover the whole tenant."""
    return view.revert(**body.given())
