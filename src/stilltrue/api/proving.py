"""Checkpoints, proofs, and the check of a whole ledger."""

import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from sqlalchemy import select

from stilltrue.api.access import Access
from stilltrue.api.database import open_as_found
from stilltrue.domain.errors import StilltrueError, UnavailableError
from stilltrue.domain.events.base import WHOLE_LEDGER
from stilltrue.domain.events.custody import KeyRotated
from stilltrue.domain.memory import Selection
from stilltrue.infra.db.custody import note_signer, signer_of
from stilltrue.infra.db.dialects import among
from stilltrue.infra.eventstore.head import read_head
from stilltrue.infra.settings import Settings, load_settings
from stilltrue.projections.records import records
from stilltrue.replay.proofs.evidence import evidence_for
from stilltrue.replay.proofs.keys import Keys
from stilltrue.replay.proofs.notes import Checkpoint, SigningKey, origin_of
from stilltrue.replay.proofs.prover import Proven, check_proof, consistency_proof, inclusion_proof, sign_head
from stilltrue.replay.proofs.rotation import sign_rotation
from stilltrue.replay.rebuild.registration import chosen, load_projection
from stilltrue.replay.transfer import importer
from stilltrue.replay.transfer.offline import ExportCopy
from stilltrue.replay.verify import verifier
from stilltrue.replay.verify.anchors import Anchors, Kept, Trust, read_checkpoint
from stilltrue.replay.verify.report import Findings, Problem, Report
from stilltrue.replay.verify.stored import OnProgress, unwatched

Key: TypeAlias = str | os.PathLike[str] | None
"""A public key or its file. None stands for that of this machine's signing key."""


def checkpoint(access: Access) -> Checkpoint:
    """Sign the head of the log. The signing key is made on first use."""
    key = signing_key(access)
    with access.parts.database.reading() as connection:
        return sign_head(connection, key)


def signing_key(access: Access) -> SigningKey:
    """The key that has signed so far. Only a ledger that knows of none takes, or makes, the one in its place."""
    _may_sign(access)
    database, keys = access.parts.database, Keys(access.parts.settings.signing_key)
    with database.reading() as connection:
        signer, origin = signer_of(connection), origin_of(access.parts.log.ledger_id)
    if signer:
        return keys.find(origin, signer)
    key = keys.first(origin)
    # An auditor may sign a copy that cannot be written.
    with suppress(UnavailableError), database.writing() as connection:
        read_head(connection, lock=True)
        note_signer(connection, signer_of(connection) or str(key.public))
    return key


def rotate_key(access: Access, *, lost: bool = False, by: str | None = None, reason: str | None = None) -> Checkpoint:
    """Sign with a new key from now on. The old one signs that too, unless it is `lost`."""
    access.as_operator("rotate the signing key")
    old, keys = None if lost else signing_key(access), Keys(access.parts.settings.signing_key)
    with access.parts.writer.unit_of_work() as uow:
        origin, previous = origin_of(access.parts.log.ledger_id), signer_of(uow.connection)
        if previous is None:
            raise StilltrueError("this ledger knows of no signing key: `stilltrue checkpoint` makes the first")
        held = [key for key in keys.held(origin) if str(key.public) == previous]
        if bool(held) == lost:
            raise StilltrueError(f"the signing key is {'not lost: leave out --lost' if lost else 'gone: add --lost'}")
        new = keys.next(origin)
        rotation = sign_rotation(sign_head(uow.connection, new), previous, old and held[0], new)
        uow.append(KeyRotated, WHOLE_LEDGER, note=rotation.note, content=access.remarks(by, reason) or None)
        note_signer(uow.connection, str(new.public))
    return rotation


def prove(access: Access, id: str, *, tenant: str | None = None) -> dict[str, Any]:
    """A document that shows, to anyone with the public key, that a memory's events are in the log."""
    key = signing_key(access)
    with access.reader("audit", tenant=tenant) as reader:
        shown = evidence_for(reader, Selection.id(id))
        return inclusion_proof(reader.connection, sign_head(reader.connection, key), shown)


