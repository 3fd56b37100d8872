"""The training loop that the three adapters share."""

import math
import random
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

import torch

from training.network import Adapted

Example = TypeVar("Example")
Batch = TypeVar("Batch")

WARM_UP = 0.05


def batched(examples: list[Example], length: Callable[[Example], int], tokens: int) -> list[list[Example]]:
    """Batches of about that many tokens, each of examples that are about equally long, in random order."""
    random.shuffle(examples)
    batches: list[list[Example]] = [[]]
    for example in sorted(examples, key=length):
        if batches[-1] and (len(batches[-1]) + 1) * length(example) > tokens:
            batches.append([])
        batches[-1].append(example)
    random.shuffle(batches)
    return batches


def fit(
    model: Adapted,
    epoch: Callable[[], Sequence[Batch]],
    loss: Callable[[Batch], torch.Tensor],
    report: Callable[[], object],
    epochs: float,
    rate: float,
) -> None:
    """AdamW at a rate that rises and then falls to nothing. `epoch` draws the examples afresh."""
    optimiser = torch.optim.AdamW(model.parameters(), rate, betas=(0.9, 0.98), weight_decay=0.05, fused=True)
    started = time.process_time()
    for number in range(math.ceil(epochs)):
        batches, total = epoch(), 0.0
        share = min(1, epochs - number)
        batches = batches[: round(len(batches) * share)]
        for step, batch in enumerate(batches, 1):
            done = (number + share * step / len(batches)) / epochs
            optimiser.param_groups[0]["lr"] = rate * min(done / WARM_UP, (1 - done) / (1 - WARM_UP))
            (error := loss(batch)).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            total += error.item()
            if not step % 100:
                print(
                    f"  {step}/{len(batches)} loss {total / step:.3f}, {time.process_time() - started:.0f} s",
                    flush=True,
                )
        with torch.no_grad():
            print(f"epoch {number + 1}: loss {total / len(batches):.3f}, held out {report()}", flush=True)
