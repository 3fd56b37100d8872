"""What a tagger says of a turn: which of its words make a statement, and of what sort."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

ACTS = ("fact", "rule", "fix", "forget", "todo", "done")
SCOPES = ("client", "collaborator", "connection", "org")
JOINS = ("alone", "lead", "tail", "topic")
AROUND = 16
LOOKS_BACK = 2
"""How many earlier turns a statement may borrow words from."""
_SENTENCE = re.compile(r"(?:[^.!?\n]|[.!](?=\S))+[.!?]?")
_ASKING = re.compile(r"\b(?:do|does|did|are|have|can|will|would) (?:you|your|they|their)\b|^you ", re.IGNORECASE)
"""Words that keep a question's order, and so cannot open a statement."""


class Said(NamedTuple):
    """A turn as a tagger reads it. The role is `user`, `assistant` or `tool`."""

    role: str
    text: str


class Quote(NamedTuple):
    """A stretch of the turn that lies `back` turns before the tagged one."""

    back: int
    start: int
    end: int

    def of(self, turns: Sequence[Said]) -> str:
        return turns[-1 - self.back].text[self.start : self.end]

    def question(self, turns: Sequence[Said]) -> str | None:
        """The question that these words are a part of, if they are."""
        sentences = _SENTENCE.finditer(turns[-1 - self.back].text)
        whole = next((one[0].strip() for one in sentences if one.start() <= self.start and self.end <= one.end()), "")
        return whole if whole.endswith("?") else None


@dataclass(frozen=True)
class Mark:
    """One statement: its `own` words, and any that it borrows to stand alone."""

    act: str
    scopes: tuple[str, ...]
    """The likeliest first."""
    own: Quote
    join: str = "alone"
    borrowed: Quote | None = None
    name: Quote | None = None
    """The system, or the other client, that it is about."""

    def statement(self, turns: Sequence[Said]) -> str:
        own = self.own.of(turns)
        if self.borrowed is None:
            return own
        borrowed = self.borrowed.of(turns)
        if self.borrowed.back and _ASKING.search(borrowed) and (question := self.borrowed.question(turns)):
            return f"{question} {own}"
        lead = borrowed + own if own[0] in "'’" else f"{borrowed} {own}"
        return {"lead": lead, "tail": f"{own} {borrowed}", "topic": f"{borrowed}: {own}"}[self.join]

    def context(self, turns: Sequence[Said]) -> str | None:
        """What was said in the same breath, which may show that it changes something. None if that is little."""
        text = turns[-1].text
        before = text[max(0, self.own.start - 200) : self.own.start].split()[-AROUND:]
        after = text[self.own.end : self.own.end + 200].split()[:AROUND]
        return " ".join([*before, "...", *after]) if len(before) + len(after) > 2 else None


class Tagger(Protocol):
    @property
    def name(self) -> str: ...

    def tag(self, turns: Sequence[Said], client: str | None) -> list[Mark] | None:
        """The statements of the last turn, in order. None if it is in a language that the tagger cannot read."""
        ...
