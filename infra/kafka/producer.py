"""A producer that neither loses nor reorders what it is given."""

from typing import Any

from kafka import KafkaProducer

from stilltrue.infra.kafka import KafkaSettings, connect


def open_producer(settings: KafkaSettings) -> Any:
    return connect(
        KafkaProducer,
        settings,
        acks="all",
        enable_idempotence=True,
        max_block_ms=int(settings.timeout * 1000),
        delivery_timeout_ms=int(settings.timeout * 3000),
        batch_size=128 * 1024,
        metrics_enabled=False,
    )
