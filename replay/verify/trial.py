"""A replay into temporary tables, to be compared with the live ones of the same snapshot."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, inspect, select
from sqlalchemy.exc import SQLAlchemyError

from stilltrue.domain.events import Event
from stilltrue.infra.db import schema
from stilltrue.infra.db.database import Database
from stilltrue.infra.db.faults import is_outage, survivable
from stilltrue.infra.db.tables import temporary_schema
from stilltrue.projections.base import Projection, Tables
from stilltrue.projections.runner import SHADOW_SUFFIX, copies, owned
from stilltrue.replay.rebuild.copies import create_copies, feed, is_built_in
from stilltrue.replay.rebuild.failure import what_failed
from stilltrue.replay.verify.compare import compare
from stilltrue.replay.verify.report import Findings, Problem


class _Undo(Exception):
    pass


@contextmanager
def scratch(database: Database) -> Iterator[Connection]:
    """A snapshot in which whatever is written, temporary tables included, is gone at the end."""
    # Leaving by an exception rolls back. SQLite refuses to commit anything once it has met a damaged page.
    with suppress(_Undo), database.reading() as connection:
        connection.exec_driver_sql("SAVEPOINT trial")
        try:
            yield connection
        finally:
            with suppress(SQLAlchemyError):
                connection.exec_driver_sql("ROLLBACK TO trial")
        raise _Undo


class Trial:
    def __init__(self, connection: Connection, projections: Sequence[Projection], findings: Findings) -> None:
        self._connection = connection
        self._findings = findings
        self._replays: list[tuple[Projection, Tables, int | None]] = []
        tables = inspect(connection).get_table_names()
        rows = connection.execute(select(schema.projections)).all() if schema.projections.name in tables else []
        stored = {row.name: row for row in rows}
        stale = set(connection.scalars(select(owned.c.projection).where(owned.c.stale))) if owned.name in tables else ()
        self.others = sorted(
            name for name in stored.keys() - {p.name for p in projections} if not name.endswith(SHADOW_SUFFIX)
        )
        """The projections that the database has, and that were not given."""
        temporary = temporary_schema(connection)
        for projection in projections:
            row, built_in = stored.get(projection.name), is_built_in(projection)
            if row and row.version == projection.version and projection.name not in stale:
                replayed = copies(projection, "replayed_", temporary)
                create_copies(connection, replayed.values())
                self._replays.append((projection, replayed, None if built_in else row.position))
                if row.error:
                    held_up = f"The projection `{projection.name}` is compared only up to position {row.position}"
                    findings.unproven.append(f"{held_up}: {row.error}.")
            elif built_in:
                found = f"at version {row.version}" if row else "not listed"
                findings.add(Problem("projection", f"`{projection.name}` is {found}, not at {projection.version}"))
            else:
                findings.unproven.append(f"The projection `{projection.name}` is due for a rebuild: not compared.")

    def apply(self, events: Sequence[Event]) -> None:
        for replay in list(self._replays):
            projection, tables, through = replay
            due = events if through is None else [event for event in events if event.position <= through]
            try:
                with survivable(self._connection):
                    feed(self._connection, projection, tables, due)
            except Exception as error:
                if is_outage(error):
                    raise
                self._replays.remove(replay)
                span = f"positions {due[0].position} to {due[-1].position}"
                message = f"`{projection.name}` cannot be replayed over {span}: {what_failed(error)}"
                self._findings.add(Problem("projection", message))

    def compare(self) -> None:
        for projection, replayed, _ in self._replays:
            for table in projection.tables:
                compare(self._connection, table, replayed[table.name], self._findings)
            self._findings.projections.append(projection.name)
