"""The one value that a metric reports, where its wording leaves no doubt about it."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from stilltrue.domain.names import fingerprint
from stilltrue.domain.quantities.lexicon import CHANGES, stem, stems
from stilltrue.domain.quantities.parser import Term, read
from stilltrue.domain.quantities.values import AMOUNTS, UNITS

_UNIT_NAMES = {unit: name for name, unit in reversed(UNITS.items())}
_LABELS = frozenset({"day", "week", "month", "quarter", "year", "sprint"})
_WINDOWS = frozenset({"last", "past", "previous", "trailing"})
_NOT_THE_VALUE = frozenset({"up", "down", "by", "over", "under", "above", "below", "than", "maximum", "minimum"})
_MOVES = stems("grow grew gain lost lose improve decline jump climb dip shrank slump surge higher more less fewer")
_MOVES |= CHANGES - {"now"}
_SIGNS = frozenset("<>≤≥+±")
_BRACKETED = re.compile(r"(?:\b(?:was|is|of)|:) \([^()]*\d[^()]*\)")
_VARIETY = re.compile(
    r"\b([A-Z]{1,3})\$|\$[\d.,]+[km]? ?([A-Z]{2}[DN])\b|(?:°|degrees) ?([CFcf])(?:elsius|ahrenheit)?\b"
)
_NOT_A_UNIT = frozenset({"today", "yesterday", "this", "last", "overall", "again", "so"})


class Value(NamedTuple):
    amount: Decimal
    unit: str
    """A currency or a known unit. What else tells units apart follows a `#`, hashed, so that no wording is kept."""


def value_of(fact: str, *, named: bool = True) -> Value | None:
    """None when the fact has no number or several, or gives a change or a bound.

    Unless an attribute has `named` what is measured, only facts that are worded alike share a unit.
    """
    reading = read(fact)
    terms = (_EDGE, *reading.terms, _EDGE)
    found = [at for at in range(1, len(terms) - 1) if _is_amount(terms[at], terms[at - 1])]
    if len(found) != 1 or reading.negated or len(fact) > 600:
        return None
    before, term, after = terms[found[0] - 1 : found[0] + 2]
    if term.amount is None or not _NOT_THE_VALUE.isdisjoint([before.text, *term.lead.split()]):
        return None
    if _is_relative(terms, found[0]) or _BRACKETED.search(fact):  # in accounts, brackets mean a loss
        return None
    amount, unit, tail = term.amount, term.unit, ""
    if term.kind not in ("money", "number"):
        amount, unit = amount / Decimal(unit), _UNIT_NAMES[term.kind, Decimal(unit)]
    names_a_unit = term.kind == "number" and after.kind == "word" and after.text not in _NOT_A_UNIT
    if not named:
        tail = "#" + fingerprint(reading.frame)[:4]
    elif after.kind == "period" or (names_a_unit and not after.lead):
        tail = "#" + fingerprint(after.key)[:4]
    if variety := _variety(fact, term):
        tail = "#" + fingerprint(variety + tail)[:4]
    return Value(-amount if before.text in ("minus", "negative") else amount, unit + tail)


def _is_relative(terms: Sequence[Term], at: int) -> bool:
    """As in "fell 5%", "5% lower", "<$40" and "$40 or more". "Fell to $4" gives the value."""
    before, after = terms[at - 1], terms[at + 2] if terms[at + 1].text == "or" else terms[at + 1]
    moves = any(one.text in _SIGNS or stem(one.text) in _MOVES for one in (before, after))
    return moves or after.text in ("up", "down")


def _variety(fact: str, term: Term) -> str:
    """Which dollar, or which degrees."""
    found = _VARIETY.search(fact) if term.kind in ("money", "degrees") else None
    variety = "".join(filter(None, found.groups())).upper() if found else ""
    return "" if variety in ("US", "USD") else variety


_EDGE = Term("", "glue", "")


def _is_amount(term: Term, before: Term) -> bool:
    """Whether it is written in digits, and does not just say when: week 12, March 2025, the last 7 days."""
    if term.kind not in AMOUNTS - {"clock"} or not any(map(str.isdigit, term.text)):
        return False
    if term.kind == "duration":
        return before.text not in _WINDOWS
    if term.kind != "number" or term.stated:
        return True
    year = len(term.text) == 4 and term.text[:2] in ("19", "20")
    return not (before.text in _LABELS or (year and (before.kind == "month" or before.text in ("in", "for"))))
