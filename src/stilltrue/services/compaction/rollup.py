"""Resolution falls with age: readings become a month's baseline, and months a year's."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from sqlalchemy import select

from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.baselines import Baseline, Period
from stilltrue.domain.claims import Entry, Fields
from stilltrue.domain.instants import shifted
from stilltrue.domain.metric_values import Value, value_of
from stilltrue.domain.names import fingerprint, folded
from stilltrue.domain.timeline.links import Links
from stilltrue.domain.timeline.runs import claim_of
from stilltrue.infra.db.dialects import among
from stilltrue.projections.flags import flags
from stilltrue.projections.records import records
from stilltrue.projections.timeline import placements
from stilltrue.services.compaction.expired import BASELINE, HEADS, IS_BASELINE, is_baseline, members_of
from stilltrue.services.compaction.run import BY, Run, Step
from stilltrue.services.erasure import purge

MAX_SOURCES = 1000
"""Past this many, a baseline names the one that it replaces in place of the purged readings."""

_r, _p = records.c, placements.c
_STANDING = HEADS.where(_p.slot.is_not(None), _p.struck_by.is_(None))


class Series(NamedTuple):
    scope: str
    subject: str
    attribute: str | None

    def baseline(self, period: Period) -> str:
        name = self.attribute or ""
        if len(name) > 230:
            name = f"{name[:200]}_{fingerprint(folded(name))}"
        return f"{name}_{period.grain}_baseline".removeprefix("_")


class Horizons:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._long_ago = shifted(run.now, -timedelta(days=run.settings.compaction.monthly_baseline_days))
        self._written: set[tuple[str, Series, Period]] = set()

    def roll(self, step: Step, readings: Sequence[Entry]) -> tuple[list[str], set[Entry]]:
        """See that baselines count these readings. Gives the baselines outdone, and the readings that must stay."""
        months: dict[tuple[Series, Period], list[Entry]] = {}
        # What was counted and purged cannot be taken out again, so its correction is not counted beside it.
        late = {entry for entry in readings if _corrects_the_purged(step, entry)}
        unread = {e for e in readings if _counts(e) and not _value(e) and any(map(str.isdigit, _fields(e)["fact"]))}
        for entry in (entry for entry in readings if entry not in late):
            fields = _fields(entry)
            series = Series(fields["scope"], fields["subject"], fields.get("attribute"))
            months.setdefault((series, Period.month_of(claim_of(entry).valid_from)), []).append(entry)
        periods: dict[tuple[Series, Period], list[Entry]] = {}
        for (series, month), its in months.items():
            monthly = month.end > self._long_ago or self._stored(step, series, month)
            periods.setdefault((series, month if monthly else Period(month.year)), []).extend(its)
        outdone, refused = self._add_all(step, periods)
        return outdone, refused | late | unread

    def roll_months(self) -> None:
        """Fold each monthly baseline into its year's once it is old, and nothing about it is in doubt."""
        old = _STANDING.where(_r.kind == "metric", IS_BASELINE, _r.attribute.endswith("monthly_baseline"))
        for tenant, rows in self._run.pages(old.where(_p.valid_until <= self._long_ago)):
            with self._run.changing(tenant) as step:
                periods: dict[tuple[Series, Period], list[Entry]] = {}
                for entry in step.identity_map.all([row.id for row in rows]):
                    if entry.content and _counts(entry) and not entry.placement.cut and self._is_final(step, entry):
                        fields = _fields(entry)
                        series = Series(fields["scope"], fields["subject"], _summary(entry).get("of"))
                        periods.setdefault((series, Period(int(claim_of(entry).valid_from[:4]))), []).append(entry)
                outdone, refused = self._add_all(step, periods)
                rolled = [entry.id for its in periods.values() for entry in its if entry not in refused]
                self._run.done[tenant]["purged"] += len(rolled)
                if step.uow:
                    purge(step.uow, tenant, [*outdone, *rolled])

    def _is_final(self, step: Step, month: Entry) -> bool:
        """A reading that outlasts its month's baseline would later be counted a second time."""
        sources = among(_r.id, claim_of(month).derived_from)
        left = select(_r.id).where(_r.tenant == step.tenant, sources, _r.removed.is_(None)).limit(1)
        return not _in_review(step, month) and not step.is_on_hold(month) and not step.connection.execute(left).first()

    def _add_all(self, step: Step, periods: dict[tuple[Series, Period], list[Entry]]) -> tuple[list[str], set[Entry]]:
        outdone, refused = [], set()
        for (series, period), its in periods.items():
            old = self._stored(step, series, period)
            if (record := self._revised(step, series, period, old, its)) is None:
                continue
            if record.body and not self._write(step, series, period, record):
                refused.update(its)
            elif old and not step.is_on_hold(old):
                outdone.append(old.id)
        return outdone, refused

    def _write(self, step: Step, series: Series, period: Period, record: Delivery) -> bool:
        # A baseline that was erased, or is in quarantine, is not written again.
        if step.identity_map.get((record.body or {})["id"]):
            return True
        if step.uow and (result := self._run.ingest.submit([record])[0]).status == "rejected":
            self._run.problem(f"metrics were kept, because their baseline was rejected: {result.reason}")
            return False
        self._run.done[step.tenant]["baselines"] += (step.tenant, series, period) not in self._written
        self._written.add((step.tenant, series, period))
        return True

    def _stored(self, step: Step, series: Series, period: Period) -> Entry | None:
        hasher = self._run.ingest.writer.log.hasher
        slot = hasher.slot(step.tenant, series.scope, series.subject, series.baseline(period))
        query = _STANDING.where(_p.slot == slot, _p.reach > period.start, _p.reach <= period.end, IS_BASELINE)
        found = step.identity_map.all(step.connection.scalars(query.order_by(_r.position.desc())).all())
        return next((entry for entry in found if not entry.placement.cut), None)

    def _revised(
        self, step: Step, series: Series, period: Period, old: Entry | None, due: list[Entry]
    ) -> Delivery | None:
        """The baseline that replaces `old`: with no body if it would count nothing, and None if nothing changes."""
        sources = dict.fromkeys(claim_of(old).derived_from if old else ())
        fallen = [e for e in step.identity_map.all(sources) if _has_fallen(e)] if old and old.placement.flags else []
        fallen += [entry for entry in due if entry.id in sources and not _counts(entry) and entry not in fallen]
        wrong = [entry for entry in fallen if entry.content]
        new = [entry for entry in due if entry.id not in sources and _counts(entry)]
        if not new and not wrong:
            return None
        if new and period.month:
            new = list(dict.fromkeys([*new, *self._rest_of(step, period, new, sources)]))
        baseline = Baseline.stored(_summary(old)) if old else Baseline()
        for entry in wrong:
            baseline.remove(_value(entry))
        for entry in new:
            if is_baseline(entry):
                baseline.absorb(Baseline.stored(_summary(entry)))
            else:
                baseline.add(Period.month_of(claim_of(entry).valid_from).month, _value(entry))
        # What cannot be taken out again, being purged or erased, keeps the baseline in review until that is settled.
        for entry in wrong if old and _in_review(step, old) else fallen:
            del sources[entry.id]
        if old and len(sources) + len(new) > MAX_SOURCES:
            sources = dict.fromkeys(
                [old.id, *(e.id for e in step.identity_map.all(sources) if e.content or e in fallen)]
            )
        changes = fingerprint(old.id if old else "", *sorted(entry.id for entry in (*new, *wrong)))
        record = {"id": BASELINE + changes, "tenant": step.tenant, "supersedes": old and old.id}
        derived_from = (*sources, *(entry.id for entry in new))
        body = record | self._stated(series, period, baseline) if baseline.readings else None
        return Delivery(body, BY, derived_from=derived_from)

    def _rest_of(self, step: Step, month: Period, new: list[Entry], sources: dict[str, None]) -> list[Entry]:
        """The month's readings whose turn has not come. Counting them now spares a new baseline every day."""
        room = MAX_SOURCES - len(sources) - len(new)
        slots = {claim_of(entry).slot for entry in new}
        query = _STANDING.where(among(_p.slot, slots), _p.reach >= month.start, _p.kind == "metric")
        # A value that is still being restated may go on for ever, and would keep the month from closing.
        over = ~_p.restated | (_p.valid_until <= self._run.now)
        query = query.where(_p.valid_from < min(month.end, self._run.now), over, ~IS_BASELINE)
        heads = step.identity_map.all(step.connection.scalars(query.limit(max(room, 0))).all())
        members = members_of(step.connection, step.tenant, [head.id for head in heads if head.placement.restated])
        claims = [*heads, *step.identity_map.all([claim for its in members.values() for claim in its])]
        attribute = _fields(new[0]).get("attribute")
        return [
            entry
            for entry in claims
            if entry.content and entry.id not in sources and _counts(entry) and claim_of(entry).kind == "metric"
            if Period.month_of(claim_of(entry).valid_from) == month and _fields(entry).get("attribute") == attribute
            if not _corrects_the_purged(step, entry)
        ][: max(room, 0)]

    def _stated(self, series: Series, period: Period, baseline: Baseline) -> dict[str, Any]:
        # It ends with its period, and never later than now, so it is not served as current.
        end = min(period.end, self._run.now)
        record = {
            "time": self._run.now,
            "scope": series.scope,
            "subject": series.subject,
            "attribute": series.baseline(period),
            "kind": "metric",
            "many": True,
            "fact": baseline.sentence(series.attribute, period),
            "valid_from": period.start,
            "valid_until": end,
            "expires_at": end,
            "reason": "what it sums up has had its time",
            "metadata": {"baseline": {"of": series.attribute, **baseline.summary()}},
        }
        # A total can look like a card number by chance.
        if baseline.units and self._run.ingest.screen.secret(record):
            return self._stated(series, period, Baseline(baseline.readings, baseline.months))
        return record


