"""The demo's steps. Every line of output is read from a real ledger."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from stilltrue.api.ledger import Ledger
from stilltrue.demo.story import CHAT, QUESTION, STORY, live_through
from stilltrue.domain.errors import UnavailableError
from stilltrue.domain.memory import Memory
from stilltrue.infra.settings import Settings
from stilltrue.replay.verify.report import Report

CLIENT = "quillon-tea"


@dataclass(frozen=True)
class Step:
    title: str
    command: str
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[object]] = ()
    lines: Sequence[str] = ()


def tour(path: Path, settings: Settings) -> Iterator[Step]:
    yield from _conversation(path.with_name("chat.db"), settings)
    arrivals = [
        (
            one.day,
            one.what,
            one.record["id"],
            result.reason or one.record.get("fact") or one.record["reason"],
            result.status,
        )
        for one, result in live_through(STORY, path, settings)
    ]
    yield Step(
        "Agents report on a tea shop", "ingest story.jsonl", ["arrived", "what", "id", "says", "status"], arrivals
    )
    with Ledger(path, settings=settings) as ledger:
        yield from _clocks(ledger)
        yield from _audit(ledger, path)


def _conversation(path: Path, settings: Settings) -> Iterator[Step]:
    title, command = "A target changes in conversation", "ingest chat.json --format chat"
    rows: list[Sequence[object]] = []
    with Ledger(path, settings=settings) as ledger:
        try:
            for day, text in CHAT:
                learnt = ledger.add(text, speaker="Imre", about={"client": CLIENT}, time=day)
                told = [
                    f"{one.after.fact}{f' (closes: {one.before.fact})' if one.before else ''}"
                    for one in learnt
                    if one.after
                ]
                rows += [
                    (None if at else day, None if at else text, fact) for at, fact in enumerate(told or ["nothing"])
                ]
        except UnavailableError:
            why = "Skipped: it needs the models, which could not be downloaded. The rest needs no network."
            yield Step(title, command, lines=[why])
            return
        yield Step(title, command, ["day", "Imre says", "the ledger keeps"], rows)
        answers = [memory.fact for memory in ledger.recall(QUESTION, limit=1)]
        yield Step("The agent gets what is true now", f'recall "{QUESTION}" --limit 1', lines=answers)


def _clocks(ledger: Ledger) -> Iterator[Step]:
    def memories(title: str, command: str, found: list[Memory]) -> Step:
        rows = [(m.id, m.fact, m.valid_from, m.valid_until, m.state) for m in found]
        return Step(title, command, ["id", "fact", "from", "until", "state"], rows)

    show, may = f"show --subject {CLIENT}", "2025-05-01"
    yield memories("What is true now? The offer and the metric have ended", show, ledger.show(subject=CLIENT))
    yield memories("What was true on 1 May?", f"{show} --valid-at {may}", ledger.show(subject=CLIENT, valid_at=may))
    yield memories(
        "What did the agents believe on 1 May? The late record had not arrived",
        f"{show} --known-at {may}",
        ledger.show(subject=CLIENT, known_at=may),
    )
    yield memories(
        "A change closes a memory; a correction says that it never held",
        f"history --subject {CLIENT} --attribute budget",
        ledger.history(subject=CLIENT, attribute="budget"),
    )


def _audit(ledger: Ledger, path: Path) -> Iterator[Step]:
    kept = ledger.checkpoint()
    yield Step("An auditor keeps a signed checkpoint", "checkpoint > kept", lines=[f"{kept.size} events, signed."])
    with closing(sqlite3.connect(path)) as by_hand, by_hand:
        by_hand.execute("UPDATE records SET fact = 'Monthly budget is $99,000' WHERE id = 'b4'")
    yield Step("Somebody edits the budget in SQL, and is caught", "verify", lines=_verdict(ledger.verify()))
    ledger.rebuild()
    [budget] = ledger.show(subject=CLIENT, attribute="budget")
    yield Step("A rebuild from the log undoes the edit", "rebuild", lines=[budget.fact, *_verdict(ledger.verify())])
    before = _occurrences(path, "after lunch")
    ledger.erase(subject="imre", reason="asked to be forgotten")
    found = f'Copies of "after lunch" in the database: {before} before, {_occurrences(path, "after lunch")} after.'
    yield Step("Imre asks to be forgotten", "erase --subject imre --yes", lines=[found])
    yield Step("The old checkpoint still holds", "verify --checkpoint kept", lines=_verdict(ledger.verify(kept)))


def _occurrences(path: Path, words: str) -> int:
    # Read by SQLite itself: closing a file of our own on the database would drop this process's locks on it.
    with closing(sqlite3.connect(path)) as reader:
        return reader.serialize().count(words.encode())


def _verdict(report: Report) -> list[str]:
    if report.ok:
        held = f", and the checkpoint at {report.checkpoints[0]} holds" if report.checkpoints else ""
        return [f"Verified: {report.position} events{held}."]
    return [f"Failed: {problem}" for problem in report.problems]
