"""Ledgers that can only be read: an export, and a SQLite file where nothing may be written."""

import os
import sqlite3
import tempfile
from pathlib import Path

from sqlalchemy import NullPool, create_engine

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


class Frozen(Database):
    """SQLite needs files beside a database even to read it, unless it is told that the database will not change."""

    def __init__(self, path: Path) -> None:
        super().__init__(path, create=False)
        uri = f"{path.as_uri()}?immutable=1"
        self.engine = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(uri, isolation_level=None, check_same_thread=False, uri=True),
            poolclass=NullPool,
            hide_parameters=True,
        )
        self.sealed = f"{path} is read-only"


def holds_export(path: Path) -> bool:
    """Ask only of a file that SQLite has refused."""
    if not os.access(path, os.R_OK) or Path(f"{path.resolve()}-wal").exists():
        return False
    with opened(path) as file:
        return is_export(file.read(64))
