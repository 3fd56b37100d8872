"""Reads the training files. `data/README.md` gives their form, and running this module checks it."""

import re
import sys
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from stilltrue.domain.extraction.marks import Mark, Quote

DATA = Path(__file__).parent / "data"
ROLES = {"U": "user", "A": "assistant", "T": "tool", "X": "foreign"}
_LABEL = re.compile(
    r"(fact|rule|same|end|fix|forget|todo|done) (client|collaborator|connection|org|episode)(?:=(.+?))? (\S+) \| (.+)"
)
_JOINS = {
    "topic": re.compile(r"\{(?P<borrowed>[^{}]+)\}: (?P<own>.+)", re.DOTALL),
    "lead": re.compile(r"\{(?P<borrowed>[^{}]+)\} ?(?P<own>.+)", re.DOTALL),
    "tail": re.compile(r"(?P<own>.+?) \{(?P<borrowed>[^{}]+)\}", re.DOTALL),
}


@dataclass
class Label:
    act: str
    key: str
    mark: Mark


@dataclass
class Line:
    role: str
    text: str
    labels: list[Label] = field(default_factory=list)


@dataclass
class History:
    about: dict[str, str]
    threads: list[list[Line]] = field(default_factory=lambda: [[]])
    questions: list[tuple[str, str]] = field(default_factory=list)


@dataclass
class Fact:
    text: str
    attributes: list[str]
    family: int
    """Shared by a fact and its siblings."""
    lines: dict[str, list[str]] = field(default_factory=lambda: {letter: [] for letter in "UERMDFQX"})


@dataclass
class Subject:
    scope: str
    name: str
    source: str
    """The name of its file."""
    facts: list[Fact] = field(default_factory=list)

    @property
    def foreign(self) -> bool:
        return self.source.startswith("languages")


def read_chats(path: Path, problems: list[str]) -> list[History]:
    histories: list[History] = []
    for number, line in _lines(path):
        try:
            if line.startswith("# "):
                histories.append(History(dict(pair.split("=") for pair in line[2:].split())))
            elif line == "--":
                histories[-1].threads.append([])
            elif line[:3] in ("U: ", "A: ", "T: ", "X: "):
                histories[-1].threads[-1].append(Line(ROLES[line[0]], line[3:]))
            elif line.startswith("? "):
                key, question = line[2:].split(" | ", 1)
                histories[-1].questions.append((key, question))
            else:
                histories[-1].threads[-1][-1].labels.append(_label(line, histories[-1].threads[-1]))
        except (ValueError, IndexError) as error:
            problems.append(f"{path}:{number}: {error}: {line[:90]}")
    return histories


def read_facts(path: Path, problems: list[str]) -> list[Subject]:
    subjects: list[Subject] = []
    for number, line in _lines(path):
        try:
            letter, rest = line.split(" ", 1)
            if letter == "#":
                scope, name = rest.split(" ", 1)
                subjects.append(Subject(scope, name, path.name))
            elif letter in ("S", "N"):
                facts, (names, text) = subjects[-1].facts, rest.split(" | ", 1)
                facts.append(Fact(text, names.split("/"), number if letter == "S" else facts[-1].family))
            else:
                subjects[-1].facts[-1].lines[letter].append(rest)
        except (ValueError, IndexError, KeyError, TypeError):
            problems.append(f"{path}:{number}: not a line of a facts file: {line[:90]}")
    return subjects


def _lines(path: Path) -> list[tuple[int, str]]:
    numbered = enumerate(path.read_text("utf-8").split("\n"), 1)
    return [(number, line.strip().replace("\\n", "\n")) for number, line in numbered if line.strip()]


def _label(line: str, thread: list[Line]) -> Label:
    if not (parts := _LABEL.fullmatch(line.replace("\n", "\0"))):
        raise ValueError("not a line of a chat file")
    act, scope, name, key, statement = parts.groups()
    statement, turn = statement.replace("\0", "\n"), thread[-1]
    join, pieces = next(((how, m) for how, form in _JOINS.items() if (m := form.fullmatch(statement))), ("alone", None))
    free = [
        quote
        for quote in _quotes(pieces["own"] if pieces else statement, [turn])
        if all(quote.end <= other.mark.own.start or other.mark.own.end <= quote.start for other in turn.labels)
    ]
    if not free:
        raise ValueError("its own words are not in the turn, or overlap another statement's")
    if scope == "connection" and not name:
        raise ValueError("a connection needs its name")
    borrowed = _nearest(pieces["borrowed"], thread, free[0]) if pieces else None
    named = _nearest(name, thread, free[0]) if name else None
    return Label(act, key, Mark("fact" if act in ("same", "end") else act, (scope,), free[0], join, borrowed, named))


def _nearest(words: str, thread: list[Line], own: Quote) -> Quote:
    if not (found := _quotes(words, thread[-3:])):
        raise ValueError(f"{words!r} is not in this turn or the two before")
    return min(found, key=lambda quote: (quote.back, quote.start >= own.end, abs(quote.start - own.start)))


def _quotes(words: str, turns: list[Line]) -> list[Quote]:
    whole = re.compile(rf"(?<!\w){re.escape(words)}(?!\w)", re.IGNORECASE)
    return [Quote(back, *m.span()) for back, turn in enumerate(reversed(turns)) for m in whole.finditer(turn.text)]


def main(paths: list[Path]) -> int:
    problems: list[str] = []
    count: Counter[str] = Counter()
    for path in paths:
        if path.parent.name == "chats":
            turns = [turn for history in read_chats(path, problems) for thread in history.threads for turn in thread]
            count.update(turn.role for turn in turns)
            count.update(label.act for turn in turns for label in turn.labels)
        else:
            facts = [fact for subject in read_facts(path, problems) for fact in subject.facts]
            count.update(facts=len(facts))
            count.update(letter for fact in facts for letter, lines in fact.lines.items() for _ in lines)
    print(*problems, dict(count), sep="\n")
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main([Path(name).resolve() for name in sys.argv[1:]]))
