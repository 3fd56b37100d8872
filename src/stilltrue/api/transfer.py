"""Export and import."""

import os
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from stilltrue.api.access import Access
from stilltrue.api.arguments import MOST, between
from stilltrue.api.changes import change_page
from stilltrue.api.proving import signing_key
from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.domain.events.base import WHOLE_LEDGER
from stilltrue.domain.events.custody import Restored
from stilltrue.infra.db.custody import note_copy
from stilltrue.infra.eventstore.head import read_head
from stilltrue.infra.paths import expanded
from stilltrue.projections.governance import indexed_events
from stilltrue.projections.queries.changes import MemoryChange
from stilltrue.replay.transfer.exporter import Transfer, export_to_path, export_to_stream
from stilltrue.replay.transfer.extracts import Extract, Part
from stilltrue.replay.transfer.importer import import_export, opened
from stilltrue.replay.transfer.move import Move
from stilltrue.replay.transfer.offline import ExportCopy
from stilltrue.replay.verify.stored import OnProgress, unwatched
from stilltrue.services.erasure.secure_delete import scrub

if TYPE_CHECKING:
    from stilltrue.replay.transfer.parquet import Tables


def export(
    access: Access,
    file: str | os.PathLike[str] | BinaryIO,
    *,
    tenant: str | None = None,
    after: int = 0,
    for_auditor: bool = False,
    with_quarantined: bool = False,
    move: bool = False,
    progress: OnProgress | None = None,
) -> Transfer:
    """Write the whole ledger, its tail `after` a position, or one tenant's part, to a path or a binary stream.

    `for_auditor` is one tenant without what is in quarantine. With `move`, the tenant's part imports as a new ledger.
    """
    database, extract = access.parts.database, _extract(access, tenant, after, for_auditor, with_quarantined, move)
    if isinstance(database, ExportCopy) and database.tenant is not None:
        raise StilltrueError(f"{database.name} is already one tenant's export: copy the file")
    if not isinstance(file, str | os.PathLike):
        return export_to_stream(database, file, extract, progress or unwatched)
    if isinstance(database, ExportCopy) and expanded(file).resolve() == database.source.resolve():
        raise StilltrueError(f"{file} is the ledger itself: name another file")
    return export_to_path(database, Path(file), extract, progress or unwatched)


def _extract(
    access: Access, tenant: str | None, after: int, for_auditor: bool, with_quarantined: bool, move: bool
) -> Extract:
    whole = tenant is None and access.grant.tenant is None and not for_auditor
    if between("after", after, 0, MOST) and not whole:
        raise StilltrueError("a tail is of the whole ledger: --after goes with neither --tenant nor --for-auditor")
    if (with_quarantined and not for_auditor) or (move and (for_auditor or tenant is None)):
        raise StilltrueError("--with-quarantined goes with --for-auditor, and --move with --tenant alone")
    if whole:
        access.as_operator("export every tenant")
        return Part(after=after)
    tenant, redacted = access.grant.tenant_for(access.whole_tenant(tenant)), for_auditor and not with_quarantined
    if move:
        access.as_operator("move a tenant")
        return Move(tenant, signing_key(access), access.parts.now())
    if not redacted:
        access.grant.require("review")
    return Part(tenant, redacted=redacted)


def export_parquet(
    access: Access, folder: str | os.PathLike[str], *, tenant: str | None = None, after: int | None = None
) -> "Tables":
    """Add to a folder's tables what has changed since they were last written, or in a new one, `after` a position."""
    from stilltrue.replay.transfer.parquet import Folder

    whose = access.whole_tenant(tenant, "read")
    with access.parts.database.reading() as connection:
        restores = [event.recorded_at for event in indexed_events(connection, WHOLE_LEDGER, Restored)]
        end = read_head(connection).position

    def pages(position: int) -> Iterator[tuple[list[MemoryChange], int]]:
        while position < end and (page := change_page(access, position, tenant=whose)).position > position:
            yield page.items, (position := page.position)

    try:
        tables = Folder(Path(folder), " ".join([access.parts.log.ledger_id, whose or "", *restores[-1:]]))
        if after and tables.position not in (None, after):
            raise StilltrueError(f"{folder} has the changes up to position {tables.position}: leave out --after")
        start = tables.position or after or 0
        return tables.extend(start, pages(start))
    except OSError as error:
        raise StilltrueError(f"cannot write to {folder}: {error.strerror or error}") from None


def import_file(
    access: Access, file: str | os.PathLike[str] | BinaryIO, *, progress: OnProgress | None = None
) -> Transfer:
    """Make this empty ledger the one that was exported, or bring a copy up to date. A bad file imports nothing."""
    access.as_operator("import a ledger")
    access.unsealed()
    with opened(Path(file)) if isinstance(file, str | os.PathLike) else nullcontext(file) as stream:
        transfer = import_export(access.parts.database, stream, progress or unwatched)
    with access.parts.database.reading() as connection:
        access.parts.log.identify(connection)
    for listener in access.parts.writer.after_commit:
        listener()
    access.parts.forget_cached()
    if not scrub(access.parts.database):
        raise UnavailableError(
            "it is imported, but a reader keeps erased text in the database's files: let it end, and import again"
        )
    return transfer


def mark_restored(access: Access, *, by: str | None = None, reason: str | None = None) -> int:
    """Record that this database was put back from a backup. Call it before anything else is written."""
    access.as_operator("record a restore")
    with access.parts.writer.unit_of_work() as uow:
        uow.withdraw()
        note_copy(uow.connection, uow.position)
        return uow.append(Restored, WHOLE_LEDGER, content=access.remarks(by, reason) or None).position
