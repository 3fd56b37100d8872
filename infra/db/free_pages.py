"""Zeroing the unused bytes of a SQLite file's pages, in place. VACUUM has the same effect, but rewrites the whole file.

This is a program of its own, which needs the standard library only, because closing a file drops every lock that
its process holds on it. It is safe beside other connections for three reasons:

- All of the WAL is in the file and it keeps a read open, so nothing is copied into the file meanwhile. Writers go on
  in the WAL. Then it takes the write lock, and sees to the few pages that they wrote.
- It writes only to bytes that the file format leaves unallocated, which no reader looks at. Killed, it harms nothing.
- It ends with a commit, which makes every connection drop the pages that it has cached.
"""

import os
import sqlite3
import struct
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

WIPED, BUSY, UNSUITED = "wiped", "busy", "unsuited"

_HEADER_SIZES = {2: 12, 5: 12, 10: 8, 13: 8}
"""By the first byte of a b-tree page."""
_MAX_PAGES = 2**25
"""Any other page starts with a page number, whose first byte is 0 or 1 below this. So it is never taken for one."""
_PAGES_AT_ONCE = 256
_WAL_HEADER, _FRAME_HEADER = 32, 24
_READERS_SECONDS = 0.5


def wipe(path: Path, lock_seconds: float) -> str:
    def connect() -> "closing[sqlite3.Connection]":
        return closing(sqlite3.connect(f"{path.as_uri()}?mode=rw", lock_seconds, isolation_level=None, uri=True))

    with path.open("r+b", buffering=0) as file, connect() as writer, connect() as reader:
        writer.execute("BEGIN IMMEDIATE")
        size, count, auto_vacuum, mode = (
            writer.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_size", "page_count", "auto_vacuum", "journal_mode")
        )
        reserved = os.pread(file.fileno(), 1, 20) != b"\0"
        if count >= _MAX_PAGES or auto_vacuum or reserved or mode != "wal":
            return UNSUITED
        if not _caught_up(reader):
            return BUSY
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM chores").fetchall()
        writer.execute("ROLLBACK")
        _zero_free_pages(file.fileno(), size, count)
        # The first page holds only the schema.
        for first in range(1, count, _PAGES_AT_ONCE):
            _zero_unused(file.fileno(), size, first, min(_PAGES_AT_ONCE, count - first))
        os.fsync(file.fileno())

        writer.execute("BEGIN IMMEDIATE")
        reader.execute("ROLLBACK")
        written = _pages_in(Path(f"{path.resolve()}-wal"), size)
        if not _caught_up(reader):
            return BUSY
        for number in sorted(written - {0, 1}):
            _zero_unused(file.fileno(), size, number - 1, 1)
        os.fsync(file.fileno())
        writer.execute("UPDATE chores SET holder = hex(randomblob(8)) WHERE name = 'scrub'")
        writer.execute("COMMIT")
    return WIPED


def _pages_in(wal: Path, size: int) -> set[int]:
    """A writer's copy of a page may have been read before the page was wiped. SQLite takes no lock on this file."""
    with wal.open("rb", buffering=0) as file:
        frames = range(_WAL_HEADER, os.fstat(file.fileno()).st_size - size, _FRAME_HEADER + size)
        return {int.from_bytes(os.pread(file.fileno(), 4, at)) for at in frames}


def _caught_up(checkpointer: sqlite3.Connection) -> bool:
    deadline = time.monotonic() + _READERS_SECONDS
    while time.monotonic() < deadline:
        busy, frames, copied = checkpointer.execute("PRAGMA wal_checkpoint(PASSIVE)").fetchone()
        if not busy and frames == copied:
            return True
        time.sleep(0.02)
    return False


def _zero_free_pages(descriptor: int, size: int, count: int) -> None:
    """Our own connections zero a page as they free it. Another program's may not have."""
    zeros, seen = bytes(size), set()
    (trunk,) = struct.unpack(">I", os.pread(descriptor, 4, 32))
    while 1 < trunk <= count and trunk not in seen:
        seen.add(trunk)
        page = os.pread(descriptor, size, (trunk - 1) * size)
        following, listed = struct.unpack_from(">II", page)
        leaves = struct.unpack_from(f">{listed}I", page, 8)
        for number, start in [(trunk, 8 + 4 * listed), *((leaf, 0) for leaf in leaves if 1 < leaf <= count)]:
            at = (number - 1) * size + start
            if not zeros.startswith(os.pread(descriptor, size - start, at)):
                os.pwrite(descriptor, zeros[start:], at)
        trunk = following


def _zero_unused(descriptor: int, size: int, first: int, count: int) -> None:
    zeros, pages = bytes(size), os.pread(descriptor, count * size, first * size)
    for page in range(0, len(pages), size):
        for start, end in _unused(pages, page, size):
            if not zeros.startswith(pages[page + start : page + end]):
                os.pwrite(descriptor, zeros[: end - start], first * size + page + start)


def _unused(pages: bytes, page: int, size: int) -> Iterator[tuple[int, int]]:
    """The gap between a b-tree page's cell pointers and its cells, and the inside of each free block among those."""
    kind, block, cells, content = struct.unpack_from(">BHHH", pages, page)
    if kind not in _HEADER_SIZES:
        return
    start, end = _HEADER_SIZES[kind] + 2 * cells, content or 65536
    if start < end <= size:
        yield start, end
    while end <= block <= size - 4:
        following, length = struct.unpack_from(">HH", pages, page + block)
        if length < 4 or (end := block + length) > size:
            return
        yield block + 4, end
        block = following


if __name__ == "__main__":
    print(wipe(Path(sys.argv[1]), float(sys.argv[2])))
