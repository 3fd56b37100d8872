"""Whether recall finds the right fact, and how quickly. The questions are model-written and model-labelled.

python -m benchmarks.recall accuracy benchmarks/data/questions_held_back.jsonl
python -m benchmarks.recall speed benchmarks/data/questions.jsonl --around 1000000
"""

import argparse
import json
import random
import tempfile
import time
from collections.abc import Iterator, Sequence
from itertools import islice, product
from pathlib import Path
from statistics import mean, quantiles
from typing import Any

from stilltrue import Ledger, Settings

Subject = dict[str, Any]

PRODUCTS = "tents kayaks boots stoves lamps ropes maps flasks gloves skis".split()  # noqa: SIM905
TOWNS = "Leeds Porto Graz Turku Ghent Malmo Basel Cork Split Lyon".split()  # noqa: SIM905
MEASURES = {
    "reorder point": "{} units",
    "list price": "${}",
    "lead time": "{} days",
    "shelf code": "S-{}",
    "display area": "{} square feet",
}


def stock() -> Iterator[tuple[str, str, str]]:
    """Attribute, fact and question, without end. They are much alike, which makes for close calls."""
    chance = random.Random(1)
    for line in range(1, 10**9):
        for item, town, (measure, unit) in product(PRODUCTS, TOWNS, MEASURES.items()):
            what = f"{measure} of series {line} {item} in {town}"
            value = unit.format(chance.randint(100, 999))
            yield what, f"The {what} is {value}.", f"What's the {town} {measure} for {item}, series {line}?"


def facts_of(subject: Subject) -> Iterator[dict[str, Any]]:
    for number, fact in enumerate(subject["facts"]):
        yield {
            "id": f"{subject['subject']}-{number}",
            "scope": subject["scope"],
            "subject": subject["subject"],
            "attribute": fact["attribute"],
            "fact": fact["fact"],
        }


def opened(db: str) -> Ledger:
    return Ledger(db, settings=Settings())


def accuracy(db: str, subjects: Sequence[Subject]) -> None:
    with opened(db) as ledger:
        right, silent = [], []
        for subject in subjects:
            records = list(facts_of(subject))
            for result in ledger.ingest(records):
                if result.status == "quarantined":
                    ledger.settle(result.review, release=True)
            for fact, record in zip(subject["facts"], records, strict=True):
                found = ledger.recall(fact["question"], subject=subject["subject"], limit=1)
                right.append([memory.id for memory in found] == [record["id"]])
            silent += [not ledger.recall(asked, subject=subject["subject"]) for asked in subject["unanswered"]]
        print(f"right first {mean(right):.1%} of {len(right)}; ", end="")
        print(f"nothing returned for {mean(silent):.1%} of {len(silent)} that no fact answers")
        embed = ledger.parts.models.embedder.embed
    plain = [
        int((embed([each["fact"] for each in subject["facts"]]) @ embed([fact["question"]])[0]).argmax()) == number
        for subject in subjects
        for number, fact in enumerate(subject["facts"])
    ]
    print(f"the embedder's cosine alone: right first {mean(plain):.1%}")


def speed(db: str, subjects: Sequence[Subject], memories: int, around: int) -> None:
    written = [(f["attribute"], f["fact"], f["question"]) for subject in subjects for f in subject["facts"]]
    filler = list(islice(stock(), memories - len(written)))
    with opened(db) as ledger:
        fill(ledger, "big", 0, iter(written + filler), memories)
        for start in range(0, around, 10_000):
            fill(ledger, None, start, stock(), min(10_000, around - start))
        print(f"{memories:,} memories of one subject, {around:,} of others")
        print(f"first recall, with any missing vectors: {timed(ledger, 'stock', subject='big')[0] / 1000:.1f} s of CPU")
    asked = {"in the fact's words": random.Random(2).sample(filler, 300), "reworded": written}
    with opened(db) as ledger:
        loading = timed(ledger, "stock", subject="big")[0]
        for label, cases in asked.items():
            runs = [timed(ledger, question, subject="big") for _, _, question in cases]
            right = mean(first == fact for (_, _, first), (_, fact, _) in zip(runs, cases, strict=True))
            cpu, wall = (quantiles([run[clock] for run in runs], n=100) for clock in (0, 1))
            print(
                f"{label}: right first {right:.0%}; CPU median {cpu[49]:.1f} ms, p95 {cpu[94]:.1f} ms; "
                f"wall median {wall[49]:.1f} ms, p95 {wall[94]:.1f} ms"
            )
    print(f"first recall of a new process, vectors stored and model loaded: {loading / 1000:.1f} s of CPU")
    with opened(db) as ledger:
        print(f"first recall with no subject: {timed(ledger, filler[-1][2])[0] / 1000:.1f} s of CPU")


def fill(ledger: Ledger, subject: str | None, start: int, facts: Iterator[tuple[str, str, str]], count: int) -> None:
    """With no subject, a hundred facts to each of many. What an earlier run has stored is not sent again."""
    prefix = subject or "other"
    if ledger.get(f"{prefix}-{start + count - 1:08}") is None:
        ledger.ingest(
            {
                "id": f"{prefix}-{number:08}",
                "scope": "client",
                "subject": subject or f"shop{number // 100}",
                "attribute": attribute,
                "fact": fact,
                "many": bool(subject),
            }
            for number, (attribute, fact, _) in enumerate(islice(facts, count), start)
        )


def timed(ledger: Ledger, question: str, **asked: Any) -> tuple[float, float, str | None]:
    """Milliseconds of CPU and on the wall, and the first fact. The question's vector is never from a cache."""
    ledger.parts.models.forget()
    cpu, wall = time.process_time(), time.perf_counter()
    found = ledger.recall(question, limit=5, **asked)
    return 1000 * (time.process_time() - cpu), 1000 * (time.perf_counter() - wall), found[0].fact if found else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("questions", type=Path)
    parser.add_argument("--db", help="a ledger of this benchmark's own, to keep between runs")
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--around", type=int, default=0)
    parser.add_argument("--no-attributes", action="store_true", help="for accuracy: send the facts as free text")
    arguments = parser.parse_args()
    subjects = [json.loads(line) for line in arguments.questions.read_bytes().splitlines()]
    if arguments.no_attributes:
        subjects = [{**each, "facts": [{**fact, "attribute": None} for fact in each["facts"]]} for each in subjects]
    with tempfile.TemporaryDirectory() as folder:
        db = arguments.db or str(Path(folder, "recall.db"))
        if arguments.what == "accuracy":
            accuracy(db, subjects)
        else:
            speed(db, subjects, arguments.memories, arguments.around)


if __name__ == "__main__":
    main()
