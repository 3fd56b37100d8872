"""Apply the rules to a whole record."""

import copy
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.records import SCOPES
from stilltrue.domain.screen import cards, credentials, foreign, health, locks, numbers, one_offs, personal, tokens
from stilltrue.domain.screen.disguise import origins, undisguised
from stilltrue.domain.screen.fields import Leaf, joined, leaves, named, rewritten, text_of
from stilltrue.domain.screen.people import names_another
from stilltrue.domain.screen.rules import REDACTED, Rule, Rulebook, Span

_SECRETS = Rulebook([*tokens.RULES, *cards.RULES, *numbers.RULES, *credentials.RULES, *locks.RULES, *foreign.RULES])
_PERSONAL = [*health.RULES, *personal.RULES]
_DOUBTS = Rulebook([*_PERSONAL, *one_offs.RULES])
_SHORT_LIVED = ("draft", "task", "transcript")
_METADATA = ("metadata", "extra")
_REDACTION_PASSES = 4
ITEM_VALUE = "the value"
"""The field under which a key-value item's value is screened."""
_STATING = ("fact", "attribute", "rationale", ITEM_VALUE)
_LABELS = {"health": "health", "address": "a home address", "birthday": "a birth date", "pay": "pay"}
_LABELS |= {"private_life": "private life"}
_JSON_NAME = re.compile(r'"([\w -]{1,80})": ?"?')


@dataclass(frozen=True)
class Finding:
    """What was found and where. It never holds any of the text, so it is safe to log."""

    verdict: Literal["secret", "personal", "exception"]
    label: str
    field: str


