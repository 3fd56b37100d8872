"""The decider on its own: no database, clock or model."""

from stilltrue.domain.claims import Header
from stilltrue.domain.instants import parse_instant
from stilltrue.domain.names import KeyedHasher
from stilltrue.domain.parser import parse_record
from stilltrue.domain.policy import Policy
from stilltrue.domain.screen import Screen
from stilltrue.domain.timeline.commands import Admit, Amend
from stilltrue.domain.timeline.decider import Decider

SCREEN = Screen()
RECORDED_AT = parse_instant("2026-01-01")


class NothingStored:
    def entries(self, _):
        return []

    referrers = claims = entries


class given:
    """Records and commands that were decided already."""

    def __init__(self, *earlier):
        self._decider = Decider("default", NothingStored(), KeyedHasher(b"key"), Policy(), SCREEN)
        self._position, self.placed, self.facts = 0, {}, {}
        for one in earlier:
            self.when(one)

    def when(self, command):
        """The events, each as its name and what it is about."""
        events = self._decider.decide(
            admit(command) if isinstance(command, dict) else command, self._position, RECORDED_AT
        )
        assert [event.position for event in events] == list(range(self._position + 1, self._position + len(events) + 1))
        self._position += len(events)
        for event in events:
            self.placed |= {placement.id: placement for placement in getattr(event, "placements", ())}
            if hasattr(event, "record"):
                self.facts[event.record.id] = event.fields.get("fact")
        return [
            (event.name, event.record.id if hasattr(event, "record") else getattr(event, "ids", ())) for event in events
        ]

    def span(self, id):
        placed = self.placed[id]
        return placed.valid_from[:10], placed.valid_until and placed.valid_until[:10], placed.ending


def admit(fields):
    record = parse_record(fields, fields.get("type", "asserted"))
    until = record.get("valid_until") if record["type"] == "expired" else None
    links = (record.get("supersedes"), record.get("superseded_by"))
    header = Header(record.pop("id"), record["type"], record["time"], 0, record.get("target"), until, *links)
    return Admit(header, {"record": record})


def revert(id):
    return Amend(id, {"reverted": True})
