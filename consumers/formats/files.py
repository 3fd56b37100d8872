"""Chooses the reader for a file or a pipe."""

import re
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import PurePath
from typing import BinaryIO

from stilltrue.consumers.formats.chat import read_chat
from stilltrue.consumers.formats.csv_file import HEADER_WITHIN, SEPARATORS, header_in, read_csv
from stilltrue.consumers.formats.cursor import Cursor, cursor_over, to_bytes
from stilltrue.consumers.formats.defaults import Defaults
from stilltrue.consumers.formats.history_rows import as_record
from stilltrue.consumers.formats.json_file import read_json
from stilltrue.consumers.formats.mcp_memory import read_mcp_memory
from stilltrue.consumers.formats.mem0 import read_mem0
from stilltrue.consumers.formats.otlp import read_otlp
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.limits import MAX_BYTES, TOO_BIG

OTHER_PRODUCTS = ("mem0", "mcp-memory", "markdown", "chat", "otlp")
FORMATS = ("jsonl", "json", "csv", *OTHER_PRODUCTS)

_NOT_TEXT = {
    (b"\xff\xfe", b"\xfe\xff"): "is UTF-16; save it as UTF-8",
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
) -> Iterator[Delivery]:
    """The records of a file, as they arrive. Without `format` it is JSON Lines, JSON or CSV, whichever it holds.

    The keywords stand in for fields that a record lacks. A bad record is a delivery with a problem; a file that
    cannot be read at all raises StilltrueError.
    """
    if format is not None and format not in FORMATS:
        raise StilltrueError(f"expected one of the formats {', '.join(FORMATS)}; found {format!r}")
    name = "stdin" if name in ("-", "<stdin>") else to_bytes(PurePath(name).name).decode(errors="replace")
    try:
        with cursor_over(stream) as cursor:
            if not cursor.advance():
                return
            for signatures, cause in _NOT_TEXT.items():
                if to_bytes(cursor.text[:4]).startswith(signatures):
                    raise StilltrueError(f"{name} {cause}")
            if cursor.text.startswith('{"stilltrue_export":'):
                raise StilltrueError(f"{name} is a ledger's export; load it with `stilltrue import`")
            cursor.give_back([])
            defaults = Defaults(scope, subject, None if tenant == "default" else tenant, thread)
            deliveries = _read(cursor, name, format or _recognise(cursor, name), defaults)
            yield from _identified(deliveries, name) if stream.seekable() and name != "stdin" else deliveries
    except OSError as error:
        raise StilltrueError(f"cannot read {name}: {error.strerror or error}") from None


def _read(cursor: Cursor, name: str, format: str, defaults: Defaults) -> Iterator[Delivery]:
    if format == "markdown":
        from stilltrue.consumers.formats.markdown import read_markdown

        return read_markdown(cursor, name, defaults)
    if reader := {"mem0": read_mem0, "mcp-memory": read_mcp_memory, "chat": read_chat, "otlp": read_otlp}.get(format):
        return map(_bounded, reader(cursor, name, defaults))
    deliveries = read_csv(cursor, name) if format == "csv" else read_json(cursor, name)
    deliveries = (as_record(delivery, spreadsheet=format == "csv") for delivery in deliveries)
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


def _filled(delivery: Delivery, defaults: Defaults) -> Delivery:
    if delivery.body is not None:
        delivery.body = defaults.fill(delivery.body)
    return delivery


def _recognise(cursor: Cursor, name: str) -> str:
    """By the first line that is plainly one or the other, and failing that by the name. Consumes nothing."""
    suffix = PurePath(name).suffix.lower()
    if suffix in (".md", ".markdown"):
        raise StilltrueError(f"{name} looks like Markdown; to import it, add --format markdown")
    found = None
    seen: list[tuple[int, str]] = []
    while found is None and len(seen) < HEADER_WITHIN and cursor.advance():
        seen.append((cursor.line, cursor.text))
        cursor.pos = len(cursor.text)
        found = "json" if _OPENS_JSON.match(cursor.text) else "csv" if header_in(cursor.text) else None
    cursor.give_back(seen)
    if found or suffix in (".json", ".jsonl", ".ndjson"):
        return found or "json"
    tabular = len(seen) > 1 and any(all(mark in text for _, text in seen[:2]) for mark in SEPARATORS)
    return "csv" if tabular or suffix in (".csv", ".tsv") else "json"
