"""The rules of the timeline, applied the slow way: everything at once, from nothing, in whole days."""

from dataclasses import dataclass, field, replace
from itertools import groupby

NEVER = 10_000
NOW = (NEVER,)
TIMERS = {"metric": 90, "draft": 7}
STRENGTH = {"fact": 0, "metric": 1, "draft": 2}


@dataclass(frozen=True)
class Claim:
    id: str
    attribute: str
    fact: str
    start: int
    time: int
    said: tuple
    kind: str = "fact"
    many: bool = False
    until: int = NEVER
    expires: int | None = None
    subject: str = "fennel"
    moved: bool = False

    @property
    def end(self):
        timer = self.expires if self.expires is not None else self.start + TIMERS.get(self.kind, NEVER)
        return max(self.start, min(self.until, timer, NEVER))


@dataclass
class Memory:
    claims: list
    cuts: list = field(default_factory=list)
    closed: tuple | None = None

    @property
    def kind(self):
        return min((claim.kind for claim in self.claims), key=STRENGTH.get)

    @property
    def own_end(self):
        lasting = [claim.end for claim in self.claims if claim.kind == "fact"]
        return max([self.claims[-1].end, *lasting[-1:]])

    def ending(self):
        ends = [(self.own_end, 2, None)]
        if self.closed:
            ends.append((self.closed[0], 1, self.closed[1]))
        if self.cuts:
            at, by, _ = min(self.cuts)
            ends.append((at, 0 if by else 3, by or None))
        at, _, by = min(ends)
        return max(at, self.claims[0].start), by

    @property
    def never_held(self):
        return bool(self.cuts) and min(self.cuts)[0] == self.claims[0].start


def faces(one, other):
    return {one, other} != {"fact", "draft"}


def line_up(claims, cuts):
    """Sweep each slot from its first claim to its last."""

    def moment(claim):
        first = min(cuts.get(claim.id, [(NEVER, "")]))
        return claim.start, not (first[1] and first[0] == claim.start), claim.time

    memories = []
    void = [c for c in claims if any(by and at < c.start for at, by, _ in cuts.get(c.id, []))]
    memories += [Memory([claim], [(claim.start, "the change", 0)]) for claim in void]
    for slot in {(claim.subject, claim.attribute) for claim in claims}:
        latest = {}
        ordered = sorted(
            (c for c in claims if (c.subject, c.attribute) == slot and c not in void), key=lambda c: (moment(c), c.id)
        )
        for _, together in groupby(ordered, key=moment):
            together = list(together)
            before = {fact: (memory, memory.kind) for fact, memory in latest.items()}
            rivals = {
                fact: [c for c in together if c.fact != fact and not c.many and faces(c.kind, kind)]
                for fact, (memory, kind) in before.items()
                if not any(c.many for c in memory.claims)
            }
            for fact, (memory, _) in before.items():
                if rivals.get(fact) and not memory.closed:
                    first = next((c for c in together if c.fact == fact), None)
                    tied = first and not first.many and first.kind == memory.kind
                    if not (tied and goes_on(memory, first)):
                        memory.closed = (rivals[fact][0].start, rivals[fact][0].id)
            for claim in together:
                memory = latest.get(claim.fact)
                if memory and not memory.closed and goes_on(memory, claim):
                    memory.claims.append(claim)
                else:
                    memories.append(memory := Memory([claim]))
                    latest[claim.fact] = memory
                memory.cuts += cuts.get(claim.id, [])
    return memories


def goes_on(memory, claim):
    at, by, said = min(memory.cuts, default=(NEVER, "", 0))
    return claim.start <= memory.own_end and (claim.start < at or (not by and claim.said[0] < said))


