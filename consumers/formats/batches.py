"""Deliveries in batches: full ones from a file, and from a pipe whatever has come in a moment."""

import io
import os
import queue
import threading
import time
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, BinaryIO, cast

from stilltrue.consumers.formats.files import read
from stilltrue.consumers.pipeline.delivery import Delivery

LINGER = 0.1
"""How many seconds a delivery from a pipe waits for others."""


def file_batches(file: BinaryIO, size: int, format: str | None = None, **defaults: Any) -> Iterator[list[Delivery]]:
    """A file's first batch is read at once, so that one that cannot be read fails before anything is made for it."""
    name = str(getattr(file, "name", "-"))
    if not file.seekable() or file.isatty():
        unbuffered = cast("BinaryIO", io.FileIO(os.dup(file.fileno())))
        return prompt_batches(read(unbuffered, name, format, **defaults), size)
    batches = full_batches(read(file, name, format, **defaults), size)
    return chain(list(islice(batches, 1)), batches)


def size_of(file: BinaryIO) -> int | None:
    try:
        return os.fstat(file.fileno()).st_size if file.seekable() else None
    except OSError:
        return None


def full_batches(deliveries: Iterator[Delivery], size: int) -> Iterator[list[Delivery]]:
    while batch := list(islice(deliveries, size)):
        yield batch


def prompt_batches(deliveries: Iterator[Delivery], size: int) -> Iterator[list[Delivery]]:
    """Reads ahead in a thread, by one batch at most. An error there is raised after the deliveries before it.

    The thread may be left waiting for input, so the stream must be unbuffered: a buffer's lock would block the exit.
    """
    arrived: queue.Queue[Delivery | Exception | None] = queue.Queue(size)

    def read_ahead() -> None:
        try:
            for delivery in deliveries:
                arrived.put(delivery)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    threading.Thread(target=read_ahead, name="stilltrue-read", daemon=True).start()
    batch: list[Delivery] = []
    due = 0.0
    while True:
        try:
            found = arrived.get(timeout=max(due - time.monotonic(), 0) if batch else None)
        except queue.Empty:
            yield batch
            batch = []
            continue
        if not isinstance(found, Delivery):
            break
        if not batch:
            due = time.monotonic() + LINGER
        batch.append(found)
        if len(batch) == size:
            yield batch
            batch = []
    if batch:
        yield batch
    if found is not None:
        raise found
