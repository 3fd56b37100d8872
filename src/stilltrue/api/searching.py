"""What recall, briefings and audits share: a ledger's one search, and the checks on their arguments."""

from typing import TYPE_CHECKING

from stilltrue.api.bootstrap import Parts
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.memory import asked
from stilltrue.domain.names import exact
from stilltrue.domain.records import MAX_NAME

if TYPE_CHECKING:
    from stilltrue.projections.search.search import Search


def search_of(parts: Parts) -> "Search":
    return parts.part(_search)


def searches(parts: Parts) -> "list[Search]":
    """The search, once there is one: forgetting must not make it, which would load numpy."""
    return []


def _search(parts: Parts) -> "Search":
    from stilltrue.projections.search.search import Search

    search = Search(parts.database, parts.models.embedder, parts.now)
    parts.part(searches).append(search)
    parts.closing.callback(search.forget)
    return search


def between(option: str, value: int, least: int, most: int) -> int:
    if not isinstance(value, int) or isinstance(value, bool) or not least <= value <= most:
        raise StilltrueError(f"`{option}` must be a whole number from {least} to {most:,}")
    return value


def named(option: str, value: str | None) -> str | None:
    """The name of a subject, a thread or an agent, as a user typed it."""
    return asked(option, _name, value)


def _name(text: object) -> str:
    name = exact(str(text))
    if not 0 < len(name) <= MAX_NAME or "\0" in name or name.encode(errors="replace").decode() != name:
        raise ValueError(f"must be text of 1 to {MAX_NAME} characters")
    return name
