"""Relative dates, counted from the moment of the turn and written out in full."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dateutil.relativedelta import relativedelta

from stilltrue.domain.dates import STARTS
from stilltrue.domain.extraction.words import COUNTS, MONTHS, WEEKDAYS, pattern

_MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS) + "|sept"
_COUNT = rf"\d{{1,3}}|an?|{'|'.join(COUNTS)}"
_UNIT = "day|week|month|quarter|year"
_ENDS = r"until|till|through|thru"
_DATE = re.compile(
    rf"""(?<![\w-])(?:(?:(?P<starts>{STARTS.replace(" ", "[ ]")})|(?P<ends>{_ENDS}))[ ])?
    (?P<phrase>(?:(?:the[ ])?(?P<edge>end|start|beginning)[ ]of[ ])?(?:
        (?P<near>today|tonight|tomorrow|yesterday)
      | (?P<iso>\d{{4}}-\d\d-\d\d)
      | (?:(?P<which>next|last|this|the)[ ])?(?P<weekday>{"|".join(WEEKDAYS)})(?!,?[ ](?:\d|the[ ]\d))
        (?![ ](?:morning|afternoon|evening|night)s)
      | (?P<quarter>Q[1-4])(?:[ ](?P<quarter_year>20\d\d))?
      | (?P<whole_year>20\d\d)(?![.,]\d)
      | (?P<step>next|last|this|the)[ ](?P<unit>week|month|quarter|year)
      | (?P<back>{_COUNT})[ ](?P<back_unit>{_UNIT})s?[ ]ago
      | (?P<span>in|for[ ]the[ ]next)[ ](?P<ahead>{_COUNT})[ ](?P<ahead_unit>{_UNIT})s?(?P<time>'?[ ]time
        |[ ]from[ ]now)?
      | (?:(?:{"|".join(WEEKDAYS)}),?[ ])?(?:the[ ]|(?P<way>next|last)[ ](?-i:(?!may)))?
        (?:(?P<day>\d\d?)(?:st|nd|rd|th)?[ ](?:of[ ])?)?(?P<month>{_MONTH})
        (?:[ ](?P<day_after>\d\d?)(?:st|nd|rd|th)?(?![\w:%]|[.,]\d))?(?:,?[ ](?P<year>20\d\d))?
    ))(?![\w-])""",
    re.IGNORECASE | re.VERBOSE,
)
_RECURRING = pattern(
    r"every|each|always|usually|annually|season|year (?:runs|goes)|whenever|if|when|\w+days(?<!holidays)|weekends?"
)
_HABIT = pattern(r"always|whenever|usually")
_EACH = pattern(r"never|every|each|(?:dai|night|week|month|quarter)ly")
_CLAUSE = re.compile(r"[,;:.] | (?:and|but|because|so) ")
_AHEAD = re.compile(r"\b(?:contract|lease|agreement) (?:end|expire|renew|start)s $", re.I)
_NO_TIME = relativedelta()
_RANGE = re.compile(r" ?(?:to|through|thru|[-–]) ?", re.IGNORECASE)
_DAY = rf"(?:\d\d?(?:st|nd|rd|th)? (?:{_MONTH})|(?:{_MONTH}) \d\d?(?:st|nd|rd|th)?)"
_DAYS_FROM_TO = re.compile(rf"\b(from {_DAY}) to (?={_DAY})", re.IGNORECASE)
_BEFORE_NO_DATE = re.compile(r"\b(?:the|its|their|our|every|each) $", re.IGNORECASE)
_NOT_AN_END = re.compile(r"(?:day|go|goes|went|going) thr\w+ $", re.IGNORECASE)
_COMING = pattern(
    r"will be|(?:goes|go|going) (?:up|down)|(?:ris|increas|chang|mov|becom|tak)(?:es?|ing)",
    r"(?:drop|fall|switch)(?:e?s|p?ing)?",
)
_PAST = pattern(r"was|were|had|been|went|began|(?:chang|mov|switch|start|stopp|dropp)ed")


@dataclass(frozen=True)
class Dated:
    text: str
    valid_from: datetime | None = None
    valid_until: datetime | None = None


def dated(text: str, said: datetime) -> Dated:
    """The text with its relative dates spelt out, and the period it gives itself. A named last day is included."""
    today = (said if said.tzinfo else said.replace(tzinfo=UTC)).replace(hour=0, minute=0, second=0, microsecond=0)
    recurring, past = bool(_RECURRING.search(text)), bool(_PAST.search(text))
    bounds: dict[str, datetime] = {}

    def spell(match: re.Match[str]) -> str:
        before, after = text[: match.start("phrase")], text[match.end() :]
        bound = match["starts"] or match["ends"]
        if match["whole_year"] and (match["starts"] or "from").lower() in ("from", "since"):
            return match[0]  # as often a count as a year
        if not bound and _moves_with_the_day(match, before, after):
            return match[0]
        if match["way"] and not bound and re.match(r" \w", after):  # "their last March campaign"
            return match[0]
        pointer = match["which"] or match["step"] or match["way"]
        anchored = match["year"] or match["iso"] or match["quarter_year"] or (pointer or "the").lower() != "the"
        # "The fee rises next month" starts then, and must not close today's fee.
        coming = not bound and not recurring and _COMING.search(before) and not before.endswith((" to ", " by "))
        # With no new value, "demand rises in December" is said of every year.
        once = before.endswith(" on ") or (before.endswith(" in ") and re.search(r" to |\bwill\b", before))
        anchored = anchored or (coming and not match["step"] and once)
        if match["weekday"] or match["month"] or match["quarter"] or (match["step"] or "").lower() == "the":
            # "Open from Monday to Friday" and "held until Friday every week" name no date.
            in_range = _RANGE.match(after) and match["starts"]
            in_range = in_range or ((match["ends"] or "").lower().startswith("thr") and _NOT_AN_END.search(before))
            habit = recurring and (match["ends"] or (match["starts"] or "").lower() == "from") and match.start() > 0
            if in_range or not (anchored or (bound and not habit)):
                return match[0]
        if pointer and (_BEFORE_NO_DATE.search(before) or after.startswith(" of ")):
            return match[0]
        if (match["span"] or "").lower() == "in" and not (match["starts"] or match["time"] or _AHEAD.search(before)):
            return match[0]
        try:
            first, following, name = _period(match, bounds.get("from", today) if match["month"] else today, past)
        except (ValueError, OverflowError):
            return match[0]
        is_span = match["quarter"] or (match["month"] and not (match["day"] or match["day_after"]))
        if (match["edge"] or "").lower() == "end":
            last = following - timedelta(days=1)
            first, name = following, f"{last:%Y-%m-%d}"
        elif match["edge"]:
            following, name = first, f"{first:%Y-%m-%d}"
        elif is_span and (match["ends"] or "").lower() == "until":
            following = first
        if (match["span"] or "in").lower() != "in":
            bounds["until"] = following
            return f"until {name}"
        if match["ends"]:
            bounds["until"] = following
        elif match["starts"] and first != today and (match["starts"].lower() != "from" or _opens(text, match)):
            bounds["from"] = first
        elif (coming or after.startswith("'s") or (match["step"] and not before)) and first > today:
            bounds.setdefault("from", first)
        if bound:
            return f"{bound} {name}"
        if match["year"] or match["iso"] or match["quarter_year"]:
            return match[0]
        bare = (
            match["edge"]
            or after.startswith("'s")
            or re.search(r"\b(?:by|on|in|of|for|to|before|after|is|than) $", before, re.IGNORECASE)
        )
        return name if bare else f"{'on' if name[0].isdigit() and len(name) == 10 else 'in'} {name}"

    text = text if recurring or past or _COMING.search(text) else _DAYS_FROM_TO.sub(r"\1 until ", text)
    spelt = _DATE.sub(spell, text)
    start, end = bounds.get("from"), bounds.get("until")
    if end and end <= (start or today):
        end = None
    return Dated(spelt, start and start.astimezone(UTC), end and end.astimezone(UTC))


def _moves_with_the_day(match: re.Match[str], before: str, after: str) -> bool:
    """`Always send yesterday's figures` means another day each time, and `USA Today` means none."""
    if not (match["near"] or match["step"] or match["back"]):
        return False
    clause = _CLAUSE.split(before)[-1]
    is_name = match["near"] and match["near"].istitle() and re.search(r"[A-Z]\w* $", clause)
    if after.startswith("'s"):
        return bool(_HABIT.search(clause) or _EACH.search(clause))
    behind = match["back"] or (match["near"] or match["step"]).lower() in ("last", "yesterday")
    return bool(is_name or (_HABIT.search(clause) and not behind))


def _opens(text: str, match: re.Match[str]) -> bool:
    """`From` also says where a thing comes from: "the invoice from last month" starts nothing."""
    rest = text[match.end() :]
    return match.start() == 0 or not re.match(r" (?:is|was|are|were|show\w*|ha[sd]|have|says?)\b", rest)


def _period(match: re.Match[str], today: datetime, past: bool) -> tuple[datetime, datetime, str]:
    """The first day of what is named, the first day after it, and its name."""
    backwards = (match["starts"] or "").lower() == "since"
    if match["unit"]:
        unit, step = match["unit"].lower(), {"next": 1, "last": -1}.get(match["step"].lower(), 0)
        quarter = today.replace(month=today.month - (today.month - 1) % 3, day=1)
        starts = {"week": today - timedelta(today.weekday()), "month": today.replace(day=1), "quarter": quarter}
        first = starts.get(unit, today.replace(month=1, day=1)) + _length(unit, step)
        names = {"week": f"the week of {first:%Y-%m-%d}", "month": _month(first)}
        names["quarter"] = f"Q{(first.month + 2) // 3} {first.year}"
        return first, first + _length(unit, 1), names.get(unit, str(first.year))
    if match["whole_year"]:
        first = today.replace(int(match["whole_year"]), 1, 1)
        return first, first + _length("year", 1), str(first.year)
    if match["quarter"]:
        first = today.replace(int(match["quarter_year"] or today.year), int(match["quarter"][1]) * 3 - 2, 1)
        if not match["quarter_year"]:
            first = _nearest(first, _length("quarter", 1), today, relativedelta(years=backwards))
        return first, first + _length("quarter", 1), f"{match['quarter'].upper()} {first.year}"
    if match["month"]:
        day = match["day"] or match["day_after"]
        month = [name[:3] for name in MONTHS].index(match["month"][:3].lower()) + 1
        first = today.replace(year=int(match["year"] or today.year), month=month, day=int(day or 1))
        length = _length("day" if day else "month", 1)
        if not match["year"]:
            # With no year, an end lies ahead, "since" lies behind, and a start may have just gone by.
            grace = _length("month", 0 if match["ends"] else 12 if backwards else 10 if past else 2)
            way = (match["way"] or "").lower()
            first = _nearest(first, _NO_TIME if way == "next" else length, today, _NO_TIME if way else grace)
            first -= _length("year", way == "last")
        return first, first + length, f"{first:%Y-%m-%d}" if day else _month(first)
    if match["near"]:
        first = today + timedelta({"tomorrow": 1, "yesterday": -1}.get(match["near"].lower(), 0))
    elif match["iso"]:
        first = datetime.fromisoformat(match["iso"]).replace(tzinfo=today.tzinfo)
    elif match["weekday"]:
        ahead, which = (WEEKDAYS.index(match["weekday"].lower()) - today.weekday()) % 7, (match["which"] or "").lower()
        behind = which == "last" or (which != "next" and (backwards or (past and not match["ends"])))
        first = today + timedelta(ahead - 7 if behind else ahead or (7 if which == "next" else 0))
    else:
        count = (match["back"] or match["ahead"]).lower()
        size = int(count) if count.isdigit() else COUNTS.index(count) + 1 if count in COUNTS else 1
        first = today + _length((match["back_unit"] or match["ahead_unit"]).lower(), -size if match["back"] else size)
    return first, first + timedelta(1), f"{first:%Y-%m-%d}"


def _nearest(first: datetime, length: relativedelta, today: datetime, grace: relativedelta) -> datetime:
    """The period in the earliest year in which it is not over, or began less than `grace` ago."""
    years = (first + relativedelta(years=step) for step in (-1, 0, 1))
    return next(date for date in years if date + length > today or date > today - grace)


def _length(unit: str, count: int) -> relativedelta:
    months, days = {"day": (0, 1), "week": (0, 7), "month": (1, 0), "quarter": (3, 0), "year": (12, 0)}[unit]
    return relativedelta(months=months * count, days=days * count)


def _month(date: datetime) -> str:
    return f"{MONTHS[date.month - 1].title()} {date.year}"
