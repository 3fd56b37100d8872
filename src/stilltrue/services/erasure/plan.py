"""Working out an erasure, without changing anything."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from stilltrue.consumers.pipeline.ids import is_made_up
from stilltrue.domain.claims import Entry, fields_of
from stilltrue.domain.errors import ForbiddenError, NotFoundError
from stilltrue.domain.events import Event
from stilltrue.domain.events.access import Covered, Granted
from stilltrue.domain.events.removal import Erased, Touched
from stilltrue.domain.events.usage import Asked, Served
from stilltrue.domain.grants import Grant
from stilltrue.domain.holds import Hold, hold_on
from stilltrue.domain.instants import Instant
from stilltrue.domain.names import KeyedHasher
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.timeline.links import Links
from stilltrue.domain.tombstones import delivery_key, subjects_of
from stilltrue.infra.eventstore.application import events_at
from stilltrue.infra.eventstore.encoding import topic_of
from stilltrue.projections.governance import standing_holds
from stilltrue.services.erasure.queries import ErasureQueries
from stilltrue.services.erasure.quotations import Censor, name_pattern, strings_in
from stilltrue.services.erasure.reach import Reach, fact_of
from stilltrue.services.erasure.redaction import Trimming, texts_of, trim
from stilltrue.services.erasure.repeats import Repeats
from stilltrue.services.erasure.sweep import Found

_REMARKS = ("id", "origin", "by", "reason", "name", "thread", "agent", "question", "task")
"""Free text in other events than records, where a name or a sentence can turn up without the event knowing."""
_KEYS = (topic_of(Granted), topic_of(Covered))


@dataclass
class Plan:
    tenant: str
    entries: list[Entry]
    why: dict[str, str]
    positions: list[int]
    trimming: Trimming = field(default_factory=Trimming)
    censor: Censor = field(default_factory=lambda: Censor(()))
    mentions: list[str] = field(default_factory=list)
    """Records that stay although they hold the name or quote the fact."""
    others: list[Event] = field(default_factory=list)
    """The events, other than records, that lose their content."""
    holds: list[Hold] = field(default_factory=list)
    """Those that forbid it."""
    kept: list[str] = field(default_factory=list)
    """Changes that stay, and that would be turned away if they came afterwards."""
    subject: str | None = None
    scopes: Sequence[str | None] = ()
    bars: list[str] = field(default_factory=list)
    named: list[str] = field(default_factory=list)
    earlier: list[str] = field(default_factory=list)
    """Ids that went in an earlier erasure of the same thing."""
    deliveries: list[str] = field(default_factory=list)
    """The `delivery_key` of each record of that erasure that came with no id."""
    before: list[Touched] = field(default_factory=list)
    """What else those erasures put in their receipts."""
    as_of: Instant | None = None
    """When that erasure was made, if it was made in another copy of the ledger."""
    confined: bool = False

    @property
    def keys(self) -> list[str]:
        """The access keys that stop working, or lose a subject."""
        return sorted({event.key for event in self.others if isinstance(event, Granted | Covered)})

    @property
    def servings(self) -> list[int]:
        """Those that lose their question, or their thread and agent."""
        told = (e.serving if isinstance(e, Asked) else e.position for e in self.others if isinstance(e, Asked | Served))
        return sorted(set(told))

    @property
    def remarks(self) -> list[int]:
        """The rejects, verdicts and other events that lose who, where and why."""
        return [event.position for event in self.others if not isinstance(event, Granted | Covered | Asked | Served)]


def plan_records(queries: ErasureQueries, grant: Grant, ids: Sequence[str], *, alone: bool = False) -> Plan:
    reach, named = Reach(queries, grant, alone=alone), queries.identity_map.all(ids)
    known = {entry.id for entry in named if reach.covers(entry)}
    if absent := [number for number, record_id in enumerate(ids, 1) if record_id not in known]:
        which = "this id" if len(ids) == 1 else f"id number {absent[0]} of those given, so nothing was erased"
        raise NotFoundError(f"no record in tenant {queries.tenant} has {which}: check the id and --tenant")
    for entry in named:
        reach.take(entry, "named")
    reach.spread()
    plan = plan_rest(reach, None, set(), [])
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
    plan.before = [event.touched for event in erasures if event.touched]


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
    plan = plan_rest(reach, subject, others, naming)
    plan.subject, plan.scopes, plan.bars = subject, scopes, keys
    return plan


def _search(reach: Reach, subject: str, scopes: Sequence[str | None], others: set[int]) -> list[str]:
    """Take the subject's records, and add other events that name it to `others`. Gives records that only name it."""
    pattern, own, naming = name_pattern(subject), [], []
    for found in reach.queries.naming(subject):
        if found.id is None:
            if not reach.grant.confined and any(map(pattern.search, _remarks(found))):
                others.add(found.position)
            continue
        fields = fields_of(found.content)
        if any(name == subject and (at is None or {at, None} & {*scopes}) for at, name in subjects_of(fields)):
            if not found.replaced:
                own.append(found.id)
            elif reach.grant.covers(fields.get("scope"), fields.get("subject")):
                reach.outgrown.add(found.position)
        elif not found.replaced and any(map(pattern.search, texts_of(found.content))):
            naming.append(found.id)
    for entry in reach.queries.identity_map.all(own):
        reach.take(entry, "subject")
    return naming


