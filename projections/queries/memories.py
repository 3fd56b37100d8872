"""Reading memories."""

import copy
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection

from stilltrue.domain.claims import disputes_of
from stilltrue.domain.instants import Instant, moment_of, present
from stilltrue.domain.memory import Memory, Selection, State
from stilltrue.infra.db.rows import fetch_rows
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections.governance import insist_on_scope, policy_of
from stilltrue.projections.queries.statements import Query, paged, parameters_of, statements_for

PAGE = 500


class Around(NamedTuple):
    """What a page of memories refers to, by claim id."""

    predecessors: Mapping[str, str]
    review_items: Mapping[str, list[str]]
    sides: Mapping[str, list[str]]
    """The rival memories of each review item."""
    visible: Mapping[str, str]
    """The memory of each linked claim that the caller may see."""


class Reader:
    """One selection's memories, from one snapshot."""

    def __init__(self, connection: Connection, selection: Selection, now: Instant) -> None:
        insist_on_scope(connection, selection.tenant, selection.scope)
        self.connection = connection
        self.selection = selection
        self.valid_at = selection.valid_at or selection.known_at or present(now, read_head(connection).recorded_at)
        self._sql = statements_for(selection)
        self._parameters = parameters_of(selection) | {"valid_at": self.valid_at}

    def holding(self, offset: int = 0, limit: int | None = None) -> Iterator[Memory]:
        """What holds, by scope, subject and attribute."""
        if offset or limit is None or self.selection.scope or self.selection.subject:
            return self._stream(self._sql.holding, offset, limit)
        # Within a scope the subjects' index gives the order, so a first page need not sort the tenant.
        scopes = sorted(policy_of(self.connection, self.selection.tenant).all_scopes)
        readers = (self.narrowed(scope=scope) for scope in scopes)
        return islice(chain.from_iterable(reader.holding(0, limit) for reader in readers), limit)

    def narrowed(self, **filters: Any) -> "Reader":
        """On the same snapshot and clocks."""
        reader = copy.copy(self)
        reader.selection = replace(self.selection, **filters)
        reader._sql, reader._parameters = statements_for(reader.selection), self._parameters | filters
        return reader

    def history(self, offset: int = 0, limit: int | None = None) -> Iterator[Memory]:
        """Every memory, by the start of its valid time."""
        return self._stream(self._sql.history, offset, limit)

    def matching(self, matches: Callable[..., bool], start: int, stop: int | None) -> list[Memory]:
        """Those of `history` whose subject, attribute and fact pass a test."""
        with self.connection.execute(self._sql.history.execution_options(yield_per=PAGE), self._parameters) as rows:
            found = list(islice((row for row in rows if matches(row.subject, row.attribute, row.fact)), start, stop))
        return list(self._assemble(found))

    def named(self, ids: Collection[str]) -> dict[str, Memory]:
        """The memory that each id names, whether or not it holds. The grant applies, and the filters do not."""
        heads, rows, wanted = {name: name for name in ids}, dict[str, Any](), set(ids)
        # A claim leads to its memory's first, and a memory that was amended to the one that it goes on in.
        while wanted:
            rows |= {row.id: row for row in self._rows(self._sql.named, wanted)}
            onward: dict[str, str] = dict(self._rows(self._sql.heads, wanted - rows.keys()))
            heads, wanted = {name: onward.get(at, at) for name, at in heads.items()}, set(onward.values()) - rows.keys()
        memories = {memory.id: memory for memory in self._assemble(list(rows.values()))}
        return {name: memories[head] for name, head in heads.items() if head in memories}

    def _rows(self, query: Query, ids: Collection[str], **more: Any) -> list[Any]:
        return fetch_rows(self.connection, query, **self._parameters, ids=ids, **more) if ids else []

    def _stream(self, query: Query, offset: int, limit: int | None) -> Iterator[Memory]:
        if limit is None and not self.selection.subject:
            whole = query.offset(offset or None).execution_options(yield_per=PAGE)
            with self.connection.execute(whole, self._parameters) as result:
                for page in result.partitions(PAGE):
                    yield from self._assemble(page)
            return
        part = {"offset": offset, "limit": sys.maxsize if limit is None else limit}
        rows = fetch_rows(self.connection, paged(query), **self._parameters, **part)
        for start in range(0, len(rows), PAGE):
            yield from self._assemble(rows[start : start + PAGE])

    def _assemble(self, heads: Sequence[Any]) -> Iterator[Memory]:
        claims = {head.id: [head] for head in heads}
        for member in self._rows(self._sql.restatements, [head.id for head in heads if head.restated]):
            if member.struck_by == claims[member.memory][0].struck_by:
                claims[member.memory].append(member)
        everything = [claim for its in claims.values() for claim in its]
        ids = [claim.id for claim in everything]
        linked = {head.successor for head in heads}
        if self.selection.grant.confined:
            linked.update(name for head in heads for name in (head.struck_by, head.target))
            linked.update(source for claim in everything for source in _sources_of(claim))
        items = _grouped(self._rows(self._sql.review_items, ids, disputes=list(map(disputes_of, ids))))
        around = Around(
            dict(self._rows(self._sql.predecessors, ids)),
            items,
            _grouped(self._rows(self._sql.sides, {item for its in items.values() for item in its})),
            {name: name for name in claims} | dict(self._rows(self._sql.heads, linked - {None, *claims})),
        )
        return (memory_from(its, around, self.selection, self.valid_at) for its in claims.values())


