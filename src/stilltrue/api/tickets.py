"""Sign-in links and console sessions: short leases on a key.

They are kept as digests among the chores, so that every process sees them, and no export or rebuild carries them.
"""

import secrets
from datetime import timedelta
from hashlib import sha256
from typing import Literal, TypeAlias

from sqlalchemy import ColumnElement, and_, select

from stilltrue.api import keys
from stilltrue.api.access import Access
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.instants import shifted
from stilltrue.domain.keys import SECRET_BYTES, Key, digest
from stilltrue.infra.db.schema import chores
from stilltrue.projections.keys import find_key

Kind: TypeAlias = Literal["link", "session"]

_PREFIX = "ticket:"
_c = chores.c


def fresh_secret() -> str:
    return secrets.token_hex(SECRET_BYTES)


def sign_in_link(access: Access, url: str, key: Key | None = None) -> str:
    """A link that signs one browser in as `key`, by default the console key of the default tenant."""
    access.as_operator("make a sign-in link")
    key = keys.key(access, key.id) if key else keys.console_key(access)
    if key.state != "active":
        raise StilltrueError(f"this key is {key.state}, so no one can sign in with it")
    token = fresh_secret()
    issue_ticket(access, "link", token, key, timedelta(minutes=access.parts.settings.server.link_minutes))
    # A fragment is never sent, so the token reaches no server's or proxy's log.
    return f"{url.rstrip('/')}/#signin={token}"


def issue_ticket(access: Access, kind: Kind, secret: str, key: Key, lasts: timedelta) -> None:
    """Let a secret stand for a key, for a while."""
    access.as_operator("issue a ticket")
    now = access.parts.now()
    with access.parts.database.writing() as connection:
        connection.execute(chores.delete().where(_c.name.startswith(_PREFIX), _c.held_until <= now))
        lease = {"name": _name(kind, secret), "holder": key.id, "held_until": shifted(now, lasts)}
        connection.execute(chores.insert().values(lease))


def ticket_holder(access: Access, kind: Kind, secret: str) -> Key | None:
    """The key behind a ticket, if both are still good."""
    access.as_operator("look up a ticket")
    now = access.parts.now()
    with access.parts.database.reading() as connection:
        key_id = connection.scalar(select(_c.holder).where(_valid(kind, secret, now)))
        key = find_key(connection, key_id, now) if key_id else None
    return key if key and key.state == "active" else None


def spend_ticket(access: Access, kind: Kind, secret: str) -> Key | None:
    """End a ticket. Of all who try at once, only one is given its key."""
    if (key := ticket_holder(access, kind, secret)) is None:
        return None
    with access.parts.database.writing() as connection:
        return key if connection.execute(chores.delete().where(_c.name == _name(kind, secret))).rowcount else None


def cursor_key(access: Access) -> bytes:
    """The key under which every server of this ledger seals its cursors."""
    # Two keyed hashes that no thread can have, since no tenant has an empty name.
    return sha256("".join(access.parts.log.hasher.thread("", f"cursor {half}") for half in (1, 2)).encode()).digest()


def _name(kind: Kind, secret: str) -> str:
    return f"{_PREFIX}{kind}:{digest(secret)}"


def _valid(kind: Kind, secret: str, now: str) -> ColumnElement[bool]:
    return and_(_c.name == _name(kind, secret), _c.held_until > now)
