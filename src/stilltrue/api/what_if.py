"""What would be believed under other settings."""

from pathlib import Path
from tempfile import TemporaryDirectory

from stilltrue.api.access import Access
from stilltrue.api.bootstrap import Parts
from stilltrue.domain.errors import NotFoundError, UnavailableError
from stilltrue.domain.events.base import WHOLE_LEDGER
from stilltrue.domain.policy import Policy
from stilltrue.infra.settings import Settings
from stilltrue.projections.governance import statements, tenants_of
from stilltrue.projections.queries.differences import Difference, between_ledgers
from stilltrue.projections.queries.memories import Reader
from stilltrue.replay.verify.stored import OnProgress, unwatched
from stilltrue.services.resend import Resender


def replay(
    access: Access,
    settings: Settings | None = None,
    *,
    tenant: str | None = None,
    subject: str | None = None,
    progress: OnProgress | None = None,
) -> list[Difference]:
    """Judge a tenant's records afresh in a private scratch ledger, and give what would hold that does not, and so on.

    What `settings` state of the policy goes over the tenant's own. `before` is this ledger's, `after` the other's.
    """
    access.as_operator("replay under other settings")
    settings = settings or access.parts.settings
    unstated = settings.model_copy(update={"policy": Policy(), "projections": ()})
    with access.reader(tenant=tenant, subject=subject) as live, TemporaryDirectory(prefix="stilltrue-") as folder:
        whose, source = live.selection.tenant, live.connection
        if whose not in tenants_of(source):
            raise NotFoundError(f"the ledger has no events of tenant {whose}: check --tenant")
        scratch = Parts(Path(folder, "replay.db"), unstated, access.parts.clock, create=True)
        with scratch.closing:
            for terms in (*statements(source, WHOLE_LEDGER), *statements(source, whose), settings.policy.stated):
                scratch.writer.set_policy(whose, terms, {})
            Resender(source, whose, scratch.ingest, scratch.consolidator).run(progress or unwatched)
            with scratch.database.reading() as connection:
                other = Reader(connection, live.selection, live.valid_at)
                if any(memory.unconfirmed for memory in other.holding()):
                    raise UnavailableError("the models are out of reach: see `stilltrue models fetch`")
                return list(between_ledgers(live, other))
