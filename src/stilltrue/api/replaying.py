"""Rebuilds and users' own projections. Proofs, exports and imports are inherited."""

from typing import TYPE_CHECKING

from stilltrue.api.porting import Porting
from stilltrue.api.projecting import chosen, follower, following
from stilltrue.api.proving import Proving
from stilltrue.domain.errors import StilltrueError
from stilltrue.projections.base import Projection

if TYPE_CHECKING:
    from stilltrue.projections.queries.status import Progress
    from stilltrue.replay.verify.report import Report
    from stilltrue.replay.verify.stored import OnProgress


class Replaying(Proving, Porting):
    def _start(self) -> None:
        super()._start()
        if self.parts.settings.projections and not self.parts.database.sealed:
            self.parts.part(following)

    def rebuild(self, *names: str, check: bool = False, progress: "OnProgress | None" = None) -> "Report":
        """Rebuild the projections named, or all, from the log. With `check`, only compare them with it."""
        from stilltrue.infra.eventstore.head import read_head
        from stilltrue.projections import search
        from stilltrue.replay.rebuild.copies import is_built_in
        from stilltrue.replay.rebuild.rebuild import rebuild
        from stilltrue.replay.rebuild.registration import install
        from stilltrue.replay.transfer.offline import ExportCopy
        from stilltrue.replay.verify.report import Findings
        from stilltrue.replay.verify.stored import unwatched
        from stilltrue.replay.verify.verifier import verify

        self._as_operator("rebuild projections")
        database, projections = self.parts.database, chosen(names, self._own_projections())
        if check:
            if isinstance(database, ExportCopy):
                return self.verify(progress=progress)
            return verify(database, projections, None, progress or unwatched)
        self._unsealed()
        for projection in projections:
            if not is_built_in(projection):
                install(database, projection)
        rebuild(database, projections, progress or unwatched)
        with database.writing() as connection:
            if not names:
                search.discard(connection)
            head = read_head(connection)
        return Findings(projections=[one.name for one in projections]).report(head.position, head.root)

    def project(self, projection: Projection) -> "Progress":
        """Bring a projection of your own up to date, and keep it so until the ledger closes."""
        from stilltrue.replay.rebuild.registration import checked

        self._as_operator("add a projection")
        self.parts.part(following).add(checked(projection))
        return self._progress([projection])[0]

    def catch_up(self) -> "list[Progress]":
        """Wait until each of your own projections has reached the head of the log, or failed."""
        self._as_operator("run projections")
        projections = self._own_projections()
        if projections:
            self.parts.part(follower).catch_up(projections)
        return self._progress(projections)

    def drop_projection(self, name: str) -> None:
        """Remove a projection of your own, and its tables."""
        from stilltrue.replay.rebuild.rebuild import retire

        self._as_operator("drop a projection")
        self._unsealed()
        self.parts.part(follower).discard(name)
        retire(self.parts.database, name)

    def _progress(self, projections: list[Projection]) -> "list[Progress]":
        from stilltrue.projections.queries.status import Progress
        from stilltrue.replay.rebuild.catch_up import progress_rows

        with self.parts.database.reading() as connection:
            rows = progress_rows(connection, [projection.name for projection in projections])
        if absent := [projection.name for projection in projections if projection.name not in rows]:
            raise StilltrueError(
                f"the projection `{absent[0]}` could not be set up: run `stilltrue rebuild {absent[0]}`"
            )
        return [Progress(row.name, row.version, row.position, row.error) for row in rows.values()]
