"""What a record did to the timeline."""

from typing import Any

from pydantic import SkipValidation

from stilltrue.domain.claims import Claim, Content, Fields, Header, Placement, fields_of
from stilltrue.domain.events.base import Event
from stilltrue.domain.reasons import Reason

_FIRST_REASONS = {
    "an exception needs a boundary": "no_boundary",
    "an exception may not be promoted to a rule": "precedent",
    "with what it inherits from its target, it holds a secret": "secret_inherited",
    "it reads like a one-off, and has no boundary": "one_off",
}


class Placed(Event):
    """Carries the new placement of every record that moved. Projections apply these and decide nothing."""

    placements: tuple[Placement, ...] = ()


class Realigned(Placed):
    """Records were placed anew because another lost its content."""

    name = "realigned"


class Change(Placed):
    """A record, and its effect."""

    record: Header
    claim: Claim | None = None
    replaces: int | None = None
    """The record's previous event, when a later arrival or a ruling changed what the record amounts to."""
    content: SkipValidation[Content | None] = None

    @property
    def fields(self) -> Fields:
        """Scope, subject, fact and the rest, inherited ones included. Empty once erased or purged."""
        return {} if self.content is None else fields_of(self.content)


class Asserted(Change):
    """A claim that closed nothing."""

    name = "asserted"


class Superseded(Change):
    """A claim that closed another memory, by position or by a link."""

    name = "superseded"


class Corrected(Change):
    """A memory was never true."""

    name = "corrected"


class Expired(Change):
    """A memory was given an end."""

    name = "expired"


class Promoted(Change):
    """A memory was made a rule."""

    name = "promoted"


class Observed(Change):
    """A thread reached a boundary."""

    name = "observed"


class Deferred(Change):
    """A change is kept until its target arrives."""

    name = "deferred"


class Quarantined(Change):
    """A record is kept, without effect, until a person releases it."""

    name = "quarantined"
    version = 2

    @classmethod
    def upcast(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        """Version 1 gave the reason as a sentence."""
        sentence = state["record"]["held"]
        field, personal, label = sentence.partition(" holds personal or confidential matter: ")
        held = Reason("personal", field.strip("`"), label) if personal else Reason(_FIRST_REASONS[sentence])
        return state | {"record": state["record"] | {"held": held}}


class Reverted(Change):
    """A record counts as never sent."""

    name = "reverted"


class Undone(Event):
    """A person reverted the records `ids` or, with `undoes`, restored them. The content has `by` and `reason`."""

    name = "undone"

    ids: tuple[str, ...]
    undoes: int | None = None
    """The position of the revert that is taken back."""


class Rejected(Event):
    """A delivery was refused. The content holds its `origin`, its `id`, the `code` and the `reason`, and no payload."""

    name = "rejected"
