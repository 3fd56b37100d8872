"""Working out an erasure, without changing anything."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import orjson

from stilltrue.consumers.pipeline.validation import is_made_up
from stilltrue.domain.claims import Entry, fields_of
from stilltrue.domain.errors import ForbiddenError, NotFoundError
from stilltrue.domain.events.changes import Rejected, Undone
from stilltrue.domain.events.removal import Erased
from stilltrue.domain.events.review import Reopened, Settled
from stilltrue.domain.grants import Grant
from stilltrue.domain.instants import Instant
from stilltrue.domain.names import KeyedHasher
from stilltrue.domain.tombstones import delivery_key, subjects_of
from stilltrue.infra.eventstore.mapper import topic_of
from stilltrue.services.erasure.queries import ErasureQueries
from stilltrue.services.erasure.quotations import Censor, is_sentence, name_pattern, spelt, strings_in
from stilltrue.services.erasure.reach import Reach, fact_of
from stilltrue.services.erasure.redaction import Trimming, texts_of, trim

_REMARKS = {
    topic_of(Rejected): ("id", "origin"),
    topic_of(Erased): ("by", "reason"),
    topic_of(Settled): ("by", "reason"),
    topic_of(Reopened): ("by", "reason"),
    topic_of(Undone): ("by", "reason"),
}
"""Free text in other events, where a name can turn up without the event knowing."""


@dataclass
class Plan:
    tenant: str
    entries: list[Entry]
    why: dict[str, str]
    positions: list[int]
    trimming: Trimming
    censor: Censor
    mentions: list[str]
    """Records that stay although they hold the name or quote the fact."""
    bars: list[str] = field(default_factory=list)
    named: list[str] = field(default_factory=list)
    earlier: list[str] = field(default_factory=list)
    """Ids that went in an earlier erasure of the same thing."""
    deliveries: list[str] = field(default_factory=list)
    """The `delivery_key` of each record of that erasure that came with no id."""
    as_of: Instant | None = None
    """When that erasure was made, if it was made in another copy of the ledger."""


def plan_records(queries: ErasureQueries, grant: Grant, ids: Sequence[str], *, alone: bool = False) -> Plan:
    reach, named = Reach(queries, grant, alone=alone), queries.identity_map.all(ids)
    if len(named) < len(ids) or not all(map(reach.covers, named)):
        raise NotFoundError(f"no record in tenant {queries.tenant} has this id: check the id and --tenant")
    for entry in named:
        reach.take(entry, "named")
    reach.spread()
    stated: dict[str, set[str]] = {}
    for entry in queries.identity_map.all(reach.taken):
        fields = entry.fields or {}
        if reach.taken[entry.id] != "quotation" and entry.header.type != "message" and "fact" in fields:
            stated.setdefault(fields.get("subject", ""), set()).add(fields["fact"])
    for subject, facts in stated.items():
        reach.take_turns(queries.turns_naming(subject), facts)
    reach.spread()
    quotations = {spelt(fact) for facts in stated.values() for fact in facts if is_sentence(fact)}
    rows = ((row.id, spelt(row.fact)) for row in queries.said_of(stated) if not row.replaced)
    quoting = [record_id for record_id, words in rows if any(one in words for one in quotations)]
    plan = _plan(reach, None, set(), quoting)
    plan.named = list(ids)
    if gone := {entry.id for entry in named if entry.erased}:
        plan.earlier = sorted(gone)
        if not grant.confined:
            _recall(plan, [event for event in queries.erasures() if gone & set(event.ids)])
    return plan


def plan_subject(queries: ErasureQueries, grant: Grant, hasher: KeyedHasher, subject: str, scope: str | None) -> Plan:
    scopes: Sequence[str | None] = [scope] if scope else grant.scopes or [None]
    if not all(grant.covers(one, subject) for one in scopes):
        raise ForbiddenError("this key may not erase that scope or subject")
    keys = [hasher.subject(queries.tenant, subject, one) for one in scopes]
    plan = plan_keys(Reach(queries, grant, of_subject=True), subject, scopes, keys)
    if not grant.confined and queries.repository.bars(keys):
        _recall(plan, [event for event in queries.erasures() if set(event.bars) & set(keys)])
    return plan


def _recall(plan: Plan, erasures: Sequence[Erased]) -> None:
    """Let the receipt of a second attempt serve for the first, which may never have given one."""
    plan.earlier = sorted(set(plan.earlier).union(*(event.ids for event in erasures)))
    plan.deliveries = sorted({key for event in erasures for key in event.deliveries})


def deliveries_of(hasher: KeyedHasher, tenant: str, entries: Iterable[Entry]) -> dict[str, str]:
    """By id, the keys of the records that would get another id if they were delivered again."""
    return {
        entry.id: delivery_key(hasher, tenant, entry.content, entry.header.time)
        for entry in entries
        if entry.content and is_made_up(entry.id)
    }


def plan_keys(reach: Reach, subject: str | None, scopes: Sequence[str | None], keys: list[str]) -> Plan:
    """All that is filed under a keyed subject, besides what `reach` has taken. With its name, all that is about it."""
    queries = reach.queries
    others = set(queries.concerning(keys))
    naming = _search(reach, subject, scopes, others) if subject else []
    for filing in queries.purged(keys):
        if not reach.grant.confined or set(filing.keys[:2]) & set(keys):
            for entry in queries.identity_map.all(filing.ids):
                reach.take(entry, "subject", covered=True)
    # A change that waits for one of the subject's rejected records is about the subject too.
    for _, rejected in queries.rejected((), others):
        if rejected and queries.identity_map.get(rejected) is None:
            for entry in queries.identity_map.changes_to(rejected):
                if entry.claim is None:
                    reach.take(entry, "change")
    reach.spread()
    plan = _plan(reach, subject, others, naming)
    if subject:
        pattern, reissued = name_pattern(subject), plan.trimming.reissued
        rid = {one for one, (_, content) in reissued.items() if not any(map(pattern.search, texts_of(content)))}
        plan.mentions = [one for one in plan.mentions if one not in rid]
    plan.bars = keys
    return plan


def _search(reach: Reach, subject: str, scopes: Sequence[str | None], others: set[int]) -> list[str]:
    """Take the subject's records, and add other events that name it to `others`. Gives records that only name it."""
    pattern, own, naming = name_pattern(subject), [], []
    for row in reach.queries.naming(subject):
        content = orjson.loads(row.body)
        if row.id is None:
            remarks = strings_in([content.get(name) for name in _REMARKS.get(row.topic, ())])
            if not reach.grant.confined and any(map(pattern.search, remarks)):
                others.add(row.position)
            continue
        fields = fields_of(content)
        if any(name == subject and (at is None or {at, None} & {*scopes}) for at, name in subjects_of(fields)):
            if not row.replaced:
                own.append(row.id)
            elif reach.grant.covers(fields.get("scope"), fields.get("subject")):
                reach.outgrown.add(row.position)
        elif not row.replaced and any(map(pattern.search, texts_of(content))):
            naming.append(row.id)
    for entry in reach.queries.identity_map.all(own):
        reach.take(entry, "subject")
    return naming


def _plan(reach: Reach, name: str | None, others: set[int], naming: Iterable[str]) -> Plan:
    queries, ids = reach.queries, list(reach.taken)
    entries, trimming = queries.identity_map.all(ids), trim(reach, name)
    positions = {*queries.positions(ids), *queries.concerning(ids), *others, *reach.outgrown, *trimming.positions}
    if not reach.grant.confined:
        positions.update(position for position, _ in queries.rejected(ids))
    staying = queries.identity_map.all([record_id for record_id in naming if record_id not in reach.taken])
    mentions = sorted(entry.id for entry in staying if reach.covers(entry))
    censor = Censor(filter(None, map(fact_of, entries)), name)
    return Plan(queries.tenant, entries, reach.taken, sorted(positions), trimming, censor, mentions)
