"""Dropping timed content once nothing more is to be learnt from it."""

from collections.abc import Callable, Iterable
from datetime import timedelta

from stilltrue.domain.events.upkeep import Lapsed
from stilltrue.domain.instants import Instant, shifted
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections.threads import passed_over, unread_threads
from stilltrue.services.compaction.expired import Spent, candidates, spent
from stilltrue.services.compaction.rollup import Horizons
from stilltrue.services.compaction.run import Run, Step
from stilltrue.services.erasure import purge


def purge_spent(run: Run, consolidate: Callable[[str, str], None], *, reads_all: bool) -> None:
    """With an extractor that `reads_all` languages, a turn that was passed over has to be read first like any other."""
    horizons = Horizons(run)
    for query in candidates(run.now):
        for tenant, rows in run.pages(query):
            ids = [row.id for row in rows]
            with run.looking(tenant) as step:
                through = read_head(step.connection).position
                due = list(spent(step, ids, run.now))
                wholes = _not_on_hold(step, due)
                run.done[tenant]["on_hold"] += len(due) - len(wholes)
                waiting = _unread(step, wholes, through, reads_all)
            for thread in sorted(waiting):
                consolidate(tenant, thread)
            if not wholes:
                continue
            with run.changing(tenant) as step:
                wholes = _not_on_hold(step, spent(step, ids, run.now))
                waiting = set() if run.dry else _unread(step, wholes, through, reads_all)
                ready = [one for one in wholes if waiting.isdisjoint(one.threads) and _as_seen(one, through)]
                _purge(run, step, _not_spared(step, ready, run.now), horizons)
    horizons.roll_months()


def _not_on_hold(step: Step, wholes: Iterable[Spent]) -> list[Spent]:
    return [one for one in wholes if not any(map(step.is_on_hold, one.entries))]


def _unread(step: Step, wholes: list[Spent], through: int, again: bool) -> set[str]:
    threads = {name for one in wholes for name in one.threads}
    return unread_threads(step.connection, step.tenant, threads, through, again=again)


def _not_spared(step: Step, wholes: list[Spent], now: Instant) -> list[Spent]:
    """A turn that could not be read is kept for a second period, in which a language model may be set."""
    oldest = shifted(now, -timedelta(days=2 * step.policy.transcript_days))
    spared = {position for position, said in passed_over(step.connection, step.tenant).items() if said > oldest}
    return [one for one in wholes if spared.isdisjoint(entry.placement.position for entry in one.entries)]


def _as_seen(whole: Spent, through: int) -> bool:
    """A turn that was corrected a moment ago has a replacement that no one has read."""
    return all(entry.placement.position <= through for entry in whole.entries)


def _purge(run: Run, step: Step, wholes: list[Spent], horizons: Horizons) -> None:
    claims = [entry for one in wholes for entry in one.entries if entry.claim and entry.content]
    outdone, refused = horizons.roll(step, [e for e in claims if e.claim and e.claim.kind == "metric"])
    wholes = [one for one in wholes if refused.isdisjoint(one.entries)]
    heads = [head for one in wholes for head in one.heads]
    ran_out = [head.placement for head in heads if head.placement.ending == "expired" and not head.placement.cut]
    lapsed = tuple(placement.id for placement in ran_out if placement.kind == "transcript")
    run.done[step.tenant].update(expired=len(lapsed), purged=len(heads))
    if step.uow:
        if lapsed:
            step.uow.append(Lapsed, step.tenant, ids=lapsed, reason="its timer ran out")
        purge(step.uow, step.tenant, [*outdone, *(entry.id for one in wholes for entry in one.entries)])
