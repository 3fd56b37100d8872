"""What changed between two views of the ledger."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from heapq import merge
from itertools import chain, groupby, starmap
from typing import Any, Literal

from sqlalchemy import exists, or_, select

from stilltrue.domain.memory import Memory
from stilltrue.domain.names import plain
from stilltrue.projections.flags import flags
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements

FEW_SUBJECTS = 200


@dataclass(frozen=True, slots=True)
class Difference:
    change: Literal["added", "changed", "corrected", "ended"]
    before: Memory | None
    after: Memory | None


def differences(earlier: Reader, later: Reader) -> Iterator[Difference]:
    """By scope and subject. A memory is paired with what took its place, however many steps lay between."""
    places = _moved(earlier, later)
    if places is None:
        return _compared(earlier, later)
    narrowed = (
        [reader.narrowed(scope=scope, subject=subject) for reader in (earlier, later)] for scope, subject in places
    )
    return chain.from_iterable(starmap(_compared, narrowed))


def _moved(earlier: Reader, later: Reader) -> list[tuple[str, str]] | None:
    """The subjects where anything began, ended or was recorded between the two. None if they are many."""
    if earlier.selection.subject:
        return None
    r, p, known = records.c, placements.c, earlier.selection.known_at
    moves: list[Any] = [column.between(earlier.valid_at, later.valid_at) for column in (p.valid_from, p.valid_until)]
    if known != later.selection.known_at:
        if known is None or earlier.connection.scalar(select(exists().where(flags.c.reason == "quarantine"))):
            return None
        moves += [p.recorded_from > known, p.recorded_until > known]
    moved = select(p.position).where(p.tenant == earlier.selection.tenant, or_(*moves))
    query = select(r.scope, r.subject).where(r.position.in_(moved), r.subject.is_not(None)).distinct()
    places = {(scope, subject) for scope, subject in earlier.connection.execute(query.limit(FEW_SUBJECTS + 1))}
    asked = earlier.selection.scope
    return sorted(place for place in places if asked in (None, place[0])) if len(places) <= FEW_SUBJECTS else None


def _compared(earlier: Reader, later: Reader) -> Iterator[Difference]:
    both = merge(((m, False) for m in earlier.holding()), ((m, True) for m in later.holding()), key=_subject)
    for _, group in groupby(both, key=_subject):
        sides = list(group)
        before, after = ([memory for memory, is_later in sides if is_later == side] for side in (False, True))
        kept = {name for m in before for name in m.claims} & {name for m in after for name in m.claims}
        gone = [memory for memory in before if kept.isdisjoint(memory.claims)]
        new = {memory.id: memory for memory in after if kept.isdisjoint(memory.claims)}
        fates = later.named([memory.id for memory in gone])
        for memory in gone:
            fate = fates.get(memory.id)
            heir = _heir(later, fate, new)
            if fate and fate.state == "corrected":
                yield Difference("corrected", memory, heir)
            else:
                yield Difference("changed" if heir else "ended", memory, heir)
        yield from (Difference("added", None, memory) for memory in new.values())


def between_ledgers(one: Reader, other: Reader) -> Iterator[Difference]:
    """By what is said, since two ledgers may give one id to different distilled memories. Turns are left out."""
    both = merge(((m, False) for m in one.holding()), ((m, True) for m in other.holding()), key=_subject)
    for _, group in groupby(both, key=_subject):
        sides = [(memory, side) for memory, side in group if memory.kind != "transcript"]
        before, after = (
            {(m.attribute, plain(m.fact)): m for m, is_other in sides if is_other == side} for side in (0, 1)
        )
        new = {said: memory for said, memory in after.items() if said not in before}
        for said, memory in before.items():
            if said in after:
                if _terms(memory) != _terms(after[said]):
                    yield Difference("changed", memory, after[said])
                continue
            heir = next(
                (
                    key
                    for key, m in new.items()
                    if key[1] == said[1] or m.id == memory.id or key[0] == said[0] is not None
                ),
                None,
            )
            yield Difference("changed", memory, new.pop(heir)) if heir else Difference("ended", memory, None)
        yield from (Difference("added", None, memory) for memory in new.values())


def _terms(memory: Memory) -> tuple[object, ...]:
    return memory.kind, memory.valid_until


def by_agent(found: Iterable[Difference], later: Reader, agent: str) -> Iterator[Difference]:
    """Those where the agent stated either side, or ended the earlier one."""
    r = records.c
    query = select(r.target).where(r.tenant == later.selection.tenant, r.agent == agent, r.status == "applied")
    targets = set(later.connection.scalars(query.where(r.target.is_not(None), ~r.replaced)))
    for one in found:
        stated = any(side and side.agent == agent for side in (one.before, one.after))
        if stated or (one.before and not targets.isdisjoint(one.before.claims)):
            yield one


def _subject(side: tuple[Memory, bool]) -> tuple[str, str]:
    return side[0].scope, side[0].subject


def _heir(later: Reader, memory: Memory | None, new: dict[str, Memory]) -> Memory | None:
    """Takes from `new` the memory that stands in this one's place."""
    if memory and memory.id in new:
        return new.pop(memory.id)
    if memory is None or not (memory.corrected_by or memory.superseded_by):
        return None
    same = [m for m in new.values() if m.attribute and m.attribute == memory.attribute]
    if len(same) == 1 and same[0].supersedes:
        return new.pop(same[0].id)
    passed = set()
    while memory and (name := memory.corrected_by or memory.superseded_by) and name not in passed:
        if name in new:
            return new.pop(name)
        passed.add(name)
        memory = later.named([name]).get(name)
    return None
