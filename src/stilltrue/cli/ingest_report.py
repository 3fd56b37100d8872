"""What `ingest` prints: each record that needs attention as it comes, and at the end what the file held."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Self

import click
import orjson

from stilltrue.cli.backlog import tell_backlog
from stilltrue.cli.output import json_line, printable
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.consumers.pipeline.validation import tenant_of
from stilltrue.domain.memory import Memory
from stilltrue.domain.parser import names_in
from stilltrue.domain.records import STATUSES, Result

if TYPE_CHECKING:
    from stilltrue.api.ledger import Ledger
    from stilltrue.services.consolidation import Consolidation

LISTED = 10
_PAGE = 500
_CLEAR_LINE = "\r\x1b[2K"


class _Finding:
    """A count, and the first few of what was counted."""

    def __init__(self) -> None:
        self.count = 0
        self._lines: list[str] = []

    def add(self, line: str) -> None:
        self.count += 1
        if len(self._lines) < LISTED:
            self._lines.append(f"  {line}")

    def lines(self) -> list[str]:
        return self._lines + ([f"  and {self.count - LISTED:,} more"] if self.count > LISTED else [])


class Report:
    """With `survey`, it ends with the stale facts, duplicates and secrets. Its memory does not grow with the file."""

    def __init__(self, *, as_json: bool, dry_run: bool, survey: bool) -> None:
        self.statuses: Counter[str] = Counter()
        self._as_json, self._dry_run, self._survey = as_json, dry_run, survey
        self._skips: Counter[str] = Counter()
        self._secrets = _Finding()
        self._foreign = 0
        # Whether a fact is stale is known only after the last record. Until then its id waits here.
        self._stored = SpooledTemporaryFile(1024 * 1024)  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stored.close()

    def add(self, batch: Sequence[Delivery], results: Sequence[Result]) -> None:

        for delivery, result in zip(batch, results, strict=True):
            # The line alone: a file's name may be that of an erased subject.
            line = int((delivery.origin or "").rpartition(":")[2])
            status, reason = result.status, result.reason or ""
            self.statuses[status] += 1
            if status == "skipped":
                self._skips[reason] += 1
            if status in ("rejected", "skipped") and delivery.body:
                self._foreign += not names_in(delivery.body).keys() & {"scope", "subject", "thread"}
            if result.code in ("secret", "redacted"):
                self._secrets.add(f"line {line}: {reason.partition(': ')[2]}")
            if self._survey and status not in ("rejected", "skipped"):
                self._stored.write(orjson.dumps([tenant_of(delivery), result.id, line, status]) + b"\n")
            if self._as_json:
                told = {"id": result.id, "status": status, "code": result.code, "reason": result.reason}
                json_line(told | {"review": result.review, "memory": result.memory, "line": line})
            elif status not in ("skipped", "duplicate") and (reason or status != "applied"):
                if sys.stdout.isatty() and sys.stderr.isatty():
                    sys.stdout.write(_CLEAR_LINE)  # the progress bar is drawn again below
                self._say(f"line {line}: {status}{f' ({result.id})' if result.id else ''}: {reason}".rstrip(": "))
        sys.stdout.flush()

    @property
    def took_nothing(self) -> bool:
        return self.statuses.total() == self.statuses["skipped"]

    def finish(self, ledger: "Ledger", distilled: "Consolidation | None", *, suggest_format: bool) -> None:
        if self._survey or not self._as_json or self.took_nothing:
            self._summary(ledger, distilled, suggest_format=suggest_format)
        tell_backlog(
            unresolved=ledger.status().unresolved, unread=distilled.unread if distilled else 0, err=self._as_json
        )

    def _summary(self, ledger: "Ledger", distilled: "Consolidation | None", *, suggest_format: bool) -> None:
        statuses, total = self.statuses, self.statuses.total()
        counts = ", ".join(f"{statuses[status]:,} {status}" for status in STATUSES if statuses[status])
        self._say(f"{total:,} record{'s' * (total != 1)}: {counts}." if total else "The file holds no records.")
        for reason, count in self._skips.most_common():
            self._say(f"  {count:,} skipped: {reason}")
        if self.took_nothing:
            self._say("Nothing was taken.")
        elif self._survey:
            self._findings(ledger)
        if distilled:
            self._say(f"Memories distilled: {distilled.written:,}")
            for problem in distilled.problems:
                self._say(f"The turns are stored, and `stilltrue consolidate` will try again: {problem}")
        if suggest_format and total and total == self._foreign:
            self._say("If this is another product's file, name its --format; see `stilltrue ingest --help`.")
        if self._dry_run:
            self._say("Dry run: nothing was stored.")
        elif (
            statuses["flagged"] or statuses["quarantined"] or (distilled and distilled.flagged + distilled.quarantined)
        ):
            self._say("To settle what was flagged or quarantined, see `stilltrue review list`.")

    def _findings(self, ledger: "Ledger") -> None:
        stale, restated = _Finding(), _Finding()
        for record_id, line, status, memory in self._memories(ledger):
            if memory.id != record_id and status != "duplicate":
                restated.add(f"line {line}: {memory.fact} (repeats {memory.id})")
            elif memory.state not in ("current", "future") and memory.kind != "transcript":
                by = memory.corrected_by or memory.superseded_by
                stale.add(f"line {line}: {memory.fact} ({memory.state}{f' by {by}' if by else ''})")
        known = self.statuses["duplicate"]
        lines = [f"Stale facts: {stale.count:,}", *stale.lines()]
        lines += [f"Duplicates: {restated.count + known:,}", *restated.lines()]
        lines += [f"  {known:,} already in the ledger"] if known else []
        lines += [f"Secrets kept out: {self._secrets.count:,}", *self._secrets.lines()]
        for text in lines:
            self._say(text)

    def _memories(self, ledger: "Ledger") -> Iterator[tuple[str, int, str, Memory]]:
        self._stored.seek(0)
        for tenant, rows in groupby(map(orjson.loads, self._stored), key=lambda row: row[0]):
            while page := list(islice(rows, _PAGE)):
                found = ledger.get_many([row[1] for row in page], tenant=tenant)
                yield from ((name, line, status, found[name]) for _, name, line, status in page if name in found)

    def _say(self, text: str) -> None:
        click.echo(printable(text), err=self._as_json)
