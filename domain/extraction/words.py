"""The words that carry a sentence's meaning, and an index that finds earlier sentences by them."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable
from typing import Generic, TypeVar

from stilltrue.domain.dates import MONTH_NAMES

Item = TypeVar("Item")


def pattern(*choices: str) -> re.Pattern[str]:
    """Any of these expressions, as whole words, in any letter case."""
    return re.compile(rf"(?<!\w)(?:{'|'.join(choices)})(?!\w)", re.IGNORECASE)


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTHS = tuple(map(str.lower, MONTH_NAMES))
COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
FILLER = vocabulary("""
    a an the and or but so of to in on at by for with from as is are was were be been being am do does did has have had
    it its this that these those there here i me my we us our you your he him his she her they them their will would
    can could should shall now just also too very really actually please then than about into what which who when
    not no never don doesn didn isn aren won cannot s t ll ve re d m if thing still got get okay ok yes sorry wait""")
NEGATION = pattern(r"not|no|never|cannot|nobody|none|\w+n't|dont|doesnt|wont|cant|isnt|stop(?:ped)?")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"\d+(?:[.,]\d+)*|[{_UNSPACED}]|[^\W\d_{_UNSPACED}]+")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ied|ies|ed|es|ly|e|y|(?<!s)s)$")


def sentences(text: str) -> list[str]:
    return [sentence for piece in _SENTENCE_END.split(text) if (sentence := piece.strip())]


def stems(text: str) -> list[str]:
    """Content words and numbers in order, with inflection and thousands separators removed."""
    found = (word for word in _WORD.findall(text.casefold()) if word not in FILLER)
    return [str(COUNTS.index(w) + 1) if w in COUNTS else _ENDING.sub("", w.replace(",", "")) for w in found]


def numbers(words: Iterable[str]) -> set[str]:
    return {word for word in words if word[0].isdigit()}


class Index(Generic[Item]):
    """Keeps only the latest few items for each word, so that a look-up costs the same however long the thread is."""

    def __init__(self) -> None:
        self._items: list[Item] = []
        self._by_word: defaultdict[str, deque[int]] = defaultdict(lambda: deque(maxlen=16))

    def add(self, words: Iterable[str], item: Item) -> None:
        for word in set(words):
            self._by_word[word].append(len(self._items))
        self._items.append(item)

    def sharing(self, words: Iterable[str]) -> list[tuple[Item, int]]:
        """Items and how many of these words each has: most first, then latest first."""
        shared = Counter(position for word in set(words) for position in self._by_word.get(word, ()))
        best = sorted(shared, key=lambda position: (-shared[position], -position))[:16]
        return [(self._items[position], shared[position]) for position in best]
