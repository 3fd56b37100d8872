"""Each store behind the same few calls, used as its own documentation has it."""

import json
import logging
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from langgraph.store.base import PutOp
from langgraph.store.sqlite import SqliteStore
from mem0 import Memory

from benchmarks.ingest import BATCH, bare_aggregate
from stilltrue import Ledger
from stilltrue.infra.models.embedder import Embedder

Record = dict[str, Any]
Embed = Callable[[Sequence[str]], list[list[float]]]

DIMENSIONS = 384
AGENT = "ads-agent"
LIMIT = 5

_CONSTANT = [DIMENSIONS**-0.5] * DIMENSIONS

# mem0 warns of each extra that it lacks. They would only add to its time.
logging.getLogger("mem0").setLevel(logging.ERROR)


def free_embedder(texts: Sequence[str]) -> list[list[float]]:
    return [_CONSTANT] * len(texts)


def real_embedder() -> Embed:
    """Ours, with a cache of its own: a shared one would let the second contender off the work."""
    embedder = Embedder()
    return lambda texts: embedder.embed(texts).tolist()


class Store(ABC):
    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        self.path = folder / "store.db"

    @abstractmethod
    def write_all(self, records: list[Record]) -> None:
        """Durably, in the store's quickest way."""

    def write(self, record: Record) -> None:
        self.write_all([record])

    def load(self, records: list[Record]) -> None:
        """Fill the store for a measurement of reads."""
        for start in range(0, len(records), BATCH):
            self.write_all(records[start : start + BATCH])

    @abstractmethod
    def facts(self) -> list[str]:
        """All that is stored."""

    def _committed(self, query: str) -> list[Any]:
        with closing(sqlite3.connect(self.path)) as another:
            return [value for (value,) in another.execute(query)]


class Stilltrue(Store):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.ledger = Ledger(self.path)

    def write(self, record: Record) -> None:
        self.ledger.remember(**record)

    def write_all(self, records: list[Record]) -> None:
        self.ledger.ingest(records)

    def search(self, question: str, subject: str | None) -> list[str]:
        return [memory.fact for memory in self.ledger.recall(question, subject=subject, limit=LIMIT)]

    def facts(self) -> list[str]:
        return self._committed("SELECT fact FROM records")


class EagerStilltrue(Stilltrue):
    """Makes and stores each vector before the write returns, as the peers do."""

    def write(self, record: Record) -> None:
        super().write(record)
        self.ledger.embed_pending()

    def facts(self) -> list[str]:
        """What is in quarantine, or was replaced before it arrived, is never searched and gets no vector."""
        assert not self.ledger.embed_pending()
        return super().facts()


class Mem0(Store):
    def __init__(self, folder: Path, embed: Embed) -> None:
        super().__init__(folder)
        self.embed = embed
        qdrant = {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSIONS, "on_disk": True}
        never_called = {"provider": "openai", "config": {"api_key": "none"}}
        self._memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": qdrant},
                "history_db_path": str(self.path),
                "embedder": never_called,
                "llm": never_called,
            }
        )
        self._memory.llm = None
        self._memory.embedding_model = SimpleNamespace(embed=lambda text, _action: self.embed([text])[0])

    def write_all(self, records: list[Record]) -> None:
        for record in records:
            metadata = {name: record[name] for name in ("time", "scope", "attribute", "source")}
            self._memory.add(record["fact"], user_id=record["subject"], agent_id=AGENT, metadata=metadata, infer=False)

    def load(self, records: list[Record]) -> None:
        """mem0 has no batches, and would spend minutes on syncing each record."""
        [collection] = self._memory.vector_store.client._client.collections.values()
        for connection in (collection.storage.storage, self._memory.db.connection):
            connection.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY")
        self.write_all(records)

    def search(self, question: str, subject: str | None) -> list[str]:
        filters = {"user_id": subject} if subject else {"agent_id": AGENT}
        return [found["memory"] for found in self._memory.search(question, filters=filters, top_k=LIMIT)["results"]]

    def facts(self) -> list[str]:
        logged = self._committed("SELECT new_memory FROM history")
        stored = self._memory.get_all(filters={"agent_id": AGENT}, top_k=len(logged) + 1)["results"]
        return [found["memory"] for found in stored]


class LangGraph(Store):
    def __init__(self, folder: Path, embed: Embed) -> None:
        super().__init__(folder)
        self.embed = embed
        index = {"dims": DIMENSIONS, "embed": lambda texts: self.embed(texts), "text_fields": ["fact"]}
        self._store = SqliteStore(_connect(self.path), index=index)
        self._store.setup()

    def write(self, record: Record) -> None:
        self._store.put((record["scope"], record["subject"]), record["id"], record)

    def write_all(self, records: list[Record]) -> None:
        self._store.batch([PutOp((record["scope"], record["subject"]), record["id"], record) for record in records])

    def search(self, question: str, subject: str | None) -> list[str]:
        namespace = ("client", subject) if subject else ("client",)
        return [item.value["fact"] for item in self._store.search(namespace, query=question, limit=LIMIT)]

    def facts(self) -> list[str]:
        values = self._committed("SELECT value FROM store JOIN store_vectors USING (prefix, key)")
        return [json.loads(value)["fact"] for value in values]


class BareAggregate(Store):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._store = bare_aggregate(self.path)

    def write_all(self, records: list[Record]) -> None:
        self._store(records)

    def facts(self) -> list[str]:
        states = map(json.loads, self._committed("SELECT state FROM stored_events"))
        return [state["record"]["fact"] for state in states if "record" in state]


class Executemany(Store):
    """The limit: one table, with no index."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._connection = _connect(self.path)
        self._connection.execute("CREATE TABLE records (id, time, agent, scope, subject, attribute, fact, source)")

    def write_all(self, records: list[Record]) -> None:
        self._connection.execute("BEGIN")
        self._connection.executemany(
            "INSERT INTO records VALUES (:id, :time, :agent, :scope, :subject, :attribute, :fact, :source)", records
        )
        self._connection.execute("COMMIT")

    def facts(self) -> list[str]:
        return self._committed("SELECT fact FROM records")


def _connect(path: Path) -> sqlite3.Connection:
    """With the ledger's own settings, which are quicker than SQLite's defaults and as durable."""
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    for pragma in ("journal_mode = WAL", "synchronous = FULL", "cache_size = -32000", "wal_autocheckpoint = 8000"):
        connection.execute(f"PRAGMA {pragma}")
    return connection
