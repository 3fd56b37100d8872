"""LangGraph's operations, carried out on a ledger."""

import asyncio
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice, takewhile
from typing import Any, Literal

from langgraph.config import get_config
from langgraph.prebuilt.tool_node import ToolInvocationError
from langgraph.store.base import (
    BaseStore,
    GetOp,
    IndexConfig,
    Item,
    ListNamespacesOp,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    TTLConfig,
    validate_op_namespace,
)

from stilltrue.api.ledger import Ledger
from stilltrue.domain import records
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.instants import moment_of
from stilltrue.integrations.langgraph.filters import fields_test, meets
from stilltrue.integrations.langgraph.native import NativeMemories
from stilltrue.integrations.langgraph.ranking import Loop, Ranker, Scored
from stilltrue.services.items.changes import Put, RefusedWriteError
from stilltrue.services.items.queries import Held, Place
from stilltrue.services.items.spelling import Namespace

THREADS = 8


class ToolRefusedError(RefusedWriteError, ToolInvocationError):
    """A `ToolNode` tells the model of an error of this type, and ends the run on any other."""

    def __init__(self, result: records.Result) -> None:
        Exception.__init__(self, result)
        self.result = result
        self.message = f"Error: {self}"


class LedgerStore(BaseStore):
    """A namespace is a subject, a key an attribute, and each value that the key has had a memory."""

    supports_ttl = True

    def __init__(
        self,
        ledger: Ledger,
        *,
        index: IndexConfig | Literal[False] | None = None,
        ttl: TTLConfig | None = None,
        tenant: str | None = None,
        scope: str = "collaborator",
        agent: str | None = None,
        native: str | None = None,
    ) -> None:
        """`index` and `ttl` are LangGraph's. With no `embed` the ledger's model ranks, unless `index` is False.

        `native` names a namespace under which the ledger's other memories can be read.
        """
        if not isinstance(ledger, Ledger):
            raise StilltrueError('expected an open ledger, as in LedgerStore(Ledger("memory.db"))')
        self.ledger = ledger
        self.ttl_config = ttl
        self._items = ledger.item_store(scope, tenant=tenant, agent=agent)
        self._native = NativeMemories(ledger, native, tenant) if native else None
        self._ranker = None if index is False else Ranker(self._items, index)
        # Not the loop's own pool: a search waits here for an embedding, which may need a thread of that pool.
        self._threads = ThreadPoolExecutor(THREADS, "stilltrue-store")

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Reads see the store as it was before the batch, and the last put to a key wins."""
        return self._run(list(ops), _caller(), None)

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._threads, self._run, list(ops), _caller(), loop)

    def _run(self, ops: Sequence[Op], source: str, loop: Loop) -> list[Result]:
        for op in ops:
            if not isinstance(op, Op):
                raise ValueError(f"expected an operation of a store, found {type(op).__name__}")
            validate_op_namespace(op)
            self.ledger.grant.require("write" if isinstance(op, PutOp) else "read")
        results: list[Result] = []
        puts: dict[Place, Put] = {}
        read: dict[Place, Held] = {}
        for op in ops:
            if self._native and getattr(op, "namespace", getattr(op, "namespace_prefix", ()))[:1] == (
                self._native.root,
            ):
                results.append(_read_native(self._native, op))
            elif isinstance(op, PutOp):
                puts[tuple(op.namespace), str(op.key)] = Put(op.namespace, str(op.key), op.value, op.index, op.ttl)
                results.append(None)
            elif isinstance(op, ListNamespacesOp):
                results.append(self._namespaces(op))
            else:
                found, result = self._get(op) if isinstance(op, GetOp) else self._search(op, loop)
                read |= {held.place: held for held in found if op.refresh_ttl}
                results.append(result)
        try:
            self._items.write(puts, [held for place, held in read.items() if place not in puts], source)
        except RefusedWriteError as error:
            raise ToolRefusedError(error.result) from None
        return results

    def _get(self, op: GetOp) -> tuple[list[Held], Item | None]:
        with self._items.reading() as items:
            found = list(items.at([(op.namespace, str(op.key))]).values())
        return found, Item(**_fields(found[0])) if found else None

    def _search(self, op: SearchOp, loop: Loop) -> tuple[list[Held], list[SearchItem]]:
        start, stop = _page(op)
        test, ranker = fields_test(op.filter or {}), self._ranker if op.query else None
        with self._items.reading() as items, closing(items.under(tuple(op.namespace_prefix))) as found:
            matching = list(islice((held for held in found if test(held.value)), None if ranker else stop))
        scored: list[Scored] = ranker.rank(str(op.query), matching, loop) if ranker else [(h, None) for h in matching]
        page = scored[start:stop]
        return [held for held, _ in page], [SearchItem(**_fields(held), score=score) for held, score in page]

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        start, stop = _page(op)
        conditions = op.match_conditions or ()
        prefix = next((one.path for one in conditions if one.match_type == "prefix"), ())
        with self._items.reading() as items:
            found = items.namespaces(tuple(takewhile(lambda label: label != "*", prefix)))
        if self._native and prefix[:1] in ((), ("*",), (self._native.root,)):
            found |= self._native.namespaces()
        wanted = {name[: op.max_depth] for name in found if all(meets(name, one) for one in conditions)}
        return sorted(wanted)[start:stop]


def _read_native(native: NativeMemories, op: Op) -> Result:
    if isinstance(op, SearchOp):
        return native.search(op, *_page(op))
    if isinstance(op, GetOp):
        return native.get(tuple(op.namespace), str(op.key))
    raise ToolRefusedError(records.Result(None, "rejected", f"the namespace {native.root} can only be read"))


def _fields(held: Held) -> dict[str, Any]:
    times = {"created_at": moment_of(held.created_at), "updated_at": moment_of(held.updated_at)}
    return {"namespace": held.namespace, "key": held.key, "value": held.value, **times}


def _page(op: SearchOp | ListNamespacesOp) -> tuple[int, int]:
    if min(op.offset, op.limit) < 0:
        raise ValueError("`offset` and `limit` must not be negative")
    return op.offset, min(op.offset + op.limit, 2**31 - 1)


def _caller() -> str:
    """The source of a write: the node and the thread, when a graph is running."""
    try:
        config = get_config()
    except RuntimeError:
        return "langgraph"
    node, thread = config.get("metadata", {}).get("langgraph_node"), config.get("configurable", {}).get("thread_id")
    return ", ".join(["langgraph", *([f"node {node}"] if node else []), *([f"thread {thread}"] if thread else [])])
