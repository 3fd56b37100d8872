"""Chooses the reader for a file or a pipe."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from hashlib import blake2b
from pathlib import PurePath
from typing import Any, BinaryIO

from stilltrue.consumers.formats.chat import read_chat
from stilltrue.consumers.formats.csv_file import HEADER_WITHIN, RECORD_FIELDS, SEPARATORS, header_in, read_csv
from stilltrue.consumers.formats.cursor import Cursor, cursor_over, to_bytes
from stilltrue.consumers.formats.date_order import with_settled_dates
from stilltrue.consumers.formats.defaults import Defaults, fold
from stilltrue.consumers.formats.history_rows import as_record
from stilltrue.consumers.formats.json_file import read_json
from stilltrue.consumers.formats.mcp_memory import read_mcp_memory
from stilltrue.consumers.formats.mem0 import read_mem0
from stilltrue.consumers.formats.otlp import read_otlp
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.limits import MAX_BYTES, TOO_BIG
from stilltrue.domain.records import KINDS

OTHER_PRODUCTS = ("mem0", "mcp-memory", "markdown", "chat", "otlp")
FORMATS = ("jsonl", "json", "csv", *OTHER_PRODUCTS)

_NOT_TEXT = {
    (b"\xff\xfe", b"\xfe\xff"): "is UTF-16; save it as UTF-8, or add --encoding utf-16",
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "is a workbook or a ZIP archive; save it as CSV UTF-8, or unpack it",
    (b"\x1f\x8b",): "is compressed; unpack it, or pipe it through zcat",
}
_OPENS_JSON = re.compile(r"\s*(\{|\[\s*([{\]]|$))")


def read(
    stream: BinaryIO,
    name: str,
    format: str | None = None,
    *,
    scope: str | None = None,
    subject: str | None = None,
    tenant: str | None = None,
    thread: str | None = None,
    encoding: str | None = None,
    day_first: bool | None = None,
) -> Iterator[Delivery]:
    """The records of a file, as they arrive. Without `format` it is JSON Lines, JSON or CSV, whichever it holds.

    The first four keywords stand in for fields that a record lacks. A bad record is a delivery with a problem;
    a file that cannot be read at all raises StilltrueError.
    """
    if format is not None and format not in FORMATS:
        raise StilltrueError(f"expected one of the formats {', '.join(FORMATS)}; found {format!r}")
    name = "stdin" if name in ("-", "<stdin>") else to_bytes(PurePath(name).name).decode(errors="replace")
    defaults = Defaults(scope, subject, None if tenant == "default" else tenant, thread)
    if format == "otlp":
        yield from map(_bounded, read_otlp(stream, name, defaults))
        return
    with _text(stream, name, encoding) as cursor:
        if cursor:
            deliveries = _read(cursor, name, format or _recognise(cursor, name, RECORD_FIELDS), defaults, day_first)
            yield from _identified(deliveries, name) if stream.seekable() and name != "stdin" else deliveries


def read_rows(
    stream: BinaryIO, name: str, fields: Collection[str], encoding: str | None = None, day_first: bool | None = None
) -> Iterator[dict[str, Any]]:
    """Any other objects, from JSON Lines, JSON or CSV, with their `fields` under those names. A bad one raises."""
    names = {fold(field): field for field in fields}
    with _text(stream, name, encoding) as cursor:
        if cursor:
            is_csv = _recognise(cursor, name, frozenset(names)) == "csv"
            rows = read_csv(cursor, name, frozenset(names)) if is_csv else read_json(cursor, name)
            for row in with_settled_dates(rows, day_first):
                if row.body is None:
                    raise StilltrueError(f"line {(row.origin or '').rpartition(':')[2]}: {row.problem}")
                yield {names.get(fold(key), key): value for key, value in row.body.items()}


@contextmanager
def _text(stream: BinaryIO, name: str, encoding: str | None) -> Iterator[Cursor | None]:
    """None if it is empty."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise StilltrueError("--encoding names no text encoding: try cp1252, latin-1, utf-16 or shift_jis") from None
    try:
        with cursor_over(stream, encoding) as cursor:
            empty = not cursor.advance()
            for signatures, cause in _NOT_TEXT.items():
                if to_bytes(cursor.text[:4]).startswith(signatures):
                    raise StilltrueError(f"{name} {cause}")
            if cursor.text.startswith('{"stilltrue_export":'):
                raise StilltrueError(f"{name} is a ledger's export; load it with `stilltrue import`")
            cursor.give_back([])
            yield None if empty else cursor
    except OSError as error:
        raise StilltrueError(f"cannot read {name}: {error.strerror or error}") from None
    except UnicodeError:
        raise StilltrueError(f"{name} is not {encoding} text throughout: check --encoding") from None


