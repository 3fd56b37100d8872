"""A note that keeps being written in separate threads deserves to last."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.claims import Entry
from stilltrue.domain.memory import Selection
from stilltrue.domain.names import fingerprint, folded, plain
from stilltrue.domain.policy import PERMANENT_KINDS
from stilltrue.domain.timeline.runs import claim_of
from stilltrue.infra.db.dialects import among
from stilltrue.projections.flags import flags
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.selection import claims_of
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements
from stilltrue.projections.usage.servings import servings
from stilltrue.services.compaction.run import BY, PAGE, Run, Step

_LIMITS = ("valid_until", "expires_at", "boundary")
_r, _p = records.c, placements.c
_NOTES = (
    select(_r.tenant, _r.scope, _r.subject, _r.id, _r.fact, _r.thread, _p.memory)
    .join_from(records, placements, _p.position == _r.position)
    .where(_r.kind.in_(("task", "draft")), _r.removed.is_(None), _r.derived_from.is_(None))
    .where(_p.recorded_until.is_(None), _r.thread.is_not(None))
    .order_by(_r.tenant, _r.scope, _r.subject)
)


class Place(NamedTuple):
    tenant: str
    scope: str
    subject: str


def promote_recurring(run: Run) -> None:
    with run.database.reading() as connection:
        recurring = list(_recurring(connection, run.settings.compaction.recurrence_threads))
    for place, threads in recurring:
        with run.looking(place.tenant) as step:
            if _promotion(run, step, place, threads) is None:
                continue
        with run.changing(place.tenant) as step:
            if promotion := _promotion(run, step, place, threads):
                refused = step.uow and run.ingest.submit([promotion])[0].status == "rejected"
                run.done[place.tenant]["promoted"] += not refused


def _recurring(connection: Connection, needed: int) -> Iterator[tuple[Place, dict[str, str]]]:
    """Each fact that enough threads noted of one subject, as its notes' ids and their threads."""
    with connection.execute(_NOTES.execution_options(yield_per=PAGE)) as rows:
        for place, group in groupby(rows, key=lambda row: Place(*row[:3])):
            notes, facts = list(group), dict[str, dict[str, str]]()
            wording = {note.id: plain(note.fact) for note in notes}
            for note in notes:
                if note.memory in wording:
                    facts.setdefault(wording[note.memory], {})[note.id] = note.thread
            yield from ((place, its) for its in facts.values() if len(set(its.values())) >= needed)


def _promotion(run: Run, step: Step, place: Place, threads: dict[str, str]) -> Delivery | None:
    notes = [entry for entry in step.identity_map.all(threads) if entry.claim and entry.fields]
    notes.sort(key=lambda entry: (claim_of(entry).valid_from, claim_of(entry).time, entry.placement.position))
    if not notes or not _still_meant(run, step, notes[-1]):
        return None
    wordings = {plain((entry.fields or {})["fact"]) for entry in notes}
    fields = notes[-1].fields or {}
    if _already_answered(run, step, place, fields, wordings) or _in_review(step, notes):
        return None
    reader = Reader(step.connection, Selection(place.tenant), run.now)
    sound = [e for e in notes if not e.placement.struck_by and (e.fields or {}).keys().isdisjoint(_LIMITS)]
    own = [entry for entry in sound if not _is_echo(reader, entry, threads[entry.id], wordings)]
    if (count := len({threads[entry.id] for entry in own})) < run.settings.compaction.recurrence_threads:
        return None
    record = {
        "type": "promoted",
        "id": "promoted-" + fingerprint(notes[-1].id),
        "time": run.now,
        "target": notes[-1].id,
        "fact": fields["fact"],
        "reason": f"it recurred in {count} separate threads",
        "tenant": place.tenant,
    }
    # A note is not screened for one-offs, since it is short-lived. A rule is.
    if step.identity_map.get(record["id"]) or run.ingest.screen.keeping(step.policy.keeps).doubt(
        {**fields, "kind": "rule"}
    ):
        return None
    return Delivery(record, BY, derived_from=tuple(entry.id for entry in own if entry is not notes[-1]))


def _still_meant(run: Run, step: Step, latest: Entry) -> bool:
    """The last word on it was not withdrawn, replaced or ended by hand, and set it no limits."""
    head = step.identity_map.get(latest.placement.memory) or latest
    closed = head.placement.ending in ("corrected", "superseded") or head.placement.cut or latest.placement.cut
    return not closed and claim_of(latest).valid_from <= run.now and (latest.fields or {}).keys().isdisjoint(_LIMITS)


def _already_answered(run: Run, step: Step, place: Place, fields: dict[str, Any], wordings: set[str]) -> bool:
    """It is or once was a permanent memory, or it would close one. Repetition overrules nothing."""
    query = claims_of(Selection(place.tenant), _r.fact, _r.attribute, _p.memory, _r.id, _p.valid_until, _p.struck_by)
    query = query.where(_r.subject == place.subject, _r.scope == place.scope)
    attribute = None if fields.get("many") else folded(fields.get("attribute") or "")
    for row in step.connection.execute(query.where(_r.kind.in_([*sorted(PERMANENT_KINDS), "exception"]))).all():
        holds = row.memory == row.id and not row.struck_by and (row.valid_until or "~") > run.now
        if plain(row.fact) in wordings or (holds and attribute and folded(row.attribute or "") == attribute):
            return True
    return False


def _in_review(step: Step, notes: Sequence[Entry]) -> bool:
    f = flags.c
    query = select(f.item).where(f.tenant == step.tenant, among(f.id, [e.id for e in notes]), f.closed_at.is_(None))
    return step.connection.execute(query.limit(1)).first() is not None


def _is_echo(reader: Reader, note: Entry, thread: str, wordings: set[str]) -> bool:
    """Whether the thread had been shown this fact before it wrote it down."""
    shown = (one for one in servings(reader, thread) if one.position < note.placement.position)
    return any(plain(memory.fact) in wordings for serving in shown for memory in serving.memories)
