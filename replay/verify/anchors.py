"""The checkpoints that an auditor kept, and the key by which to trust them."""

import os
import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeAlias

import orjson

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events import Event
from stilltrue.domain.events.custody import KeyRotated, Moved, Restored
from stilltrue.replay.proofs.keys import Keys
from stilltrue.replay.proofs.notes import MOVED_TO, Checkpoint, PublicKey, moved_to, origin_of
from stilltrue.replay.proofs.rotation import Rotation, keys_for, rotations
from stilltrue.replay.verify.chain import Chain
from stilltrue.replay.verify.report import Findings, Problem

MAX_NOTE_BYTES = 64 * 1024
_KEY_ALONE = re.compile(r'\s*\{\s*"public_key":\s*"([^"]+)"\s*\}\s*')

Kept: TypeAlias = Checkpoint | str | os.PathLike[str]
"""A checkpoint, its note, or a file that holds the note or the JSON of `checkpoint --json`."""

NO_CHECKPOINT = (
    "No checkpoint was given, so this shows only that the log agrees with itself. Whoever can write to it could have "
    "cut its tail or rewritten it, hashes and all. Keep the output of `stilltrue checkpoint` somewhere else, and give "
    "it to `verify --checkpoint`."
)
NO_KEY = (
    "cannot be trusted, as there is no public key to check it by: give one with --key. Get it from the ledger's "
    "operator beforehand. A key that comes with the file being checked proves nothing, since a forger would swap both"
)


def read_checkpoint(kept: Kept) -> Checkpoint:
    """Raises ValueError for what is not a checkpoint, and StilltrueError for a file that cannot be read."""
    text = str(kept) if isinstance(kept, Checkpoint) or "\n" in str(kept) else _small_file(kept)
    if text.lstrip().startswith("{"):
        text = str(orjson.loads(text).get("note"))
    return Checkpoint.parse(text)


class Trust:
    """The public key given, as text or as a file, or else that of this machine's signing key."""

    def __init__(self, key: str | os.PathLike[str] | None, keys: Keys) -> None:
        self._keys = keys
        self._key = None
        if key is not None:
            inline = isinstance(key, str) and "+" in key and not os.path.exists(key)
            text = str(key) if inline else _small_file(key)
            as_json = _KEY_ALONE.fullmatch(text)
            self._key = PublicKey.parse(as_json[1] if as_json else text)

    def objection(self, checkpoint: Checkpoint, rotated: Sequence[Rotation] = ()) -> str | None:
        trusted = [self._key] if self._key else [key.public for key in self._keys.held(checkpoint.origin)]
        if not trusted:
            return NO_KEY
        keys = [key for one in trusted for key in keys_for(checkpoint, one, rotated)]
        if any(key.signed(checkpoint.note) for key in keys):
            return None
        key = keys[0]
        if any(one.old == key and not one.is_handed_over and one.new.signed(checkpoint.note) for one in rotated):
            return "is signed by a key that replaced a lost one: get that public key from the ledger's operator"
        return (
            f"has no valid signature by the key {key.name}+{key.id.hex()}: it was forged, edited, or signed by another"
        )


