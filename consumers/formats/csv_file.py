"""CSV as spreadsheets and people save it: any common separator, titles above the header, empty rows."""

import csv
from collections.abc import Iterator
from itertools import groupby

from stilltrue.consumers.formats.cursor import Cursor, is_utf8
from stilltrue.consumers.formats.defaults import fold
from stilltrue.consumers.formats.json_record import NOT_UTF8
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.limits import MAX_BYTES, TOO_BIG
from stilltrue.domain.records import Record

SEPARATORS = ",;\t|"
HEADER_WITHIN = 50
_FIELDS = frozenset(map(fold, Record.__annotations__))
_QUOTE_WITHIN = 16 * MAX_BYTES
_STILL_OPEN = 'the row opens a quote and does not close it; close it, and write a " inside a cell as ""'
_AFTER_QUOTE = 'the row has text after a closing quote; write a " inside a quoted cell as ""'


def header_in(line: str) -> tuple[str, list[str]] | None:
    """The separator and the column names, if this line names a record's fields."""
    best, most = None, 0
    for separator in SEPARATORS:
        names = [name.strip() for name in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
        known = _FIELDS.intersection(map(fold, names))
        if len(known) > most and (len(known) > 1 or (known == {"fact"} and len(names) <= 3)):
            best, most = (separator, names), len(known)
    return best


def read_csv(cursor: Cursor, name: str) -> Iterator[Delivery]:
    if not cursor.peek():
        return
    separator, names = _header(cursor, name)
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


def _header(cursor: Cursor, name: str) -> tuple[str, list[str]]:
    cursor.pos = 0
    for _ in range(HEADER_WITHIN):
        line = cursor.text[cursor.pos :]
        if found := header_in(line):
            if not is_utf8(line):
                raise StilltrueError(f"the header of {name} is not UTF-8 text; save the file as CSV UTF-8")
            seen: dict[str, int] = {}
            for column, key in enumerate(map(fold, found[1]), 1):
                if key and seen.setdefault(key, column) != column:
                    raise StilltrueError(f"columns {seen[key]} and {column} of {name} have the same name; rename one")
            return found
        if not cursor.advance():
            break
    raise StilltrueError(
        f"found no header in the first {HEADER_WITHIN} lines of {name}: expected a row of field names such as "
        "scope,subject,fact; add one, or name another format with --format"
    )


def _rows(cursor: Cursor, separator: str) -> Iterator[tuple[int, list[str] | str]]:
    """Each row's line, with its cells or its problem."""
    while cursor.advance():
        line = cursor.line
        text = cursor.take_line(MAX_BYTES + 1)
        if text is None:
            yield line, TOO_BIG
            cursor.skip_line()
        elif (row := _row(text, separator)) is _STILL_OPEN:
            yield from _long_row(cursor, [(line, text)], separator)
        else:
            yield line, row


def _long_row(cursor: Cursor, lines: list[tuple[int, str]], separator: str) -> Iterator[tuple[int, list[str] | str]]:
    """A row with line breaks in a quoted cell. If the quote never closes, the lines it took are rows after all."""
    first, size = lines[0][0], len(lines[0][1])
    row: list[str] | str = _STILL_OPEN
    while row is _STILL_OPEN and size <= _QUOTE_WITHIN and cursor.advance():
        cursor.pos = len(cursor.text)
        lines.append((cursor.line, cursor.text))
        size += len(cursor.text)
        row = _row('"' + cursor.text, separator)
    if isinstance(row, list):
        yield first, _row("".join(text for _, text in lines), separator) if size <= MAX_BYTES + 1 else TOO_BIG
        return
    yield first, _STILL_OPEN
    last = lines[-1][0]
    for line, pieces in groupby(lines[1:], key=lambda piece: piece[0]):
        if line == last:
            cursor.give_back(list(pieces))  # it may be unfinished, or begin a long row of its own
        else:
            text = "".join(text for _, text in pieces)
            yield line, _row(text, separator) if len(text) <= MAX_BYTES + 1 else TOO_BIG


def _row(text: str, separator: str) -> list[str] | str:
    try:
        return next(csv.reader([text], delimiter=separator, skipinitialspace=True, strict=True), [])
    except csv.Error as error:
        return _STILL_OPEN if "end of data" in str(error) else _AFTER_QUOTE
