"""Checks on the arguments that several operations take."""

from datetime import date, datetime
from typing import TypeAlias

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.memory import asked
from stilltrue.domain.names import exact
from stilltrue.domain.records import MAX_NAME

When: TypeAlias = str | datetime | date

MAX_REMARK = 2000
MOST = 2**62
"""More than any ledger holds, and within what a database can count to."""


def between(option: str, value: int, least: int, most: int) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or not least <= value <= most:
        raise StilltrueError(f"`{option}` must be a whole number from {least} to {most:,}")
    return value


def page(offset: int, limit: int | None) -> tuple[int, int | None]:
    """Where a page starts and stops."""
    if offset < 0 or (limit or 0) < 0:
        raise StilltrueError("`offset` and `limit` must not be negative")
    return min(offset, MOST), None if limit is None else min(offset + limit, MOST)


def named(option: str, value: str | None) -> str | None:
    """The name of a subject, a thread or an agent, as a user typed it."""
    return asked(option, _name, value)


def checked_text(name: str, text: object) -> str | None:
    """An optional piece of free text. Blank means absent."""
    if text is None:
        return None
    if not isinstance(text, str) or len(text) > MAX_REMARK or not _is_storable(text):
        raise StilltrueError(f"`{name}` must be text of at most {MAX_REMARK:,} characters")
    return text.strip() or None


def _name(text: object) -> str:
    name = exact(str(text))
    if not 0 < len(name) <= MAX_NAME or not _is_storable(name):
        raise ValueError(f"must be text of 1 to {MAX_NAME} characters")
    return name


def _is_storable(text: str) -> bool:
    return "\0" not in text and text.encode(errors="replace").decode() == text
