"""An index's vectors, and their cosines with a question's."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from stilltrue.projections.search.ranking.column import Column

EXACT_ROWS = 20_000
SHORTLIST = 2000


class Vectors:
    """Kept whole up to `EXACT_ROWS`. Beyond, as bytes, behind a sketch of their signs that is quick to scan."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._values = Column(np.float32, width)
        self._signs: Column | None = None
        self._scales = Column(np.float32)

    def set(self, rows: Sequence[int], vectors: NDArray[np.float32], size: int) -> None:
        """`size` is the index's."""
        if self._signs is None and size > EXACT_ROWS:
            whole, self._values = self._values.values, Column(np.int8, self._width)
            self._signs = Column(np.uint64, -(-self._width // 64))
            self.set(range(len(whole)), whole, size)
        for column in (self._values, self._signs, self._scales) if self._signs else (self._values,):
            column.fill_to(size)
        if self._signs is None:
            self._values.values[rows] = vectors
            return
        scales = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
        self._values.values[rows], self._scales.values[rows] = np.rint(vectors / scales[:, None]), scales
        self._signs.values[rows] = _signs_of(vectors)

    def cosines(
        self, vector: NDArray[np.float32], rows: NDArray[np.intp], lead: NDArray[np.float32]
    ) -> NDArray[np.float32]:
        """In a large index they are estimates, but for the rows that are likeliest, alone or with their `lead`."""
        if self._signs is None:
            # Not a matrix product, whose BLAS threads make it erratic on a busy machine.
            return np.asarray(np.vecdot(self._values.values, vector)[rows])
        apart = np.bitwise_count(self._signs.values ^ _signs_of(vector[None])) @ np.ones(
            self._signs.values.shape[1], np.uint16
        )
        cosines: NDArray[np.float32] = np.cos(apart[rows] * np.float32(np.pi / self._width))
        likely = np.arange(len(rows))
        if len(rows) > SHORTLIST:
            likely = np.concatenate(
                [np.argpartition(one, -SHORTLIST)[-SHORTLIST:] for one in (cosines, cosines + lead)]
            )
        exact = np.vecdot(self._values.values[rows[likely]], vector) * self._scales.values[rows[likely]]
        # An estimate that chance has raised must not pass a row that was measured.
        cosines = np.minimum(cosines, np.median(exact))
        cosines[likely] = exact
        return np.asarray(cosines)


def _signs_of(vectors: NDArray[np.float32]) -> NDArray[np.uint64]:
    packed = np.packbits(vectors > 0, axis=1)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view(np.uint64)
