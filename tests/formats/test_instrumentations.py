"""The ways in which instrumentations write a conversation, encoded by OpenTelemetry's own classes."""

import io
import json

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.logs.v1.logs_pb2 import LogsData
from opentelemetry.proto.trace.v1.trace_pb2 import TracesData

from stilltrue.consumers.formats import read

TRACE, NOW = "AQEBAQEBAQEBAQEBAQEBAQ==", "1750000000000000000"
HISTORY = [("user", "Old"), ("assistant", "Noted"), ("user", "New")]


def value(given):
    return {"kvlistValue": {"values": pairs(given)}} if isinstance(given, dict) else {"stringValue": given}


def pairs(attributes):
    return [{"key": key, "value": value(given)} for key, given in attributes.items()]


def span(number, parent, attributes, events=()):
    ids = {"traceId": TRACE, "spanId": f"AAAAAAAAAA{number}=", "parentSpanId": parent and f"AAAAAAAAAA{parent}="}
    listed = [{"name": name, "attributes": pairs(fields)} for name, fields in events]
    return {**ids, "startTimeUnixNano": NOW, "attributes": pairs(attributes), "events": listed}


def traces(*spans):
    return ParseDict({"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}, TracesData()).SerializeToString()


def turns(data):
    found = [one.body for one in read(io.BytesIO(data), "traces.pb", "otlp") if one.body]
    return [one["text"] for one in found], {(one["thread"], one.get("about", {}).get("client")) for one in found}


def flat(prefix):
    return {
        f"{prefix.format(n)}.{name}": one
        for n, said in enumerate(HISTORY)
        for name, one in zip(("role", "content"), said, strict=True)
    }


LISTED = json.dumps([{"role": role, "content": text} for role, text in HISTORY])
EVENTS = [
    *((f"gen_ai.{role}.message", {"content": text}) for role, text in HISTORY),
    ("gen_ai.choice", {"message": {"content": "Fine"}}),
]
WAYS = {
    "conventions": (
        {"gen_ai.input.messages": LISTED, "gen_ai.output.messages": '[{"role": "assistant", "content": "Fine"}]'},
        (),
    ),
    "openinference": (
        flat("llm.input_messages.{}.message")
        | {"llm.output_messages.0.message.contents.0.message_content.text": "Fine"},
        (),
    ),
    "openllmetry": (flat("gen_ai.prompt.{}") | {"gen_ai.completion.0.content": "Fine"}, ()),
    "vercel": ({"ai.prompt.messages": LISTED, "ai.response.text": "Fine"}, ()),
    "span events": ({}, EVENTS),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_thread_and_the_user_come_from_an_ancestor(way):
    root = span("M", None, {"session.id": "call-81", "user.id": "dana"})
    data = traces(span("E", "I", *WAYS[way]), span("I", "M", {}), root)
    assert (
        turns(data) == turns(len(data).to_bytes(4) + data) == (["Old", "Noted", "New", "Fine"], {("call-81", "dana")})
    )


def test_with_only_a_trace_the_resent_history_is_left_out():
    assert turns(traces(span("E", "E", *WAYS["conventions"]))) == (["New", "Fine"], {("trace-" + "01" * 16, None)})


def test_content_in_log_events():
    shared = {"traceId": TRACE, "spanId": "AAAAAAAAAAE=", "timeUnixNano": NOW, "attributes": pairs({"session.id": "s"})}
    records = [shared | {"eventName": name, "body": value(fields)} for name, fields in EVENTS]
    data = ParseDict({"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}, LogsData()).SerializeToString()
    assert turns(data) == (["Old", "Noted", "New", "Fine"], {("s", None)})
