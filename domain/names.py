"""How names and facts compare, and the keyed hashes that stand in for them where content may not go."""

import re
from functools import lru_cache
from hashlib import blake2b
from unicodedata import normalize

KEYED = "key:"
"""How the slot of a key-value store's item begins. Only its key says what it replaces."""

_SEPARATORS = re.compile(r"[\s_-]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z]{2})(?=[A-Z])")


def exact(name: str) -> str:
    """A tenant, subject or id in the form in which it is compared."""
    return normalize("NFC", name.strip())


@lru_cache(maxsize=4096)
def folded(name: str) -> str:
    """A field name, type, scope, kind or attribute, without regard to case, spaces, `-` or `_`."""
    return _SEPARATORS.sub("", normalize("NFC", name)).casefold()


@lru_cache(maxsize=4096)
def snake_case(attribute: str) -> str:
    """The one spelling in which an attribute is stored and shown."""
    return _SEPARATORS.sub("_", _CAMEL_HUMP.sub("_", normalize("NFC", attribute))).strip("_").casefold()


def plain(fact: str) -> str:
    """A fact without regard to case, spacing or a final full stop."""
    return " ".join(normalize("NFC", fact).casefold().split()).removesuffix(".").removesuffix("。").rstrip()


def fingerprint(*parts: str) -> str:
    """An unkeyed hash. Of text, it is content like the text itself; of ids, it may go anywhere."""
    return blake2b("\0".join(parts).encode(), digest_size=10).hexdigest()


class KeyedHasher:
    """Hashes names under the ledger's key, so that events can refer to them and hold none."""

    def __init__(self, key: bytes) -> None:
        self._keyed = blake2b(key=key, digest_size=12)

    @property
    def receipt_key(self) -> str:
        """The key of the hashes that another ledger can use. It tells nothing of this hasher's own."""
        return self._hash("receipts", "1") + self._hash("receipts", "2")

    def slot(self, tenant: str, scope: str, subject: str, attribute: str) -> str:
        return self._hash("slot", tenant, scope, subject, folded(attribute))

    def own_slot(self, tenant: str, record_id: str) -> str:
        return self._hash("own", tenant, record_id)

    def subject(self, tenant: str, subject: str, scope: str | None = None) -> str:
        """A subject in one scope, or with no scope given, in all of them."""
        return self._hash("subject", tenant, scope or "", subject)

    def saying(self, tenant: str, *occasion: str) -> str:
        return self._hash("saying", tenant, *occasion)

    def thread(self, tenant: str, thread: str) -> str:
        return self._hash("thread", tenant, thread)

    def _hash(self, *parts: str) -> str:
        digest = self._keyed.copy()
        digest.update("\0".join(parts).encode())
        return digest.hexdigest()
