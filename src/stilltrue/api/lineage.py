"""Why a memory is believed."""

from stilltrue.api.access import Access
from stilltrue.api.arguments import When
from stilltrue.domain.memory import Selection
from stilltrue.projections.queries.lineage import Lineage, lineage


def why(access: Access, id: str, *, tenant: str | None = None, known_at: When | None = None) -> Lineage:
    """A memory with the records that made it, and the memories around it."""
    with access.reader(tenant=tenant, known_at=known_at) as reader:
        return lineage(reader, Selection.id(id))
