"""All that the ledger holds about someone, for a request of access."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from stilltrue.domain.claims import Content, Entry, fields_of
from stilltrue.domain.events import Event
from stilltrue.domain.grants import Grant
from stilltrue.domain.instants import Instant, moment_of
from stilltrue.infra.eventstore.application import events_at
from stilltrue.projections.queries.review_sides import Side, side_of
from stilltrue.services.erasure.queries import ErasureQueries
from stilltrue.services.erasure.quotations import Sentences, name_pattern, strings_in
from stilltrue.services.erasure.redaction import texts_of

WHY = ("subject", "speaker", "about", "change", "mention", "activity")
_UNSHOWN = ("digest", "alias")


@dataclass(frozen=True, slots=True, kw_only=True)
class Holding:
    """A record or, where `why` is `activity`, another event that has the name: a serving, a verdict, a key."""

    id: str
    why: str
    """One of `WHY`."""
    type: str
    state: str | None = None
    time: datetime
    scope: str | None = None
    subject: str | None = None
    attribute: str | None = None
    fact: str | None = None
    """None in quarantine, unless the caller may review."""
    valid_from: datetime | None = None
    valid_until: datetime | None = None
    source: str | None = None
    agent: str | None = None
    details: dict[str, Any]


def dossier_of(queries: ErasureQueries, names: Sequence[str], grant: Grant, now: Instant) -> list[Holding]:
    """In the order of `WHY`, then of time. Names are matched in any letter case."""
    identity_map, why, activity = queries.identity_map, dict[str, str](), set[int]()
    for name in names:
        pattern = name_pattern(name)
        for found in queries.naming(name):
            if found.id is None:
                if any(map(pattern.search, strings_in(list(found.content.values())))):
                    activity.add(found.position)
            elif reason := _why(found.content, pattern):
                why[found.id] = min(reason, why.get(found.id, reason), key=WHY.index)
    own = [record_id for record_id, reason in why.items() if reason in WHY[:3]]
    identity_map.load(ids=why, names=own)
    for record_id in own:
        for change in identity_map.changes_to(record_id):
            if change.content and why.get(change.id) not in WHY[:3]:
                why[change.id] = "change"
    facts = [e.fields.get("fact", "") for e in identity_map.all(own) if e.fields and why[e.id] == "subject"]
    for found in queries.quoting(Sentences(facts)):
        if found.id and fields_of(found.content).get("kind") == "transcript":
            why.setdefault(found.id, "mention")
    held = [_record(side_of(identity_map, e, now, grant), e, why[e.id], grant) for e in identity_map.all(why)]
    held += [_activity(event) for event in events_at(queries.connection, activity)]
    return sorted(held, key=lambda one: (WHY.index(one.why), one.time, one.id))


def _why(content: Content, name: re.Pattern[str]) -> str | None:
    fields = fields_of(content)
    roles = {"subject": [fields.get("subject")], "speaker": [fields.get("speaker"), content.get("said_by")]}
    for reason, given in (roles | {"about": list(fields.get("about", {}).values())}).items():
        if any(one and name.fullmatch(one) for one in given):
            return reason
    return "mention" if any(map(name.search, texts_of(content))) else None


def _record(side: Side, entry: Entry, why: str, grant: Grant) -> Holding:
    shown = {name: getattr(side, name) for name in Holding.__slots__ if name != "why"}
    shown["details"] = side.details | {name: value for name in ("boundary", "target") if (value := getattr(side, name))}
    if entry.content and (speaker := entry.content.get("said_by")):
        shown["details"]["speaker"] = speaker
    if entry.header.held and "review" not in grant.allow:
        shown |= {"fact": None, "source": None, "details": {}}
    return Holding(why=why, **shown)


def _activity(event: Event) -> Holding:
    details = {name: value for name, value in event.content.items() if value and name not in _UNSHOWN}
    when = moment_of(event.recorded_at)
    return Holding(id=f"event-{event.position}", why="activity", type=event.name, time=when, details=details)
