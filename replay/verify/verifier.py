"""Checking a whole ledger from one snapshot, and changing nothing."""

from collections.abc import Sequence

from sqlalchemy import Connection, inspect, select
from sqlalchemy.exc import DBAPIError

from stilltrue.infra.collector import collector_paused
from stilltrue.infra.db import schema
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.faults import is_outage
from stilltrue.infra.db.tables import has_damaged_pages
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections.base import Projection
from stilltrue.replay.verify.anchors import Anchors
from stilltrue.replay.verify.chain import Chain
from stilltrue.replay.verify.guards import guard_problems
from stilltrue.replay.verify.report import DamagedError, Findings, Problem, Report
from stilltrue.replay.verify.stored import OnProgress, decoded, stored_pages, unwatched
from stilltrue.replay.verify.trial import Trial, scratch

_LOG_TABLES = (schema.head, schema.events, schema.contents)


def verify(
    database: Database,
    projections: Sequence[Projection],
    anchors: Anchors | None = None,
    progress: OnProgress = unwatched,
) -> Report:
    """Check the log, its content and the projections given. Without `anchors`, that is all: `rebuild --check`."""
    findings = Findings()
    chain = Chain(findings, anchors.sizes if anchors else ())
    with scratch(database) as connection:
        try:
            ledger_id = _identity(connection)
            trial = Trial(connection, projections, findings)
            whole = _replay(connection, chain, trial, progress)
            if anchors:
                anchors.check(ledger_id, chain, whole=whole)
                unknown = (f"The projection `{name}` was not compared: its code is not here." for name in trial.others)
                findings.unproven.extend(unknown)
            for problem in guard_problems(connection):
                findings.add(problem)
            if anchors and has_damaged_pages(connection):
                findings.add(Problem("file", "SQLite's own integrity check fails: a page or an index is damaged"))
        except DamagedError as error:
            findings.add(error.problem)
        except DBAPIError as error:
            if is_outage(error):
                raise
            findings.add(Problem("file", "a table is damaged, or was altered, so that it cannot be read"))
    return findings.report(chain.tree.size, chain.tree.root())


def insist_on_log(database: Database, progress: OnProgress = unwatched) -> None:
    """Raise `DamagedError` unless the log and its content are whole. Its snapshots are short, for erasure's sake."""
    chain = Chain()
    with database.reading() as connection:
        _identity(connection)
        chain.began_at = read_head(connection).position
    while True:
        with database.reading() as connection:
            size = read_head(connection).position
            for page in stored_pages(connection, chain.tree.size or None):
                chain.add(page)
                if chain.tree.size < chain.began_at:
                    break
            else:
                chain.end_of_ledger(connection)
                return chain.insist()
        progress(chain.tree.size, size)


def _replay(connection: Connection, chain: Chain, trial: Trial, progress: OnProgress) -> bool:
    """Whether the log could be read to its end."""
    findings, size = chain.findings, read_head(connection).position
    whole = False

    def sound() -> bool:
        return not any(problem.part in ("log", "content") for problem in findings.problems)

    try:
        for page in stored_pages(connection):
            chain.add(page)
            if sound():
                with collector_paused():
                    trial.apply(decoded(page))
            progress(chain.tree.size, size)
        chain.end_of_ledger(connection)
        whole = True
    except DamagedError as error:
        findings.add(error.problem)
    except DBAPIError as error:
        if is_outage(error):
            raise
        message = "the database cannot read the page of events that starts here"
        raise DamagedError(Problem("log", message, chain.tree.size + 1)) from None
    if sound():
        trial.compare()
    else:
        findings.unproven.append("The projections were not compared, since the log that they come from is damaged.")
    return whole


def _identity(connection: Connection) -> str:
    present = inspect(connection).get_table_names()
    for table in _LOG_TABLES:
        if table.name not in present:
            raise DamagedError(Problem("schema", "the table is missing", table=table.name))
    heads = connection.execute(select(schema.head.c.ledger_id, schema.head.c.position).limit(2)).all()
    if len(heads) != 1 or not isinstance(heads[0].position, int):
        raise DamagedError(Problem("head", "there should be exactly one row, with a position"))
    return str(heads[0].ledger_id)
