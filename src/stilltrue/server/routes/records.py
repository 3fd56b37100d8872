"""Records in. Their bodies are not validated here: the ingest path gives each its own status."""

import io
from dataclasses import dataclass, replace
from email.utils import unquote as unquoted
from itertools import islice
from typing import Any
from urllib.parse import unquote

from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import Request

from stilltrue.api.conversation import MAX_MESSAGES, Learnt
from stilltrue.api.ledger import Ledger
from stilltrue.consumers.formats.binary_events import binary_event
from stilltrue.consumers.formats.cursor import cursor_over
from stilltrue.consumers.formats.json_file import read_json
from stilltrue.consumers.formats.json_record import delivery_from_json
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.group_commit import GroupCommit
from stilltrue.domain.records import Result
from stilltrue.infra.metrics import observe_batch
from stilltrue.server.gate import View, needs, router
from stilltrue.server.parameters import Asking, Time
from stilltrue.server.problems import ProblemError
from stilltrue.services.consolidation import Consolidation

routes = router("write")

_RECORD = {"$ref": "#/components/schemas/Record"}
_EXAMPLE = {"scope": "client", "subject": "larkspur", "attribute": "monthly_budget", "fact": "The budget is $9,000"}


@dataclass(frozen=True, slots=True)
class Results:
    """One result for each record, in order."""

    results: list[Result]


def _body(schema: dict[str, Any], example: object) -> dict[str, Any]:
    return {"required": True, "content": {"application/json": {"schema": schema, "example": example}}}


@routes.post("/records", **needs("write", requestBody=_body(_RECORD, _EXAMPLE)))
async def write_record(view: View, request: Request) -> Result:
    """Store one record of any type, or a CloudEvent that carries one. A rejection is a 403, 409 or 422.

    The key sets `tenant` and `agent`, and its agent is the default `source`. Give an `id` to make a retry safe.
    """
    body = await request.body()
    if body[:100].lstrip().startswith(b"["):
        raise ProblemError(400, "expected one record, found an array: send several to /v1/records/batch")
    [result] = await _stored(request, view, [_one(body, request.headers)])
    if result.status == "rejected":
        raise ProblemError(
            {"forbidden": 403, "moved": 409}.get(result.code or "", 422), result.reason or "", result=result
        )
    return result


@routes.post("/records/batch", **needs("write", requestBody=_body({"type": "array", "items": _RECORD}, [_EXAMPLE])))
async def write_records(view: View, request: Request) -> Results:
    """Store a JSON array of records, or JSON Lines, in one transaction. A bad record is rejected alone, in a 200."""
    deliveries = await run_in_threadpool(_many, await request.body(), view.settings.server.max_batch)
    return Results(await _stored(request, view, deliveries))


class Conversation(Asking):
    messages: list[dict[str, Any]] = Field(
        max_length=MAX_MESSAGES, examples=[[{"role": "user", "content": "We moved to Denver"}]]
    )
    speaker: str | None = Field(None, description="Whose the user's messages are, where they have no `name`.")
    about: dict[str, str] | None = Field(None, description="The subject of each scope, such as the client.")
    thread: str | None = Field(None, description="A conversation that goes on. Send only its new messages.")
    time: Time | None = Field(None, description="When they were said. By default now.")


@dataclass(frozen=True, slots=True)
class Changes:
    """In the order said."""

    items: list[Learnt]


@routes.post("/messages", **needs("write"))
def add_messages(view: View, body: Conversation) -> Changes:
    """Store chat messages, distil them at once, and answer with what changed."""
    return Changes(view.add(**body.given()))


class Threads(Asking):
    threads: list[str] | None = Field(None, max_length=100, description="To read now. By default, all that are due.")


@routes.post("/consolidations", **needs("write"))
def consolidate(view: View, body: Threads) -> Consolidation:
    """Distil the tenant's conversations now. The server's upkeep does so by itself, unless it was turned off."""
    return view.consolidate(**body.given())


def _one(body: bytes, headers: Headers) -> Delivery:
    delivery = delivery_from_json(body, "")
    # The HTTP binding lets a value be quoted, and then percent-encodes it.
    attributes = {name[3:]: unquote(unquoted(value)) for name, value in headers.items() if name.startswith("ce-")}
    return binary_event(attributes, delivery) if "specversion" in attributes else delivery


def _many(body: bytes, most: int) -> list[Delivery]:
    with cursor_over(io.BytesIO(body)) as cursor:
        if not cursor.peek():
            raise ProblemError(400, "the body is empty: expected a JSON array of records")
        deliveries = list(islice(read_json(cursor, ""), most + 1))
    if len(deliveries) > most:
        raise ProblemError(413, f"a batch holds at most {most:,} records, and none of this one was stored: split it")
    return deliveries


async def _stored(request: Request, view: Ledger, deliveries: list[Delivery]) -> list[Result]:
    granted = [replace(one, origin=view.grant.agent, grant=view.grant) for one in deliveries]
    commits: GroupCommit = request.app.state.commits
    results = await commits.submit(granted)
    observe_batch(results)
    return results
