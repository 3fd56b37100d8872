"""What a language model does for the ledger, when the user names one: extraction, and judging doubts."""

from stilltrue.language.extractor import LanguageExtractor
from stilltrue.language.judge import judge_doubt

__all__ = ["LanguageExtractor", "judge_doubt"]
