"""What the three trainers draw on: the corpus, split once into what is learnt and what sets thresholds."""

import json
import random
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

from stilltrue.domain.extraction.dates import dated
from stilltrue.domain.extraction.marks import LOOKS_BACK, Said
from stilltrue.domain.extraction.wording import sentence, spelling
from stilltrue.infra.models.bases import Base
from stilltrue.infra.models.hub import from_hub
from stilltrue.infra.models.vocabulary import Vocabulary
from training.corpus import DATA, History, Line, Subject, read_chats, read_facts

T = TypeVar("T")

HELD_OUT = 14
"""One subject or history in this many, by the hash of its name."""


@dataclass(frozen=True)
class Corpus:
    histories: list[History]
    subjects: list[Subject]
    trials: list[dict[str, Any]]
    """Subjects with `stored` facts, and `incoming` ones that are each labelled against them."""


@dataclass(frozen=True)
class Stated:
    """A labelled statement, as the extractor would write it."""

    act: str
    key: str
    subject: str
    text: str
    context: str | None
    turn: int


def corpus(*, held_out: bool) -> Corpus:
    def chosen(name: str) -> bool:
        return (zlib.crc32(name.encode()) % HELD_OUT == 0) == held_out

    histories = [one for path in sorted(DATA.glob("chats/*.txt")) for one in read_chats(path, [])]
    subjects = [one for path in sorted(DATA.glob("facts/*.txt")) for one in read_facts(path, [])]
    lines = [line for path in sorted(DATA.glob("pairs/*.jsonl")) for line in path.read_text("utf-8").splitlines()]
    return Corpus(
        [history for history in histories if chosen(" ".join(history.about.values()))],
        [subject for subject in subjects if chosen(subject.name)],
        [trial for trial in map(json.loads, lines) if chosen(trial["subject"])],
    )


def vocabulary_of(base: Base) -> Vocabulary:
    return Vocabulary(from_hub(base.name, ("tokenizer.json",), base.revision))


def turns_of(history: History) -> Iterator[tuple[Line, list[Said]]]:
    """Each turn, with the turns that the tagger sees for it."""
    for thread in history.threads:
        said = [Said("user" if line.role == "foreign" else line.role, line.text) for line in thread]
        yield from ((line, said[max(0, at - LOOKS_BACK) : at + 1]) for at, line in enumerate(thread))


def statements(history: History) -> list[Stated]:
    speaker, client = history.about.get("collaborator", "user"), history.about.get("client")
    name = spelling(speaker).split()[0] if chance(0.5) else spelling(speaker)
    found, day = [], datetime(2024, 1, 1, tzinfo=UTC) + timedelta(random.randrange(900))
    for number, (line, turns) in enumerate(turns_of(history)):
        day += timedelta(random.randrange(15))
        for label in line.labels:
            mark = label.mark
            subject = client if mark.scopes[0] == "client" and client else speaker
            subject = mark.name.of(turns) if mark.name else "org" if mark.scopes[0] == "org" else subject
            text = sentence(mark.statement(turns), name, spelling(subject) if mark.scopes[0] == "client" else None)
            found.append(Stated(label.act, label.key, subject, dated(text, day).text, mark.context(turns), number))
    return found


def chance(probability: float) -> bool:
    return random.random() < probability


def some(items: list[T], probability: float) -> list[T]:
    return [item for item in items if chance(probability)]
