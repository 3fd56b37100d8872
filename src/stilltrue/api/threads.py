"""Blocking methods for asyncio. Each call runs in a thread, and goes on to its end if it is cancelled."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, Self, TypeVar

from stilltrue.domain.errors import StilltrueError

P = ParamSpec("P")
R = TypeVar("R")


class _Closable(Protocol):
    def close(self) -> None: ...


T = TypeVar("T", bound=_Closable)

THREADS = 8
_AT_ONCE = 200


def awaited(
    find: Callable[[], Callable[Concatenate[Any, P], R]],
) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, R]]:
    async def method(self: "InThreads[Any]", /, *given: P.args, **named: P.kwargs) -> R:
        return await self._run(lambda: find()(self._opened(), *given, **named))

    return method


def streamed(
    find: Callable[[], Callable[Concatenate[Any, P], Iterator[R]]],
) -> Callable[Concatenate[Any, P], AsyncIterator[R]]:
    async def method(self: "InThreads[Any]", /, *given: P.args, **named: P.kwargs) -> AsyncIterator[R]:
        if named.get("follow"):
            raise StilltrueError("`follow` would tie up a thread: use `follow_changes`")
        items = await self._run(lambda: find()(self._opened(), *given, **named))
        while page := await self._run(lambda: list(islice(items, _AT_ONCE))):
            for item in page:
                yield item

    return method


class InThreads(Generic[T]):
    """Opens what it wraps on first use, off the event loop."""

    def __init__(self, open_it: Callable[[], T]) -> None:
        self._open, self._lock, self._inner = open_it, threading.Lock(), list[T]()
        self._threads = ThreadPoolExecutor(THREADS, "stilltrue")

    async def __aenter__(self) -> Self:
        await self._run(self._opened)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        """Waits for the calls that are under way."""
        await asyncio.to_thread(self._threads.shutdown)
        while self._inner:
            await asyncio.to_thread(self._inner.pop().close)

    def _opened(self) -> T:
        with self._lock:
            if not self._inner:
                self._inner.append(self._open())
            return self._inner[0]

    async def _run(self, call: Callable[[], R]) -> R:
        return await asyncio.get_running_loop().run_in_executor(self._threads, call)
