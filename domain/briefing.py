"""A task's briefing: the memories that fit a budget, as text for a prompt."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from stilltrue.domain.memory import Memory
from stilltrue.domain.review import newer_first

MIN_BUDGET = 20
MAX_BUDGET = 200_000
SHORTEST_LINE = 12
"""No memory's line takes fewer tokens."""

_PIECES = re.compile(r"[A-Za-z]{1,5}|[0-9]{1,3}|\S|\n")
_BREAKS = re.compile("[\\s\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]+")


@dataclass(frozen=True, slots=True)
class Briefing:
    text: str
    memories: list[Memory]
    """Those in the text, in its order."""
    omitted: int
    """How many more did not fit."""
    tokens: int

    def __str__(self) -> str:
        return self.text


def tokens_in(text: str) -> int:
    """An estimate on the high side, since each language model counts in its own way."""
    return max(len(_PIECES.findall(text)) + (len(text.encode()) - len(text)) // 2, -(-len(text) // 4))


def brief(sections: Mapping[str, Sequence[Memory]], total: int, budget: int) -> Briefing:
    """Sections take turns to add their next memory, so that a long one cannot crowd out a short one.

    Each lists its memories by importance. `total` counts those too that were not worth loading.
    """
    sections = {title: newer_first(memories, {}) for title, memories in sections.items()}
    everything = _written(sections, total)
    if everything.tokens <= budget:
        return everything
    left = budget - tokens_in(_omission(total))
    chosen: dict[str, list[Memory]] = {title: [] for title in sections}
    for turn in zip_longest(*sections.values()):
        for title, memory in zip(sections, turn, strict=True):
            if memory is None:
                continue
            cost = tokens_in(_line(memory)) + (0 if chosen[title] else tokens_in(_heading(title)))
            if cost <= left:
                chosen[title].append(memory)
                left -= cost
    return _written(chosen, total)


def _written(sections: Mapping[str, Sequence[Memory]], total: int) -> Briefing:
    memories = [memory for section in sections.values() for memory in section]
    text = "".join(_heading(title) + "".join(map(_line, section)) for title, section in sections.items() if section)
    omitted = total - len(memories)
    text = (text + _omission(omitted) if omitted else text).strip()
    return Briefing(text, memories, omitted, tokens_in(text))


def _heading(title: str) -> str:
    return f"\n## {_flat(title)}\n"


def _omission(count: int) -> str:
    return f"\n({count} more did not fit.)"


def _line(memory: Memory) -> str:
    marks = [] if memory.kind == "fact" else [memory.kind]
    if memory.review:
        marks.append(f"disputed with {', '.join(memory.rivals[:3])}" if memory.rivals else "disputed")
    if memory.unconfirmed:
        marks.append("unconfirmed")
    fact = f"[{', '.join(marks)}] {memory.fact}" if marks else memory.fact
    if memory.boundary:
        fact += f" [only: {memory.boundary}]"
    notes = (
        f"since {memory.valid_from.date()}" + (f" until {memory.valid_until.date()}" if memory.valid_until else ""),
        memory.source and f"source: {memory.source}",
        memory.evidence and f"evidence: {memory.evidence}",
        f"id: {memory.id}",
    )
    label = f"{memory.attribute}: " if memory.attribute else ""
    return f"- {_flat(label + fact)} ({_flat('; '.join(filter(None, notes)))})\n"


def _flat(text: str) -> str:
    """On one line, so that a memory cannot pass for a heading or for another memory."""
    return _BREAKS.sub(" ", text).strip()
