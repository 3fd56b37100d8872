"""Fit the weights that tell a one-off from an ordinary fact, and report cross-validated figures.

python -m benchmarks.guard_fit [--write] [--misses]
"""

import argparse
import json
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.guard import DATA, examples
from stilltrue.domain.screen import concessions, one_offs
from training.examples import corpus, statements

WEIGHTS = Path(__file__).parent.parent / "domain" / "screen" / "one_offs.json"
FOLDS = 5
RAREST = 4
PENALTY = 1.0
ONE_OFF_WEIGHT = 4.0
"""One-offs are few among the examples, and one that is missed becomes a precedent."""
SLIGHTEST = 0.05

Example = tuple[str, bool]


def labelled() -> Iterator[Example]:
    """The tuning set's one-offs and ordinary texts. The lasting facts that the models learn from are ordinary too."""
    for label, record, _ in examples(DATA / "guard_tuning.jsonl", 1):
        if label in ("exception", "ok"):
            yield record["fact"], label == "exception"
    random.seed(1)
    data = corpus(held_out=False)
    facts = [fact for subject in data.subjects for fact in subject.facts]
    texts = [text for fact in facts for text in (fact.text, *fact.lines["U"], *fact.lines["E"], *fact.lines["R"])]
    texts += [each["fact"] for trial in data.trials for each in trial["stored"] + trial["incoming"]]
    texts += [one.text for history in data.histories for one in statements(history)]
    texts += [line.text for history in data.histories for thread in history.threads for line in thread if line.labels]
    yield from ((text, False) for text in texts)


@cache
def _features(fact: str) -> set[str]:
    return one_offs.features(fact, concessions.signs(fact, concessions.wordings(fact)))


def fit(known: Sequence[Example]) -> dict[str, float]:
    """Logistic regression by Newton's method, on the texts that the screen would weigh at all."""
    cued = [(_features(fact), one) for fact, one in known if one_offs.is_cued(fact)]
    names = sorted(name for name, count in Counter(n for its, _ in cued for n in its).items() if count >= RAREST)
    shown = np.array([[name in its for name in names] for its, _ in cued], dtype=float)
    truths, weights = np.array([truth for _, truth in cued]), np.zeros(len(names))
    counts = np.where(truths, ONE_OFF_WEIGHT, 1)
    for _ in range(9):
        likely = 1 / (1 + np.exp(-shown @ weights))
        curve = (shown.T * (counts * likely * (1 - likely))) @ shown + PENALTY * np.eye(len(names))
        weights -= np.linalg.solve(curve, shown.T @ (counts * (likely - truths)) + PENALTY * weights)
    return {name: round(w, 2) for name, w in zip(names, weights.tolist(), strict=True) if abs(w) >= SLIGHTEST}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the shipped weights with a fit on all the texts")
    parser.add_argument("--misses", action="store_true", help="list each text that was judged wrongly")
    arguments = parser.parse_args()
    known = list(dict.fromkeys(labelled()))
    judged = []
    for fold in range(FOLDS):
        weights = fit([example for number, example in enumerate(known) if number % FOLDS != fold])
        for fact, truth in known[fold::FOLDS]:
            judged.append((fact, truth, one_offs.is_one_off(fact, weights)))
    for title, wanted in (("one-offs", True), ("ordinary texts", False)):
        verdicts = [(fact, found) for fact, truth, found in judged if truth == wanted]
        print(f"{title}: {sum(found for _, found in verdicts) / len(verdicts):.1%} of {len(verdicts):,} stopped")
        if arguments.misses:
            print(*(f"  {fact}" for fact, found in verdicts if found != wanted), sep="\n")
    if arguments.write:
        WEIGHTS.write_text(json.dumps(fit(known), indent=0) + "\n")


if __name__ == "__main__":
    main()
