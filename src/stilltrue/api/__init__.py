"""`Ledger`, and a module of operations for each thing that it does. Each loads when it is first used."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stilltrue.api import (
        audit,
        changes,
        conversation,
        erasure,
        governance,
        investigation,
        items,
        keys,
        lineage,
        log,
        projections,
        proving,
        queries,
        recall,
        records,
        review,
        tickets,
        transfer,
        undo,
        upkeep,
        what_if,
    )

__all__ = [
    "audit",
    "changes",
    "conversation",
    "erasure",
    "governance",
    "investigation",
    "items",
    "keys",
    "lineage",
    "log",
    "projections",
    "proving",
    "queries",
    "recall",
    "records",
    "review",
    "tickets",
    "transfer",
    "undo",
    "upkeep",
    "what_if",
]


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
