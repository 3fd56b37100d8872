"""One fact against its subject's pool: by its very words, then by the models."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from stilltrue.consumers.pipeline.resolution.pool import UNMATCHED_KINDS, Known, Pool
from stilltrue.domain.claims import Ruling
from stilltrue.domain.errors import UnavailableError
from stilltrue.domain.names import plain
from stilltrue.domain.policy import PERMANENT_KINDS, SCRATCH_KINDS
from stilltrue.domain.resolution.verdict import Candidate, Outcome, Verdict
from stilltrue.infra.db.database import Database
from stilltrue.infra.models.local import Models

Referee: TypeAlias = tuple[str, Callable[[str, str, str], Outcome]]
"""A language model's name, and its verdict on a subject, a stored fact and a new one."""

EMBEDDED_AT_ONCE = 256
"""How many memories with no vector yet one fact may wait for. Those nearest in wording go first."""

UNRESOLVED = Ruling(outcome="unresolved", by="no model")


class Matcher:
    """Lives for one batch, and gathers the vectors that it had to make."""

    def __init__(self, database: Database, models: Models, referee: Referee | None = None) -> None:
        self._database, self._models, self._referee = database, models, referee
        self._looked_up: set[int] = set()
        self._made: dict[int, bytes] = {}

    def rule(self, new: Known, subject: str, pool: Pool) -> Ruling:
        """Rule on `new`, and give it its place in the pool."""
        if new.kind in UNMATCHED_KINDS:
            return Ruling(outcome="new", by="its kind")
        around, wording = pool.around(new.valid_from), plain(new.fact)
        target = next((one for one in around if wording in one.wordings), None)
        # A draft or a note never replaces what lasts, nor the reverse, so there is nothing to ask about such a pair.
        peers = [one for one in around if (one.kind in SCRATCH_KINDS) == (new.kind in SCRATCH_KINDS)]
        if target:
            ruling = Ruling(outcome="restate", by="wording", target=target.id)
        elif not peers:
            ruling = Ruling(outcome="new", by="wording")
        else:
            try:
                ruling = self._judge(new, subject, peers)
            except UnavailableError:
                return UNRESOLVED
            target = next((one for one in peers if one.id == ruling.get("target")), None)
        if target and ruling["outcome"] in ("update", "restate"):
            new.slot, new.attribute, new.many = target.slot, target.attribute, target.many
            if ruling["outcome"] == "restate":
                new.fact, new.vector = target.fact, target.vector
                new.wordings |= target.wordings
            elif target.many:
                target.valid_until = new.valid_from
        pool.add(new)
        return ruling

    def replaced(self, new: Known, subject: str, peers: Sequence[Known]) -> Known | None:
        """The lasting memory that `new` surely updates, if the models can be had. It changes nothing."""
        peers = [one for one in peers if one.kind in PERMANENT_KINDS and one.valid_from <= new.valid_from]
        try:
            verdict = self.verdict(new, subject, peers) if peers and new.kind in PERMANENT_KINDS else None
        except UnavailableError:
            return None
        return next(
            (one for one in peers if verdict and verdict.outcome == "update" and one.id == verdict.target), None
        )

    def verdict(self, new: Known, subject: str, peers: Sequence[Known]) -> Verdict:
        from stilltrue.domain.resolution.decision import resolve

        candidates = self.candidates(new.fact, peers)
        fact = Candidate(new.id, new.fact, new.attribute, context=new.context, document=new.document)
        return resolve(fact, subject, candidates, self._models.embedder.embed, self._models.judge)

    def candidates(self, text: str, peers: Sequence[Known]) -> list[Candidate]:
        """The peers with their vectors, less those that would take too long to embed and are least like the text."""
        import numpy as np
        from rapidfuzz import fuzz, process, utils

        from stilltrue.projections.search import vectors

        unseen = {one.position: one for one in peers if one.position and one.position not in self._looked_up}
        self._looked_up.update(unseen)
        if unseen:
            with self._database.reading() as connection:
                for position, vector in vectors.stored(connection, self._label, unseen).items():
                    unseen[position].vector = np.frombuffer(vector, dtype=np.float32)
        bare = [one for one in peers if one.vector is None]
        if len(bare) > EMBEDDED_AT_ONCE:
            facts = [one.fact for one in bare]
            scorer, tidy = fuzz.token_set_ratio, utils.default_process
            nearest = process.extract(text, facts, scorer=scorer, processor=tidy, limit=EMBEDDED_AT_ONCE)
            bare = [bare[index] for _, _, index in nearest]
        for one, made in zip(bare, self._models.embedder.embed([one.fact for one in bare]), strict=True):
            one.vector = made
            if one.position:
                self._made[one.position] = made.tobytes()
        ready = (one for one in peers if one.vector is not None)
        return [
            Candidate(one.id, one.fact, one.attribute, one.many, one.vector, document=one.document) for one in ready
        ]

    def save_vectors(self) -> None:
        if self._made:
            from stilltrue.projections.search import vectors

            vectors.save(self._database, self._label, self._made)

    @property
    def _label(self) -> str:
        return f"{self._models.embedder.name} (fact alone)"

    def _judge(self, new: Known, subject: str, peers: Sequence[Known]) -> Ruling:
        verdict = self.verdict(new, subject, peers)
        outcome, by = verdict.outcome, self._models.judge.name
        if verdict.target is None:
            return Ruling(outcome="new", by=by, confidence=round(verdict.confidence, 3))
        if outcome != "restate" and new.many:
            return Ruling(outcome="new", by="its `many`")
        if outcome == "doubt" and self._referee:
            stored = next(one.fact for one in peers if one.id == verdict.target)
            try:
                outcome, by = self._referee[1](subject, stored, new.fact), self._referee[0]
            except UnavailableError:
                # The doubt stands for a person, and the rest of the batch does not wait out the same time-out.
                self._referee = None
        return Ruling(outcome=outcome, by=by, target=verdict.target, confidence=round(verdict.confidence, 3))
