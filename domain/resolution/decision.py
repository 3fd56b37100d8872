"""Decide whether a fact updates a standing memory, restates one, or is new."""

from collections.abc import Sequence

from stilltrue.domain.extraction.wording import spelling
from stilltrue.domain.resolution.checks import look_alike, may_merge, readable, same_frame
from stilltrue.domain.resolution.verdict import Candidate, Embed, Judge, Odds, Verdict
from stilltrue.domain.terms import is_latin, spelt_out

WEIGHED = 3
FAR_BEHIND = 0.3
"""A candidate whose cosine is this far below the nearest one's is not weighed."""


def resolve(new: Candidate, subject: str, candidates: Sequence[Candidate], embed: Embed, judge: Judge) -> Verdict:
    """Match a fact against its subject's standing memories. What the models raise is passed on."""
    unread = not (is_latin(new.fact) and readable(new.fact))
    if unread and (alike := next((one for one in candidates if look_alike(one.fact, new.fact)), None)):
        return Verdict("doubt", alike.id, 0.5)
    if not is_latin(new.fact):
        return Verdict("new", None, 0.5)
    near = nearest(new.fact, [one for one in candidates if is_latin(one.fact)], embed, judge.thresholds.near)
    return decide(new, [(one, weigh(one, new, subject, judge)) for one in near], judge)


def nearest(text: str, candidates: Sequence[Candidate], embed: Embed, floor: float) -> list[Candidate]:
    """The few that are worth the judge's time, nearest first."""
    import numpy as np

    if not candidates:
        return []
    fresh = iter(embed([text, *(one.fact for one in candidates if one.vector is None)]))
    vector = next(fresh)
    matrix = np.concatenate([next(fresh) if one.vector is None else one.vector for one in candidates])
    # Not a matrix product, since a threaded BLAS costs more to wake than this does.
    cosines = np.vecdot(matrix.reshape(len(candidates), -1), vector)
    order = np.argsort(-cosines, kind="stable")[:WEIGHED]
    return [candidates[at] for at in order if cosines[at] >= max(floor, cosines[order[0]] - FAR_BEHIND)]


def weigh(stored: Candidate, new: Candidate, subject: str, judge: Judge) -> Odds:
    old, now = (f"{spelt_out(one.attribute)}: {one.fact}" if one.attribute else one.fact for one in (stored, new))
    return judge.weigh(spelling(subject), old, now, new.context)


def decide(new: Candidate, weighed: Sequence[tuple[Candidate, Odds]], judge: Judge) -> Verdict:
    if not weighed:
        return Verdict("new", None, 1.0)
    least = judge.thresholds
    if same := [
        (odds.restate, one.id) for one, odds in weighed if odds.restate >= least.restate and _may_join(one, new)
    ]:
        return Verdict("restate", max(same)[1], max(same)[0])
    if ended := [
        (odds.update, one.id) for one, odds in weighed if odds.update >= least.update and _may_close(one, new)
    ]:
        return Verdict("update", max(ended)[1], max(ended)[0])
    # A restatement that is missed costs a line in a briefing. An update that is missed serves a stale fact.
    # A document's lines are meant to hold together, so only what would otherwise close one is worth a question.
    asked = [(one, odds) for one, odds in weighed if not _written_together(one, new) or odds.update >= least.update]
    chance, target = max(
        ((odds.update + odds.restate * (0.5 if _may_join(one, new) else 1), one.id) for one, odds in asked),
        default=(0.0, ""),
    )
    return Verdict("doubt", target, chance) if chance >= least.ask else Verdict("new", None, 1 - chance)


def _may_join(stored: Candidate, new: Candidate) -> bool:
    return readable(stored.fact) and readable(new.fact) and may_merge(stored, new)


def _may_close(stored: Candidate, new: Candidate) -> bool:
    """One value of several seldom ends another, so that takes a person's word or a link."""
    if _written_together(stored, new) and not same_frame(stored.fact, new.fact):
        return False
    return readable(stored.fact) and readable(new.fact) and not stored.many


def _written_together(stored: Candidate, new: Candidate) -> bool:
    return new.document is not None and stored.document == new.document
