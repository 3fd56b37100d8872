"""Writes that arrive while a transaction commits share the next one."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from typing import Any, TypeAlias

from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.ingest import BATCH, Ingest
from stilltrue.consumers.pipeline.validation import Refused
from stilltrue.domain.admission import Admitted
from stilltrue.domain.errors import UnavailableError
from stilltrue.domain.records import Result

InThread: TypeAlias = Callable[..., Awaitable[Any]]
"""Calls a function with its arguments in another thread."""
_Waiting: TypeAlias = tuple[list[Admitted | Refused], "asyncio.Future[list[Result] | None]"]


class GroupCommit:
    """A writer that waits here holds no thread, so reads go on however many there are."""

    def __init__(self, ingest: Ingest, in_thread: InThread) -> None:
        self._ingest, self._in_thread = ingest, in_thread
        self._waiting: deque[_Waiting] = deque()
        self._draining: asyncio.Task[None] | None = None

    async def submit(self, deliveries: Sequence[Delivery]) -> list[Result]:
        """Returns once the deliveries are durable."""
        batch = await self._in_thread(self._ingest.prepare, deliveries)
        done = asyncio.get_running_loop().create_future()
        self._waiting.append((batch, done))
        if self._draining is None or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        results: list[Result] | None = await asyncio.shield(done)
        return await self._in_thread(self._ingest.submit, deliveries) if results is None else results

    async def _drain(self) -> None:
        while self._waiting:
            group, size = [], 0
            while self._waiting and size < BATCH:
                group.append(self._waiting.popleft())
                size += len(group[-1][0])
            await self._store(group)

    async def _store(self, group: list[_Waiting]) -> None:
        try:
            results = iter(await self._in_thread(self._ingest.store, [one for batch, _ in group for one in batch]))
        except Exception as error:
            # The fault may be one request's, so each is sent off to try alone. But where the database was lost,
            # the commit may have gone through, and only the client knows whether a repeat is safe.
            for _, done in group:
                if isinstance(error, UnavailableError) or len(group) == 1:
                    done.set_exception(error)
                else:
                    done.set_result(None)
        else:
            for batch, done in group:
                done.set_result([next(results) for _ in batch])
