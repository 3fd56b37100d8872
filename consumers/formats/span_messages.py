"""The messages of a span, in each of the ways that instrumentations write them."""

import re
from typing import Any

from stilltrue.consumers.formats.conversations import Messages
from stilltrue.consumers.formats.cursor import to_bytes
from stilltrue.consumers.formats.json_record import load_json
from stilltrue.consumers.formats.spans import Span
from stilltrue.domain.errors import BadRecordError

# OpenInference, and OpenLLMetry before the GenAI conventions: an attribute for each field of each message.
_FLAT = re.compile(
    r"(?:llm\.(?P<side>input|output)_messages\.(?P<number>\d{1,6})\.message|gen_ai\.(?P<old>prompt|completion)\.(?P<n>\d{1,6}))"
    r"\.(?:(?P<field>role|content|name)|contents\.(?P<part>\d{1,6})\.message_content\.text)"
)


class UnusableError(Exception):
    """The span lacks something. It is skipped, with this reason."""


def sent_and_answered(span: Span) -> tuple[Messages, Messages]:
    """What the model was sent, and what it answered."""
    for read in (_conventional, _flat, _from_events, _vercel):
        if any(found := read(span)):
            return found
    return [], []


def objects(span: Span, attribute: str) -> list[dict[str, Any]]:
    """A list attribute, which may be structured or a JSON string."""
    value = _structured(span.attributes.get(attribute) or [], attribute)
    if not isinstance(value, list) or not all(isinstance(each, dict) for each in value):
        raise UnusableError(f"{attribute} is not a list of objects")
    return value


def _structured(value: Any, name: str) -> Any:
    try:
        return load_json(to_bytes(value)) if isinstance(value, str) else value
    except (BadRecordError, UnicodeError):
        raise UnusableError(f"{name} is not valid JSON; an attribute length limit may have cut it") from None


def _conventional(span: Span) -> tuple[Messages, Messages]:
    return objects(span, "gen_ai.input.messages"), objects(span, "gen_ai.output.messages")


def _flat(span: Span) -> tuple[Messages, Messages]:
    found: dict[tuple[bool, int], dict[str, Any]] = {}
    for key, value in span.attributes.items():
        if name := _FLAT.fullmatch(key):
            is_answer = name["side"] == "output" or name["old"] == "completion"
            message = found.setdefault(
                (is_answer, int(name["number"] or name["n"])), {"role": "assistant"} if is_answer else {}
            )
            if name["field"]:
                message[name["field"]] = value
            else:
                message.setdefault("parts", []).append(value)
    sent, answered = ([found[key] for key in sorted(found) if key[0] == side] for side in (False, True))
    return sent, answered


def _from_events(span: Span) -> tuple[Messages, Messages]:
    sent, answered = [], []
    for name, fields in span.events:
        if name == "gen_ai.choice":
            message = fields.get("message") or {"content": fields.get("message.content")}
            answered.append({"role": "assistant", **(message if isinstance(message, dict) else {"content": message})})
        elif name.endswith(".message"):
            sent.append({"role": name.split(".")[1], "content": fields.get("content")})
    return sent, answered


def _vercel(span: Span) -> tuple[Messages, Messages]:
    sent, text = objects(span, "ai.prompt.messages"), span.attributes.get("ai.response.text")
    return sent, [{"role": "assistant", "content": text}] if sent and text else []
