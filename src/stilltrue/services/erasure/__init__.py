"""Removing content: an operator's erasure, and compaction's purge."""

from stilltrue.services.erasure.removal import erase_unasked, purge
from stilltrue.services.erasure.secure_delete import scrub

__all__ = ["erase_unasked", "purge", "scrub"]
