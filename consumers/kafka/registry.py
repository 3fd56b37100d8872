"""Avro and Protobuf values, by the schemas of a Schema Registry."""

import base64
import io
import re
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, TypeAlias, cast

import orjson

from stilltrue.domain.errors import BadRecordError, StilltrueError, UnavailableError
from stilltrue.infra.kafka import KafkaSettings

try:
    import fastavro
    from confluent_kafka.schema_registry import Schema, SchemaRegistryClient, SchemaRegistryError
    from confluent_kafka.schema_registry.serde import SchemaId
    from google.protobuf import descriptor_pb2, descriptor_pool, json_format, message_factory
except ImportError:
    raise StilltrueError("a Schema Registry needs the `registry` extra: pip install '.[registry]'") from None

Read: TypeAlias = Callable[[bytes], Any]
"""From a framed value to its fields."""


class Registry:
    """A registry that is down raises `UnavailableError`, so that the message is read again and never rejected."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._url = settings.registry_url
        options: dict[str, Any] = {"url": self._url, "timeout": settings.timeout, "max.retries": 0}
        if settings.registry_login:
            options["basic.auth.user.info"] = settings.registry_login.get_secret_value()
        if settings.ssl_cafile:
            options["ssl.ca.location"] = str(settings.ssl_cafile)
        try:
            self._client = SchemaRegistryClient(options)
        except (ValueError, OSError):
            raise StilltrueError("check kafka.registry_login, which is user:password, and kafka.ssl_cafile") from None
        self._readers: dict[bytes, Read] = {}

    def decode(self, framed: bytes, prefix: int) -> Any:
        """The value as JSON would have it. Its first `prefix` bytes name the schema."""
        if (name := framed[:prefix]) not in self._readers:
            self._readers[name] = self._reader(name)
        try:
            return orjson.loads(orjson.dumps(self._readers[name](framed), default=_plain, option=orjson.OPT_NAIVE_UTC))
        except Exception:  # each library has errors of its own, which may quote the payload
            raise BadRecordError("the message does not fit the schema that it names") from None

    def _reader(self, name: bytes) -> Read:
        schema_id = SchemaId("AVRO")
        schema_id.from_bytes(io.BytesIO(name))
        by_id = partial(self._client.get_schema_by_guid, str(schema_id.guid)) if schema_id.guid else None
        # A text would need a compiler. The registry gives Protobuf as a descriptor, and the others as they are.
        schema = self._ask(by_id or partial(self._client.get_schema, schema_id.id or 0), fmt="serialized")
        try:
            if schema.schema_type == "PROTOBUF":
                return partial(
                    _from_protobuf, self._proto_file(schema, "message.proto", descriptor_pool.DescriptorPool())
                )
            if schema.schema_type == "JSON":
                return lambda framed: orjson.loads(framed[len(name) :])
            parsed = self._avro_schema(schema, {})
            return lambda framed: fastavro.schemaless_reader(io.BytesIO(framed[len(name) :]), parsed)
        except StilltrueError:
            raise
        except Exception:
            raise BadRecordError(f"schema {schema_id.id or schema_id.guid} of the registry cannot be used") from None

    def _avro_schema(self, schema: Schema, named: dict[str, Any]) -> Any:
        for reference in schema.references or ():
            if reference.name not in named:
                self._avro_schema(self._referred(reference), named)
        return fastavro.parse_schema(orjson.loads(schema.schema_str or ""), named)

    def _proto_file(self, schema: Schema, name: str, pool: Any) -> Any:
        file = descriptor_pb2.FileDescriptorProto.FromString(base64.b64decode(schema.schema_str or "", validate=True))
        file.name, references = name, {reference.name: reference for reference in schema.references or ()}
        for needed in file.dependency:
            if needed in references and not needed.startswith(_KNOWN):
                self._proto_file(self._referred(references[needed]), needed, pool)
            else:
                _add_known(needed, pool)
        return pool.AddSerializedFile(file.SerializeToString())

    def _referred(self, reference: Any) -> Schema:
        found = self._ask(
            self._client.get_version, reference.subject, reference.version, deleted=True, fmt="serialized"
        )
        return cast("Schema", found.schema)

    def _ask(self, call: Callable[..., Any], *given: Any, **named: Any) -> Any:
        try:
            return call(*given, **named)
        except SchemaRegistryError as error:
            if error.error_code in _UNKNOWN_SCHEMA:
                raise BadRecordError(f"the registry at {self._url} has no such schema as the message names") from None
            passing = error.http_status_code >= 500 or error.http_status_code in (408, 429)
            failure = UnavailableError if passing else StilltrueError
            raise failure(f"the registry at {self._url} answered HTTP {error.http_status_code}") from None
        except Exception as error:
            raise UnavailableError(f"cannot reach the registry at {self._url}: {type(error).__name__}") from None


_UNKNOWN_SCHEMA = (40401, 40402, 40403)
_KNOWN = ("google/protobuf/", "google/type/", "confluent/")


def _add_known(name: str, pool: Any) -> None:
    """The registry does not store the files that every client has."""
    if not name.startswith(_KNOWN) or not re.fullmatch(r"[a-z_/]+\.proto", name):
        raise LookupError(name)
    module = name.removesuffix(".proto").replace("/", ".") + "_pb2"
    if name.startswith("confluent/"):
        module = f"confluent_kafka.schema_registry.{module.replace('.type.', '.types.')}"
    file = import_module(module).DESCRIPTOR
    for needed in file.dependencies:
        _add_known(needed.name, pool)
    pool.AddSerializedFile(file.serialized_pb)


def _from_protobuf(file: Any, framed: bytes) -> Any:
    schema_id = SchemaId("PROTOBUF")
    payload = schema_id.from_bytes(io.BytesIO(framed)).read()
    first, *nested = schema_id.message_indexes or [0]
    descriptor = list(file.message_types_by_name.values())[first]
    for index in nested:
        descriptor = descriptor.nested_types[index]
    message = message_factory.GetMessageClass(descriptor).FromString(payload)
    return json_format.MessageToDict(
        message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True, descriptor_pool=file.pool
    )


def _plain(value: object) -> str:
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
