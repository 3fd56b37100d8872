"""Erasing what ingest finds it should not have stored."""

from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork, Writer
from stilltrue.services.erasure import erase_unasked
from stilltrue.services.erasure.secure_delete import scrub_if_free


class UnfitEraser:
    """The erasure joins the batch's transaction, and its bytes are scrubbed once that has committed."""

    def __init__(self, writer: Writer) -> None:
        self._database, self._has_erased = writer.log.database, False
        writer.after_commit.append(self._scrub)

    def __call__(self, uow: UnitOfWork, tenant: str, ids: list[str], reason: str) -> None:
        self._has_erased |= erase_unasked(uow, tenant, ids, "ingest", reason)

    def _scrub(self) -> None:
        if self._has_erased:
            self._has_erased = False
            scrub_if_free(self._database)
