"""A CloudEvent in binary mode, whose attributes travel as the headers of a Kafka message or an HTTP request."""

from collections.abc import Mapping

from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.parser import TYPE_PREFIX


def binary_event(attributes: Mapping[str, str], data: Delivery) -> Delivery:
    """The event in its structured form. `data` is what its body was read as."""
    if data.body is not None:
        return Delivery({**attributes, "data": data.body}, data.origin)
    # Somebody else's event may carry Avro, an image or nothing, and is none the worse for it.
    foreign = "type" in attributes and not attributes["type"].strip().lower().startswith(TYPE_PREFIX)
    return Delivery(origin=data.origin, skip="the CloudEvent is of another application's type") if foreign else data
