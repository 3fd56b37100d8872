"""Times as people write them, read one way or not at all."""

import re
from datetime import UTC, date, datetime, timedelta

FIRST_YEAR, LAST_YEAR = 1000, 9999
MONTH_NAMES = (  # spelt out, since strftime follows the machine's locale
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
STARTS = r"(?:starting|beginning|effective)(?: from| on| in)?|with effect from|as of|as from|from|since"
"""The words before a date from which something holds, as a pattern."""
_FIX = "write it as 2026-06-30 or 2026-06-30T09:12:00Z"
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

# Abbreviations with one meaning. CST, IST, BST and their like name several zones, so they are left out.
_ZONES = {"UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3}
_ZONES |= {"EST": -5, "EDT": -4, "MDT": -6, "PDT": -7, "JST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}

_NUMBER = re.compile(r"\d{9,19}(\.\d+)?", re.ASCII)
_COMPACT = re.compile(r"\d{8}(T\d{4}[\d.Z+:-]*)?", re.ASCII)
_YEAR = re.compile(r"(?<![\d:+])\d{4}(?![\d:])", re.ASCII)
_CLOCK = re.compile(r"(?<![\d:+-])\d\d?(:\d\d| ?[ap]\.?m)", re.ASCII | re.IGNORECASE)
_HOURS_AND_MINUTES = re.compile(r"(?<![\d:+-])\d\d?:\d\d", re.ASCII)
_BEFORE_OFFSET = re.compile(r"(UTC|GMT) ?(?=[+-]\d)")
_QUOTABLE = re.compile(r"(\d{4}([-/.]\d\d?){2}|(\d\d?[-/.]){2}\d{2,4})([ T]\d\d?:\d\d(:\d\d)?Z?)?", re.ASCII)


class _UnreadableError(Exception):
    """A cause in our own words. Other errors may quote their input, so they are never passed on."""


def parse_time(value: object) -> datetime:
    """An aware UTC time from text, a date, a datetime or an epoch number. No zone means UTC.

    Raises ValueError with the cause and the fix. Nothing is taken from today's date or the machine's zone.
    """
    try:
        moment = _read(value)
        if moment.tzinfo is not UTC:
            moment = moment.replace(tzinfo=UTC) if moment.utcoffset() is None else moment.astimezone(UTC)
        if moment.year < FIRST_YEAR:
            raise OverflowError
        return moment
    except _UnreadableError as error:
        cause = str(error)
    except ArithmeticError:
        cause = f"is outside the years {FIRST_YEAR} to {LAST_YEAR}"
    except ValueError:
        cause = "is not a date, or names a day or time that does not exist"
    shown = value.strip() if isinstance(value, str) and _QUOTABLE.fullmatch(value.strip()) else "the value"
    raise ValueError(f"{shown} {cause}; {_FIX}")


def _read(value: object) -> datetime:
    if isinstance(value, str):
        # fromisoformat takes any character after the day as a separator: 2026-06-30+02:00 would be two o'clock.
        if value[7:8] == "-" and value[10:11] in "T ":
            try:
                return datetime.fromisoformat(value)
            except ValueError:
                pass
        return _from_text(value)
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day, tzinfo=UTC)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return _from_epoch(value)
    raise _UnreadableError("is not a date")


def _from_epoch(number: float) -> datetime:
    """Between 1973 and 2286, counts of seconds, milli-, micro- and nanoseconds do not overlap."""
    for per_second in (1, 10**3, 10**6, 10**9):
        if 10**8 * per_second <= number < 10**10 * per_second:
            seconds, rest = divmod(number, per_second)
            return _EPOCH + timedelta(seconds=seconds, microseconds=round(rest * 10**6 / per_second))
    raise _UnreadableError("is a number, but not a Unix time between 1973 and 2286")


def _from_text(original: str) -> datetime:
    if len(original) > 100:
        raise _UnreadableError("is not a date")
    text = " ".join(original.upper().split())
    if _NUMBER.fullmatch(text):
        return _from_epoch(float(text) if "." in text else int(text))
    if _COMPACT.fullmatch(text):
        return datetime.fromisoformat(text)

    from dateutil.parser import parse

    # dateutil reads GMT+2 as two hours west, fills gaps from `default` and picks an order for day and month.
    # Reading twice, with other defaults and the other order, shows whether it had to guess.
    text = _BEFORE_OFFSET.sub("", text)
    year_first = text[:4].isdigit()
    one = parse(text, default=datetime(2000, 1, 1, tzinfo=UTC), tzinfos=_offset)
    other = parse(text, default=datetime(2004, 3, 3, tzinfo=UTC), tzinfos=_offset)
    if one != other:
        raise _UnreadableError("is not a date with a year, a month and a day")
    if f"{one.year:04}" not in _YEAR.findall(text):
        raise _UnreadableError("is ambiguous: without a four-digit year it could be read two ways")
    if year_first and len(numbers := re.findall(r"\d+", text)) > 2 and text[5].isdigit() and int(numbers[1]) > 12:
        raise ValueError
    if not year_first and one != parse(text, default=one, dayfirst=True, tzinfos=_offset):
        raise _UnreadableError(
            "is ambiguous: it could be read two ways, day first or month first (a file takes --day-first)"
        )
    if len(_HOURS_AND_MINUTES.findall(text)) > 1:
        raise _UnreadableError("has two times of day: an offset needs its + or - sign")
    if (one.hour or one.minute) and not _CLOCK.search(text):
        raise _UnreadableError("has a number that is neither part of the date nor a time of day")
    return one


def _offset(name: str | None, seconds: int | None) -> int:
    if name is None or (name in ("UTC", "GMT", "Z") and not seconds):
        return seconds or 0
    if name not in _ZONES or seconds not in (None, _ZONES[name] * 3600):
        raise _UnreadableError("has a time zone name that is unknown or means several zones, so give its offset")
    return _ZONES[name] * 3600
