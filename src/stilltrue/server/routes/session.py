"""Signing in to the console, and out."""

from dataclasses import dataclass

from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.keys import Key
from stilltrue.server.gate import ANY_KEY, NO_KEY, needs, router
from stilltrue.server.identity import Identities
from stilltrue.server.parameters import Asking

routes = router("session")


class SignIn(Asking):
    """One of the two."""

    token: str | None = Field(None, description="From the fragment of a sign-in link. It works once.")
    key: str | None = Field(None, description="An access key.")


@dataclass(frozen=True, slots=True)
class Session:
    """Send `csrf_token` as X-CSRF-Token, beside the cookie, with every request. It is given only this once."""

    csrf_token: str
    key: Key


@routes.post("/session", **needs(NO_KEY))
async def sign_in(request: Request, response: Response, body: SignIn) -> Session:
    """Start a browser's session, which allows what its key does."""
    identities: Identities = request.app.state.identities
    if body.key is not None and body.token is None:
        key = await identities.by_key(request, body.key.strip())
    elif body.token is not None and body.key is None:
        key = await identities.by_link(request, body.token.strip())
    else:
        raise StilltrueError("give either `token` or `key`")
    request.state.key = key
    with request.app.state.allowance.request(key.id):
        return Session(await run_in_threadpool(identities.begin, request, response, key), key)


@routes.get("/session", **needs(ANY_KEY))
async def get_own_key(request: Request) -> Key:
    """What the caller's key or session allows."""
    key: Key = request.state.key
    return key


@routes.delete("/session", status_code=204, **needs(ANY_KEY))
def sign_out(request: Request, response: Response) -> None:
    """End the session. Its key goes on working."""
    request.app.state.identities.end(request, response)
