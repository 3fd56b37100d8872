"""Ordering items by their likeness to a query. Vectors are made at the first search that needs them, and kept."""

import asyncio
import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
from langgraph.store.base import Embeddings, IndexConfig, ensure_embeddings, get_text_at_path
from numpy.typing import NDArray

from stilltrue.api.items import ItemStore
from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.domain.names import fingerprint
from stilltrue.projections.search.meaning import IN_BULK
from stilltrue.services.items.queries import PAGE, Held

Loop = asyncio.AbstractEventLoop | None
Scored = tuple[Held, float | None]

_log = logging.getLogger("stilltrue.langgraph")


class Ranker:
    """Embeds with the caller's model, else with the ledger's. Only what has passed the screen reaches either."""

    def __init__(self, store: ItemStore, index: IndexConfig | None) -> None:
        self._store = store
        self._asked_for = index is not None
        self._fields = (index or {}).get("fields") or ["$"]
        embed = (index or {}).get("embed")
        self._embeddings: Embeddings | None = None if embed is None else ensure_embeddings(embed)
        self._model = store.embedder.name if embed is None else _name_of(embed)
        self._warned = False

    def rank(self, query: str, items: Sequence[Held], loop: Loop) -> list[Scored]:
        """By the cosine of each item's best text, and then those with no text. `loop` is an async caller's."""
        scores: dict[int, float] = {}
        try:
            asked = self._of_query(query, loop) if items else np.empty(0, np.float32)
        except UnavailableError as error:
            if self._asked_for:
                raise
            if not self._warned:
                _log.warning("The store's searches are not ranked. %s", error)
            self._warned = True
            return [(held, None) for held in items]
        label = f"langgraph {fingerprint(self._model, str(len(asked)), *self._fields)}"
        indexed = [held for held in items if held.index is not False]
        for start in range(0, len(indexed), PAGE):
            for position, packed in self._of_items(indexed[start : start + PAGE], label, len(asked), loop).items():
                if packed:
                    scores[position] = float((np.frombuffer(packed, "<f4").reshape(-1, len(asked)) @ asked).max())
        scored = [(held, scores.get(held.position)) for held in items]
        return sorted(scored, key=lambda pair: np.inf if pair[1] is None else -pair[1])

    def _of_items(self, items: Sequence[Held], label: str, width: int, loop: Loop) -> dict[int, bytes]:
        found = self._store.vectors(label, [held.position for held in items])
        lacking = {held.position: self._texts(held) for held in items if held.position not in found}
        if not (texts := list(dict.fromkeys(text for its in lacking.values() for text in its))):
            return found
        rows = self._of_texts(texts, loop)
        if rows.shape != (len(texts), width):
            raise StilltrueError(f"expected {len(texts)} vectors of {width} numbers from `embed`, found {rows.shape}")
        packed = {text: row.astype("<f4").tobytes() for text, row in zip(texts, rows, strict=True)}
        made = {position: b"".join(packed[text] for text in its) for position, its in lacking.items()}
        self._store.keep_vectors(label, made)
        return found | made

    def _texts(self, held: Held) -> list[str]:
        paths = held.index if isinstance(held.index, list) else self._fields
        return [text for path in paths for text in get_text_at_path(held.value, path)]

    def _of_query(self, query: str, loop: Loop) -> NDArray[np.float32]:
        if self._embeddings is None:
            return self._store.embedder.embed([query]).reshape(-1)
        if loop is None:
            return _unit(self._embeddings.embed_query(query))
        return _unit(asyncio.run_coroutine_threadsafe(self._embeddings.aembed_query(query), loop).result())

    def _of_texts(self, texts: list[str], loop: Loop) -> NDArray[np.float32]:
        if self._embeddings is None:
            if len(texts) < IN_BULK:
                return self._store.embedder.embed(texts)
            made = self._store.embedder.embed_in_bulk(texts)
            return np.stack([made[text] for text in texts])
        if loop is None:
            return _unit(self._embeddings.embed_documents(texts))
        return _unit(asyncio.run_coroutine_threadsafe(self._embeddings.aembed_documents(texts), loop).result())


def _unit(numbers: Any) -> NDArray[np.float32]:
    array = np.asarray(numbers, dtype=np.float32)
    return np.asarray(array / np.maximum(np.linalg.norm(array, axis=-1, keepdims=True), 1e-30), dtype=np.float32)


def _name_of(embed: Any) -> str:
    """As much as can be told of which model this is, so that another's vectors are not taken for its own."""
    if isinstance(embed, str):
        return embed
    maker = embed if hasattr(embed, "__qualname__") else type(embed)
    owner = getattr(embed, "__self__", embed)
    names = (getattr(owner, name, None) for name in ("model", "model_name", "model_id", "deployment"))
    return " ".join([str(maker.__module__), maker.__qualname__, *(name for name in names if isinstance(name, str))])
