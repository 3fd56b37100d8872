"""The SQL views for data teams. They read the clock when queried, so they never go stale."""

from functools import partial

from sqlalchemy import Connection, Dialect, inspect

from stilltrue.domain.events.review import Reopened, Settled
from stilltrue.domain.events.usage import Asked, Served
from stilltrue.infra.db.dialects import elements_sql, field_sql, json_sql, now_sql, unbound_sql
from stilltrue.infra.eventstore.encoding import topic_of

LATER = ("servings", "settlements")
"""The views that a ledger of 0.1.0 lacks until it is opened for writing."""


def definitions(dialect: Dialect) -> dict[str, str]:
    """Each view's query, in the order in which they build on one another."""
    now, of = now_sql(dialect), partial(field_sql, dialect)
    body, asked = (unbound_sql(dialect, table, "body") for table in ("c", "asked"))
    recorded = of("e.state", "recorded_at", time=True)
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
        "servings": f"""
SELECT e.stream AS tenant, e.position, {recorded} AS served_at,
       {of(body, "thread")} AS thread, {of(body, "agent")} AS agent,
       coalesce({of(asked, "question")}, {of(asked, "task")}) AS question, m.value AS memory,
       m.value IN (SELECT value FROM {elements_sql(dialect, "e.state", "disputed")}) AS disputed,
       {of("e.state", "valid_at", time=True)} AS valid_at, {of("e.state", "known_at", time=True)} AS known_at
FROM events e LEFT JOIN contents c ON c.position = e.position
LEFT JOIN events q ON q.position = e.position + 1 AND q.topic = '{topic_of(Asked)}'
LEFT JOIN contents asked ON asked.position = q.position
LEFT JOIN {elements_sql(dialect, "e.state", "ids")} m ON true
WHERE e.topic = '{topic_of(Served)}'
""".strip(),
        "settlements": f"""
SELECT e.stream AS tenant, e.position, {recorded} AS settled_at, {of("e.state", "item")} AS item,
       {of("e.state", "verdict")} AS verdict, {of("e.state", "kept")} AS kept, m.value AS memory,
       {of(body, "by")} AS settled_by, {of(body, "reason")} AS reason,
       e.position IN (SELECT CAST({of("r.state", "settled")} AS BIGINT) FROM events r
                      WHERE r.topic = '{topic_of(Reopened)}') AS reopened
FROM events e LEFT JOIN contents c ON c.position = e.position
LEFT JOIN {elements_sql(dialect, "e.state", "ids")} m ON true
WHERE e.topic = '{topic_of(Settled)}'
""".strip(),
    }


def create_views(connection: Connection) -> None:
    """Those that are missing."""
    present = inspect(connection).get_view_names()
    for name, query in definitions(connection.dialect).items():
        if name not in present:
            connection.exec_driver_sql(f"CREATE VIEW {name} AS {query}")