def prove_consistency(access: Access, since: Kept, until: Kept | None = None) -> dict[str, Any]:
    """A document that shows that the log only grew from one checkpoint to another, by default a new one."""
    _may_sign(access)
    try:
        old, new = read_checkpoint(since), None if until is None else read_checkpoint(until)
    except ValueError as error:
        raise StilltrueError(f"that is not a checkpoint: {error}") from None
    if new and new.size < old.size:
        raise StilltrueError("the later checkpoint was given first: swap them")
    new = new or checkpoint(access)
    with access.parts.database.reading() as connection:
        return consistency_proof(connection, old, new)


def verify_ledger(
    access: Access,
    checkpoint: Kept | Sequence[Kept] | None = None,
    *,
    key: Key = None,
    accept_restores: Collection[int] = (),
    progress: OnProgress | None = None,
) -> Report:
    """Check the log, its content and the projections, and hold any checkpoints against them. Changes nothing."""
    access.grant.require("audit")
    database, anchors = access.parts.database, _anchors(checkpoint, key, access.parts.settings, accept_restores)
    if isinstance(database, ExportCopy):
        with importer.opened(database.source) as file:
            return importer.verify_export(file, anchors, progress or unwatched)
    report = verifier.verify(database, chosen((), access.parts.follower.projections()), anchors, progress or unwatched)
    ids, whole = _ids_at(access, report), not (access.grant.tenant or access.grant.confined)
    problems = [replace(one, key=one.key if whole else None, id=ids.get(one.position)) for one in report.problems]
    return replace(report, problems=problems)


def _ids_at(access: Access, report: Report) -> dict[int | None, str]:
    """The caller's own records at the positions that have a problem, as far as a damaged ledger can tell."""
    r, grant, positions = records.c, access.grant, [one.position for one in report.problems if one.position]
    if not positions:
        return {}
    query = select(r.position, r.id, r.tenant, r.scope, r.subject).where(among(r.position, positions))
    with suppress(StilltrueError), access.parts.database.reading() as connection:
        return {
            row.position: row.id
            for row in connection.execute(query)
            if grant.tenant in (None, row.tenant) and grant.covers(row.scope, row.subject)
        }
    return {}


def _may_sign(access: Access) -> None:
    access.grant.require("audit")
    if isinstance(access.parts.database, ExportCopy):
        raise StilltrueError("checkpoints and proofs come from the ledger, not from an export: check --db")


def verify(
    db: str | os.PathLike[str] | None = None,
    checkpoint: Kept | Sequence[Kept] | None = None,
    *,
    key: Key = None,
    accept_restores: Collection[int] = (),
    only: Sequence[str] | None = None,
    settings: Settings | None = None,
    progress: OnProgress | None = None,
) -> Report:
    """`Ledger.verify` of a database or an export as it is found: opening a `Ledger` repairs it, or fails on damage.

    With `only`, it is `Ledger.rebuild(*only, check=True)`.
    """
    settings = settings or load_settings()
    anchors = _anchors(checkpoint, key, settings, accept_restores)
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
) -> Proven:
    """Check a proof, or its JSON, with no ledger."""
    return check_proof(proof, Trust(key, Keys((settings or load_settings()).signing_key)))


def _anchors(
    checkpoint: Kept | Sequence[Kept] | None, key: Key, settings: Settings, accepted: Collection[int]
) -> Anchors:
    if checkpoint is None:
        checkpoint = ()
    kept = checkpoint if isinstance(checkpoint, Sequence) and not isinstance(checkpoint, str) else [checkpoint]
    if key is not None and not kept:
        raise StilltrueError("a public key checks a checkpoint's signature, and no checkpoint was given")
    return Anchors(kept, Trust(key, Keys(settings.signing_key)), accepted)
