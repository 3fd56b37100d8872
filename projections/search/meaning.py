"""The vectors of questions and of records: read where they are stored, and made where they are not."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, exists, select, true

from stilltrue.domain.errors import UnavailableError
from stilltrue.domain.terms import is_latin
from stilltrue.infra.db.database import Database
from stilltrue.infra.models.embedder import Embedder
from stilltrue.projections.records import records
from stilltrue.projections.search import vectors
from stilltrue.projections.search.rows import PAGE, document_of, texts
from stilltrue.projections.timeline import placements

IN_BULK = 64
WORTH_SAVING = 32
"""Fewer vectors than this are made again by the next process, so that a recall after a write need not write too."""

_log = logging.getLogger("stilltrue.search")


class _Waiting:
    """Says how far a long job has come, every few seconds."""

    def __init__(self) -> None:
        self._next = time.monotonic() + 1.5

    def tell(self, progress: str) -> None:
        if time.monotonic() >= self._next:
            self._next = time.monotonic() + 4
            _log.warning("%s", progress)


class Meaning:
    def __init__(self, database: Database, embedder: Embedder) -> None:
        self._database = database
        self._embedder = embedder
        self.model = f"{embedder.name}#search1"
        """The label of the stored vectors. Raise its number when `Document.vector` changes."""
        self._warned = False

    def of_question(self, question: str) -> NDArray[np.float32] | None:
        """None where words must do alone: with no model, or in a script to which the default model is blind."""
        if not self._embedder.custom and not is_latin(question):
            return None
        try:
            return self._embedder.embed([question]).reshape(-1)
        except UnavailableError as error:
            if not self._warned:
                _log.warning("Recall is by words alone. %s", error)
            self._warned = True
            return None

    def of_records(
        self, connection: Connection, positions: Sequence[int]
    ) -> Iterator[tuple[Sequence[int], NDArray[np.float32]]]:
        """Pages of positions, with their vectors."""
        waiting = _Waiting()
        for start in range(0, len(positions), PAGE):
            page = positions[start : start + PAGE]
            found = vectors.stored(connection, self.model, page)
            missing = [position for position in page if position not in found]
            if len(missing) >= IN_BULK:
                waiting.tell(f"Recall waits for search vectors: {start:,} of {len(positions):,}")
            made = self._make(connection, missing)
            if len(made) >= WORTH_SAVING:
                vectors.save(self._database, self.model, made)
            yield page, unpacked(map((found | made).__getitem__, page), len(page))

    def lacking(self, connection: Connection) -> ColumnElement[bool]:
        """The rows of `records` that have no stored vector."""
        if not vectors.exists(connection):
            return true()
        v = vectors.vectors.c
        return ~exists().where(v.position == records.c.position, v.model == self.model)

    def catch_up(self, now: str, tenant: str | None, limit: int | None) -> int:
        """Store the missing vectors of the memories that have not ended, newest first. Returns how many."""
        r, p = records.c, placements.c
        query = select(r.position).join(placements, p.position == r.position).order_by(r.position.desc())
        query = query.where(p.recorded_until.is_(None), p.memory == p.id, p.struck_by.is_(None), r.fact.is_not(None))
        query = query.where(p.valid_until.is_(None) | (p.valid_until > now))
        rest = query = query if tenant is None else query.where(r.tenant == tenant)
        done, waiting = 0, _Waiting()
        while limit is None or done < limit:
            with self._database.reading() as connection:
                page = rest.where(self.lacking(connection)).limit(PAGE if limit is None else min(PAGE, limit - done))
                made = self._make(connection, connection.scalars(page).all())
            if not made or not vectors.save(self._database, self.model, made):
                break
            done += len(made)
            waiting.tell(f"Making search vectors: {done:,} so far")
            rest = query.where(r.position < min(made))
        return done

    def _make(self, connection: Connection, positions: Sequence[int]) -> dict[int, bytes]:
        documents = {row.position: document_of(row) for page in texts(connection, positions) for row in page}
        made = {}
        if len(documents) >= IN_BULK:
            made = self._embedder.embed_in_bulk(text for document in documents.values() for text in document.to_embed)

        def embed(wanted: Sequence[str]) -> NDArray[np.float32]:
            return np.stack([made[text] for text in wanted]) if made else self._embedder.embed(wanted)

        return {position: document.vector(embed).astype("<f2").tobytes() for position, document in documents.items()}


def unpacked(stored: Iterable[bytes], count: int) -> NDArray[np.float32]:
    return np.frombuffer(b"".join(stored), "<f2").reshape(count, -1).astype(np.float32)
