"""One pass over more memories than an index may hold, to pick the few that are worth ranking."""

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import case, func, null, select

from stilltrue.domain.terms import fold, fragments
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.selection import holding
from stilltrue.projections.records import records
from stilltrue.projections.search import vectors
from stilltrue.projections.search.meaning import unpacked
from stilltrue.projections.search.rows import searchable, streamed

BY_WORDS = 300
BY_MEANING = 200
NEWEST_WITHOUT_VECTORS = 200
_MAX_FRAGMENTS = 32
_NO_VECTOR = -2.0

_r, _v = records.c, vectors.vectors.c
_WHOSE = case((_r.kind == "transcript", func.coalesce(_r.speaker, _r.subject)), else_=_r.subject)
_TEXT = _WHOSE + " " + func.coalesce(_r.attribute, "") + " " + _r.fact


def shortlist(reader: Reader, question: str, vector: NDArray[np.float32] | None, model: str) -> list[int]:
    """Positions: the best by words, the best by stored vectors, and the newest that have no vector yet."""
    wanted = fragments(question)[:_MAX_FRAGMENTS]
    stored = select(_v.vector).where(_v.position == _r.position, _v.model == model).scalar_subquery()
    compared = vector is not None and vectors.exists(reader.connection)
    query = searchable(reader.selection, _r.position, _TEXT, stored if compared else null())
    pages = []
    for page in streamed(reader.connection, query.where(holding(reader.valid_at))):
        positions, texts, blobs = zip(*page, strict=True)
        folded = fold("\0".join(texts)).split("\0")
        found = np.zeros(len(page), np.uint32)
        for bit, fragment in enumerate(wanted):
            found |= np.array([fragment in text for text in folded], np.uint32) << np.uint32(bit)
        cosines = np.full(len(page), _NO_VECTOR, np.float32)
        if vector is not None and (embedded := [place for place, blob in enumerate(blobs) if blob]):
            cosines[embedded] = np.vecdot(unpacked(filter(None, blobs), len(embedded)), vector)
        pages.append((np.array(positions), found, cosines))
    if not pages:
        return []

    position, found, cosines = map(np.concatenate, zip(*pages, strict=True))
    words = np.zeros(len(position), np.float32)
    for bit in range(len(wanted)):
        holders = (found >> np.uint32(bit) & 1).astype(np.bool_)
        words[holders] += np.log((len(position) + 1) / (holders.sum() + 0.5))
    by_words = np.lexsort((position, cosines, words))[-BY_WORDS:]
    chosen = [position[by_words[words[by_words] > 0]]]
    if vector is not None:
        by_meaning = np.argsort(cosines)[-BY_MEANING:]
        chosen.append(position[by_meaning[cosines[by_meaning] > _NO_VECTOR]])
        chosen.append(np.sort(position[cosines == _NO_VECTOR])[-NEWEST_WITHOUT_VECTORS:])
    return list(map(int, np.unique(np.concatenate(chosen))))
