"""Topics as platforms already have them. The framed bytes come from Confluent's own serializers."""

import asyncio
import json
import re
import tomllib
from contextlib import nullcontext
from datetime import UTC, datetime

import pytest
from confluent_kafka.schema_registry import SchemaRegistryClient, header_schema_id_serializer
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.schema_registry.json_schema import JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufSerializer
from confluent_kafka.serialization import MessageField, SerializationContext
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, timestamp_pb2

from stilltrue import AsyncPublisher, Settings, StilltrueError
from stilltrue.infra.kafka import KafkaSettings
from tests.generated import DOCS
from tests.kafka.running import consuming, drain, stored
from tests.kafka.services import Schemas, serving, tokens
from tests.kafka.topic import eventually, record
from tests.replay.ledgers import run, run_json

WHEN = datetime(2025, 3, 1, tzinfo=UTC)
FIELDS = [{"name": name, "type": ["null", "string"], "default": None} for name in (*record(1), "source")]
AVRO = {
    "type": "record",
    "name": "Fact",
    "fields": [*FIELDS, {"name": "time", "type": {"type": "long", "logicalType": "timestamp-millis"}}],
}


def protobuf_class():
    """Nested in the second message of its file, with an import of its own and a well-known one."""
    pool, text, message = descriptor_pool.DescriptorPool(), 9, 11
    pool.AddSerializedFile(timestamp_pb2.DESCRIPTOR.serialized_pb)
    shared = descriptor_pb2.FileDescriptorProto(name="shared.proto", syntax="proto3")
    shared.message_type.add(name="Trace").field.add(name="run_id", number=1, type=text)
    file = descriptor_pb2.FileDescriptorProto(name="fact.proto", syntax="proto3")
    file.dependency.extend(["google/protobuf/timestamp.proto", "shared.proto"])
    file.message_type.add(name="Other")
    fields = file.message_type.add(name="Outer").nested_type.add(name="Fact").field
    for number, name in enumerate((*record(1), "source"), 1):
        fields.add(name=name, number=number, type=text)
    fields.add(name="time", number=10, type=message, type_name=".google.protobuf.Timestamp")
    fields.add(name="metadata", number=11, type=message, type_name=".Trace")
    for one in (shared, file):
        pool.Add(one)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Outer.Fact"))


@pytest.fixture
def schemas():
    with serving(found := Schemas()) as url:
        found.url = url
        yield found


def framed(schemas, form, number, headers=None):
    client = SchemaRegistryClient({"url": schemas.url})
    options = {"subject.name.strategy.type": "TOPIC"} | (
        {} if headers is None else {"schema.id.serializer": header_schema_id_serializer}
    )
    context = SerializationContext(form, MessageField.VALUE, headers)
    if form == "avro":
        return AvroSerializer(client, json.dumps(AVRO), conf=options)(record(number, time=WHEN), context)
    if form == "json":
        return JSONSerializer('{"title": "Fact"}', client, conf=options)(record(number, time="2025-03-01"), context)
    fact = protobuf_class()
    return ProtobufSerializer(fact, client, conf=options)(
        fact(**record(number), time=WHEN, metadata={"run_id": "r"}), context
    )


@pytest.mark.parametrize("form", ["avro", "json", "protobuf"])
def test_framed_records_are_read_by_id_or_by_header(ledger, settings, topic, schemas, form):
    value, headers = framed(schemas, form, 1), []
    topic.send([value, value[:-3], b"\0\0\0\0\x63\x02"])
    topic.send([framed(schemas, form, 2, headers)], headers)
    results = drain(ledger, settings.model_copy(update={"registry_url": schemas.url}), topic)
    assert [result.status for result in results] == ["applied", "rejected", "rejected", "applied"]
    assert [(m.fact, m.valid_from) for m in ledger.show()] == [("Has 1 seats", WHEN), ("Has 2 seats", WHEN)]
    assert ("no such schema" in results[2].reason, "seats" in results[1].reason) == (True, False)


def test_a_registry_that_is_down_is_waited_for(ledger, settings, topic, schemas):
    topic.send([framed(schemas, "avro", 1)])
    schemas.down = True
    with consuming(ledger, settings.model_copy(update={"registry_url": schemas.url}), topic):
        eventually(lambda: schemas.refused > 1)
        schemas.down = False
        eventually(lambda: stored(ledger) == ["s1"])
    assert list(ledger.rejects()) == []


