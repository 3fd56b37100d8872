"""The rows of an index that one search may see. Nothing outside them bears on a score."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stilltrue.projections.search.ranking.index import NO_THREAD, Index

Scores = NDArray[np.floating[Any]]

# What a turn takes from the turns around it, by their distance. A reply owes most to the turn that it answers.
_WORDS_NEARBY = {-2: 0.25, -1: 0.5, 1: 0.25, 2: 0.25}
_MEANING_NEARBY = {-1: 0.3, 1: 0.15}
_PART_OF_A_NAME = 0.75
_SATURATION = 1.2
_LENGTH_WEIGHT = 0.75


@dataclass(frozen=True)
class Named:
    """The names in a question: their first terms, all their terms, and how fully each row's name was given."""

    firsts: frozenset[str]
    parts: frozenset[str]
    shares: Scores


class View:
    """Every array here follows `rows`, in which the turns of a thread stand together, in the order said."""

    def __init__(self, index: Index, visible: NDArray[np.bool_]) -> None:
        self._index = index
        self.rows = np.flatnonzero(visible)
        self.has_turns = bool((index.thread.values[self.rows] != NO_THREAD).any())
        self._together: dict[int, NDArray[np.bool_]] = {}
        if self.has_turns:
            keys = [column.values[self.rows] for column in (index.order, index.said_at, index.thread)]
            self.rows = self.rows[np.lexsort(keys)]
            threads = index.thread.values[self.rows]
            self._together = {gap: (threads[gap:] == threads[:-gap]) & (threads[gap:] != NO_THREAD) for gap in (1, 2)}
        self.order = index.order.values[self.rows]

    def named(self, asked: frozenset[str]) -> Named:
        names = self._index.name.values[self.rows]
        present = np.bincount(names, minlength=len(self._index.names)) > 0
        shares = np.zeros(len(present), np.float32)
        firsts, parts = set[str](), set[str]()
        for first in asked:
            fitting = {number: own for number, own in self._index.names.starting(first).items() if present[number]}
            longest = max((len(own & asked) for own in fitting.values()), default=0)
            for number, own in fitting.items():
                if len(own & asked) == longest:
                    shares[number] = 1 if own <= asked else _PART_OF_A_NAME
                    firsts.add(first)
                    parts |= own
        return Named(frozenset(firsts), frozenset(parts), shares[names])

    def words(self, asked: Collection[str]) -> Scores:
        """BM25, scaled so that a row of average length that holds each term once scores 1."""
        scores = np.zeros(len(self.rows), np.float32)
        lengths = self._spread(self._index.length.values[self.rows], _WORDS_NEARBY)
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths / max(lengths.mean(), 1))
        most = 0.0
        for term in sorted(asked):
            counts = self._index.counts(term)[self.rows]
            holders = int(np.count_nonzero(counts))
            rarity = float(np.log((len(counts) + 1) / (max(holders, 1) + 0.5)))
            most += rarity
            if holders:
                counts = self._spread(counts, _WORDS_NEARBY)
                scores += rarity * (_SATURATION + 1) * counts / (counts + damping)
        return scores / most if most else scores

    def meaning(self, vector: NDArray[np.float32], lead: Scores) -> Scores:
        return self._index.cosines(vector, self.rows, lead)

    def in_context(self, meaning: Scores) -> Scores:
        """Each turn's meaning, averaged with that of the turns beside it."""
        return self._spread(meaning, _MEANING_NEARBY) / self._spread(np.ones_like(meaning), _MEANING_NEARBY)

    def _spread(self, values: Scores, weights: Mapping[int, float]) -> Scores:
        if not self.has_turns:
            return values
        spread = values.copy()
        for distance, weight in weights.items():
            gap = abs(distance)
            if distance < 0:
                spread[gap:] += weight * values[:-gap] * self._together[gap]
            else:
                spread[:-gap] += weight * values[gap:] * self._together[gap]
        return spread
