"""Policies and legal holds."""

from typing import Any

from stilltrue.domain.events.base import Event


class PolicySet(Event):
    """These `terms` hold from here on, over earlier ones. The content says who (`by`) and why (`reason`)."""

    name = "policy_set"
    indexed = True

    terms: dict[str, Any]


class HoldPlaced(Event):
    """A hold began. The content has its `name`, the `subject` or `thread` if any, `by` and `reason`."""

    name = "hold_placed"
    indexed = True


class HoldReleased(Event):
    """The hold that was `placed` at this position ended. The content has `by` and `reason`."""

    name = "hold_released"
    indexed = True

    placed: int
