"""Records that one ledger was sent after an erasure, and that another has stored before repeating it."""

from collections.abc import Mapping, Sequence

from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.domain.admission import Admission, Admitted
from stilltrue.domain.events.removal import Erased
from stilltrue.domain.holds import hold_on
from stilltrue.domain.instants import Instant
from stilltrue.domain.timeline.commands import Amend
from stilltrue.domain.tombstones import Tombstones
from stilltrue.projections.governance import standing_holds
from stilltrue.projections.repository import SqlRepository
from stilltrue.services.erasure.plan import Plan
from stilltrue.services.erasure.queries import ErasureQueries
from stilltrue.services.erasure.removal import erase


class Latecomers:
    """They are reverted for the erasure, and then meet its tombstones in their order, as they did the first time."""

    def __init__(self, uow: UnitOfWork, tenant: str, ids: Sequence[str]) -> None:
        self._uow, self._tenant, self._ids = uow, tenant, ids

    def __bool__(self) -> bool:
        return bool(self._ids)

    def set_aside(self) -> None:
        for record_id in reversed(self._ids):
            self._uow.decide(self._tenant, Amend(record_id, {"reverted": True}))
        self._uow.flush()

    def admit_again(self, as_of: Instant, remarks: Mapping[str, str]) -> list[Erased]:
        """Gives the erasure of those that are turned away, if any is."""
        uow, tenant, refused = self._uow, self._tenant, list[str]()
        terms = uow.decider(tenant).terms
        identity_map, repository = terms.identity_map, SqlRepository(tenant, lambda: uow.connection)
        admission = Admission(terms, Tombstones(repository, terms.hasher, tenant, ()))
        for entry in identity_map.all(self._ids):
            header, content, barred = entry.header, entry.content, entry.erased
            if content is not None:
                one = Admitted(entry.id, tenant, content["record"], content, None if header.untimed else header.time)
                reason = admission.against_erasures(one, entry.id, identity_map.sent(header.target), header.time)
                barred = reason is not None and reason.code in ("subject_erased", "target_barred")
                refused += [entry.id] if reason else []
                if reason is None:
                    uow.decide(tenant, Amend(entry.id, {"reverted": False}))
            if barred:
                admission.tombstones.turn_away(entry.id)
                waiting = [one for one in identity_map.changes_to(entry.id) if one.content and one.header.waiting]
                refused += [
                    one.id for one in waiting if not one.header.reverted and "subject" not in (one.fields or {})
                ]
        uow.flush()
        if not refused:
            return []
        queries, why = ErasureQueries(uow.connection, tenant), dict.fromkeys(refused, "change")
        plan = Plan(tenant, queries.identity_map.all(why), why, queries.positions(why), as_of=as_of)
        holds = standing_holds(uow.connection, tenant)
        plan.holds = [hold for entry in plan.entries if (hold := hold_on(entry, holds, queries.identity_map))]
        return [erase(uow, plan, remarks)]
