"""Split a fact into its frame (what it is about) and its values (what it says of that)."""

import re
import unicodedata
from dataclasses import dataclass, field
from decimal import Decimal

from stilltrue.domain.quantities import lexicon
from stilltrue.domain.quantities.values import AMOUNTS, CALENDAR, UNITS, read_value

# A fact is a sentence or two. Of a longer text only the start is read.
MAX_CHARACTERS = 600

_TOKEN = re.compile(
    r"""\w+://[^\s,;]*[^\s,;.]
      | [\w.+-]+@[\w-]+(?:\.[\w-]+)+
      | (?<!\w)[#@][\w-]+
      | (?<![\w%])-?\d+(?:[.,:/-]\d+)*\w*
      | \w+(?:[-.'/]\w+)*(?:\+\+|\#)?
      | [^\s\w.,;:!()"'“”‘\-–—]""",
    re.VERBOSE,
)
_REWRITES = tuple(
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"’", "'"),
        (r"(?<![\w.])\.(?=\d)", "0."),
        (r"−|(?<!\w)-(?=[$€£])", " minus "),
        (r"\bcan(?:'t|not)\b", "can not"),
        (r"\bwon't\b", "will not"),
        (r"n't\b", " not"),
        (r"'(?:s|re|ve|ll|m|d)\b", ""),
        (r"(?<![a-z])([ap])\.m\b\.?", r"\1m"),
        (r"\bno longer\b", "now not"),
        (r"\b(?:any ?more(?=\W*$)|these days|from now on|going forward|as of (?:now|today))", "now"),
        (r"\b(?:has|have) been\b", "is"),
        (r"\b(?:ha(?:s|ve) )?(?:stopped|quit|given up|gave up) (?=[a-z]+ing\b)", "now not "),
        (r"\b(?:(?:has|is|was) )?(?:changed|updated) to\b", "is now"),
        (r"\bis (the|our|their|my|her|his) (?-i:new) ", r"is now \1 "),
        (r"\bnew (?=(?:phone|mobile|email|address|job title|manager|boss|deadline)(?: number| address)? is)", "now "),
        (r"\b(went|gone|goes|bumped|moved) (?:up|down) to\b", "changed to"),
        (r"\b(?:went|gone)(?: up| down)? from\b", "changed from"),
        (r"\bas well(?=\W*$)", "too"),
        (r"\b(?:a maximum of|no more than|at most|up to(?= [$€£\d]))", "maximum"),
        (r"\b(?:a minimum of|no (?:less|fewer) than|at least)", "minimum"),
    )
)
_PHONED = re.compile(r"\b(?:(?:tele)?phone|mobile|cell|fax)\b", re.IGNORECASE)
_PHONE = re.compile(r"(?<![\w$€£.,:/-])(?!\d{4}-\d\d-\d\d)\+?\(?\d(?:[ ()-]{0,2}\d){6,14}\b")
_WITH_UNIT = re.compile(r"(-?[\d.,:]+)([a-z]+)", re.IGNORECASE)
_PLAIN_COMPOUND = re.compile(r"[^\W\d_]+(?:[-/][^\W\d_]+)+")
_CODE = re.compile(r"[\d@#/._]")


@dataclass(frozen=True)
class Term:
    """A word or a value. `kind` is `word`, `glue` or the kind of a value."""

    key: str
    kind: str = field(compare=False)
    text: str = field(compare=False)
    lead: str = field(default="", compare=False)  # The silent words just before it.
    amount: Decimal | None = field(default=None, compare=False)
    unit: str = field(default="", compare=False)

    @property
    def stated(self) -> bool:
        """Whether it follows "is" or "are"."""
        return not lexicon.COPULAS.isdisjoint(self.lead.split())

    @property
    def is_value(self) -> bool:
        return self.kind in AMOUNTS or self.kind in CALENDAR


@dataclass(frozen=True)
class Reading:
    """A fact's terms in order, without its negations and the words that state nothing."""

    terms: tuple[Term, ...]
    negated: bool

    @property
    def values(self) -> tuple[Term, ...]:
        return tuple(term for term in self.terms if term.is_value)

    @property
    def frame(self) -> str:
        """The text with its values left out."""
        return " ".join(term.text for term in self.terms if not term.is_value or term.kind == "period")


def read(text: str) -> Reading:
    clean = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS])[: 2 * MAX_CHARACTERS]
    for pattern, replacement in _REWRITES:
        clean = pattern.sub(replacement, clean)
    if _PHONED.search(clean):
        clean = _PHONE.sub(lambda found: "#" + re.sub(r"\D", "", found[0]), clean)
    written = [part for token in _TOKEN.findall(clean) for part in _split(token)]
    tokens = [token.lower() for token in written]
    terms: list[Term] = []
    negated = False
    lead: list[str] = []
    index = 0
    while index < len(tokens):
        token, end = tokens[index], index + 1
        shouted = len(token) > 1 and written[index].isupper() and not clean.isupper()
        if value := read_value(tokens, index):
            end = value.end
            key, words = f"{value.kind} {value.key}", " ".join(tokens[index:end])
            terms.append(Term(key, value.kind, words, " ".join(lead), value.amount, value.unit))
            lead = []
        elif token in lexicon.NEGATIONS:
            negated = True
        elif token in lexicon.SILENT and not shouted:
            lead.append(token)
        else:
            for word in lexicon.ABBREVIATIONS.get(token, token).split():
                terms.append(_term(word, written[index], shouted, index == 0, " ".join(lead)))
                lead = []
        index = end
    return Reading(tuple(terms), negated)


def _split(token: str) -> list[str]:
    if (found := _WITH_UNIT.fullmatch(token)) and (found[2].lower() in UNITS or found[2].lower() in ("k", "am", "pm")):
        return [found[1], found[2]]
    if _PLAIN_COMPOUND.fullmatch(token) and token.lower() not in lexicon.ABBREVIATIONS:
        return re.findall(r"[^-/]+|/", token)
    return [token]


def _term(word: str, written: str, shouted: bool, opens: bool, lead: str) -> Term:
    if word != written.lower():
        return Term(lexicon.stem(word), "glue" if word in lexicon.GLUE else "word", word, lead)
    if _CODE.search(word) and word != "/":
        return Term(written if "/" in word else word, "word", word, lead)
    # A lone capital is a label, as in "plan A".
    if word in lexicon.GLUE and not shouted and (written != "A" or opens):
        return Term("a" if word == "an" else lexicon.stem(word), "glue", word, lead)
    return Term(word if shouted else lexicon.stem(word), "word", word, lead)
