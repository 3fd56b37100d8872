"""The tables that cannot be rebuilt: the log, its content and head, and the consumer's bookkeeping."""

from sqlalchemy import Column, Index, Integer, LargeBinary, MetaData, Table, Text

from stilltrue.infra.db.dialects import INSTANT, NAME, POSITION

FORMAT = 1
"""The version of the stored format, which is also the id of the migration that leads to it."""

metadata = MetaData()

head = Table(
    "head",
    metadata,
    Column("ledger_id", Text, primary_key=True),
    Column("blinding_key", LargeBinary, nullable=False),
    Column("position", POSITION, nullable=False),
    Column("recorded_at", INSTANT, nullable=False),
    Column("frontier", LargeBinary, nullable=False),
    Column("generation", POSITION, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("position", POSITION, primary_key=True, autoincrement=False),
    Column("stream", NAME, nullable=False),
    Column("version", POSITION, nullable=False),
    Column("topic", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("node", LargeBinary, nullable=False),
    Index("events_by_stream", "stream", "version", unique=True),
)

contents = Table(
    "contents",
    metadata,
    Column("position", POSITION, primary_key=True, autoincrement=False),
    Column("salt", LargeBinary, nullable=False),
    Column("body", Text, nullable=False),
)

offsets = Table(
    "offsets",
    metadata,
    Column("topic", NAME, primary_key=True),
    Column("partition", Integer, primary_key=True, autoincrement=False),
    Column("topic_id", Text, nullable=False),
    Column("next_offset", POSITION, nullable=False),
)

tallies = Table(
    "tallies",
    metadata,
    Column("tenant", NAME, primary_key=True),
    Column("status", NAME, primary_key=True),
    Column("count", POSITION, nullable=False),
)

projections = Table(
    "projections",
    metadata,
    Column("name", NAME, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("position", POSITION),
    Column("error", Text),
)

chores = Table(
    "chores",
    metadata,
    Column("name", NAME, primary_key=True),
    Column("done_through", POSITION),
    Column("done_at", INSTANT),
    Column("holder", Text),
    Column("held_until", INSTANT),
)
