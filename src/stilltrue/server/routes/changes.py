"""Changes, by the page or as server-sent events."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import zip_longest
from typing import Annotated, Any

import orjson
from fastapi import Header, Query, Request
from fastapi.responses import StreamingResponse
from starlette.concurrency import run_in_threadpool

from stilltrue.api.changes import PAGE, POLL_SECONDS, ChangePage
from stilltrue.domain.errors import StilltrueError
from stilltrue.server.gate import View, needs, router
from stilltrue.server.problems import ProblemError

routes = router("read")

STREAM = "text/event-stream"
HEARTBEAT_SECONDS = 15
Position = Annotated[int, Query(ge=0, le=2**53, description="Only what follows this position of the log.")]
_STREAMED: dict[int | str, dict[str, Any]] = {200: {"content": {STREAM: {"schema": {"type": "string"}}}}}


@routes.get("/changes", response_model=ChangePage, responses=_STREAMED, **needs("read"))
async def list_changes(
    view: View,
    request: Request,
    after: Position = 0,
    limit: Annotated[int, Query(ge=1, le=1000, description="The most events to read.")] = PAGE,
    last_event_id: Annotated[
        int | None, Header(ge=0, le=2**53, description="For a stream, in place of `after`.")
    ] = None,
) -> ChangePage | StreamingResponse:
    """What happened to the memories within the key's reach, in order.

    With `Accept: text/event-stream` they come as server-sent events, without end. An event's `id` is set once all
    the changes of its position have been sent.
    """
    first = await run_in_threadpool(view.change_page, after if last_event_id is None else last_event_id, limit=limit)
    if STREAM not in request.headers.get("accept", ""):
        return first
    return StreamingResponse(_events(request, first), media_type=STREAM, headers={"X-Accel-Buffering": "no"})


async def _events(request: Request, page: ChangePage) -> AsyncIterator[bytes]:
    """The key is looked up before each page, so that a stream ends with it."""
    state, clock = request.app.state, asyncio.get_running_loop().time
    with suppress(ProblemError, StilltrueError), state.allowance.request(request.state.key.id):
        beat = clock()
        while not state.is_stopping():
            for change, following in zip_longest(page.items, page.items[1:]):
                mark = b"" if following and following.position == change.position else b"id: %d\n" % change.position
                yield b"%sdata: %s\n\n" % (mark, orjson.dumps(change, option=orjson.OPT_UTC_Z))
            if clock() >= beat:
                yield b": waiting\n\n"
                beat = clock() + HEARTBEAT_SECONDS
            await asyncio.sleep(0 if page.more else POLL_SECONDS)
            view = state.ledger.granted((await state.identities.of(request)).grant)
            page = await run_in_threadpool(view.change_page, page.position)
