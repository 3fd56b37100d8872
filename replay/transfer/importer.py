"""Checking an export, and loading one into an empty ledger or onto an earlier copy."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection, select

from stilltrue.domain.claims import fields_of
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events import Event
from stilltrue.domain.events.changes import Change, Placed
from stilltrue.domain.events.removal import Removal
from stilltrue.domain.events.upkeep import ClockReset
from stilltrue.infra.collector import collector_paused
from stilltrue.infra.db import schema
from stilltrue.infra.db.custody import copy_of, note_copy, note_signer
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.rows import insert_rows
from stilltrue.infra.db.statistics import keep_statistics
from stilltrue.infra.db.tables import holds_bad_time
from stilltrue.infra.eventstore.encoding import topic_of
from stilltrue.infra.eventstore.head import Head, read_head
from stilltrue.infra.eventstore.mapper import LoggedEvent
from stilltrue.infra.paths import expanded
from stilltrue.projections.builtin import BUILT_IN, apply_built_in
from stilltrue.projections.records import records
from stilltrue.projections.removals import delete_content
from stilltrue.replay.proofs.tree import Tree
from stilltrue.replay.transfer.export_file import ExportReader, Header
from stilltrue.replay.transfer.exporter import Transfer
from stilltrue.replay.verify.anchors import Anchors
from stilltrue.replay.verify.chain import Chain
from stilltrue.replay.verify.report import DamagedError, Findings, Problem, Report
from stilltrue.replay.verify.stored import OnProgress, decoded, unwatched

NOTHING_IMPORTED = "Nothing was imported: get an intact copy of the export"


@contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    # Closing a descriptor of a database that is in use would drop this process's locks on it.
    if Path(f"{expanded(path).resolve()}-wal").exists():
        raise StilltrueError(f"{path} is a database, not an export: make one of it with `stilltrue export`")
    try:
        file = expanded(path).open("rb")
    except OSError as error:
        raise StilltrueError(f"cannot read {path}: {error.strerror}") from None
    with file:
        yield file


def verify_export(file: BinaryIO, anchors: Anchors, progress: OnProgress = unwatched) -> Report:
    """All that `verify` checks of a log, straight from the file."""
    try:
        reader = ExportReader(file, anchors.sizes)
    except DamagedError as error:
        return Findings([error.problem]).report(0, b"")
    chain, whole = reader.chain, False
    try:
        for page in reader.pages():
            if not chain.findings.problems:
                decoded(page)
            progress(chain.tree.size, reader.header.position)
        whole = True
    except DamagedError as error:
        chain.findings.add(error.problem)
    anchors.check(reader.header.ledger, chain, whole=whole)
    if reader.header.tenant is not None:
        chain.findings.unproven.append(
            f"This is one tenant's export, with {reader.withheld:,} events withheld. It shows that the events in it "
            "are in the log, and cannot show that none of the withheld ones is this tenant's."
        )
    if reader.redacted:
        count = len(reader.redacted)
        chain.findings.unproven.append(f"The content of {count:,} events is left out, as it is or was in quarantine.")
    if reader.header.after:
        chain.findings.unproven.append(f"This is only the log's tail, after position {reader.header.after}.")
    return replace(chain.findings.report(chain.tree.size, chain.tree.root()), withheld=reader.withheld)


def insist_on_export(file: BinaryIO) -> Header:
    """Raise whatever would stop an import of this file, before a ledger is made for it."""
    with _importing():
        reader = _whole(ExportReader(file))
        for _ in reader.pages():
            reader.chain.insist()
        reader.chain.insist()
    return reader.header


def import_export(database: Database, file: BinaryIO, progress: OnProgress = unwatched) -> Transfer:
    with _importing():
        return load(database, _whole(ExportReader(file)), progress)


def load(database: Database, reader: ExportReader, progress: OnProgress = unwatched) -> Transfer:
    """One transaction, which commits only once the file's last line has been checked. What is held is passed over."""
    header, chain, count = reader.header, reader.chain, 0
    with database.writing() as connection:
        held = read_head(connection, lock=True)
        _insist_on_fit(connection, database.name, header, held)
        chain.sizes |= {held.position}
        for page in reader.pages():
            chain.insist()
            if new := [row for row in page if row.id > held.position]:
                if not count:
                    _insist_on_joint(database.name, chain, held, new[0])
                with collector_paused():
                    _store(connection, new, held.position)
            count += len(new)
            progress(chain.tree.size, header.position)
        chain.insist()
        if held.position and not count:
            if Tree.of(connection).root(header.position).hex() != header.root:
                raise _parted(database.name)
            return Transfer(header.ledger, None, 0, held.position, held.root.hex(), held.position)
        if any(holds_bad_time(connection, table, held.position) for one in BUILT_IN for table in one.tables):
            raise DamagedError(Problem("log", "an event holds a time that no ledger would write"))
        connection.execute(
            records.update().where(among(records.c.position, reader.redacted)).values(removed="redacted")
        )
        _take_over(connection, reader)
        keep_statistics(connection, held.position, header.position)
    return Transfer(header.ledger, header.tenant, count, header.position, header.root, held.position)