def _remarks(found: Found) -> list[str]:
    """A key goes only with its own agent or subject, and not with one of a similar name."""
    return [] if found.topic in _KEYS else list(strings_in([found.content.get(name) for name in _REMARKS]))


def plan_rest(reach: Reach, name: str | None, others: set[int], naming: Iterable[str]) -> Plan:
    """From the records that `reach` has taken to all else that holds their sentences, and what becomes of it."""
    queries = reach.queries
    repeats = Repeats(reach, name)
    for found in queries.quoting(repeats.sentences):
        if found.id is not None:
            repeats.meet(found)
        elif not reach.grant.confined and repeats.sentences.within(*_remarks(found)):
            others.add(found.position)
    reach.spread()
    ids = list(reach.taken)
    trimming = trim(reach, name, {one: its for one, its in repeats.in_side_fields.items() if one not in reach.taken})
    others.update(queries.concerning(ids))
    if not reach.grant.confined:
        others.update(position for position, _ in queries.rejected(ids))
    plan = Plan(queries.tenant, queries.identity_map.all(ids), reach.taken, [], trimming, confined=reach.grant.confined)
    plan.censor = Censor(filter(None, map(fact_of, plan.entries)), name)
    for entry in queries.identity_map.all(sorted({*naming, *repeats.holding}.difference(ids))):
        texts = list(texts_of(trimming.reissued[entry.id][1] if entry.id in trimming.reissued else entry.content or {}))
        holds_it = (name and any(map(name_pattern(name).search, texts))) or repeats.sentences.within(*texts)
        if holds_it and reach.covers(entry):
            plan.mentions.append(entry.id)
    plan.kept = sorted({change.id for change in changes_around(queries.identity_map, plan.entries)}.difference(ids))
    holds = standing_holds(queries.connection, queries.tenant)
    own = {hold.position: set(e.concerns) for hold in holds for e in events_at(queries.connection, [hold.position])}
    plan.others = events_at(queries.connection, others.difference(own))
    plan.positions = sorted({*queries.positions(ids), *others.difference(own), *reach.outgrown, *trimming.positions})
    touched = [*plan.entries, *queries.identity_map.all(trimming.reissued)]
    plan.holds = [
        hold
        for hold in holds
        if hold.covers({"subject": name, "thread": name})
        or any(hold_on(entry, [hold], queries.identity_map) for entry in touched)
        or any(own[hold.position].intersection(event.concerns) for event in plan.others)
    ]
    return plan


def changes_around(identity_map: IdentityMap, erased: Sequence[Entry]) -> Iterator[Entry]:
    """The changes that ingest refuses once these are erased: those to them, and corrections of what they corrected."""
    identity_map.load(names=[entry.id for entry in erased])
    for entry in erased:
        yield from identity_map.changes_to(entry.id)
        for earlier in Links(identity_map).lineage(entry, across_moves=True)[1:] if entry.placement.struck else ():
            yield from (one for one in identity_map.changes_to(earlier.id) if one.header.type == "corrected")
