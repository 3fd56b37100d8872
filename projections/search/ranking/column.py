"""An array that is cheap to append to."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray


class Column:
    def __init__(self, dtype: DTypeLike, *width: int) -> None:
        self._room: NDArray[Any] = np.zeros((0, *width), dtype)
        self.values = self._room

    def extend(self, values: ArrayLike) -> None:
        added = np.asarray(values, self._room.dtype)
        if not len(added):
            return
        start, end = len(self.values), len(self.values) + len(added)
        if end > len(self._room):
            self._room = np.zeros((end + end // 4, *added.shape[1:]), added.dtype)
            self._room[:start] = self.values
        self._room[start:end] = added
        self.values = self._room[:end]

    def fill_to(self, size: int) -> None:
        """Append zeros."""
        if size > len(self.values):
            self.extend(np.zeros((size - len(self.values), *self._room.shape[1:]), self._room.dtype))
