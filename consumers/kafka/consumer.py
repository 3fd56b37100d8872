"""The consumer's loop: poll, store with the offsets, and start afresh from the database after any fault."""

import logging
import random
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import closing

from kafka import errors

from stilltrue.consumers.kafka.cluster import Cluster, Partition
from stilltrue.consumers.kafka.member import Member
from stilltrue.consumers.kafka.messages import Messages
from stilltrue.consumers.kafka.progress import Progress, Sink
from stilltrue.consumers.kafka.subscription import Subscription
from stilltrue.domain.errors import NotFoundError, StilltrueError, UnavailableError
from stilltrue.domain.records import Result
from stilltrue.infra.db.offsets import Mark, StaleOffsetError
from stilltrue.infra.kafka import KafkaSettings, explain
from stilltrue.infra.settings.mappings import TopicMapping

log = logging.getLogger(__name__)

REFRESH_SECONDS = 1.0
FIRST_PAUSE, LONGEST_PAUSE = 0.25, 15.0

OnBatch = Callable[[Sequence[Result], Mapping[Partition, int]], None]
"""Called with each batch's results and every partition's lag; with no results about once a second."""


class Consumer:
    """Stores each committed message of a subscription once. `stop` may be called from a signal handler or a thread."""

    def __init__(
        self,
        sink: Sink,
        settings: KafkaSettings,
        subscription: Subscription,
        *,
        group: str | None = None,
        accept_gaps: Collection[str] = (),
        mappings: Sequence[TopicMapping] = (),
        on_batch: OnBatch | None = None,
    ) -> None:
        self.group = group or sink.consumer_group()
        self._settings = settings
        self._subscription = subscription
        self._messages = Messages(subscription, settings, mappings, sink.show)
        self._progress = Progress(sink, accept_gaps)
        self._on_batch = on_batch or (lambda results, lag: None)
        self.stopped = False
        self._until_idle = False
        self._goal: dict[Partition, int] | None = None
        self._absent: set[str] = set()
        self._pause = FIRST_PAUSE
        self._moved_at = 0.0

    def stop(self) -> None:
        """Finish the batch in hand, leave the group and let `run` return."""
        self.stopped = True

    def run(self, *, until_idle: bool = False) -> None:
        """Consume until stopped or, with `until_idle`, until the ledger holds all that was readable at the start."""
        self._until_idle, self._goal = until_idle, None
        while not self._done:
            try:
                self._connect_and_consume()
            except StaleOffsetError:
                continue  # another consumer was first to store where a partition starts
            except UnavailableError as error:
                if until_idle and (self._goal is None or self._stalled):
                    raise
                log.warning("%s. Trying again in up to %.2g s", error, self._pause)
                self._sleep(self._pause * random.uniform(0.5, 1))
                self._pause = min(self._pause * 2, LONGEST_PAUSE)
        if until_idle and not self.stopped and self._progress.leaderless:
            names = ", ".join(f"{topic}[{number}]" for topic, number in sorted(self._progress.leaderless))
            raise UnavailableError(f"all is stored but {names}, with no leader: bring a replica back, and run it again")

    @property
    def _done(self) -> bool:
        if self.stopped or self._goal is None:
            return self.stopped
        return all(self._progress.offsets.get(key, -1) >= offset for key, offset in self._goal.items())

    @property
    def _stalled(self) -> bool:
        return time.monotonic() - self._moved_at > 6 * max(self._settings.timeout, self._settings.session_timeout)

    def _connect_and_consume(self) -> None:
        try:
            with closing(Cluster(self._settings)) as cluster:
                self._refresh(cluster)
                while not self._done and not self._progress.extents:
                    self._sleep(REFRESH_SECONDS)
                    self._refresh(cluster)
                if not self._done:
                    topics = {topic for topic, _ in self._progress.extents}
                    with closing(Member(self._settings, self.group, topics)) as member:
                        self._consume(cluster, member)
                        member.report(self._progress.offsets, wait=True)
                        self._progress.report()
        except (errors.OffsetOutOfRangeError, errors.NoOffsetForPartitionError) as error:
            raise UnavailableError(f"Kafka could not serve the next offset ({error})") from None
        except errors.KafkaError as error:
            raise explain(error, self._settings) from None

    def _consume(self, cluster: Cluster, member: Member) -> None:
        """Returns when done, or when there are other partitions than those that the member joined for."""
        partitions = set(self._progress.extents)
        own: dict[Partition, int] = {}
        refreshed_at = time.monotonic()
        while not self._done:
            if member.needs_placing or time.monotonic() - refreshed_at > REFRESH_SECONDS:
                self._refresh(cluster)
                refreshed_at = time.monotonic()
                if self._progress.extents.keys() != partitions:
                    return
                if member.needs_placing:
                    own = dict(self._progress.offsets)
                    member.place(own)
                if self._until_idle and self._stalled:
                    raise StilltrueError(
                        f"the ledger is behind, but nothing arrives: check whether group {self.group} "
                        "has a member that is stuck or writes to another ledger"
                    )
            try:
                self._take(cluster, member, own)
            except StaleOffsetError:
                log.info("Another consumer stored these messages first; reading on from its offsets")
                member.unplace()
            except errors.LogTruncationError:
                self._refresh(cluster)  # names the gap and the way out, if the offsets show one
                raise

    def _take(self, cluster: Cluster, member: Member, own: dict[Partition, int]) -> None:
        """Store one poll. `own` holds the offsets that the member's reading continues from."""
        messages, reached = member.poll()
        moved = {key: offset for key, offset in reached.items() if offset > own[key]}
        if not moved:
            return
        marks = {(one.topic, one.partition): Mark(one.offset, one.leader_epoch) for one in messages}
        if self._progress.has_new_leader(marks):
            self._refresh(cluster)
        # Fetches go by name, so they would run straight on into a recreated topic that has grown past the offset.
        ids = cluster.topic_ids({topic for topic, _ in moved})
        extents = self._progress.extents
        if any(key not in extents or ids.get(key) != extents[key].topic_id for key in moved):
            member.unplace()
            return
        deliveries = self._messages.deliveries(one for one in messages if one.offset >= own[one.topic, one.partition])
        results = self._progress.store(deliveries, own, moved, marks)
        own |= moved
        self._note_progress()
        member.report(moved)
        self._on_batch(results, self._progress.lag)

    def _refresh(self, cluster: Cluster) -> None:
        named, pattern = self._subscription.named, self._subscription.pattern
        before = dict(self._progress.offsets)
        self._progress.refresh(cluster, named | (cluster.matching(pattern) if pattern else set()))
        extents, leaderless = self._progress.extents, self._progress.leaderless
        absent = {f"named {topic}" for topic in named - {topic for topic, _ in [*extents, *leaderless]}}
        if not named and not extents and not leaderless:
            absent = {f"matching {pattern}"}
        for what in sorted(absent - self._absent):
            problem = f"Kafka at {self._settings.bootstrap} has no topic {what}"
            if self._until_idle:
                raise NotFoundError(f"{problem}: check the name, or publish to it first")
            log.warning("%s; waiting for one", problem)
        self._absent = absent
        if self._until_idle:
            kept = {key: end for key, end in (self._goal or {}).items() if key not in leaderless}
            self._goal = {key: extent.readable_end for key, extent in extents.items()} | kept
        lag = self._progress.lag
        if self._progress.offsets != before or not any(lag.values()):
            self._note_progress()
        self._progress.report()
        self._on_batch((), lag)

    def _note_progress(self) -> None:
        self._moved_at, self._pause = time.monotonic(), FIRST_PAUSE

    def _sleep(self, seconds: float) -> None:
        wake = time.monotonic() + seconds
        while not self.stopped and time.monotonic() < wake:
            time.sleep(0.05)
