"""Export and import."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

from stilltrue.api.access import Access
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.memory import Selection
from stilltrue.infra.paths import expanded
from stilltrue.replay.transfer.exporter import Transfer, export_to_path, export_to_stream
from stilltrue.replay.transfer.importer import import_export, opened
from stilltrue.replay.transfer.offline import ExportCopy
from stilltrue.replay.verify.stored import OnProgress, unwatched


def export(
    access: Access,
    file: str | os.PathLike[str] | BinaryIO,
    *,
    tenant: str | None = None,
    progress: OnProgress | None = None,
) -> Transfer:
    """Write the whole ledger, or one tenant's part of it, to a path or a binary stream."""
    if tenant is None and access.grant.tenant is None:
        access.as_operator("export every tenant")
    else:
        # What is in quarantine goes with it, and only a reviewer may see that.
        access.grant.require("audit")
        access.grant.require_whole("review")
        tenant = Selection.of(access.grant, tenant=tenant).tenant
    database = access.parts.database
    if isinstance(database, ExportCopy) and database.tenant is not None:
        raise StilltrueError(f"{database.name} is already one tenant's export: copy the file")
    if not isinstance(file, str | os.PathLike):
        return export_to_stream(database, file, tenant, progress or unwatched)
    if isinstance(database, ExportCopy) and expanded(file).resolve() == database.source.resolve():
        raise StilltrueError(f"{file} is the ledger itself: name another file")
    return export_to_path(database, Path(file), tenant, progress or unwatched)


def import_file(
    access: Access, file: str | os.PathLike[str] | BinaryIO, *, progress: OnProgress | None = None
) -> Transfer:
    """Make this empty ledger the one that was exported. A damaged or cut file imports nothing."""
    access.as_operator("import a ledger")
    access.unsealed()
    with opened(Path(file)) if isinstance(file, str | os.PathLike) else nullcontext(file) as stream:
        transfer = import_export(access.parts.database, stream, progress or unwatched)
    with access.parts.database.reading() as connection:
        access.parts.log.identify(connection)
    for listener in access.parts.writer.after_commit:
        listener()
    return transfer
