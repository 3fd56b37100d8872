"""What consolidation and compaction did."""

from stilltrue.domain.events.base import Event
from stilltrue.domain.instants import Instant


class Consolidated(Event):
    """An extractor read a thread's turns and boundaries at the positions `read`, and wrote the records `ids`."""

    name = "consolidated"

    extractor: str
    reason: str
    """`boundary`, or `timer` when the thread's content was about to be purged."""
    read: tuple[int, ...] = ()
    ids: tuple[str, ...] = ()


class Lapsed(Event):
    """These memories have run out. It changes no date: they stopped holding when their time came."""

    name = "lapsed"

    ids: tuple[str, ...]
    reason: str


class Compacted(Event):
    """A compaction ended. It counts what was done for this tenant, and what then held outside episodes."""

    name = "compacted"

    done: dict[str, int]
    memories: int
    subjects: int


class ClockReset(Event):
    """Recorded time had run ahead to `was`, and goes back. The tenant's later-dated events count as recorded now."""

    name = "clock_reset"

    was: Instant
