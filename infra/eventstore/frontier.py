"""The growing edge of an RFC 6962 tree."""

from hashlib import sha256

HASH_SIZE = 32


def leaf_hash(leaf: bytes) -> bytes:
    return sha256(b"\0" + leaf).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\1" + left + right).digest()


class Frontier:
    """The roots of the perfect subtrees that make up a tree of `size` leaves, largest first."""

    def __init__(self, size: int = 0, packed: bytes = b"") -> None:
        self.size = size
        self._roots = [packed[at : at + HASH_SIZE] for at in range(0, len(packed), HASH_SIZE)]

    def __bytes__(self) -> bytes:
        return b"".join(self._roots)

    def append(self, hashed_leaf: bytes) -> bytes:
        """Add a leaf, and return the root of the largest perfect subtree that ends with it."""
        node, size = hashed_leaf, self.size
        while size & 1:
            node = node_hash(self._roots.pop(), node)
            size >>= 1
        self._roots.append(node)
        self.size += 1
        return node

    def root(self) -> bytes:
        if not self._roots:
            return sha256().digest()
        root = self._roots[-1]
        for left in reversed(self._roots[:-1]):
            root = node_hash(left, root)
        return root