def test_what_needs_no_registry_and_reading_again_with_one(ledger, topic, schemas, monkeypatch):
    wrapped = [{"schema": {"type": "struct"}, "payload": record(2)}, {"schema": None, "payload": json.dumps(record(3))}]
    topic.send(
        [framed(schemas, "json", 1), *wrapped, json.dumps(json.dumps(record(4))).encode(), framed(schemas, "avro", 5)]
    )
    command = (
        "consume",
        "--topic",
        topic.name,
        "--bootstrap",
        topic.bootstrap,
        "--until-idle",
        "--db",
        ledger.location,
    )
    assert "kafka.registry_url" in run_json(*command, exit=1)[-1]["reason"]
    monkeypatch.setenv("STILLTRUE_KAFKA__REGISTRY_URL", schemas.url)
    assert [one["status"] for one in run_json(*command, "--from-start", topic.name)] == ["duplicate"] * 4 + ["applied"]


def recipe():
    """The mappings that the manual shows."""
    return re.search(r"```toml\n(\[\[mappings.*?)```", (DOCS / "mappings.md").read_text(), re.DOTALL)[1]


def test_the_manual_s_mappings(ledger, settings, new_topic, tmp_path, monkeypatch):
    topic, said = new_topic(prefix="support"), {"event": "chat", "ticket": 81, "from": "dana", "customer": "birch"}
    call = {"event": "tool", "ticket": 81, "tool": "google_ads"}
    topic.send(
        [said | {"body": "Our refund window is 45 days. My password is hunter2hunter2"}], [("X-Tenant", b"acme")]
    )
    topic.send(
        [
            {"event": "ping"},
            call | {"ok": True, "note": "Nothing was wrong"},
            call | {"error": "Quota hit in req-8812345"},
        ]
    )
    mappings = Settings.model_validate(tomllib.loads(recipe())).mappings
    (tmp_path / "stilltrue.toml").write_text(recipe())
    monkeypatch.chdir(tmp_path)
    shown = run("consume", "--topic", topic.name, "--bootstrap", topic.bootstrap, "--dry-run").output
    assert ("episode" in shown, "45 days" in shown, "hunter2" in shown, (tmp_path / "stilltrue.db").exists()) == (
        True,
        True,
        False,
        False,
    )
    assert [r.status for r in drain(ledger, settings, topic, mappings=mappings)] == [
        "applied",
        "skipped",
        "skipped",
        "applied",
    ]
    fixes = [call | {"ok": True, "note": note} for note in ("send 50 rows at a time", "it simply worked")]
    topic.send([*fixes, b"{broken"])
    topic.send([{"event": "closed", "ticket": 81}], [("X-Tenant", b"acme")])
    drain(ledger, settings, topic, mappings=mappings)
    ledger.consolidate()
    [lesson] = ledger.show(scope="connection")
    assert lesson.fact == 'When google_ads fails with "Quota hit in req-8812345": send 50 rows at a time'
    assert ["45 days" in memory.fact for memory in ledger.show(tenant="acme", subject="birch")] == [True]


@pytest.mark.parametrize("mapping", [{"record": "length(value.n)"}, {"record": "value.n"}, {"failure": "{tool: 'x'}"}])
def test_a_mapping_that_fails_rejects_the_message_and_quotes_nothing(ledger, settings, topic, mapping):
    topic.send([{"n": 44114411}])
    [result] = drain(ledger, settings, topic, mappings=Settings(mappings=[{"topic": "*", **mapping}]).mappings)
    assert (result.status, "mapping failed" in result.reason, "4411" in result.reason) == ("rejected", True, False)


@pytest.mark.parametrize(
    ("secret", "scope", "refusal"),
    [("right", "kafka", None), ("wrong", "kafka", "HTTP 401"), ("right", "mail", "refused")],
)
def test_an_oauth_login(ledger, broker, topic, secret, scope, refusal):
    topic.send([record(1)])
    with serving(tokens) as url:
        login = {
            "sasl_mechanism": "OAUTHBEARER",
            "sasl_username": "agent",
            "sasl_password": secret,
            "oauth_url": url,
            "oauth_scope": scope,
        }
        settings = KafkaSettings(
            bootstrap=broker.address("SASL_PLAINTEXT"), security_protocol="SASL_PLAINTEXT", **login
        )
        with pytest.raises(StilltrueError, match=refusal) if refusal else nullcontext():
            drain(ledger, settings, topic)
    assert stored(ledger) == ([] if refusal else ["s1"])


def test_an_msk_login_is_offered_to_the_broker(ledger, broker, topic, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "made-up")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-1")
    tls = {"security_protocol": "SASL_SSL", "ssl_cafile": broker.certificate_file}
    with pytest.raises(StilltrueError, match="refused the AWS_MSK_IAM login"):
        drain(ledger, KafkaSettings(bootstrap=broker.address("SASL_SSL"), sasl_mechanism="AWS_MSK_IAM", **tls), topic)


def test_the_async_publisher(ledger, settings, topic):
    async def publish():
        async with AsyncPublisher(topic.bootstrap, topic.name) as publisher:
            return await asyncio.gather(publisher.remember(**record(1)), publisher.publish([record(2)]))

    asyncio.run(publish())
    drain(ledger, settings, topic)
    assert stored(ledger) == ["s1", "s2"]
