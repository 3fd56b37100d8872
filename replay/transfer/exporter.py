"""Writing an export, from one snapshot."""

import os
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, BinaryIO

import orjson
from sqlalchemy import select

from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.domain.events.removal import Erased
from stilltrue.infra.db import schema
from stilltrue.infra.db.database import Database
from stilltrue.infra.eventstore.encoding import topic_of
from stilltrue.infra.eventstore.head import read_head
from stilltrue.infra.paths import expanded
from stilltrue.replay.proofs.keys import PRIVATE
from stilltrue.replay.transfer.extracts import Extract
from stilltrue.replay.verify.report import DamagedError
from stilltrue.replay.verify.stored import OnProgress

ATTEMPTS = 5
_IRREPLACEABLE = (b"SQLite format 3\0", PRIVATE.encode())


@dataclass(frozen=True, slots=True)
class Transfer:
    """What an export or an import carried."""

    ledger: str
    tenant: str | None
    events: int
    position: int
    root: str
    after: int = 0
    """Where it began, if it was a tail or was appended."""


class OvertakenError(UnavailableError):
    """An erasure came while the export was being written, so that it holds what no longer may be held."""


def export_to_path(database: Database, path: Path, extract: Extract, progress: OnProgress) -> Transfer:
    """The file appears whole or not at all, for its owner alone."""
    target = expanded(path).resolve()
    try:
        _refuse_to_replace(database, target)
        for _ in range(ATTEMPTS):
            descriptor, draft = tempfile.mkstemp(".partial", f"{target.name[:100]}.", target.parent)
            try:
                with open(descriptor, "wb") as file:
                    transfer, read_at = _export(database, file, extract, progress)
                    os.fsync(descriptor)
                _insist_on_no_erasure(database, read_at, extract.tenant)
                os.replace(draft, target)
                return transfer
            except OvertakenError:
                continue
            finally:
                Path(draft).unlink(missing_ok=True)
    except OSError as error:
        raise StilltrueError(f"cannot write {path}: {error.strerror}") from None
    raise OvertakenError(
        f"erasures overtook the export {ATTEMPTS} times, and nothing was kept: run it again after them"
    )


def export_to_stream(database: Database, file: BinaryIO, extract: Extract, progress: OnProgress) -> Transfer:
    """If this raises, what was written lacks its last line, and cannot be imported."""
    return _export(database, file, extract, progress)[0]


def _export(database: Database, file: BinaryIO, extract: Extract, progress: OnProgress) -> tuple[Transfer, int]:
    """With the position of the snapshot."""
    digest, count, tenant = sha256(), 0, extract.tenant

    def write(lines: Iterable[dict[str, Any]]) -> None:
        chunk = b"".join([orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines])
        digest.update(chunk)
        file.write(chunk)

    try:
        with database.reading() as connection:
            read_at, pages = read_head(connection).position, extract.pages(connection, progress)
            [header] = next(pages)
            write([header])
            for page in pages:
                write(page)
                count += sum("state" in line for line in page)
    except DamagedError as error:
        problem = error.problem if tenant is None else f"the log is damaged at position {error.problem.position}"
        raise StilltrueError(f"{problem}. Its export could not be imported: run `stilltrue verify`") from None
    _insist_on_no_erasure(database, read_at, tenant)
    write([{"sha256": digest.hexdigest()}])
    file.flush()
    return Transfer(header["ledger"], tenant, count, header["position"], header["root"], header["after"]), read_at


def _insist_on_no_erasure(database: Database, after: int, tenant: str | None) -> None:
    e = schema.events.c
    erasures = select(e.stream).where(e.position > after, e.topic == topic_of(Erased))
    with database.reading() as connection:
        if any(tenant in (None, stream) for stream in connection.scalars(erasures).all()):
            raise OvertakenError("an erasure came during the export: delete what was written, and export again")


def _refuse_to_replace(database: Database, target: Path) -> None:
    own = database.path and database.path.resolve()
    if own and str(target) in (f"{own}{suffix}" for suffix in ("", "-wal", "-shm", "-journal")):
        raise StilltrueError(f"{target} is the ledger itself: name another file")
    if not target.exists():
        return
    if not target.is_file():
        raise StilltrueError(f"{target} is not a regular file: name one, or give `-` for standard output")
    # A database in use is not opened: closing it again would drop this process's locks on it.
    if not (own and target.samefile(own)) and not Path(f"{target}-wal").exists():
        with target.open("rb") as file:
            if not file.read(16).startswith(_IRREPLACEABLE):
                return
    raise StilltrueError(f"{target} is a database or a signing key, and will not be overwritten: name another file")
