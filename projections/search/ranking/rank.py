"""The order of the answers: by words and by meaning, over every row."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stilltrue.domain.terms import terms
from stilltrue.projections.search.ranking.names import without
from stilltrue.projections.search.ranking.view import Named, Scores, View

Vectorise = Callable[[str], NDArray[np.float32] | None]

# Scores are on the scale of a cosine.
_NAMED_SUBJECT = 0.25
_NAMED_SPEAKER = 0.15
_TURN_WORDS = 0.45
# A row is relevant when it scores this much, and a little more among many rows, where chance alone scores higher ...
_FLOOR = 0.15
_FLOOR_RISE = 0.01
_SHARE_OF_BEST = 0.3  # Beside a fact that plainly answers, a faint likeness is noise.
# ... or when it holds this share of the question's words: a smaller one if there is nothing else to go by.
_ENOUGH_WORDS = 0.3
_ENOUGH_WORDS_ALONE = 0.1
_MOST_WORDS = 0.6  # A fact that holds these is worth giving, whatever the model makes of it.


@dataclass(frozen=True)
class Ranking:
    """Rows of the index, best first."""

    rows: Sequence[int] = ()
    scores: Sequence[float] = ()


def rank(view: View, question: str, vectorise: Vectorise, limit: int, answers_from: float) -> Ranking:
    """Up to `limit` relevant rows, or none if no fact scores `answers_from`. Without a vector, words alone decide."""
    if not len(view.rows) or not any(map(str.isalnum, question)):
        return Ranking()
    asked = frozenset(terms(question))
    named = view.named(asked)
    plain = without(question, named.firsts, named.parts) if named.firsts else question
    topic = frozenset(terms(plain))
    if named.firsts and not topic:
        # Nothing but a name was asked: all that is about it answers, and so does whatever mentions it.
        words = view.words(asked)
        scores = named.shares + _NAMED_SPEAKER * words
        return _best(view, scores, (named.shares > 0) | (words >= _ENOUGH_WORDS), limit)

    words = view.words(topic)
    if named.firsts and not view.has_turns and not named.shares.all():
        words = np.where(named.shares > 0, words, view.words(asked))
    # Holding a few of the words says little, but holding them all says more than a small model can.
    scores = 0.08 * words + 0.3 * np.minimum(words, 1) ** 3
    meaning = _meaning(view, question, plain, named, vectorise, words + named.shares)
    if meaning is None:
        relevant = words >= _ENOUGH_WORDS_ALONE
    else:
        scores += meaning
        floor = _FLOOR + _FLOOR_RISE * math.log(len(view.rows))
        if not view.has_turns:
            if scores.max() < answers_from and words.max() < _MOST_WORDS:
                return Ranking()
            floor = max(floor, _SHARE_OF_BEST * scores.max())
        relevant = (scores >= floor) | (words >= _ENOUGH_WORDS)

    if view.has_turns:
        scores = _TURN_WORDS * words + _NAMED_SPEAKER * named.shares
        if meaning is not None:
            scores += view.in_context(meaning)
    else:
        scores += _NAMED_SUBJECT * named.shares
    return _best(view, scores, relevant, limit)


def _meaning(view: View, question: str, plain: str, named: Named, vectorise: Vectorise, lead: Scores) -> Scores | None:
    """A named subject's facts are asked the question without the name. A turn is embedded with its speaker's."""
    everyone = bool(named.shares.all())
    vector = vectorise(plain if everyone and not view.has_turns else question)
    if vector is None:
        return None
    meaning = view.meaning(vector, lead)
    if everyone or view.has_turns or plain == question or (vector := vectorise(plain)) is None:
        return meaning
    return np.where(named.shares > 0, view.meaning(vector, lead), meaning)


def _best(view: View, scores: Scores, relevant: NDArray[np.bool_], count: int) -> Ranking:
    places = np.flatnonzero(relevant)
    if len(places) > count:
        places = places[scores[places] >= np.partition(scores[places], -count)[-count]]
    # Among equals, the later record first.
    places = places[np.lexsort((-view.order[places], -scores[places]))[:count]]
    return Ranking(view.rows[places].tolist(), scores[places].tolist())
