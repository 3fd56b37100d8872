"""Fields as they were sent, to a valid record."""

from functools import lru_cache
from typing import Any, cast

import orjson
from pydantic import TypeAdapter, ValidationError

from stilltrue.domain.errors import BadRecordError
from stilltrue.domain.limits import canonical
from stilltrue.domain.names import exact, folded
from stilltrue.domain.reasons import Reason
from stilltrue.domain.records import MAX_NAME, REQUIRED, SCOPES, TARGETED, TYPES, Record

TYPE_PREFIX = "stilltrue."

_RECORD = TypeAdapter(Record)
_FIELDS = {folded(name): name for name in Record.__annotations__}
_KNOWN_NAMES = frozenset(_FIELDS.values())
_UNTYPED = _KNOWN_NAMES - {"type"}
_USUAL = {"tenantid": "tenant", "agentid": "agent", "threadid": "thread"}
_USUAL |= dict.fromkeys(("timestamp", "createdat", "date"), "time")
_NAMING = ("id", "tenant", "scope", "subject", "thread", "speaker")
_TYPES = {folded(name): name for name in TYPES}
_ONLY_FOR = {
    "target": TARGETED,
    "expected_position": TARGETED,
    "succeeded": {"task_completed", "thread_closed"},
    **{name: {"message"} for name in ("speaker", "role", "text", "about")},
}
_KNOWN = {kind: frozenset(name for name in _FIELDS.values() if kind in _ONLY_FOR.get(name, (kind,))) for kind in TYPES}
# Too far from the field's spelling for an edit distance to find, and costly to ignore: the memory would never end.
_MISNOMERS = {"validto": "valid_until", "validtill": "valid_until", "expires": "expires_at", "expiry": "expires_at"}


def with_usual_names(body: dict[str, Any]) -> dict[str, Any]:
    """The record, with each field that it lacks taken from another name that is common for it."""
    if body.keys() <= _KNOWN_NAMES:
        return body
    given = {folded(key): key for key, value in body.items() if isinstance(key, str) and value not in (None, "")}
    renamed: dict[str, str] = {}
    for usual, name in _USUAL.items():
        if usual in given and name not in given and name not in renamed.values():
            renamed[given[usual]] = name
    return {key: v for key, v in body.items() if key not in renamed} | {
        name: body[key] for key, name in renamed.items()
    }


def whole_characters(text: str) -> str:
    """Half of a surrogate pair, as left by cutting a string in JavaScript, becomes U+FFFD."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def record_type(body: dict[str, Any]) -> str | None:
    """The type of the record, or None when it is somebody else's activity."""
    if body.keys() <= _UNTYPED:
        return "asserted"
    sent = body["type"] if "type" in body else next((v for k, v in body.items() if _field(k) == "type"), None)
    if sent is None or (isinstance(sent, str) and not sent.strip()):
        return "asserted"
    return _known_type(sent) if isinstance(sent, str) and len(sent) < MAX_NAME else None


def parse_record(body: dict[str, Any], kind: str) -> Record:
    """Validate the fields of a record of type `kind`. No defaults are filled in, so the result is still as sent."""
    body = with_usual_names(body)
    if kind == "message" and isinstance(text := body.get("text"), str):
        body = body | {"text": whole_characters(text)}
    canonical(body)
    known = _KNOWN[kind]
    fields: dict[str, Any] = {}
    unknown: dict[str, Any] = {}
    for key, value in body.items():
        if value is None or (isinstance(value, str) and not value.strip()):
            continue
        name = key if key in known else _field(key)
        if name not in known:
            unknown[key] = value
        elif fields.setdefault(name, value) != value:
            raise BadRecordError(f"`{name}` is given twice, with different values")
    for key in unknown:
        if len(key) < MAX_NAME and (meant := _near_field(folded(key), kind)) and meant not in fields:
            raise BadRecordError(f"unknown field `{key}`: did you mean `{meant}`? If not, move it into `metadata`")
    fields["type"] = kind
    if kind == "superseded" and "target" not in fields and "supersedes" in fields:
        fields["target"] = fields.pop("supersedes")
    if kind == "corrected" and "text" in unknown and "fact" not in fields:
        fields["fact"] = unknown.pop("text")
    extra = None
    if kind in ("corrected", "promoted") and unknown and "metadata" not in fields:
        # A trace id on a withdrawal must not turn it into a replacement, nor wipe the metadata that is inherited.
        extra = _with_unknown({}, unknown)
    elif unknown or "metadata" in fields:
        fields["metadata"] = _with_unknown(_as_object(fields, "metadata"), unknown)
    if "about" in fields:
        fields["about"] = {folded(k): v for k, v in _as_object(fields, "about").items() if v not in (None, "")}
    try:
        record = _RECORD.validate_python(fields)
    except ValidationError as error:
        problems = (f"`{e['loc'][0]}`: {e['msg'].removeprefix('Value error, ')}" for e in error.errors())
        raise BadRecordError("; ".join(problems)) from None
    _check_whole(record, kind)
    return cast("Record", {**record, "extra": extra}) if extra else record