class Story:
    """Targets are earlier in the list.

    A supersession inherits from how its target turns out, so `inherited` gives what an earlier pass found.
    """

    def __init__(self, records, inherited):
        self.records = {r["id"]: r for r in records}
        self.claims, self.links, self.expiries, self.heirs, self.formed = {}, [], [], {}, []
        self.corrected, self.withdrawn = set(), {}
        for r in records:
            self.state(r, inherited.get(r["id"], {}))
        for r in sorted((r for r in records if r["type"] == "corrected"), key=lambda r: (r["time"], r["id"])):
            self.correct(r)

    def state(self, r, inherited):
        name, said, base = r["id"], (r["time"], 0, r["id"]), self.claims.get(r.get("target"))
        if r["type"] == "asserted":
            own = (r["valid_from"], r["time"], said, r["kind"], r["many"], r.get("valid_until", NEVER))
            self.claims[name] = Claim(name, r["attribute"], r["fact"], *own)
        elif r["type"] == "expired":
            self.expiries.append((r["target"], r["valid_until"], said))
        elif r["type"] != "corrected":
            own = {"fact": r["fact"], "start": r["valid_from"]} if r["type"] == "superseded" else {"kind": "fact"}
            fields = {"start": max(r["time"], base.start), "until": NEVER, "expires": None} | own | inherited
            self.claims[name] = replace(base, id=name, time=r["time"], said=said, **fields)
            self.links.append((base.id, name, said))

    def correct(self, r):
        said = (r["time"], 1, r["id"])
        victim = self.line(r["target"], said)[-1]
        if victim in self.withdrawn:
            memory, self.heirs[victim] = self.withdrawn[victim], r["id"]
        else:
            memory = self.as_formed(victim, said)
            self.heirs |= {claim.id: r["id"] for claim in memory.claims}
            self.corrected.add(memory.claims[0].id)
            self.formed.append(memory)
        given = {name: r[name] for name in ("fact", "attribute", "subject") if name in r}
        if "valid_from" in r:
            given["start"] = r["valid_from"]
        if not given:
            # What follows starts from its first claim, without a target that was said after the withdrawal.
            self.withdrawn[r["id"]] = self.withdrawn.get(victim) or self.as_formed(memory.claims[0].id, said)
            return
        first = memory.claims[0]
        base = replace(
            first, id=r["id"], said=said, kind=memory.kind, moved=r.get("subject", first.subject) != first.subject
        )
        if len(memory.claims) > 1:
            timed = memory.kind != "fact"
            base = replace(base, until=NEVER if timed else memory.own_end, expires=memory.own_end if timed else None)
        self.claims[r["id"]] = replace(base, **given)

    def line(self, name, horizon):
        """A record, and the corrections said by then that took its place in turn."""
        line = [name]
        while (heir := self.heirs.get(line[-1])) and (self.records[heir]["time"], 1, heir) < horizon:
            line.append(heir)
        return line

    def as_formed(self, name, horizon):
        heard = [c for c in self.claims.values() if c.said < horizon and len(self.line(c.id, horizon)) == 1]
        claims = {*heard, self.claims[name]}
        [memory] = [m for m in line_up(claims, self.cuts(horizon, name)) if self.claims[name] in m.claims]
        return memory

    def sound_links(self, horizon):
        def heir(name):
            *_, last = line = self.line(name, horizon)
            moved = any(self.claims[one].moved for one in line[1:] if one in self.claims)
            return last if last in self.claims and not moved else None

        pairs = [(heir(old), heir(new), said) for old, new, said in self.links if said < horizon]
        pairs = [(old, new, said) for old, new, said in pairs if old and new and old != new]
        for old, new, said in pairs:
            reached = {new}
            for _ in pairs:
                reached |= {n for o, n, _ in pairs if o in reached}
            insists = self.records[said[2]]["type"] == "superseded"
            if (insists or self.claims[new].start >= self.claims[old].start) and old not in reached:
                yield old, (self.claims[new].start, new, said[0] if insists else -1)

    def cuts(self, horizon, victim=None):
        """The expiries of what a `victim` corrected pass to it, even if it was said after the horizon."""

        def heir(name):
            return victim if victim in self.line(name, NOW) else self.line(name, horizon)[-1]

        found = {}
        for old, cut in self.sound_links(horizon):
            found.setdefault(old, []).append(cut)
        heard = sorted((said, heir(target), at) for target, at, said in self.expiries if said < horizon)
        for target, cut in {target: (at, "", said[0]) for said, target, at in heard}.items():
            found.setdefault(target, []).append(cut)
        return found

    def memories(self):
        cuts = self.cuts(NOW)
        for old, (at, new, said) in self.sound_links(NOW):
            for claim in self.as_formed(old, (said,)).claims:
                repeat = self.records[claim.id]["type"] != "superseded" and claim.id != new and claim.time < said
                if repeat and max(claim.start, self.claims[old].start) > at:
                    cuts.setdefault(claim.id, []).append((at, new, said))
        return line_up([claim for claim in self.claims.values() if claim.id not in self.heirs], cuts)

    def inherited(self, memories):
        """For each supersession, the place that its target was moved to, and the kind of its target's memory."""
        found = {}
        lasting = {name for name, r in self.records.items() if r.get("kind") == "fact" and not r["many"]}
        for old, new, said in self.links:
            if self.records[new]["type"] != "superseded":
                continue
            heirs = [self.claims[one] for one in self.line(old, said)[1:] if one in self.claims]
            base = heirs[-1] if any(heir.moved for heir in heirs) else self.claims[old]
            found[new] = {name: getattr(base, name) for name in ("subject", "attribute", "many", "kind")}
            again = [one for memory in [*self.formed, *memories] if base in memory.claims for one in memory.claims]
            if not base.many and any(
                one.id in lasting and base.start <= one.start < self.claims[new].start for one in again
            ):
                found[new]["kind"] = "fact"
        return found


def history(records):
    """Each memory's id, with its fact, start, end and claims, or "corrected"."""
    inherited = {}
    for _ in range(len(records) + 2):
        story = Story(records, inherited)
        memories = story.memories()
        if inherited == (inherited := story.inherited(memories)):
            break
    result = dict.fromkeys(story.corrected, "corrected")
    for memory in memories:
        first, ids = memory.claims[0], sorted(claim.id for claim in memory.claims)
        result[first.id] = "corrected" if memory.never_held else (first.fact, first.start, memory.ending()[0], ids)
    return result
