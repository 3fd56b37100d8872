"""An export, opened as a ledger that can only be read."""

import os
import tempfile
from pathlib import Path

from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.migrations import migrate
from stilltrue.projections.builtin import create_built_in
from stilltrue.replay.transfer.export_file import ExportReader, is_export
from stilltrue.replay.transfer.importer import load, opened
from stilltrue.replay.verify.report import DamagedError


class ExportCopy(Database):
    """An export, checked and loaded into a private folder that goes when it is closed."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self._folder = tempfile.TemporaryDirectory(prefix="stilltrue-")
        super().__init__(Path(self._folder.name, "export.db"))
        self.name = str(source)
        try:
            with opened(source) as file:
                reader = ExportReader(file)
                if reader.header.after:
                    raise StilltrueError(f"{source} is only a log's tail: import it after the export that it follows")
                migrate(self, create=True, then=create_built_in)
                self.tenant = load(self, reader).tenant
        except BaseException as error:
            self.close()
            if isinstance(error, DamagedError):
                raise DamagedError(error.problem, f"{source} cannot be read: get an intact copy") from None
            raise
        self.sealed = f"{source} is an export, which can only be read: `stilltrue import` makes a ledger of it"

    def close(self) -> None:
        super().close()
        self._folder.cleanup()


def holds_export(path: Path) -> bool:
    """Ask only of a file that SQLite has refused."""
    if not os.access(path, os.R_OK) or Path(f"{path.resolve()}-wal").exists():
        return False
    with opened(path) as file:
        return is_export(file.read(64))
