"""Checkpoints of a live log, and proofs that stand on their own: of one memory, or that the log only grew."""

from base64 import b64decode
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import Connection, select

from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.events import Event
from stilltrue.domain.events.base import WHOLE_LEDGER
from stilltrue.domain.events.custody import KeyRotated
from stilltrue.infra.db.dialects import among
from stilltrue.infra.db.schema import contents, events, head
from stilltrue.infra.eventstore.encoding import UnreadableEventError, content_hash, decode
from stilltrue.infra.eventstore.frontier import leaf_hash
from stilltrue.infra.eventstore.head import read_head
from stilltrue.projections.governance import indexed_events
from stilltrue.replay.proofs.notes import Checkpoint, SigningKey, base64, origin_of
from stilltrue.replay.proofs.rotation import rotations
from stilltrue.replay.proofs.tree import Tree, is_consistent, is_included
from stilltrue.replay.verify.anchors import Trust
from stilltrue.replay.verify.report import DamagedError, Findings, Problem, Report

MARK = "stilltrue_proof"
VERSION = 1

_INCLUSION_ONLY = (
    "A proof shows that these events are in the signed log. It cannot show that no other event bears on the memory: "
    "for that, verify an export."
)


@dataclass(frozen=True, slots=True)
class Proven:
    report: Report
    events: list[Event]
    """The events that the proof vouches for. None, if any part of it fails."""


def sign_head(connection: Connection, key: SigningKey) -> Checkpoint:
    last, origin = read_head(connection), origin_of(connection.execute(select(head.c.ledger_id)).scalar_one())
    if Tree.of(connection).root(last.position) != last.root:
        raise DamagedError(Problem("head", "its hashes are not those of the log"), "Run `stilltrue verify`")
    return Checkpoint.sign(key, origin, last.position, last.root)


def inclusion_proof(connection: Connection, checkpoint: Checkpoint, shown: Mapping[int, bool]) -> dict[str, Any]:
    """`shown` has the positions to prove, and for each whether its content goes with it."""
    tree, proven = Tree.of(connection), []
    query = select(events.c.position, events.c.state, contents.c.salt, contents.c.body).order_by(events.c.position)
    query = query.outerjoin(contents, contents.c.position == events.c.position)
    for position, state, salt, body in connection.execute(query.where(among(events.c.position, list(shown)))).all():
        one = {"position": position, "state": state}
        if shown[position] and body is not None:
            one |= {"salt": salt.hex(), "content": body}
        one["path"] = [base64(node) for node in tree.inclusion(position - 1, checkpoint.size)]
        if objection := _objection(one, checkpoint):
            raise DamagedError(Problem("log", objection, position), "Run `stilltrue verify`")
        proven.append(one)
    return {MARK: VERSION, "checkpoint": checkpoint.note, "events": proven, **_rotations(connection)}


def consistency_proof(connection: Connection, old: Checkpoint, new: Checkpoint) -> dict[str, Any]:
    if old.origin != new.origin:
        raise StilltrueError("that checkpoint is of another ledger")
    if old.size == 0:
        raise StilltrueError("that checkpoint is of an empty log, which every log extends: there is nothing to prove")
    path = Tree.of(connection).consistency(old.size, new.size) if old.size <= new.size else []
    if not is_consistent(old.size, bytes.fromhex(old.root), new.size, bytes.fromhex(new.root), path):
        message = f"the log does not begin with the one signed at {old.size}: it was cut, forked or rewritten"
        raise DamagedError(Problem("checkpoint", message))
    return {
        MARK: VERSION,
        "checkpoint": new.note,
        "since": old.note,
        "path": [base64(node) for node in path],
        **_rotations(connection),
    }


def _rotations(connection: Connection) -> dict[str, list[str]]:
    notes = [event.note for event in indexed_events(connection, WHOLE_LEDGER, KeyRotated)]
    return {"rotations": notes} if notes else {}


def check_proof(proof: Any, trust: Trust) -> Proven:
    """Needs no ledger. `proof` is the document, or its JSON."""
    findings, proven = Findings(), []
    size, root = 0, b""
    try:
        proof = orjson.loads(proof) if isinstance(proof, str | bytes) else proof
        if proof[MARK] > VERSION:
            raise StilltrueError("this proof was made by a later stilltrue: upgrade to check it")
        signed = [Checkpoint.parse(proof[name]) for name in ("since", "checkpoint") if name in proof]
        old, new = signed[0], Checkpoint.parse(proof["checkpoint"])
        size, root = new.size, bytes.fromhex(new.root)
        for checkpoint in signed:
            if objection := trust.objection(checkpoint, rotations(proof.get("rotations", ()))):
                findings.add(Problem("checkpoint", f"the checkpoint at {checkpoint.size} {objection}"))
            else:
                findings.checkpoints.append(checkpoint.size)
        if "since" in proof:
            if old.origin != new.origin or not is_consistent(
                old.size, bytes.fromhex(old.root), size, root, _path(proof)
            ):
                findings.add(
                    Problem("proof", f"it does not show that the log at {size} begins with that at {old.size}")
                )
        elif not proof["events"]:
            raise ValueError
        for one in proof.get("events", ()):
            if objection := _objection(one, new):
                findings.add(Problem("proof", objection, one["position"]))
            else:
                proven.append(decode(one["state"], one.get("content")))
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, UnreadableEventError):
        findings.add(Problem("proof", "it is damaged, or is not one that `stilltrue prove` wrote"))
    if proven:
        findings.unproven.append(_INCLUSION_ONLY)
    return Proven(findings.report(size, root), [] if findings.problems else proven)


def _objection(one: Mapping[str, Any], checkpoint: Checkpoint) -> str | None:
    leaf, root = leaf_hash(one["state"].encode()), bytes.fromhex(checkpoint.root)
    if not is_included(leaf, one["position"] - 1, checkpoint.size, _path(one), root):
        return "the event is not in the signed log"
    if one.get("content") is not None:
        found = content_hash(bytes.fromhex(one["salt"]), one["content"].encode())
        if found != orjson.loads(one["state"]).get("content_hash"):
            return "the content does not match the hash in its event"
    return None


def _path(part: Mapping[str, Any]) -> list[bytes]:
    return [b64decode(node, validate=True) for node in part["path"]]
