"""The projections that every append updates in its own transaction, because decisions and reads depend on them."""

from sqlalchemy import Connection

from stilltrue.infra.db.schema import projections
from stilltrue.projections.aliases import Aliases
from stilltrue.projections.base import Projection
from stilltrue.projections.flags import Flags
from stilltrue.projections.keys import AccessKeys
from stilltrue.projections.records import Records
from stilltrue.projections.threads import Threads
from stilltrue.projections.timeline import Timeline
from stilltrue.projections.views import create_views

BUILT_IN: tuple[Projection, ...] = (Records(), Timeline(), Flags(), Aliases(), Threads(), AccessKeys())


def create_built_in(connection: Connection) -> None:
    """Make the empty tables and views of a new ledger. A null position means always at the head."""
    if connection.execute(projections.select().limit(1)).first():
        return
    for projection in BUILT_IN:
        for table in projection.tables:
            table.create(connection)
        connection.execute(projections.insert().values(name=projection.name, version=projection.version))
    create_views(connection)
