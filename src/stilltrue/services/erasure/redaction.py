"""What the records that stay still carry of the erased ones: inherited details, quotations, the name."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, cast

from stilltrue.domain.claims import Content, Entry
from stilltrue.domain.events.changes import Change
from stilltrue.domain.names import plain
from stilltrue.infra.eventstore.application import events_at
from stilltrue.services.erasure.quotations import Censor, is_sentence, strings_in
from stilltrue.services.erasure.reach import Reach, fact_of

_INHERITED = ("evidence", "rationale", "metadata", "source")
_ASIDES = (*_INHERITED, "boundary", "reason", "thread", "agent", "origin", "said_by", "extra")
_SUBSTANCE = ("subject", "attribute", "fact", "text", "speaker", "about")
_FIELD_SETS = ("record", "claim", "amended")


@dataclass
class Trimming:
    positions: set[int] = field(default_factory=set)
    """The versions that have to go, of records that stay."""
    reissued: dict[str, tuple[Change, Content]] = field(default_factory=dict)
    """Where that is the current version: its event, and the content to store in its place."""
    derived: list[str] = field(default_factory=list)
    """The served records that lose a source."""


def trim(reach: Reach, name: str | None, quoting: Mapping[str, list[Entry]]) -> Trimming:
    """`name` is the subject, when one is erased. What left that subject then keeps nothing that it inherited.

    `quoting` has further records to trim, each with the erased ones whose sentence it holds.
    """
    queries, trimming = reach.queries, Trimming()
    forebears = _forebears(reach)
    for record_id, quoted in quoting.items():
        forebears.setdefault(record_id, []).extend(quoted)
    for event in cast("list[Change]", events_at(queries.connection, queries.positions(forebears))):
        [entry], content = queries.identity_map.all([event.record.id]), event.content
        if content is None:
            continue
        erased = forebears[entry.id]
        facts = [fact for one in erased if (fact := fact_of(one))]
        cleaned = _cleaned(content, Censor(filter(is_sentence, facts), name), erased if name else [])
        if "reason" in cleaned["record"]:
            # The reason for a change speaks of its target, so even a short fact is not there by chance.
            cleaned["record"]["reason"] = Censor(facts)(cleaned["record"]["reason"])
        if event.position != entry.placement.position:
            if cleaned != content or plain(event.fields.get("fact", "")) in map(plain, facts):
                trimming.positions.add(event.position)
            continue
        if cleaned != content:
            trimming.positions.add(event.position)
            trimming.reissued[entry.id] = (event, cleaned)
        if entry.claim and not entry.placement.struck_by and reach.taken.keys() & set(entry.claim.derived_from):
            trimming.derived.append(entry.id)
    return trimming


def texts_of(content: Mapping[str, Any]) -> Iterator[str]:
    """All that people wrote in a record's content."""
    for fields in [content, *(content[part] for part in _FIELD_SETS if part in content)]:
        yield from strings_in([fields.get(name) for name in (*_ASIDES, *_SUBSTANCE)])


def _forebears(reach: Reach) -> dict[str, list[Entry]]:
    """For each record that stays, the erased ones from which it could have inherited."""
    found: dict[str, list[Entry]] = {}
    for erased in reach.queries.identity_map.all(reach.taken):
        line, seen = [erased], {erased}
        for one in line:
            for other in reach.downstream(one):
                if other in seen or other.id in reach.taken or other.content is None or not reach.covers(other):
                    continue
                # A supersession passes on only its place, so the trail ends with the first.
                if other.header.type in ("corrected", "promoted") or one is erased:
                    seen.add(other)
                    line.append(other)
                    found.setdefault(other.id, []).append(erased)
    return found


def _cleaned(content: Content, censor: Censor, disowned: list[Entry]) -> Content:
    cleaned: dict[str, Any] = dict(content)
    if claim := content.get("claim"):
        own: Mapping[str, Any] = content["record"]
        inherited = {
            name
            for name in _INHERITED
            if name in claim
            and claim[name] != own.get(name)
            and any(one.content is None or claim[name] == (one.fields or {}).get(name) for one in disowned)
        }
        cleaned["claim"] = {name: value for name, value in claim.items() if name not in inherited}
    for part in _FIELD_SETS:
        if part in cleaned:
            cleaned[part] = _censored(cleaned[part], censor)
    return cast("Content", _censored(cleaned, censor))


def _censored(fields: Mapping[str, Any], censor: Censor) -> dict[str, Any]:
    return {name: censor(value) if name in _ASIDES else value for name, value in fields.items()}
