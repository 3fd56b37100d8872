"""Rebuilds and users' own projections."""

from stilltrue.api.access import Access
from stilltrue.api.proving import verify_ledger
from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections import search
from stilltrue.projections.base import Projection
from stilltrue.projections.queries.status import Progress
from stilltrue.replay.rebuild.catch_up import progress_rows
from stilltrue.replay.rebuild.copies import is_built_in
from stilltrue.replay.rebuild.rebuild import rebuild_tables, retire
from stilltrue.replay.rebuild.registration import checked, chosen, install
from stilltrue.replay.transfer.offline import ExportCopy
from stilltrue.replay.verify.report import Findings, Report
from stilltrue.replay.verify.stored import OnProgress, unwatched
from stilltrue.replay.verify.verifier import verify


def rebuild(access: Access, *names: str, check: bool = False, progress: OnProgress | None = None) -> Report:
    """Rebuild the projections named, or all, from the log. With `check`, only compare them with it."""
    access.as_operator("rebuild projections")
    database, projections = access.parts.database, chosen(names, access.parts.follower.projections())
    if check:
        if isinstance(database, ExportCopy):
            return verify_ledger(access, progress=progress)
        return verify(database, projections, None, progress or unwatched)
    access.unsealed()
    for projection in projections:
        if not is_built_in(projection):
            install(database, projection)
    rebuild_tables(database, projections, progress or unwatched)
    with database.writing() as connection:
        if not names:
            search.discard(connection)
        head = read_head(connection)
    return Findings(projections=[one.name for one in projections]).report(head.position, head.root)


def project(access: Access, projection: Projection) -> Progress:
    """Bring a projection of your own up to date, and keep it so until the ledger closes."""
    access.as_operator("add a projection")
    access.parts.follow().add(checked(projection))
    return _progress(access, [projection])[0]


def catch_up(access: Access) -> list[Progress]:
    """Wait until each of your own projections has reached the head of the log, or failed."""
    access.as_operator("run projections")
    projections = access.parts.follower.projections()
    if projections:
        access.parts.follower.catch_up(projections)
    return _progress(access, projections)


def drop_projection(access: Access, name: str) -> None:
    """Remove a projection of your own, and its tables."""
    access.as_operator("drop a projection")
    access.unsealed()
    access.parts.follower.discard(name)
    retire(access.parts.database, name)


def _progress(access: Access, projections: list[Projection]) -> list[Progress]:
    with access.parts.database.reading() as connection:
        rows = progress_rows(connection, [projection.name for projection in projections])
    if absent := [projection.name for projection in projections if projection.name not in rows]:
        raise StilltrueError(f"the projection `{absent[0]}` could not be set up: run `stilltrue rebuild {absent[0]}`")
    return [Progress(row.name, row.version, row.position, row.error) for row in rows.values()]
