"""Checkpoints, proofs, and the check of a whole ledger."""

import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from stilltrue.api.opening import open_as_found
from stilltrue.api.projecting import Projecting, chosen
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.memory import Selection
from stilltrue.infra.settings import Settings, load_settings

if TYPE_CHECKING:
    from stilltrue.replay.proofs.notes import Checkpoint
    from stilltrue.replay.proofs.prover import Proven
    from stilltrue.replay.verify.anchors import Anchors, Kept
    from stilltrue.replay.verify.report import Report
    from stilltrue.replay.verify.stored import OnProgress

Key: TypeAlias = str | os.PathLike[str] | None
"""A public key or its file. None stands for that of this machine's signing key."""


class Proving(Projecting):
    def checkpoint(self) -> "Checkpoint":
        """Sign the head of the log. The signing key is made on first use."""
        from stilltrue.replay.proofs.keys import Keys
        from stilltrue.replay.proofs.prover import sign_head

        self._may_sign()
        with self.parts.database.reading() as connection:
            return sign_head(connection, Keys(self.parts.settings.signing_key))

    def prove(self, id: str, *, tenant: str | None = None) -> dict[str, Any]:
        """A document that shows, to anyone with the public key, that a memory's events are in the log."""
        from stilltrue.replay.proofs.evidence import evidence_for
        from stilltrue.replay.proofs.keys import Keys
        from stilltrue.replay.proofs.prover import inclusion_proof, sign_head

        self._may_sign()
        with self._reader("audit", tenant=tenant) as reader:
            shown = evidence_for(reader, Selection.id(id))
            checkpoint = sign_head(reader.connection, Keys(self.parts.settings.signing_key))
            return inclusion_proof(reader.connection, checkpoint, shown)

    def prove_consistency(self, since: "Kept", until: "Kept | None" = None) -> dict[str, Any]:
        """A document that shows that the log only grew from one checkpoint to another, by default a new one."""
        from stilltrue.replay.proofs.prover import consistency_proof
        from stilltrue.replay.verify.anchors import read_checkpoint

        self._may_sign()
        try:
            old, new = read_checkpoint(since), None if until is None else read_checkpoint(until)
        except ValueError as error:
            raise StilltrueError(f"that is not a checkpoint: {error}") from None
        if new and new.size < old.size:
            raise StilltrueError("the later checkpoint was given first: swap them")
        new = new or self.checkpoint()
        with self.parts.database.reading() as connection:
            return consistency_proof(connection, old, new)

    def verify(
        self,
        checkpoint: "Kept | Sequence[Kept] | None" = None,
        *,
        key: Key = None,
        progress: "OnProgress | None" = None,
    ) -> "Report":
        """Check the log, its content and the projections, and hold any checkpoints against them. Changes nothing."""
        from stilltrue.replay.transfer.importer import opened, verify_export
        from stilltrue.replay.transfer.offline import ExportCopy
        from stilltrue.replay.verify.stored import unwatched
        from stilltrue.replay.verify.verifier import verify

        self.grant.require("audit")
        database, anchors = self.parts.database, _anchors(checkpoint, key, self.parts.settings)
        if isinstance(database, ExportCopy):
            with opened(database.source) as file:
                return verify_export(file, anchors, progress or unwatched)
        report = verify(database, chosen((), self._own_projections()), anchors, progress or unwatched)
        if self.grant.tenant or self.grant.confined:
            return replace(report, problems=[replace(problem, key=None) for problem in report.problems])
        return report

    def _may_sign(self) -> None:
        from stilltrue.replay.transfer.offline import ExportCopy

        self.grant.require("audit")
        if isinstance(self.parts.database, ExportCopy):
            raise StilltrueError("checkpoints and proofs come from the ledger, not from an export: check --db")


def verify(
    db: str | os.PathLike[str] | None = None,
    checkpoint: "Kept | Sequence[Kept] | None" = None,
    *,
    key: Key = None,
    only: Sequence[str] | None = None,
    settings: Settings | None = None,
    progress: "OnProgress | None" = None,
) -> "Report":
    """`Ledger.verify` of a database or an export as it is found: opening a `Ledger` repairs it, or fails on damage.

    With `only`, it is `Ledger.rebuild(*only, check=True)`.
    """
    from stilltrue.replay.rebuild.registration import load_projection
    from stilltrue.replay.transfer import importer
    from stilltrue.replay.verify import verifier
    from stilltrue.replay.verify.report import Findings, Problem
    from stilltrue.replay.verify.stored import unwatched

    settings = settings or load_settings()
    anchors = _anchors(checkpoint, key, settings)
    try:
        found = open_as_found(settings.db if db is None else db)
    except StilltrueError as error:
        if "malformed" not in str(error):
            raise
        return Findings([Problem("file", "the database is damaged or cut short, and cannot be opened")]).report(0, b"")
    if isinstance(found, Path):
        with importer.opened(found) as file:
            return importer.verify_export(file, anchors, progress or unwatched)
    with closing(found):
        projections = chosen(only or (), [load_projection(reference) for reference in settings.projections])
        return verifier.verify(found, projections, anchors if only is None else None, progress or unwatched)


def verify_proof(
    proof: Mapping[str, Any] | str | bytes, *, key: Key = None, settings: Settings | None = None
) -> "Proven":
    """Check a proof, or its JSON, with no ledger."""
    from stilltrue.replay.proofs.keys import Keys
    from stilltrue.replay.proofs.prover import check_proof
    from stilltrue.replay.verify.anchors import Trust

    return check_proof(proof, Trust(key, Keys((settings or load_settings()).signing_key)))


def _anchors(checkpoint: "Kept | Sequence[Kept] | None", key: Key, settings: Settings) -> "Anchors":
    from stilltrue.replay.proofs.keys import Keys
    from stilltrue.replay.verify.anchors import Anchors, Trust

    if checkpoint is None:
        checkpoint = ()
    kept = checkpoint if isinstance(checkpoint, Sequence) and not isinstance(checkpoint, str) else [checkpoint]
    if key is not None and not kept:
        raise StilltrueError("a public key checks a checkpoint's signature, and no checkpoint was given")
    return Anchors(kept, Trust(key, Keys(settings.signing_key)))
