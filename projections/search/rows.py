"""What a search reads of the ledger's tables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import orjson
from sqlalchemy import Connection, Row, Select, select

from stilltrue.domain.instants import moment_of
from stilltrue.domain.memory import Selection
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.rows import fetch_rows
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.selection import holding, memories_of
from stilltrue.projections.records import records
from stilltrue.projections.search.ranking.document import Document

PAGE = 1000

_r = records.c
_TEXTS = (
    select(_r.position, _r.id, _r.kind, _r.fact, _r.subject, _r.attribute, _r.speaker, _r.valid_from)
    .where(among(_r.position, "positions"))
    .order_by(_r.position)
)

AnyRow = Row[*tuple[Any, ...]]


def searchable(selection: Selection, *columns: Any) -> Select[*tuple[Any, ...]]:
    """The selected memories, held or not. Transcripts count only if they, or scope `episode`, are asked for."""
    query = memories_of(selection, *columns)
    asked_for = (isinstance(selection.scope, str) and selection.scope == "episode") or "transcript" in selection.kinds
    return query if asked_for else query.where(_r.kind != "transcript")


def with_metadata(reader: Reader, wanted: Mapping[str, object]) -> list[int]:
    """The positions of the selected memories that hold, and whose metadata has these values."""
    query = searchable(reader.selection, _r.position, _r.details).where(holding(reader.valid_at))
    pages = streamed(reader.connection, query.where(_r.details.contains('"metadata":')))
    rows = (row for page in pages for row in page)
    return [at for at, details in rows if holds_metadata(orjson.loads(details).get("metadata", {}), wanted)]


def holds_metadata(metadata: Mapping[str, object], wanted: Mapping[str, object]) -> bool:
    """A value that is asked for as text also matches the number or boolean that is written so."""
    return all(
        key in metadata and value in (metadata[key], orjson.dumps(metadata[key]).decode())
        for key, value in wanted.items()
    )


def texts(connection: Connection, positions: Sequence[int]) -> Iterator[Sequence[AnyRow]]:
    """These rows of `records`, a page at a time."""
    for start in range(0, len(positions), PAGE):
        yield fetch_rows(connection, _TEXTS, positions=positions[start : start + PAGE])


def document_of(row: AnyRow) -> Document:
    position, _, kind, fact, subject, attribute, speaker, valid_from = row
    if kind == "transcript":
        return Document(fact, subject, speaker=speaker, said_at=moment_of(valid_from), order=position)
    return Document(fact, subject, attribute, order=position)


def streamed(connection: Connection, query: Select[*tuple[Any, ...]]) -> Iterator[Sequence[AnyRow]]:
    """A large result, a page at a time."""
    with connection.execute(query.execution_options(yield_per=PAGE)) as result:
        yield from result.partitions(PAGE)
