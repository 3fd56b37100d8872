"""What other producers put on a topic: their own events, and values framed for a Schema Registry."""

import base64
import io
import json
from collections.abc import Callable
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import fastavro
from confluent_kafka.schema_registry import Schema
from google.protobuf import descriptor_pb2, struct_pb2

from benchmarks.fuzz import samples
from benchmarks.fuzz.inputs import Target
from stilltrue import Settings
from stilltrue.consumers.kafka.messages import Messages
from stilltrue.consumers.kafka.registry import Registry
from stilltrue.consumers.kafka.subscription import Subscription
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import BadRecordError
from stilltrue.infra.kafka import KafkaSettings

_MAPPINGS = [
    {"when": "value.n > `1`", "record": "value.all[].{scope: 'org', subject: who, fact: join(' ', words), time: at}"},
    {"when": "value.text", "record": "{type: 'message', thread: key, text: value.text, about: value.about}"},
    {"when": "value.error", "failure": "{thread: key, tool: value.tool, error: value.error}"},
    {"when": "value.note", "fix": "{thread: key, tool: value.tool, fix: value.note, tenant: value.tenant}"},
]
_EVENTS = [
    {"n": 2, "all": [{"who": "us", "words": ["Ships", "early"], "at": "2026-01-01"}]},
    {"schema": None, "payload": json.dumps({"text": "Hello", "about": {"client": "fern"}})},
    {"tool": "ads", "error": "Quota hit", "note": "Send fewer rows", "tenant": "acme"},
    {"tool": "ads", "error": "Cut at \ud800", "note": "Retry"},
    {"tool": "\ud800", "error": "Failed", "note": "Retry"},
]
_FIELDS: dict[str, Any] = dict.fromkeys(("scope", "subject", "fact"), "string") | {
    "time": ["null", {"type": "long", "logicalType": "timestamp-millis"}],
    "metadata": {"type": "map", "values": ["double", "bytes", {"type": "array", "items": "long"}]},
}
_AVRO = {"type": "record", "name": "Fact", "fields": [{"name": name, "type": its} for name, its in _FIELDS.items()]}


class Mapped(Target):
    """Each line is a message."""

    mappings = Settings.model_validate({"mappings": [one | {"topic": "t"} for one in _MAPPINGS]}).mappings

    def seeds(self) -> list[bytes]:
        return [*map(samples.lines, _EVENTS), b"\0\0\0\0\1" + samples.lines(_EVENTS[0])]

    def __call__(self, data: bytes) -> None:
        place = {"topic": "t", "partition": 0, "offset": 0, "timestamp": 0, "headers": [], "key": b"k"}
        messages = [SimpleNamespace(**place, value=line) for line in data.split(b"\n")]
        self.store(Messages(Subscription(["t"]), KafkaSettings(), self.mappings, self.ledger.show).deliveries(messages))


class _TwoSchemas(Registry):
    """Avro under the id 1, and Protobuf under any other."""

    def _ask(self, call: Callable[..., Any], *given: Any, **named: Any) -> Schema:
        if getattr(call, "args", ()) == (1,):
            return Schema(json.dumps(_AVRO), "AVRO")
        file = descriptor_pb2.FileDescriptorProto.FromString(struct_pb2.DESCRIPTOR.serialized_pb)
        return Schema(base64.b64encode(file.SerializeToString()).decode(), "PROTOBUF")


class Framed(Target):
    """The first byte picks the schema."""

    registry = _TwoSchemas(KafkaSettings(registry_url="http://127.0.0.1"))

    def seeds(self) -> list[bytes]:
        fact, written, struct = {"scope": "org", "subject": "us", "fact": "Plain"}, io.BytesIO(), struct_pb2.Struct()
        fastavro.schemaless_writer(written, _AVRO, fact | {"time": 1782810720000, "metadata": {"a": [1], "b": b"x"}})
        struct.update(fact)
        seeds = [b"\0" + written.getvalue(), b"\1\0" + struct.SerializeToString()]
        assert [self._decoded(seed)["fact"] for seed in seeds] == ["Plain", "Plain"]
        return seeds

    def __call__(self, data: bytes) -> None:
        with suppress(BadRecordError):
            if isinstance(value := self._decoded(data), dict):
                self.store([Delivery(value)])

    def _decoded(self, data: bytes) -> Any:
        return self.registry.decode(bytes([0, 0, 0, 0, 1 + sum(data[:1]) % 2]) + data[1:], 5)
