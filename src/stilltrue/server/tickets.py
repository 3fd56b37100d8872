"""Sign-in links and console sessions: short leases on a key.

They are kept as digests among the chores, so that every process sees them, and no export or rebuild carries them.
"""

import secrets
from datetime import timedelta
from typing import TYPE_CHECKING, Literal, TypeAlias

from sqlalchemy import ColumnElement, and_, select

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.instants import shifted
from stilltrue.domain.keys import SECRET_BYTES, Key, digest
from stilltrue.infra.db.schema import chores
from stilltrue.projections.keys import find_key

if TYPE_CHECKING:
    from stilltrue.api.ledger import Ledger

Kind: TypeAlias = Literal["link", "session"]

_PREFIX = "ticket:"
_c = chores.c


def fresh_secret() -> str:
    return secrets.token_hex(SECRET_BYTES)


def url_of(host: str, port: int) -> str:
    """Where a browser on this machine finds a server that listens there."""
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def sign_in_link(ledger: "Ledger", url: str, key: Key | None = None) -> str:
    """A link that signs one browser in as `key`, by default the console key of the default tenant."""
    key = ledger.key(key.id) if key else ledger.console_key()
    if key.state != "active":
        raise StilltrueError(f"this key is {key.state}, so no one can sign in with it")
    token = fresh_secret()
    issue(ledger, "link", token, key, timedelta(minutes=ledger.parts.settings.server.link_minutes))
    # A fragment is never sent, so the token reaches no server's or proxy's log.
    return f"{url.rstrip('/')}/#signin={token}"


def issue(ledger: "Ledger", kind: Kind, secret: str, key: Key, lasts: timedelta) -> None:
    now = ledger.parts.now()
    with ledger.parts.database.writing() as connection:
        connection.execute(chores.delete().where(_c.name.startswith(_PREFIX), _c.held_until <= now))
        lease = {"name": _name(kind, secret), "holder": key.id, "held_until": shifted(now, lasts)}
        connection.execute(chores.insert().values(lease))


def holder(ledger: "Ledger", kind: Kind, secret: str) -> Key | None:
    """The key behind a ticket, if both are still good."""
    now = ledger.parts.now()
    with ledger.parts.database.reading() as connection:
        key_id = connection.scalar(select(_c.holder).where(_valid(kind, secret, now)))
        key = find_key(connection, key_id, now) if key_id else None
    return key if key and key.state == "active" else None


def spend(ledger: "Ledger", kind: Kind, secret: str) -> Key | None:
    """End a ticket. Of all who try at once, only one is given its key."""
    if (key := holder(ledger, kind, secret)) is None:
        return None
    with ledger.parts.database.writing() as connection:
        return key if connection.execute(chores.delete().where(_c.name == _name(kind, secret))).rowcount else None


def _name(kind: Kind, secret: str) -> str:
    return f"{_PREFIX}{kind}:{digest(secret)}"


def _valid(kind: Kind, secret: str, now: str) -> ColumnElement[bool]:
    return and_(_c.name == _name(kind, secret), _c.held_until > now)
