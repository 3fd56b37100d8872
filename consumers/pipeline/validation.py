"""The steps of ingest that need no database: unwrap, parse, check the grant, screen."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeAlias, cast

from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.ids import fresh_id
from stilltrue.domain import cloudevents
from stilltrue.domain.admission import Admitted
from stilltrue.domain.claims import Content, Fields, Ruling, own_fields
from stilltrue.domain.errors import BadRecordError, ForbiddenError, SecretError
from stilltrue.domain.grants import Grant
from stilltrue.domain.instants import instant
from stilltrue.domain.names import fingerprint, snake_case
from stilltrue.domain.parser import misspelt_scope, names_in, parse_record, record_type
from stilltrue.domain.policy import Policy
from stilltrue.domain.quarantine import ONE_OFF, screened_out
from stilltrue.domain.reasons import Reason
from stilltrue.domain.records import BOUNDARIES, DEFAULT_TENANT, SCOPES, Record, Result
from stilltrue.domain.screen import Screen
from stilltrue.domain.screen.screen import ITEM_VALUE

_IDENTIFYING = ("id", "tenant", "thread")

Namer: TypeAlias = Callable[[str, str], str]
"""The id of a record that has none, from its tenant and its delivery's identity."""


@dataclass(slots=True)
class Refused:
    """A delivery that is rejected or skipped, with the names under which an erasure should find its reject."""

    result: Result
    tenant: str
    origin: str | None
    names: dict[str, Any] = field(default_factory=dict)


def admit(
    delivery: Delivery, screen: Screen, name: Namer | None = None, policy_of: Callable[[str], Policy] | None = None
) -> Admitted | Refused:
    """A publisher has no `policy_of`, and leaves to the ledger the scopes that may be a tenant's own."""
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
        record = parse_record(body, kind)
        tenant = _tenant(delivery, record)
        if (scope := record.get("scope")) and scope not in SCOPES:
            reason = policy_of(tenant).against_scope(scope) if policy_of else misspelt_scope(scope)
            if reason:
                return _refuse(delivery, Result(None, "rejected").because(reason), body, screen)
        admitted = _screened(delivery, record, tenant, screen, name)
        admitted.producer = producer
        if admitted.held and admitted.held.code == "personal" and policy_of and (keeps := policy_of(tenant).keeps):
            admitted.held = _doubt(delivery, admitted.record, screen.keeping(keeps))
        return admitted
    except (BadRecordError, ForbiddenError) as error:
        return _refuse(delivery, Result(None, "rejected", str(error), code=error.code), body or {}, screen)


def _tenant(delivery: Delivery, record: Record) -> str:
    named = record.pop("tenant", None)
    return delivery.grant.tenant_for(Grant(delivery.tenant).tenant_for(named) if delivery.tenant else named)


def _screened(delivery: Delivery, record: Record, tenant: str, screen: Screen, name: Namer | None) -> Admitted:
    grant, remark = delivery.grant, None
    if grant.agent:
        record["agent"] = grant.agent
    if _is_own_conversation(grant, record):
        record["thread"] = grant.thread_for(record["thread"])
        if record["type"] == "message" and grant.about:
            record.setdefault("about", grant.about)
    if delivery.keyed and (finding := screen.secret({ITEM_VALUE: delivery.keyed.value})):
        raise SecretError(Reason("secret", ITEM_VALUE, finding.label))
    if finding := screen.secret(record if tenant == DEFAULT_TENANT else {**record, "tenant": tenant}):
        identity = {key: value for key, value in {**record, "tenant": tenant}.items() if key in _IDENTIFYING}
        if record["type"] != "message" or screen.secret(identity):
            raise SecretError(Reason("secret", finding.field, finding.label))
        record, remark = cast("Record", screen.redact(record)), Reason("redacted", finding.field, finding.label)
    if "attribute" in record:
        record["attribute"] = snake_case(record["attribute"])
    held = _doubt(delivery, record, screen)
    anonymous, expected = "id" not in record, record.pop("expected_position", None)
    record_id = record.pop("id", None) or delivery.default_id
    record_id = record_id or (name(tenant, delivery.identity) if name and delivery.identity else None)
    fresh, record_id = record_id is None, record_id or fresh_id()
    content = Content(record=record)
    if delivery.origin:
        content["origin"] = delivery.origin
    if delivery.derived_from:
        content["derived_from"] = list(delivery.derived_from)
    if delivery.said_by:
        content["said_by"] = delivery.said_by
    if keyed := delivery.keyed:
        # The ledger folds the case of attributes and facts. A ruling names the slot and what counts as the same.
        new = Ruling(outcome="new", by="its key", slot=keyed.slot, gist=record_id)
        content["ruling"] = Ruling(outcome="restate", by="its key", target=keyed.restates) if keyed.restates else new
    _authorise(grant, content)
    said = record.get("time") or (instant(delivery.time) if delivery.time else None)
    admitted = Admitted(record_id, tenant, record, content, said, held, remark, None, fresh, delivery.context)
    admitted.expected, admitted.anonymous, admitted.document = expected, anonymous, delivery.document
    return admitted


def _doubt(delivery: Delivery, record: Record, screen: Screen) -> Reason | None:
    """Why the record has to wait for a reviewer, as far as that can be told without its target."""
    if record["type"] == "message" or record["type"] in BOUNDARIES or (delivery.keyed and delivery.keyed.served):
        return None
    fields = cast("Fields", record)
    if delivery.keyed:
        place = {"scope": fields["scope"], "subject": fields["subject"]} if screen.keeps else {}
        if finding := screen.doubt({**place, ITEM_VALUE: delivery.keyed.value}):
            return Reason("personal", ITEM_VALUE, finding.label)
    # A change may inherit a boundary, or a place where such matter is kept, which only the timeline can tell.
    if screen.keeps and fields.keys() >= {"target", "fact"} and "scope" not in fields:
        fields = fields | {"scope": "collaborator"}
    held = screened_out(screen, fields)
    return (None if held == ONE_OFF and "target" in record else held) or delivery.held


def _is_own_conversation(grant: Grant, record: Record) -> bool:
    """Whether this is a turn or a boundary from a key for one person or client, who is not simply the thread."""
    spoken = record["type"] == "message" or record["type"] in BOUNDARIES
    return spoken and len(grant.subjects) == 1 and not grant.covers("episode", record["thread"])


def _authorise(grant: Grant, content: Content) -> None:
    """What the record names is checked here. What it inherits or links to is checked by `Entry.reaches`."""
    grant.require("write")
    if not grant.confined:
        return
    content["within"] = {"scopes": list(grant.scopes), "subjects": list(map(fingerprint, grant.subjects))}
    fields = own_fields(content)
    # A turn is consolidated into memories of its speaker and of what it is about, so those count as written to.
    places = [("that", fields.get("scope"), fields.get("subject"))]
    if _is_own_conversation(grant, content["record"]):
        places = []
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


def tenant_of(delivery: Delivery) -> str:
    """Where a delivery that was stored went."""
    body = delivery.body or {}
    data = body.get("data") if "specversion" in body else body
    return delivery.tenant or str(names_in(data if isinstance(data, dict) else {}).get("tenant", DEFAULT_TENANT))