def _fields(entry: Entry) -> Fields:
    return entry.fields or {}


def _value(reading: Entry) -> Value | None:
    fields = _fields(reading)
    return value_of(fields["fact"], named=bool(fields.get("attribute")))


def _summary(baseline: Entry) -> Fields:
    return dict(_fields(baseline)["metadata"]["baseline"])


def _corrects_the_purged(step: Step, entry: Entry) -> bool:
    struck = Links(step.identity_map).lineage(entry, across_moves=True)[1:]
    return any(one.content is None and not one.erased and one.claim and one.claim.kind == "metric" for one in struck)


def _has_fallen(entry: Entry) -> bool:
    return entry.erased or entry.header.reverted or entry.placement.struck_by is not None


def _counts(entry: Entry) -> bool:
    """A reading that was corrected, or replaced from the moment it began, never held."""
    placement = entry.placement
    never = (
        placement.memory == entry.id
        and placement.valid_from == placement.valid_until
        and (placement.successor or placement.ending == "corrected")
    )
    return placement.struck_by is None and not never


def _in_review(step: Step, entry: Entry) -> bool:
    f = flags.c
    is_open = select(f.item).where(f.tenant == step.tenant, f.id == entry.id, f.closed_at.is_(None)).limit(1)
    return bool(entry.placement.flags and step.connection.execute(is_open).first())
