"""The review queue's comings and goings."""

from stilltrue.domain.events.base import Event


class Flagged(Event):
    """Records joined a review item, which opens it if it was not open."""

    name = "flagged"

    item: str
    reason: str
    ids: tuple[str, ...]


class Cleared(Event):
    """Records left a review item, because what was in doubt no longer stands."""

    name = "cleared"

    item: str
    ids: tuple[str, ...]


class Settled(Event):
    """A person closed a review item. The content says who (`by`) and why (`reason`)."""

    name = "settled"

    item: str
    verdict: str
    ids: tuple[str, ...]
    kept: str | None = None


class Reopened(Event):
    """A person took back the verdict at the position `settled`. The content has `by` and `reason`."""

    name = "reopened"

    item: str
    settled: int
