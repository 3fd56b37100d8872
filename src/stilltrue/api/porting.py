"""Export and import."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from stilltrue.api.projecting import Projecting
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.memory import Selection
from stilltrue.infra.paths import expanded

if TYPE_CHECKING:
    from stilltrue.replay.transfer.exporter import Transfer
    from stilltrue.replay.verify.stored import OnProgress


class Porting(Projecting):
    def export(
        self,
        file: str | os.PathLike[str] | BinaryIO,
        *,
        tenant: str | None = None,
        progress: "OnProgress | None" = None,
    ) -> "Transfer":
        """Write the whole ledger, or one tenant's part of it, to a path or a binary stream."""
        from stilltrue.replay.transfer.exporter import export, export_to_path
        from stilltrue.replay.transfer.offline import ExportCopy
        from stilltrue.replay.verify.stored import unwatched

        if tenant is None and self.grant.tenant is None:
            self._as_operator("export every tenant")
        else:
            # What is in quarantine goes with it, and only a reviewer may see that.
            self.grant.require("audit")
            self.grant.require_whole("review")
            tenant = Selection.of(self.grant, tenant=tenant).tenant
        database = self.parts.database
        if isinstance(database, ExportCopy) and database.tenant is not None:
            raise StilltrueError(f"{database.name} is already one tenant's export: copy the file")
        if not isinstance(file, str | os.PathLike):
            return export(database, file, tenant, progress or unwatched)
        if isinstance(database, ExportCopy) and expanded(file).resolve() == database.source.resolve():
            raise StilltrueError(f"{file} is the ledger itself: name another file")
        return export_to_path(database, Path(file), tenant, progress or unwatched)

    def import_file(
        self, file: str | os.PathLike[str] | BinaryIO, *, progress: "OnProgress | None" = None
    ) -> "Transfer":
        """Make this empty ledger the one that was exported. A damaged or cut file imports nothing."""
        from stilltrue.replay.transfer.importer import import_export, opened
        from stilltrue.replay.verify.stored import unwatched

        self._as_operator("import a ledger")
        self._unsealed()
        with opened(Path(file)) if isinstance(file, str | os.PathLike) else nullcontext(file) as stream:
            transfer = import_export(self.parts.database, stream, progress or unwatched)
        with self.parts.database.reading() as connection:
            self.parts.log.identify(connection)
        for listener in self.parts.writer.after_commit:
            listener()
        return transfer
