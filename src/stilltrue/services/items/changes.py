"""Puts, deletes and renewed timers, as deliveries."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal, NamedTuple

from stilltrue.consumers.pipeline.delivery import Delivery, Keyed
from stilltrue.domain.errors import BadRecordError
from stilltrue.domain.instants import Instant, moment_of, shifted
from stilltrue.domain.limits import MAX_BYTES, TOO_BIG
from stilltrue.domain.memory import Selection
from stilltrue.domain.records import Result
from stilltrue.services.items.queries import NOTE, Held, Items, Place
from stilltrue.services.items.spelling import Namespace, attribute_of, fact_of, subject_of, value_of

MAX_CLAIMS = 100
"""A value that is put or renewed more often than this goes on as a new memory, so that neither grows slower."""
SLACK = 1.01
"""A renewal runs a little long, so that the reads just after it need not write."""
MAX_TTL = 100 * 365 * 24 * 60


class Put(NamedTuple):
    """A value for a key or, with none, its deletion. `ttl` is in minutes."""

    namespace: Namespace
    key: str
    value: Mapping[str, Any] | None
    paths: Literal[False] | list[str] | None
    """The parts of the value that a search reads."""
    ttl: float | None


class RefusedWriteError(BadRecordError):
    """A put or a delete that did not take effect. The item is as it was."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        if self.result.status == "quarantined":
            return (
                f"the value waits in review item {self.result.review}, and the item is as it was: {self.result.reason}"
            )
        return f"the write was {self.result.status}, and the item is as it was: {self.result.reason}"


def is_due(held: Held, now: Instant) -> bool:
    """Whether a read now would put off the item's end."""
    return bool(held.ttl and held.until and held.until < shifted(now, timedelta(minutes=held.ttl)))


@dataclass(frozen=True)
class Changes:
    """Makes one transaction's deliveries. The unit of work is open, so `items` cannot change under them."""

    selection: Selection
    items: Items
    now: Instant
    agent: str | None
    source: str

    def of(self, puts: Mapping[Place, Put], read: Sequence[Place]) -> tuple[list[Delivery], list[Delivery]]:
        """What has to be done beside the `puts`, such as renewing what was `read`; and the `puts` themselves."""
        current = self.items.at([*puts, *read])
        renewals = [self._renewal(held) for place in read if (held := current.get(place)) and is_due(held, self.now)]
        changes = [change for place, op in puts.items() if (change := self._change(op, current.get(place)))]
        # A delete also ends the puts that wait in quarantine, or releasing one would bring the item back.
        ends = [
            self._end(put) for place, op in puts.items() if op.value is None for put in self.items.in_quarantine(place)
        ]
        return [*renewals, *ends], changes

    def _end(self, memory: str) -> Delivery:
        return self._delivery({"type": "expired", "target": memory, "reason": "deleted"})

    def _change(self, op: Put, old: Held | None) -> Delivery | None:
        if op.value is None:
            return self._end(old.memory) if old else None
        try:
            _check(op)
            if len(fact := fact_of(op.value)) > MAX_BYTES:
                raise BadRecordError(TOO_BIG)
        except BadRecordError as error:
            return self._delivery(None, problem=str(error))
        return self._claim(
            op, fact, old, same=old is not None and (old.fact, old.ttl, old.index) == (fact, op.ttl, op.paths)
        )

    def _renewal(self, held: Held) -> Delivery:
        return self._claim(
            Put(held.namespace, held.key, None, held.index, held.ttl), held.fact, held, same=True, renewing=True
        )

    def _claim(self, op: Put, fact: str, old: Held | None, *, same: bool, renewing: bool = False) -> Delivery:
        note: dict[str, Any] = {"namespace": list(op.namespace), "key": op.key, "ttl": op.ttl, "index": op.paths}
        if old:
            note |= {"created_at": old.created_at, "updated_at": old.updated_at if renewing else None}
        fields = {
            "scope": self.selection.scope,
            "subject": subject_of(op.namespace),
            "attribute": attribute_of(op.key),
            "fact": fact,
            "kind": "fact",
            "expires_at": op.ttl and shifted(self.now, timedelta(minutes=op.ttl * (SLACK if renewing else 1))),
            "reason": "read, which renews its timer" if renewing else None,
            "metadata": {NOTE: {name: value for name, value in note.items() if value is not None}},
        }
        restates = old.memory if same and old and old.claims < MAX_CLAIMS else None
        return self._delivery(
            fields, keyed=Keyed(self.items.slot(op.namespace, op.key), value_of(fact), same, restates)
        )

    def _delivery(self, fields: dict[str, Any] | None, **more: Any) -> Delivery:
        body = fields and {**fields, "agent": self.agent, "source": self.source}
        return Delivery(body, NOTE, moment_of(self.now), self.selection.tenant, grant=self.selection.grant, **more)


def _check(op: Put) -> None:
    if not op.namespace:
        raise BadRecordError("a namespace needs at least one label")
    ttl: object = op.ttl
    if ttl is not None and not (isinstance(ttl, int | float) and math.isfinite(ttl) and 0 < ttl <= MAX_TTL):
        raise BadRecordError("`ttl` must be a number of minutes above zero and within 100 years, or None for no end")
    index: object = op.paths
    if index not in (None, False) and not (isinstance(index, list) and all(isinstance(path, str) for path in index)):
        raise BadRecordError("`index` must be a list of paths, False or None")
