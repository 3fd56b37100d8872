"""Whether a sentence written by a model says only what its source says."""

import re

from stilltrue.domain.extraction.words import NEGATION, numbers, sentences, stems

SHARE = 0.25
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|https?://\S*[\w/]")
_ASIDE = re.compile(r"^no\b|, not \S+$")


def grounded(fact: str, source: str, who: str, around: str) -> bool:
    """Some words must come from the `source`, and every number and address from it or the text `around` it.

    `who` holds the names of the source's speakers and subject, which are no evidence either way.
    """
    words, said, near = set(stems(fact)) - set(stems(who)), set(stems(source)), set(stems(around))
    if words.isdisjoint(said) or not fact.isprintable():
        return False
    if numbers(words) - near or len(words & near) < SHARE * len(words):
        return False
    return all(address in around for address in _ADDRESS.findall(fact)) and not _reversed(fact, words, source)


def _reversed(fact: str, words: set[str], source: str) -> bool:
    """Whether it is a sentence of the source, with a "not" added or gone."""
    alike = [text for text in sentences(source) if words <= (theirs := set(stems(text))) and len(theirs - words) <= 1]
    return bool(alike) and all(_denies(text) != _denies(fact) for text in alike)


def _denies(sentence: str) -> bool:
    return bool(NEGATION.search(_ASIDE.sub("", sentence.lower())))
