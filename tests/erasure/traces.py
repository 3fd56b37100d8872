"""Saying things to a ledger, and looking for them afterwards."""

import subprocess
import sys

# Closing a file drops every lock that its process holds on it, so another process does the reading.
_SEARCH = """
import pathlib, sys
held = b"".join(path.read_bytes() for path in pathlib.Path(sys.argv[1]).rglob("*") if path.is_file()).lower()
sys.stdout.buffer.write(b"\\n".join(word for word in sys.stdin.buffer.read().split(b"\\n") if word.lower() in held))
"""


def on_disk(ledger, *words):
    """Those of `words` that are in some file of the ledger's folder."""
    return in_folder(ledger.parts.database.path.parent, *words)


def in_folder(folder, *words):
    command = [sys.executable, "-IS", "-c", _SEARCH, str(folder)]
    found = subprocess.run(command, input="\n".join(words).encode(), capture_output=True, check=True)
    return found.stdout.decode().splitlines()


def claim(id, fact, month=1, **fields):
    place = {"scope": "collaborator", "subject": "noorquist", "attribute": "room"}
    return {"id": id, "fact": fact, "time": f"2025-{month:02}-01", **place, **fields}


def change(type, id, target, month=6, **fields):
    return {"type": type, "id": id, "target": target, "time": f"2025-{month:02}-01", **fields}


def turn(id, text, **fields):
    return {"type": "message", "id": id, "text": text, "thread": "t1", "time": "2025-01-01", **fields}


def distil(ledger, record, *sources):
    from stilltrue.consumers.pipeline.delivery import Delivery

    return ledger.parts.ingest.submit([Delivery(record, derived_from=sources)])[0]


def ids(memories):
    return sorted(memory.id for memory in memories)
