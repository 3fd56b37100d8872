"""Closing a review item: the verdict's event and its effects, all or nothing."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from stilltrue.consumers.pipeline.ingest import Ingest
from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.domain.errors import NotFoundError, StilltrueError
from stilltrue.domain.events.review import Settled
from stilltrue.domain.memory import Selection
from stilltrue.domain.quarantine import ONE_OFF
from stilltrue.domain.review import LAPSE
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.tombstones import subject_keys
from stilltrue.infra.db.database import ConflictError
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.queries.moves import NO_SUCH_POSITION, described
from stilltrue.projections.queries.reviews import Queue, ReviewItem
from stilltrue.services.erasure.plan import plan_records
from stilltrue.services.erasure.queries import ErasureQueries
from stilltrue.services.erasure.receipt import Receipt, carry_out
from stilltrue.services.review.past_verdicts import settled_items
from stilltrue.services.review.verdicts import Verdicts


@dataclass(frozen=True, slots=True)
class Choice:
    verdict: str
    kept: str | None
    boundary: str | None
    remarks: dict[str, str]
    """Who settles, and why."""
    sides: Collection[str] | None = None
    """Those that the reviewer was shown."""
    expected_position: int | None = None
    replace: bool = False
    """Whether a one-off that is released with no boundary may close a standing memory."""


@dataclass(frozen=True, slots=True)
class Settlement:
    item: str
    verdict: str
    kept: str | None
    memories: list[str]
    position: int
    receipt: Receipt | None = None
    """Of the erasure, when the verdict was to discard."""


def close_item(ingest: Ingest, selection: Selection, item_id: str, choice: Choice) -> Settlement:
    tenant, receipt = selection.tenant, None
    with ingest.writer.unit_of_work() as uow:
        item = _open_item(uow, selection, item_id)
        if (choice.expected_position or 0) > uow.position:
            raise StilltrueError(NO_SUCH_POSITION)
        if choice.expected_position is not None and item.position > choice.expected_position:
            moved = described(uow.connection, item.position)
            raise ConflictError(f"the item has changed since it was shown, by {moved}, so nothing was settled")
        verdict, kept = _checked(item, choice, uow.decider(tenant).identity_map)
        ids, content = item.memories, dict[str, Any](choice.remarks)
        places = [(side.scope, side.subject) for side in item.sides if side.subject]
        concerns = subject_keys(ingest.writer.log.hasher, tenant, places)
        if verdict == "discard":
            # Who discarded it, and why, has to outlive the erasure, so it may not quote what goes.
            plan = plan_records(ErasureQueries(uow.connection, tenant), selection.grant, ids, alone=True)
            content = {name: plan.censor(text) for name, text in content.items()}
        else:
            concerns += ids
        if renaming := verdict == "same" and item.reason == "synonym":
            canonical, other = sorted(item.sides, key=lambda side: (not side.attribute, side.id != (kept or ids[0])))
            place = {"scope": other.scope, "subject": other.subject}
            if other.attribute and other.attribute != canonical.attribute:
                content["alias"] = place | {"attribute": other.attribute, "canonical": canonical.attribute}
        settled = {"item": item.id, "verdict": verdict, "ids": ids, "kept": kept, "concerns": concerns}
        event = uow.append(Settled, tenant, content=content or None, **settled)
        verdicts = Verdicts(uow, ingest, tenant, item.id)
        if verdict == "discard":
            receipt = carry_out(uow, plan, selection.grant, ingest.writer.log, choice.remarks)
        elif verdict == "release":
            _release(uow, verdicts, item, choice)
        elif item.reason == LAPSE:
            if verdict == "keep":
                verdicts.bring_back(ids[0])
        elif renaming:
            verdicts.alias(other.id, canonical.id)
        else:
            verdicts.untie(ids, item.reason)
            if verdict == "same":
                verdicts.merge(ids, kept)
            elif kept and len(ids) > 1:
                verdicts.keep(kept, ids, item.reason)
            verdicts.close_tie(ids, shared=verdict == "keep_both")
    return Settlement(item.id, verdict, kept, ids, event.position, receipt)


def _open_item(uow: UnitOfWork, selection: Selection, item_id: str) -> ReviewItem:
    """Whoever lost a race for it is told who won, and how."""
    try:
        return Queue(uow.connection, selection, uow.now).item(item_id)
    except NotFoundError:
        for won in settled_items(uow.connection, selection, uow.now):
            if won.id == item_id:
                verdict = " ".join(filter(None, (won.verdict.replace("_", " "), won.kept)))
                raise NotFoundError(
                    f"it had been settled already, so nothing was changed: {won.by or 'someone'} chose `{verdict}`"
                ) from None
        raise


def _release(uow: UnitOfWork, verdicts: Verdicts, item: ReviewItem, choice: Choice) -> None:
    """A one-off with no boundary becomes a lasting fact, so it may close another only if the reviewer says so."""
    [entry] = uow.decider(item.tenant).identity_map.all(item.memories)
    unbounded = entry.header.held == ONE_OFF and not (choice.boundary or choice.replace)
    verdicts.release(entry.id, choice.boundary)
    uow.flush()
    released = Reader(uow.connection, Selection(item.tenant), uow.now).named([entry.id]).get(entry.id)
    if unbounded and (closed := item.replaces or (released and released.id == entry.id and released.supersedes)):
        raise StilltrueError(
            f"released as it is, this one-off would replace {closed} for good, so nothing was settled: "
            "give it a boundary or, if it is a lasting change, add `replace`"
        )


def _checked(item: ReviewItem, choice: Choice, identity_map: IdentityMap) -> tuple[str, str | None]:
    """The verdict, and the side that it keeps."""
    verdict, first = choice.verdict, item.sides[0]
    if choice.sides is not None and set(choice.sides) != set(item.memories):
        raise ConflictError("the item's sides have changed since it was shown, so nothing was settled: look again")
    if choice.boundary and (item.reason != "quarantine" or not (first.fact or first.type == "promoted")):
        raise StilltrueError("a boundary can be given only to a quarantined fact, as it is released")
    if verdict in ("release", "keep_both") and item.verdicts == ["keep", "discard"]:
        return "keep", first.id
    if verdict not in item.verdicts:
        way_out = ". To erase one side, use `stilltrue erase --id`" if verdict == "discard" else ""
        raise StilltrueError(
            f"`{verdict}` does not apply to this {item.reason} item: choose {' or '.join(item.verdicts)}{way_out}"
        )
    if verdict == "same" and any(side.state == "corrected" for side in item.sides):
        raise StilltrueError("one side has been corrected since it was flagged, so it cannot be merged: keep the other")
    if choice.kept is None:
        return verdict, None
    named = identity_map.get(choice.kept)
    memory = named and named.placement.memory
    matching = [side for side in item.sides if side.id == choice.kept or (memory and side.memory == memory)]
    if not matching:
        raise StilltrueError(f"the memory to keep must be one of this item's: {', '.join(item.memories)}")
    if matching[0].state == "corrected":
        raise StilltrueError("that memory has been corrected since it was flagged, so it cannot be kept")
    return verdict, matching[0].id
