"""An event-sourced memory ledger for AI agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stilltrue.api.async_ledger import AsyncLedger
    from stilltrue.api.ledger import Ledger
    from stilltrue.domain.errors import ForbiddenError, NotFoundError, StilltrueError, UnavailableError
    from stilltrue.domain.grants import Grant
    from stilltrue.domain.memory import Memory
    from stilltrue.domain.records import Result
    from stilltrue.infra.settings import Settings
    from stilltrue.projections.base import Projection
    from stilltrue.publisher import AsyncPublisher, Publisher

__all__ = [
    "AsyncLedger",
    "AsyncPublisher",
    "ForbiddenError",
    "Grant",
    "Ledger",
    "Memory",
    "NotFoundError",
    "Projection",
    "Publisher",
    "Result",
    "Settings",
    "StilltrueError",
    "UnavailableError",
]

# Loaded on first use, so that a publisher imports no database and a reader no Kafka.
_HOMES = {
    "AsyncLedger": "api.async_ledger",
    "AsyncPublisher": "publisher",
    "Grant": "domain.grants",
    "Ledger": "api.ledger",
    "Memory": "domain.memory",
    "Projection": "projections.base",
    "Publisher": "publisher",
    "Result": "domain.records",
    "Settings": "infra.settings",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'stilltrue' has no attribute {name!r}")
    return getattr(import_module(f"stilltrue.{_HOMES.get(name, 'domain.errors')}"), name)
