"""The log, its content and head, and the consumer's bookkeeping."""

import secrets

import sqlalchemy as sa
from alembic import op

from stilltrue.domain.instants import DAWN
from stilltrue.infra.db.dialects import INSTANT, NAME, POSITION

revision = "1"
down_revision = None


def upgrade() -> None:
    head = op.create_table(
        "head",
        sa.Column("ledger_id", sa.Text, primary_key=True),
        sa.Column("blinding_key", sa.LargeBinary, nullable=False),
        sa.Column("position", POSITION, nullable=False),
        sa.Column("recorded_at", INSTANT, nullable=False),
        sa.Column("frontier", sa.LargeBinary, nullable=False),
        sa.Column("generation", POSITION, nullable=False),
    )
    op.create_table(
        "events",
        sa.Column("position", POSITION, primary_key=True, autoincrement=False),
        sa.Column("stream", NAME, nullable=False),
        sa.Column("version", POSITION, nullable=False),
        sa.Column("topic", sa.Text, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("node", sa.LargeBinary, nullable=False),
    )
    op.create_index("events_by_stream", "events", ["stream", "version"], unique=True)
    op.create_table(
        "contents",
        sa.Column("position", POSITION, primary_key=True, autoincrement=False),
        sa.Column("salt", sa.LargeBinary, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "offsets",
        sa.Column("topic", NAME, primary_key=True),
        sa.Column("partition", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("topic_id", sa.Text, nullable=False),
        sa.Column("next_offset", POSITION, nullable=False),
    )
    op.create_table(
        "tallies",
        sa.Column("tenant", NAME, primary_key=True),
        sa.Column("status", NAME, primary_key=True),
        sa.Column("count", POSITION, nullable=False),
    )
    op.create_table(
        "projections",
        sa.Column("name", NAME, primary_key=True),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("position", POSITION),
        sa.Column("error", sa.Text),
    )
    op.create_table(
        "chores",
        sa.Column("name", NAME, primary_key=True),
        sa.Column("done_through", POSITION),
        sa.Column("done_at", INSTANT),
        sa.Column("holder", sa.Text),
        sa.Column("held_until", INSTANT),
    )
    identity = {"ledger_id": secrets.token_hex(8), "blinding_key": secrets.token_bytes(32)}
    op.bulk_insert(head, [{**identity, "position": 0, "recorded_at": DAWN, "frontier": b"", "generation": 0}])
    _refuse_edits()


def _refuse_edits() -> None:
    if op.get_bind().dialect.name == "sqlite":
        for edit in ("UPDATE", "DELETE"):
            op.execute(
                f"CREATE TRIGGER events_refuse_{edit.lower()} BEFORE {edit} ON events "
                "BEGIN SELECT RAISE(ABORT, 'events are immutable'); END"
            )
        return
    op.execute(
        "CREATE FUNCTION events_are_immutable() RETURNS trigger LANGUAGE plpgsql "
        "AS $$ BEGIN RAISE EXCEPTION 'events are immutable'; END $$"
    )
    op.execute(
        "CREATE TRIGGER events_refuse_edits BEFORE UPDATE OR DELETE OR TRUNCATE ON events "
        "FOR EACH STATEMENT EXECUTE FUNCTION events_are_immutable()"
    )
