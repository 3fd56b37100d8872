"""Who is calling: a bearer key, or a console session."""

import time
from collections.abc import Callable
from datetime import timedelta

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from stilltrue.api.ledger import Ledger
from stilltrue.api.tickets import fresh_secret
from stilltrue.domain.errors import ForbiddenError
from stilltrue.domain.keys import Key, digest, id_in
from stilltrue.server.limits import Guesses
from stilltrue.server.problems import ProblemError

CSRF_HEADER = "X-CSRF-Token"

_NO_KEY = "send a key as `Authorization: Bearer KEY`, or sign in to the console"
_NO_SESSION = "this session has ended, or its key has: sign in again"
_NO_LINK = "this sign-in link was used already or has expired: `stilltrue keys link` prints a new one"


class Identities:
    """Asks the database each time, so that a revocation by any process counts at once.

    A session takes two secrets together. The cookie is out of a script's reach, but browsers send it to every
    port of a host. The token is kept by the page, which no other port or site can read.
    """

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._settings = ledger.settings.server
        self._guesses = Guesses(self._settings.failures_per_minute, time.monotonic)
        self._cookie = f"stilltrue_{digest(ledger.ledger_id)[:8]}"

    async def of(self, request: Request) -> Key:
        if "authorization" in request.headers:
            scheme, _, secret = request.headers["authorization"].partition(" ")
            if scheme.lower() == "bearer":
                return await self.by_key(request, secret.strip())
        if both := self._session(request):
            return await self._tried(request, "session", both, lambda: self._ledger.ticket_holder("session", both))
        raise _unknown(_NO_KEY)

    async def by_key(self, request: Request, secret: str) -> Key:
        return await self._tried(request, id_in(secret) or "", secret, lambda: self._ledger.authenticate(secret))

    async def by_link(self, request: Request, token: str) -> Key:
        return await self._tried(request, "link", token, lambda: self._ledger.spend_ticket("link", token))

    def begin(self, request: Request, response: Response, key: Key) -> str:
        """Start a session. Sets its cookie, and returns its token."""
        cookie, token = fresh_secret(), fresh_secret()
        lasts = timedelta(hours=self._settings.session_hours)
        self._ledger.issue_ticket("session", f"{cookie}.{token}", key, lasts)
        secure = request.scope["scheme"] == "https" or request.headers.get("origin", "").startswith("https:")
        age = int(lasts.total_seconds())
        response.set_cookie(self._cookie, cookie, age, path="/v1", secure=secure, httponly=True, samesite="strict")
        return token

    def end(self, request: Request, response: Response) -> None:
        if secret := self._session(request):
            self._ledger.spend_ticket("session", secret)
            response.delete_cookie(self._cookie, path="/v1", httponly=True, samesite="strict")

    def _session(self, request: Request) -> str | None:
        cookie, token = request.cookies.get(self._cookie), request.headers.get(CSRF_HEADER)
        return f"{cookie}.{token}" if cookie and token else None

    async def _tried(self, request: Request, target: str, secret: str, find: Callable[[], Key | None]) -> Key:
        # A read of SQLite waits for no one, and takes less than the hop to a thread.
        inline = target != "link" and "://" not in self._ledger.location
        with self._guesses.attempt(request.client.host if request.client else "", target, digest(secret)):
            try:
                key = find() if inline else await run_in_threadpool(find)
            except ForbiddenError as error:
                raise _unknown(str(error)) from None
            if key is None:
                raise _unknown(_NO_LINK if target == "link" else _NO_SESSION)
        return key


def _unknown(detail: str) -> ProblemError:
    return ProblemError(401, detail, {"WWW-Authenticate": "Bearer"})
