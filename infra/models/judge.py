"""The cross-encoder that reads two facts of one subject together, and says how the second bears on the first."""

from functools import cached_property, lru_cache

from stilltrue.domain.resolution.verdict import Odds, Thresholds
from stilltrue.infra.models.assembly import calibration, version
from stilltrue.infra.models.loader import encoder
from stilltrue.infra.models.vocabulary import Vocabulary

CACHED_PAIRS = 1024
TOKENS_OF_A_FACT = 96
TOKENS_OF_CONTEXT = 48


class LocalJudge:
    def __init__(self, folder: str | None = None) -> None:
        self._folder = folder
        self.forget()

    @cached_property
    def name(self) -> str:
        return f"judge {version('judge')}"

    @cached_property
    def thresholds(self) -> Thresholds:
        return Thresholds(**calibration()["judge"])

    def weigh(self, subject: str, stored: str, new: str, context: str | None = None) -> Odds:
        """Raises UnavailableError when the model cannot be loaded."""
        return self._cached(subject, stored, new, context)

    def forget(self) -> None:
        """Drop every cached text, as an erasure must."""
        self._cached = lru_cache(CACHED_PAIRS)(self._weigh)

    def _weigh(self, subject: str, stored: str, new: str, context: str | None) -> Odds:
        import numpy as np

        model = encoder("judge", self._folder)
        scores = np.exp(model.run([pair_tokens(model.vocabulary, subject, stored, new, context)])[0, 0])
        return Odds(*(scores / scores.sum()).tolist())


def pair_tokens(vocabulary: Vocabulary, subject: str, stored: str, new: str, context: str | None) -> list[int]:
    """The subject's name tells the judge which names in the facts are no other party's."""
    parts = ((subject, 5), (stored, TOKENS_OF_A_FACT), (new, TOKENS_OF_A_FACT), (context, TOKENS_OF_CONTEXT))
    return vocabulary.sequence([vocabulary.tokens(text, most) for text, most in parts if text is not None])
