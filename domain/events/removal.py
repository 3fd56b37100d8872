"""The only events that account for missing content."""

from typing import NamedTuple

from stilltrue.domain.events.base import Event
from stilltrue.domain.instants import Instant

SCRUB = "scrub"
"""The chore that is owed from a removal until the removed bytes have left the database's files."""


class Filing(NamedTuple):
    """Records, and the keyed subjects that they were about. Their own subject comes first."""

    keys: tuple[str, ...] = ()
    ids: tuple[str, ...] = ()
    scope: str = ""


class Removal(Event):
    """The content at `positions` was deleted. `ids` are the records that lost all of theirs."""

    ids: tuple[str, ...] = ()
    positions: tuple[int, ...] = ()
    filings: tuple[Filing, ...] = ()
    """What lets a later erasure of a subject find its purged records, and a limited key hear of its own."""


class Touched(NamedTuple):
    """All else that an erasure's receipt says. The hashes are under the ledger's receipt key."""

    named: tuple[str, ...] = ()
    earlier: tuple[str, ...] = ()
    trimmed: tuple[str, ...] = ()
    flagged: tuple[str, ...] = ()
    mentions: tuple[str, ...] = ()
    keys: tuple[str, ...] = ()
    servings: tuple[int, ...] = ()
    remarks: tuple[int, ...] = ()
    telling: tuple[str, ...] = ()
    """The ids that hold a name or an address, and that a receipt therefore hides."""
    bars: tuple[str, ...] = ()
    deliveries: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    marks: tuple[str, ...] = ()
    last: tuple[str, ...] = ()
    confined: bool = False


class Erased(Removal):
    """An operator removed content for good. `bars` are keyed subjects whose earlier records are now turned away.

    The content says who (`by`) and why (`reason`).
    """

    name = "erased"

    bars: tuple[str, ...] = ()
    sayings: tuple[str, ...] = ()
    """The keyed place and time of each record erased by id, in case it was sent with none and is sent again."""
    deliveries: tuple[str, ...] = ()
    """Those keys made exact by the message or line, for a restored backup to know such a record by."""
    absent: tuple[str, ...] = ()
    """The keys of ids that the repeated erasure took, and that this copy of the ledger may never have held."""
    as_of: Instant | None = None
    """When the repeated erasure was made. What was said since then is not turned away."""
    touched: Touched | None = None


class ReceiptKeyLearnt(Event):
    """The tenant's tombstones may be hashed under the content's `key`, which came with a receipt."""

    name = "receipt_key_learnt"
    indexed = True


class Purged(Removal):
    """Timed content was dropped after its time. It flags nothing and bars nothing."""

    name = "purged"
