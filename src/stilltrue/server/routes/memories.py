"""Memories, their lineage, and what changed."""

from datetime import datetime
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import Query
from pydantic import Field

from stilltrue.api.ledger import Ledger
from stilltrue.domain.errors import NotFoundError
from stilltrue.domain.instants import instant, parse_instant
from stilltrue.domain.memory import Memory, Selection, asked
from stilltrue.projections.queries.differences import Difference
from stilltrue.projections.queries.lineage import Lineage
from stilltrue.projections.queries.subjects import Subject
from stilltrue.server.gate import View, needs, router
from stilltrue.server.pager import Page, Pager, Place
from stilltrue.server.parameters import Clocks, Filters, InQuery, Items, Known, Paging, Scope, Time

routes = router("read")


class Listing(Paging, Clocks, Filters):
    pass


class Search(Listing):
    search: str = Field("", max_length=256, description="Parts of the subject's name, in any order.")


class Past(Listing):
    search: str = Field("", max_length=256, description="Words that the subject, attribute or fact has to hold.")
    agent: str | None = None


class Span(Paging, Filters):
    agent: str | None = None
    since: Time = Field(description="The earlier time.")
    until: Time | None = Field(None, description="The later time. By default now.")
    clock: Literal["valid", "known"] = Field("valid", description="Changes in the world, or in what was served.")


class AsKnown(InQuery, Known):
    pass


@routes.get("/memories", **needs("read"))
def list_memories(view: View, query: Annotated[Listing, Query()]) -> Page[Memory]:
    """The memories that hold, by scope, subject and attribute. The same as `stilltrue show`."""
    pager, given = _pinned(view, "memories", query)
    return pager.by_offset(lambda offset, limit: view.show(offset=offset, limit=limit, **given), _by_slot)


@routes.get("/memories/{id:path}", **needs("read"))
def get_memory(view: View, id: str, query: Annotated[AsKnown, Query()]) -> Memory:
    """The memory that an id names, whatever its state."""
    if memory := view.get(id, **query.given()):
        return memory
    raise NotFoundError("no memory has this id")


@routes.get("/history", **needs("read"))
def list_history(view: View, query: Annotated[Past, Query()]) -> Page[Memory]:
    """Every memory, whether or not it holds, by `valid_from`."""
    pager, given = _pinned(view, "history", query)
    return pager.by_offset(
        lambda offset, limit: view.history(offset=offset, limit=limit, **given),
        lambda memory: ([instant(memory.valid_from)], memory.id),
    )


@routes.get("/subjects", **needs("read"))
def list_subjects(view: View, query: Annotated[Search, Query()]) -> Page[Subject]:
    """The subjects that have memories, with counts, by scope and name."""
    pager, given = _pinned(view, "subjects", query)
    return pager.by_offset(
        lambda offset, limit: view.subjects(offset=offset, limit=limit, **given),
        lambda subject: ([subject.scope, subject.subject], ""),
    )


@routes.get("/moments", **needs("read"))
def list_moments(view: View, scope: Scope, subject: str) -> Items[datetime]:
    """The recorded times at which anything was learnt of a subject."""
    return Items(view.moments(scope, subject))


@routes.get("/why/{id:path}", **needs("read"))
def get_lineage(view: View, id: str, query: Annotated[AsKnown, Query()]) -> Lineage:
    """A memory with the records that made it and the memories around it."""
    return view.why(id, **query.given())


@routes.get("/diff", **needs("read"))
def list_differences(view: View, query: Annotated[Span, Query()]) -> Page[Difference]:
    """What was added, changed, corrected or ended between two times."""
    pager, given = Pager(view, "diff", query), query.given("limit")
    since, until = (asked(name, parse_instant, given.pop(name, None)) for name in ("since", "until"))
    if query.clock == "valid":
        given["known_at"] = pager.head
    until = until or pager.now
    return pager.by_offset(
        lambda offset, limit: list(islice(view.diff(since or "", until, **given), offset, offset + limit)), _by_subject
    )


def _pinned(view: Ledger, listing: str, query: Listing) -> tuple[Pager, dict[str, Any]]:
    pager, selection = Pager(view, listing, query), Selection.of(valid_at=query.valid_at, known_at=query.known_at)
    return pager, query.given("limit") | pager.clocks(selection.valid_at, selection.known_at)


def _by_slot(memory: Memory) -> Place:
    attribute = "1" if memory.attribute is None else f"0{memory.attribute}"
    return [memory.scope, memory.subject, attribute, instant(memory.valid_from)], memory.id


def _by_subject(difference: Difference) -> Place:
    memory = difference.before or difference.after
    assert memory is not None
    return [memory.scope, memory.subject], memory.id
