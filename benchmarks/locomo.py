"""Evidence recall on LoCoMo: turns go in as messages, and each question is asked of scope `episode`.

python -m benchmarks.locomo locomo10.json
"""

import argparse
import json
import re
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean, quantiles
from typing import Any

from stilltrue import Ledger, Settings

TOP = 10


def messages(sample: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """One thread to a session. The captions of shared photos are left out."""
    conversation = sample["conversation"]
    for session in filter(re.compile(r"session_\d+").fullmatch, conversation):
        start = datetime.strptime(conversation[f"{session}_date_time"], "%I:%M %p on %d %B, %Y").replace(tzinfo=UTC)
        for number, turn in enumerate(conversation[session]):
            yield {
                "type": "message",
                "tenant": sample["sample_id"],
                "id": turn["dia_id"],
                "thread": session,
                "speaker": turn["speaker"],
                "text": turn["text"],
                "time": start + timedelta(seconds=number),
            }


def questions(sample: dict[str, Any]) -> Iterator[tuple[str, set[str]]]:
    """Those of categories 1 to 4 that cite a turn."""
    for asked in sample["qa"]:
        evidence = set(re.findall(r"D\d+:\d+", " ".join(asked["evidence"])))
        if asked["category"] <= 4 and evidence:
            yield asked["question"], evidence


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    arguments = parser.parse_args()
    # The conversations span years, and by default a transcript lasts a fortnight.
    settings = Settings.model_validate({"policy": {"transcript_days": 36500}})
    recalls, firsts, spent = [], [], []
    with tempfile.TemporaryDirectory() as folder, Ledger(Path(folder, "locomo.db"), settings=settings) as ledger:
        for sample in json.loads(arguments.data.read_bytes()):
            tenant, start = sample["sample_id"], len(recalls)
            ledger.ingest(messages(sample))
            ledger.recall("a first question, which loads the models", tenant=tenant, scope="episode")
            for question, evidence in questions(sample):
                began = time.process_time()
                found = [memory.id for memory in ledger.recall(question, tenant=tenant, scope="episode", limit=TOP)]
                spent.append(1000 * (time.process_time() - began))
                recalls.append(len(evidence.intersection(found)) / len(evidence))
                firsts.append(not evidence.isdisjoint(found[:1]))
            print(f"{tenant}: recall@{TOP} {mean(recalls[start:]):.3f} over {len(recalls) - start}", flush=True)
    print(f"all: recall@{TOP} {mean(recalls):.3f} over {len(recalls)}; the first is evidence for {mean(firsts):.1%}")
    percentiles = quantiles(spent, n=100)
    print(f"CPU time of a search: median {percentiles[49]:.0f} ms, p95 {percentiles[94]:.0f} ms")


if __name__ == "__main__":
    main()
