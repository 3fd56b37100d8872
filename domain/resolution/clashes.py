"""What compaction looks for among a subject's standing memories: those in different slots that are about one thing."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

from stilltrue.domain.names import plain
from stilltrue.domain.resolution.decision import decide, weigh
from stilltrue.domain.resolution.verdict import Candidate, Embed, Judge
from stilltrue.domain.terms import is_latin, spelt_out

Clash = Literal["duplicate", "contradiction"]

ALIKE_NAMES = 0.35
ALIKE_FACTS = 0.5
LIKELY = 0.5
_ROWS_AT_ONCE = 256


class Clashes:
    """Lives for one compaction, and does not weigh again two attributes that it has told apart."""

    def __init__(self, embed: Embed, judge: Judge) -> None:
        self._embed, self._judge = embed, judge
        self._apart: set[tuple[str | None, str | None]] = set()

    def among(
        self, memories: Sequence[Candidate], fresh: Collection[str], subject: str
    ) -> list[tuple[str, str, Clash]]:
        """Pairs with a `fresh` side that say the same or cannot both hold. Give the earlier memories first."""
        named = [at for at, one in enumerate(memories) if one.attribute]
        names = [spelt_out(memories[at].attribute or "") for at in named]
        by_name = dict(self._nearest(names, range(len(names)), ALIKE_NAMES))
        pairs = {(named[one], named[other]) for one, other in by_name.items() if by_name.get(other) == one}
        asking = [at for at, one in enumerate(memories) if one.id in fresh]
        pairs.update(self._nearest([one.fact for one in memories], asking, ALIKE_FACTS))
        ordered = [(memories[one], memories[other]) for one, other in sorted({tuple(sorted(pair)) for pair in pairs})]
        return [
            (one.id, other.id, clash)
            for one, other in ordered
            if (one.id in fresh or other.id in fresh) and (clash := self._clash(one, other, subject))
        ]

    def _nearest(self, texts: Sequence[str], asking: Sequence[int], floor: float) -> Iterator[tuple[int, int]]:
        import numpy as np

        if len(texts) < 2:
            return
        vectors = self._embed(texts)
        for start in range(0, len(asking), _ROWS_AT_ONCE):
            rows = list(asking[start : start + _ROWS_AT_ONCE])
            cosines = vectors[rows] @ vectors.T
            cosines[np.arange(len(rows)), rows] = -1
            best = zip(rows, cosines.argmax(axis=1).tolist(), cosines.max(axis=1).tolist(), strict=True)
            yield from ((row, other) for row, other, cosine in best if cosine >= floor)

    def _clash(self, one: Candidate, other: Candidate, subject: str) -> Clash | None:
        names = (one.attribute, other.attribute)
        if not all(names) and plain(one.fact) == plain(other.fact):
            return "duplicate"
        readable = all(is_latin(text) for text in (one.fact, other.fact, *filter(None, names)))
        if not readable or (all(names) and (names in self._apart or one.attribute == other.attribute)):
            return None
        verdict = decide(other, [(one, weigh(one, other, subject, self._judge))], self._judge)
        if verdict.outcome == "restate":
            return "duplicate"
        if verdict.target and verdict.confidence >= LIKELY and not (one.many or other.many):
            return "contradiction"
        self._apart.add(names)
        return None
