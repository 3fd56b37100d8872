"""Every event that the log can hold. Importing this package registers them all."""

from stilltrue.domain.events import access, changes, custody, governance, removal, review, upkeep, usage
from stilltrue.domain.events.base import EVENT_TYPES, Event

__all__ = ["EVENT_TYPES", "Event", "access", "changes", "custody", "governance", "removal", "review", "upkeep", "usage"]
