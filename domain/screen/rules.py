"""Rules, and the single pass over a text that says which of them are worth running.

RE2 makes that pass. The rules themselves need lookarounds and so use `re`; they stay linear because every repeat
that can fail is bounded.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

REDACTED = "[redacted]"
_ABBREVIATED = r"(?<=\b[MD]r)\.|(?<=\b(?:Ms|St|no))\.|(?<=\b(?:Mrs|Apt|Ave))\.|(?<=\.\w)\."
_SENTENCE = rf"\S(?>(?:[^.!?\n]|[.!?](?!\s)|{_ABBREVIATED})*)"


class Span(NamedTuple):
    start: int
    end: int
    label: str


class Rule(NamedTuple):
    """`cue` is a loose, caseless RE2 pattern found in every text in which `find` can find anything."""

    cue: str
    find: Callable[[str], Iterable[Span]]


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    """Compile one of the screen's own patterns on first use, so that importing it costs nothing."""
    return re.compile(pattern, re.IGNORECASE | re.ASCII)


def has(pattern: str, text: str) -> bool:
    return compiled(pattern).search(text) is not None


def is_all(pattern: str, text: str) -> bool:
    return compiled(pattern).fullmatch(text) is not None


def around(text: str, start: int, end: int) -> tuple[str, str]:
    """The nearer part of a span's sentence, before it and after it."""
    sentences = compiled(r"[.!?]\s|\n").split
    return sentences(text[max(start - 100, 0) : start])[-1], sentences(text[end : end + 50])[0]


def any_of(words: str) -> str:
    """Turn a list of patterns into a group. Whitespace parts them, and `~` is an optional space within one."""
    return "(?:" + "|".join(words.split()).replace("~", "[ _-]?") + ")"


def whole(words: str) -> str:
    return rf"\b{any_of(words)}\b"


def short_cue(words: str) -> str:
    """A cue for words that turn up inside others: it finds `pin` in `door_pin` and `doorPin`, not in `shipping`."""
    humps = "|".join(f"(?-i:{word[0].upper()}){word[1:]}" for word in words.split())
    return f"(?:(?:^|[^a-z]){any_of(words)}|{humps})(?-i:[^a-z]|$)"


def shape(label: str, cue: str, pattern: str, accept: Callable[[str], bool] = bool) -> Rule:
    """A rule that is one pattern. What it finds is the group `value` if there is one, else the whole match."""

    def find(text: str) -> Iterator[Span]:
        for match in compiled(pattern).finditer(text):
            group = "value" if "value" in match.re.groupindex else 0
            if accept(match[group]):
                yield Span(*match.span(group), label)

    return Rule(cue, find)


def by_sentence(label: str, cue: str, holds: Callable[[str], bool]) -> Rule:
    """A rule that judges one sentence at a time."""

    def find(text: str) -> Iterator[Span]:
        for match in compiled(_SENTENCE).finditer(text):
            if holds(match[0]):
                yield Span(*match.span(), label)

    return Rule(cue, find)


class PatternSet:
    """Caseless RE2 patterns in one automaton, which is built on first use."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = patterns

    @cached_property
    def _automaton(self) -> Any:
        import re2

        options = re2.Options()
        options.case_sensitive = False
        options.max_mem = 32 << 20
        automaton = re2.Set.SearchSet(options)
        for pattern in self._patterns:
            automaton.Add(pattern)
        automaton.Compile()
        return automaton

    def found_in(self, text: str) -> list[int]:
        return sorted(self._automaton.Match(text.encode(errors="replace")) or ())


class Rulebook:
    """Rules in order of precedence, behind one automaton of their cues."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules, self._cues = rules, PatternSet([rule.cue for rule in rules])

    def cued(self, text: str) -> list[Rule]:
        found = self._cues.found_in(text)
        return [self._rules[number] for number in found] if found else []

    def find(self, text: str) -> Iterator[Span]:
        for rule in self.cued(text):
            yield from rule.find(text)
