"""Checkpoints: C2SP signed notes over a log's size and root hash, with Ed25519."""

import re
from base64 import b64decode, b64encode
from dataclasses import dataclass
from hashlib import sha256

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from stilltrue.domain.errors import StilltrueError

ED25519 = b"\1"
KEY_ID_SIZE = 4
MOVED_TO = "moved-to"

_BASE64 = "[A-Za-z0-9+/]"
_LINE = r"[^\x00-\x1f]+\n"
_KEY = re.compile(rf"([^\s+]+)\+([0-9a-f]{{8}})\+({_BASE64}{{44}})")
_SIGNATURE = rf"— ([^\s+]+) ((?:{_BASE64}{{4}})+(?:{_BASE64}{{2}}==|{_BASE64}{{3}}=)?)\n"
_CHECKPOINT = re.compile(
    rf"(?P<text>(?P<origin>{_LINE})(?P<size>0|[1-9][0-9]{{0,18}})\n(?P<root>{_BASE64}{{43}}=)\n(?:{_LINE})*)"
    rf"\n(?P<signatures>(?:{_SIGNATURE})+)"
)


def base64(raw: bytes) -> str:
    return b64encode(raw).decode()


def origin_of(ledger_id: str) -> str:
    return f"stilltrue/{ledger_id}"


def moved_to(origin: str, size: int, root: bytes) -> str:
    """The value of the line by which a ledger vouches for the start of another."""
    return f"{origin} {size} {base64(root)}"


@dataclass(frozen=True, slots=True)
class PublicKey:
    """Written as NAME+ID+KEY, a signed note's verifier key."""

    name: str
    raw: bytes

    @classmethod
    def parse(cls, text: str) -> "PublicKey":
        if found := _KEY.fullmatch(text.strip()):
            key = cls(found[1], b64decode(found[3])[1:])
            if str(key) == found[0]:
                return key
        raise StilltrueError(
            "that is not a public key: expected the line that `stilltrue checkpoint --public-key` prints"
        )

    @property
    def id(self) -> bytes:
        return sha256(f"{self.name}\n".encode() + ED25519 + self.raw).digest()[:KEY_ID_SIZE]

    def __str__(self) -> str:
        return f"{self.name}+{self.id.hex()}+{base64(ED25519 + self.raw)}"

    def signed(self, note: str) -> bool:
        """Whether the note bears this key's signature and no false one in its name. Other keys' are passed over."""
        text, _, signatures = note.rpartition("\n\n")
        found = [b64decode(raw) for name, raw in re.findall(_SIGNATURE, signatures) if name == self.name]
        own = [signature[KEY_ID_SIZE:] for signature in found if signature.startswith(self.id)]
        try:
            for signature in own:
                Ed25519PublicKey.from_public_bytes(self.raw).verify(signature, f"{text}\n".encode())
        except InvalidSignature:
            return False
        return bool(own)


class SigningKey:
    def __init__(self, name: str, seed: bytes) -> None:
        self._private = Ed25519PrivateKey.from_private_bytes(seed)
        self.public = PublicKey(name, self._private.public_key().public_bytes_raw())

    def sign(self, text: str) -> str:
        """The note of a text that ends in a newline."""
        return f"{text}\n{self.signature(text)}"

    def signature(self, text: str) -> str:
        return f"— {self.public.name} {base64(self.public.id + self._private.sign(text.encode()))}\n"


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """A signed statement that a ledger's first `size` events have a root hash. As text, it is its note."""

    origin: str
    size: int
    root: str
    """In hex."""
    note: str
    public_key: str | None = None
    """Set on a checkpoint just made, to be handed over by another way. No check ever relies on it."""

    @classmethod
    def sign(
        cls, key: SigningKey, origin: str, size: int, root: bytes, *lines: str, also: SigningKey | None = None
    ) -> "Checkpoint":
        """Each of `lines` is a word, a space and a value."""
        text = "".join(f"{line}\n" for line in (origin, size, base64(root), *lines))
        return cls(origin, size, root.hex(), key.sign(text) + (also.signature(text) if also else ""), str(key.public))

    def line(self, word: str) -> str | None:
        """The value of a signed line after the first three."""
        lines = self.note.rpartition("\n\n")[0].split("\n")[3:]
        return next((value for name, _, value in (line.partition(" ") for line in lines) if name == word), None)

    @classmethod
    def parse(cls, note: str) -> "Checkpoint":
        """What a note says, whoever signed it. Raises ValueError if it is no checkpoint."""
        note = note.replace("\r\n", "\n").strip() + "\n"
        if not (found := _CHECKPOINT.fullmatch(note)):
            raise ValueError("expected an origin, a size and a root hash on three lines, a blank one, and a signature")
        return cls(found["origin"][:-1], int(found["size"]), b64decode(found["root"]).hex(), note)

    def __str__(self) -> str:
        return self.note
