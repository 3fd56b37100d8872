"""The parts of the schema that hold no rows: the triggers that keep events immutable, and the views."""

from collections.abc import Mapping

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import ProgrammingError

_SQLITE_TRIGGERS = {
    f"events_refuse_{edit.lower()}": f"CREATE TRIGGER events_refuse_{edit.lower()} BEFORE {edit} ON events "
    "BEGIN SELECT RAISE(ABORT, 'events are immutable'); END"
    for edit in ("UPDATE", "DELETE")
}
_REFUSAL = " BEGIN RAISE EXCEPTION 'events are immutable'; END "
_BEFORE_UPDATE_DELETE_TRUNCATE = 2 | 16 | 8 | 32
_POSTGRES_TRIGGER = text(
    "SELECT 1 FROM pg_trigger t JOIN pg_proc p ON p.oid = t.tgfoid WHERE t.tgrelid = to_regclass('events') "
    "AND t.tgenabled IN ('O', 'A') AND t.tgtype = :kinds AND t.tgqual IS NULL AND t.tgattr = '' AND p.prosrc = :source"
).bindparams(kinds=_BEFORE_UPDATE_DELETE_TRUNCATE, source=_REFUSAL)


def guard_events(connection: Connection) -> None:
    if connection.dialect.name == "sqlite":
        for name, statement in _SQLITE_TRIGGERS.items():
            connection.exec_driver_sql(f"DROP TRIGGER IF EXISTS {name}")
            connection.exec_driver_sql(statement)
        return
    connection.exec_driver_sql(
        f"CREATE OR REPLACE FUNCTION events_are_immutable() RETURNS trigger LANGUAGE plpgsql AS $${_REFUSAL}$$; "
        "DROP TRIGGER IF EXISTS events_refuse_edits ON events; "
        "CREATE TRIGGER events_refuse_edits BEFORE UPDATE OR DELETE OR TRUNCATE ON events "
        "FOR EACH STATEMENT EXECUTE FUNCTION events_are_immutable()"
    )


def events_are_guarded(connection: Connection) -> bool:
    if connection.dialect.name == "sqlite":
        return _SQLITE_TRIGGERS.items() <= _sqlite_sql(connection, "trigger").items()
    return connection.execute(_POSTGRES_TRIGGER).first() is not None


def wrong_views(connection: Connection, wanted: Mapping[str, str]) -> list[str]:
    """Those that are missing, or do not have the query that is wanted."""
    if connection.dialect.name == "sqlite":
        found = _sqlite_sql(connection, "view")
        return [n for n, sql in wanted.items() if found.get(n, "").split() != f"CREATE VIEW {n} AS {sql}".split()]
    present = inspect(connection).get_view_names()
    return [name for name, sql in wanted.items() if name not in present or not _defined_as(connection, name, sql)]


def _defined_as(connection: Connection, view: str, sql: str) -> bool:
    """PostgreSQL keeps a view parsed, so the right definition has to go the same way to be compared."""
    connection.exec_driver_sql("SAVEPOINT expected_view")
    try:
        connection.exec_driver_sql(f"CREATE TEMPORARY VIEW expected_view AS {sql}")
        same = text("SELECT pg_get_viewdef('pg_temp.expected_view'::regclass) = pg_get_viewdef(to_regclass(:view))")
        return bool(connection.execute(same, {"view": view}).scalar_one())
    except ProgrammingError:
        return False
    finally:
        connection.exec_driver_sql("ROLLBACK TO expected_view")


def _sqlite_sql(connection: Connection, kind: str) -> dict[str, str]:
    rows = connection.exec_driver_sql("SELECT name, sql FROM main.sqlite_master WHERE type = ?", (kind,))
    return {row.name: row.sql for row in rows}
