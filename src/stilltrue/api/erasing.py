"""Erasure."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, select

from stilltrue.api.bootstrap import Facet, Parts
from stilltrue.api.recalling import forget_cached
from stilltrue.api.remarks import remarks
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events.removal import SCRUB
from stilltrue.domain.memory import Selection
from stilltrue.infra.db.schema import chores

if TYPE_CHECKING:
    from stilltrue.services.erasure.plan import Plan
    from stilltrue.services.erasure.receipt import Preview, Receipt


def finished(parts: Parts, receipt: "Receipt") -> "Receipt":
    """See a committed erasure through: out of this process's caches, and out of the files."""
    from stilltrue.services.erasure.receipt import finish

    forget_cached(parts)
    return finish(parts.database, receipt)


class Erasing(Facet):
    def erase(
        self,
        *,
        id: str | None = None,
        subject: str | None = None,
        scope: str | None = None,
        tenant: str | None = None,
        reason: str | None = None,
        by: str | None = None,
    ) -> "Receipt":
        """Remove a memory, or all about a subject, for good. Raises `UnfinishedError` while a byte may remain."""
        from stilltrue.services.erasure.receipt import carry_out

        planner, said = self._planner(id, subject, scope, tenant), remarks(self, by, reason)
        with self.parts.writer.unit_of_work() as uow:
            receipt = carry_out(uow, planner(uow.connection), self.grant, self.parts.log.ledger_id, said)
        return finished(self.parts, receipt)

    def erasure_preview(
        self, *, id: str | None = None, subject: str | None = None, scope: str | None = None, tenant: str | None = None
    ) -> "Preview":
        """What `erase` would take now, and what it would leave."""
        from stilltrue.services.erasure.receipt import preview_of

        planner = self._planner(id, subject, scope, tenant)
        with self.parts.database.reading() as connection:
            return preview_of(planner(connection), self.grant)

    def erase_again(self, receipt: "Receipt | Mapping[str, Any] | str | bytes") -> "Receipt":
        """Repeat an erasure in a restored backup, from its receipt or that receipt's JSON."""
        from stilltrue.services.erasure.queries import ErasureQueries
        from stilltrue.services.erasure.reapply import plan_again
        from stilltrue.services.erasure.receipt import carry_out, read_receipt

        self.grant.require_whole("erase")
        log = self.parts.log
        first = read_receipt(receipt, log.ledger_id)
        tenant, said = self.grant.tenant_for(first.tenant), remarks(self, None, f"repeats event {first.position}")
        with self.parts.writer.unit_of_work() as uow:
            plan = plan_again(ErasureQueries(uow.connection, tenant), log.hasher, first)
            again = carry_out(uow, plan, self.grant, log.ledger_id, said)
        return finished(self.parts, again)

    def _planner(
        self, record_id: str | None, subject: str | None, scope: str | None, tenant: str | None
    ) -> "Callable[[Connection], Plan]":
        from stilltrue.services.erasure.plan import plan_records, plan_subject
        from stilltrue.services.erasure.queries import ErasureQueries

        self.grant.require("erase")
        if (record_id is None) == (subject is None) or (record_id is not None and scope is not None):
            raise StilltrueError("say what to erase: either an id, or a subject and optionally its scope")
        asked = Selection.of(self.grant, tenant=tenant, scope=scope, subject=subject)
        ids, hasher = [] if record_id is None else [Selection.id(record_id)], self.parts.log.hasher

        def plan(connection: Connection) -> "Plan":
            queries = ErasureQueries(connection, asked.tenant)
            if asked.subject:
                return plan_subject(queries, self.grant, hasher, asked.subject, asked.scope)
            return plan_records(queries, self.grant, ids)

        return plan

    def _start(self) -> None:
        """Finish an interrupted removal, unless that means waiting, or the database cannot be written."""
        super()._start()
        with self.parts.database.reading() as connection:
            owed = connection.scalar(select(chores.c.name).where(chores.c.name == SCRUB))
        if owed:
            from stilltrue.services.erasure.secure_delete import scrub_if_free

            scrub_if_free(self.parts.database)
