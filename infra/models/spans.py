"""From the tagger's scores to statements."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from stilltrue.domain.extraction.marks import ACTS, JOINS, SCOPES, Mark, Quote, Said
from stilltrue.infra.models.bases import Array
from stilltrue.infra.models.windows import Window

POINTERS = 4
"""To the first and last borrowed word, and to the first and last word of a name."""
POINTER_WIDTH = 32
_WIDTHS = (1, 3, len(ACTS), len(SCOPES), len(JOINS), 1, *[POINTERS * POINTER_WIDTH] * 2)
FOREIGN, BOUNDS, ACT, SCOPE, JOIN, NAMED, QUERY, KEY = (
    slice(end - width, end) for width, end in zip(_WIDTHS, accumulate(_WIDTHS), strict=True)
)
"""The columns of a token's scores. `BOUNDS` say whether a word is inside a statement, its first and its last."""
COLUMNS = sum(_WIDTHS)

_MOST_BORROWED = 16
_LONGEST_NAME = 4
_LEAST_CHANCE = 0.1


def marks(window: Window, scores: Array, turns: Sequence[Said]) -> Iterator[Mark]:
    """`scores` has a row for each token."""
    words = scores[window.places]
    # A tool may name a system, but must not put words into a statement.
    spoken = np.array([turns[-1 - word.back].role != "tool" for word in window.words])
    stops = np.array([word.of(turns)[0] in ".!?\n" for word in window.words])
    for first, last in _best_spans(words[:, BOUNDS], window.first):
        mean = words[first : last + 1].mean(axis=0)
        keys = words[:, KEY].reshape(-1, POINTERS, POINTER_WIDTH)
        pointed = np.einsum("wpd,pd->pw", keys, mean[QUERY].reshape(POINTERS, -1)) / POINTER_WIDTH**0.5
        free = spoken & ~stops
        free[first : last + 1] = False
        join = JOINS[mean[JOIN].argmax()]
        borrowed = None if join == "alone" else _pointed_at(window, pointed[:2], free.tolist(), _MOST_BORROWED)
        scopes = tuple(SCOPES[at] for at in np.argsort(-mean[SCOPE]))
        named = mean[NAMED][0] > 0 or scopes[0] == "connection"
        name = _pointed_at(window, pointed[2:], [True] * len(words), _LONGEST_NAME) if named else None
        own = window.words[first]._replace(end=window.words[last].end)
        yield Mark(ACTS[mean[ACT].argmax()], scopes, own, join if borrowed else "alone", borrowed, name)


def _best_spans(bounds: Array, start: int) -> list[tuple[int, int]]:
    """The stretches of words that do not overlap and together have the best odds: Viterbi, with two states."""
    outside: tuple[float, list[tuple[int, int]]] = (0.0, [])
    within, began, before = -np.inf, start, outside[1]
    for at, (inside, first, last) in enumerate(bounds[start:].tolist(), start):
        if (begun := outside[0] + first) > within:
            within, began, before = begun, at, outside[1]
        within += inside
        if within + last > outside[0]:
            outside = (within + last, [*before, (began, at)])
    return outside[1]


def _pointed_at(window: Window, ends: Array, free: list[bool], longest: int) -> Quote | None:
    """None where the pointers are too unsure to be followed."""
    starts, stops = (ends - np.logaddexp.reduce(ends, axis=1, keepdims=True)).tolist()
    best, found = np.log(_LEAST_CHANCE), None
    for first, word in enumerate(window.words):
        for last in range(first, min(first + longest, len(free))):
            if not free[last] or window.words[last].back != word.back:
                break
            if starts[first] + stops[last] > best:
                best, found = starts[first] + stops[last], word._replace(end=window.words[last].end)
    return found
