"""A MEMORY.md: each bullet, sentence and table cell is a fact, and the headings above say what it is about."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import takewhile
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from stilltrue.consumers.formats.cursor import Cursor, is_utf8
from stilltrue.consumers.formats.defaults import IMPORT_SCOPE, Defaults, present, with_derived_id
from stilltrue.consumers.formats.json_record import NOT_UTF8
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.dates import parse_time
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.extraction.words import pattern, stems
from stilltrue.domain.limits import MAX_BYTES, TOO_BIG
from stilltrue.domain.names import plain
from stilltrue.domain.records import SCOPES

MAX_CHARACTERS, MAX_LINES = 2 * 1024 * 1024, 30_000
"""Markdown is parsed whole."""

_SCOPE_HEADINGS = {scope + plural: scope for scope in SCOPES for plural in ("", "s")}
_SCOPE_HEADINGS |= {"customers": "client", "people": "collaborator", "organisation": "org", "organization": "org"}
_TITLE = re.compile(r"(\W*\b(my|agents?|team|project|auto|long|term|index|notes|memory|memories|md)\b)+\W*", re.I)
_FRONT_MATTER = re.compile(r"\A---\n(?=\w+:).*?\n---\n", re.DOTALL)
_DAY = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
_DATE_FIRST = re.compile(r"[\[(]?(?P<date>\d{4}-\d\d-\d\d)(?:[\])]:?|:| [-–—]) +(?P<fact>.+)")
_DATE_LAST = re.compile(r"(?P<fact>.+) \((?:(?:as of|since|added|updated):? )?(?P<date>\d{4}-\d\d-\d\d)\)\.?")
_DATED_HEADING = re.compile(r"(?P<date>\d{4}-\d\d-\d\d)\b(?:\W+\w+day\b\)?)?[ ,:–—-]*(?P<rest>.*)")
_BOLD_LEAD = re.compile(r"^\*\*([^*]+)\*\*")
_LABEL = re.compile(r"\*\*[^*]+\*\*|.{1,200}:")
_OCCASION = re.compile(r"(?:(?:week|day|session|meeting|call) \d+|updates?|latest|notes?|earlier|current)\W*", re.I)
_NEXT_STATEMENT = re.compile(r"(?<=[^\s.]{3}[.!?]) (?=[A-Z`*])(?!(?:It|Its|This|That|These|Those|They|Their|He|She)\b)")
"""A sentence that opens with a pronoun stays with the one before."""
_OWN_LINE = re.compile(r"\n(?=\*\*[^*\n]+\*\*)")
_STRUCK = re.compile(r"~~[^~]+~~\W*")
_DENIES = pattern(
    r"never|not|no|don'?ts?|avoid|forbidden|banned|deprecated|obsolete|outdated|rejected|to-? ?dos?|ideas"
)


@dataclass(slots=True)
class _Bullet:
    line: int
    headings: list[str]
    parent: "_Bullet | None"
    text: str = ""
    has_children: bool = False

    @property
    def path(self) -> "list[_Bullet]":
        return [*self.parent.path, self] if self.parent else [self]


def read_markdown(cursor: Cursor, name: str, defaults: Defaults) -> Iterator[Delivery]:
    found = list(_deliveries(_blocks(_whole(cursor, name)), name, defaults))
    _tie_rivals([delivery.body for delivery in found if delivery.body])
    seen: Counter[str] = Counter()  # a value that comes back after another is news
    return (replace(one, body=with_derived_id(one.body, seen)) if one.body else one for one in found)


def _deliveries(blocks: list[_Bullet | int], name: str, defaults: Defaults) -> Iterator[Delivery]:
    for block in blocks:
        if isinstance(block, int):
            yield Delivery(origin=f"{name}:{block}", skip="code blocks and HTML are not imported")
            continue
        origin = f"{name}:{block.line}"
        is_label = block.has_children and (block.text.endswith(":") or len(block.text.split()) <= 3)
        if is_label or not block.text:
            continue
        if any(_STRUCK.fullmatch(each.text) for each in block.path):
            yield Delivery(origin=origin, skip="the bullet is struck out")
        elif (body := _record(block, defaults)) is None:
            yield Delivery(origin=origin, problem=TOO_BIG)
        elif not is_utf8(body["fact"] + "".join(block.headings)):
            yield Delivery(origin=origin, problem=NOT_UTF8)
        else:
            yield Delivery(body, origin, document=f"{name} {body.get('time')}")


def _tie_rivals(bodies: list[dict[str, Any]]) -> None:
    """An undated value above a dated one is the older in a log, and the newer in a summary. So a person decides."""
    latest: dict[tuple[str, ...], tuple[datetime, dict[str, Any]]] = {}
    for body in reversed(bodies):
        matter = (body["scope"], body["subject"], *(word for word in stems(body["fact"]) if not word[0].isdigit()))
        if "time" in body:
            with suppress(ValueError):  # a bad date rejects its own bullet
                time = parse_time(body["time"])
                if matter not in latest or time > latest[matter][0]:
                    latest[matter] = time, body
        elif matter in latest and plain(latest[matter][1]["fact"]) != plain(body["fact"]):
            body["time"] = latest[matter][1]["time"]


def _whole(cursor: Cursor, name: str) -> str:
    pieces, size = [], 0
    while cursor.advance():
        pieces.append(cursor.text)
        size += len(cursor.text)
        if size > MAX_CHARACTERS or cursor.line > MAX_LINES:
            limit = f"{MAX_CHARACTERS >> 20} MiB or {MAX_LINES:,} lines"
            raise StilltrueError(f"{name} is over {limit}, the limit for Markdown; split it")
    return _FRONT_MATTER.sub(lambda found: "\n" * found[0].count("\n"), "".join(pieces))


def _blocks(text: str) -> list[_Bullet | int]:
    """The facts in order, and between them the line of each block that can hold none."""
    blocks: list[_Bullet | int] = []
    headings: dict[str, str] = {}
    bullet: _Bullet | None = None
    label: _Bullet | None = None
    heading = None
    tokens = iter(MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable("inline").parse(text))
    for token in tokens:
        line, above = token.map[0] + 1 if token.map else 0, list(headings.values())
        if token.type == "heading_open" and bullet is None:
            heading, label = token.tag, None
        elif token.type == "list_item_open":
            if parent := bullet or label:
                parent.has_children = True
            blocks.append(bullet := _Bullet(line, above, parent))
        elif token.type == "list_item_close" and bullet:
            bullet = None if bullet.parent is label else bullet.parent
        elif token.type == "table_open":
            blocks += [_Bullet(at, above, bullet or label, cell) for at, cell in _cells(tokens)]
        elif content := _BOLD_LEAD.sub(r"\1", " ".join(token.content.split())):
            if heading:
                headings = {tag: title for tag, title in headings.items() if tag < heading} | {heading: content}
            elif bullet:
                bullet.text = f"{bullet.text} {content}".lstrip()
            elif token.type != "inline":
                label = None
                blocks.append(line)
            else:
                *said, last = [one for part in _OWN_LINE.split(token.content) for one in _statements(part)]
                label = _Bullet(line, [], None, last) if _LABEL.fullmatch(token.content) or last.endswith(":") else None
                blocks += [_Bullet(line, above, None, one) for one in (said if label else [*said, last])]
        elif token.type == "hr":
            label = None
        elif token.type == "heading_close":
            heading = None
    return blocks


def _statements(paragraph: str) -> list[str]:
    return [_BOLD_LEAD.sub(r"\1", one) for one in _NEXT_STATEMENT.split(" ".join(paragraph.split()))]


def _cells(tokens: Iterator[Token]) -> Iterator[tuple[int, str]]:
    """The rest of a table. Each cell is told with its row's first cell and its column's title."""
    rows: list[tuple[int, list[str]]] = []
    for token in takewhile(lambda token: token.type != "table_close", tokens):
        if token.type == "tr_open":
            rows.append((token.map[0] + 1 if token.map else 0, []))
        elif token.type == "inline":
            rows[-1][1].append(_BOLD_LEAD.sub(r"\1", token.content))
    (_, (_, *titles)), *body = rows
    for line, (first, *cells) in body:
        for title, cell in zip(titles, cells, strict=True):
            if cell.strip("-–— "):
                yield line, f"{f'{first} ({title})' if first and title else first or title}: {cell}".removeprefix(": ")
        if not titles:
            yield line, first


def _record(bullet: _Bullet, defaults: Defaults) -> dict[str, Any] | None:
    """None if it is too big."""
    path = bullet.path
    if sum(len(each.text) for each in path) + sum(map(len, bullet.headings)) > MAX_BYTES:
        return None
    scope = time = None
    names: list[str] = []
    parts: list[str] = []
    for heading in bullet.headings:
        if heading.lower() in _SCOPE_HEADINGS and not names:
            scope = _SCOPE_HEADINGS[heading.lower()]
        elif _is_date(heading):
            time = heading
        elif dated := _DATED_HEADING.fullmatch(heading):
            time = dated["date"]
            names += filter(None, [] if defaults.subject else [dated["rest"]])
        elif len(heading) > 60 or not _TITLE.fullmatch(heading):
            names.append(heading)
    for each in path:
        if dated := _DATE_FIRST.fullmatch(each.text) or _DATE_LAST.fullmatch(each.text):
            time = dated["date"]
        text = dated["fact"] if dated else each.text
        if each is not bullet and _is_date(label := text.rstrip(":")):
            time = label
        elif each is bullet or not _OCCASION.fullmatch(text):
            parts.append(text)
    # The whole path, since two clients may each have a section called Budget.
    section = " / ".join(names)
    # The fact has to stand alone: "Never" turns a bullet round, and "Staging" tells it from its twin.
    telling = [name for name in names if not _OCCASION.fullmatch(name)]
    parts[:0] = [" / ".join(telling)] if defaults.subject else filter(_DENIES.search, names)
    return present(
        time=time,
        tenant=defaults.tenant,
        scope=scope or defaults.scope or IMPORT_SCOPE,
        subject=defaults.subject or section or "notes",
        fact=": ".join([*(part.rstrip(":.") for part in parts[:-1] if part), parts[-1]]),
        kind="fact",
        thread=defaults.thread,
    )


def _is_date(heading: str) -> bool:
    """A day that could be read two ways counts, so that its bullets are rejected by name."""
    if re.fullmatch(_DAY, heading):
        return True
    try:
        return not heading.isdigit() and any(map(str.isdigit, heading)) and bool(parse_time(heading))
    except ValueError:
        return False
