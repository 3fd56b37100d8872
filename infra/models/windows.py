"""A turn and what came before it, as the tagger's input. A long turn takes several windows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stilltrue.domain.extraction.marks import LOOKS_BACK, Quote, Said
from stilltrue.infra.models.vocabulary import Vocabulary

OWN_TOKENS = 144
CONTEXT_TOKENS = 60
TOKENS_OF_AN_EARLIER_TURN = 44
_WORD = re.compile(r"\w+(?:['’.,:/@-]\w+)*|\n+|\S")
_SENTENCE_ENDS = frozenset(".!?\n")


class Word(NamedTuple):
    quote: Quote
    tokens: list[int]


@dataclass(frozen=True)
class Window:
    tokens: list[int]
    words: list[Quote]
    places: list[int]
    """Where each word's first token is."""
    first: int
    """The first word that may be a statement's own. Those before it are context."""


def windows(vocabulary: Vocabulary, turns: Sequence[Said], client: str | None) -> Iterator[Window]:
    heading = vocabulary.tokens(f"client {client}" if client else "personal", 10)
    words, start = _words(vocabulary, turns[-1].text, 0, 0), 0
    while start < len(words):
        end = start + _fitting(words[start : start + OWN_TOKENS], OWN_TOKENS)
        if end < len(words):
            stops = (at for at in range(end, start, -1) if turns[-1].text[words[at - 1].quote.start] in _SENTENCE_ENDS)
            end = next((at for at in stops if 2 * at > start + end), end)
        # A turn's opening says whether the rest is the speaker's own, or is handed over to be worked on.
        opening = words[: _fitting(words[: min(start, CONTEXT_TOKENS)], CONTEXT_TOKENS // 2)]
        lately = _last(words[max(len(opening), start - CONTEXT_TOKENS) : start], CONTEXT_TOKENS // 2)
        parts = [*([] if start else _context(vocabulary, turns)), (turns[-1].role, opening + lately + words[start:end])]
        tokens, places = vocabulary.sequence([heading]), []
        for role, its in parts:
            tokens += vocabulary.tokens(role, 1)
            for word in its:
                places.append(len(tokens))
                tokens += word.tokens
            tokens.append(vocabulary.separator)
        yield Window(tokens, [word.quote for _, its in parts for word in its], places, len(places) - (end - start))
        start = end


def _context(vocabulary: Vocabulary, turns: Sequence[Said]) -> list[tuple[str, list[Word]]]:
    parts: list[tuple[str, list[Word]]] = []
    room = CONTEXT_TOKENS
    for back, turn in enumerate(reversed(turns[-1 - LOOKS_BACK : -1]), 1):
        words = _words(vocabulary, turn.text, back, max(0, len(turn.text) - 12 * TOKENS_OF_AN_EARLIER_TURN))
        parts.insert(0, (turn.role, _last(words, min(room, TOKENS_OF_AN_EARLIER_TURN))))
        room -= sum(len(word.tokens) for word in parts[0][1])
    return parts


def _words(vocabulary: Vocabulary, text: str, back: int, start: int) -> list[Word]:
    return [
        Word(
            Quote(back, *found.span()),
            vocabulary.word(
                "¶" if found[0].isspace() else found[0].replace("’", "'"),
                attached=bool(text[found.start() - 1 : found.start()].strip()),
            ),
        )
        for found in _WORD.finditer(text, start)
    ]


def _fitting(words: Sequence[Word], room: int) -> int:
    for count, word in enumerate(words):
        if (room := room - len(word.tokens)) < 0:
            return count
    return len(words)


def _last(words: list[Word], room: int) -> list[Word]:
    return words[len(words) - _fitting(words[::-1], room) :]
