"""Puts, deletes and renewed timers, as records on the ingest path."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from langgraph.store.base import PutOp

from stilltrue.api.bootstrap import Parts
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.validation import SECRET, Admitted, Refused, admit
from stilltrue.domain.claims import Ruling
from stilltrue.domain.errors import BadRecordError
from stilltrue.domain.instants import Instant, moment_of, shifted
from stilltrue.domain.limits import MAX_BYTES, TOO_BIG
from stilltrue.domain.memory import Selection
from stilltrue.domain.records import Result
from stilltrue.integrations.langgraph.items import NOTE, Held, Items, Place
from stilltrue.integrations.langgraph.spelling import attribute_of, fact_of, subject_of, value_of

MAX_CLAIMS = 100
"""A value that is put or renewed more often than this goes on as a new memory, so that neither grows slower."""
SLACK = 1.01
"""A renewal runs a little long, so that the reads just after it need not write."""
MAX_TTL = 100 * 365 * 24 * 60
_BY = "its key"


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
class Writing:
    """One transaction's writes. The unit of work is open, so `items` cannot change under them."""

    parts: Parts
    selection: Selection
    items: Items
    now: Instant
    agent: str | None
    source: str

    def apply(self, puts: Mapping[Place, PutOp], read: Sequence[Place]) -> list[Result]:
        """Renew what was `read`, carry out `puts`, and return the results of those."""
        current = self.items.at([*puts, *read])
        renewals = [self._renewal(held) for place in read if (held := current.get(place)) and is_due(held, self.now)]
        changes = [change for place, op in puts.items() if (change := self._change(op, current.get(place)))]
        # A delete also ends the puts that wait in quarantine, or releasing one would bring the item back.
        ends = [
            self._end(put) for place, op in puts.items() if op.value is None for put in self.items.in_quarantine(place)
        ]
        return self.parts.ingest.store([*renewals, *ends, *changes])[len(renewals) + len(ends) :]

    def _end(self, memory: str) -> Admitted | Refused:
        return self._admit({"type": "expired", "target": memory, "reason": "deleted"})

    def _change(self, op: PutOp, old: Held | None) -> Admitted | Refused | None:
        if op.value is None:
            return self._end(old.memory) if old else None
        try:
            _check(op)
            fact = fact_of(op.value)
            if len(fact) > MAX_BYTES:
                raise BadRecordError(TOO_BIG)
            # As fields, a value shows the screen what its JSON hides: line breaks, and which name is over which number.
            fields = {"the value": value_of(fact)}
            if finding := self.parts.screen.secret(fields):
                raise BadRecordError(f"{SECRET}: the value holds {finding.label}")
        except BadRecordError as error:
            return self._admit(None, str(error))
        same = old is not None and (old.fact, old.ttl, old.index) == (fact, op.ttl, op.index)
        one = self._claim(op, fact, old, same=same)
        if isinstance(one, Admitted) and not same and (finding := self.parts.screen.doubt(fields)):
            one.held = f"the value holds personal or confidential matter: {finding.label}"
        return one

    def _renewal(self, held: Held) -> Admitted | Refused:
        op = PutOp(held.namespace, held.key, None, held.index, held.ttl)
        return self._claim(op, held.fact, held, same=True, renewing=True)

    def _claim(
        self, op: PutOp, fact: str, old: Held | None, *, same: bool, renewing: bool = False
    ) -> Admitted | Refused:
        note: dict[str, Any] = {"namespace": list(op.namespace), "key": op.key, "ttl": op.ttl, "index": op.index}
        if old:
            note |= {"created_at": old.created_at, "updated_at": old.updated_at if renewing else None}
        one = self._admit(
            {
                "scope": self.selection.scope,
                "subject": subject_of(op.namespace),
                "attribute": attribute_of(op.key),
                "fact": fact,
                "kind": "fact",
                "expires_at": op.ttl and shifted(self.now, timedelta(minutes=op.ttl * (SLACK if renewing else 1))),
                "reason": "read, which renews its timer" if renewing else None,
                "metadata": {NOTE: {name: value for name, value in note.items() if value is not None}},
            }
        )
        if isinstance(one, Admitted):
            # The ledger folds the case of attributes and facts. A ruling names the slot and what counts as the same.
            one.content["ruling"] = Ruling(
                outcome="new", by=_BY, slot=self.items.slot(op.namespace, op.key), gist=one.id
            )
            if same and old:
                # It is being served, so it has passed the screen or a person has released it.
                one.held = None
                if old.claims < MAX_CLAIMS:
                    one.content["ruling"] = Ruling(outcome="restate", by=_BY, target=old.memory)
        return one

    def _admit(self, fields: dict[str, Any] | None, problem: str | None = None) -> Admitted | Refused:
        body = fields and {**fields, "agent": self.agent, "source": self.source}
        tenant, grant = self.selection.tenant, self.selection.grant
        return admit(Delivery(body, NOTE, moment_of(self.now), tenant, problem, grant=grant), self.parts.screen)


def _check(op: PutOp) -> None:
    if not op.namespace:
        raise BadRecordError("a namespace needs at least one label")
    ttl: object = op.ttl
    if ttl is not None and not (isinstance(ttl, int | float) and math.isfinite(ttl) and 0 < ttl <= MAX_TTL):
        raise BadRecordError("`ttl` must be a number of minutes above zero and within 100 years, or None for no end")
    index: object = op.index
    if index not in (None, False) and not (isinstance(index, list) and all(isinstance(path, str) for path in index)):
        raise BadRecordError("`index` must be a list of paths, False or None")
