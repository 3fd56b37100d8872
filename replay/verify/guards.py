"""Checking and restoring the triggers that keep events immutable, and the views."""

from collections.abc import Iterator

from sqlalchemy import Connection, inspect

from stilltrue.infra.db.guards import events_are_guarded, guard_events, wrong_views
from stilltrue.infra.db.tables import drop
from stilltrue.projections.views import LATER, create_views, definitions
from stilltrue.replay.verify.report import Problem


def guard_problems(connection: Connection) -> Iterator[Problem]:
    if not events_are_guarded(connection):
        yield Problem("schema", "the trigger that refuses edits is missing, disabled or changed", table="events")
    absent = set(LATER).difference(inspect(connection).get_view_names())
    for name in (name for name in wrong_views(connection, definitions(connection.dialect)) if name not in absent):
        yield Problem("schema", "the view is missing, or its definition was changed", table=name)


def restore_guards(connection: Connection) -> None:
    """Put back what is missing or changed. What is right is left alone, so that it keeps its grants and dependents."""
    if wrong_views(connection, definitions(connection.dialect)):
        drop(connection, reversed(definitions(connection.dialect)))
        create_views(connection)
    if not events_are_guarded(connection):
        guard_events(connection)
