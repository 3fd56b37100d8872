"""The steps of ingest that need no database: unwrap, parse, check the grant, screen."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias, cast

from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain import cloudevents
from stilltrue.domain.admission import Admitted
from stilltrue.domain.claims import Content, Fields, Ruling, own_fields
from stilltrue.domain.errors import BadRecordError, ForbiddenError, SecretError
from stilltrue.domain.grants import Grant
from stilltrue.domain.instants import instant
from stilltrue.domain.names import KeyedHasher, fingerprint, snake_case
from stilltrue.domain.parser import names_in, parse_record, record_type
from stilltrue.domain.quarantine import ONE_OFF, screened_out
from stilltrue.domain.reasons import Reason
from stilltrue.domain.records import BOUNDARIES, DEFAULT_TENANT, Record, Result
from stilltrue.domain.screen import Screen

_IDENTIFYING = ("id", "tenant", "thread")
_VALUE = "the value"

Namer: TypeAlias = Callable[[str, str], str]
"""The id of a record that has none, from its tenant and its delivery's identity."""


@dataclass(slots=True)
class Refused:
    """A delivery that is rejected or skipped, with the names under which an erasure should find its reject."""

    result: Result
    tenant: str
    origin: str | None
    names: dict[str, Any] = field(default_factory=dict)


def fresh_id() -> str:
    """A UUID of version 7. Ids that rise with time keep the index compact."""
    stamp, chance = f"{time.time_ns() * 4096 // 1_000_000:015x}", os.urandom(8).hex()
    return f"{stamp[:8]}-{stamp[8:12]}-7{stamp[12:]}-a{chance[:3]}-{chance[3:15]}"


def derived_id(hasher: KeyedHasher, tenant: str, identity: str) -> str:
    """A UUID of version 8. Those of one file begin alike and rise, which keeps the index compact."""
    file, number, _ = identity.rsplit("/", 2)
    start, rest = f"{hasher.thread(tenant, file)[:6]}{int(number) % 16**9:09x}", hasher.saying(tenant, identity)
    return f"{start[:8]}-{start[8:12]}-8{start[12:]}-a{rest[:3]}-{rest[3:15]}"


def is_made_up(record_id: str) -> bool:
    """Whether `fresh_id` or `derived_id` may have given this id."""
    return len(record_id) == 36 and record_id[13:15] in ("-7", "-8") and record_id[18:20] == "-a"


def admit(delivery: Delivery, screen: Screen, name: Namer | None = None) -> Admitted | Refused:
    body, producer = delivery.body, None
    try:
        if body is None:
            if delivery.skip:
                return _refuse(delivery, Result(None, "skipped", delivery.skip, code="foreign"), {}, screen)
            raise BadRecordError(delivery.problem or "the delivery is empty")
        if "specversion" in body and (unwrapped := cloudevents.unwrap(body)):
            body, producer = unwrapped
        if "specversion" in body or (kind := record_type(body)) is None:
            return _refuse(delivery, Result(None, "skipped", "not a memory record", code="foreign"), body, screen)
        return _screened(delivery, parse_record(body, kind), producer, screen, name)
    except (BadRecordError, ForbiddenError) as error:
        return _refuse(delivery, Result(None, "rejected", str(error), code=error.code), body or {}, screen)


def _screened(delivery: Delivery, record: Record, producer: str | None, screen: Screen, name: Namer | None) -> Admitted:
    grant, remark, held = delivery.grant, None, None
    tenant = grant.tenant_for(
        Grant(delivery.tenant).tenant_for(record.get("tenant")) if delivery.tenant else record.get("tenant")
    )
    record.pop("tenant", None)
    if grant.agent:
        record["agent"] = grant.agent
    if delivery.keyed and (finding := screen.secret({_VALUE: delivery.keyed.value})):
        raise SecretError(Reason("secret", _VALUE, finding.label))
    if finding := screen.secret(record if tenant == DEFAULT_TENANT else {**record, "tenant": tenant}):
        identity = {key: value for key, value in {**record, "tenant": tenant}.items() if key in _IDENTIFYING}
        if record["type"] != "message" or screen.secret(identity):
            raise SecretError(Reason("secret", finding.field, finding.label))
        record, remark = cast("Record", screen.redact(record)), Reason("redacted", finding.field, finding.label)
    if "attribute" in record:
        record["attribute"] = snake_case(record["attribute"])
    if record["type"] != "message" and record["type"] not in BOUNDARIES:
        held = screened_out(screen, cast("Fields", record))
        # A change may inherit a boundary, which only the timeline can tell.
        held = (None if held == ONE_OFF and "target" in record else held) or delivery.held
    anonymous, expected = "id" not in record, record.pop("expected_position", None)
    record_id = record.pop("id", None) or (name(tenant, delivery.identity) if name and delivery.identity else None)
    fresh, record_id = record_id is None, record_id or fresh_id()
    content = Content(record=record)
    if delivery.origin:
        content["origin"] = delivery.origin
    if delivery.derived_from:
        content["derived_from"] = list(delivery.derived_from)
    if keyed := delivery.keyed:
        # The ledger folds the case of attributes and facts. A ruling names the slot and what counts as the same.
        new = Ruling(outcome="new", by="its key", slot=keyed.slot, gist=record_id)
        content["ruling"] = Ruling(outcome="restate", by="its key", target=keyed.restates) if keyed.restates else new
        if keyed.served:
            held = None
        elif finding := screen.doubt({_VALUE: keyed.value}):
            held = Reason("personal", _VALUE, finding.label)
    _authorise(grant, content)
    said = record.get("time") or (instant(delivery.time) if delivery.time else None)
    admitted = Admitted(record_id, tenant, record, content, said, held, remark, producer, fresh, delivery.context)
    admitted.expected, admitted.anonymous, admitted.document = expected, anonymous, delivery.document
    return admitted


def _authorise(grant: Grant, content: Content) -> None:
    """What the record names is checked here. What it inherits or links to is checked by `Entry.reaches`."""
    grant.require("write")
    if not grant.confined:
        return
    content["within"] = {"scopes": list(grant.scopes), "subjects": list(map(fingerprint, grant.subjects))}
    fields = own_fields(content)
    # A turn is consolidated into memories of its speaker and of what it is about, so those count as written to.
    places = [("that", fields.get("scope"), fields.get("subject"))]
    for which, scope, subject in places + [("the `about`", *place) for place in fields.get("about", {}).items()]:
        if (scope and grant.scopes and scope not in grant.scopes) or (
            subject and grant.subjects and subject not in grant.subjects
        ):
            raise ForbiddenError(f"this key may not write to {which} scope or subject")


def _refuse(delivery: Delivery, result: Result, body: dict[str, Any], screen: Screen) -> Refused:
    names = {name: value for name, value in names_in(body).items() if not screen.secret({name: value})}
    result.id = names.get("id")
    tenant = delivery.grant.tenant or delivery.tenant or names.get("tenant", DEFAULT_TENANT)
    return Refused(result, tenant, delivery.origin, names)
