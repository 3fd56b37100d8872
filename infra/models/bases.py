"""The pretrained encoders that our adapters fit, and their weights in the form that our graphs take."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Array: TypeAlias = "NDArray[np.float32]"

WIDTH = 384
MAX_TOKENS = 256
WORDS_AT_ONCE = 8192


@dataclass(frozen=True)
class Base:
    """A model on the Hugging Face hub, at the revision that the adapters were trained on."""

    name: str
    revision: str
    architecture: str
    layers: int
    heads: int
    epsilon: float

    @property
    def prefix(self) -> str:
        return "deberta." if self.architecture == "deberta" else ""


DEBERTA = Base(
    "cross-encoder/nli-deberta-v3-xsmall", "a150876415327c80daeff35ca6f68f5ed8cf5c24", "deberta", 12, 6, 1e-7
)
MINILM = Base(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", "bert", 6, 12, 1e-12
)
BASES = {"judge": DEBERTA, "tagger": DEBERTA, "embedder": MINILM}
"""The base of each adapter."""

_LINEAR = {"merge": "attention.output.dense", "up": "intermediate.dense", "down": "output.dense"}
_NORMS = {"attended": "attention.output.LayerNorm", "fed": "output.LayerNorm"}


def word_vectors(base: Base, file: str) -> Iterator[Array]:
    """The vocabulary's vectors, some rows at a time: they are most of the model."""
    from safetensors import safe_open

    with safe_open(file, "numpy") as stored:
        table = stored.get_slice(f"{base.prefix}embeddings.word_embeddings.weight")
        count = table.get_shape()[0]
        yield from (table[start : min(start + WORDS_AT_ONCE, count)] for start in range(0, count, WORDS_AT_ONCE))


def encoder_weights(base: Base, file: str) -> Iterator[tuple[str, Array]]:
    """All other weights, by their names in the graph. A name that ends in `.matrix` maps rows to columns."""
    import numpy as np
    from safetensors import safe_open

    with safe_open(file, "numpy") as stored:

        def read(name: str) -> "tuple[Array, Array]":
            return stored.get_tensor(f"{base.prefix}{name}.weight").T, stored.get_tensor(f"{base.prefix}{name}.bias")

        yield from zip(("words.gain", "words.bias"), read("embeddings.LayerNorm"), strict=True)
        relative = base.architecture == "deberta"
        if relative:
            gain, bias = read("encoder.LayerNorm")
            places = stored.get_tensor("deberta.encoder.rel_embeddings.weight")
            places = (places - places.mean(1, keepdims=True)) / np.sqrt(places.var(1, keepdims=True) + base.epsilon)
            # One row for each distance from -256 to 256. Fine-tuning made up for the base's coarser far distances.
            places = (places * gain + bias)[np.minimum(np.arange(2 * MAX_TOKENS + 1), len(places) - 1)]
        else:
            places = stored.get_tensor("embeddings.position_embeddings.weight")[:MAX_TOKENS]
            yield "places", places + stored.get_tensor("embeddings.token_type_embeddings.weight")[0]
        for layer in range(base.layers):
            at = f"encoder.layer.{layer}"
            three = [read(f"{at}.attention.self.{part}{'_proj' * relative}") for part in ("query", "key", "value")]
            yield f"{layer}.attend.matrix", np.hstack([matrix for matrix, _ in three])
            yield f"{layer}.attend.bias", np.hstack([bias for _, bias in three])
            for ours, theirs in _LINEAR.items():
                yield from zip((f"{layer}.{ours}.matrix", f"{layer}.{ours}.bias"), read(f"{at}.{theirs}"), strict=True)
            for ours, theirs in _NORMS.items():
                yield from zip((f"{layer}.{ours}.gain", f"{layer}.{ours}.bias"), read(f"{at}.{theirs}"), strict=True)
            if relative:
                queries, keys = (places @ matrix + bias for matrix, bias in three[:2])
                for name, table in (("place_queries", queries), ("place_keys", keys[::-1])):
                    yield f"{layer}.{name}", table.reshape(len(table), base.heads, -1).transpose(1, 2, 0)
