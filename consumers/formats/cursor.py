"""A position in a stream of text that never holds more than one bounded piece of it."""

import io
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from stilltrue.domain.limits import MAX_BYTES

PIECE = MAX_BYTES + 2
"""The most characters read at once: a line of the largest record fits, with its line end."""


def to_bytes(text: str) -> bytes:
    """The bytes as they were in the file, those that are not UTF-8 included."""
    return text.encode(errors="surrogateescape")


def is_utf8(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


class Cursor:
    """`text` is a line, or a piece of a long one; `text[pos:]` is still unread, and `line` is its number."""

    def __init__(self, stream: io.TextIOBase) -> None:
        self._stream = stream
        self._returned: deque[tuple[int, str]] = deque()
        self._next_line = 1
        self.text = ""
        self.pos = 0
        self.line = 0

    def advance(self) -> bool:
        """Move to the next piece. False at the end of the stream."""
        if self._returned:
            self.line, self.text = self._returned.popleft()
        else:
            self.line, self.text = self._next_line, self._stream.readline(PIECE)
            self._next_line += self.text.endswith("\n")
        self.pos = 0
        return bool(self.text)

    def give_back(self, pieces: list[tuple[int, str]]) -> None:
        """Have these numbered pieces read again, and then whatever is unread."""
        if unread := self.text[self.pos :]:
            self._returned.appendleft((self.line, unread))
        self._returned.extendleft(reversed(pieces))
        self.text, self.pos = "", 0

    def peek(self) -> str:
        """Skip white space and give the next character, or nothing at the end."""
        while True:
            text, pos = self.text, self.pos
            while pos < len(text):
                if not text[pos].isspace() and text[pos] != "\ufeff":
                    self.pos = pos
                    return text[pos]
                pos += 1
            if not self.advance():
                return ""

    def take_line(self, limit: int) -> str | None:
        """The rest of the line with its end. None, with the line left unfinished, once it is past `limit`."""
        parts = [self.text[self.pos :]]
        size = len(parts[0])
        while not parts[-1].endswith("\n"):
            if size > limit:
                return None
            if not self.advance():
                break
            parts.append(self.text)
            size += len(self.text)
        self.pos = len(self.text)
        return "".join(parts)

    def skip_line(self) -> None:
        while not self.text.endswith("\n") and self.advance():
            pass
        self.pos = len(self.text)


@contextmanager
def cursor_over(stream: BinaryIO, encoding: str | None = None) -> Iterator[Cursor]:
    """Bytes that are not UTF-8 are carried along, so that they spoil only their own record."""
    text = io.TextIOWrapper(stream, encoding=encoding or "utf-8-sig", errors="surrogateescape")
    try:
        yield Cursor(text)
    finally:
        if not stream.closed:
            text.detach()
