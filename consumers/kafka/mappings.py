"""A team's own events, to records."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from stilltrue.consumers.kafka.lessons import Lessons
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import BadRecordError
from stilltrue.infra.settings.mappings import TopicMapping

MAX_RECORDS = 1000


def mapped(mappings: Sequence[TopicMapping], message: dict[str, Any], origin: str, lessons: Lessons) -> list[Delivery]:
    """At least one delivery. Every mapping whose `when` holds is applied."""
    try:
        deliveries = list(islice(_apply(mappings, message, origin, lessons), MAX_RECORDS + 1))
    except JMESPathError as error:  # its text quotes the message
        function = getattr(error, "function_name", None)
        cause = f"`{function}` was given a value of the wrong type" if function else type(error).__name__
        return [Delivery(origin=origin, problem=f"the topic's mapping failed: {cause}")]
    except (BadRecordError, TypeError) as error:
        cause = str(error) if isinstance(error, BadRecordError) else "it compares values of different types"
        return [Delivery(origin=origin, problem=f"the topic's mapping failed: {cause}")]
    if len(deliveries) > MAX_RECORDS:
        return [Delivery(origin=origin, problem=f"the topic's mapping makes more than {MAX_RECORDS:,} records of it")]
    return deliveries or [Delivery(origin=origin, skip="no mapping of the topic makes a record of it")]


def _apply(
    mappings: Sequence[TopicMapping], message: dict[str, Any], origin: str, lessons: Lessons
) -> Iterator[Delivery]:
    for mapping in mappings:
        # As in JMESPath itself, zero is true.
        if mapping.when and ((holds := jmespath.search(mapping.when, message)) is False or holds in (None, "", [], {})):
            continue
        made = jmespath.search(mapping.record or mapping.failure or mapping.fix or "", message)
        for fields in made if isinstance(made, list) else [] if made is None else [made]:
            if not isinstance(fields, dict):
                raise BadRecordError("it has to give an object, or a list of them")
            if mapping.record:
                yield Delivery(fields, origin)
            else:
                yield from (lessons.failed if mapping.failure else lessons.fixed)(fields, origin)
