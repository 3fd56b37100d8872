"""A change is filed where the memory that it changes is, though the extractor would have put it elsewhere."""

from collections.abc import Sequence
from dataclasses import replace

from stilltrue.domain.extraction import Extract
from stilltrue.domain.resolution.decision import nearest, resolve
from stilltrue.domain.resolution.verdict import Candidate
from stilltrue.infra.models.local import Models
from stilltrue.services.consolidation.current_memories import Held

_INTERCHANGEABLE = ("client", "collaborator")
NEAR = 0.4


def refiled(extract: Extract, held: Sequence[Held], models: Models) -> Extract:
    """In "I only take deliveries on Fridays", the speaker or their business may have been taken for the subject."""
    if extract.scope not in _INTERCHANGEABLE or extract.held or extract.target or extract.attribute:
        return extract
    options = {one.id: one for one in held if one.scope in _INTERCHANGEABLE}
    if all(one.scope == extract.scope for one in options.values()):
        return extract
    embed, candidates = models.embedder.embed, [Candidate(one.id, one.fact, one.attribute) for one in options.values()]
    for first in nearest(extract.fact, candidates, embed, NEAR)[:1]:
        if (other := options[first.id]).scope != extract.scope:
            verdict = resolve(
                Candidate("", extract.fact, context=extract.context), other.subject, [first], embed, models.judge
            )
            if verdict.outcome in ("update", "restate"):
                return replace(extract, scope=other.scope, subject=other.subject)
    return extract