def names_in(body: dict[str, Any]) -> dict[str, Any]:
    """The id, tenant and names of a record that may not be valid, as far as they can be read."""
    sent = {_field(key): value for key, value in with_usual_names(body).items()}
    names: dict[str, Any] = _readable({name: sent.get(name) for name in _NAMING})
    if isinstance(about := sent.get("about"), dict):
        names["about"] = _readable({folded(key): name for key, name in about.items() if isinstance(key, str)})
    return names


def _readable(values: dict[str, Any]) -> dict[str, str]:
    texts = {key: str(v) for key, v in values.items() if isinstance(v, str) or (type(v) is int and abs(v) < 2**64)}
    return {key: exact(text) for key, text in texts.items() if 0 < len(text.strip()) <= MAX_NAME and text.isprintable()}


def misspelt_scope(scope: str) -> Reason | None:
    """Against a scope that is all but a built-in one."""
    near = any(_edits(scope, known) <= 1 + (len(known) > 6) for known in SCOPES)
    return Reason("unknown_scope", detail=", ".join(SCOPES)) if near else None


def _check_whole(record: Record, kind: str) -> None:
    if missing := [name for name in REQUIRED[kind] if name not in record]:
        raise BadRecordError(f"a record of type {kind} needs {' and '.join(f'`{name}`' for name in missing)}")
    if "attribute" in record and not folded(record["attribute"]):
        raise BadRecordError("`attribute` needs more than spaces, `-` and `_`")
    if "target" in record and record["target"] == record.get("id"):
        raise BadRecordError("`target` is the record's own id: give the change an id of its own")
    if "valid_until" in record and "valid_from" in record and record["valid_until"] <= record["valid_from"]:
        raise BadRecordError("`valid_until` must be later than `valid_from`")


def _as_object(fields: dict[str, Any], name: str) -> dict[str, Any]:
    """A field that holds an object, which a spreadsheet cell or a header can only give as JSON text."""
    value = fields.get(name, {})
    if isinstance(value, str):
        try:
            value = orjson.loads(value)
        except orjson.JSONDecodeError:
            value = None
    if not isinstance(value, dict):
        raise BadRecordError(f"`{name}` must be a JSON object")
    return value


def _with_unknown(metadata: dict[str, Any], unknown: dict[str, Any]) -> dict[str, Any]:
    if any(metadata.get(key, value) != value for key, value in unknown.items()):
        raise BadRecordError("an unknown field is also in `metadata`, with a different value")
    return cast("dict[str, Any]", orjson.loads(canonical({"": metadata | unknown}))[""])


def _field(key: object) -> str:
    return _FIELDS.get(folded(key), "") if isinstance(key, str) and len(key) < MAX_NAME else ""


@lru_cache(maxsize=1024)
def _known_type(sent: str) -> str | None:
    name = folded(sent).removeprefix(TYPE_PREFIX)
    if name in _TYPES:
        return _TYPES[name]
    for spelling, meant in _TYPES.items():
        if _edits(name, spelling) == 1 or name + "ed" == spelling:
            raise BadRecordError(f"unknown type `{sent}`: did you mean `{meant}`?")
    return None


@lru_cache(maxsize=4096)
def _near_field(name: str, kind: str) -> str | None:
    if name in _MISNOMERS:
        return _MISNOMERS[name]
    for spelling, meant in _FIELDS.items():
        if meant not in _KNOWN[kind] or not 0 < _edits(name, spelling) <= (2 if len(spelling) > 8 else 1):
            continue
        # One changed letter turns a short name into another ordinary word: `tile`, `mind`, `test`, `uid`.
        swapped, resized = sorted(name) == sorted(spelling), len(name) != len(spelling)
        if len(spelling) > 4 or swapped or (resized and len(spelling) > 2):
            return meant
    return None


def _edits(one: str, other: str) -> int:
    from rapidfuzz.distance import OSA

    return OSA.distance(one, other, score_cutoff=2)
