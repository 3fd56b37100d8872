"""Entries in columns, so that a question is scored against all of them at once. It keeps none of their text."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stilltrue.domain.terms import stemmer
from stilltrue.projections.search.ranking.column import Column
from stilltrue.projections.search.ranking.cosines import Vectors
from stilltrue.projections.search.ranking.document import Document
from stilltrue.projections.search.ranking.names import Names

NO_THREAD = -1


class Index:
    """Rows are numbered as they are added, and never removed: a search says which of them it may see."""

    def __init__(self) -> None:
        self.names = Names()
        self.name = Column(np.int32)
        self.order = Column(np.int64)
        self.thread = Column(np.int32)
        self.said_at = Column(np.float64)
        self.length = Column(np.float32)
        self.embedded = Column(np.bool_)
        self._threads: dict[str, int] = {}
        self._vectors: Vectors | None = None
        # One item for each distinct term of each row. Scanning these beats an inverted index at the sizes held.
        self._term = Column(np.int64)
        self._row = Column(np.int32)
        self._count = Column(np.float32)

    def __len__(self) -> int:
        return len(self.name.values)

    def add(self, documents: Sequence[Document]) -> None:
        stem = stemmer()
        counted = [Counter(document.terms(stem)) for document in documents]
        self._term.extend([hash(term) for counts in counted for term in counts])
        self._count.extend([count for counts in counted for count in counts.values()])
        self._row.extend(np.repeat(np.arange(len(self), len(self) + len(documents)), [len(each) for each in counted]))
        self.length.extend([counts.total() for counts in counted])
        self.name.extend([self.names.number(document.name) for document in documents])
        self.order.extend([document.order for document in documents])
        self.thread.extend([self._thread(document) for document in documents])
        self.said_at.extend([document.said_at.timestamp() if document.said_at else 0 for document in documents])
        self.embedded.extend([False] * len(documents))

    def set_vectors(self, rows: Sequence[int], vectors: NDArray[Any]) -> None:
        self._vectors = self._vectors or Vectors(vectors.shape[1])
        self._vectors.set(rows, vectors, len(self))
        self.embedded.values[rows] = True

    def counts(self, term: str) -> NDArray[np.float32]:
        """How often each row holds the term."""
        found = np.flatnonzero(self._term.values == hash(term))
        counts = np.zeros(len(self), np.float32)
        counts[self._row.values[found]] = self._count.values[found]
        return counts

    def cosines(self, vector: NDArray[np.float32], rows: NDArray[np.intp], lead: NDArray[Any]) -> NDArray[np.float32]:
        """Of rows that all have a vector. `lead` is what each has scored otherwise."""
        assert self._vectors
        return self._vectors.cosines(vector, rows, lead)

    def _thread(self, document: Document) -> int:
        return self._threads.setdefault(document.subject, len(self._threads)) if document.said_at else NO_THREAD
