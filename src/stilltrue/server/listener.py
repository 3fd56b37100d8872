"""The socket, and uvicorn on it."""

import ipaddress
import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import uvicorn

from stilltrue.api.ledger import Ledger
from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.settings.server import url_of
from stilltrue.infra.signals import on_termination
from stilltrue.server.app import build

GRACE_SECONDS = 20
IDLE_SECONDS = 75
"""Longer than clients and proxies keep a connection, so that none sends on one just as it closes."""

_log = logging.getLogger("stilltrue.server")


class Listener:
    def __init__(self, ledger: Ledger, host: str | None, port: int | None) -> None:
        settings = ledger.settings.server
        host, port = host or settings.host, settings.port if port is None else port
        config = uvicorn.Config(
            app := build(ledger, [host]),
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_keep_alive=IDLE_SECONDS,
            timeout_graceful_shutdown=GRACE_SECONDS,
        )
        self._server = uvicorn.Server(config)
        app.state.is_stopping = lambda: self._server.should_exit
        self._socket = _listen(host, port)
        address, port = self._socket.getsockname()[:2]
        self.url = url_of(host, port)
        if not ipaddress.ip_address(address).is_loopback and not (settings.url or "").startswith("https:"):
            _log.warning("Other machines can connect, over plain HTTP: put a TLS proxy in front, and set `server.url`")

    def serve(self, ready: Callable[[str], None]) -> None:
        with self._socket, ExitStack() as stack:
            # uvicorn raises a signal again once it has stopped, which would end the process with the ledger open.
            if threading.current_thread() is threading.main_thread():
                stack.enter_context(on_termination(self.stop))
            ready(self.url)
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True

    @contextmanager
    def in_thread(self) -> Iterator[str]:
        thread = threading.Thread(target=self.serve, args=(lambda url: None,), name="stilltrue-server", daemon=True)
        thread.start()
        try:
            yield self.url
        finally:
            self.stop()
            thread.join()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError, TypeError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0]
        raise StilltrueError(f"cannot listen on {host}, port {port}: {cause}. Check --host and --port") from None
    # Connections inherit this. asyncio sets it only on sockets of its own making.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
