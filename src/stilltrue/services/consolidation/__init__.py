"""Turning the turns of a thread into memories, off the ingest path."""

from stilltrue.services.consolidation.consolidator import Consolidation, Consolidator, Thread

__all__ = ["Consolidation", "Consolidator", "Thread"]
