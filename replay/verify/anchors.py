"""The checkpoints that an auditor kept, and the key by which to trust them."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import orjson

from stilltrue.domain.errors import StilltrueError
from stilltrue.replay.proofs.keys import Keys
from stilltrue.replay.proofs.notes import Checkpoint, PublicKey, origin_of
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

    def objection(self, checkpoint: Checkpoint) -> str | None:
        own = None if self._key else self._keys.find(checkpoint.origin)
        key = own.public if own else self._key
        if key is None:
            return NO_KEY
        if key.signed(checkpoint.note):
            return None
        return (
            f"has no valid signature by the key {key.name}+{key.id.hex()}: it was forged, edited, or signed by another"
        )


class Anchors:
    def __init__(self, kept: Sequence[Kept], trust: Trust) -> None:
        self._trust = trust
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
        for checkpoint in sorted(self._checkpoints, key=lambda one: one.size):
            name = f"the checkpoint at {checkpoint.size}"
            if checkpoint.origin != origin_of(ledger_id):
                findings.add(Problem("checkpoint", f"{name} is of another ledger, or this one was replaced"))
            elif objection := self._trust.objection(checkpoint):
                findings.add(Problem("checkpoint", f"{name} {objection}"))
            elif checkpoint.size not in chain.roots:
                if whole:
                    findings.add(Problem("checkpoint", f"the log ends before {name}: the tail was cut", size + 1))
            elif chain.roots[checkpoint.size].hex() == checkpoint.root:
                findings.checkpoints.append(checkpoint.size)
            else:
                _forked(findings, checkpoint.size)
        if not self._checkpoints:
            findings.unproven.append(NO_CHECKPOINT)
        elif findings.checkpoints and max(findings.checkpoints) < size:
            after = max(findings.checkpoints)
            findings.unproven.append(f"No checkpoint vouches for the events after position {after}.")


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
