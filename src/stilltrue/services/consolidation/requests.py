"""Turns that point at a memory: a request to forget it, a word taken back, a to-do reported done."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from stilltrue.domain.extraction import Extract
from stilltrue.domain.extraction.subjects import Cast
from stilltrue.domain.extraction.wording import spelling
from stilltrue.domain.resolution.decision import nearest
from stilltrue.domain.resolution.verdict import Candidate
from stilltrue.infra.models.local import Models
from stilltrue.services.consolidation.current_memories import Held
from stilltrue.services.consolidation.excerpt import Excerpt

WORTH_ASKING = 0.5
"""The cosine from which a reviewer is shown a memory that the judge does not take to be meant."""


@dataclass
class Outcome:
    """What an excerpt comes to, once each request has found what it points at."""

    stated: list[Extract] = field(default_factory=list)
    ended: list[tuple[Extract, Held]] = field(default_factory=list)
    unsure: list[str] = field(default_factory=list)
    """The memories that a request to forget may have meant, or that were not the speaker's own."""


def settle_requests(excerpt: Excerpt, extracts: Sequence[Extract], held: Sequence[Held], models: Models) -> Outcome:
    """What is stated and then withdrawn within the excerpt is never stored."""
    outcome, cast = Outcome(), Cast(excerpt.turns)
    places = {turn.id: at for at, turn in enumerate(excerpt.turns)}
    for extract in extracts:
        if extract.act == "state":
            outcome.stated.append(extract)
        elif extract.act != "unread":
            at = places[extract.turns[-1]]
            own = {turn.id for turn in excerpt.turns if turn.by_person and turn.speaker == excerpt.turns[at].speaker}
            _Request(extract, cast.collaborator(at), excerpt.turns[at].speaker, own).settle(outcome, held, models)
    return outcome


@dataclass(frozen=True)
class _Request:
    extract: Extract
    subject: str | None
    speaker: str | None
    own_turns: set[str]

    def settle(self, outcome: Outcome, held: Sequence[Held], models: Models) -> None:
        known: list[Extract | Held] = [*outcome.stated, *held]
        options = list(filter(self._may_mean, known))
        sure, unsure = (options, []) if self.extract.target else self._meant(options, models)
        for one in sure:
            if self.extract.act == "end" or self._is_own(one):
                if isinstance(one, Held):
                    outcome.ended.append((self.extract, one))
                else:
                    outcome.stated.remove(one)
            else:
                unsure.append(one)
        if self.extract.act != "end":
            outcome.unsure += [one.id for one in unsure if isinstance(one, Held)]

    def _may_mean(self, one: Extract | Held) -> bool:
        request = self.extract
        if request.target:
            return isinstance(one, Held) and one.id == request.target
        if request.act == "retract":
            return request.turns[0] in one.turns
        return (one.kind == "task") == (request.kind == "task")

    def _meant(
        self, options: list[Extract | Held], models: Models
    ) -> tuple[list[Extract | Held], list[Extract | Held]]:
        """Those that the request surely points at, or else the one that it may."""
        request, judge = self.extract, models.judge
        if request.act == "retract" and len(options) == 1:
            return options, []
        candidates = [Candidate(str(at), one.fact) for at, one in enumerate(options)]
        near = nearest(request.fact, candidates, models.embedder.embed, judge.thresholds.near)
        asked = f"{'done' if request.act == 'end' else 'forget'}: {request.fact}"
        chances = {int(one.id): judge.weigh(spelling(request.subject), one.fact, asked).update for one in near}
        if sure := [options[at] for at, chance in chances.items() if chance >= judge.thresholds.update]:
            return sure, []
        maybe = [at for at, chance in chances.items() if chance >= judge.thresholds.ask]
        maybe += [int(one.id) for one in nearest(request.fact, near, models.embedder.embed, WORTH_ASKING)]
        return [], [options[at] for at in maybe[:1]]

    def _is_own(self, one: Extract | Held) -> bool:
        if one.scope == "collaborator" and one.subject.casefold() == (self.subject or "").casefold():
            return True
        return one.speakers == {self.speaker} if isinstance(one, Held) else one.turns[-1] in self.own_turns
