"""What all events share."""

from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, SkipValidation

from stilltrue.domain.instants import Instant

EVENT_TYPES: dict[str, type["Event"]] = {}
WHOLE_LEDGER = ""
"""The tenant of an event that concerns all of them. No tenant has an empty name."""


class Event(BaseModel):
    """Something that happened, at one position of the log.

    Only `content` may hold text or names. It is stored apart, and is None once erased or purged.
    """

    model_config = ConfigDict(frozen=True, defer_build=True)

    name: ClassVar[str]
    version: ClassVar[int] = 1
    indexed: ClassVar[bool] = False
    """Whether the events of this type can be looked up without reading their tenant's others."""

    position: int
    tenant: str
    recorded_at: Instant
    concerns: tuple[str, ...] = ()
    """Record ids and keyed subjects: erasing any of them erases this event's content."""
    content: SkipValidation[Any] = None

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" in vars(cls):
            EVENT_TYPES[cls.name] = cls

    @classmethod
    def upcast(cls, state: dict[str, Any], version: int) -> dict[str, Any]:
        """The stored state of `version`, as `version + 1` has it. A class that raises its version overrides this."""
        raise NotImplementedError(f"{cls.name} has no version after {version}")

    def as_dict(self) -> dict[str, Any]:
        """The event as plain values, for showing. The stored bytes are the mapper's business."""
        return {"position": self.position, "event": self.name, **{k: _plain(v) for k, v in vars(self).items()}}

    @property
    def originator_id(self) -> str:
        return self.tenant

    @property
    def originator_version(self) -> int:
        return self.position


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {name: _plain(part) for name, part in value._asdict().items() if part}
    return [_plain(part) for part in value] if isinstance(value, tuple) else value
