"""The claim that a record makes: its own fields, what it inherits, and the defaults."""

from dataclasses import dataclass
from typing import NamedTuple

from stilltrue.domain.claims import Claim, Content, Entry, Fields, ends_of, kind_of, own_fields
from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.domain.names import KEYED, KeyedHasher, folded
from stilltrue.domain.policy import PERMANENT_KINDS, SCRATCH_KINDS, Policy
from stilltrue.domain.quarantine import (
    ENDS_FIRST,
    NO_BOUNDARY,
    ONE_OFF,
    PRECEDENT,
    SECRET_ONCE_PLACED,
    read_together,
    screened_out,
)
from stilltrue.domain.reasons import Reason
from stilltrue.domain.screen import Screen
from stilltrue.domain.timeline.identity_map import IdentityMap
from stilltrue.domain.timeline.runs import Run, claim_of
from stilltrue.domain.timeline.slot import PERMANENT

_PLACE = ("scope", "subject", "attribute", "many")
_SUBSTANCE = (*_PLACE, "fact", "evidence", "rationale", "boundary", "thread", "metadata")
_DATES = ("kind", "valid_from", "valid_until", "expires_at")
_REPLACEABLE = frozenset({*_SUBSTANCE, *_DATES, "supersedes", "superseded_by"})
_SIDE_FIELDS = frozenset({"evidence", "rationale", "thread", "metadata", "supersedes", "superseded_by"})
_GROUNDS = ("agent", "source", "evidence", "rationale")
_ENDS = ("valid_until", "expires_at")


class Stated(NamedTuple):
    claim: Claim
    fields: Fields | None
    """All of the claim's fields, unless they are simply the record's."""


def replaces_anything(content: Content) -> bool:
    """Whether a correction gives a replacement, or only withdraws its target."""
    return not _REPLACEABLE.isdisjoint(content["record"])


def gives_only_an_end(content: Content) -> bool:
    return _REPLACEABLE.intersection(content["record"]) <= set(_ENDS)


def ends_by(start: Instant, content: Content) -> bool:
    """Whether a record gives an end that is no later than this start."""
    return any(own_fields(content).get(name, FOREVER) <= start for name in _ENDS)


