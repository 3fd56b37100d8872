"""Where the signing key lives: in a file of its own, outside the database, for its owner alone."""

import glob
import logging
import os
import re
import secrets
import tempfile
from base64 import b64decode
from contextlib import suppress
from pathlib import Path

from stilltrue.domain.errors import NotFoundError, StilltrueError
from stilltrue.infra.paths import expanded
from stilltrue.replay.proofs.notes import ED25519, PublicKey, SigningKey, base64

PRIVATE = "PRIVATE+KEY+"

_ORIGIN = re.compile("stilltrue/([0-9a-f]{1,64})")
_PRIVATE_KEY = re.compile(re.escape(PRIVATE) + r"([^\s+]+)\+([0-9a-f]{8})\+([A-Za-z0-9+/]{44})\s*")


class Keys:
    """The file that the settings name, or else one file for each ledger in the user's configuration folder."""

    def __init__(self, file: Path | None = None) -> None:
        self._file = file and expanded(file)

    def path(self, origin: str) -> Path | None:
        if self._file:
            return self._file
        # An origin comes from a database or a checkpoint, and must not choose a path.
        found = _ORIGIN.fullmatch(origin)
        folder = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "stilltrue" / "keys"
        return folder / f"{found[1]}.key" if found else None

    def held(self, origin: str) -> list[SigningKey]:
        """The first key, and those that rotations put beside it."""
        if (path := self.path(origin)) is None:
            return []
        later = sorted(path.parent.glob(f"{glob.escape(path.name)}.{'[0-9a-f]' * 8}"))
        return [key for file in (path, *later) if (key := _read(file))]

    def find(self, origin: str, public_key: str) -> SigningKey:
        for key in self.held(origin):
            if str(key.public) == public_key:
                return key
        key_id = PublicKey.parse(public_key).id.hex()
        raise NotFoundError(
            f"this ledger's signing key, {key_id}, is neither {self.path(origin)} nor beside it. Put its file back, or "
            "name it in STILLTRUE_SIGNING_KEY. If it is gone for good, run `stilltrue rotate-key --lost`"
        )

    def first(self, origin: str) -> SigningKey:
        """The key of a ledger that knows of none. It is made if it is absent."""
        path = self._path(origin)
        if (key := _read(path)) is None:
            key = _write(path, origin, secrets.token_bytes(32))
            logging.getLogger("stilltrue").warning("made the signing key %s: back it up, since no export has it", path)
        return key

    def next(self, origin: str) -> SigningKey:
        """A new key in a file of its own, so that nothing is lost if its rotation fails."""
        path, seed = self._path(origin), secrets.token_bytes(32)
        return _write(path.with_name(f"{path.name}.{SigningKey(origin, seed).public.id.hex()}"), origin, seed)

    def _path(self, origin: str) -> Path:
        if (path := self.path(origin)) is None:
            raise StilltrueError("the ledger's id is damaged, so it has no signing key: run `stilltrue verify`")
        return path


def _read(path: Path) -> SigningKey | None:
    try:
        found = _PRIVATE_KEY.fullmatch(path.read_text("utf-8", "replace"))
    except FileNotFoundError:
        return None
    except OSError as error:
        raise StilltrueError(f"cannot read the signing key {path}: {error.strerror}") from None
    key = found and SigningKey(found[1], b64decode(found[3])[1:])
    if not found or not key or key.public.id.hex() != found[2]:
        raise StilltrueError(f"{path} is not a signing key: restore it, or move it away")
    return key


def _write(path: Path, origin: str, seed: bytes) -> SigningKey:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
            draft.write(f"{PRIVATE}{origin}+{SigningKey(origin, seed).public.id.hex()}+{base64(ED25519 + seed)}\n")
            draft.flush()
            os.fsync(draft.fileno())
            # A link never overwrites, so of two processes that get here, both use the first one's key.
            with suppress(FileExistsError):
                os.link(draft.name, path)
    except OSError as error:
        raise StilltrueError(
            f"cannot make the signing key {path}: {error.strerror}. Name another file in STILLTRUE_SIGNING_KEY"
        ) from None
    if key := _read(path):
        return key
    raise StilltrueError(f"cannot make the signing key {path}: it is a link to nothing")
