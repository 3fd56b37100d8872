"""One JSON text as one delivery."""

import codecs
import json
import re
from typing import Any

import orjson

from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import BadRecordError
from stilltrue.domain.limits import MAX_BYTES, MAX_DEPTH, TOO_BIG

NOT_UTF8 = "the record is not UTF-8 text; save or send it as UTF-8, or name a file's --encoding"
_TOO_DEEP = f"the record is nested more than {MAX_DEPTH} deep"
_KINDS = {list: "an array", str: "a string", bool: "true or false", type(None): "null"}
_SURROGATE = re.compile(rb"\\u[dD][89a-fA-F][0-9a-fA-F]{2}")
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"000000000")


def delivery_from_json(data: bytes, origin: str) -> Delivery:
    """The object in `data`, or a delivery whose problem names the cause without quoting the payload."""
    if len(data) > MAX_BYTES:
        return Delivery(origin=origin, problem=TOO_BIG)
    try:
        return Delivery(as_object(load_json(data)), origin)
    except BadRecordError as error:
        return Delivery(origin=origin, problem=str(error))


def as_object(value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadRecordError(f"expected a JSON object, found {_KINDS.get(type(value), 'a number')}")
    return value


def load_json(data: bytes) -> Any:
    """Strict JSON of any size. A huge integer and half of a surrogate pair come back, to spoil only their record."""
    data = data.removeprefix(codecs.BOM_UTF8)
    halved = b"\\u" in data and _SURROGATE.search(data)
    try:
        value = orjson.loads(_SURROGATE.sub(rb"\\ufffd", data) if halved else data)
        if data.count(b"[") + data.count(b"{") > 250:
            orjson.dumps(value)  # it reads deeper than Python can recurse, but writes only 255 levels
    except orjson.JSONDecodeError as error:
        raise BadRecordError(_cause(data, error)) from None
    except orjson.JSONEncodeError:
        raise BadRecordError(_TOO_DEEP) from None
    return json.loads(data) if halved or b"0" * 19 in data.translate(_DIGITS_AS_ZERO) else value


def _cause(data: bytes, error: orjson.JSONDecodeError) -> str:
    try:
        text = data.decode()
    except UnicodeDecodeError:
        return NOT_UTF8
    if not text.strip():
        return "the record is empty; expected a JSON object"
    if "\0" in text:
        return "the record holds a NUL character"
    if text[max(error.pos - 1, 0) : error.pos + 2].lower().strip(" :,[-").startswith(("na", "in")) and (
        "NaN" in text or "Infinity" in text
    ):
        return "the record holds NaN or an infinite number"
    if "infinity" in error.msg:
        return "the record holds NaN or an infinite number"
    if "depth" in error.msg or "recursion" in error.msg:
        return _TOO_DEEP
    fault = "expected an object that opens with `{`" if error.pos == 0 else error.msg
    return f"the record is not valid JSON: {fault} at character {error.pos + 1}"
