"""Valid inputs for the fuzzer to start from."""

import json
from typing import Any

from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

_PLACE = {"scope": "client", "subject": "larkspur", "attribute": "budget"}
STORY: list[dict[str, Any]] = [
    {"id": "a", "time": "2026-01-01", **_PLACE, "fact": "The budget is $5", "metadata": {"by": ["x", 1]}},
    {"id": "b", "time": "2026-03-01", **_PLACE, "fact": "The budget is $6", "kind": "metric", "supersedes": "a"},
    {"id": "c", "type": "corrected", "time": "2026-04-01", "target": "b", "valid_from": "2026-02-01", "reason": "typo"},
    {"id": "d", "type": "promoted", "time": "2026-05-01", "target": "a", "scope": "org", "subject": "agency"},
    {"id": "e", "type": "expired", "time": "2026-06-01", "target": "d", "valid_until": "2026-07-01"},
    {"id": "f", "type": "message", "thread": "t", "speaker": "dana", "text": "Hello", "about": {"client": "larkspur"}},
    {"id": "g", "type": "task_completed", "thread": "t", "succeeded": True},
]
CLOUDEVENT = {"specversion": "1.0", "type": "stilltrue.asserted", "id": "1", "source": "ads", "time": "2026-01-01"}
DATES = ["2026-06-30T09:12:00.5+02:00", "30 June 2026 9:12 pm CEST", "Tue, 30 Jun 2026 09:12:00 GMT+2", "30.06.2026"]
DATES += ["20260630T091200Z", "1782810720.25", "June 30th, 2026 at 9am", "2026/06/30 09:12", "2026-W27-2"]

_TURNS = [
    {"role": "user", "name": "dana", "content": "Hello", "id": "message-1", "created_at": 1782810720},
    {"role": "assistant", "parts": [{"type": "text", "content": "Hi"}, {"type": "text", "text": {"value": "there"}}]},
]
_MEMORY = {"memory": "Ships on Fridays", "user_id": "fern", "run_id": "r", "created_at": "2026-08-03T08:00:01Z"}
_SPANS = [
    {"gen_ai.conversation.id": "t", "gen_ai.input.messages": json.dumps(_TURNS), "stilltrue.subject": "fern"},
    {
        "session.id": "t",
        "user.id": "fern",
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": "Hello",
        "gen_ai.completion.0.content": "Hi",
    },
    {"ai.prompt.messages": json.dumps(_TURNS), "ai.response.text": "Hi", "ai.telemetry.metadata.sessionId": "t"},
    {"gen_ai.operation.name": "delete_memory", "gen_ai.memory.record.id": "k", "user.id": "fern"},
    {
        "gen_ai.operation.name": "create_memory",
        "gen_ai.memory.store.id": "prefs",
        "gen_ai.memory.records": json.dumps([{"id": "k", "content": "Likes tea", "metadata": {"a": 1}}]),
    },
]


def lines(*values: object) -> bytes:
    return b"".join(json.dumps(value).encode() + b"\n" for value in values)


def traces_as_json() -> list[bytes]:
    def export(attributes: dict[str, str]) -> object:
        pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
        nested = {"kvlistValue": {"values": [{"key": "n", "value": {"intValue": "7"}}]}}
        pairs.append({"key": "gen_ai.output.messages", "value": {"arrayValue": {"values": [nested]}}})
        span = {"traceId": "0a", "spanId": "0b", "endTimeUnixNano": str(1782810720 * 10**9), "attributes": pairs}
        return {"resourceSpans": [{"resource": {}, "scopeSpans": [{"spans": [span | {"status": {"code": 1}}]}]}]}

    body = {"kvlistValue": {"values": [{"key": "content", "value": {"stringValue": "Hello"}}]}}
    logged = {"traceId": "0a", "spanId": "0b", "timeUnixNano": "17", "eventName": "gen_ai.user.message", "body": body}
    return [lines({"resourceLogs": [{"scopeLogs": [{"logRecords": [logged]}]}]}), *map(lines, map(export, _SPANS))]


def traces_as_protobuf() -> list[bytes]:
    def export(attributes: dict[str, str]) -> bytes:
        pairs = [{"key": key, "value": {"string_value": value}} for key, value in attributes.items()]
        span = {"trace_id": b"a", "span_id": b"b", "end_time_unix_nano": 1782810720 * 10**9, "attributes": pairs}
        return TracesData(resource_spans=[{"scope_spans": [{"spans": [span]}]}]).SerializeToString()

    return [export(attributes) for attributes in _SPANS]


def files() -> dict[str, list[bytes]]:
    sheet = b'Notes\nscope;subject;fact;valid from\nclient;fern;"Two\nlines ""here""";30.06.2026\n\norg;us;Plain;\n'
    notes = b"---\na: b\n---\n# Clients\n## Fern\n### 3 May 2026\n- **Tea:** green (2026-01-02)\n  - 2026-01-03: hot\n"
    entity = {"type": "entity", "name": "fern", "entityType": "shop", "observations": ["Opens at 9"]}
    own = {"expiration_date": "2027-01-01", "metadata": {"scope": "org", "many": True}}
    node = {
        "message": {"author": {"role": "user"}, "content": {"content_type": "text", "parts": ["Hi"]}},
        "parent": "r",
    }
    exported = [{"id": "c", "current_node": "n", "mapping": {"n": node, "r": {}}}, {"object": "list", "data": _TURNS}]
    exported.append({"uuid": "c", "chat_messages": [{"uuid": "m", "sender": "human", "text": "Hi"}]})
    graph = {"entities": {"fern": {"observations": [{"text": "Opens at 9", "createdAt": "2026-01-01"}]}}}
    return {
        "jsonl": [lines(*STORY[:3]), lines(CLOUDEVENT | {"data": STORY[0]})],
        "json": [lines(STORY[:2]), json.dumps(STORY[:2], indent=1).encode()],
        "csv": [sheet, b"Type,Scope,Subject,Fact,Date\nrule,org,us,Plain,03/04/2026\n,org,us,Short,13/04/2026\n"],
        "mem0": [lines({"results": [_MEMORY, _MEMORY | own | {"id": "m"}]})],
        "mcp-memory": [
            lines(entity, {"type": "relation", "from": "fern", "to": "ash", "relationType": "buys_from"}),
            lines(graph),
        ],
        "markdown": [notes],
        "chat": [
            lines(_TURNS),
            lines({"id": "c", "about": {"client": "fern"}, "messages": _TURNS}),
            *map(lines, exported),
        ],
        "otlp": traces_as_json(),
    }