def memory_from(claims: Sequence[Any], around: Around, selection: Selection, valid_at: Instant) -> Memory:
    """`claims` are rows of `MEMORY_COLUMNS`, the memory's first claim first."""
    head, ids = claims[0], [claim.id for claim in claims]
    details: list[dict[str, Any]] = [orjson.loads(claim.details or "{}") for claim in claims]
    earliest = {name: value for one in reversed(details) for name, value in one.items()}
    sources = (s for c, d in zip(claims, details, strict=True) for s in (c.source, d.get("correction_source")))

    names = (*ids, *map(disputes_of, ids)) if around.review_items else ()
    items = [item for name in names for item in reversed(around.review_items.get(name, ()))]

    def shown(name: str | None) -> str | None:
        return name if not selection.grant.confined or name in around.visible else None

    never_held = head.ending == "corrected" and not head.struck_by
    return Memory(
        id=head.id,
        tenant=selection.tenant,
        scope=head.scope,
        subject=head.subject,
        attribute=head.attribute,
        fact=head.fact,
        kind=head.kind,
        source=head.source,
        sources=list(filter(None, dict.fromkeys(sources))),
        agent=head.agent,
        valid_from=moment_of(head.valid_from),
        valid_until=moment_of(head.valid_until) if head.valid_until and not never_held else None,
        recorded_at=moment_of(head.recorded_at),
        supersedes=next(filter(None, map(around.predecessors.get, ids)), None),
        superseded_by=around.visible.get(head.successor) or shown(head.successor),
        corrects=shown(head.target) if head.type == "corrected" else None,
        corrected_by=shown(head.successor if never_held else head.struck_by),
        derived_from=list(filter(shown, dict.fromkeys(name for claim in claims for name in _sources_of(claim)))),
        claims=ids,
        evidence=earliest.get("evidence"),
        rationale=earliest.get("rationale"),
        boundary=earliest.get("boundary"),
        thread=head.thread,
        speaker=head.speaker,
        metadata={key: value for one in reversed(details) for key, value in one.get("metadata", {}).items()},
        state=_state(head, valid_at),
        review=items[0] if items else None,
        position=max(claim.event for claim in claims),
        rivals=list({side: None for item in items for side in around.sides.get(item, ()) if side != head.id}),
        many=bool(head.many),
        unconfirmed=head.resolution == "unresolved",
    )


def _state(head: Any, valid_at: Instant) -> State:
    ending: State = head.ending
    if ending == "corrected" or (head.valid_until and head.valid_until <= max(valid_at, head.valid_from)):
        return ending
    return "future" if head.valid_from > valid_at else "current"


def _grouped(pairs: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def _sources_of(claim: Any) -> list[str]:
    return orjson.loads(claim.derived_from) if claim.derived_from else []
