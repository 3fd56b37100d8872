"""Read a number from tokens, in digits or in words."""

import re
from collections.abc import Sequence
from decimal import Decimal

_UNDER_TWENTY = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen"
    " eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: n for n, word in enumerate(_UNDER_TWENTY.split())}
_SMALL |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "grand": 10**3, "k": 10**3, "million": 10**6}
_SCALES |= {"billion": 10**9, "bn": 10**9}
# Longer runs of digits are identifiers, and are compared as text.
_DIGITS = re.compile(r"-?(?:[1-9][0-9]{0,2}(?:,[0-9]{3}){1,4}|0|[1-9][0-9]{0,14})(?:\.[0-9]{1,8})?")
HALF = Decimal("0.5")


def at(tokens: Sequence[str], index: int) -> str:
    """The token at an index, or nothing when the index lies outside."""
    return tokens[index] if 0 <= index < len(tokens) else ""


def read_number(tokens: Sequence[str], start: int) -> tuple[Decimal, int] | None:
    """The number that begins at `start` in lower-case tokens, and the index after it."""
    first, second = at(tokens, start), at(tokens, start + 1)
    if _DIGITS.fullmatch(first):
        return Decimal(first.replace(",", "")) * _SCALES.get(second, 1), start + 1 + (second in _SCALES)
    if first == "half" and second in ("a", "an"):
        scale = at(tokens, start + 2)
        return HALF * _SCALES.get(scale, 1), start + 2 + (scale in _SCALES)
    if first == "a" and second in _SCALES:
        return _in_words(tokens, start + 1, 1)
    return _in_words(tokens, start, 0) if first in _SMALL else None


def _in_words(tokens: Sequence[str], index: int, group: int) -> tuple[Decimal, int]:
    total, room, largest = 0, 100, 10**12
    while True:
        word = at(tokens, index)
        if word in _SMALL and _SMALL[word] < room:
            group += _SMALL[word]
            room = 10 if _SMALL[word] >= 20 else 0
        elif word in _SCALES and _SCALES[word] < 1000 and 0 < group < 100:
            group, room = group * _SCALES[word], 100
        elif word in _SCALES and 1000 <= _SCALES[word] < largest and group:
            largest = _SCALES[word]
            total, group, room = total + group * largest, 0, 100
        elif not (word == "and" and room == 100 and at(tokens, index + 1) in _SMALL):
            break
        index += 1
    value = Decimal(total + group)
    if tuple(tokens[index : index + 3]) == ("and", "a", "half"):
        value, index = value + HALF, index + 3
    elif at(tokens, index) == "point":
        digits = ""
        while len(digits) < 8 and _SMALL.get(at(tokens, index + 1 + len(digits)), 10) < 10:
            digits += str(_SMALL[tokens[index + 1 + len(digits)]])
        if digits:
            value, index = value + Decimal("0." + digits), index + 1 + len(digits)
    else:
        return value, index
    scale = at(tokens, index)
    return value * _SCALES.get(scale, 1), index + (scale in _SCALES)
