"""Search. It adds nothing to a write: vectors and indexes are disposable, and catch up when they are needed."""

from stilltrue.projections.search.vectors import discard

__all__ = ["discard"]