def _read(cursor: Cursor, name: str, format: str, defaults: Defaults, day_first: bool | None) -> Iterator[Delivery]:
    if format == "markdown":
        from stilltrue.consumers.formats.markdown import read_markdown

        return with_settled_dates(read_markdown(cursor, name, defaults), day_first)
    if reader := {"mem0": read_mem0, "mcp-memory": read_mcp_memory, "chat": read_chat}.get(format):
        return with_settled_dates(map(_bounded, reader(cursor, name, defaults)), day_first)
    deliveries = read_csv(cursor, name, RECORD_FIELDS) if format == "csv" else read_json(cursor, name)
    deliveries = (
        _typed(as_record(one, spreadsheet=format == "csv")) for one in with_settled_dates(deliveries, day_first)
    )
    return deliveries if defaults == Defaults() else (_filled(delivery, defaults) for delivery in deliveries)


def _identified(deliveries: Iterator[Delivery], name: str) -> Iterator[Delivery]:
    """A record is the same as one read before if the file's name, and all its records so far, are the same."""
    so_far = blake2b(digest_size=16)
    for number, delivery in enumerate(deliveries):
        if delivery.body is not None and "id" not in delivery.body:
            so_far.update(ascii(delivery.body).encode())
            delivery.identity = f"{name}/{number}/{so_far.hexdigest()}"
        yield delivery


def _bounded(delivery: Delivery) -> Delivery:
    """A conversation may be far larger than a record, and a batch of its oversized turns must not pile up."""
    if delivery.body and any(isinstance(value, str) and len(value) > MAX_BYTES for value in delivery.body.values()):
        return Delivery(origin=delivery.origin, problem=TOO_BIG)
    return delivery


def _typed(delivery: Delivery) -> Delivery:
    """On a topic, a `type` such as `task` is somebody else's event. In a file, it is the kind."""
    body = delivery.body or {}
    column = next((name for name in ("type", "Type", "TYPE") if name in body), None)
    if column and (kind := fold(body[column])) in KINDS and "specversion" not in body:
        if not any(fold(name) == "kind" and fold(value) not in ("", kind) for name, value in body.items()):
            delivery.body = {name: value for name, value in body.items() if fold(name) not in ("type", "kind")} | {
                "kind": kind
            }
        else:
            delivery.body, delivery.problem = None, "`type` names one kind, and `kind` another"
    return delivery


def _filled(delivery: Delivery, defaults: Defaults) -> Delivery:
    if delivery.body is not None:
        delivery.body = defaults.fill(delivery.body)
    return delivery


def _recognise(cursor: Cursor, name: str, fields: frozenset[str]) -> str:
    """By the first line that is plainly one or the other, and failing that by the name. Consumes nothing."""
    suffix = PurePath(name).suffix.lower()
    if suffix in (".md", ".markdown"):
        raise StilltrueError(f"{name} looks like Markdown; to import it, add --format markdown")
    found = None
    seen: list[tuple[int, str]] = []
    while found is None and len(seen) < HEADER_WITHIN and cursor.advance():
        seen.append((cursor.line, cursor.text))
        cursor.pos = len(cursor.text)
        found = "json" if _OPENS_JSON.match(cursor.text) else "csv" if header_in(cursor.text, fields) else None
    cursor.give_back(seen)
    if found or suffix in (".json", ".jsonl", ".ndjson"):
        return found or "json"
    tabular = len(seen) > 1 and any(all(mark in text for _, text in seen[:2]) for mark in SEPARATORS)
    return "csv" if tabular or suffix in (".csv", ".tsv") else "json"
