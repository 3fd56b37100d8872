"""A namespace as a subject, a key as an attribute, and a value as a fact."""

import json
import re
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any, TypeAlias

from stilltrue.domain.errors import BadRecordError
from stilltrue.domain.names import exact, folded
from stilltrue.domain.records import MAX_NAME

Namespace: TypeAlias = tuple[str, ...]

STEM = MAX_NAME - 17
"""How much of a long name is kept, to leave room for a mark."""

_MARKED = re.compile(r"~[0-9a-f]{16}\Z")


def subject_of(namespace: Namespace) -> str:
    """The labels joined by full stops, which no label may hold. Two namespaces never share a subject."""
    whole = joined(namespace)
    return whole if len(whole) <= STEM else _marked(whole[:STEM], whole)


def joined(namespace: Namespace) -> str:
    return ".".join(map(_label, namespace))


def attribute_of(key: str) -> str:
    """For people to read. Keys that look alike here are still told apart, by their slots."""
    name = exact(key)[:STEM]
    return name if folded(name) else "item"


def fact_of(value: object) -> str:
    """The standard library's JSON, which keeps the order of keys and integers of any size."""
    if not isinstance(value, Mapping):
        raise BadRecordError(f"a value must be a mapping, not {type(value).__name__}")
    try:
        return json.dumps(_plain(value), ensure_ascii=False)
    except RecursionError:
        raise BadRecordError("the value holds itself, or is nested too deeply") from None


def value_of(fact: str) -> dict[str, Any]:
    """A person may have corrected the item into a sentence."""
    try:
        value = json.loads(fact)
    except (ValueError, RecursionError):
        value = None
    return value if isinstance(value, dict) else {"text": fact}


def _plain(value: object) -> object:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [_plain(one) for one in value]
    if not isinstance(value, Mapping):
        raise BadRecordError(f"a value may hold only what JSON can, and this one holds a {type(value).__name__}")
    if not all(isinstance(name, str) for name in value):
        raise BadRecordError("the keys inside a value must be strings, or they would not come back as they were put")
    return {name: _plain(one) for name, one in value.items()}


def _label(label: str) -> str:
    """The ledger trims and normalises a subject, so a label that this would change is marked with its hash."""
    stored = exact(label.encode(errors="replace").decode())
    return label if stored == label and not _MARKED.search(label) else _marked(stored, label)


def _marked(shown: str, whole: str) -> str:
    return f"{shown}~{blake2b(whole.encode(errors='surrogatepass'), digest_size=8).hexdigest()}"
