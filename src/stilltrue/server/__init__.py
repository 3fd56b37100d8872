"""The HTTP API and the console. Importing this package does not load the web framework."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from stilltrue.domain.errors import StilltrueError

if TYPE_CHECKING:
    from fastapi import FastAPI

    from stilltrue.api.ledger import Ledger

__all__ = ["create_app", "run", "running"]


def create_app(ledger: "Ledger") -> "FastAPI":
    """The ASGI application, for a server of your own."""
    require_extra()
    from stilltrue.server.app import build

    return build(ledger)


def run(
    ledger: "Ledger", host: str | None = None, port: int | None = None, *, ready: Callable[[str], None] | None = None
) -> None:
    """Serve until SIGINT or SIGTERM. `ready` is given the URL once it listens; by default a sign-in link is printed."""
    require_extra()
    from stilltrue.server.listener import Listener

    def announce(url: str) -> None:
        print(f"Serving at {url}\nSign in to the console: {ledger.sign_in_link(url)}", flush=True)

    Listener(ledger, host, port).serve(ready or announce)


@contextmanager
def running(ledger: "Ledger", host: str | None = None, port: int = 0) -> Iterator[str]:
    """Serve from a thread for as long as the block lasts. Gives the URL."""
    require_extra()
    from stilltrue.server.listener import Listener

    with Listener(ledger, host, port).in_thread() as url:
        yield url


def require_extra() -> None:
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise StilltrueError("the server needs the `server` extra: pip install '.[server]'")
