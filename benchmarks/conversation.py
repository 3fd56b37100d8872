"""Months of chat through a ledger with the settings in force, scored by what a reader ends up with.

python -m benchmarks.conversation [FILE ...] [--misses]
"""

import argparse
import tempfile
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from stilltrue import Ledger, Memory
from stilltrue.domain.extraction.words import stems
from training.corpus import History, read_chats

CHATS = Path(__file__).parent / "data" / "chats"
START = datetime(2026, 1, 12, 9, tzinfo=UTC)
BETWEEN_THREADS = timedelta(days=40)
SHARES = {
    "answered": "questions",
    "silent": "unanswerable",
    "kept": "facts",
    "right scope": "kept",
    "stale": "outdated",
    "wrongly closed": "facts",
    "junk": "current",
    "reviews": "written",
}


@dataclass(frozen=True)
class Value:
    """A labelled statement. Those of one key that restate each other share a `generation`."""

    key: str
    generation: int
    turn: str
    scope: str
    words: frozenset[str]
    ends: bool


def live(history: History, ledger: Ledger, now: list[datetime]) -> list[Value]:
    """Play the threads in order, moving the ledger's clock."""
    values, generations = list[Value](), Counter[str]()
    for number, thread in enumerate(history.threads):
        now[0] += BETWEEN_THREADS
        messages = []
        for at, line in enumerate(thread):
            name, role = f"{number}/{at}", "user" if line.role == "foreign" else line.role
            speaker = history.about["collaborator"] if role == "user" else None
            said = {"id": name, "role": role, "speaker": speaker, "text": line.text, "about": history.about}
            messages.append({"type": "message", "thread": f"t{number}", **said})
            for label in (label for label in line.labels if label.act not in ("todo", "done")):
                generations[label.key] += label.act != "same"
                own, ends = label.mark.own, label.act in ("end", "forget")
                words = frozenset(stems(line.text[own.start : own.end]))
                values.append(Value(label.key, generations[label.key], name, label.mark.scopes[0], words, ends))
        ledger.ingest([*messages, {"type": "thread_closed", "thread": f"t{number}"}])
        ledger.consolidate()
    now[0] += BETWEEN_THREADS
    return values


def stated(memory: Memory, values: list[Value]) -> Iterator[Value]:
    """Of each source turn's labels, the one that the memory shares most words with, if that is a third of them."""
    words = set(stems(memory.fact))
    for turn in memory.derived_from:
        shares = {one: len(one.words & words) / max(len(one.words), 1) for one in values if one.turn == turn}
        if shares and max(shares.values()) >= 1 / 3:
            yield max(shares, key=shares.__getitem__)


def faults(history: History, n: Counter[str]) -> Iterator[str]:
    """Adds one history's counts to `n`, and yields what went wrong."""
    now = [START]
    with tempfile.TemporaryDirectory() as folder, Ledger(Path(folder, "chat.db"), clock=lambda: now[0]) as ledger:
        values = live(history, ledger, now)
        written = [memory for memory in ledger.history() if memory.scope != "episode"]
        says = {memory.id: {(one.key, one.generation) for one in stated(memory, values)} for memory in written}
        current = [memory for memory in written if memory.state == "current"]
        junk = [memory for memory in current if {one.turn for one in values}.isdisjoint(memory.derived_from)]
        n.update(written=len(written), current=len(current), junk=len(junk), reviews=len(ledger.reviews()))
        yield from (f"junk: {memory.fact}" for memory in junk)
        last = {one.key: one for one in values}
        for key, value in last.items():
            holders = [memory for memory in current if (key, value.generation) in says[memory.id]]
            for old in ((key, generation) for generation in range(1, value.generation)):
                stale = [memory.fact for memory in current if old in says[memory.id] and memory not in holders]
                n.update(outdated=any(old in its for its in says.values()), stale=bool(stale))
                yield from (f"stale: {fact} <- {[memory.fact for memory in holders]}" for fact in stale)
            if not value.ends:
                closed = not holders and any((key, value.generation) in its for its in says.values())
                placed = any(memory.scope == value.scope for memory in holders)
                n.update({"facts": 1, "kept": bool(holders), "wrongly closed": closed, "right scope": placed})
                yield from [] if holders else [f"{'wrongly closed' if closed else 'not kept'}: {key}"]
        for key, question in history.questions:
            first = ledger.recall(question, limit=1)
            if key == "-":
                n.update(unanswerable=1, silent=not first)
            elif key in last and not last[key].ends:
                right = bool(first) and (key, last[key].generation) in says.get(first[0].id, ())
                n.update(questions=1, answered=right)
                yield from [] if right else [f"not first: {question} {[memory.fact for memory in first]}"]


def score(histories: list[History], *, misses: bool = False) -> str:
    n: Counter[str] = Counter()
    found = [fault for history in histories for fault in faults(history, n)]
    lines = (f"{name} {n[name] / max(n[whole], 1):.1%} ({n[name]}/{n[whole]})" for name, whole in SHARES.items())
    return "\n".join([*(found if misses else ()), *lines])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=sorted(CHATS.glob("*.txt")))
    parser.add_argument("--misses", action="store_true", help="list what went wrong")
    arguments = parser.parse_args()
    print(score([one for path in arguments.files for one in read_chats(path, [])], misses=arguments.misses))


if __name__ == "__main__":
    main()
