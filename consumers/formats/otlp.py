"""OpenTelemetry GenAI spans as records: messages become turns, and memory operations become claims."""

import io
import json
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, BinaryIO, cast

from stilltrue.consumers.formats import spans
from stilltrue.consumers.formats.cursor import Cursor, cursor_over
from stilltrue.consumers.formats.defaults import IMPORT_SCOPE, Defaults, derived_id, present, with_derived_id
from stilltrue.consumers.formats.json_file import MAX_BUNDLE, items
from stilltrue.consumers.formats.span_messages import UnusableError, objects, sent_and_answered
from stilltrue.consumers.formats.spans import Span
from stilltrue.consumers.formats.turns import role_of, text_of
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import BadRecordError

DELETED = "Deleted from its memory store"
_WRITES = ("create_memory", "update_memory", "upsert_memory", "delete_memory")
_THREADS = ["gen_ai.conversation.id", "session.id"]
_THREADS += ["traceloop.association.properties.session_id", "ai.telemetry.metadata.sessionId"]
_USERS = ["user.id", "enduser.id", "traceloop.association.properties.user_id", "ai.telemetry.metadata.userId"]
_INHERITED = [*_THREADS, *_USERS, "stilltrue.scope", "stilltrue.subject", "stilltrue.tenant"]


def deliveries_from_otlp(data: bytes, origin: str, defaults: Defaults | None = None) -> list[Delivery]:
    """At least one delivery for a trace export in protobuf or JSON. Each carries its span's time, if it has one."""
    if len(data) > MAX_BUNDLE:
        return [Delivery(origin=origin, problem=f"the trace export is larger than {MAX_BUNDLE >> 20} MiB")]
    try:
        return _deliveries(spans.decode(data), origin, defaults or Defaults())
    except BadRecordError as error:
        return [Delivery(origin=origin, problem=str(error))]


def read_otlp(stream: BinaryIO, name: str, defaults: Defaults) -> Iterator[Delivery]:
    """One export in protobuf, or the Collector's file of them: JSON Lines, or protobuf with each one's length."""
    buffered = io.BufferedReader(cast("Any", stream))
    try:
        start = buffered.peek(64)[:64]
        if start[:1] == b"\0":
            for number, length in enumerate(iter(lambda: int.from_bytes(buffered.read(4)), 0), 1):
                yield from deliveries_from_otlp(
                    buffered.read(min(length, MAX_BUNDLE + 1)), f"{name}:{number}", defaults
                )
                if length > MAX_BUNDLE:
                    return
        elif start[:1] == b"\n" and not start.lstrip().startswith(b'{"') and start.strip():
            yield from deliveries_from_otlp(buffered.read(MAX_BUNDLE + 1), f"{name}:1", defaults)
        else:
            with cursor_over(buffered) as cursor:
                yield from _lines(cursor, name, defaults)
    finally:
        if not stream.closed:
            buffered.detach()


def _lines(cursor: Cursor, name: str, defaults: Defaults) -> Iterator[Delivery]:
    for item in items(cursor, name, MAX_BUNDLE):
        try:
            if item.problem:
                raise BadRecordError(item.problem)
            yield from _deliveries(spans.from_json(item.fields), item.origin, defaults)
        except BadRecordError as error:
            yield Delivery(origin=item.origin, problem=str(error))


def _inherit(found: list[Span]) -> None:
    """A span takes its thread, user and tenant from the nearest ancestor in the same export that has them."""
    by_id, done = {(span.trace, span.span): span for span in found if span.id}, set[int]()
    for span in found:
        line: list[Span] = []
        current: Span | None = span
        while current and id(current) not in done:
            done.add(id(current))
            line.append(current)
            current = by_id.get((current.trace, current.parent))
        for child in reversed(line):
            above = current.attributes if current else {}
            child.attributes = {name: above[name] for name in _INHERITED if name in above} | child.attributes
            current = child


def _deliveries(found: list[Span | None], origin: str, defaults: Defaults) -> list[Delivery]:
    deliveries: list[Delivery] = []
    _inherit([span for span in found if span])
    for span in found:
        try:
            if span is None:
                deliveries.append(Delivery(origin=origin, problem="the span is not valid OTLP JSON"))
            elif span.attributes.get("gen_ai.operation.name") in _WRITES:
                deliveries += _memory_operation(span, origin, defaults)
            else:
                deliveries += _turns(span, origin, defaults)
        except UnusableError as error:
            deliveries.append(Delivery(origin=origin, skip=str(error)))
    return deliveries or [Delivery(origin=origin, skip="the trace export holds no spans")]


def _turns(span: Span, origin: str, defaults: Defaults) -> list[Delivery]:
    """A turn's fields and id hold nothing of its span, so the history that the next span resends is a duplicate."""
    sent, answered = sent_and_answered(span)
    if not sent and not answered:
        raise UnusableError("the span holds no GenAI messages and writes no memory")
    if not (thread := _name(span, *_THREADS) or defaults.thread):
        # The history belongs to earlier traces. Stored again under this one, its old facts would pass for news.
        answers = [
            number for number, message in enumerate(sent, 1) if role_of(message) == "assistant" and text_of(message)
        ]
        thread, sent = span.trace and f"trace-{span.trace}", sent[max(answers, default=0) :]
    if not thread:
        raise UnusableError("the span has messages, but no conversation id, session id or trace id")
    said = [*((message, span.start) for message in sent), *((message, span.end) for message in answered)]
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
        raise UnusableError("the span's messages hold no text from a user or an assistant")
    return deliveries


def _memory_operation(span: Span, origin: str, defaults: Defaults) -> list[Delivery]:
    """Each record of a store has a slot of its own, so its versions line up by time however they arrive."""
    operation, store = span.attributes["gen_ai.operation.name"], _name(span, "gen_ai.memory.store.id")
    given = _given(span, defaults)
    subject = given.subject or store
    if span.failed or span.attributes.get("error.type"):
        raise UnusableError(f"the {operation} span failed")
    if not subject:
        raise UnusableError(f"the {operation} span has no stilltrue.subject, user.id or gen_ai.memory.store.id")
    if not span.id or span.end is None:
        raise UnusableError(f"the {operation} span has no id or no end time")
    records = objects(span, "gen_ai.memory.records") or [{}]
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
            thread=_name(span, *_THREADS),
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
        subject=_name(span, "stilltrue.subject", *_USERS) or defaults.subject,
        tenant=_name(span, "stilltrue.tenant") or defaults.tenant,
    )


def _name(span: Span, *attributes: str) -> str | None:
    """The first of these that the span has."""
    values = (span.attributes.get(attribute) for attribute in attributes)
    return next((str(value) for value in values if isinstance(value, str | int) and value != ""), None)
