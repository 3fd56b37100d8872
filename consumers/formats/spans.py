"""The spans of an OTLP export of traces or of logs, from protobuf or JSON."""

import base64
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, TypeAlias

from stilltrue.consumers.formats.json_record import load_json
from stilltrue.domain.errors import BadRecordError, StilltrueError

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NOT_TRACES = "expected an OTLP trace export, as the Collector writes with the encoding otlp_proto or otlp_json"
_DETAILS = "gen_ai.client.inference.operation.details"
_WANTED = (
    *("gen_ai.", "stilltrue.", "user.id", "enduser.id", "session.id", "service.name", "error.type", "event.name"),
    *("llm.input_messages.", "llm.output_messages.", "ai.", "traceloop.association."),
)
_MALFORMED = (AttributeError, KeyError, TypeError, ValueError, OverflowError)

ReadId: TypeAlias = Callable[[str], bytes]


@dataclass(slots=True)
class Span:
    """The log records of one span stand for it."""

    trace: str
    span: str
    parent: str
    start: datetime | None
    end: datetime | None
    failed: bool
    attributes: dict[str, Any]
    """Its own, over those of its resource."""
    events: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """The name and fields of each, such as `gen_ai.user.message`."""

    @property
    def id(self) -> str:
        return f"{self.trace}-{self.span}" if self.trace and self.span else ""


def decode(data: bytes) -> list[Span | None]:
    """Every span in order; None stands for one that is malformed."""
    # A protobuf export begins with the byte of a line feed, and a length of 123 after it looks like a brace.
    if data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
        try:
            return from_json(load_json(data))
        except BadRecordError:
            if not data.startswith(b"\n"):
                raise
    return from_json(_from_protobuf(data), base64.b64decode)


def from_json(export: dict[str, Any], read_id: ReadId = bytes.fromhex) -> list[Span | None]:
    try:
        if "resourceLogs" in export:
            return _logs(_within(export, "Logs", "logRecords"), read_id)
        return [_span(span, shared, read_id) for span, shared in _within(export, "Spans", "spans")]
    except _MALFORMED:
        raise BadRecordError(_NOT_TRACES) from None


def _within(export: dict[str, Any], signal: str, name: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Each span or log record, with its resource's attributes."""
    for resource in export[f"resource{signal}"]:
        shared = _attributes(resource.get("resource") or {})
        yield from ((one, shared) for scope in resource.get(f"scope{signal}") or [] for one in scope.get(name) or [])


def _span(span: Any, shared: dict[str, Any], read_id: ReadId) -> Span | None:
    try:
        trace, own, parent = (_id(span, name, read_id) for name in ("traceId", "spanId", "parentSpanId"))
        start, end = (_time(span.get(f"{name}TimeUnixNano")) for name in ("start", "end"))
        failed = (span.get("status") or {}).get("code") in (2, "STATUS_CODE_ERROR")
        found = Span(trace, own, parent, start, end, failed, dict(shared))
        for event in span.get("events") or []:
            _add_event(found, event.get("name"), _attributes(event, wanted=("",)))
        found.attributes |= _attributes(span)
    except _MALFORMED:
        return None
    return found


def _logs(records: Iterator[tuple[Any, dict[str, Any]]], read_id: ReadId) -> list[Span | None]:
    spans: dict[object, Span] = {}
    for number, (record, shared) in enumerate(records):
        trace, span = _id(record, "traceId", read_id), _id(record, "spanId", read_id)
        time, attributes = _time(record.get("timeUnixNano") or record.get("observedTimeUnixNano")), _attributes(record)
        found = spans.setdefault((trace, span or number), Span(trace, "", span, time, time, False, dict(shared)))
        found.attributes |= attributes
        found.end, body = time, _value(record.get("body"))
        _add_event(
            found, record.get("eventName") or attributes.get("event.name"), body if isinstance(body, dict) else {}
        )
    return list(spans.values())


def _add_event(span: Span, name: object, fields: dict[str, Any]) -> None:
    if name == _DETAILS:
        span.attributes |= fields
    elif isinstance(name, str) and name.startswith("gen_ai."):
        span.events.append((name, fields))


def _attributes(holder: Any, wanted: tuple[str, ...] = _WANTED) -> dict[str, Any]:
    pairs = holder.get("attributes") or []
    return {pair["key"]: _value(pair.get("value")) for pair in pairs if pair["key"].startswith(wanted)}


def _value(value: Any) -> Any:
    match value:
        case {"arrayValue": array}:
            return [_value(each) for each in array.get("values") or []]
        case {"kvlistValue": pairs}:
            return {str(pair["key"]): _value(pair.get("value")) for pair in pairs.get("values") or []}
        case {"intValue": str(digits)} if len(digits) <= 20 and digits.removeprefix("-").isdecimal():
            return int(digits)
        case {"stringValue": plain} | {"boolValue": plain} | {"intValue": plain} | {"doubleValue": plain}:
            return plain
    return None


def _from_protobuf(data: bytes) -> dict[str, Any]:
    """Traces and logs look alike on the wire, but for the first field of a span, which is its trace."""
    try:
        from google.protobuf.json_format import MessageToDict
        from google.protobuf.message import DecodeError
        from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
        from opentelemetry.proto.trace.v1.trace_pb2 import TracesData
    except ImportError:
        raise StilltrueError("reading OTLP protobuf needs an extra: pip install 'stilltrue[otel]'") from None
    with suppress(DecodeError):
        traces = TracesData.FromString(data)
        spans = [span for one in traces.resource_spans for scope in one.scope_spans for span in scope.spans]
        if not spans or any(span.trace_id or span.start_time_unix_nano for span in spans):
            return MessageToDict(traces)
    with suppress(DecodeError):
        return MessageToDict(LogsData.FromString(data))
    raise BadRecordError(_NOT_TRACES)


def _id(holder: Any, name: str, read_id: ReadId) -> str:
    return raw.hex() if any(raw := read_id(holder.get(name) or "")) else ""


def _time(given: Any) -> datetime | None:
    nanoseconds = int(given or 0)
    return _EPOCH + timedelta(microseconds=nanoseconds // 1000) if 0 < nanoseconds < 2**64 else None