@dataclass(frozen=True)
class Terms:
    """Works out claims for one tenant."""

    tenant: str
    identity_map: IdentityMap
    hasher: KeyedHasher
    policy: Policy
    screen: Screen

    def asserted(self, entry: Entry, content: Content) -> Stated:
        return self._state(entry, content, own_fields(content), None)

    def following(self, entry: Entry, content: Content, target: Entry | None) -> Stated | None:
        """The claim of a supersession or a promotion. None while it lacks fields that its target has to supply."""
        given, promoted = own_fields(content), entry.header.type == "promoted"
        base = (target and target.fields) or {}
        fields = {name: base[name] for name in (_SUBSTANCE if promoted else _PLACE) if base.get(name)} | given
        if not fields.keys() >= {"scope", "subject", "fact"}:
            return None
        if promoted:
            fields.setdefault("kind", "rule")
            if target and "source" not in fields and (source := _source_of(target)):
                fields["source"] = source
        elif target:
            if "kind" not in fields:
                fields["kind"] = self._kind_until(fields.get("valid_from") or entry.header.time, target)
            if fields["kind"] == "task" and base.get("thread"):
                fields.setdefault("thread", base["thread"])
            if fields["kind"] == "exception" and base.get("boundary"):
                fields.setdefault("boundary", base["boundary"])
        stated = self._state(entry, content, fields, target, inherited=True)
        if not promoted:
            return stated
        claim = stated.claim._replace(derived_from=(*stated.claim.derived_from, entry.header.target or ""))
        if target and claim.slot == claim_of(target).slot and "valid_from" not in given and not claim.valid_until:
            claim = claim._replace(valid_from=max(claim.valid_from, claim_of(target).valid_from))
        return stated._replace(claim=claim)

    def _kind_until(self, end: Instant, target: Entry) -> str:
        """A timed claim that was asserted again as a permanent one, before `end`, names a permanent memory."""
        claim = claim_of(target)
        if claim.kind in PERMANENT_KINDS or claim.many:
            return claim.kind
        same = self.identity_map.slot(claim.slot, claim.valid_from).facts.get(target.gist, [])
        since = (e for e in same if claim.valid_from <= claim_of(e).valid_from < end)
        lasting = (e for e in since if e.lane == PERMANENT and e.header.type == "asserted")
        return next((claim_of(e).kind for e in lasting if e.placement.memory == target.placement.memory), claim.kind)

    def replacement(self, entry: Entry, content: Content, struck: Run) -> Stated | None:
        """The memory `struck` with a correction's fields in place of its own. None if its content is gone."""
        head = struck.members[0]
        was, given = claim_of(head), {k: v for k, v in own_fields(content).items() if k in _REPLACEABLE}
        base = head.fields or {}
        fields = {name: base[name] for name in (*_SUBSTANCE, *_DATES, "agent", "speaker", "about") if base.get(name)}
        fields |= {"kind": struck.kind, "valid_from": was.valid_from}
        if source := _source_of(head):
            fields["source"] = source
        if len(struck.members) > 1:
            fields.pop("valid_until", None)
            fields.pop("expires_at", None)
            if struck.end != FOREVER and struck.kind in PERMANENT_KINDS:
                fields["valid_until"] = struck.end
            elif struck.end != FOREVER and "kind" not in given:
                fields["expires_at"] = struck.end
        if "fact" in given:
            own = own_fields(content)
            fields = _without(fields, _GROUNDS) | {name: own[name] for name in _GROUNDS if name in own}
        if given.keys() & _ENDS:
            fields = _without(fields, _ENDS)
        fields |= given
        if "valid_until" in given and fields["kind"] not in (*PERMANENT_KINDS, "exception"):
            fields.setdefault("expires_at", given["valid_until"])
        if not fields.keys() >= {"scope", "subject", "fact"}:
            return None
        stated = self._state(entry, content, fields, head, inherited=True)
        moved = bool(base) and (base["scope"], base["subject"]) != (fields["scope"], fields["subject"])
        claim = stated.claim._replace(time=was.time, arrival=was.arrival, moved=moved, derived_from=was.derived_from)
        return stated._replace(claim=claim._replace(amends=given.keys() <= _SIDE_FIELDS))

    def objection(self, entry: Entry, stated: Stated, base: Entry | None) -> Reason | None:
        """Why the claim, with what it inherits from `base`, belongs in quarantine."""
        if entry.header.released:
            return None
        kind, fields = stated.claim.kind, stated.fields or entry.fields or {}
        was = base.claim.kind if base and base.claim else None
        own = own_fields(entry.content) if entry.content else {}
        together = read_together(own, base.fields or {}) if base else None
        if together and self.screen.secret(together):
            return SECRET_ONCE_PLACED
        if entry.header.type == "corrected" and entry.content and ends_by(stated.claim.valid_from, entry.content):
            return ENDS_FIRST
        made_to_last = entry.header.type == "corrected" and kind != was and kind in PERMANENT_KINDS
        if was == "exception" and (entry.header.type == "promoted" or made_to_last):
            return PRECEDENT
        if kind == "exception" and not fields.get("boundary"):
            return NO_BOUNDARY
        # Short-lived text is screened lightly on its way in, and in full when it is made to last.
        if (was in SCRATCH_KINDS and kind != was) or (base and base.header.held):
            return screened_out(self.screen, fields)
        if together is None:
            # Whether a change is a one-off depends on the kind and the boundary that it inherits.
            one_off = entry.header.target and screened_out(self.screen, fields | {"kind": kind}) == ONE_OFF
            return ONE_OFF if one_off and own.keys() & {"fact", "rationale"} else None
        return screened_out(
            self.screen,
            together
            | {"rationale": own.get("rationale"), "kind": kind, "boundary": fields.get("boundary")}
            | ({"subject": fields.get("subject")} if self.screen.keeps else {}),
        )

    def in_quarantine(self, entry: Entry) -> Run | None:
        """The memory that a quarantined assertion would make, for a correction to start from."""
        if not (entry.header.held and entry.header.type == "asserted" and entry.content):
            return None
        run = Run()
        run.add(Entry(entry.header, entry.content, entry.placement, self.asserted(entry, entry.content).claim))
        return run

    def slot(self, record_id: str, fields: Fields) -> str:
        if attribute := fields.get("attribute"):
            return self.hasher.slot(self.tenant, fields["scope"], fields["subject"], attribute)
        return self.hasher.own_slot(self.tenant, record_id)

    def _state(
        self, entry: Entry, content: Content, fields: Fields, base: Entry | None, *, inherited: bool = False
    ) -> Stated:
        header, slot = entry.header, None
        if extra := own_fields(content).get("extra"):
            fields = fields | {"metadata": fields.get("metadata", {}) | extra}
        if ruling := content.get("ruling"):
            slot = ruling.get("slot")
            if ruled := {name: value for name, value in ruling.items() if name in ("attribute", "many")}:
                fields, inherited = fields | ruled, True
        if slot is None and base is not None and _same_place(fields, base.fields):
            slot = claim_of(base).slot
        kind = kind_of(fields)
        valid_from = fields.get("valid_from") or header.time
        until = self.policy.end(kind, valid_from, fields.get("valid_until"), fields.get("expires_at"))
        thread = None
        if kind == "task" and (name := fields.get("thread") or (fields["scope"] == "episode" and fields["subject"])):
            thread = self.hasher.thread(self.tenant, name)
            until = min([until or FOREVER, *self._thread_ends(entry, thread, fields, valid_from)])
        claim = Claim(
            slot or self.slot(header.id, fields),
            kind,
            valid_from,
            header.time,
            header.arrival,
            until,
            kind not in PERMANENT_KINDS or "expires_at" in fields,
            fields.get("many", False),
            self.policy.is_story(kind, fields["fact"]) and not (slot or "").startswith(KEYED),
            False,
            thread,
            tuple(content.get("derived_from", ())),
        )
        return Stated(claim, fields if inherited else None)

    def _thread_ends(self, entry: Entry, thread: str, fields: Fields, valid_from: str) -> list[str]:
        """A thread can go on after a boundary, so only the boundaries that follow a task end it."""
        task = Entry(entry.header, Content(record={}, claim=fields), entry.placement)
        return [
            max(boundary.header.time, valid_from)
            for boundary in self.identity_map.referrers(ends_of(thread))
            if boundary.header.ends == thread
            and boundary.header.time >= min(valid_from, entry.header.time)
            and not boundary.header.reverted
            and boundary.reaches(task)
        ]


def _without(fields: Fields, names: tuple[str, ...]) -> Fields:
    return {name: value for name, value in fields.items() if name not in names}


def _source_of(entry: Entry) -> str | None:
    return (entry.fields or {}).get("source") or (entry.content.get("origin") if entry.content else None)


def _same_place(fields: Fields, base: Fields | None) -> bool:
    return (
        base is not None
        and (fields["scope"], fields["subject"]) == (base["scope"], base["subject"])
        and folded(fields.get("attribute") or "") == folded(base.get("attribute") or "")
    )
