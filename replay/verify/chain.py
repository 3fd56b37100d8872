"""Checking a log from its first event on: the tree, each event's columns, and its content."""

from array import array
from collections.abc import Collection, Iterable
from hashlib import sha256
from typing import Any

import orjson
from sqlalchemy import Connection, select

from stilltrue.domain.events import Event
from stilltrue.domain.events.custody import KeyRotated, Moved, Restored
from stilltrue.domain.events.upkeep import ClockReset
from stilltrue.domain.instants import DAWN
from stilltrue.infra.db.schema import contents
from stilltrue.infra.eventstore.encoding import UnreadableEventError, decode, topic_of
from stilltrue.infra.eventstore.frontier import Frontier, leaf_hash
from stilltrue.infra.eventstore.head import Head, read_head
from stilltrue.infra.eventstore.mapper import LoggedEvent
from stilltrue.replay.verify.report import DamagedError, Findings, Problem
from stilltrue.replay.verify.stored import REMOVAL_TOPICS

_REMOVALS = tuple(topic.rstrip("0123456789") for topic in REMOVAL_TOPICS)
_CUSTODY = frozenset({topic_of(Restored), topic_of(KeyRotated), topic_of(Moved)})


class Chain:
    """Bad content is added to `findings`. A break in the log raises `DamagedError`, as all after it is in doubt."""

    def __init__(
        self, findings: Findings | None = None, sizes: Collection[int] = (), start: Frontier | None = None
    ) -> None:
        """`start` is the tree of the events before the first that will be added."""
        self.findings = findings or Findings()
        self.tree = start or Frontier()
        self.base = self.tree.size
        self.recorded_at = DAWN
        self.roots = {self.base: self.tree.root()}
        """The root hash at each of `sizes` that the log has reached."""
        self.began_at: int | None = None
        """The head at the start, if the log is read from many snapshots: what is removed later may be seen."""
        self.custody: list[Event] = []
        """The restores, rotations and moves that it has met."""
        self.sizes = frozenset(sizes)
        self._tenants: dict[str, int] = {}
        # For each position, its tenant's number: negative while its content is missing, zero if it should have none.
        self._content = array("i", [0])

    def add(self, page: Iterable[LoggedEvent]) -> None:
        tree, tenants, content = self.tree, self._tenants, self._content
        for one in page:
            position, stream, topic, state, salt, body = (
                one.id,
                str(one.originator_id),
                one.topic,
                one.state,
                one.salt,
                one.body,
            )
            expected = tree.size + 1
            if position != expected:
                raise _broken(expected, f"the event is missing, or out of order: position {position} is in its place")
            if topic in _CUSTODY:
                self.roots[tree.size] = tree.root()
            if not isinstance(state, bytes) or tree.append(leaf_hash(state)) != one.node:
                raise _broken(position, "the event does not match its hash: it was edited, moved or inserted")
            if position in self.sizes:
                self.roots[position] = tree.root()
            try:
                fields = orjson.loads(state)
                if (fields["position"], fields["tenant"], fields["topic"]) != (position, stream, topic):
                    raise _broken(position, "the event names another position, tenant or topic than its row")
                if one.originator_version != position:
                    raise _broken(position, "the event's version in its stream is not its position")
                if fields["recorded_at"] < self.recorded_at:
                    if topic != topic_of(ClockReset):
                        raise _broken(position, "the event is recorded earlier than the one before it")
                    self.findings.unproven.append(
                        f"The clock was reset at position {position}, from {self.recorded_at}. When the events "
                        f"before it that are dated after {fields['recorded_at']} were really recorded is not shown."
                    )
                self.recorded_at = fields["recorded_at"]
                tenant = tenants.get(stream) or tenants.setdefault(stream, len(tenants) + 1)
                if topic.startswith(_REMOVALS):
                    self._remove(position, tenant, fields.get("positions", ()))
                elif topic in _CUSTODY:
                    self.custody.append(decode(state, None))
            except (ValueError, KeyError, TypeError, AttributeError, UnreadableEventError):
                raise _broken(position, "the stored bytes are not an event") from None
            wanted = fields.get("content_hash")
            content.append(0 if wanted is None else -tenant if body is None else tenant)
            if body is not None and not (isinstance(salt, bytes) and sha256(salt + body).hexdigest() == wanted):
                self._bad(position, "the content does not match the hash in its event: it was edited")

    def skip(self, hashed_leaf: bytes) -> None:
        """Pass an event of which only the hash is known."""
        self.tree.append(hashed_leaf)
        self._content.append(0)
        if self.tree.size in self.sizes:
            self.roots[self.tree.size] = self.tree.root()

    def excuse(self) -> None:
        """The last event's content was left out on purpose."""
        self._content[-1] = 0

    def end(self, size: int) -> None:
        """The log is over, and should have had `size` events."""
        if self.tree.size < size:
            raise _broken(self.tree.size + 1, f"the log ends before this, and its head says {size}: the tail was cut")
        if self.tree.size > size:
            raise _broken(max(size, 0) + 1, f"the event lies beyond the head, which says {size}: it was inserted")
        if min(self._content) < 0:
            for position, tenant in enumerate(self._content, self.base):
                if tenant < 0:
                    self._bad(position, "the content is gone, and no erasure or purge accounts for it")

    def end_of_ledger(self, connection: Connection) -> Head:
        """`end`, against a database's head row, and with a look for content beyond the log."""
        head = read_head(connection)
        self.end(head.position)
        if head.frontier != bytes(self.tree):
            self.findings.add(Problem("head", "its hashes are not those of the log"))
        if head.recorded_at != self.recorded_at:
            self.findings.add(Problem("head", "its recorded time is not that of the last event"))
        at = contents.c.position
        for position in connection.scalars(select(at).where((at < 1) | (at > head.position)).order_by(at)):
            self._bad(position, "the content belongs to no event")
        return head

    def insist(self) -> None:
        """Raise the first problem, if there is one."""
        if self.findings.problems:
            raise DamagedError(self.findings.in_order()[0])

    def _remove(self, at: int, tenant: int, positions: Any) -> None:
        for position in sorted(positions):
            if 0 < position <= self.base:
                continue
            if not 0 < position < at or abs(self._content[position - self.base]) not in (0, tenant):
                raise _broken(at, "the removal lists a position that is not an earlier one of its tenant")
            if self._content[position - self.base] > 0 and (self.began_at is None or at <= self.began_at):
                self._bad(position, "the content was erased or purged, and is still there")
            self._content[position - self.base] = 0

    def _bad(self, position: int, message: str) -> None:
        self.findings.add(Problem("content", message, position))


def _broken(position: int, message: str) -> DamagedError:
    return DamagedError(Problem("log", message, position))