class Anchors:
    def __init__(self, kept: Sequence[Kept], trust: Trust, accepted: Collection[int] = ()) -> None:
        """`accepted` are the positions of restores at which the auditor agrees that events were given up."""
        self._trust, self._accepted = trust, accepted
        self._checkpoints: list[Checkpoint] = []
        self._unreadable: list[Problem] = []
        for one in kept:
            try:
                self._checkpoints.append(read_checkpoint(one))
            except ValueError as error:
                self._unreadable.append(Problem("checkpoint", f"one that was given is not a checkpoint: {error}"))
        self.sizes = [checkpoint.size for checkpoint in self._checkpoints]

    def check(self, ledger_id: str, chain: Chain, *, whole: bool) -> None:
        """Hold the checkpoints against a log that has been read: `whole`, or up to a break."""
        findings, size = chain.findings, chain.tree.size
        findings.problems += self._unreadable
        rotated = rotations(event.note for event in chain.custody if isinstance(event, KeyRotated))
        rotated += rotations(note for event in chain.custody if isinstance(event, Moved) for note in event.rotations)
        link = _link(origin_of(ledger_id), chain)
        findings.custody += map(_told, chain.custody)
        for checkpoint in sorted(self._checkpoints, key=lambda one: one.size):
            name = f"the checkpoint at {checkpoint.size}"
            if link and checkpoint.origin == link[1].origin:
                self._check_link(checkpoint, *link, rotated, findings)
            elif checkpoint.origin != origin_of(ledger_id):
                findings.add(Problem("checkpoint", f"{name} is of another ledger, or this one was replaced"))
            elif objection := self._trust.objection(checkpoint, rotated):
                findings.add(Problem("checkpoint", f"{name} {objection}"))
            elif checkpoint.size < chain.base:
                findings.add(Problem("checkpoint", f"{name} is from before this tail: import it, and verify the whole"))
            elif chain.roots.get(checkpoint.size, b"").hex() == checkpoint.root:
                findings.checkpoints.append(checkpoint.size)
            elif whole or checkpoint.size in chain.roots:
                self._parted(checkpoint, chain)
        if not self._checkpoints:
            findings.unproven.append(NO_CHECKPOINT)
        elif findings.checkpoints and max(findings.checkpoints) < size:
            after = max(findings.checkpoints)
            findings.unproven.append(f"No checkpoint vouches for the events after position {after}.")

    def _parted(self, checkpoint: Checkpoint, chain: Chain) -> None:
        """Whoever cuts a log can record a restore too, so only the auditor can excuse a checkpoint."""
        findings, name = chain.findings, f"the checkpoint at {checkpoint.size}"
        held = max(findings.checkpoints, default=0)
        restores = [
            e.position for e in chain.custody if isinstance(e, Restored) and held < e.position <= checkpoint.size
        ]
        if accepted := [position for position in restores if position in self._accepted]:
            findings.unproven.append(f"The events from position {accepted[0]} to {name} were given up in a restore.")
        elif restores:
            message = (
                f"{name} signs events that were given up when the ledger was restored here. "
                f"If you know of that restore, add --accept-restore {restores[-1]}"
            )
            findings.add(Problem("restore", message, restores[-1]))
        elif checkpoint.size in chain.roots:
            _forked(findings, checkpoint.size)
        else:
            findings.add(Problem("checkpoint", f"the log ends before {name}: the tail was cut", chain.tree.size + 1))

    def _check_link(
        self, checkpoint: Checkpoint, moved: int, link: Checkpoint, rotated: list[Rotation], findings: Findings
    ) -> None:
        """A checkpoint of the ledger that this one's tenant came from."""
        name = f"the old ledger's checkpoint at {checkpoint.size}"
        if objection := self._trust.objection(link, rotated) or self._trust.objection(checkpoint, rotated):
            findings.add(Problem("checkpoint", f"{name}, or the link to it, {objection}"))
        elif checkpoint.size == link.size and checkpoint.root != link.root:
            findings.add(Problem("checkpoint", f"{name} is not of the log that this tenant was moved from"))
        else:
            findings.checkpoints.append(moved - 1)
            if checkpoint.size != link.size:
                findings.unproven.append(
                    f"The link is from position {link.size}: only that ledger can join it to {name}."
                )


def _link(origin: str, chain: Chain) -> tuple[int, Checkpoint] | None:
    """The position of the move that made this ledger, and the old one's checkpoint that names what was moved."""
    for event in (event for event in chain.custody if isinstance(event, Moved)):
        size = event.position - 1
        with suppress(ValueError):
            if (link := Checkpoint.parse(event.note)).line(MOVED_TO) == moved_to(origin, size, chain.roots[size]):
                return event.position, link
        chain.findings.add(
            Problem("log", "the link to the old ledger does not name the events before it", event.position)
        )
    return None


def _told(event: Event) -> str:
    at = f"At position {event.position}, on {event.recorded_at[:10]},"
    if isinstance(event, Moved):
        return f"{at} the tenant was moved here from {event.note.partition(chr(10))[0][:80]}."
    return f"{at} {'the signing key changed' if isinstance(event, KeyRotated) else 'the ledger went on from a copy'}."


def _forked(findings: Findings, size: int) -> None:
    """A root hash does not say which leaf changed, so the position given is the first that nothing vouches for."""
    start = max((held for held in findings.checkpoints if held < size), default=0) + 1
    message = f"the log is not the one signed at {size}: it was forked or rewritten, somewhere from here to there"
    findings.add(Problem("checkpoint", message, start))


def _small_file(name: object) -> str:
    path = Path(str(name))
    try:
        if path.stat().st_size > MAX_NOTE_BYTES:
            raise StilltrueError(f"{path} is too large to be a checkpoint or a key")
        with path.open("rb") as file:
            return file.read(MAX_NOTE_BYTES).decode("utf-8-sig", "replace")
    except OSError as error:
        raise StilltrueError(f"cannot read {path}: {error.strerror}") from None
