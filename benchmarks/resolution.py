"""How well free-text facts are resolved.

python -m benchmarks.resolution [FILE ...] [--misses] [--no-attributes] [--crowd 1000]
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from stilltrue import Ledger, Settings
from stilltrue.domain.resolution.verdict import Candidate, Verdict

DATA = Path(__file__).parent / "data"
FILES = sorted(DATA.glob("resolution*.jsonl"))
HEADER = (
    "| set | attributes | wrongly closed or merged | updates caught | updates unaided | restatements unaided "
    "| new facts flagged |\n" + "| --- " * 7 + "|"
)


@dataclass(frozen=True)
class Case:
    """One incoming fact, judged alone against its subject's stored facts."""

    subject: str
    fact: str
    stored: tuple[Candidate, ...]
    label: str
    target: str | None

    def unnamed(self) -> "Case":
        return replace(self, stored=tuple(replace(each, attribute=None) for each in self.stored))


def load(path: Path) -> list[Case]:
    cases = []
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        stored = tuple(Candidate(str(n), each["fact"], each["attribute"]) for n, each in enumerate(row["stored"]))
        for each in row["incoming"]:
            target = None if each["target"] is None else str(each["target"])
            cases.append(Case(row["subject"], each["fact"], stored, each["label"], target))
    return cases


def is_wrong(case: Case, verdict: Verdict) -> bool:
    return verdict.outcome in ("update", "restate") and (verdict.outcome, verdict.target) != (case.label, case.target)


def is_caught(case: Case, verdict: Verdict) -> bool:
    return verdict.outcome in (case.label, "doubt") and verdict.target == case.target


def table_row(name: str, named: bool, results: Sequence[tuple[Case, Verdict]]) -> str:
    updates, restatements, new = (
        [each for each in results if each[0].label == label] for label in ("update", "restate", "new")
    )
    shares = (
        [is_wrong(*each) for each in results],
        [is_caught(*each) for each in updates],
        [is_caught(case, verdict) and verdict.outcome == "update" for case, verdict in updates],
        [is_caught(case, verdict) and verdict.outcome == "restate" for case, verdict in restatements],
        [verdict.outcome == "doubt" for _, verdict in new],
    )
    cells = [f"{sum(each) / max(len(each), 1):.1%} ({sum(each)}/{len(each)})" for each in shares]
    return f"| {name} | {'named' if named else 'none'} | {' | '.join(cells)} |"


def misses(results: Iterable[tuple[Case, Verdict]]) -> Iterator[str]:
    for case, verdict in results:
        if verdict.outcome != case.label or verdict.target != case.target:
            other = case.stored[int(case.target or verdict.target or 0)].fact
            yield f"{case.label} -> {verdict.outcome}: {case.fact} | {other}"


def ingested(case: Case, ledger: Ledger, tenant: str) -> Verdict:
    """What a reader finds after the stored facts and then the incoming one are ingested. It has no confidence."""
    place = {"tenant": tenant, "scope": "client", "subject": case.subject}
    stored = [{"id": each.id, "fact": each.fact, "attribute": each.attribute} for each in case.stored]
    ledger.ingest(place | each | {"valid_from": "2025-01-01"} for each in stored)
    before = {memory.id for memory in ledger.show(tenant=tenant)}
    [result] = ledger.ingest([place | {"id": "incoming", "fact": case.fact, "valid_from": "2025-02-01"}])
    after = {memory.id: memory.review for memory in ledger.show(tenant=tenant)}
    if closed := before - after.keys():
        return Verdict("update", closed.pop(), 0)
    if result.memory in before:
        return Verdict("restate", result.memory, 0)
    if result.review:
        return Verdict("doubt", next((each for each in before if after[each] == result.review), None), 0)
    return Verdict("new", None, 0)


def through_ledger(cases: Sequence[Case]) -> list[tuple[Case, Verdict]]:
    """Each case gets a tenant of its own."""
    with tempfile.TemporaryDirectory() as folder, Ledger(Path(folder, "ledger.db"), settings=Settings()) as ledger:
        return [(case, ingested(case, ledger, f"case{n}")) for n, case in enumerate(cases)]


def crowd(size: int) -> None:
    """Distinct facts with no attribute, each told to one subject in a write of its own."""
    subjects = (
        json.loads(line) for path in sorted(DATA.glob("questions*.jsonl")) for line in path.read_bytes().splitlines()
    )
    facts = (f"{one['subject'].replace('_', ' ').title()}: {each['fact']}" for one in subjects for each in one["facts"])
    more = (
        f"{case.subject.replace('_', ' ').title()}: {each.fact}"
        for path in FILES
        for case in load(path)
        for each in case.stored
    )
    told = list(islice(dict.fromkeys([*facts, *more]), size))
    with tempfile.TemporaryDirectory() as folder, Ledger(Path(folder, "ledger.db"), settings=Settings()) as ledger:
        ledger.fetch_models()
        flags, spent = [], []
        for fact in told:
            began = time.process_time()
            flags.append(ledger.remember(fact, scope="org", subject="group").status == "flagged")
            spent.append(1000 * (time.process_time() - began))
        closed = sum(memory.state != "current" for memory in ledger.history())
    for name, part in (("first", slice(200)), ("last", slice(-200, None))):
        flagged, cost = statistics.mean(flags[part]), statistics.mean(spent[part])
        print(f"{name} 200: {flagged:.1%} flagged, {cost:.0f} ms of CPU a fact")
    print(f"all {len(told):,}: {statistics.mean(flags):.1%} flagged, {closed} closed")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=FILES)
    parser.add_argument("--misses", action="store_true", help="list each fact that was judged wrongly or flagged")
    parser.add_argument("--no-attributes", action="store_true", help="store the facts as free text")
    parser.add_argument("--crowd", type=int, help="instead, count flags and time with this many facts in one subject")
    arguments = parser.parse_args()
    if arguments.crowd:
        crowd(arguments.crowd)
        return
    print(HEADER)
    for path in arguments.files:
        results = through_ledger([case.unnamed() if arguments.no_attributes else case for case in load(path)])
        print(table_row(path.stem, not arguments.no_attributes, results))
        if arguments.misses:
            print(*misses(results), sep="\n")


if __name__ == "__main__":
    main()
