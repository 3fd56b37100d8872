"""consume --dry-run."""

from operator import itemgetter
from typing import Any

from stilltrue.cli.options import scratch_ledger
from stilltrue.cli.output import listing
from stilltrue.consumers.kafka.messages import Messages
from stilltrue.consumers.kafka.sample import latest_messages
from stilltrue.consumers.kafka.subscription import Subscription
from stilltrue.consumers.pipeline.validation import tenant_of
from stilltrue.domain.parser import record_type
from stilltrue.infra.kafka import KafkaSettings

_SHOWN = ("tenant", "scope", "subject", "attribute", "speaker", "fact")


def preview_topics(
    db: str | None, settings: KafkaSettings, subscription: Subscription, limit: int, as_json: bool
) -> None:
    """What is printed is read back from the ledger, and so has passed the screen."""
    messages = latest_messages(settings, subscription, limit)
    ledger = scratch_ledger(db)
    deliveries = Messages(subscription, settings, ledger.settings.mappings, ledger.show).deliveries(messages)
    with ledger.dry_run():
        lines = []
        for delivery, result in zip(deliveries, ledger.submit(deliveries), strict=True):
            stored = result.id and result.status not in ("rejected", "skipped")
            memory = ledger.get(result.id or "", tenant=tenant_of(delivery)) if stored else None
            line = {"message": delivery.origin, "status": result.status, "reason": result.reason}
            kind = record_type(delivery.body or {}) if stored else None
            lines.append(line | {"type": kind} | {name: getattr(memory, name, None) for name in _SHOWN})
    columns: dict[str, Any] = {name: itemgetter(name) for name in ("message", "status", "type", *_SHOWN, "reason")}
    listing(lines, columns, as_json=as_json, empty="The topics hold no messages.")
