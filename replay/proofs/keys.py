"""Where the signing key lives: in a file of its own, outside the database, for its owner alone."""

import os
import re
import secrets
import tempfile
from base64 import b64decode
from contextlib import suppress
from pathlib import Path

from stilltrue.domain.errors import StilltrueError
from stilltrue.infra.paths import expanded
from stilltrue.replay.proofs.notes import ED25519, SigningKey, base64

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

    def find(self, origin: str) -> SigningKey | None:
        path = self.path(origin)
        if path is None:
            return None
        try:
            found = _PRIVATE_KEY.fullmatch(path.read_text("utf-8", "replace"))
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StilltrueError(f"cannot read the signing key {path}: {error.strerror}") from None
        key = found and SigningKey(found[1], b64decode(found[3])[1:])
        if not found or not key or key.public.id.hex() != found[2]:
            raise StilltrueError(f"{path} is not a signing key: restore it, or move it away to have a new one made")
        return key

    def find_or_make(self, origin: str) -> SigningKey:
        if key := self.find(origin):
            return key
        path = self.path(origin)
        if path is None:
            raise StilltrueError("the ledger's id is damaged, so it has no signing key: run `stilltrue verify`")
        seed = secrets.token_bytes(32)
        key_id = SigningKey(origin, seed).public.id.hex()
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
                draft.write(f"{PRIVATE}{origin}+{key_id}+{base64(ED25519 + seed)}\n")
                draft.flush()
                os.fsync(draft.fileno())
                # A link never overwrites, so of two processes that get here, both use the first one's key.
                with suppress(FileExistsError):
                    os.link(draft.name, path)
        except OSError as error:
            raise StilltrueError(
                f"cannot make the signing key {path}: {error.strerror}. Name another file in STILLTRUE_SIGNING_KEY"
            ) from None
        if key := self.find(origin):
            return key
        raise StilltrueError(f"cannot make the signing key {path}: it is a link to nothing")
