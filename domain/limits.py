"""The bounds on one record, checked before anything else looks at it."""

import math
from collections.abc import Mapping
from typing import Any

import orjson

from stilltrue.domain.errors import BadRecordError

MAX_BYTES = 64 * 1024
MAX_DEPTH = 16
TOO_BIG = f"the record is larger than {MAX_BYTES // 1024} KiB"


def canonical(body: Mapping[str, Any]) -> bytes:
    """The record as JSON with sorted keys. Refuses whatever JSON or a database would not give back unchanged."""
    _check(body, 1)
    try:
        encoded = orjson.dumps(body, option=orjson.OPT_SORT_KEYS | orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z)
    except orjson.JSONEncodeError as error:
        raise BadRecordError(f"the record cannot be written as JSON: {error}") from None
    if len(encoded) > MAX_BYTES:
        raise BadRecordError(TOO_BIG)
    return encoded


def _check(container: Any, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise BadRecordError(f"the record is nested more than {MAX_DEPTH} deep")
    for value in [*container, *container.values()] if isinstance(container, dict) else container:
        if isinstance(value, str):
            if "\0" in value:
                raise BadRecordError("the record holds a NUL character")
        elif isinstance(value, dict | list | tuple):
            _check(value, depth + 1)
        elif isinstance(value, int) and not -(2**63) <= value < 2**64:
            raise BadRecordError("the record holds an integer of more than 64 bits: put it in quotes")
        elif isinstance(value, float) and not math.isfinite(value):
            raise BadRecordError("the record holds NaN or an infinite number")