class Screen:
    """Finds secrets, personal matter and one-offs in raw records. The arguments add patterns, in RE2 syntax."""

    def __init__(self, secret_patterns: Sequence[str] = (), personal_patterns: Sequence[str] = ()) -> None:
        self._own_secrets = [_own_rule(pattern, "secret", n) for n, pattern in enumerate(secret_patterns, 1)]
        self._own_personal = [_own_rule(pattern, "personal", n) for n, pattern in enumerate(personal_patterns, 1)]
        self.keeps: frozenset[str] = frozenset()

    def keeping(self, categories: Collection[str]) -> "Screen":
        """The same screen, but for these categories of what a memory says of its own subject."""
        if not categories:
            return self
        screen = copy.copy(self)
        screen.keeps = frozenset(_LABELS[category] for category in categories)
        return screen

    def secret(self, fields: Mapping[str, Any]) -> Finding | None:
        """The first credential, or card, bank or national id number, in any name or value."""
        if not self._own_secrets:
            if not _SECRETS.cued(_both_ways(joined(fields))):
                return None
            fields = _worth_reading(fields, _SECRETS)
        for leaf in leaves(fields):
            for span in self._secrets(leaf):
                return Finding("secret", span.label, self._place(leaf))
        return None

    def redact(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """A copy in which `secret` finds nothing."""
        record = rewritten(fields, self._redacted)
        if self.secret(record):  # a redacted name is a new caption for the values under it
            record = rewritten(record, self._redacted)
        return record

    def doubt(self, fields: Mapping[str, Any]) -> Finding | None:
        """Personal or confidential matter in any value; failing that, a fact that reads like a one-off."""
        cued = _DOUBTS.cued(_unquoted(undisguised(joined(fields))))
        if not cued and not self._own_personal:
            return None
        if self._own_personal or cued[0] in _PERSONAL:
            scope = named(fields, "scope").strip().lower()
            of_a_person = scope == "collaborator" or (scope != "" and scope not in SCOPES)
            for leaf in leaves(fields if self._own_personal else _worth_reading(fields, _DOUBTS)):
                owner = "person's " if of_a_person and leaf.caption and leaf.field.lower() == "fact" else ""
                for span in self._personal(leaf._replace(caption=owner + leaf.caption)):
                    kept = span.label in self.keeps and of_a_person and leaf.field in _STATING
                    if not kept or names_another(leaf.text, named(fields, "subject")):
                        return Finding("personal", span.label, self._place(leaf))
            if any(personal.is_marked_financial(named(fields, "fact"), fields.get(part)) for part in _METADATA):
                return Finding("personal", "confidential financials", "fact")
        kind = named(fields, "kind").strip().lower()
        if kind in _SHORT_LIVED or (kind == "exception" and named(fields, "boundary").strip()):
            return None
        fact = undisguised(named(fields, "fact"))
        for rule in cued:
            if rule in one_offs.RULES:
                for span in rule.find(fact):
                    return Finding("exception", span.label, "fact")
        return None

    def _place(self, leaf: Leaf) -> str:
        """The name of the field, unless that name is itself something not to repeat."""
        name = Leaf(leaf.field, "", leaf.field, is_name=True)
        return "a field name" if any(self._secrets(name)) or any(self._personal(name)) else leaf.field

    def _personal(self, leaf: Leaf) -> Iterator[Span]:
        text = undisguised(leaf.text)
        captioned = _lead(leaf) + _unquoted(text)
        for rule in _DOUBTS.cued(captioned):
            if rule in _PERSONAL:
                yield from rule.find(captioned)
        for rule in self._own_personal:
            yield from rule.find(text)

    def _secrets(self, leaf: Leaf) -> Iterator[Span]:
        """Spans of the text as written. It is read both ways, as decoding can break a URL's password apart."""
        lead = _lead(leaf)
        yield from self._secrets_after(lead, leaf.text)
        plain = undisguised(leaf.text)
        if plain != leaf.text and (spans := list(self._secrets_after(lead, plain))):
            places = origins(leaf.text)
            yield from (Span(places[start], places[end], label) for start, end, label in spans)

    def _secrets_after(self, lead: str, text: str) -> Iterator[Span]:
        for start, end, label in _SECRETS.find(lead + text):
            if end > len(lead):
                yield Span(max(start - len(lead), 0), end - len(lead), label)
        for rule in self._own_secrets:
            offset = 0
            for part in text.split(REDACTED):
                yield from (Span(start + offset, end + offset, label) for start, end, label in rule.find(part))
                offset += len(part) + len(REDACTED)

    def _redacted(self, leaf: Leaf) -> str:
        """Taking one secret out can bring another next to its cue, so go round again; in the end, drop it all."""
        text = leaf.text
        for _ in range(_REDACTION_PASSES):
            spans = sorted(self._secrets(leaf._replace(text=text)))
            if not spans:
                return text
            pieces, done = [], 0
            for start, end, _label in spans:
                if start >= done:
                    pieces += [text[done:start], REDACTED]
                done = max(done, end)
            text = "".join(pieces) + text[done:]
        return REDACTED


def _unquoted(text: str) -> str:
    """JSON held in a text, with each name starting a line, as the caption of its value."""
    return _JSON_NAME.sub(lambda name: "\n" + name[1].replace("_", " ") + ": ", text) if '":' in text else text


def _lead(leaf: Leaf) -> str:
    """A value is read as "caption: value", so that the rules for prose serve for keys and attributes too."""
    return f"{undisguised(leaf.caption)}: " if leaf.caption else ""


def _worth_reading(fields: Mapping[str, Any], rules: Rulebook) -> dict[str, Any]:
    """Leave out the plain fields that hold no cue. The fact and its attribute are read together, so they stay."""
    return {
        key: value
        for key, value in fields.items()
        if not (type(key) is str and key.islower() and type(value) is str)
        or key.strip(" _-") in ("attribute", "fact", "text")
        or rules.cued(_both_ways(f"{key}\n{value}"))
    }


def _both_ways(text: str) -> str:
    plain = undisguised(text)
    return text if plain == text else f"{text}\n{plain}"


def _own_rule(pattern: str, kind: str, number: int) -> Rule:
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        expression = re2.compile(pattern, options)
    except re2.error as error:
        # RE2 quotes the pattern after a colon, and a pattern may spell out the very secret it guards.
        cause = text_of(error.args[0]).partition(":")[0]
        raise StilltrueError(
            f"expected {kind} pattern {number} to be in RE2 syntax, found: {cause}. "
            "Rewrite it; RE2 has no lookarounds or backreferences"
        ) from None
    label = f"a match for {kind} pattern {number}"

    def find(text: str) -> Iterator[Span]:
        for match in expression.finditer(text.encode(errors="replace").decode()):
            if match.end() > match.start():
                yield Span(match.start(), match.end(), label)

    return Rule(pattern, find)
