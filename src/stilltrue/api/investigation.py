"""Who was told a memory, and what is held about someone."""

from collections.abc import Sequence

from stilltrue.api.access import Access
from stilltrue.api.arguments import named
from stilltrue.domain.errors import NotFoundError, StilltrueError
from stilltrue.domain.grants import OPERATOR
from stilltrue.domain.memory import Selection
from stilltrue.projections.usage.exposure import Exposure, exposures
from stilltrue.services.dossier import Holding, dossier_of
from stilltrue.services.erasure.queries import ErasureQueries

MAX_ALIASES = 50


def exposure(access: Access, id: str, *, tenant: str | None = None) -> list[Exposure]:
    """Each time that a thread was served this memory, or one derived from it."""
    with access.reader("audit", tenant=access.whole_tenant(tenant)) as reader:
        return exposures(reader.connection, reader.selection.tenant, Selection.id(id))


def dossier(
    access: Access, subject: str, *, aliases: str | Sequence[str] = (), tenant: str | None = None
) -> list[Holding]:
    """The subject's records, the turns by it or about it, and whatever else has one of its names."""
    given = [subject, *([aliases] if isinstance(aliases, str) else aliases)]
    if len(given) > MAX_ALIASES + 1:
        raise StilltrueError(f"a dossier takes at most {MAX_ALIASES} aliases")
    names = [named("subject", name or "") or "" for name in given]
    with access.reader("audit", tenant=access.whole_tenant(tenant)) as reader:
        queries = ErasureQueries(reader.connection, reader.selection.tenant)
        if not (held := dossier_of(queries, names, access.grant, reader.valid_at)) and access.grant == OPERATOR:
            elsewhere = {found.tenant for found in queries.sweep.naming(reader.connection, names[0]) if found.id}
            if others := sorted(elsewhere - {queries.tenant}):
                raise NotFoundError(f"tenant {queries.tenant} has nothing of this name, but try --tenant {others[0]}")
        return held
