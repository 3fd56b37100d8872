"""Recall over all the memories, and over one subject's."""

import json
import random
import sqlite3
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mean

from benchmarks import workload
from benchmarks.peers import stores
from benchmarks.peers.findings import OURS, Findings, Table, Target
from benchmarks.peers.options import Sizes
from benchmarks.peers.stores import LIMIT, Record
from benchmarks.peers.timing import expect, in_turns, timed
from benchmarks.peers.writing import check
from benchmarks.recall import stock
from stilltrue.domain.screen import Screen
from stilltrue.projections.search.meaning import unpacked

PER_SUBJECT = 100
QUESTIONS_A_TURN = 5
LEAST_FOUND = 0.25
"""Far above chance, and far below any store that works."""

Searchable = stores.Stilltrue | stores.Mem0 | stores.LangGraph


@dataclass(frozen=True)
class Case:
    subject: str
    attribute: str
    fact: str
    question: str


def measure(folder: Path, sizes: Sizes) -> Findings:
    reworded, literal = _cases(sizes.memories)
    records = [_record(number, case) for number, case in enumerate(reworded + literal)]
    ours = stores.Stilltrue(folder / "ours")
    ours.load(records)
    embedding, _ = timed(ours.ledger.embed_pending)
    vectors = _vectors(ours.path)
    contenders: dict[str, Searchable] = {OURS: ours}
    for name, kind in (("mem0", stores.Mem0), ("LangGraph", stores.LangGraph)):
        peer = contenders[name] = kind(folder / name, lambda texts: [vectors[text] for text in texts])
        peer.load(records)
        peer.embed = stores.real_embedder()
    check(contenders, records)

    first = {name: timed(store.search, "what is in stock?", None)[0] for name, store in contenders.items()}
    chance = random.Random(0)
    each_kind = min(sizes.questions, len(reworded))
    asked = chance.sample(reworded, each_kind) + chance.sample(literal, each_kind)
    halves = [chance.sample(half, len(half)) for half in (asked[::2], asked[1::2])]
    whole = _ask(f"Recall among {len(records):,} memories", contenders, halves[0], by_subject=False)
    part = _ask(f"Recall in one subject's {PER_SUBJECT}", contenders, halves[1], by_subject=True)
    note = (
        f"Left for later by our writes: making the {len(records):,} vectors took {embedding.cpu / 1000:.0f} s of CPU, "
        f"{embedding.cpu / len(records):.1f} ms each, and the first recall then took {first[OURS].cpu / 1000:.1f} s to "
        f"load its index. The fact was in the first {LIMIT}, over all and in one subject: "
    )
    found = [table.more[f"fact in the first {LIMIT}"] for table in (whole, part)]
    note += "; ".join(f"{name} {found[0][name]} and {found[1][name]}" for name in contenders) + "."
    return Findings(
        [Table(whole.title, whole.figure, whole.costs, whole.more, note), part],
        [
            Target(f"{whole.title}, p95", name, times, whole.costs[OURS], whole.costs[name])
            for name, times in (("LangGraph", 6), ("mem0", 8))
        ]
        + [Target(f"{part.title}, p95", "LangGraph", 1, part.costs[OURS], part.costs["LangGraph"])],
    )


def _ask(title: str, contenders: dict[str, Searchable], cases: Sequence[Case], *, by_subject: bool) -> Table:
    searches = {
        name: lambda case, store=store: store.search(case.question, case.subject if by_subject else None)
        for name, store in contenders.items()
    }
    timings = in_turns(searches, cases, QUESTIONS_A_TURN)
    found = {
        name: mean(case.fact in answer for case, answer in zip(cases, each.answers, strict=True))
        for name, each in timings.items()
    }
    for name, share in found.items():
        expect(share >= LEAST_FOUND, f"{name} found only {share:.0%} of the facts that were asked for")
    return Table(
        title,
        f"p95 of {len(cases)}",
        {name: each.percentile(95) for name, each in timings.items()},
        {
            "median CPU, ms": {name: f"{each.percentile(50).cpu:.1f}" for name, each in timings.items()},
            f"fact in the first {LIMIT}": {name: f"{share:.0%}" for name, share in found.items()},
        },
    )


def _cases(memories: int) -> tuple[list[Case], list[Case]]:
    """Facts whose questions avoid their words, then enough of the other kind to fill every subject."""
    count = memories // PER_SUBJECT
    written = [json.loads(line) for path in workload.WRITTEN for line in path.read_bytes().splitlines()][:count]
    reworded = [Case(each["subject"], **fact) for each in written for fact in each["facts"]]
    reworded = [case for case in reworded if not Screen().doubt({"attribute": case.attribute, "fact": case.fact})]
    used = Counter(case.subject for case in reworded)
    room = {subject: PER_SUBJECT - count for subject, count in used.items()}
    room |= {f"shop{number}": PER_SUBJECT for number in range(len(written), count)}
    filler = stock()
    return reworded, [Case(subject, *fact) for subject, left in room.items() for fact in islice(filler, left)]


def _record(number: int, case: Case) -> Record:
    return {
        "id": f"m{number:08}",
        "time": workload.START.isoformat(),
        "agent": stores.AGENT,
        "scope": "client",
        "subject": case.subject,
        "attribute": case.attribute,
        "fact": case.fact,
        "source": f"thread {number % 1000}",
    }


def _vectors(ledger: Path) -> dict[str, list[float]]:
    """The ledger's vectors by fact, so that the peers are loaded with the same ones and nothing is embedded twice."""
    with closing(sqlite3.connect(ledger)) as connection:
        rows = connection.execute("SELECT fact, vector FROM records JOIN vectors USING (position)").fetchall()
    facts, stored = zip(*rows, strict=True)
    return dict(zip(facts, unpacked(stored, len(rows)).tolist(), strict=True))
