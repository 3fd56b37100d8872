"""What mem0's `get_all()` returns, saved as JSON: `{"results": [...]}`, or the bare list."""

from collections.abc import Iterator
from datetime import date, timedelta
from typing import Any

from stilltrue.consumers.formats.cursor import Cursor
from stilltrue.consumers.formats.defaults import IMPORT_SCOPE, Defaults, fold, present, with_derived_id
from stilltrue.consumers.formats.json_file import items
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import BadRecordError
from stilltrue.domain.names import snake_case
from stilltrue.domain.records import KINDS, SCOPES

_LIFTED = ("attribute", "source", "valid_from", "valid_until", "evidence", "rationale", "boundary")
_OWNERS = ("actor_id", "agent_id", "run_id")
# The hash would confirm an erased text, and the score belongs to one search.
_NOT_METADATA = {"id", "memory", "metadata", "agent_id", "run_id", "updated_at", "expiration_date", "hash", "score"}


def read_mem0(cursor: Cursor, name: str, defaults: Defaults) -> Iterator[Delivery]:
    for item in items(cursor, name, unwrap="results"):
        if item.problem:
            yield Delivery(origin=item.origin, problem=item.problem)
        elif item.fields.get("results") == []:
            if item.fields.get("relations"):
                yield Delivery(origin=item.origin, skip="mem0's graph relations are not imported")
            if item.fields.get("next"):
                yield Delivery(origin=item.origin, skip="this is one page of a longer list; import the others too")
        else:
            try:
                yield Delivery(_record(item.fields, defaults), item.origin)
            except BadRecordError as error:
                yield Delivery(origin=item.origin, problem=str(error))


def _record(memory: dict[str, Any], defaults: Defaults) -> dict[str, Any]:
    memory = {snake_case(name): value for name, value in memory.items()}  # its Node library writes camelCase
    if not isinstance(memory.get("memory"), str):
        raise BadRecordError("expected a mem0 memory, with its text in `memory`; save get_all() as JSON")
    own = memory.get("metadata") or {}
    if not isinstance(own, dict):
        raise BadRecordError("expected mem0's `metadata` to be an object")
    metadata = present(**{name: value for name, value in memory.items() if name not in _NOT_METADATA}) | own
    # A `subject` of the user's own, such as a topic, must not put two people's memories together.
    liftable = _LIFTED if memory.get("user_id") else ("subject", *_LIFTED)
    lifted = {name: metadata.pop(name) for name in liftable if isinstance(metadata.get(name), str)}
    for name, allowed in (("scope", SCOPES), ("kind", KINDS)):
        if fold(metadata.get(name)) in allowed:
            lifted[name] = metadata.pop(name)
    if isinstance(metadata.get("many"), bool):
        lifted["many"] = metadata.pop("many")
    body = present(
        time=memory.get("updated_at") or memory.get("created_at"),  # mem0 edits in place: the text is this old
        tenant=defaults.tenant,
        agent=memory.get("agent_id"),
        scope=defaults.scope or IMPORT_SCOPE,
        subject=memory.get("user_id") or defaults.subject or next(filter(None, map(memory.get, _OWNERS)), None),
        fact=memory["memory"],
        kind="fact",
        thread=memory.get("run_id") or defaults.thread,
        expires_at=_expiry(memory.get("expiration_date")),
        metadata=metadata,
    ) | present(**lifted)
    return {"id": memory["id"], **body} if memory.get("id") else with_derived_id(body)


def _expiry(value: Any) -> Any:
    """mem0 serves a memory until the end of its expiration date, in UTC."""
    try:
        return (date.fromisoformat(value) + timedelta(days=1)).isoformat()
    except (TypeError, ValueError, OverflowError):
        return value
