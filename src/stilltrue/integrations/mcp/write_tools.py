"""remember and correct."""

from typing import Any

from stilltrue.domain.errors import BadRecordError
from stilltrue.domain.memory import Memory
from stilltrue.domain.records import Result
from stilltrue.integrations.mcp.answers import Conflict, Served, Written
from stilltrue.integrations.mcp.arguments import Correct, Remember
from stilltrue.integrations.mcp.caller import Caller

SOURCE = "mcp"
MAX_ATTRIBUTES = 100

_REPLACES = (
    "Stored, but it may or may not replace the memory in `conflicts`, so both stand, disputed. "
    "If it does, call `remember` again with `restate_with`, which is the same fact with `supersedes`. "
)
_PRECEDES = (
    "Stored, but the later memory in `conflicts` may or may not replace it, so both stand, disputed. "
    "If it does, call `correct` with this `id`, and that memory's `valid_from` as `valid_until`. "
)
_OTHERWISE = (
    "If both are true, call `correct` with this `id` and an `attribute` of its own. "
    "If it only says the same in other words, call `correct` with this `id` and `withdraw`. "
    "If you cannot tell, ask the user, or leave it for a person to review."
)
_ALREADY_CLOSED = (
    "Stored as history only: another value begins after its `valid_from`, and a bare date means 00:00 UTC. "
    "If it is the value that holds now, call `remember` again without `valid_from`."
)
_NEW_ATTRIBUTE = (
    "This attribute is new to the subject. If another of `attributes` means the same, call `correct` with this `id` "
    "and that `attribute`, or the old value will go on being served beside this one."
)


def remember(caller: Caller, asked: Remember) -> Written:
    fields = {"source": SOURCE} | _given(asked)
    if not fields.keys() >= {"fact", "subject"}:
        raise BadRecordError("nothing was stored: `fact` and `subject` must not be empty")
    target = fields.pop("supersedes", None)
    old = caller.expect("supersedes", target) if target else None
    result = caller.ledger.supersede(target, **fields) if target else caller.ledger.remember(**fields)
    written, memory = _written(caller, result, old)
    if memory is None:
        return written
    if written.conflicts and result.code == "doubt":
        # A link cannot run backwards, so a fact cannot supersede one that begins after it.
        earlier = [one for one in written.conflicts if one.memory.valid_from <= memory.valid_from]
        for conflict in earlier:
            conflict.restate_with = _given(asked) | {"supersedes": conflict.memory.id}
        written.advice = (_REPLACES if earlier else _PRECEDES) + _OTHERWISE
    elif not written.advice and memory.state == "superseded":
        written.advice = _ALREADY_CLOSED
    elif not written.advice and result.memory != result.id and not target:
        written.advice = "This was already known, and is now confirmed."
    elif not written.advice and asked.attribute and not written.replaced and _is_new(caller, memory, written):
        written.advice = _NEW_ATTRIBUTE
    return written


def correct(caller: Caller, asked: Correct) -> Written:
    fields = _given(asked, "id", "withdraw")
    if asked.withdraw == bool(fields.keys() - {"reason", "source"}):
        raise BadRecordError("nothing was changed: give either the fields to replace, or `withdraw`, and not both")
    old = caller.expect("id", asked.id)
    written, _ = _written(caller, caller.ledger.correct(asked.id, **{"source": SOURCE} | fields), old)
    if asked.withdraw and written.status == "applied":
        written.id, written.advice = asked.id, "The memory is withdrawn."
    return written


def _given(asked: Remember | Correct, *without: str) -> dict[str, Any]:
    """Language models send an empty string for what they mean to leave out, which must not withdraw a memory."""
    fields = asked.model_dump(exclude=set(without), exclude_none=True)
    return {name: value for name, value in fields.items() if not isinstance(value, str) or value.strip()}


def _written(caller: Caller, result: Result, old: Memory | None) -> tuple[Written, Memory | None]:
    if result.status == "quarantined":
        raise BadRecordError(
            f"quarantined: {result.reason}. It is served to no one unless a person releases review item "
            f"{result.review}. A one-off can be remembered with kind `exception` and a `boundary`; "
            "personal or confidential matter should be left out, and not reworded"
        )
    if result.status == "rejected" or result.id is None:
        raise BadRecordError(f"rejected, and nothing was stored: {result.reason}")
    written = Written(status=result.status, id=result.memory or result.id, review=result.review)
    if result.reason:
        written.advice = f"Stored, but {result.reason}."
    memory = caller.seen(result.memory)
    replaced = caller.seen(old.id if old else memory.supersedes if memory and memory.id == result.id else None)
    if replaced and (replaced.superseded_by or replaced.corrected_by):
        written.replaced = Served.of(replaced)
    if memory is None:
        return written, None
    written.memory = Served.of(memory)
    attributes = caller.ledger.attributes(memory.scope, memory.subject, tenant=memory.tenant)
    written.attributes = attributes[:MAX_ATTRIBUTES]
    written.more_attributes = len(attributes[MAX_ATTRIBUTES:]) or None
    if result.review and (rivals := caller.rivals(memory, result.review)):
        written.conflicts = [Conflict(memory=Served.of(rival)) for rival in rivals]
    return written, memory


def _is_new(caller: Caller, memory: Memory, written: Written) -> bool:
    """Whether the memory is the first under its attribute, and the subject has others."""
    if not set(written.attributes or ()) - {memory.attribute}:
        return False
    return (
        len(caller.ledger.history(scope=memory.scope, subject=memory.subject, attribute=memory.attribute, limit=2)) < 2
    )
