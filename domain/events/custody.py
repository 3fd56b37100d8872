"""What happened to the ledger itself."""

from stilltrue.domain.events.base import Event


class Restored(Event):
    """The log up to here came from a backup or an export, and goes on apart from the ledger that was copied."""

    name = "restored"
    indexed = True


class KeyRotated(Event):
    """Another key signs from here on. The `note` is a checkpoint that names both, and bears their signatures."""

    name = "key_rotated"
    indexed = True

    note: str


class Moved(Event):
    """The log up to here is one tenant's part of another. That ledger's key signed the `note`, which names both."""

    name = "moved"

    note: str
    rotations: tuple[str, ...] = ()
    """The notes of that ledger's changes of key."""
