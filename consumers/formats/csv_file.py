"""CSV as spreadsheets and people save it: any common separator, titles above the header, empty rows."""

import csv
from collections.abc import Iterator
from itertools import chain

from stilltrue.consumers.formats.cursor import Cursor, is_utf8
from stilltrue.consumers.formats.defaults import fold
from stilltrue.consumers.formats.json_record import NOT_UTF8
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.limits import MAX_BYTES, TOO_BIG
from stilltrue.domain.records import Record

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
RECORD_FIELDS = frozenset(map(fold, Record.__annotations__))
_STILL_OPEN = (
    "the row opens a quote and does not close it within 64 KiB, so nothing from here on was read; "
    'close it, and write a " inside a cell as ""'
)
_AFTER_QUOTE = 'the row has text after a closing quote; write a " inside a quoted cell as ""'


def header_in(line: str, fields: frozenset[str]) -> tuple[str, list[str]] | None:
    """The separator and the column names, if this line names some of these folded fields."""
    best, most = None, 0
    for separator in SEPARATORS:
        names = [name.strip() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
        known = fields.intersection(map(fold, names))
        if len(known) > most and (len(known) > 1 or (known == {"fact"} and len(names) <= 3)):
            best, most = (separator, names), len(known)
    return best


def read_csv(cursor: Cursor, name: str, fields: frozenset[str]) -> Iterator[Delivery]:
    if not cursor.peek():
        return
    separator, names = _header(cursor, name, fields)
    for line, row in _rows(cursor, separator):
        origin = f"{name}:{line}"
        if isinstance(row, str):
            yield Delivery(origin=origin, problem=row)
            continue
        cells = [cell.strip() for cell in row]
        if not any(cells) or [cells[0].lstrip("\ufeff"), *cells[1:]] == names or cells == ["```"]:
            continue
        if not is_utf8("".join(cells)):
            yield Delivery(origin=origin, problem=NOT_UTF8)
        elif len(cells) > len(names) or any(names[len(cells) :]):
            problem = f"expected {len(names)} cells as in the header, found {len(cells)}"
            fix = "quote a cell that holds the separator" if len(cells) > len(names) else "keep empty cells too"
            yield Delivery(origin=origin, problem=f"{problem}; {fix}")
        else:
            yield Delivery({names[n] or f"column_{n + 1}": cell for n, cell in enumerate(cells) if cell}, origin)


def _header(cursor: Cursor, name: str, fields: frozenset[str]) -> tuple[str, list[str]]:
    cursor.pos = 0
    for _ in range(HEADER_WITHIN):
        line = cursor.text[cursor.pos :]
        if found := header_in(line, fields):
            if not is_utf8(line):
                raise StilltrueError(f"the header of {name} is not UTF-8 text; save the file as CSV UTF-8")
            seen: dict[str, int] = {}
            for column, key in enumerate(map(fold, found[1]), 1):
                if key and seen.setdefault(key, column) != column:
                    raise StilltrueError(f"columns {seen[key]} and {column} of {name} have the same name; rename one")
            return found
        if not cursor.advance():
            break
    example = "scope,subject,fact" if "fact" in fields else ",".join(sorted(fields))
    raise StilltrueError(
        f"found no header in the first {HEADER_WITHIN} lines of {name}: expected a row of field names such as "
        f"{example}; add one, or name another format with --format"
    )


def _rows(cursor: Cursor, separator: str) -> Iterator[tuple[int, list[str] | str]]:
    """Each row's line, with its cells or its problem."""
    while cursor.advance():
        line, text = cursor.line, cursor.take_line(MAX_BYTES + 1)
        if text is None:
            yield line, TOO_BIG
            cursor.skip_line()
            continue
        lines = chain([text], _following(cursor))
        try:
            yield line, next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True), [])
        except csv.Error:
            if cursor.line == line and cursor.text:
                yield line, _AFTER_QUOTE
            else:
                yield line, _STILL_OPEN
                return


def _following(cursor: Cursor) -> Iterator[str]:
    """The lines of a quoted cell that goes on."""
    size = 0
    while size <= MAX_BYTES and cursor.advance():
        size += len(cursor.text)
        yield cursor.text
