"""Sets the shipped models' thresholds on the held-out part of the corpus: `python -m training.calibration`.

It runs the models as users do, in 8-bit integers.
"""

import json
import random

import numpy as np
import torch

from stilltrue.infra.models.assembly import SHIPPED
from stilltrue.infra.models.embedder import Embedder
from stilltrue.infra.models.loader import encoder
from stilltrue.projections.search.ranking.document import Document
from stilltrue.projections.search.ranking.index import Index
from stilltrue.projections.search.ranking.rank import rank
from stilltrue.projections.search.ranking.view import View
from training import embedder, judge
from training.examples import Corpus, corpus

RIGHT_WHEN_CLOSING = 0.95
RIGHT_WHEN_MERGING = 0.95
NEW_FACTS_FLAGGED = 0.05
"""Of the corpus's, which are written to look like changes."""
NEAR = 0.2
SILENT = 0.7


def of_judge(data: Corpus) -> dict[str, float]:
    model, examples = encoder("judge", None), judge.examples(data)
    odds = torch.tensor(np.stack([model.run([tokens])[0, 0] for tokens, _ in examples])).softmax(1).numpy()
    wanted = np.array([its for _, its in examples])

    def least(column: int, precision: float) -> float:
        order = np.argsort(-odds[:, column])
        right = np.cumsum(wanted[order, column]) / np.arange(1, len(order) + 1)
        return max(0.5, float(odds[order[np.flatnonzero(right >= precision)[-1]], column]))

    doubt = odds[:, 0] + odds[:, 1] / 2
    ask = float(np.quantile(doubt[wanted[:, 2] == 1], 1 - NEW_FACTS_FLAGGED))
    return {"update": least(0, RIGHT_WHEN_CLOSING), "restate": least(1, RIGHT_WHEN_MERGING), "ask": ask, "near": NEAR}


def of_embedder(data: Corpus) -> dict[str, float]:
    """The score that most questions on a topic with no memory stay under."""
    embed, best = Embedder().embed, []
    broad = Corpus(data.histories, [one for one in data.subjects if one.source.startswith("questions")], [])
    for group in embedder.groups(broad, varied=False):
        index, documents = Index(), [Document(fact, "") for fact in group.facts]
        index.add(documents)
        index.set_vectors(range(len(documents)), np.stack([document.vector(embed) for document in documents]))
        view = View(index, np.ones(len(documents), np.bool_))
        unanswered = (question for question, target, _ in group.asked if target is None)
        best += [max(rank(view, one, lambda text: embed([text])[0], 1, 0).scores, default=0) for one in unanswered]
    return {"answers": float(np.quantile(best, SILENT))}


def main() -> None:
    random.seed(1)
    data = corpus(held_out=True)
    found = {"judge": of_judge(data), "embedder": of_embedder(data)}
    rounded = {role: {name: round(value, 3) for name, value in its.items()} for role, its in found.items()}
    (SHIPPED / "calibration.json").write_text(json.dumps(rounded, indent=2) + "\n")
    print(rounded)


if __name__ == "__main__":
    main()
