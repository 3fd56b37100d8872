"""Records of one tenant in an index, with what it takes to say which of them a question may see."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from stilltrue.projections.search.meaning import Meaning
from stilltrue.projections.search.ranking.index import Index
from stilltrue.projections.search.ranking.names import spelling
from stilltrue.projections.search.rows import document_of, texts


class Corpus:
    def __init__(self) -> None:
        self.index = Index()
        self.ids: list[str] = []
        self.row_of: dict[int, int] = {}
        self._exceptions: dict[str, list[int]] = {}
        self._spellings: dict[str, str] = {}

    def rows(self, connection: Connection, positions: Sequence[int]) -> list[int]:
        """The index's row for each position. Those that it lacks are read in."""
        for page in texts(connection, sorted(set(positions).difference(self.row_of))):
            self.index.add([document_of(record) for record in page])
            for row, record in enumerate(page, len(self.ids)):
                self.ids.append(record.id)
                self.row_of[record.position] = row
                if record.subject not in self._spellings:
                    self._spellings[record.subject] = spelling(record.subject)
                if record.kind == "exception":
                    self._exceptions.setdefault(self._spellings[record.subject], []).append(row)
        return [self.row_of[position] for position in positions]

    def only(self, rows: Iterable[int]) -> NDArray[np.bool_]:
        visible = np.zeros(len(self.ids), np.bool_)
        visible[list(rows)] = True
        return visible

    def hide_exceptions(self, visible: NDArray[np.bool_], question: str) -> None:
        """Leave only those of the subjects that the question names in full."""
        asked = spelling(question)
        for name, rows in self._exceptions.items():
            if name.isspace() or name not in asked or name not in self._less_longer_names(asked, name):
                visible[rows] = False

    def _less_longer_names(self, asked: str, name: str) -> str:
        """A question about `acme-west` does not name `acme`."""
        for other in self._spellings.values():
            if name in other and name != other:
                asked = asked.replace(other, " | ")
        return asked

    def embed(self, connection: Connection, visible: NDArray[np.bool_], meaning: Meaning) -> None:
        """Give a vector to each visible row that has none."""
        lacking = self.index.order.values[visible & ~self.index.embedded.values].tolist()
        for positions, vectors in meaning.of_records(connection, lacking):
            self.index.set_vectors([self.row_of[position] for position in positions], vectors)
