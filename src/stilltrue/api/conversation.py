"""Conversation in, and what it changed out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from stilltrue.api.access import Access
from stilltrue.api.arguments import When
from stilltrue.consumers.formats.chat import turn
from stilltrue.consumers.formats.defaults import Defaults
from stilltrue.consumers.formats.json_file import Item
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.ids import fresh_id
from stilltrue.domain.errors import BadRecordError, ForbiddenError, StilltrueError, UnavailableError
from stilltrue.domain.memory import Memory, Selection
from stilltrue.domain.names import exact
from stilltrue.domain.records import Result
from stilltrue.projections.queries.memories import Reader

MAX_MESSAGES = 1000

Effect: TypeAlias = Literal["asserted", "superseded", "restated", "expired", "corrected", "quarantined"]


@dataclass(frozen=True, slots=True)
class Learnt:
    """One thing that a conversation did to the memory. A key that may not read is given no memories."""

    change: Effect
    id: str
    """The memory that it made or, if it made none, the one that it repeated or ended."""
    before: Memory | None
    after: Memory | None
    review: str | None
    """The item, if a person has to look."""


def add(
    access: Access,
    messages: str | Sequence[Mapping[str, Any]],
    *,
    speaker: str | None = None,
    about: Mapping[str, str] | None = None,
    thread: str | None = None,
    time: When | None = None,
    agent: str | None = None,
    tenant: str | None = None,
) -> list[Learnt]:
    """Store chat messages, distil them at once, and return what changed. A string is one message by the `speaker`.

    With a `thread` the conversation goes on, so send only its new messages. Without, it ends here.
    """
    access.grant.require("write")
    selection, name = Selection.of(access.grant, tenant=tenant), access.grant.thread_for(exact(thread or fresh_id()))
    shared = {"tenant": selection.tenant, "thread": name, "agent": agent}
    turns = _turns(messages, {"speaker": speaker, "about": about or access.grant.about, "time": time}, shared)
    if not turns:
        return []
    turns += [] if thread else [Delivery({"type": "thread_closed", **shared})]
    origin = access.grant.agent or "python"
    stored = access.parts.ingest.submit([replace(one, origin=origin, grant=access.grant) for one in turns])
    written: list[tuple[Mapping[str, Any], Result]] = []
    report = access.parts.consolidator.run([(selection.tenant, name)], written)
    if refused := next((result for result in stored if result.status == "rejected"), None):
        error = ForbiddenError if refused.code == "forbidden" else BadRecordError
        raise error(f"a message was rejected: {refused.reason}")
    if report.problems:
        raise UnavailableError(
            f"the messages are stored, and a later consolidation will read them: {report.problems[0]}"
        )
    with access.parts.database.reading() as connection:
        reader = Reader(connection, selection, access.parts.now())
        learnt = [_learnt(reader, record, result) for record, result in written]
    return learnt if "read" in access.grant.allow else [replace(one, before=None, after=None) for one in learnt]


def _turns(messages: object, outer: dict[str, Any], shared: dict[str, Any]) -> list[Delivery]:
    """Instructions and tool traffic are left out, as they are from a chat file."""
    listed = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
    if not isinstance(listed, list | tuple) or len(listed) > MAX_MESSAGES:
        raise StilltrueError(
            f"`messages` must be text, or a list of at most {MAX_MESSAGES:,} with `role` and `content`"
        )
    turns = [turn(Item("", dict(one) if isinstance(one, Mapping) else {}), outer, Defaults()) for one in listed]
    for number, one in enumerate(turns, 1):
        if one.problem:
            raise BadRecordError(f"message {number} has no `role`, so nothing was stored")
    return [Delivery(one.body | shared) for one in turns if one.body]


def _learnt(reader: Reader, record: Mapping[str, Any], result: Result) -> Learnt:
    def memory(name: str | None) -> Memory | None:
        return reader.named([name]).get(name) if name else None

    if "target" in record:
        return Learnt(record["type"], record["target"], memory(record["target"]), None, result.review)
    after = memory(result.id)
    if after is None:
        return Learnt(
            "quarantined" if result.status == "quarantined" else "asserted", str(result.id), None, None, result.review
        )
    if after.id != result.id:
        return Learnt("restated", after.id, after, after, result.review)
    return Learnt(
        "superseded" if after.supersedes else "asserted", after.id, memory(after.supersedes), after, result.review
    )
