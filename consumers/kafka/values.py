"""A message's key or value as data, out of whatever its producer wrapped it in."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from stilltrue.consumers.formats.json_record import load_json
from stilltrue.domain.errors import BadRecordError
from stilltrue.infra.kafka import KafkaSettings

if TYPE_CHECKING:
    from stilltrue.consumers.kafka.registry import Registry

_PREFIXES = {b"\0": 5, b"\1": 17}
"""By its first byte, the length of the frame that names a schema: by an id, or by a GUID."""
_NO_REGISTRY = (
    "the message is framed for a Schema Registry, and is not JSON: set `kafka.registry_url`, "
    "and read the topic again with `consume --from-start`"
)


class Values:
    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings

    def read(self, data: bytes, schema_header: bytes | None = None) -> Any:
        """Raises `BadRecordError`, which does not quote it."""
        framed = (schema_header or b"") + data
        prefix = _PREFIXES.get(framed[:1], 0)
        value = self._unframed(framed, prefix) if 0 < prefix < len(framed) else load_json(data)
        if isinstance(value, dict) and value.keys() == {"schema", "payload"}:  # Kafka Connect's envelope
            value = value["payload"]
        return (
            load_json(value.encode(errors="replace")) if isinstance(value, str) and value.lstrip()[:1] == "{" else value
        )

    def data_or_text(self, data: bytes | None, schema_header: bytes | None) -> Any:
        if data and (schema_header or data[:1] in _PREFIXES or data.lstrip()[:1] in (b"{", b"[", b'"')):
            return self.read(data, schema_header)
        return None if data is None else data.decode(errors="replace")

    def _unframed(self, framed: bytes, prefix: int) -> Any:
        if framed[prefix:].lstrip()[:1] in (b"{", b'"'):
            with suppress(BadRecordError):
                return load_json(framed[prefix:])
        if not self._settings.registry_url:
            raise BadRecordError(_NO_REGISTRY)
        return self._registry.decode(framed, prefix)

    @cached_property
    def _registry(self) -> "Registry":
        from stilltrue.consumers.kafka.registry import Registry

        return Registry(self._settings)
