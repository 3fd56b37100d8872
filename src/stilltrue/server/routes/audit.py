"""The log, the ledger's standing, and proofs."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from operator import attrgetter
from typing import Annotated, Any

from fastapi import Query, Request
from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events import Event
from stilltrue.domain.recall_test import Audit, Question
from stilltrue.projections.queries.status import Reject, Standing
from stilltrue.projections.usage.quality import Quality
from stilltrue.projections.usage.servings import Serving
from stilltrue.replay.proofs.notes import Checkpoint
from stilltrue.replay.verify.report import Report
from stilltrue.server.gate import View, needs, router
from stilltrue.server.limits import TooManyError
from stilltrue.server.pager import Page, Pager
from stilltrue.server.parameters import Asking, Items, Paging

routes = router("audit")

MAX_QUESTIONS = 500
_NOTE = "The `note` of a checkpoint."


class After(Paging):
    after: int = Field(0, ge=0, le=2**53, description="Only what follows this position of the log.")


class Events(After):
    agent: str | None = Field(None, description="Only what this agent published, or was served.")


class Rejects(After):
    newest_first: bool = False


class RecallTest(Asking):
    questions: list[Question] = Field(min_length=1, max_length=MAX_QUESTIONS)
    top: int = Field(1, ge=1, le=100, description="How far down the expected answer may come.")
    record: bool = Field(True, description="Whether the score joins the trend.")


class Verification(Asking):
    checkpoints: list[str] = Field([], max_length=100, description="The `note` of each checkpoint to hold the log to.")
    accept_restores: list[int] = Field([], max_length=100, description="The positions of restores that you know of.")


class Growth(Asking):
    since: str = Field(description=_NOTE)
    until: str | None = Field(None, description=f"{_NOTE} By default a new one.")


@with_config(ConfigDict(extra="allow"))
class LoggedEvent(TypedDict):
    """Its further fields depend on `event`."""

    position: int
    event: str
    tenant: str
    recorded_at: str
    content: dict[str, Any] | None


@with_config(ConfigDict(extra="allow"))
class Proof(TypedDict):
    """Saved as a file, it can be checked with `stilltrue verify --proof` and the public key."""

    stilltrue_proof: int
    checkpoint: str


@routes.get("/status", **needs("audit"))
def get_status(view: View) -> Standing:
    """The head of the log, and the tenant's counts."""
    return view.status()


@routes.get("/log", response_model=Page[LoggedEvent], **needs("audit"))
def list_events(view: View, query: Annotated[Events, Query()]) -> Page[dict[str, Any]]:
    """The tenant's events, in order. Quarantined content is left out."""
    read = partial(view.events, agent=query.agent)
    page: Page[Event] = Pager(view, "log", query).by_position(read, query.after, attrgetter("position"))
    return Page([event.as_dict() for event in page.items], page.next_cursor)


@routes.get("/rejects", **needs("audit"))
def list_rejects(view: View, query: Annotated[Rejects, Query()]) -> Page[Reject]:
    """What was refused, where it came from, and why."""
    read = partial(view.rejects, newest_first=query.newest_first)
    return Pager(view, "rejects", query).by_position(read, query.after, attrgetter("position"))


@routes.get("/served/{thread:path}", **needs("audit"))
def list_served(view: View, thread: str) -> Items[Serving]:
    """What a thread was shown, each time, as it stood then."""
    return Items(view.served(thread))


@routes.get("/quality", **needs("audit"))
def get_quality(view: View, days: Annotated[int, Query(ge=1, le=36_500)] = 30) -> Quality:
    """The health report, over the last `days`."""
    return view.quality(days=days)


@routes.post("/audits", **needs("audit"))
def run_recall_test(view: View, request: Request, body: RecallTest) -> Audit:
    """Ask recall each question, and see whether the expected answer comes first."""
    with _alone(request):
        return view.audit(**body.given())


@routes.get("/checkpoint", **needs("audit"))
def get_checkpoint(view: View) -> Checkpoint:
    """The head of the log, signed."""
    return view.checkpoint()


@routes.get("/proofs/{id:path}", response_model=Proof, **needs("audit"))
def prove_memory(view: View, id: str) -> dict[str, Any]:
    """Proof that a memory's events are in the signed log."""
    return view.prove(id)


@routes.post("/consistency", response_model=Proof, **needs("audit"))
def prove_consistency(view: View, body: Growth) -> dict[str, Any]:
    """Proof that the log only grew from one checkpoint to another."""
    return view.prove_consistency(_parsed(body.since), None if body.until is None else _parsed(body.until))


@routes.post("/verify", **needs("audit"))
def verify(view: View, request: Request, body: Verification | None = None) -> Report:
    """Check the log, its content and the projections. Changes nothing. A failed check is a 200 with `ok` false."""
    checkpoints = [_parsed(note) for note in body.checkpoints] if body else []
    with _alone(request):
        return view.verify(checkpoints, accept_restores=body.accept_restores if body else ())


def _parsed(note: str) -> Checkpoint:
    """The ledger would take a plain string for the name of a file on the server."""
    try:
        return Checkpoint.parse(note)
    except ValueError:
        raise StilltrueError("that is not a checkpoint: send its `note` unchanged") from None


@contextmanager
def _alone(request: Request) -> Iterator[None]:
    """These run for long, so that several at once would starve the agents."""
    lock: threading.Lock = request.app.state.long_job
    if not lock.acquire(blocking=False):
        raise TooManyError("a verification or a recall test is running already: try again when it is done", 5)
    try:
        yield
    finally:
        lock.release()
