"""Writing an export, from one snapshot."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any, BinaryIO

import orjson
from sqlalchemy import Connection, select

from stilltrue.domain.errors import NotFoundError, StilltrueError, UnavailableError
from stilltrue.domain.events.removal import Erased
from stilltrue.infra.db import schema
from stilltrue.infra.db.database import Database
from stilltrue.infra.eventstore.frontier import leaf_hash
from stilltrue.infra.eventstore.head import read_head
from stilltrue.infra.eventstore.mapper import LoggedEvent, topic_of
from stilltrue.infra.paths import expanded
from stilltrue.replay.proofs.keys import PRIVATE
from stilltrue.replay.transfer.export_file import Header
from stilltrue.replay.verify.chain import Chain
from stilltrue.replay.verify.report import DamagedError
from stilltrue.replay.verify.stored import OnProgress, stored_pages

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


class OvertakenError(UnavailableError):
    """An erasure came while the export was being written, so that it holds what no longer may be held."""


def export_to_path(database: Database, path: Path, tenant: str | None, progress: OnProgress) -> Transfer:
    """The file appears whole or not at all, for its owner alone."""
    target = expanded(path).resolve()
    try:
        _refuse_to_replace(database, target)
        for _ in range(ATTEMPTS):
            descriptor, draft = tempfile.mkstemp(".partial", f"{target.name[:100]}.", target.parent)
            try:
                with open(descriptor, "wb") as file:
                    transfer = export_to_stream(database, file, tenant, progress)
                    os.fsync(descriptor)
                _insist_on_no_erasure(database, transfer.position, tenant)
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


def export_to_stream(database: Database, file: BinaryIO, tenant: str | None, progress: OnProgress) -> Transfer:
    """If this raises, what was written lacks its last line, and cannot be imported."""
    digest, count = sha256(), 0

    def write(lines: Iterable[dict[str, Any]]) -> None:
        chunk = b"".join([orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE) for line in lines])
        digest.update(chunk)
        file.write(chunk)

    try:
        with database.reading() as connection:
            header, chain = _header(connection, tenant), Chain()
            write([header.model_dump()])
            for page in stored_pages(connection):
                chain.add(page)
                chain.insist()
                write(_lines(page, tenant))
                count += sum(tenant in (None, row.originator_id) for row in page)
                progress(chain.tree.size, header.position)
            chain.end_of_ledger(connection)
            chain.insist()
            write(_bookkeeping(connection, tenant))
    except DamagedError as error:
        problem = error.problem if tenant is None else f"the log is damaged at position {error.problem.position}"
        raise StilltrueError(f"{problem}. Its export could not be imported: run `stilltrue verify`") from None
    _insist_on_no_erasure(database, header.position, tenant)
    write([{"sha256": digest.hexdigest()}])
    file.flush()
    return Transfer(header.ledger, tenant, count, header.position, header.root)


def _header(connection: Connection, tenant: str | None) -> Header:
    head, e = read_head(connection), schema.events.c
    if tenant is not None and not connection.execute(select(e.position).where(e.stream == tenant).limit(1)).first():
        raise NotFoundError("the ledger has no events of this tenant: check its name")
    ledger, key = connection.execute(select(schema.head.c.ledger_id, schema.head.c.blinding_key)).one()
    key = key.hex() if tenant is None else None
    return Header.model_construct(
        ledger=ledger, tenant=tenant, position=head.position, root=head.root.hex(), blinding_key=key
    )


def _lines(page: Sequence[LoggedEvent], tenant: str | None) -> Iterator[dict[str, Any]]:
    for shown, rows in groupby(page, lambda row: tenant in (None, row.originator_id)):
        if not shown:
            yield {"withheld": [leaf_hash(row.state).hex() for row in rows]}
            continue
        for row in rows:
            line: dict[str, Any] = {"position": row.id, "tenant": row.originator_id, "topic": row.topic}
            line["state"], line["node"] = row.state.decode(), row.node.hex()
            if row.salt is not None and row.body is not None:
                line["salt"], line["content"] = row.salt.hex(), row.body.decode()
            yield line


def _bookkeeping(connection: Connection, tenant: str | None) -> Iterator[dict[str, Any]]:
    tallies = select(schema.tallies).order_by(*schema.tallies.primary_key)
    if tenant is None:
        offsets = connection.execute(select(schema.offsets).order_by(*schema.offsets.primary_key))
        yield from ({"offset": {str(name): value for name, value in row.items()}} for row in offsets.mappings())
    else:
        tallies = tallies.where(schema.tallies.c.tenant == tenant)
    for row in connection.execute(tallies).mappings():
        yield {"tally": {str(name): value for name, value in row.items()}}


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
