"""The server over Streamable HTTP. It keeps no sessions: each request stands or falls by the key that it carries."""

import socket
import time
from collections.abc import Callable

import anyio
import uvicorn
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.applications import Starlette
from starlette.requests import Request as HttpRequest
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from stilltrue.api.ledger import Ledger
from stilltrue.domain.errors import ForbiddenError, StilltrueError
from stilltrue.domain.grants import Grant
from stilltrue.integrations.mcp.server import Request, build_server
from stilltrue.server.limits import Allowance, TooManyError

HOST = "127.0.0.1"
PATH = "/mcp"

_KEY = "stilltrue.key"
_LOOPBACK = (HOST, "localhost", "[::1]")


class Gate:
    """Lets a request in only if it is addressed to this machine, and its key is good and within its limits."""

    def __init__(self, app: ASGIApp, ledger: Ledger, security: TransportSecuritySettings) -> None:
        self._app = app
        self._ledger = ledger
        self._addressing = TransportSecurityMiddleware(security)
        limits = ledger.settings.server
        self._allowance = Allowance(limits.requests_per_second, limits.concurrent_requests, time.monotonic)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if refusal := await self._refusal(HttpRequest(scope)):
            return await refusal(scope, receive, send)
        try:
            with self._allowance.request(scope[_KEY].id):
                await self._app(scope, receive, send)
        except TooManyError as error:
            said = {"error": "too_many_requests", "error_description": str(error)}
            await JSONResponse(said, 429, error.headers)(scope, receive, send)

    async def _refusal(self, request: HttpRequest) -> Response | None:
        if misaddressed := await self._addressing.validate_request(request):
            return misaddressed
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        try:
            if scheme.lower() != "bearer":
                raise ForbiddenError("send `Authorization: Bearer KEY`, with a key from `stilltrue keys create`")
            key = await anyio.to_thread.run_sync(self._ledger.authenticate, secret.strip())
        except ForbiddenError as error:
            return JSONResponse(
                {"error": "invalid_token", "error_description": str(error)}, 401, {"WWW-Authenticate": "Bearer"}
            )
        except StilltrueError:
            return JSONResponse(
                {"error": "unavailable", "error_description": "the ledger cannot be read just now"}, 503
            )
        request.scope[_KEY] = key
        return None


def build_app(ledger: Ledger) -> Starlette:
    settings = ledger.settings.server
    hosts = [form for name in (*_LOOPBACK, *settings.allowed_hosts) for form in (name, f"{name}:*")]
    origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
    security = TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
    app = build_server(ledger, _grant_of).streamable_http_app(
        streamable_http_path=PATH,
        stateless_http=True,
        json_response=True,
        max_request_body_size=settings.max_body_bytes,
        transport_security=security,
    )
    app.add_middleware(Gate, ledger, security)
    return app


def serve_http(ledger: Ledger, port: int, announce: Callable[[str], None]) -> None:
    """Serve until interrupted. `announce` is given the URL once connections are accepted."""
    config = uvicorn.Config(
        build_app(ledger), ws="none", log_config=None, access_log=False, timeout_graceful_shutdown=10
    )
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise StilltrueError(f"cannot listen on port {port}: {error.strerror}. Choose another with --port") from None
    with listener:
        # Connections inherit this. asyncio sets it only on sockets that it made, and without it each reply waits 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        announce(f"http://{HOST}:{listener.getsockname()[1]}{PATH}")
        uvicorn.Server(config).run([listener])


def _grant_of(request: Request) -> Grant:
    assert request.request is not None
    grant: Grant = request.request.scope[_KEY].grant
    return grant
