"""What agents were shown, and how recall scored."""

from stilltrue.domain.events.base import Event
from stilltrue.domain.instants import Instant


class Served(Event):
    """A thread was shown memories, as they stood at these clocks. The content names the `thread` and the `agent`."""

    name = "served"

    thread: str
    """The thread's keyed hash."""
    valid_at: Instant
    known_at: Instant
    ids: tuple[str, ...] = ()
    disputed: tuple[str, ...] = ()


class Asked(Event):
    """The content has the `question` or the `task` of the `serving` at that position.

    It stands apart so that erasing what was served takes the question, and leaves who was served.
    """

    name = "asked"

    serving: int


class Audited(Event):
    """The recall test was run. The content maps `agents` to the questions that each passed and was asked."""

    name = "audited"

    passed: int
    asked: int
