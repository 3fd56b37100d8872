"""The encoders in PyTorch, with low-rank adapters. The shipped graphs are traced from this same code."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from stilltrue.infra.models.bases import MAX_TOKENS, WIDTH, Base, encoder_weights, word_vectors
from stilltrue.infra.models.hub import from_hub
from training.frozen import Frozen

RANK = 32
ADAPTED_LAYERS = 8


def encode(base: Base, weights: Mapping[str, Any], words: Tensor, padding: Tensor | None = None) -> Tensor:
    """One vector a token. `padding` is added to the attention scores. Adapters and a head apply if they are given."""
    batch, length = words.shape[:2]

    def linear(name: str, x: Tensor) -> Tensor:
        y = x @ weights[f"{name}.matrix"] + weights[f"{name}.bias"]
        return torch.addmm(y, x @ weights[f"{name}.a"], weights[f"{name}.b"]) if f"{name}.a" in weights else y

    def norm(name: str, x: Tensor) -> Tensor:
        return functional.layer_norm(x, (WIDTH,), weights[f"{name}.gain"], weights[f"{name}.bias"], base.epsilon)

    def by_distance(x: Tensor, table: Tensor) -> Tensor:
        """Scores against each distance, sheared so that column j of row i holds that of their distance."""
        scores = x.transpose(0, 1).flatten(1, 2) @ table[:, :, MAX_TOKENS - length : MAX_TOKENS + length]
        sheared = scores.reshape(base.heads, batch, -1)[:, :, length:].reshape(base.heads, batch, length, -1)
        return sheared[..., :length].transpose(0, 1)

    relative = base.architecture == "deberta"
    x = norm("words", words if relative else words + weights["places"][:length]).reshape(-1, WIDTH)
    for layer in range(base.layers):
        three = linear(f"{layer}.attend", x).reshape(batch, length, 3, base.heads, -1)
        query, key, value = three.permute(2, 0, 3, 1, 4).unbind()
        scores = query @ key.transpose(2, 3)
        if relative:
            scores = scores + by_distance(query, weights[f"{layer}.place_keys"])
            scores = scores + by_distance(key, weights[f"{layer}.place_queries"]).transpose(2, 3)
        scores = scores * (1 / math.sqrt(WIDTH // base.heads * (3 if relative else 1)))
        attended = (scores if padding is None else scores + padding).softmax(-1) @ value
        x = norm(f"{layer}.attended", x + linear(f"{layer}.merge", attended.transpose(1, 2).reshape(-1, WIDTH)))
        x = norm(f"{layer}.fed", x + linear(f"{layer}.down", functional.gelu(linear(f"{layer}.up", x))))
    if "head.hidden" in weights:
        x = functional.gelu(x @ weights["head.hidden"] + weights["head.hidden_bias"])
        x = x @ weights["head.out"] + weights["head.out_bias"]
    return x.reshape(batch, length, -1)


class Adapted(nn.Module):
    """A frozen base with a trainable adapter on its matrices, and a head of `outputs` columns if any."""

    def __init__(self, base: Base, outputs: int = 0, rank: int = RANK) -> None:
        super().__init__()
        self.base, self.file = base, from_hub(base.name, ("model.safetensors",), base.revision)
        self.words = torch.cat([torch.tensor(rows) for rows in word_vectors(base, self.file)])
        weights = encoder_weights(base, self.file)
        self.frozen: dict[str, Any] = {name: torch.tensor(np.ascontiguousarray(array)) for name, array in weights}
        trained = {}
        for name, matrix in self.frozen.items():
            # Leaving the lowest third of a deep model alone spares that much of the backward pass.
            if name.endswith(".matrix") and int(name.split(".")[0]) >= base.layers - ADAPTED_LAYERS:
                rows, columns = matrix.shape
                trained[name.replace("matrix", "a")] = torch.randn(rows, rank) / math.sqrt(rows)
                trained[name.replace("matrix", "b")] = torch.zeros(rank, columns)
        self.frozen |= {name: Frozen(matrix) for name, matrix in self.frozen.items() if name.endswith(".matrix")}
        if outputs:
            trained["head.hidden"], trained["head.hidden_bias"] = torch.eye(WIDTH), torch.zeros(WIDTH)
            trained["head.out"], trained["head.out_bias"] = torch.randn(WIDTH, outputs) * 0.02, torch.zeros(outputs)
        self.trained = {name: nn.Parameter(tensor) for name, tensor in trained.items()}
        self.listed = nn.ParameterList(self.trained.values())

    def forward(self, sequences: list[list[int]]) -> tuple[Tensor, Tensor]:
        """The tokens' outputs, and which of them are not padding."""
        length = max(map(len, sequences))
        ids = torch.tensor([sequence + [0] * (length - len(sequence)) for sequence in sequences])
        weights = self.frozen | self.trained
        padding = ((ids == 0) * -1e4)[:, None, None, :]
        return encode(self.base, weights, self.words[ids], padding), ids != 0

    def take(self, tensors: Mapping[str, Tensor]) -> None:
        with torch.no_grad():
            for name, tensor in tensors.items():
                self.trained[name].copy_(tensor)

    def load(self, path: Path) -> None:
        self.take(load_file(path))

    def save(self, path: Path) -> None:
        save_file({name: tensor.detach().half().contiguous() for name, tensor in self.trained.items()}, path)
