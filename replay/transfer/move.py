"""One tenant's events as the whole log of a new ledger, under a link that the old ledger signs."""

import secrets
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import orjson
from sqlalchemy import Connection

from stilltrue.domain.events.base import WHOLE_LEDGER
from stilltrue.domain.events.custody import KeyRotated, Moved
from stilltrue.domain.events.governance import PolicySet
from stilltrue.domain.events.upkeep import ClockReset
from stilltrue.domain.instants import Instant
from stilltrue.infra.eventstore.encoding import topic_of
from stilltrue.infra.eventstore.frontier import Frontier, leaf_hash
from stilltrue.infra.eventstore.mapper import EventMapper, LoggedEvent, OrjsonTranscoder
from stilltrue.projections.governance import indexed_events
from stilltrue.replay.proofs.notes import MOVED_TO, Checkpoint, SigningKey, moved_to, origin_of
from stilltrue.replay.transfer.export_file import Header
from stilltrue.replay.transfer.extracts import Lines, bookkeeping, checked_pages, event_line, header_of
from stilltrue.replay.verify.stored import OnProgress, unwatched

POSITIONS = ("position", "replaces", "undoes", "settled", "serving", "placed", "arrival")
"""The fields, at any depth of an event, that hold a position."""
LISTS_OF_POSITIONS = ("positions", "read", "servings", "remarks")
_NESTED = ("record", "claim", "touched")
_SHARED = (topic_of(PolicySet), topic_of(ClockReset))
"""Of the events about the whole ledger, those that bear on a tenant."""


@dataclass(frozen=True)
class Move:
    """Only positions change. Ids, both clocks, content and keyed hashes stay, so the blinding key goes along."""

    tenant: str
    key: SigningKey
    now: Instant

    def pages(self, connection: Connection, progress: OnProgress) -> Iterator[Lines]:
        header_of(connection, self.tenant)
        old, ledger, tree, last = header_of(connection, None), secrets.token_hex(8), Frontier(), b"{}"
        # The first line has the new root hash, so the log is read twice.
        for page in self._renumbered(connection, old, tree, unwatched):
            last = page[-1].state if page else last
        line = f"{MOVED_TO} {moved_to(origin_of(ledger), tree.size, tree.root())}"
        note = Checkpoint.sign(self.key, origin_of(old.ledger), old.position, bytes.fromhex(old.root), line).note
        rotations = tuple(event.note for event in indexed_events(connection, WHOLE_LEDGER, KeyRotated))
        at, when = tree.size + 1, max(self.now, orjson.loads(last)["recorded_at"])
        link = EventMapper(OrjsonTranscoder()).to_stored_event(
            Moved(position=at, tenant=WHOLE_LEDGER, recorded_at=when, note=note, rotations=rotations)
        )
        node = tree.append(leaf_hash(link.state))
        yield [old.model_dump() | {"ledger": ledger, "position": at, "root": tree.root().hex()}]
        for page in self._renumbered(connection, old, Frontier(), progress):
            yield list(map(event_line, page))
        yield [event_line(LoggedEvent(WHOLE_LEDGER, at, link.topic, link.state, at, node, None, None))]
        yield bookkeeping(connection, self.tenant, offsets=True)

    def _renumbered(
        self, connection: Connection, old: Header, tree: Frontier, progress: OnProgress
    ) -> Iterator[Sequence[LoggedEvent]]:
        kept = array("q")
        for page in checked_pages(connection, old, progress):
            moved = []
            for row in page:
                if row.originator_id == self.tenant or (row.originator_id == WHOLE_LEDGER and row.topic in _SHARED):
                    kept.append(row.id)
                    state = orjson.dumps(renumbered(orjson.loads(row.state), partial(bisect_right, kept)))
                    at, node = len(kept), tree.append(leaf_hash(state))
                    moved.append(replace(row, id=at, originator_version=at, state=state, node=node))
            yield moved


def renumbered(state: dict[str, Any], new: Callable[[int], int]) -> dict[str, Any]:
    for name, value in state.items():
        if name in POSITIONS:
            state[name] = new(value)
        elif name in LISTS_OF_POSITIONS:
            state[name] = list(map(new, value))
        elif name == "rank":
            value[1] = new(value[1])
        elif name in _NESTED or name == "placements":
            for part in value if name == "placements" else [value]:
                renumbered(part, new)
    return state
