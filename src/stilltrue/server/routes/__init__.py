"""The routes under /v1. Each is a call of the ledger's view."""

from stilltrue.server.routes import (
    audit,
    changes,
    erasure,
    governance,
    keys,
    memories,
    recall,
    records,
    review,
    session,
)

ROUTERS = [
    area.routes for area in (records, memories, changes, recall, review, erasure, governance, audit, keys, session)
]
