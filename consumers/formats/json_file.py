"""JSON Lines, a JSON array or pretty-printed objects, as a stream of values."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from stilltrue.consumers.formats import json_scan
from stilltrue.consumers.formats.cursor import Cursor, to_bytes
from stilltrue.consumers.formats.json_record import as_object, load_json
from stilltrue.consumers.formats.json_scan import Piece
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import BadRecordError
from stilltrue.domain.limits import MAX_BYTES, TOO_BIG

MAX_BUNDLE = 16 * 1024 * 1024
"""The limit on a value that holds many records, such as a conversation."""
BUNDLE_TOO_BIG = f"the JSON value is larger than {MAX_BUNDLE >> 20} MiB; split it"


@dataclass(slots=True)
class Item:
    """One JSON object of a file, or the problem with what stood in its place."""

    origin: str
    fields: dict[str, Any]
    array: int | None = None
    problem: str | None = None


def read_json(cursor: Cursor, name: str) -> Iterator[Delivery]:
    for item in items(cursor, name):
        yield Delivery(None if item.problem else item.fields, item.origin, problem=item.problem)


def items(cursor: Cursor, name: str, limit: int = MAX_BYTES, unwrap: str | None = None) -> Iterator[Item]:
    for piece in _pieces(cursor, limit, unwrap):
        origin = f"{name}:{piece.line}"
        try:
            if piece.text is None or len(data := to_bytes(piece.text)) > limit:
                raise BadRecordError(piece.problem or (TOO_BIG if limit == MAX_BYTES else BUNDLE_TOO_BIG))
            item = Item(origin, as_object(load_json(data)), piece.array)
        except BadRecordError as error:
            item = Item(origin, {}, piece.array, str(error))
        yield item


def _pieces(cursor: Cursor, limit: int, unwrap: str | None) -> Iterator[Piece]:
    """A line is a value, so that a fault ends with its line, unless it plainly opens a longer one."""
    line_by_line = False
    while first := cursor.peek():
        if first == "[" and not line_by_line and _opens_array(cursor.text[cursor.pos :]):
            yield from json_scan.elements(cursor, limit)
            continue
        if first == "{" and unwrap:
            yield from json_scan.value(cursor, limit, unwrap)
            continue
        line, indent = cursor.line, cursor.pos
        text = cursor.take_line(limit + 1)
        if text is None:
            yield Piece(line, None)
            cursor.skip_line()
        elif first == "{" and not text.rstrip().endswith("}") and _continues(cursor, text, indent):
            cursor.give_back([(line, text)])
            cursor.advance()
            yield from json_scan.value(cursor, limit)
        elif (text := text.rstrip().removesuffix(",")) and not text.startswith("```"):
            line_by_line = line_by_line or first == "{"
            yield Piece(line, text)


def _opens_array(line: str) -> bool:
    """Not so for a stray line such as `[1, 2]` or `[INFO] started`, which is one bad record."""
    return "{" in line or "]" not in line or "".join(line.split()) == "[]"


def _continues(cursor: Cursor, text: str, indent: int) -> bool:
    """Whether the next line is more of the unfinished object in `text`, and not the record after a broken one."""
    first = cursor.peek()
    if first == "{":
        nested = cursor.pos > indent or cursor.text.rstrip().endswith(",")
        return nested and text.rstrip().endswith(("[", ":", ","))
    return first in ('"', "}", "]", ",")
