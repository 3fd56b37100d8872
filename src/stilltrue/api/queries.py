"""Reading memories, their lineage and their subjects."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from itertools import islice
from typing import Literal, TypedDict, Unpack

from stilltrue.api.access import Access
from stilltrue.api.arguments import When, page
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.memory import Memory, Selection
from stilltrue.projections.queries.differences import Difference, by_agent, differences
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.subjects import Subject, attributes_of, moments_of, subjects_like


class Filters(TypedDict, total=False):
    tenant: str | None
    scope: str | None
    subject: str | None
    attribute: str | None
    agent: str | None


class Clocks(Filters, total=False):
    valid_at: When | None
    known_at: When | None


def show(access: Access, *, offset: int = 0, limit: int | None = None, **asked: Unpack[Clocks]) -> list[Memory]:
    """What holds at `valid_at`, as known at `known_at`. The first defaults to the second, and that to now."""
    return list(scan(access, offset=offset, limit=limit, **asked))


def history(
    access: Access, *, search: str = "", offset: int = 0, limit: int | None = None, **asked: Unpack[Clocks]
) -> list[Memory]:
    """Every memory known at `known_at`, whatever its state, in the order of valid time.

    With `search`, only those that have each of its words in their subject, attribute or fact.
    """
    if matches := _matcher(search):
        with access.reader(**asked) as reader:
            return reader.matching(matches, *page(offset, limit))
    return list(scan(access, history=True, offset=offset, limit=limit, **asked))


def scan(
    access: Access, *, history: bool = False, offset: int = 0, limit: int | None = None, **asked: Unpack[Clocks]
) -> Iterator[Memory]:
    """`show` or `history`, streamed from one snapshot."""
    offset, stop = page(offset, limit)
    limit = None if stop is None else stop - offset
    with access.reader(**asked) as reader:
        yield from reader.history(offset, limit) if history else reader.holding(offset, limit)


def get(access: Access, id: str, *, tenant: str | None = None, known_at: When | None = None) -> Memory | None:
    """The memory that an id names, whatever its state."""
    with access.reader(tenant=tenant, known_at=known_at) as reader:
        return next(iter(reader.named([Selection.id(id)]).values()), None)


def diff(
    access: Access,
    since: When,
    until: When | None = None,
    *,
    clock: Literal["valid", "known"] = "valid",
    **asked: Unpack[Filters],
) -> Iterator[Difference]:
    """What changed between two times: in the world, or with `clock="known"`, in what the ledger served."""
    if clock not in ("valid", "known"):
        raise StilltrueError("`clock` must be valid or known")
    agent = Selection.of(agent=asked.pop("agent", None)).agent
    with access.reader("read", **asked, **{f"{clock}_at": since}) as earlier:
        selection = Selection.of(access.grant, **asked, **{f"{clock}_at": until})
        later = Reader(earlier.connection, selection, access.parts.now())
        if later.valid_at < earlier.valid_at:
            raise StilltrueError("the second time of a diff, by default now, must not come before the first")
        found = differences(earlier, later)
        yield from found if agent is None else by_agent(found, later, agent)


def get_many(access: Access, ids: Collection[str], *, tenant: str | None = None) -> dict[str, Memory]:
    """For each id that names a memory, that memory."""
    with access.reader(tenant=tenant) as reader:
        return reader.named(list(map(Selection.id, ids)))


def subjects(
    access: Access, search: str = "", *, offset: int = 0, limit: int | None = None, **asked: Unpack[Clocks]
) -> list[Subject]:
    """The subjects whose name holds each word of `search`, each with its counts of memories."""
    with access.reader(**asked) as reader:
        return list(islice(subjects_like(reader, _matcher(search)), *page(offset, limit)))


def attributes(access: Access, scope: str, subject: str, *, tenant: str | None = None) -> list[str]:
    """Those that hold a value for a subject, the last written first."""
    with access.reader(tenant=tenant, scope=scope, subject=subject) as reader:
        return attributes_of(reader)


def moments(access: Access, scope: str, subject: str, *, tenant: str | None = None) -> list[datetime]:
    """The times at which the ledger learnt anything of a subject: those worth asking as `known_at`."""
    with access.reader(tenant=tenant, scope=scope, subject=subject) as reader:
        return moments_of(reader)


def _matcher(search: str) -> Callable[..., bool] | None:
    if not search.strip():
        return None
    from stilltrue.domain.matching import matcher

    return matcher(search)
