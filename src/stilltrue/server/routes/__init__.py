"""The routes under /v1. Each is a call of the ledger's view."""

from stilltrue.server.routes import audit, erasure, governance, memories, recall, records, review, session

ROUTERS = [area.routes for area in (records, memories, recall, review, erasure, governance, audit, session)]
