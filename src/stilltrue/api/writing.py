"""Writing from Python."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from stilltrue.api.bootstrap import Facet
from stilltrue.api.verbs import Verbs
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.records import Result


class Writing(Facet, Verbs[Result]):
    def ingest(self, records: Iterable[Mapping[str, Any]], *, origin: str = "python") -> list[Result]:
        """Store records, with one result for each. `origin` is the source of those that name none."""
        self.grant.require("write")
        if isinstance(records, Mapping | str | bytes):
            raise StilltrueError("`ingest` takes a list of records: put a single one in brackets")
        return list(self.parts.ingest.stream(self._delivery(record, origin) for record in records))

    def _say(self, record: dict[str, Any]) -> Result:
        self.grant.require("write")
        # The time travels beside the fields, so a retry with the same id is a duplicate and not a conflict.
        [result] = self.parts.ingest.submit([self._delivery(record, "python", self.parts.clock())])
        return result

    def _delivery(self, record: object, origin: str, time: datetime | None = None) -> Delivery:
        if not isinstance(record, Mapping):
            return Delivery(origin=origin, problem="a record must be an object with fields", grant=self.grant)
        return Delivery(dict(record), origin, time, grant=self.grant)
