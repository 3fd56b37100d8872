"""Recognising an erased fact or name in other text, and taking it out."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from unicodedata import normalize

from stilltrue.domain.names import plain

MARK = "[erased]"
QUOTED_FROM = "quoted_from"
"""In a distilled memory's metadata, the turns that it repeats word for word. Their text may be purged first."""
SENTENCE_WORDS = 3
"""Anything shorter, such as "Yes" or "$9,000", is a value that unrelated records share by chance."""

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"[^\W\d_{_UNSPACED}]"
_TOKEN = re.compile(rf"\d+(?:[.,:]\d+)*|{_LETTER}+|[{_UNSPACED}]")
_WORD = re.compile(r"[^\W_]+")
_SHORT_NAME = 4


def spelt(text: str) -> str:
    """Text as its words alone, so that one text is a substring of another only if it is a quotation."""
    return f" {' '.join(_TOKEN.findall(plain(text))) or plain(text)} "


def quotes(text: str, fact: str) -> bool:
    return spelt(fact) in spelt(text)


def is_sentence(fact: str) -> bool:
    return len(spelt(fact).split()) >= SENTENCE_WORDS


def words_of(name: str) -> list[str]:
    return _WORD.findall(normalize("NFC", name))


def name_pattern(name: str, *, inside_words: bool = False) -> re.Pattern[str]:
    """A name however it is cased or hyphenated, as in a file's name. A short one only ever counts as a whole word."""
    words = words_of(name)
    body = r"[\W_]{0,3}".join(map(_spellings, words)) or re.escape(name)
    if words and not (inside_words and len(name) >= _SHORT_NAME):
        body = f"{_edge(words[0][0], '<')}{body}{_edge(words[-1][-1], '')}"
    return re.compile(body, re.IGNORECASE)


def _spellings(word: str) -> str:
    """A pattern for a word with its accents composed, apart or left off, and with ß or ss."""
    forms = ({letter, normalize("NFD", letter), _bare(letter)} for letter in re.sub("(?i)ss|ẞ", "ß", word))
    return "".join(
        "(?:ß|ss)" if "ß" in its else re.escape(*its) if len(its) == 1 else f"(?:{'|'.join(sorted(its))})"
        for its in forms
    )


def _bare(letter: str) -> str:
    base = normalize("NFD", letter)[0]
    return base if base.isascii() else letter


def _edge(character: str, side: str) -> str:
    if not side and "가" <= character <= "힣":  # a particle follows a Korean name with no space
        return ""
    if character.isdigit():
        return rf"(?{side}!\d)"
    return f"(?{side}!{_LETTER})" if re.match(_LETTER, character) else ""


def strings_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from strings_in([*value, *value.values()])
    elif isinstance(value, list):
        for part in value:
            yield from strings_in(part)


class Sentences:
    """Those of some facts that are long enough not to recur by chance. Any number are looked for in one pass."""

    def __init__(self, facts: Iterable[str]) -> None:
        self.facts = frozenset(filter(is_sentence, facts))
        self._by_start: dict[tuple[str, ...], list[tuple[str, str]]] = {}
        for fact in self.facts:
            words = spelt(fact)
            self._by_start.setdefault(tuple(words.split()[:SENTENCE_WORDS]), []).append((words, fact))

    def within(self, *texts: str) -> list[str]:
        """The facts that one of the texts quotes."""
        found = []
        for spelling in (spelt(text) for text in texts if len(text) >= SENTENCE_WORDS):
            words = spelling.split()
            starts = self._by_start.keys() & zip(*(words[n:] for n in range(SENTENCE_WORDS)), strict=False)
            found += [fact for start in starts for quoted, fact in self._by_start[start] if quoted in spelling]
        return sorted(set(found))


class Censor:
    """Takes erased facts, and an erased name, out of text that stays."""

    def __init__(self, facts: Iterable[str], name: str | None = None) -> None:
        self._facts = {spelt(fact): fact for fact in sorted(set(facts), key=len, reverse=True)}
        self._name = name and name_pattern(name, inside_words=True)

    def __call__(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {self(key): self(part) for key, part in value.items()}
        if isinstance(value, list):
            return [self(part) for part in value]
        if not isinstance(value, str):
            return value
        words, text = spelt(value), normalize("NFC", value)
        for quotation, fact in self._facts.items():
            if quotation in words:
                text = name_pattern(normalize("NFC", fact)).sub(MARK, text)
        if self._name:
            text = MARK.join(self._name.sub(MARK, part) for part in text.split(MARK))
        return value if text == normalize("NFC", value) else text
