"""Keeping the store from only growing: what has had its time goes, and what deserves to last stays."""

from stilltrue.services.compaction.compactor import Compactor
from stilltrue.services.compaction.report import Compaction, Growth

__all__ = ["Compaction", "Compactor", "Growth"]
