"""The export format, and reading it with every check: a header, the events, offsets and tallies, a checksum."""

from collections.abc import Collection, Iterator
from hashlib import sha256
from typing import Annotated, Any, BinaryIO

import orjson
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events.base import WHOLE_LEDGER
from stilltrue.infra.db.schema import FORMAT
from stilltrue.infra.eventstore.frontier import Frontier
from stilltrue.infra.eventstore.mapper import LoggedEvent
from stilltrue.infra.eventstore.recorder import PAGE_BYTES
from stilltrue.replay.proofs.notes import PublicKey
from stilltrue.replay.verify.chain import Chain
from stilltrue.replay.verify.report import DamagedError, Problem
from stilltrue.replay.verify.stored import PAGE

VERSION = 2
MARK = "stilltrue_export"
MAX_HEADER_BYTES = 8192
MAX_LINE_BYTES = 256 * 1024 * 1024
"""An event is far smaller, unless it removes millions of records at once."""

_Hash = Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
_Count = Annotated[int, Field(ge=0, lt=2**63)]


class _Line(BaseModel):
    model_config = ConfigDict(frozen=True, strict=True, extra="forbid")


class Header(_Line):
    stilltrue_export: int = VERSION
    format: int = FORMAT
    ledger: Annotated[str, StringConstraints(pattern="^[0-9a-f]{1,64}$")]
    tenant: str | None
    position: _Count
    root: _Hash
    blinding_key: _Hash | None
    after: _Count = 0
    """Where a tail begins. `frontier` is the edge of the tree up to there."""
    frontier: Annotated[str, StringConstraints(pattern="^([0-9a-f]{64})*$")] = ""

    @model_validator(mode="after")
    def _parts_agree(self) -> "Header":
        if (self.tenant is None and not self.after) == (self.blinding_key is None):
            raise ValueError("the blinding key belongs in a full export, and only there")
        if len(self.frontier) != 64 * self.after.bit_count() or self.after > self.position:
            raise ValueError("the tail's start is not one of this log")
        return self


class OffsetLine(_Line):
    topic: str
    partition: Annotated[int, Field(ge=0, lt=2**31)]
    topic_id: str
    next_offset: _Count


class TallyLine(_Line):
    tenant: str
    status: str
    count: _Count


def is_export(start: bytes) -> bool:
    """By a file's first bytes."""
    return f'"{MARK}"'.encode() in start[:64]


class ExportReader:
    """Nothing that it yields can be relied on until `pages` has ended without raising `DamagedError`."""

    def __init__(self, file: BinaryIO, sizes: Collection[int] = ()) -> None:
        self._file = file
        first = file.readline(MAX_HEADER_BYTES)
        if not is_export(first):
            raise StilltrueError("this file is not one that `stilltrue export` wrote. For records, use `ingest`")
        self._digest = sha256(first)
        self._lines = 1
        try:
            fields = orjson.loads(first)
            if fields[MARK] > VERSION or fields["format"] > FORMAT:
                raise StilltrueError("this export was written by a later stilltrue: upgrade to read it")
            self.header = Header.model_validate(fields)
        except (ValueError, KeyError, TypeError):
            raise DamagedError(Problem("file", "the export's first line is damaged")) from None
        self.chain = Chain(sizes=sizes, start=Frontier(self.header.after, bytes.fromhex(self.header.frontier)))
        self.signer: str | None = None
        self.offsets: list[OffsetLine] = []
        self.tallies: list[TallyLine] = []
        self.withheld = 0
        self.redacted: list[int] = []
        """The positions whose content an auditor's export leaves out."""

    def pages(self) -> Iterator[list[LoggedEvent]]:
        page: list[LoggedEvent] = []
        size = 0
        while line := self._file.readline(MAX_LINE_BYTES):
            self._lines += 1
            try:
                if not line.endswith(b"\n"):
                    break
                fields = orjson.loads(line)
                if "sha256" in fields:
                    yield page
                    self._end(fields)
                    return
                if row := self._take(fields):
                    page.append(row)
            except DamagedError:
                raise
            except (ValueError, KeyError, TypeError, AttributeError, StilltrueError):
                raise self._damaged(f"line {self._lines} of the export is damaged") from None
            self._digest.update(line)
            size += len(line)
            if len(page) == PAGE or size > PAGE_BYTES:
                yield page
                page, size = [], 0
        raise self._damaged(f"the export is cut short at line {self._lines}")

    def _take(self, fields: dict[str, Any]) -> LoggedEvent | None:
        tenant = self.header.tenant
        if "state" in fields and (tenant is None or fields["tenant"] in (tenant, WHOLE_LEDGER)):
            salt, body = None, fields.get("content")
            if body is not None:
                salt, body = bytes.fromhex(fields["salt"]), body.encode()
            at, state, node = fields["position"], fields["state"].encode(), bytes.fromhex(fields["node"])
            if type(at) is not int:
                raise TypeError
            row = LoggedEvent(fields["tenant"], at, fields["topic"], state, at, node, salt, body)
            self.chain.add([row])
            if fields.get("redacted") and tenant is not None and body is None:
                self.chain.excuse()
                self.redacted.append(at)
            return row
        if "withheld" in fields and tenant is not None:
            for leaf in fields["withheld"]:
                self.chain.skip(bytes.fromhex(leaf))
                self.withheld += 1
        elif "signer" in fields:
            self.signer = str(PublicKey.parse(fields["signer"]))
        elif "offset" in fields:
            self.offsets.append(OffsetLine.model_validate(fields["offset"]))
        else:
            self.tallies.append(TallyLine.model_validate(fields["tally"]))
        return None

    def _end(self, trailer: dict[str, Any]) -> None:
        self.chain.end(self.header.position)
        if self.chain.tree.root().hex() != self.header.root:
            raise DamagedError(Problem("file", "the events do not add up to the root hash on the export's first line"))
        if trailer != {"sha256": self._digest.hexdigest()} or self._file.read(1):
            raise DamagedError(Problem("file", "the export does not match its checksum: it was changed or added to"))

    def _damaged(self, message: str) -> DamagedError:
        size = self.chain.tree.size
        return DamagedError(Problem("file", message, size + 1 if size < self.header.position else None))
