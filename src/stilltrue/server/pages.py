"""What needs no key, and holds no memory: the health routes, and the console's files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import FileResponse

from stilltrue.domain.errors import NotFoundError

CONSOLE = Path(__file__).parent / "console"

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {file.relative_to(CONSOLE).as_posix(): file for file in CONSOLE.rglob("*") if file.suffix in _TYPES}

routes = APIRouter(tags=["health"])


@dataclass(frozen=True, slots=True)
class Health:
    status: Literal["ok"]


@routes.get("/healthz")
async def check_health() -> Health:
    """Whether the process answers."""
    return Health("ok")


@routes.get("/readyz")
def check_readiness(request: Request) -> Health:
    """Whether the database answers too."""
    request.app.state.ledger.last_recorded()
    return Health("ok")


@routes.get("/", include_in_schema=False)
def console() -> FileResponse:
    return console_file("index.html")


@routes.get("/console/{name:path}", include_in_schema=False)
def console_file(name: str) -> FileResponse:
    """The name is looked up among the files, and never becomes a path."""
    if name not in _FILES:
        raise NotFoundError("the console has no such file")
    return FileResponse(_FILES[name], media_type=_TYPES[_FILES[name].suffix])
