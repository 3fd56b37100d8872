"""Judging one question of the recall test, and the runs before this one."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from sqlalchemy import Connection

from stilltrue.domain.events.usage import Audited
from stilltrue.domain.instants import moment_of
from stilltrue.domain.memory import Memory
from stilltrue.domain.recall_test import Finding, Question, Run, Score, why_below, why_unfound
from stilltrue.domain.terms import fold, terms
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.selection import holding, memories_of
from stilltrue.projections.records import records
from stilltrue.projections.search.rows import searchable, streamed
from stilltrue.projections.usage.servings import newest_first

DEPTH = 30
"""How far below the pass mark an answer still counts as found."""
TREND = 10

_r = records.c


def judge(reader: Reader, question: Question, recalled: Sequence[Memory], top: int) -> Finding:
    pattern = question.pattern()
    place = next((place for place, memory in enumerate(recalled) if pattern.search(fold(memory.fact))), None)
    right = _holder(reader, question) if place is None else recalled[place]
    ids = (right.id if right else None, recalled[0].id if recalled else None)
    if place is not None and place < top:
        return Finding(question.question, question.agent, True, None, None, *ids)
    why = why_unfound(right) if place is None else why_below(recalled[place], recalled[:place])
    return Finding(question.question, question.agent, False, *why, *ids)


def trend(connection: Connection, tenant: str) -> list[Run]:
    runs = []
    for event in islice(newest_first(connection, tenant, Audited), TREND):
        agents = {agent: Score(*score) for agent, score in (event.content or {}).get("agents", {}).items()}
        runs.append(Run(moment_of(event.recorded_at), event.passed, event.asked, agents))
    return runs[::-1]


def _holder(reader: Reader, question: Question) -> Memory | None:
    """The selected memory that has the answer, one that holds for choice; else a turn on the question's topic."""
    pattern, asked = question.pattern(), set(terms(question.question))
    columns = (_r.id, _r.fact, holding(reader.valid_at), _r.position)
    turns = replace(reader.selection, scope="episode", subject=None, attribute=None)
    for query, overlap in (
        (searchable(reader.selection, *columns), 0),
        (memories_of(turns, *columns).where(_r.kind == "transcript"), 1),
    ):
        found = (
            (bool(holds), shared, position, name)
            for page in streamed(reader.connection, query)
            for name, fact, holds, position in page
            if pattern.search(fold(fact)) and (shared := len(asked.intersection(terms(fact)))) >= overlap
        )
        if best := max(found, default=None):
            return reader.named([best[-1]])[best[-1]]
    return None
