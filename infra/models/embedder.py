"""Sentence vectors from a small local model."""

from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from stilltrue.infra.models.assembly import calibration, version
from stilltrue.infra.models.bases import MAX_TOKENS, Array
from stilltrue.infra.models.custom import CustomEncoder, custom_encoder
from stilltrue.infra.models.loader import Encoder, encoder
from stilltrue.infra.models.vocabulary import MAX_CHARACTERS

CACHED_TEXTS = 4096
TOKENS_AT_ONCE = 256


class Embedder:
    """Embeds with our own model, or with the `custom` one of that hub name or folder. It is loaded on first use."""

    def __init__(self, custom: str | None = None, folder: str | None = None) -> None:
        self.custom, self._folder = custom, folder
        self.forget()

    @cached_property
    def name(self) -> str:
        return self.custom or f"embedder {version('embedder')}"

    @property
    def answers_from(self) -> float:
        """The score under which the best fact is taken not to answer a question. It is known only for our own model."""
        return 0 if self.custom else calibration()["embedder"]["answers"]

    def embed(self, texts: Sequence[str]) -> Array:
        """One unit vector a text. Raises UnavailableError when the model cannot be loaded."""
        import numpy as np

        return np.stack([self._cached(text[:MAX_CHARACTERS]) for text in texts or [""]])[: len(texts)]

    def embed_in_bulk(self, texts: Iterable[str]) -> dict[str, Array]:
        """Faster than `embed`, and at a cosine of about 0.99 to it: fit for search only."""
        by_length: dict[int, list[tuple[str, list[int]]]] = {}
        for text in dict.fromkeys(texts):
            tokens = self._tokens(text)
            by_length.setdefault(len(tokens), []).append((text, tokens))
        made: dict[str, Array] = {}
        for length, alike in by_length.items():
            step = max(1, TOKENS_AT_ONCE // length)
            for start in range(0, len(alike), step):
                batch, tokenized = zip(*alike[start : start + step], strict=True)
                made.update(zip(batch, self._pooled(tokenized), strict=True))
        return made

    def forget(self) -> None:
        """Drop every cached text and vector, as an erasure must. One that is being made goes to the dropped cache."""
        self._cached = lru_cache(CACHED_TEXTS)(lambda text: self._pooled([self._tokens(text)])[0])

    @property
    def _model(self) -> Encoder | CustomEncoder:
        return custom_encoder(self.custom) if self.custom else encoder("embedder", self._folder)

    def _tokens(self, text: str) -> list[int]:
        vocabulary = self._model.vocabulary
        return vocabulary.sequence([vocabulary.tokens(text, MAX_TOKENS - 2)])

    def _pooled(self, equally_long: Sequence[list[int]]) -> Array:
        import numpy as np

        means = self._model.run(equally_long).mean(axis=1)
        return np.asarray(means / np.maximum(np.linalg.norm(means, axis=1, keepdims=True), 1e-12), dtype=np.float32)
