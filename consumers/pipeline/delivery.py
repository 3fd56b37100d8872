"""What every adapter hands to the ingest path: one record as it was sent, and where it came from."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from stilltrue.domain.grants import OPERATOR, Grant
from stilltrue.domain.reasons import Reason
from stilltrue.infra.db.offsets import Mark


class Keyed(NamedTuple):
    """What a key-value store knows of a fact that is an item's value. Only its key says what it replaces."""

    slot: str
    value: dict[str, Any]
    """As fields, it shows the screen what its JSON hides: line breaks, and which name is over which number."""
    served: bool
    """Whether the item has this value already, which has then passed the screen or been released."""
    restates: str | None


@dataclass(slots=True)
class Delivery:
    """One record, or the reason why the bytes at `origin` were not one."""

    body: dict[str, Any] | None = None
    """The fields as sent. A CloudEvent is given in its structured form, with `specversion` and `data`."""
    origin: str | None = None
    """Coordinates such as `activity[3]@17` or `notes.jsonl:12`: the default `source`, and what a reject keeps."""
    time: datetime | None = None
    """When the adapter knows it to have been said, such as the Kafka timestamp. The default `time`."""
    tenant: str | None = None
    """The only tenant that this adapter may write to, if it is bound to one."""
    problem: str | None = None
    """Why there is no body. The delivery is rejected with this reason, which must not quote the payload."""
    skip: str | None = None
    """Why there is no body, when that is nobody's fault. The delivery is skipped and counted."""
    grant: Grant = OPERATOR
    """What the publisher may do."""
    derived_from: tuple[str, ...] = ()
    """The memories that the ledger itself distilled this record from."""
    said_by: str | None = None
    context: str | None = None
    """What was said around a distilled fact. Resolution reads it, and it is not stored."""
    held: Reason | None = None
    """Why what the ledger distilled has to wait for a reviewer."""
    document: str | None = None
    """Shared by the statements that one document makes at one time, which are meant to hold together."""
    identity: str | None = None
    """`file/number/digest`, which is the same when the file is read again. A record with no id is named after it."""
    default_id: str | None = None
    """The id of a record that has none, where the adapter can tell one that holds nothing of its content."""
    keyed: Keyed | None = None


@dataclass(frozen=True, slots=True)
class Advance:
    """A partition's stored offset moving from `expected` (None if there was none) to `next_offset`."""

    topic: str
    topic_id: str
    partition: int
    expected: int | None
    next_offset: int
    last: Mark | None = None
