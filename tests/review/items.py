"""Raising review items of the kinds that only a model or compaction raises."""

from stilltrue.domain.claims import Ruling
from stilltrue.domain.events.review import Flagged
from stilltrue.domain.timeline.commands import Rule
from stilltrue.domain.timeline.lineup import item_id


def flag(ledger, reason, *ids):
    with ledger.parts.writer.unit_of_work() as uow:
        return uow.append(Flagged, "default", item=item_id(reason, *sorted(ids)), reason=reason, ids=ids).item


def doubt(ledger, id, target):
    with ledger.parts.writer.unit_of_work() as uow:
        uow.decide("default", Rule(id, Ruling(outcome="doubt", target=target, by="test")))
        return uow.decider("default").result(id).review


def states(ledger):
    return {memory.id: memory.state for memory in ledger.history()}


def only_item(ledger):
    [item] = ledger.reviews()
    return item
