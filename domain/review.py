"""Why something waits for a person, and how two memories are served until then."""

from collections.abc import Mapping, Sequence

from stilltrue.domain.memory import Memory

RIVALRIES = ("tie", "doubt", "contradiction", "synonym")
"""The reasons of the items whose sides may not all be true."""
FORGET = "forget"
LAPSE = "lapse"
UNREAD = "unread"
"""The reason, and the id, of a tenant's one item for the turns that no extractor could read."""
UNREAD_REMEDY = "the built-in extractor reads only English: set `language.url`, and a language model will read them"


def newer_first(memories: Sequence[Memory], others: Mapping[str, Memory]) -> list[Memory]:
    """The same order, but with each memory's later rivals just before it. `others` may add rivals that it lacks."""
    known = {**others, **{memory.id: memory for memory in memories}}
    ordered: dict[str, Memory] = {}
    for memory in memories:
        group, seen = [memory], {memory.id}
        for one in group:
            later = [known[name] for name in one.rivals if name in known and name not in seen]
            later = [rival for rival in later if _age(rival) > _age(one)]
            seen.update(rival.id for rival in later)
            group += later
        ordered |= {one.id: one for one in sorted(group, key=_age, reverse=True) if one.id not in ordered}
    return list(ordered.values())


def _age(memory: Memory) -> tuple[object, ...]:
    return memory.valid_from, memory.recorded_at, memory.id
