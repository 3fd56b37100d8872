"""Durable writes: one at a time, and in batches."""

from collections.abc import Mapping
from pathlib import Path

from benchmarks import workload
from benchmarks.ingest import BATCH
from benchmarks.peers import stores
from benchmarks.peers.findings import OURS, Findings, Table, Target
from benchmarks.peers.options import Sizes
from benchmarks.peers.stores import Record, Store, free_embedder, real_embedder
from benchmarks.peers.timing import expect, in_turns

WRITES_A_TURN = 25
BARE = "bare aggregate"


def single(folder: Path, sizes: Sizes) -> Findings:
    contenders = {
        OURS: stores.Stilltrue(folder / "ours"),
        f"{OURS}, embedding at once": stores.EagerStilltrue(folder / "eager"),
        "mem0": stores.Mem0(folder / "mem0", real_embedder()),
        "mem0, free embedder": stores.Mem0(folder / "mem0-free", free_embedder),
        "LangGraph": stores.LangGraph(folder / "langgraph", real_embedder()),
        "LangGraph, free embedder": stores.LangGraph(folder / "langgraph-free", free_embedder),
        BARE: stores.BareAggregate(folder / "bare"),
        "executemany": stores.Executemany(folder / "raw"),
    }
    records, warm_up = list(workload.varied(sizes.writes)), _warm_up()
    writes = {name: store.write for name, store in contenders.items()}
    in_turns(writes, warm_up, len(warm_up))
    costs = {name: each.total() / len(records) for name, each in in_turns(writes, records, WRITES_A_TURN).items()}
    check(contenders, warm_up + records)
    work = "One durable write"
    return Findings(
        [Table(work, f"mean of {len(records):,}", costs)],
        [
            Target(work, "mem0 with a free embedder", 1, costs[OURS], costs["mem0, free embedder"], on_the_wall=False),
            Target(work, "mem0", 5, costs[OURS], costs["mem0"]),
            Target(work, "LangGraph", 5, costs[OURS], costs["LangGraph"]),
        ],
    )


def batched(folder: Path, sizes: Sizes) -> Findings:
    contenders = {
        OURS: stores.Stilltrue(folder / "ours"),
        "LangGraph, free embedder": stores.LangGraph(folder / "langgraph", free_embedder),
        BARE: stores.BareAggregate(folder / "bare"),
        "executemany": stores.Executemany(folder / "raw"),
    }
    records, warm_up = list(workload.varied(sizes.ingested)), _warm_up()
    writes = {name: store.write_all for name, store in contenders.items()}
    in_turns(writes, [warm_up], 1)
    batches = [records[start : start + BATCH] for start in range(0, len(records), BATCH)]
    costs = {name: each.total() / len(records) for name, each in in_turns(writes, batches, 1).items()}
    check(contenders, warm_up + records)
    rates = {name: f"{1000 / cost.wall:,.0f}" for name, cost in costs.items()}
    work = f"Ingest in batches of {BATCH}"
    return Findings(
        [Table(work, f"mean of {len(records):,} records", costs, {"records a second": rates})],
        [Target(work, "the bare aggregate", 2, costs[OURS], costs[BARE])],
    )


def check(contenders: Mapping[str, Store], records: list[Record]) -> None:
    given = sorted(record["fact"] for record in records)
    for name, store in contenders.items():
        facts = store.facts()
        expect(sorted(facts) == given, f"{name} holds {len(facts):,} facts, not the {len(given):,} that it was given")


def _warm_up() -> list[Record]:
    return [{**record, "id": f"early-{record['id']}", "subject": "warm-up"} for record in workload.varied(50, seed=1)]
