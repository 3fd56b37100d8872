"""RFC 6962 roots and proofs. A leaf's index is its event's position less one."""

from collections.abc import Callable, Sequence
from hashlib import sha256

from sqlalchemy import Connection, select

from stilltrue.infra.db.schema import events
from stilltrue.infra.eventstore.frontier import HASH_SIZE, leaf_hash, node_hash
from stilltrue.replay.verify.report import DamagedError, Problem


class Tree:
    """A tree known by what the log stores for each position: its leaf's hash, and its `node`.

    A node is the root of the largest perfect subtree that ends there. Any other subtree is a few of those joined.
    """

    def __init__(self, stored: Callable[[int], tuple[bytes, bytes]]) -> None:
        self._stored = stored

    @classmethod
    def of(cls, connection: Connection) -> "Tree":
        seen: dict[int, tuple[bytes, bytes]] = {}

        def stored(position: int) -> tuple[bytes, bytes]:
            if position not in seen:
                query = select(events.c.state, events.c.node).where(events.c.position == position)
                if (row := connection.execute(query).first()) is None:
                    raise DamagedError(Problem("log", "the event is missing", position), "Run `stilltrue verify`")
                seen[position] = leaf_hash(row.state.encode()), row.node
            return seen[position]

        return cls(stored)

    def root(self, size: int) -> bytes:
        return self._hash(0, size) if size else sha256().digest()

    def inclusion(self, index: int, size: int) -> list[bytes]:
        """The audit path of a leaf, from the bottom up."""
        path, start, end = [], 0, size
        while end - start > 1:
            middle = _split(start, end)
            path.append(self._hash(middle, end) if index < middle else self._hash(start, middle))
            start, end = (start, middle) if index < middle else (middle, end)
        return path[::-1]

    def consistency(self, old: int, new: int) -> list[bytes]:
        """The proof that the tree of `new` leaves begins with the tree of `old`, which must not be empty."""
        path, start, end = [], 0, new
        while end != old:
            middle = _split(start, end)
            path.append(self._hash(middle, end) if old <= middle else self._hash(start, middle))
            start, end = (start, middle) if old <= middle else (middle, end)
        if start:
            path.append(self._hash(start, end))
        return path[::-1]

    def _hash(self, start: int, end: int) -> bytes:
        if end - start == 1:
            return self._stored(end)[0]
        if end - start == end & -end:
            return self._stored(end)[1]
        middle = _split(start, end)
        return node_hash(self._hash(start, middle), self._hash(middle, end))


def is_included(hashed_leaf: bytes, index: int, size: int, path: Sequence[bytes], root: bytes) -> bool:
    if not 0 <= index < size or len(hashed_leaf) != HASH_SIZE:
        return False
    sides, start, end = [], 0, size
    while end - start > 1:
        middle = _split(start, end)
        sides.append(index < middle)
        start, end = (start, middle) if index < middle else (middle, end)
    if len(sides) != len(path):
        return False
    node = hashed_leaf
    for on_left, sibling in zip(reversed(sides), path, strict=True):
        node = node_hash(node, sibling) if on_left else node_hash(sibling, node)
    return node == root


def is_consistent(old: int, old_root: bytes, new: int, new_root: bytes, path: Sequence[bytes]) -> bool:
    """Every tree begins with the empty one, so a proof of that shows nothing and is refused."""
    if not 0 < old <= new:
        return False
    sides, start, end = [], 0, new
    while end != old:
        middle = _split(start, end)
        sides.append(old <= middle)
        start, end = (start, middle) if old <= middle else (middle, end)
    hashes = list(path) if start else [old_root, *path]
    if len(hashes) != len(sides) + 1:
        return False
    earlier = later = hashes[0]
    for on_left, sibling in zip(reversed(sides), hashes[1:], strict=True):
        if on_left:
            later = node_hash(later, sibling)
        else:
            earlier, later = node_hash(sibling, earlier), node_hash(sibling, later)
    return (earlier, later) == (old_root, new_root)


def _split(start: int, end: int) -> int:
    """Where a subtree divides: after the largest power of two that is less than its size."""
    return start + (1 << (end - start - 1).bit_length() - 1)
