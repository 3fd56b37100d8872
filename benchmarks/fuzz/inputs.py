"""What agents and files send. A target raises if the code under it breaks a promise."""

import io
import json
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from types import SimpleNamespace

from benchmarks import guard
from benchmarks.fuzz import samples
from stilltrue import Ledger
from stilltrue.consumers.formats import FORMATS, read
from stilltrue.consumers.formats.otlp import deliveries_from_otlp
from stilltrue.consumers.kafka.messages import Messages
from stilltrue.consumers.kafka.outgoing import prepare
from stilltrue.consumers.kafka.subscription import Subscription
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.validation import admit
from stilltrue.domain.dates import parse_time
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.instants import instant
from stilltrue.domain.screen import Screen
from stilltrue.infra.kafka import KafkaSettings


class Target:
    def __init__(self, ledger: Ledger) -> None:
        """`ledger` is empty, and the target's own."""
        self.ledger = ledger

    def seeds(self) -> list[bytes]:
        raise NotImplementedError

    def __call__(self, data: bytes) -> None:
        raise NotImplementedError

    def store(self, deliveries: Iterable[Delivery]) -> None:
        """No delivery fails its batch, and what is stored can be read and replayed. The model is left out."""
        parts, batch = self.ledger.parts, list(deliveries)
        with parts.writer.dry_run():
            assert len(parts.ingest.store([admit(one, parts.screen) for one in batch])) == len(batch)
            for tenant in {event.tenant for page in parts.log.pages() for event in page}:
                self.ledger.history(tenant=tenant)


class Files(Target):
    """The first line's length picks the format, and whether options give defaults."""

    def seeds(self) -> list[bytes]:
        return [
            b"#" * number + b"\n" + sample
            for number, format in enumerate([*FORMATS, "csv", "json"])
            for sample in samples.files()[format]
        ]

    def __call__(self, data: bytes) -> None:
        choice, _, content = data.partition(b"\n")
        format = FORMATS[len(choice)] if len(choice) < len(FORMATS) else None
        deliveries: list[Delivery] = []
        with suppress(StilltrueError):
            deliveries += read(io.BytesIO(content), "file", format, subject="given" if len(content) % 2 else None)
        self.store(deliveries)


class Records(Target):
    """Each line is a Kafka message. `ce_` headers go before a tab."""

    def seeds(self) -> list[bytes]:
        story, event = samples.STORY, samples.CLOUDEVENT
        binary = b"ce_specversion=1.0,ce_type=stilltrue.asserted,ce_id=1,ce_source=ads\t" + samples.lines(story[0])
        wrapped = [event | {"data": story[1]}, event | {"data": json.dumps(story[0])}, event | {"data_base64": "e30="}]
        return [samples.lines(*story[:5]), binary, *map(samples.lines, [*story, *wrapped])]

    def __call__(self, data: bytes) -> None:
        deliveries = []
        for line in filter(None, data.split(b"\n")):
            head, _, value = line.rpartition(b"\t")
            pairs = (pair.partition(b"=") for pair in head.split(b","))
            headers = [(name.decode(errors="replace"), text) for name, _, text in pairs]
            message = SimpleNamespace(topic="t", partition=0, offset=0, timestamp=0, headers=headers, value=value)
            deliveries += Messages(Subscription(["t"]), KafkaSettings(), (), lambda **_: []).deliveries([message])
        for delivery in deliveries:
            prepare(delivery, self.ledger.parts.screen)
        self.store(deliveries)


class Traces(Target):
    def seeds(self) -> list[bytes]:
        return [*samples.traces_as_json(), *samples.traces_as_protobuf()]

    def __call__(self, data: bytes) -> None:
        deliveries = deliveries_from_otlp(data, "traces")
        assert deliveries
        self.store(deliveries)


class Dates(Target):
    def seeds(self) -> list[bytes]:
        return [text.encode() for text in samples.DATES]

    def __call__(self, data: bytes) -> None:
        text = data.decode(errors="ignore")
        try:
            moment = parse_time(text)
        except ValueError as error:
            assert "; write it as" in str(error)
            return
        assert moment.tzinfo is UTC and datetime.fromisoformat(instant(moment)) == moment == parse_time(instant(moment))


class Screening(Target):
    """A record as JSON, or else a fact."""

    screen = Screen()

    def seeds(self) -> list[bytes]:
        records = [record for _, record, _ in guard.examples(guard.DATA / "guard_tuning.jsonl", 1)]
        return [*(record["fact"].encode() for record in records[::4]), *map(samples.lines, records[1::20])]

    def __call__(self, data: bytes) -> None:
        fields = {"fact": data.decode(errors="ignore")}
        with suppress(ValueError, TypeError, RecursionError):
            fields = {**json.loads(data)}
        self.screen.doubt(fields)
        redacted = self.screen.redact(fields)
        assert self.screen.secret(redacted) is None, "a secret outlives redaction"
        assert self.screen.secret(fields) or json.dumps(redacted) == json.dumps(fields), "harmless text was redacted"
