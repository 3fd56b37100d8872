"""Recall, and a task's briefing."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query
from pydantic import Field

from stilltrue.api.recall import MAX_LIMIT, MAX_QUESTION
from stilltrue.domain.briefing import MAX_BUDGET, MIN_BUDGET, Briefing
from stilltrue.domain.memory import Memory
from stilltrue.server.gate import View, needs, router
from stilltrue.server.parameters import Asking, Clocks, InQuery, Scope

routes = router("recall")

MAX_CONNECTIONS = 100
_THREAD = "The conversation that will be shown the answer. If it is given, the log records what was served."


class Question(Clocks):
    question: str = Field(min_length=1, max_length=MAX_QUESTION, examples=["How much can we spend?"])
    scope: Scope | None = Field(None, description="Only this scope.")
    attribute: str | None = Field(None, description="Only this attribute.")
    limit: int = Field(10, ge=1, le=MAX_LIMIT, description="The most memories to give.")


class QuestionInQuery(InQuery, Question):
    subject: list[str] | None = Field(None, description="Only this subject. May be repeated.")
    kind: list[str] | None = Field(None, description="Only this kind. May be repeated.")


class RecallRequest(Asking, Question):
    subject: str | list[str] | None = Field(None, description="Only this subject, or any of these.")
    kind: str | list[str] | None = Field(None, description="Only this kind, or any of these.")
    metadata: dict[str, Any] | None = Field(None, description="Values that a memory's metadata must have.")
    thread: str | None = Field(None, description=_THREAD)


class ContextRequest(Asking, Clocks):
    client: str | None = None
    collaborator: str | None = None
    connections: list[str] = Field([], max_length=MAX_CONNECTIONS)
    org: str | None = Field(None, description="By default, every subject of that scope.")
    subject: str | None = Field(None, description="A subject in any scope.")
    thread: str | None = Field(None, description=_THREAD)
    task: str | None = Field(None, max_length=MAX_QUESTION, description="What bears on this is left out last.")
    budget: int = Field(2000, ge=MIN_BUDGET, le=MAX_BUDGET, description="In tokens.")


@dataclass(frozen=True, slots=True)
class Recalled:
    """Best first."""

    items: list[Memory]


@routes.get("/recall", **needs("read"))
def search(view: View, query: Annotated[QuestionInQuery, Query()]) -> Recalled:
    """The memories that hold and bear on a question."""
    return Recalled(view.recall(**query.given()))


@routes.post("/recall", **needs("read"))
def recall(view: View, body: RecallRequest) -> Recalled:
    """The same, with the question kept out of the URL, and on record for a thread."""
    return Recalled(view.recall(**body.given()))


@routes.post("/context", **needs("read"))
def context(view: View, body: ContextRequest) -> Briefing:
    """What an agent should know for a task, as text for its prompt."""
    return view.context(**body.given())
