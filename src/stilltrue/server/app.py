"""The application, put together."""

import asyncio
import threading
import time
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.concurrency import run_in_threadpool

from stilltrue.api.ledger import Ledger
from stilltrue.domain.errors import ForbiddenError
from stilltrue.domain.grants import OPERATOR
from stilltrue.server import pages, problems
from stilltrue.server.description import describe
from stilltrue.server.front import Front
from stilltrue.server.identity import Identities
from stilltrue.server.limits import Allowance
from stilltrue.server.routes import ROUTERS

# FastAPI's own telemetry would hand URLs and exception messages to any exporter that the process has.
_NO_TELEMETRY: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
READERS = 4
"""More threads than this, listing at once, spend their time handing the interpreter to one another."""


def build(ledger: Ledger, names: Iterable[str] = ()) -> FastAPI:
    """`names` are host names of the server, beside those in the settings."""
    if ledger.grant != OPERATOR:
        raise ForbiddenError("only an operator's ledger can be served")
    app = FastAPI(
        title="stilltrue",
        version=version("stilltrue"),
        summary="An event-sourced memory ledger for AI agents.",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry=_NO_TELEMETRY,
    )
    settings = ledger.settings.server
    app.state.ledger = ledger
    app.state.identities = Identities(ledger)
    app.state.commits = ledger.group_commit(run_in_threadpool)
    app.state.is_stopping = lambda: False
    app.state.readers = asyncio.Semaphore(READERS)
    app.state.long_job = threading.Lock()
    app.state.allowance = Allowance(settings.requests_per_second, settings.concurrent_requests, time.monotonic)
    for routes in (*ROUTERS, pages.routes):
        app.include_router(routes)
    for kind in problems.HANDLED:
        app.add_exception_handler(kind, problems.explain)
    app.add_middleware(Front, settings=settings, names=names)
    app.openapi_schema = describe(app)
    return app
