"""The SQL views for data teams. They read the clock when queried, so they never go stale."""

from sqlalchemy import Connection, Dialect

from stilltrue.infra.db.dialects import json_sql, now_sql


def definitions(dialect: Dialect) -> dict[str, str]:
    """Each view's query, in the order in which they build on one another."""
    now = now_sql(dialect)
    return {
        "memory_versions": f"""
SELECT r.tenant, r.id, r.scope, r.subject, r.attribute, r.fact, p.kind, r.source, r.agent, r.thread,
       {json_sql(dialect, "r.details")} AS details, {json_sql(dialect, "r.derived_from")} AS derived_from,
       p.valid_from, p.valid_until, p.ending, p.successor AS superseded_by, p.struck_by AS corrected_by,
       p.recorded_from, p.recorded_until
FROM records r JOIN placements p ON p.position = r.position
WHERE p.memory = p.id AND r.removed IS NULL AND (p.recorded_until IS NULL OR p.recorded_until > p.recorded_from)
""".strip(),
        "memory_history": f"""
SELECT tenant, id, scope, subject, attribute, fact, kind, source, agent, thread, details, derived_from,
       valid_from, valid_until, superseded_by, corrected_by,
       CASE WHEN ending = 'corrected' OR valid_until <= {now} OR valid_until = valid_from THEN ending
            WHEN valid_from > {now} THEN 'future'
            ELSE 'current' END AS state
FROM memory_versions WHERE recorded_until IS NULL
""".strip(),
        "current_memories": "SELECT * FROM memory_history WHERE state = 'current'",
    }


def create_views(connection: Connection) -> None:
    for name, query in definitions(connection.dialect).items():
        connection.exec_driver_sql(f"CREATE VIEW {name} AS {query}")


def drop_views(connection: Connection) -> None:
    for name in reversed(definitions(connection.dialect)):
        connection.exec_driver_sql(f"DROP VIEW IF EXISTS {name}")
