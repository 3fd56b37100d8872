"""From one trusted public key to those of a ledger's other eras."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from stilltrue.domain.errors import StilltrueError
from stilltrue.replay.proofs.notes import Checkpoint, PublicKey, SigningKey

_PREVIOUS, _NEXT = "previous-key", "next-key"


class Rotation(NamedTuple):
    checkpoint: Checkpoint
    old: PublicKey
    new: PublicKey

    @property
    def is_handed_over(self) -> bool:
        """Whether the old key signed it too. It did not if it was lost."""
        return self.old.signed(self.checkpoint.note)


def sign_rotation(head: Checkpoint, previous: str, old: SigningKey | None, new: SigningKey) -> Checkpoint:
    lines = (f"{_PREVIOUS} {previous}", f"{_NEXT} {new.public}")
    return Checkpoint.sign(new, head.origin, head.size, bytes.fromhex(head.root), *lines, also=old)


def rotations(notes: Iterable[str]) -> list[Rotation]:
    """Those that are well formed and bear their new key's signature, oldest first."""
    found = []
    for note in notes:
        with suppress(ValueError, StilltrueError):
            checkpoint = Checkpoint.parse(note)
            old, new = (PublicKey.parse(checkpoint.line(word) or "") for word in (_PREVIOUS, _NEXT))
            if new.signed(checkpoint.note):
                found.append(Rotation(checkpoint, old, new))
    return sorted(found, key=lambda rotation: rotation.checkpoint.size)


def keys_for(checkpoint: Checkpoint, trusted: PublicKey, known: Iterable[Rotation]) -> list[PublicKey]:
    """The keys that may sign a log of this size. A retired key signs nothing later, and names no second heir."""
    own = [rotation for rotation in known if rotation.checkpoint.origin == checkpoint.origin]
    key = trusted
    for rotation in own:
        if rotation.old == key and rotation.checkpoint.size < checkpoint.size and rotation.is_handed_over:
            key = rotation.new
    keys = [key]
    for rotation in reversed(own):
        if rotation.new == keys[-1] and checkpoint.size <= rotation.checkpoint.size:
            keys.append(rotation.old)
    return keys
