"""Ids for records that come with none. Each kind rises as records arrive, which keeps the index compact."""

import os
import time

from stilltrue.domain.names import KeyedHasher, fingerprint


def fresh_id() -> str:
    """A UUID of version 7."""
    return _uuid(7, time.time_ns() * 4096 // 1_000_000, os.urandom(8).hex())


def message_id(millisecond: int, *coordinates: str) -> str:
    """The same in every ledger that reads the message, so that receipts apply to all of them."""
    return _uuid(8, millisecond * 4096, fingerprint(*coordinates))


def derived_id(hasher: KeyedHasher, tenant: str, identity: str) -> str:
    """For a record in a file. It is keyed, since an identity holds a digest of the content."""
    file, number, _ = identity.rsplit("/", 2)
    start = int(hasher.thread(tenant, file)[:6], 16) * 16**9 + int(number) % 16**9
    return _uuid(8, start, hasher.saying(tenant, identity))


def is_made_up(record_id: str) -> bool:
    """Whether one of these functions may have given this id."""
    return len(record_id) == 36 and record_id[13:15] in ("-7", "-8") and record_id[18:20] == "-a"


def _uuid(version: int, order: int, rest: str) -> str:
    start = f"{order:015x}"
    return f"{start[:8]}-{start[8:12]}-{version}{start[12:]}-a{rest[:3]}-{rest[3:15]}"
