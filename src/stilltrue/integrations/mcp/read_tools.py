"""recall, context, history and why."""

from collections.abc import Sequence
from typing import Any, TypeVar

from stilltrue.integrations.mcp.answers import Briefed, Explained, Listed, Recalled, Relative, Served, Step
from stilltrue.integrations.mcp.arguments import Context, History, Recall, Why
from stilltrue.integrations.mcp.caller import Caller

T = TypeVar("T")

EACH_END = 15
"""Of a long lineage, how much of the beginning and of the end is shown."""


def recall(caller: Caller, asked: Recall) -> Recalled:
    return Recalled(memories=[Served.of(memory) for memory in caller.ledger.recall(**_given(asked))])


def context(caller: Caller, asked: Context) -> Briefed:
    briefing = caller.ledger.context(**_given(asked))
    return Briefed(briefing=briefing.text, omitted=briefing.omitted)


def history(caller: Caller, asked: History) -> Listed:
    memories = caller.ledger.history(**_given(asked.model_copy(update={"limit": asked.limit + 1})))
    return Listed(
        memories=[Served.of(memory) for memory in memories[: asked.limit]],
        next_offset=asked.offset + asked.limit if len(memories) > asked.limit else None,
    )


def why(caller: Caller, asked: Why) -> Explained:
    lineage = caller.ledger.why(**_given(asked))
    related, steps = _ends(lineage.related), _ends(lineage.steps)
    return Explained(
        memory=Served.of(lineage.memory),
        related=[Relative(relation=one.relation, memory=Served.of(one.memory)) for one in related],
        steps=[Step.model_validate(step) for step in steps],
        omitted=len(lineage.related) + len(lineage.steps) - len(related) - len(steps),
    )


def _given(asked: Recall | Context | History | Why) -> dict[str, Any]:
    """Language models send an empty string or list for an option that they mean to leave out."""
    fields = type(asked).model_fields
    return {name: value for name, value in asked if value not in ("", []) or fields[name].is_required()}


def _ends(items: Sequence[T]) -> list[T]:
    return [*items[:EACH_END], *items[EACH_END:][-EACH_END:]]
