"""The one gate of the API. A route under /v1 needs a key unless it says otherwise, and sees only that key's view."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import nullcontext
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from fastapi.routing import APIRoute
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from stilltrue.api.ledger import Ledger
from stilltrue.consumers.formats.json_record import load_json
from stilltrue.domain.errors import BadRecordError
from stilltrue.domain.memory import Selection
from stilltrue.server.problems import ProblemError, shown

ACTION = "x-action"
"""In the OpenAPI document, what a route needs of its key."""
ANY_KEY, NO_KEY = "any", "none"
BODY_SECONDS = 30
KEYLESS_BYTES = 1024


class _Read(Request):
    """A request whose body is read within the limits, and parsed as strictly as a record."""

    async def read(self, limit: int) -> None:
        too_big = ProblemError(413, f"the body is larger than {limit:,} bytes: send it in parts")
        if self.headers.get("content-encoding", "identity").lower() != "identity":
            raise ProblemError(415, "the body must not be compressed: leave out Content-Encoding")
        if (length := self.headers.get("content-length", "")).isdecimal() and int(length[:20]) > limit:
            raise too_big
        body = bytearray()
        try:
            async with asyncio.timeout(BODY_SECONDS):
                async for chunk in self.stream():
                    body += chunk
                    if len(body) > limit:
                        raise too_big
        except (TimeoutError, ClientDisconnect):
            raise ProblemError(408, f"the whole body did not arrive within {BODY_SECONDS} seconds") from None
        self._body = bytes(body)

    async def json(self) -> Any:
        try:
            return load_json(await self.body())
        except BadRecordError as error:
            raise ProblemError(400, str(error).replace("the record", "the body")) from None


class Gated(APIRoute):
    """Nothing of a request is parsed before its key has been accepted."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle, action = super().get_route_handler(), (self.openapi_extra or {})[ACTION]

        async def gated(given: Request) -> Response:
            request, state = _Read(given.scope, given.receive), given.app.state
            if action == NO_KEY:
                return await handle(await self._checked(request, KEYLESS_BYTES))
            key = request.state.key = await state.identities.of(request)
            with state.allowance.request(key.id):
                view = request.state.view = state.ledger.granted(key.grant)
                if action != ANY_KEY:
                    view.grant.require(action)
                Selection.of(view.grant, tenant=request.query_params.get("tenant"))
                checked = await self._checked(request, view.settings.server.max_body_bytes)
                async with state.readers if self.tags == ["read"] else nullcontext():
                    return await handle(checked)

        return gated

    async def _checked(self, request: _Read, limit: int) -> Request:
        """A misspelt or repeated filter is refused: ignoring it would answer another question than was asked."""
        [method] = {method.lower() for method in self.methods or ()} - {"head"}
        described = request.app.openapi_schema["paths"][self.path_format][method]
        known = {one["name"]: one["schema"] for one in described.get("parameters", ()) if one["in"] == "query"}
        for name in request.query_params:
            if name not in known:
                raise ProblemError(400, f"{shown(name)} is not a parameter here: expected {', '.join(known) or 'none'}")
            if len(request.query_params.getlist(name)) > 1 and not _takes_several(known[name]):
                raise ProblemError(400, f"`{name}` is given more than once")
        if "requestBody" in described:
            await request.read(limit)
            kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
            if self.body_field and await request.body() and kind != "application/json":
                raise ProblemError(415, "send the body as JSON, with `Content-Type: application/json`")
        return request


def _takes_several(schema: dict[str, Any]) -> bool:
    return any(one.get("type") == "array" for one in schema.get("anyOf", [schema]))


def router(tag: str) -> APIRouter:
    return APIRouter(prefix="/v1", tags=[tag], route_class=Gated)


def needs(action: str, **described: Any) -> dict[str, Any]:
    """The options of a route that needs this action. The view checks it again, with the scopes and subjects."""
    return {"openapi_extra": {ACTION: action, **described}}


async def _view(request: Request) -> Ledger:
    view: Ledger = request.state.view
    return view


View = Annotated[Ledger, Depends(_view)]
"""The ledger, as the caller's key may use it."""
