"""What this copy of a ledger knows of itself beside the log: whose key signs it, and whether it was imported."""

import os
from typing import NamedTuple

from sqlalchemy import Connection, select

from stilltrue.infra.db.rows import execute_many
from stilltrue.infra.db.schema import chores

_c = chores.c
_SET = (
    "INSERT INTO chores (name, holder, done_through) VALUES (?, ?, ?) "
    "ON CONFLICT (name) DO UPDATE SET holder = excluded.holder, done_through = excluded.done_through"
)


class Copy(NamedTuple):
    name: str
    """It sets this copy's consumer group apart from the original's."""
    position: int
    """How far the log is the original's."""


def copy_of(connection: Connection) -> Copy | None:
    row = connection.execute(select(_c.holder, _c.done_through).where(_c.name == "copy")).first()
    return Copy(*row) if row else None


def note_copy(connection: Connection, position: int, name: str | None = None) -> None:
    execute_many(connection, _SET, [("copy", name or os.urandom(4).hex(), position)])


def signer_of(connection: Connection) -> str | None:
    """The public key of the ledger's checkpoints, once it has made one."""
    signer: str | None = connection.scalar(select(_c.holder).where(_c.name == "signer"))
    return signer


def note_signer(connection: Connection, public_key: str) -> None:
    execute_many(connection, _SET, [("signer", public_key, None)])
