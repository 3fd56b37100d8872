"""Rules on each fact that has no attribute: on a snapshot, and again under the lock if that is out of date."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from sqlalchemy import Connection, select

from stilltrue.consumers.pipeline.resolution.carried import carried, may_carry
from stilltrue.consumers.pipeline.resolution.conflicts import concerned, overtaken
from stilltrue.consumers.pipeline.resolution.links import may_link
from stilltrue.consumers.pipeline.resolution.matcher import UNRESOLVED, Matcher, Referee
from stilltrue.consumers.pipeline.resolution.pool import (
    KNOWN_COLUMNS,
    UNMATCHED_KINDS,
    Known,
    Pool,
    known_from,
    load_pool,
)
from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork, Writer
from stilltrue.domain.admission import Admitted, Read
from stilltrue.domain.claims import Fields, Ruling, kind_of
from stilltrue.domain.instants import FOREVER, Instant, shifted
from stilltrue.domain.memory import Selection
from stilltrue.domain.policy import DEFAULT_POLICY, PERMANENT_KINDS, Policy
from stilltrue.domain.timeline.commands import Rule
from stilltrue.infra.db.dialects import among
from stilltrue.infra.eventstore.application import Log
from stilltrue.infra.eventstore.head import read_head
from stilltrue.infra.models.local import Models
from stilltrue.projections.queries.selection import IS_UNRESOLVED
from stilltrue.projections.records import records
from stilltrue.projections.repository import SqlRepository

PENDING_AT_ONCE = 200

_r = records.c
_PENDING = select(_r.tenant, _r.scope, _r.subject, *KNOWN_COLUMNS).where(*IS_UNRESOLVED).order_by(_r.position)


class Resolver:
    def __init__(
        self,
        log: Log,
        models: Models,
        referee: Referee | None,
        policy_of: Callable[[str], Policy],
        now: Callable[[], Instant],
    ) -> None:
        self._log = log
        self._models = models
        self._referee = referee
        self._policy_of = policy_of
        self._now = now

    def resolve(self, batch: Sequence[Admitted]) -> None:
        """Needs no lock, and may be slow."""
        matcher = self.matcher()
        self._rule(batch, matcher)
        matcher.save_vectors()

    def confirm(self, uow: UnitOfWork, batch: Sequence[Admitted]) -> None:
        """Under the lock, rule again wherever another writer came first. Only the new pairs cost a model's time."""
        if subjects := overtaken(uow.connection, batch, uow.position):
            again = concerned(batch, subjects)
            earlier = [one.content.pop("ruling", None) for one in again]
            for one in again:
                one.replaces = None
            # The lock does not wait for a language model. What it said of the same pair still stands.
            self._rule(again, Matcher(self._log.database, self._models))
            for one, old in zip(again, earlier, strict=True):
                new = one.content.get("ruling")
                if old and new and new["outcome"] == "doubt" and new.get("target") == old.get("target"):
                    one.content["ruling"] = old

    def _rule(self, batch: Sequence[Admitted], matcher: Matcher) -> None:
        subjects = self._arrivals(batch)
        for selection, arrivals in subjects.items():
            sources = [one.record["target"] for one, _ in arrivals if may_carry(one)]
            with self._log.database.reading() as connection:
                pool = _pool_for(connection, selection, arrivals, sources)
            for one, known in arrivals:
                _resolve(matcher, one, known, str(selection.subject), pool)

    def matcher(self) -> Matcher:
        return Matcher(self._log.database, self._models, self._referee)

    def _arrivals(self, batch: Sequence[Admitted]) -> dict[Selection, list[tuple[Admitted, Known]]]:
        """The batch's new claims on each subject where any has to be compared with what stands."""
        subjects: dict[Selection, list[tuple[Admitted, Known]]] = {}
        if not any(_needs_ruling(one) or _is_claim(one) for one in batch):
            return subjects
        with self._log.database.reading() as connection:
            brought = carried(connection, list(filter(may_carry, batch)))
            stated = [(one, one.fields if _is_claim(one) else brought.get(one.tenant, {}).get(one.id)) for one in batch]
            claims = [(one, fields, _subject(one, fields)) for one, fields in stated if fields]
            read = Read(read_head(connection).position, frozenset(subject for _, _, subject in claims))
            for one, _, _ in claims:
                one.read = read
            asking = _with_free_text(connection, list(filter(may_link, batch)))
            asking |= {subject for one, _, subject in claims if _needs_ruling(one) or one.held}
            claims = [claim for claim in claims if claim[2] in asking]
            taken = _stored_ids(connection, [one for one, _, _ in claims]) if claims else set()
        now = self._now()
        for one, fields, subject in claims:
            if _needs_ruling(one):
                one.content["ruling"] = UNRESOLVED
            if (one.tenant, one.id) not in taken:
                taken.add((one.tenant, one.id))
                subjects.setdefault(Selection(*subject), []).append((one, self._known(one, fields, now)))
        return subjects

    def resolve_pending(self, writer: Writer) -> int:
        """Rule on the facts that were stored while the model was out of reach, or in quarantine. Says how many."""
        done = after = 0
        while True:
            with self._log.database.reading() as connection:
                rows = connection.execute(_PENDING.where(_r.position > after).limit(PENDING_AT_ONCE)).all()
            if not rows:
                return done
            after = rows[-1].position
            subjects: dict[Selection, list[Known]] = {}
            for row in rows:
                subjects.setdefault(Selection(*row[:3]), []).append(known_from(row))
            rulings = self._rule_late(subjects)
            if not rulings:
                return done
            with writer.unit_of_work() as uow:
                for tenant, known, ruling in rulings:
                    entry = uow.decider(tenant).identity_map.get(known.id)
                    # Anything that happened to the record meanwhile, such as another runner's ruling, wins.
                    if entry and entry.content and entry.placement.position == known.position:
                        uow.decide(tenant, Rule(known.id, ruling))
                        done += 1

    def _rule_late(self, subjects: dict[Selection, list[Known]]) -> list[tuple[str, Known, Ruling]]:
        matcher, rulings = self.matcher(), []
        for selection, pending in subjects.items():
            with self._log.database.reading() as connection:
                its = _PENDING.where(_r.tenant == selection.tenant, _r.subject == selection.subject)
                waiting = [row.id for row in connection.execute(its)]
                pool = load_pool(connection, selection, min(known.valid_from for known in pending), waiting)
            for known in pending:
                if (ruling := matcher.rule(known, str(selection.subject), pool)) != UNRESOLVED:
                    rulings.append((selection.tenant, known, ruling))
        matcher.save_vectors()
        return rulings

    def _known(self, one: Admitted, fields: Fields, now: Instant) -> Known:
        get, hasher, kind = fields.get, self._log.hasher, kind_of(fields)
        attribute, start = get("attribute"), get("valid_from") or one.time or now
        slot = hasher.slot(*_subject(one, fields), attribute) if attribute else hasher.own_slot(one.tenant, one.id)
        policy = DEFAULT_POLICY if kind in PERMANENT_KINDS else self._policy_of(one.tenant)
        end = policy.end(kind, start, get("valid_until"), get("expires_at")) or FOREVER
        terms = (fields["fact"], attribute, get("many", False), kind, slot, start, end)
        return Known(one.id, *terms, context=one.context, document=one.document)


