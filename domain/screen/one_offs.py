"""Facts that read like a one-off: they say so, or they tell of a concession made against the usual way.

Few of those share a phrase, so a fitted sum over a fact's words and sorts of wording decides.
"""

import json
import math
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.resources import files
from itertools import pairwise, repeat

from stilltrue.domain.screen import concessions
from stilltrue.domain.screen.rules import Rule, Span, compiled

BIAS = "*"
_CUES = frozenset(concessions.CUES)


@cache
def shipped() -> Mapping[str, float]:
    """The weights written by `python -m benchmarks.guard_fit`."""
    weights: dict[str, float] = json.loads(files("stilltrue.domain.screen").joinpath("one_offs.json").read_bytes())
    return weights


def features(fact: str, signs: Iterable[str]) -> set[str]:
    """Names and numbers count only as such, so that no client or amount is learnt."""
    words = [
        "0" if word.isdigit() else "Name" if place and word[0].isupper() else word.lower()
        for place, word in enumerate(compiled(r"[a-z']+|\d+|[,;:]").findall(fact))
    ]
    return {BIAS, *words, *map(" ".join, pairwise(["^", *words])), *(f"<{sign}>" for sign in signs)}


def is_one_off(fact: str, weights: Mapping[str, float]) -> bool:
    held = concessions.wordings(fact)
    if _CUES.isdisjoint(held):
        return False
    if concessions.says_so(fact, held):
        return True
    signs = concessions.signs(fact, held)
    if concessions.is_rule(signs) or not concessions.tells_of_one(signs):
        return False
    return math.fsum(map(weights.get, features(fact, signs), repeat(0.0))) > 0


def is_cued(fact: str) -> bool:
    return not _CUES.isdisjoint(concessions.wordings(fact))


def _one_offs(fact: str) -> Iterator[Span]:
    if is_one_off(fact, shipped()):
        yield Span(0, len(fact), "a one-off")


RULES = [Rule(concessions.CUE, _one_offs)]
