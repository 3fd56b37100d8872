"""Makes the adapters again: `python -m training [judge] [tagger] [embedder]`."""

import random
from importlib import import_module
from pathlib import Path

import click
import torch

from stilltrue.infra.models.assembly import SHIPPED

RECIPES = {"embedder": (4, 1e-3), "tagger": (4, 1e-3), "judge": (2, 7e-4)}
"""The epochs and the highest learning rate of each."""


@click.command()
@click.argument("adapters", nargs=-1, type=click.Choice(list(RECIPES)))
@click.option("--epochs", type=float, help="In place of the recipe's.")
@click.option("--rate", type=float, help="In place of the recipe's.")
@click.option("--resume", type=Path, help="A folder of adapters to go on from.")
@click.option("--to", type=Path, default=SHIPPED, help="The folder to write to.")
@click.option("--seed", default=1)
def main(
    adapters: list[str], epochs: float | None, rate: float | None, resume: Path | None, to: Path, seed: int
) -> None:
    for name in adapters or RECIPES:
        random.seed(seed)
        torch.manual_seed(seed)
        trainer = import_module(f"training.{name}")
        model = trainer.untrained()
        if resume:
            model.load(resume / f"{name}.safetensors")
        trainer.train(model, epochs or RECIPES[name][0], rate or RECIPES[name][1])
        to.mkdir(exist_ok=True)
        model.save(to / f"{name}.safetensors")


if __name__ == "__main__":
    main()
