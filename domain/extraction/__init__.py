"""From the turns of a conversation to what a later conversation should know."""

from stilltrue.domain.extraction.builtin import BuiltinExtractor
from stilltrue.domain.extraction.thread import Extract, Extractor, Standing, Turn

__all__ = ["BuiltinExtractor", "Extract", "Extractor", "Standing", "Turn"]