def _insist_on_fit(connection: Connection, name: str, header: Header, held: Head) -> None:
    if held.position and connection.scalar(select(schema.head.c.ledger_id)) != header.ledger:
        raise StilltrueError(
            f"an import needs an empty ledger or an earlier copy of this one, and {name} is another, "
            f"with {held.position:,} events: name a new one with --db"
        )
    if header.after > held.position:
        raise StilltrueError(
            f"this export begins after position {header.after}, and {name} ends at {held.position}: "
            f"import the earlier ones first, or export with --after {held.position}"
        )


def _insist_on_joint(name: str, chain: Chain, held: Head, first: LoggedEvent) -> None:
    if held.position and chain.roots.get(held.position) != held.root:
        raise _parted(name)
    if decoded([first])[0].recorded_at < held.recorded_at and first.topic != topic_of(ClockReset):
        raise DamagedError(Problem("log", "the event is recorded earlier than the one before it", first.id))


def _parted(name: str) -> StilltrueError:
    return StilltrueError(
        f"nothing was imported, since {name} and this export have gone separate ways: one of the two ledgers was "
        "written to after it was copied, or restored. Import a full export into a new ledger"
    )


def _take_over(connection: Connection, reader: ExportReader) -> None:
    """The head, and the bookkeeping."""
    header, chain = reader.header, reader.chain
    for table, lines in ((schema.offsets, reader.offsets), (schema.tallies, reader.tallies)):
        connection.execute(table.delete())
        insert_rows(connection, table, [tuple(line.model_dump().values()) for line in lines])
    head = schema.head.update().values(
        ledger_id=header.ledger,
        position=header.position,
        recorded_at=chain.recorded_at,
        frontier=bytes(chain.tree),
        generation=schema.head.c.generation + 1,
    )
    connection.execute(head.values(blinding_key=bytes.fromhex(header.blinding_key)) if header.blinding_key else head)
    copy = copy_of(connection)
    note_copy(connection, header.position, copy.name if copy else None)
    if reader.signer:
        note_signer(connection, reader.signer)


def _store(connection: Connection, page: Sequence[LoggedEvent], held: int) -> None:
    if events := decoded(page):
        insert_rows(
            connection, schema.events, [(e.id, e.originator_id, e.id, e.topic, e.state.decode(), e.node) for e in page]
        )
        insert_rows(connection, schema.contents, [(e.id, e.salt, e.body.decode()) for e in page if e.body])
        try:
            for event in events:
                _insist_on_shape(event)
            for projection in BUILT_IN:
                apply_built_in(connection, projection, projection.live_tables(), events)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError):
            message = f"an event from here to position {page[-1].id} is not one that a ledger would write"
            raise DamagedError(Problem("log", message, page[0].id)) from None
        for removal in (event for event in events if isinstance(event, Removal)):
            if earlier := [position for position in removal.positions if position <= held]:
                e = schema.events.c
                if connection.scalar(select(e.position).where(among(e.position, earlier), e.stream != removal.tenant)):
                    raise DamagedError(Problem("log", "the removal lists another tenant's content", removal.position))
                delete_content(connection, removal)


def _insist_on_shape(event: Event) -> None:
    """Whatever the tables would take, and a read would then fail on."""
    if isinstance(event, Placed) and any(p.memory == p.id and not p.valid_from for p in event.placements):
        raise ValueError("a memory with no start")
    if isinstance(event, Change) and event.content:
        fields = fields_of(event.content)
        if not all(isinstance(fields.get(name, {}), dict) for name in ("metadata", "extra", "about")):
            raise TypeError("not an object")


def _whole(reader: ExportReader) -> ExportReader:
    if reader.header.tenant is not None:
        raise StilltrueError(
            "this is one tenant's export, which lacks the rest of the log and so cannot become a ledger: "
            "read or verify it as it is, with --db FILE"
        )
    return reader


@contextmanager
def _importing() -> Iterator[None]:
    try:
        yield
    except DamagedError as error:
        raise DamagedError(error.problem, NOTHING_IMPORTED) from None
