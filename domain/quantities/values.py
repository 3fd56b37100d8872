"""Read a value from tokens: an amount with its unit, a time of day, a date or a period."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from stilltrue.domain.dates import MONTH_NAMES
from stilltrue.domain.quantities.numbers import HALF, at, read_number


class Value(NamedTuple):
    """Two values are the same when `kind` and `key` are. `end` is the index after the last token read."""

    kind: str
    key: str
    end: int
    amount: Decimal | None = None
    unit: str = ""


_MEASURES = {
    "duration": "0.001 ms millisecond; 1 sec second; 60 min minute; 3600 h hr hour; 86400 d day; 604800 wk week;"
    "1209600 fortnight; 2629800 mo month; 7889400 quarter; 31557600 yr year",
    "data": "1 byte; 1e3 kb kilobyte; 1e6 mb megabyte; 1e9 gb gigabyte gig; 1e12 tb terabyte",
    "length": "0.001 mm millimetre millimeter; 0.01 cm centimetre centimeter; 1 m metre meter;"
    "1000 km kilometre kilometer; 0.0254 inch inches; 0.3048 ft foot feet; 1609.344 mi mile",
    "mass": "0.001 mg milligram; 1 g gram; 1000 kg kilo kilogram; 1e6 tonne; 453.59237 lb; 28.349523125 oz ounce",
    "volume": "0.001 ml millilitre milliliter; 1 l litre liter",
    "percent": "1 % percent pct; 0.01 bps",
    "degrees": "1 ° degree",
    "pence": "1 p pence",
    "cents": "1 cent",
}
UNITS = {
    name + plural: (kind, Decimal(size))
    for kind, rows in _MEASURES.items()
    for size, *names in map(str.split, rows.split(";"))
    for name in names
    for plural in ("", "s")[: 1 + (len(name) > 1)]
}
_AFTER_AN_ARTICLE = UNITS.keys() - {"second"}  # "A second quote" is no length of time.
_SIGNS = {"$": "usd", "€": "eur", "£": "gbp", "¥": "jpy", "₹": "inr"}
_SIGNS |= {code: code for code in ("usd", "eur", "gbp", "jpy", "inr", "chf", "cad", "aud")}
_CURRENCIES = _SIGNS | {"dollar": "usd", "buck": "usd", "euro": "eur", "pound": "gbp", "quid": "gbp", "yen": "jpy"}
_DAY_NAMES = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAYS = {form: day for day in _DAY_NAMES for form in (day, day + "s")}
_WEEKDAYS |= {day[:n]: day for day in _DAY_NAMES[:5] for n in (3, 4, 5) if day[:n] not in ("frid", "mond")}
_MONTHS = {form: n for n, month in enumerate(map(str.lower, MONTH_NAMES), 1) for form in (month, month[:3])}
_MONTHS["sept"] = 9
_PERIODS = {"hourly": "hour", "daily": "day", "nightly": "day", "weekly": "week", "fortnightly": "fortnight"}
_PERIODS |= {"monthly": "month", "quarterly": "quarter", "yearly": "year", "annual": "year", "annually": "year"}
_CLOCK = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])")
_DAY = re.compile(r"0?([1-9]|[12][0-9]|3[01])(?:st|nd|rd|th)?")
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")
_ISO_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_ORDINAL = re.compile(r"[0-9]+(?:st|nd|rd|th)")

AMOUNTS = frozenset({*_MEASURES, "money", "number", "clock"})
CALENDAR = frozenset({"date", "weekday", "month", "period", "ordinal"})


def read_value(tokens: Sequence[str], start: int) -> Value | None:
    """The value that begins at `start` in lower-case tokens."""
    return _date(tokens, start) or _clock(tokens, start) or _period(tokens, start) or _amount(tokens, start)


def _plain(amount: Decimal) -> str:
    return f"{amount.normalize():f}"


def _date(tokens: Sequence[str], start: int) -> Value | None:
    first = tokens[start]
    if first in _WEEKDAYS:
        return Value("weekday", _WEEKDAYS[first], start + 1)
    if _ISO_DATE.fullmatch(first):
        return Value("date", first, start + 1)
    after = start + 1 + (at(tokens, start + 1) == "of")
    if at(tokens, after) in _MONTHS and (day := _DAY.fullmatch(first)):
        month, end = _MONTHS[tokens[after]], after + 1
    elif first in _MONTHS and (day := _DAY.fullmatch(at(tokens, start + 1))):
        month, end = _MONTHS[first], start + 2
    elif first in _MONTHS and (len(first) > 3 or at(tokens, start - 1) in ("in", "of", "every", "each", "is")):
        return Value("month", str(_MONTHS[first]), start + 1)
    else:
        return Value("ordinal", first[:-2], start + 1) if _ORDINAL.fullmatch(first) else None
    year = at(tokens, end) if _YEAR.fullmatch(at(tokens, end)) else ""
    return Value("date", f"{year}-{month:02}-{int(day[1]):02}", end + bool(year))


def _clock(tokens: Sequence[str], start: int) -> Value | None:
    first, minute, sure = tokens[start], 0, False
    if first in ("noon", "midday", "midnight"):
        return Value("clock", "0" if first == "midnight" else "720", start + 1)
    if first in ("half", "quarter") and (way := at(tokens, start + 1)) in ("past", "to"):
        minute, sure, start = (30 if first == "half" else 15) * (1 if way == "past" else -1), True, start + 2
    if found := _CLOCK.fullmatch(at(tokens, start)):
        hour, minute, sure, end = int(found[1]), int(found[2]), True, start + 1
    elif (number := read_number(tokens, start)) and number[0] in range(1, 13):
        hour, end = int(number[0]), number[1]
    else:
        return None
    if at(tokens, end) == "o'clock":
        sure, end = True, end + 1
    if at(tokens, end) in ("am", "pm"):
        hour, end = hour % 12 + 12 * (tokens[end] == "pm"), end + 1
    elif tuple(tokens[end : end + 2]) == ("in", "the") and at(tokens, end + 2) in ("morning", "afternoon", "evening"):
        if not sure and at(tokens, start - 1) not in ("at", "by", "until", "before", "after", "from", "to"):
            return None
        hour, end = hour % 12 + 12 * (tokens[end + 2] != "morning"), end + 3
    elif not sure:
        return None
    return Value("clock", str(hour * 60 + minute), end)


def _period(tokens: Sequence[str], start: int) -> Value | None:
    first, times, index = tokens[start], Decimal(1), start + 1
    if first in _PERIODS:
        return Value("period", _plain(UNITS[_PERIODS[first]][1]), index)
    if first in ("once", "twice") and at(tokens, index) in ("a", "an", "per", "every", "each", *_PERIODS):
        once = _period(tokens, index)
        return once and once._replace(key=_plain(Decimal(once.key) / (1 + (first == "twice"))))
    if first not in ("per", "each", "every", "a", "an", "/"):
        return None
    if first in ("a", "an") and (start == 0 or tokens[start - 1] in _BEFORE_A_LENGTH):
        return None
    if first == "every" and at(tokens, index) == "other":
        times, index = Decimal(2), index + 1
    elif first == "every" and (number := read_number(tokens, index)):
        times, index = number
    kind, size = UNITS.get(at(tokens, index), ("", times))
    return Value("period", _plain(size * times), index + 1) if kind == "duration" else None


_BEFORE_A_LENGTH = frozenset(
    ("for", "within", "after", "in", "is", "to", "of", "than", "about", "by", "takes", "lasts", "get", "gets", "have")
)


def _amount(tokens: Sequence[str], start: int) -> Value | None:
    currency = _SIGNS.get(tokens[start], "")
    number = read_number(tokens, start + bool(currency))
    if number is None and tokens[start] in ("a", "an") and at(tokens, start + 1) in _AFTER_AN_ARTICLE:
        number = Decimal(1), start + 1
    if number is None:
        return None
    amount, end = number
    unit = at(tokens, end)
    if currency and unit in ("m", "mm", "b"):
        amount, end = amount * (10**9 if unit == "b" else 10**6), end + 1
    elif not currency and unit.removesuffix("s") in _CURRENCIES and not read_number(tokens, end + 1):
        currency, end = _CURRENCIES[unit.removesuffix("s")], end + 1
    if currency:
        return Value("money", f"{_plain(amount)} {currency}", end, amount, currency)
    if (unit, at(tokens, end + 1)) == ("per", "cent"):
        unit, end = "%", end + 1
    if unit in UNITS:
        kind, size = UNITS[unit]
        if tuple(tokens[end + 1 : end + 4]) == ("and", "a", "half"):
            amount, end = amount + HALF, end + 3
        return Value(kind, _plain(amount * size), end + 1, amount * size, str(size))
    # A bare decimal keeps its digits: version 3.10 is not version 3.1.
    literal = "." in tokens[start] and end == start + 1
    return Value("number", tokens[start].replace(",", "") if literal else _plain(amount), end, amount)
