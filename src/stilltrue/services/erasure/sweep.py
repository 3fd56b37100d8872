"""Looking through all stored content for a name or for sentences."""

import re
from collections.abc import Callable, Collection, Hashable
from typing import Any, NamedTuple
from unicodedata import normalize

import orjson
from sqlalchemy import Connection, or_, select, true

from stilltrue.infra.db.dialects import among, like_in_any_case
from stilltrue.infra.db.schema import contents, events
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections.records import records
from stilltrue.services.erasure.quotations import Sentences, name_pattern, strings_in, words_of

_MAX_PATTERNS = 20
"""Past this many, one look at each text in Python costs less than the database's look for each pattern."""
_MAX_WORDS = 30
_FOUND = (
    select(contents.c.position, events.c.stream, events.c.topic, records.c.id, records.c.replaced, contents.c.body)
    .join_from(contents, events, events.c.position == contents.c.position)
    .outerjoin(records, records.c.position == contents.c.position)
    .order_by(contents.c.position)
)


class Found(NamedTuple):
    position: int
    tenant: str
    topic: str
    id: str | None
    """Set where the event is a record."""
    replaced: bool | None
    content: Any


class Sweep:
    """It remembers what it found. So a sweep of a snapshot leaves only the newer rows to be read under the lock."""

    def __init__(self) -> None:
        self._done: dict[Hashable, tuple[int, list[int]]] = {}

    def naming(self, connection: Connection, name: str) -> list[Found]:
        pattern = name_pattern(name, inside_words=True)
        return self._rows(connection, name, [_like(words_of(name))], lambda text: bool(pattern.search(text)))

    def quoting(self, connection: Connection, sentences: Sentences) -> list[Found]:
        patterns = [_like(words_of(fact)[:_MAX_WORDS]) for fact in sentences.facts]
        return self._rows(connection, sentences.facts, patterns, lambda text: bool(sentences.within(text)))

    def _rows(
        self, connection: Connection, key: Hashable, patterns: Collection[str], holds: Callable[[str], bool]
    ) -> list[Found]:
        if not patterns:
            return []
        through, positions = self._done.get(key, (0, []))
        like, head = like_in_any_case(contents.c.body, connection.dialect), read_head(connection).position
        likely = or_(*map(like, patterns)) if len(patterns) <= _MAX_PATTERNS else true()
        newer = select(contents.c.position, contents.c.body).where(contents.c.position > through, likely)
        with connection.execute(newer, execution_options={"yield_per": 1000}) as rows:
            positions += [at for at, body in rows if holds("\n".join(strings_in(orjson.loads(body))))]
        self._done[key] = head, positions
        found = connection.execute(_FOUND.where(among(contents.c.position, positions)))
        return [Found._make((*row[:-1], orjson.loads(row.body))) for row in found]


def _like(words: list[str]) -> str:
    """A pattern for these words in order. A letter that SQLite cannot match in any case or form stands for any."""
    letters = (c if c.isascii() or c.lower() == c.upper() == normalize("NFD", c) else "%" for c in "%".join(words))
    return re.sub("(?i)(?:%|ss)+", "%", f"%{''.join(letters)}%")
