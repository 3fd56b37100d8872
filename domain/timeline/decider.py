"""State and a command in, events out."""

from collections.abc import Collection
from typing import cast

from stilltrue.domain.claims import Content, Entry, Header, Placement, Ruling, same_subject
from stilltrue.domain.events import Event
from stilltrue.domain.instants import DAWN, Instant
from stilltrue.domain.names import KeyedHasher, plain
from stilltrue.domain.policy import Policy
from stilltrue.domain.quarantine import SECRET_ONCE_PLACED
from stilltrue.domain.reasons import Reason
from stilltrue.domain.records import Result
from stilltrue.domain.screen import Screen
from stilltrue.domain.timeline import slot_reset
from stilltrue.domain.timeline.commands import Admit, Amend, Command, Reconsider, ResetSlots, Rule
from stilltrue.domain.timeline.evolution import Evolution
from stilltrue.domain.timeline.identity_map import IdentityMap, Repository
from stilltrue.domain.timeline.links import Links
from stilltrue.domain.timeline.outcome import Outcome
from stilltrue.domain.timeline.runs import claim_of
from stilltrue.domain.timeline.slot import gist_of
from stilltrue.domain.timeline.terms import Terms


class Decider:
    """Decides for one tenant. Its state is the identity map, which each decision leaves up to date."""

    def __init__(
        self, tenant: str, repository: Repository, hasher: KeyedHasher, policy: Policy, screen: Screen
    ) -> None:
        self.identity_map = IdentityMap(repository)
        self.terms = Terms(tenant, self.identity_map, hasher, policy, screen)
        self.secrets: list[str] = []
        """Records that were held because what they inherit makes them a secret. Whoever takes these erases them."""
        self._evolution = Evolution(self.terms)

    def decide(self, command: Command, position: int, recorded_at: Instant) -> list[Event]:
        """The events that follow `position` in the log. It reads no clock and stores nothing."""
        out = Outcome(self.terms.tenant, position, recorded_at)
        match command:
            case Admit(header, content):
                self._admit(out, header, content)
            case Rule(record_id, ruling):
                if (entry := self.identity_map.get(record_id)) and entry.content:
                    self._change(out, entry, *self._ruled(entry, entry.content, ruling))
            case Amend():
                if entry := self.identity_map.get(command.id):
                    self._change(out, entry, entry.header._replace(**command.header), _amended(entry, command))
            case Reconsider(ids):
                self._reconsider(out, ids)
            case ResetSlots(own, shared):
                self._reset(out, own, shared)
        return out.events

    def result(self, record_id: str) -> Result:
        """How a stored record stands, as its publisher is told."""
        [entry] = self.identity_map.all([record_id])
        header, flags = entry.header, entry.placement.flags
        if header.held:
            return Result(entry.id, "quarantined", review=flags[0].item if flags else None).because(header.held)
        if header.waiting:
            target = self.identity_map.get(header.target)
            if target is None or not entry.reaches(target):
                return Result(entry.id, "waiting").because(Reason("target_absent"))
            return Result(entry.id, "waiting").because(
                Reason("target_quarantined" if target.header.held else "target_void")
            )
        if flags:
            return Result(entry.id, "flagged", None, flags[0].item, entry.placement.memory).because(
                Reason(flags[0].reason)
            )
        return Result(entry.id, "applied", None, None, entry.placement.memory).because(self._unheeded(entry))

    def _unheeded(self, entry: Entry) -> Reason | None:
        """Why the end that a change gives is not its memory's."""
        if not (entry.header.target and entry.content and (end := entry.content["record"].get("valid_until"))):
            return None
        named = self.identity_map.get(entry.header.target) if entry.header.type == "expired" else entry
        heir = named and entry.reaches(named) and Links(self.identity_map).heir(named)
        head = self.identity_map.get(heir.placement.memory) if heir else None
        if head and entry.header.type in ("expired", "corrected") and (head.placement.valid_until or end) < end:
            return Reason("ends_sooner", detail=head.placement.ending or "")
        return None

    def _admit(self, out: Outcome, header: Header, content: Content) -> None:
        entry = Entry(header, content, Placement(0, header.id))
        self.identity_map.file(entry)
        if "ruling" in content:
            entry.header, entry.content = self._ruled(entry, content, content["ruling"])
        self._evolve(out, entry, revised=True)
        if entry.claim and (replaced := header.supersedes or (header.type == "superseded" and header.target)):
            self._settle_doubts(out, entry, replaced)

    def _reconsider(self, out: Outcome, ids: Collection[str]) -> None:
        self.identity_map.load(ids=ids, names=ids)
        for entry in self.identity_map.all(ids):
            if entry.placement.flags or (entry.erased and self.identity_map.referrers(entry.id)):
                self._evolve(out, entry, revised=False)

    def _reset(self, out: Outcome, own: Collection[str], shared: Collection[str]) -> None:
        for slots, repair in ((own, slot_reset.empty), (shared, slot_reset.regroup)):
            self.identity_map.load(floors=dict.fromkeys(slots, DAWN))
            for key in sorted(slots):
                repair(self.identity_map, self.identity_map.slot(key, DAWN))
        self._tell(out, None)

    def _settle_doubts(self, out: Outcome, entry: Entry, replaced: str) -> None:
        """A doubted fact that is said again with a link did replace the other, and the two are one memory."""
        for other in self.identity_map.referrers(replaced):
            doubted = other.header.doubts == replaced and other.claim and _said_alike(entry, other)
            if doubted and other.content and entry.reaches(other):
                ruling = Ruling(outcome="restate", by="its link", target=entry.id)
                header, content = self._ruled(other, other.content, ruling)
                self._change(out, other, header._replace(supersedes=replaced), content)

    def _change(self, out: Outcome, entry: Entry, header: Header, content: Content | None) -> None:
        self._evolution.detach(entry)
        entry.header, entry.content = header, content
        self._evolve(out, entry, revised=True)

    def _ruled(self, entry: Entry, content: Content, ruling: Ruling) -> tuple[Header, Content]:
        """Spell a ruling out in the target's terms, so that it holds even when the target is gone."""
        header, outcome = entry.header if entry.header.held else entry.header._replace(doubts=None), ruling["outcome"]
        target = self.identity_map.get(ruling.get("target"))
        if target and target is not entry and target.claim and (fields := target.fields) and entry.reaches(target):
            ruling = ruling.copy()
            if outcome == "doubt":
                header = header._replace(doubts=target.id)
            elif outcome in ("update", "restate", "alias"):
                ruling["slot"] = target.claim.slot
                if fields.get("attribute"):
                    ruling["attribute"] = fields["attribute"]
                if target.claim.many:
                    ruling["many"] = True
                if outcome == "restate":
                    ruling["gist"] = gist_of(target, target.claim)
                elif outcome == "update" and (target.claim.many or _is_backdated(header, content, target)):
                    header = header._replace(supersedes=target.id)
                source = self.identity_map.get(header.target) if header.type == "promoted" else None
                if source and not header.supersedes and same_subject(source, target):
                    # It leaves its source's slot, where it would have superseded it.
                    header = header._replace(supersedes=header.target)
        elif "target" in ruling:
            ruling = Ruling(outcome="unresolved", by=ruling["by"])
        return header, cast("Content", {**content, "ruling": ruling})

    def _evolve(self, out: Outcome, entry: Entry, *, revised: bool) -> None:
        self._evolution.run(entry, revised=revised)
        self._tell(out, entry)

    def _tell(self, out: Outcome, cause: Entry | None) -> None:
        moved, revised = self.identity_map.moved, self._evolution.revised
        self.identity_map.moved, self._evolution.revised = {}, {}
        self.secrets += [one.id for one in revised if one.content and one.header.held == SECRET_ONCE_PLACED]
        out.tell(cause, revised, moved)


def _amended(entry: Entry, command: Amend) -> Content | None:
    merged = entry.content and {**entry.content, **command.content}
    return cast("Content | None", merged and {key: value for key, value in merged.items() if value is not None})


def _is_backdated(header: Header, content: Content, target: Entry) -> bool:
    """Whether somebody said in conversation that the target had changed some time before."""
    start = content["record"].get("valid_from", header.time)
    return "derived_from" in content and claim_of(target).valid_from < start < header.time and not header.supersedes


def _said_alike(one: Entry, other: Entry) -> bool:
    return same_subject(one, other) and len({plain(f["fact"]) for entry in (one, other) if (f := entry.fields)}) == 1
