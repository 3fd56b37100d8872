"""Memories as a spreadsheet, or as a page that could be sent to the client."""

import csv
import io
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import fields
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import TYPE_CHECKING

import orjson

from stilltrue.cli.output import cell, printable
from stilltrue.domain.memory import Memory
from stilltrue.infra.spreadsheet import guarded

if TYPE_CHECKING:
    from stilltrue.services.dossier import Holding

_MARKUP = re.compile(r"[\\`*_\[\]<>|#~&$@]|(?<=:)/|(?<=www)\.")
_COLUMNS = [field.name for field in fields(Memory)]


_SECTIONS = {
    "subject": "Memories about them",
    "speaker": "What they said",
    "about": "Conversation about them",
    "change": "Changes to those records",
    "mention": "Other records that mention them",
    "activity": "Other activity",
}


def write_csv(memories: Iterable[Memory]) -> None:
    # Without a byte-order mark, Excel takes UTF-8 for the machine's code page.
    stream = io.TextIOWrapper(sys.stdout.buffer, encoding="utf-8-sig", newline="")
    try:
        writer = csv.writer(stream)
        writer.writerow(_COLUMNS)
        writer.writerows([_inert(getattr(memory, column)) for column in _COLUMNS] for memory in memories)
    finally:
        stream.detach()


def write_markdown(memories: Iterable[Memory], title: str) -> None:
    subjects: dict[tuple[str, str], list[str]] = {}
    for memory in memories:
        subjects.setdefault((memory.subject, memory.scope), []).append(_markdown_row(memory))
    lines = [f"# {title}"] if subjects else [f"# {title}", "", "Nothing is remembered."]
    for (subject, scope), rows in sorted(subjects.items()):
        lines += ["", f"## {_literal(subject)} ({scope})", "", "| Topic | Memory | From | Until | State | Source |"]
        lines += ["| --- | --- | --- | --- | --- | --- |", *rows]
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())


def write_dossier(held: "Sequence[Holding]", names: Sequence[str]) -> None:
    lines = [f"# What is held about {_literal(names[0])}", "", f"Names looked for: {_literal(names)}. Times are UTC."]
    for why, its in groupby(held, attrgetter("why")):
        lines += ["", f"## {_SECTIONS[why]}", "", "| When | About | What | State | Source | Details | Id |"]
        lines += ["| --- | --- | --- | --- | --- | --- | --- |", *map(_dossier_row, its)]
    lines += [] if held else ["", "Nothing is held."]
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())


def _dossier_row(one: "Holding") -> str:
    about = ": ".join(filter(None, (one.subject, (one.attribute or "").replace("_", " "))))
    said = {"agent": one.agent, "until": one.valid_until, **one.details}
    details = [f"{name}: {cell(value)}" for name, value in said.items() if value]
    values = (one.time, about, one.fact or f"({one.type.replace('_', ' ')})", one.state, one.source, details, one.id)
    return f"| {' | '.join(map(_literal, values))} |"


def _markdown_row(memory: Memory) -> str:
    fact = f"{memory.fact} (only: {memory.boundary})" if memory.boundary else memory.fact
    state = f"{memory.state}, disputed" if memory.review else memory.state
    topic = (memory.attribute or "").replace("_", " ")
    values = (topic, fact, memory.valid_from, memory.valid_until, state, memory.sources)
    return f"| {' | '.join(map(_literal, values))} |"


def _literal(value: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", cell(value))


def _inert(value: object) -> str:
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    if isinstance(value, list | dict):
        value = orjson.dumps(value).decode() if value else None
    text = "\n".join(map(printable, str(value or "").split("\n")))
    return guarded(text)