def _pool_for(
    connection: Connection, selection: Selection, arrivals: list[tuple[Admitted, Known]], sources: list[str]
) -> Pool:
    """Facts that name a slot need only that, unless it is a new one, which may replace a fact in free text."""
    since = min(known.valid_from for _, known in arrivals)
    if all(known.attribute and not _needs_ruling(one) for one, known in arrivals):
        pool = load_pool(connection, selection, since, slots={known.slot for _, known in arrivals})
        new = [one for one, known in arrivals if may_link(one) and not one.held and not pool.has(known.slot)]
        if not _with_free_text(connection, new):
            return pool
    return load_pool(connection, selection, since, sources)


def _resolve(matcher: Matcher, one: Admitted, known: Known, subject: str, pool: Pool) -> None:
    if one.held:
        # It takes no effect, but what it would replace is no longer served as plain truth.
        around = pool.around(known.valid_from)
        rivals = (other for other in around if other.slot == known.slot and other.wordings.isdisjoint(known.wordings))
        rival = next(rivals, None) if known.attribute else matcher.replaced(known, subject, around)
        one.replaces = rival.id if rival and not known.many else None
    elif _needs_ruling(one):
        one.content["ruling"] = matcher.rule(known, subject, pool)
    else:
        if may_link(one) and not pool.has(known.slot):
            free = [other for other in pool.around(known.valid_from) if other.attribute is None]
            if rival := matcher.replaced(known, subject, free):
                one.replaces, rival.valid_until = rival.id, shifted(known.valid_from, -timedelta(microseconds=1))
        pool.add(known)


def _with_free_text(connection: Connection, batch: Sequence[Admitted]) -> set[tuple[str, str, str]]:
    """Those of the records' subjects that have an open memory with no attribute."""
    named: dict[str, set[str]] = {}
    for one in batch:
        named.setdefault(one.tenant, set()).add(one.record["subject"])
    repositories = {tenant: SqlRepository(tenant, lambda: connection) for tenant in named}
    return {(tenant, *place) for tenant, its in named.items() for place in repositories[tenant].in_free_text(its)}


def _subject(one: Admitted, fields: Fields) -> tuple[str, str, str]:
    return one.tenant, fields["scope"], fields["subject"]


def _is_claim(one: Admitted) -> bool:
    return one.record["type"] == "asserted" and one.record.get("kind") not in UNMATCHED_KINDS


def _needs_ruling(one: Admitted) -> bool:
    """A link already says what the fact replaces."""
    unplaced = one.record.keys().isdisjoint(("attribute", "supersedes", "superseded_by"))
    return (unplaced and _is_claim(one)) or may_carry(one)


def _stored_ids(connection: Connection, batch: Sequence[Admitted]) -> set[tuple[str, str]]:
    """A redelivered record is spared the model, and stays out of the pool."""
    tenants, ids = {one.tenant for one in batch}, {one.id for one in batch}
    query = select(_r.tenant, _r.id).where(among(_r.tenant, tenants), among(_r.id, ids))
    return {(row.tenant, row.id) for row in connection.execute(query)}
