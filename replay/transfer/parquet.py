"""The changes as Parquet files in a folder, which each run adds to."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.memory import Memory
from stilltrue.infra.paths import expanded
from stilltrue.projections.queries.changes import MemoryChange

try:
    import pyarrow as pa
    import pyarrow.parquet as pq
except ImportError:
    raise StilltrueError("Parquet needs the `parquet` extra: pip install '.[parquet]'") from None

ROWS_IN_A_PART = 50_000
_TIME = pa.timestamp("us", tz="UTC")
_CHANGE = [
    ("position", pa.int64()),
    ("recorded_at", _TIME),
    *((name, pa.string()) for name in ("tenant", "id", "change")),
]
_TEXT = ["scope", "subject", "attribute", "fact", "kind", "source", "agent", "speaker", "thread", "evidence"]
_TEXT += ["rationale", "boundary", "superseded_by", "corrected_by"]
_STATE = [*((name, pa.string()) for name in _TEXT), ("valid_from", _TIME), ("valid_until", _TIME)]
MEMORIES = pa.schema([*_CHANGE, ("stands", pa.bool_()), *_STATE, ("metadata", pa.string())])
DELETIONS = pa.schema(_CHANGE)


@dataclass(frozen=True, slots=True)
class Tables:
    """What one run added."""

    after: int
    position: int
    memories: int
    deletions: int


class Folder:
    """`memories/` has a row for each state of each memory, and `deletions/` one whenever earlier rows have to go."""

    def __init__(self, path: Path, source: str) -> None:
        """`source` names the ledger, the copy and the tenant, so that two are never mixed."""
        self._path, self._source = expanded(path), {b"stilltrue": source.encode()}
        for table in ("", "memories", "deletions"):
            (self._path / table).mkdir(mode=0o700, parents=True, exist_ok=True)
        if (parts := self._parts()) and (pq.read_schema(parts[-1]).metadata or {}) != self._source:
            raise StilltrueError(f"{path} has the tables of another ledger, tenant or restored copy: name a new folder")
        self.position = int(parts[-1].stem.rpartition("-")[2]) if parts else None

    def extend(self, after: int, pages: Iterable[tuple[list[MemoryChange], int]]) -> Tables:
        """`pages` are changes with the position that they reach."""
        start, end, counts = after, after, [0, 0]
        states: list[dict[str, Any]] = []
        deletions: list[dict[str, Any]] = []
        for changes, end in pages:
            for change in changes:
                states += (_row(change, name) | _state(memory) for name, memory in change.states.items())
                deletions += (_row(change, name) for name in change.forget)
            if len(states) >= ROWS_IN_A_PART:
                counts = self._add(start, end, states, deletions, counts)
                start, states, deletions = end, [], []
        if end > start:
            counts = self._add(start, end, states, deletions, counts)
        return Tables(after, end, *counts)

    def _add(
        self, start: int, end: int, states: list[dict[str, Any]], deletions: list[dict[str, Any]], counts: list[int]
    ) -> list[int]:
        """The part of `memories` comes last, so a run that is cut short is repeated whole."""
        name, gone = f"{start + 1:012}-{end:012}.parquet", pa.Table.from_pylist(deletions, DELETIONS)
        for earlier in self._parts() if deletions else ():
            if (
                pq.read_table(earlier, columns=["tenant", "id"])
                .join(gone, ["tenant", "id"], join_type="left semi")
                .num_rows
            ):
                self._write(
                    earlier,
                    pq.read_table(earlier).join(gone, ["tenant", "id"], join_type="left anti").sort_by("position"),
                )
        for stale in (self._path / "deletions").glob(f"{start + 1:012}-*.parquet"):
            stale.unlink()
        self._write(self._path / "deletions" / name, gone)
        self._write(self._path / "memories" / name, pa.Table.from_pylist(states, MEMORIES))
        return [counts[0] + len(states), counts[1] + len(deletions)]

    def _parts(self) -> list[Path]:
        return sorted((self._path / "memories").glob(f"{'[0-9]' * 12}-{'[0-9]' * 12}.parquet"))

    def _write(self, path: Path, table: Any) -> None:
        draft = self._path / ".partial"
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:
            pq.write_table(table.replace_schema_metadata(self._source), file, compression="zstd")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)


def _row(change: MemoryChange, name: str) -> dict[str, Any]:
    return {column: getattr(change, column) for column, _ in _CHANGE} | {"id": name}


def _state(memory: Memory | None) -> dict[str, Any]:
    if memory is None:
        return {"stands": False}
    metadata = orjson.dumps(memory.metadata).decode() if memory.metadata else None
    return {name: getattr(memory, name) for name, _ in _STATE} | {
        "stands": memory.state != "corrected",
        "metadata": metadata,
    }
