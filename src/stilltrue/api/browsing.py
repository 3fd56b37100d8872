"""The list of subjects."""

from itertools import islice
from typing import TYPE_CHECKING, Unpack

from stilltrue.api.bootstrap import Facet
from stilltrue.api.reading import Clocks
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.names import exact

if TYPE_CHECKING:
    from stilltrue.projections.queries.subjects import Subject


class Browsing(Facet):
    def subjects(
        self, search: str = "", *, offset: int = 0, limit: int | None = None, **asked: Unpack[Clocks]
    ) -> "list[Subject]":
        """The subjects whose name holds `search`, each with its counts of memories."""
        from stilltrue.projections.queries.subjects import subjects

        if offset < 0 or (limit or 0) < 0:
            raise StilltrueError("`offset` and `limit` must not be negative")
        with self._reader(**asked) as reader:
            return list(islice(subjects(reader, exact(search)), offset, None if limit is None else offset + limit))
