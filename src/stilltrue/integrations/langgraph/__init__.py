"""A LangGraph store that keeps its items in a ledger."""

from stilltrue.integrations import require_extra

require_extra("langgraph", "the LangGraph store")

from stilltrue.integrations.langgraph.store import LedgerStore  # noqa: E402
from stilltrue.services.items.changes import RefusedWriteError  # noqa: E402

__all__ = ["LedgerStore", "RefusedWriteError"]
