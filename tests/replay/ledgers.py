"""Records to fill a ledger with, and ways to look at it and to damage it."""

import orjson
from click.testing import CliRunner
from sqlalchemy import MetaData, Table, inspect, select

from stilltrue.cli import main
from stilltrue.infra.db import schema
from stilltrue.infra.eventstore.frontier import Frontier, leaf_hash
from stilltrue.projections.builtin import BUILT_IN
from stilltrue.replay.verify.guards import restore_guards


def fact(id, text, subject="quill", attribute="budget", day=1, **more):
    said = {"id": id, "fact": text, "scope": "client", "subject": subject, "attribute": attribute}
    return {**said, "time": f"2025-01-{day:02}", **more}


STORY = [
    fact("a", "Budget is 500"),
    fact("b", "Budget is 900", day=9),
    fact("z", "Meets in the zanzibar room", "noor", "room"),
    fact("other-id", "Ships from Tromsø", "fjord", "depot", tenant="acme"),
    fact("late", "Budget is 700", day=5),
    {"id": "fix", "type": "corrected", "target": "b", "fact": "Budget is 950", "time": "2025-01-10"},
    {"id": "wait", "type": "expired", "target": "absent", "time": "2025-06-01"},
    fact("tie1", "Plan is gold", attribute="plan"),
    fact("tie2", "Plan is silver", attribute="plan"),
    {"id": "bad", "fact": "No scope"},
]


def sql(ledger, *statements):
    with ledger.parts.database.writing() as connection:
        for statement in statements:
            result = connection.exec_driver_sql(statement)
        return [tuple(row) for row in result] if result.returns_rows else None


def unguard(ledger):
    if ledger.parts.database.path:
        sql(ledger, "DROP TRIGGER events_refuse_update", "DROP TRIGGER events_refuse_delete")
    else:
        sql(ledger, "DROP TRIGGER events_refuse_edits ON events")


def edit_log(ledger, *statements, rehash=False):
    """Get past the trigger and put it back. With `rehash`, cover the tracks as well as can be done."""
    unguard(ledger)
    sql(ledger, *statements)
    with ledger.parts.database.writing() as connection:
        if rehash:
            tree, e = Frontier(), schema.events.c
            for position, state in connection.execute(select(e.position, e.state).order_by(e.position)).all():
                node = tree.append(leaf_hash(state.encode()))
                connection.execute(schema.events.update().where(e.position == position).values(node=node))
            head = {"position": tree.size, "frontier": bytes(tree), "recorded_at": orjson.loads(state)["recorded_at"]}
            connection.execute(schema.head.update().values(head))
        restore_guards(connection)
    if rehash:
        ledger.rebuild()


def rows(ledger):
    """Everything that a ledger holds, table by table."""
    tables = [schema.events, schema.contents, schema.offsets, schema.tallies]
    tables += [table for projection in BUILT_IN for table in projection.tables]
    with ledger.parts.database.reading() as connection:
        return {t.name: sorted(map(tuple, connection.execute(select(t))), key=repr) for t in tables}


def table_names(ledger):
    with ledger.parts.database.reading() as connection:
        return set(inspect(connection).get_table_names())


def tables_holding(ledger, text):
    with ledger.parts.database.reading() as connection:
        tables = [Table(name, MetaData(), autoload_with=connection) for name in inspect(connection).get_table_names()]
        return {table.name for table in tables if text in repr(connection.execute(select(table)).all())}


def run(*words, exit=0, input=None):
    result = CliRunner().invoke(main, list(map(str, words)), input=input, catch_exceptions=False)
    assert result.exit_code == exit, result.output
    return result


def run_json(*words, exit=0):
    return [orjson.loads(line) for line in run(*words, "--json", exit=exit).stdout.splitlines()]
