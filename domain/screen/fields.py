"""Walk a raw record: every name and value in it, each value with the words that say what it is."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

_CONTAINERS = (dict, list, tuple, set, frozenset, Mapping)
_WORD_BREAK = re.compile(r"[_.\-\s]+|(?<=[a-z])(?=[A-Z])")
# Keys that say nothing by themselves, so that the key above them, or a "name" beside them, is the caption.
_VAGUE = frozenset({"value", "values", "val", "number", "no", "num", "current", "old", "new", "previous", "amount"})
_VAGUE |= {"text", "plain", "plaintext", "raw", "prod", "production", "staging", "live", "test", "primary", "default"}
_NAMING = ("name", "key", "Name", "Key", "label", "field")
_LONGEST_CAPTION = 80
_PLAIN_NAMES = frozenset({"type", "id", "time", "agent", "scope", "subject", "attribute", "fact", "source"})


class Leaf(NamedTuple):
    field: str
    caption: str
    text: str
    is_name: bool = False


def text_of(value: object) -> str:
    if isinstance(value, str):
        return value
    if value is None or isinstance(value, bool):
        return ""
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and value.bit_length() > 1024:  # no secret is this long, and str() may refuse it
        return ""
    return str(value)


def named(fields: Mapping[str, Any], name: str) -> str:
    """The text of a top-level field, however its name is cased."""
    if isinstance(value := fields.get(name), str):
        return value
    for key, value in fields.items():
        if isinstance(value, str) and key not in _PLAIN_NAMES and str(key).strip().lower() == name:
            return value
    return ""


def joined(fields: Mapping[str, Any]) -> str:
    """Every name and value in one text, for the cues."""
    try:
        return "\n".join([*fields, *fields.values()])
    except TypeError:
        pass
    texts: list[str] = []
    seen = set()
    pending: list[Any] = [*fields, *fields.values()]
    for value in pending:
        if type(value) is str:
            texts.append(value)
        elif value is None or not _is_container(value):
            texts.append(text_of(value))
        elif id(value) not in seen:
            seen.add(id(value))
            pending += value
            if isinstance(value, Mapping):
                pending += value.values()
    return "\n".join(texts)


def leaves(fields: Mapping[str, Any]) -> list[Leaf]:
    found: list[Leaf] = []

    def collect(leaf: Leaf) -> str:
        found.append(leaf)
        return leaf.text

    rewritten(fields, collect)
    return found


def rewritten(fields: Mapping[str, Any], rewrite: Callable[[Leaf], str]) -> dict[str, Any]:
    """A copy with `rewrite` applied to each name and value. It does not recurse, so no depth breaks it."""
    record: dict[str, Any] = {}
    copies: dict[tuple[int, str], Any] = {}
    pending: list[tuple[Any, Any, str | None, str]] = [(fields, record, None, "")]

    def copied(value: Any, field: str, caption: str) -> Any:
        if not _is_container(value):
            text = text_of(value)
            changed = rewrite(Leaf(field, caption, text)) if text else text
            return value if changed == text else changed
        place = (id(value), caption)
        if place not in copies:
            copies[place] = {} if isinstance(value, Mapping) else []
            pending.append((value, copies[place], field, caption))
        return copies[place]

    for source, copy, field, caption in pending:
        if not isinstance(source, Mapping):
            copy.extend(copied(item, field or "", caption) for item in source)
            continue
        for number, (key, inner) in enumerate(_captions(source, caption, top=field is None)):
            text = text_of(key)
            within = text if field is None else field
            name = rewrite(Leaf(within, "", text, is_name=True))
            if name != text and (name in copy or name in source):
                name = f"{name} ({number})"
            copy[key if name == text else name] = copied(source[key], within, inner)
    return record


def _is_container(value: object) -> bool:
    return isinstance(value, _CONTAINERS)


def _captions(source: Mapping[Any, Any], above: str, *, top: bool) -> Iterator[tuple[Any, str]]:
    attribute = named(source, "attribute") if top else ""
    beside = next((source[key] for key in _NAMING if isinstance(source.get(key), str)), "")
    for key in source:
        caption = _words(text_of(key))
        if top and caption in ("fact", "text"):
            caption = _words(attribute)
        elif caption in _VAGUE:
            caption = _words(f"{above} {beside[-_LONGEST_CAPTION:]} {'number' * (caption in ('number', 'no', 'num'))}")
        yield key, caption


def _words(name: str) -> str:
    return _WORD_BREAK.sub(" ", name[-_LONGEST_CAPTION:]).strip().lower()
