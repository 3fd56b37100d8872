"""OpenTelemetry GenAI spans as records: messages become turns, and memory operations become claims."""

import json
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from stilltrue.consumers.formats import spans
from stilltrue.consumers.formats.cursor import Cursor, to_bytes
from stilltrue.consumers.formats.defaults import IMPORT_SCOPE, Defaults, derived_id, present, with_derived_id
from stilltrue.consumers.formats.json_file import MAX_BUNDLE, items
from stilltrue.consumers.formats.json_record import load_json
from stilltrue.consumers.formats.spans import Span
from stilltrue.consumers.formats.turns import role_of, text_of
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import BadRecordError

DELETED = "Deleted from its memory store"
_WRITES = ("create_memory", "update_memory", "upsert_memory", "delete_memory")
_INPUT, _OUTPUT = "gen_ai.input.messages", "gen_ai.output.messages"


class _UnusableError(Exception):
    """The span lacks something. It is skipped, with this reason."""


def deliveries_from_otlp(data: bytes, origin: str) -> list[Delivery]:
    """At least one delivery for a trace export in protobuf or JSON. Each carries its span's time, if it has one."""
    if len(data) > MAX_BUNDLE:
        return [Delivery(origin=origin, problem=f"the trace export is larger than {MAX_BUNDLE >> 20} MiB")]
    try:
        return _deliveries(spans.decode(data), origin, Defaults())
    except BadRecordError as error:
        return [Delivery(origin=origin, problem=str(error))]


def read_otlp(cursor: Cursor, name: str, defaults: Defaults) -> Iterator[Delivery]:
    """The Collector's file export: one JSON trace export a line."""
    for item in items(cursor, name, MAX_BUNDLE):
        try:
            if item.problem:
                raise BadRecordError(item.problem)
            yield from _deliveries(spans.from_json(item.fields), item.origin, defaults)
        except BadRecordError as error:
            yield Delivery(origin=item.origin, problem=str(error))


def _deliveries(found: list[Span | None], origin: str, defaults: Defaults) -> list[Delivery]:
    deliveries: list[Delivery] = []
    for span in found:
        try:
            if span is None:
                deliveries.append(Delivery(origin=origin, problem="the span is not valid OTLP JSON"))
            elif span.attributes.get("gen_ai.operation.name") in _WRITES:
                deliveries += _memory_operation(span, origin, defaults)
            else:
                deliveries += _turns(span, origin, defaults)
        except _UnusableError as error:
            deliveries.append(Delivery(origin=origin, skip=str(error)))
    return deliveries or [Delivery(origin=origin, skip="the trace export holds no spans")]


def _turns(span: Span, origin: str, defaults: Defaults) -> list[Delivery]:
    """A turn's fields and id hold nothing of its span, so the history that the next span resends is a duplicate."""
    said = [(message, span.start) for message in _objects(span, _INPUT)]
    said += [(message, span.end) for message in _objects(span, _OUTPUT)]
    if not said:
        raise _UnusableError("the span holds no GenAI messages and writes no memory")
    thread = _name(span, "gen_ai.conversation.id") or defaults.thread
    if not thread:
        raise _UnusableError("the span has messages but no gen_ai.conversation.id")
    given = _given(span, defaults)
    deliveries = []
    times_said: Counter[str] = Counter()
    for message, time in said:
        role, text = role_of(message), text_of(message)
        if role and text:
            # An answer is often named when it is given and nameless when it is resent.
            speaker = message.get("name") if role == "user" and isinstance(message.get("name"), str) else None
            body = present(type="message", tenant=given.tenant, thread=thread, about=given.about)
            body |= present(speaker=speaker, role=role, text=text)
            deliveries.append(Delivery(with_derived_id(body, times_said), origin, time))
    if not deliveries:
        raise _UnusableError("the span's messages hold no text from a user or an assistant")
    return deliveries


def _memory_operation(span: Span, origin: str, defaults: Defaults) -> list[Delivery]:
    """Each record of a store has a slot of its own, so its versions line up by time however they arrive."""
    operation, store = span.attributes["gen_ai.operation.name"], _name(span, "gen_ai.memory.store.id")
    given = _given(span, defaults)
    subject = given.subject or store
    if span.failed or span.attributes.get("error.type"):
        raise _UnusableError(f"the {operation} span failed")
    if not subject:
        raise _UnusableError(f"the {operation} span has no stilltrue.subject, user.id or gen_ai.memory.store.id")
    if not span.id or span.end is None:
        raise _UnusableError(f"the {operation} span has no id or no end time")
    records = _objects(span, "gen_ai.memory.records") or [{}]
    deliveries = []
    for index, record in enumerate(records):
        key = str(record.get("id") or (_name(span, "gen_ai.memory.record.id") if len(records) == 1 else None) or "")
        fact = DELETED if operation == "delete_memory" else _fact(record.get("content"))
        if not fact or (not key and operation in ("update_memory", "delete_memory")):
            lacks = "the id of its record" if fact else "its record's content in gen_ai.memory.records"
            deliveries.append(Delivery(origin=origin, skip=f"the {operation} span lacks {lacks}"))
            continue
        own = record.get("metadata")
        body = present(
            time=span.end.isoformat(),
            tenant=given.tenant,
            agent=_name(span, "gen_ai.agent.name") or _name(span, "service.name"),
            scope=given.scope or IMPORT_SCOPE,
            subject=subject,
            attribute=f"record_{derived_id(store, key)[:13]}" if key else None,
            fact=fact,
            kind="fact",
            # A span cannot name the version that it deletes. A claim that ends at once closes whichever that is.
            valid_until=(span.end + timedelta(microseconds=1)).isoformat() if operation == "delete_memory" else None,
            thread=_name(span, "gen_ai.conversation.id"),
            metadata=(own if isinstance(own, dict) else {}) | present(store_id=store, record_id=key),
        )
        deliveries.append(Delivery({"id": derived_id(span.id, index), **body}, origin, span.end))
    return deliveries


def _fact(content: Any) -> str:
    if content in (None, {}, []):
        return ""
    return content.strip() if isinstance(content, str) else json.dumps(content, ensure_ascii=False, sort_keys=True)


def _given(span: Span, defaults: Defaults) -> Defaults:
    return Defaults(
        scope=_name(span, "stilltrue.scope") or defaults.scope,
        subject=_name(span, "stilltrue.subject") or _name(span, "user.id") or defaults.subject,
        tenant=_name(span, "stilltrue.tenant") or defaults.tenant,
    )


def _name(span: Span, attribute: str) -> str | None:
    value = span.attributes.get(attribute)
    return str(value) if isinstance(value, str | int) else None


def _objects(span: Span, attribute: str) -> list[dict[str, Any]]:
    """A list attribute, which may be structured or a JSON string."""
    value = span.attributes.get(attribute) or []
    try:
        value = load_json(to_bytes(value)) if isinstance(value, str) else value
    except BadRecordError:
        raise _UnusableError(f"{attribute} is not valid JSON; an attribute length limit may have cut it") from None
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise _UnusableError(f"{attribute} is not a list of objects")
    return value
