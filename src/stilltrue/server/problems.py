"""Every failure as `application/problem+json` (RFC 9457). None repeats a value that the caller sent."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

import orjson
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from stilltrue.domain.errors import ForbiddenError, NotFoundError, StilltrueError, UnavailableError
from stilltrue.domain.holds import OnHoldError
from stilltrue.domain.records import Result
from stilltrue.infra.db.database import ConflictError
from stilltrue.replay.verify.report import DamagedError
from stilltrue.server.limits import TooManyError
from stilltrue.services.erasure.receipt import Receipt, UnfinishedError

MEDIA_TYPE = "application/problem+json"
MEANINGS = {
    400: "A parameter or the body is wrong. `detail` names it.",
    401: "There is no key or session, or it is unknown, revoked or expired.",
    403: "The key does not allow this, or the request came from another site.",
    404: "It does not exist, or lies outside the key's reach.",
    408: "The body did not arrive in time.",
    409: "The ledger's state does not allow this.",
    413: "The body is too large.",
    415: "The body is not plain JSON.",
    421: "The Host header does not name this server.",
    422: "The record was rejected. `result` says why.",
    429: "Too many requests. See Retry-After.",
    503: "The database or a model is out of reach. The same request may work later.",
}

_CODES = {ForbiddenError: 403, NotFoundError: 404, ConflictError: 409, OnHoldError: 409, DamagedError: 409}
_UNROUTED = {404: "there is no such route: /openapi.json lists them", 405: "this route does not take that method"}
_PLAIN_NAME = re.compile(r"[A-Za-z_-]{1,24}")
_LISTED = 5
_log = logging.getLogger("stilltrue.server")


@dataclass(frozen=True, slots=True)
class Problem:
    """Why a request failed."""

    type: str
    title: str
    status: int
    detail: str
    result: Result | None = None
    receipt: Receipt | None = None


class ProblemError(HTTPException):
    def __init__(self, status: int, detail: str, headers: Mapping[str, str] | None = None, **members: Any) -> None:
        super().__init__(status, detail, headers)
        self.members = members


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None, **members: Any) -> Response:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    body["detail"] = detail.encode(errors="replace").decode()
    return Response(orjson.dumps(body | members, option=orjson.OPT_UTC_Z), status, headers, MEDIA_TYPE)


def shown(name: object) -> str:
    """A name that the caller chose, if it looks like a field's and so can be no secret or memory."""
    return f"`{name}`" if _PLAIN_NAME.fullmatch(str(name)) else "one name"


async def explain(request: Request, error: Exception) -> Response:
    if isinstance(error, ProblemError):
        return problem(error.status_code, error.detail, error.headers, **error.members)
    if isinstance(error, HTTPException):
        return problem(error.status_code, _UNROUTED.get(error.status_code, error.detail), error.headers)
    if isinstance(error, RequestValidationError):
        return problem(400, "; ".join(map(_invalid, error.errors()[:_LISTED])))
    if isinstance(error, TooManyError):
        return problem(429, str(error), error.headers)
    # Where the database lives is the operator's business.
    detail = str(error).replace(request.app.state.ledger.location, "[the server's database]")
    if isinstance(error, UnfinishedError):
        return problem(503, detail, {"Retry-After": "1"}, receipt=error.receipt)
    if isinstance(error, UnavailableError):
        _log.warning("%s", error)
        return problem(503, "the database or a model is out of reach: the server's log says why", {"Retry-After": "1"})
    return problem(next((code for kind, code in _CODES.items() if isinstance(error, kind)), 400), detail)


HANDLED = (HTTPException, RequestValidationError, StilltrueError)


def _invalid(error: Mapping[str, Any]) -> str:
    part, *path = error["loc"]
    where = " ".join(f"item {step + 1}" if isinstance(step, int) else shown(step) for step in path[:3])
    said = "not a field of this request" if error["type"] == "extra_forbidden" else error["msg"]
    return f"{where or f'the {part}'}: {said}"
