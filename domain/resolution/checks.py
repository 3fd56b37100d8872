"""What is checked by rule before the judge's word may close or merge a memory."""

from stilltrue.domain.quantities.parser import read
from stilltrue.domain.quantities.values import AMOUNTS
from stilltrue.domain.resolution.verdict import Candidate

MAX_CHARACTERS = 400
SHARED_PAIRS = 0.5


def readable(fact: str) -> bool:
    """The judge reads only the start of a longer text."""
    return len(fact) <= MAX_CHARACTERS


def may_merge(stored: Candidate, new: Candidate) -> bool:
    """Not if one word was swapped for another, or an amount for one of its kind: a merge would lose the new one."""
    first, second = read(stored.fact), read(new.fact)
    if len(first.terms) == len(second.terms) and [
        one.kind for one, other in zip(first.terms, second.terms, strict=True) if one != other
    ] == ["word"]:
        return False
    old, now = ({(t.kind, t.key) for t in one.values if t.kind in AMOUNTS} for one in (first, second))
    return {kind for kind, _ in old - now}.isdisjoint(kind for kind, _ in now - old)


def same_frame(one: str, other: str) -> bool:
    """Whether two facts differ in no more than their amounts and dates."""
    return read(one).frame.replace(" now", "") == read(other).frame.replace(" now", "")


def look_alike(one: str, other: str) -> bool:
    """Whether two facts that no model here can read share half of their pairs of letters."""
    texts = ["".join(filter(str.isalpha, text[:MAX_CHARACTERS].casefold())) for text in (one, other)]
    first, second = ({text[i : i + 2] for i in range(len(text) - 1)} for text in texts)
    return bool(first and second) and 2 * len(first & second) >= SHARED_PAIRS * (len(first) + len(second))
