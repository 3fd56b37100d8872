"""How far the ledger has read, kept in step with the database and checked against the brokers."""

import logging
import math
import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Protocol

from stilltrue.consumers.kafka.cluster import Cluster, Extent, Partition
from stilltrue.consumers.kafka.gaps import Gap, GapError, find_gaps, out_of_reach
from stilltrue.consumers.kafka.lessons import Show
from stilltrue.consumers.kafka.messages import coordinates
from stilltrue.consumers.pipeline.delivery import Advance, Delivery
from stilltrue.domain.records import Result
from stilltrue.infra.db.offsets import Mark, Offset

log = logging.getLogger(__name__)

_NO_MARK = Mark(-1, -1)


class Sink(Protocol):
    """What the consumer needs from the ingest path."""

    def consumer_group(self) -> str: ...
    def submit(self, deliveries: Sequence[Delivery], advances: Sequence[Advance] = ()) -> list[Result]: ...
    @property
    def show(self) -> Show: ...

    def offsets(self) -> dict[Partition, Offset]: ...
    def reset_offsets(self, topic: str) -> None: ...
    def note_lag(self, by_topic: Mapping[str, int]) -> None: ...


class Progress:
    def __init__(self, sink: Sink, accept_gaps: Collection[str]) -> None:
        self._sink = sink
        self._accept_gaps = accept_gaps
        self.extents: dict[Partition, Extent] = {}
        self.offsets: dict[Partition, int] = {}
        """The ledger's next offset in each partition, whoever reads it, as last seen."""
        self.leaderless: set[Partition] = set()
        """These are left out until they have a leader again."""
        self._marks: dict[Partition, Mark] = {}
        self._reported: tuple[Counter[str], float] = (Counter(), -math.inf)

    @property
    def lag(self) -> dict[Partition, int]:
        return {key: max(extent.end - self.offsets[key], 0) for key, extent in self.extents.items()}

    def refresh(self, cluster: Cluster, topics: Collection[str]) -> None:
        """Read both sides again. Raises GapError where they no longer meet."""
        stored = self._sink.offsets()
        leaders = cluster.leaders(topics)
        extents = cluster.extents(leaders)
        for key in sorted(leaders.keys() - extents.keys() - self.leaderless):
            log.warning("Partition %d of topic %s has no leader: reading the others meanwhile", key[1], key[0])
        self.leaderless = leaders.keys() - extents.keys()
        self._marks = {key: offset.last for key, offset in stored.items() if offset.last}
        gaps = list(find_gaps(cluster, stored, extents))
        if refused := [gap for gap in gaps if gap.partition[0] not in self._accept_gaps]:
            raise GapError(refused)
        recreated = {gap.partition[0] for gap in gaps if gap.resume_at is None}
        for topic in recreated:
            self._sink.reset_offsets(topic)
        before = {key: stored[key].next_offset for key in extents if key in stored and key[0] not in recreated}
        # A partition's start is stored at first sight, even if it is empty: otherwise nothing would show
        # that its first messages came and went while no consumer ran.
        after = {key: before.get(key, extent.begin) for key, extent in extents.items()}
        after |= {gap.partition: gap.resume_at for gap in gaps if gap.resume_at is not None}
        self.extents, self.offsets = extents, after
        if after != before:
            notes = _notes("a gap was accepted", gaps)
            new = {key: extent for key, extent in extents.items() if key not in before}
            notes += _notes("not all could be read", out_of_reach(cluster, new))
            self.store(notes, before, after, {gap.partition: _NO_MARK for gap in gaps})
        self._accept_gaps = ()

    def report(self) -> None:
        """Tell the ledger of the lag: every few seconds while it changes, and seldom while it does not."""
        lag = Counter[str]()
        for (topic, _), behind in self.lag.items():
            lag[topic] += behind
        last, at = self._reported
        if time.monotonic() - at > (30 if lag == last else 3 if lag.total() else 0):
            self._sink.note_lag(lag)
            self._reported = (lag, time.monotonic())

    def has_new_leader(self, marks: Mapping[Partition, Mark]) -> bool:
        """Whether these messages may stand where others that were read once stood."""
        return any(self._marks.get(key, mark).leader_epoch != mark.leader_epoch for key, mark in marks.items())

    def store(
        self,
        deliveries: Sequence[Delivery],
        before: Mapping[Partition, int],
        after: Mapping[Partition, int],
        marks: Mapping[Partition, Mark],
    ) -> list[Result]:
        """Store the deliveries and move the offsets, together or not at all."""
        advances = [
            Advance(key[0], self.extents[key].topic_id, key[1], before.get(key), offset, marks.get(key))
            for key, offset in sorted(after.items())
            if before.get(key) != offset
        ]
        results = self._sink.submit(deliveries, advances)
        self.offsets |= after
        self._marks |= marks
        return results


def _notes(what: str, gaps: Iterable[Gap]) -> list[Delivery]:
    """A gap stays on record among the rejects."""
    notes = []
    for cause, gap in {gap.cause: gap for gap in gaps}.items():
        log.warning("Going on past a gap: %s", cause)
        notes.append(Delivery(origin=coordinates(*gap.partition, gap.offset), problem=f"{what}: {cause}"))
    return notes
