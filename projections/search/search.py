"""The one query path of recall."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from stilltrue.domain.grants import Grant
from stilltrue.domain.instants import Instant
from stilltrue.domain.memory import Memory, Selection
from stilltrue.domain.review import newer_first
from stilltrue.infra.db.database import Database
from stilltrue.infra.models.embedder import Embedder
from stilltrue.projections.queries.memories import Reader
from stilltrue.projections.search.corpus import Corpus
from stilltrue.projections.search.meaning import Meaning
from stilltrue.projections.search.mirror import Mirror
from stilltrue.projections.search.ranking.rank import Ranking, rank
from stilltrue.projections.search.ranking.view import View
from stilltrue.projections.search.rows import holds_metadata, with_metadata

KEPT_ROWS = 400_000
KEPT_MIRRORS = 1000


class Search:
    """Safe to share between threads."""

    def __init__(self, database: Database, embedder: Embedder, now: Callable[[], Instant]) -> None:
        self.meaning = Meaning(database, embedder)
        self._database, self._embedder = database, embedder
        self._now = now
        self._lock = threading.Lock()
        self._mirrors: OrderedDict[Hashable, Mirror] = OrderedDict()

    @contextmanager
    def answering(
        self, selection: Selection, question: str, limit: int, metadata: Mapping[str, object] | None = None
    ) -> Iterator[tuple[Reader, list[Memory]]]:
        """The best memories first, with the snapshot that they were read from."""
        mirror = self._mirror(selection)
        with ExitStack() as snapshot:
            with mirror.lock:
                reader = Reader(snapshot.enter_context(self._database.reading()), selection, self._now())
                size = len(mirror.corpus.ids)
                try:
                    corpus, ranking = self._rank(mirror, reader, question, limit, metadata)
                except BaseException:
                    mirror.clear()
                    raise
            if len(mirror.corpus.ids) > size:
                self._trim()
            scores = {corpus.ids[row]: score for row, score in zip(ranking.rows, ranking.scores, strict=True)}
            yield reader, _served(reader, scores, metadata or {})[:limit]

    def forget(self) -> None:
        with self._lock:
            self._mirrors.clear()

    def _rank(
        self, mirror: Mirror, reader: Reader, question: str, limit: int, metadata: Mapping[str, object] | None
    ) -> tuple[Corpus, Ranking]:
        visible, corpus = mirror.visible(reader), mirror.corpus
        if metadata:
            visible = corpus.only(corpus.rows(reader.connection, with_metadata(reader, metadata)))
        if not (reader.selection.subject or reader.selection.subjects):
            corpus.hide_exceptions(visible, question)

        def vectorise(text: str) -> NDArray[np.float32] | None:
            if (vector := self.meaning.of_question(text)) is not None:
                corpus.embed(reader.connection, visible, self.meaning)
            return vector

        return corpus, rank(View(corpus.index, visible), question, vectorise, limit, self._embedder.answers_from)

    def _mirror(self, selection: Selection) -> Mirror:
        grant = Grant(scopes=selection.grant.scopes, subjects=selection.grant.subjects)
        key = replace(selection, valid_at=None, known_at=None, grant=grant)
        with self._lock:
            if key not in self._mirrors:
                self._mirrors[key] = Mirror()
                if len(self._mirrors) > KEPT_MIRRORS:
                    self._mirrors.popitem(last=False)
            self._mirrors.move_to_end(key)
            return self._mirrors[key]

    def _trim(self) -> None:
        with self._lock:
            rows = sum(len(mirror.corpus.ids) for mirror in self._mirrors.values())
            while rows > KEPT_ROWS and len(self._mirrors) > 1:
                rows -= len(self._mirrors.popitem(last=False)[1].corpus.ids)


def _served(reader: Reader, scores: Mapping[str, float], metadata: Mapping[str, object]) -> list[Memory]:
    """The ranked memories. A later rival of one answers as well as it does, and goes before it."""
    named = reader.named(scores)
    found = [replace(named[name], score=round(min(max(score, 0), 1), 3)) for name, score in scores.items()]
    wanted = {rival: memory.score for memory in reversed(found) for rival in memory.rivals}
    rivals = {
        name: replace(rival, score=wanted[name])
        for name, rival in reader.named(wanted.keys() - scores.keys()).items()
        if rival.state == "current" and reader.selection.admits(rival) and holds_metadata(rival.metadata, metadata)
    }
    return newer_first(found, rivals)
