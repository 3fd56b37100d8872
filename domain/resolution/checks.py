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
    """Not if each has an amount that the other lacks, of the same kind: a merge would lose the new one."""
    old, now = ({(t.kind, t.key) for t in read(one.fact).values if t.kind in AMOUNTS} for one in (stored, new))
    return {kind for kind, _ in old - now}.isdisjoint(kind for kind, _ in now - old)


def look_alike(one: str, other: str) -> bool:
    """Whether two facts that no model here can read share half of their pairs of letters."""
    texts = ["".join(filter(str.isalpha, text[:MAX_CHARACTERS].casefold())) for text in (one, other)]
    first, second = ({text[i : i + 2] for i in range(len(text) - 1)} for text in texts)
    return bool(first and second) and 2 * len(first & second) >= SHARED_PAIRS * (len(first) + len(second))
