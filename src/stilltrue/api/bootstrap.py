"""The composition root. Each part is imported and made on first use, so a read pays for no screen, model or writer."""

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Generic, TypeVar

from sqlalchemy import select

from stilltrue.api.database import open_database
from stilltrue.domain.events.removal import SCRUB
from stilltrue.domain.instants import Instant, instant
from stilltrue.infra.db.schema import chores
from stilltrue.infra.models.local import Models
from stilltrue.infra.settings import Settings

if TYPE_CHECKING:
    from stilltrue.consumers.pipeline.ingest import Ingest
    from stilltrue.consumers.pipeline.resolution.resolver import Resolver
    from stilltrue.consumers.pipeline.unit_of_work import Writer
    from stilltrue.domain.screen import Screen
    from stilltrue.infra.eventstore.application import Log
    from stilltrue.infra.models.language import LanguageModel
    from stilltrue.projections.search.search import Search
    from stilltrue.replay.rebuild.follower import Follower
    from stilltrue.services.consolidation import Consolidator

T = TypeVar("T")


class part(Generic[T]):
    """Like `cached_property`, but made once however many threads ask for it together."""

    def __init__(self, make: Callable[["Parts"], T]) -> None:
        self._make = make

    def __get__(self, parts: "Parts", owner: type) -> T:
        made: dict[str, T] = vars(parts)
        with parts.making:
            if self._make.__name__ not in made:
                made[self._make.__name__] = self._make(parts)
            return made[self._make.__name__]


class Parts:
    """All that the callers of one ledger share."""

    def __init__(
        self, target: str | os.PathLike[str], settings: Settings, clock: Callable[[], datetime], *, create: bool
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.making = threading.RLock()
        self.models = Models(settings.models)
        self.database = open_database(target, create=create)
        with ExitStack() as stack:
            self.closing = stack
            stack.callback(self.database.close)
            self._finish_removal()
            if settings.projections and not self.database.sealed:
                self.follow()
            self.closing = stack.pop_all()
            """What to undo when the ledger closes, last in first out."""

    def now(self) -> Instant:
        return instant(self.clock())

    def follow(self) -> "Follower":
        """The follower of users' projections, from now on told of each commit."""
        with self.making:
            if self.follower.after_commit not in self.writer.after_commit:
                self.writer.after_commit.append(self.follower.after_commit)
        return self.follower

    def forget_cached(self) -> None:
        """Drop whatever this process has derived from memories' text, as an erasure must."""
        self.models.forget()
        if "search" in vars(self):
            self.search.forget()

    @part
    def log(self) -> "Log":
        from stilltrue.infra.eventstore.application import Log

        return Log(self.database)

    @part
    def screen(self) -> "Screen":
        from stilltrue.domain.screen import Screen

        return Screen(self.settings.screen.secret_patterns, self.settings.screen.personal_patterns)

    @part
    def language_model(self) -> "LanguageModel | None":
        chosen = self.settings.language
        if not chosen.url:
            return None
        from stilltrue.infra.models.language import LanguageModel

        key = chosen.api_key.get_secret_value() if chosen.api_key else None
        return LanguageModel(chosen.url, chosen.model, key, chosen.timeout)

    @part
    def writer(self) -> "Writer":
        from stilltrue.consumers.pipeline.unit_of_work import Writer

        return Writer(self.log, self.settings.policy, self.screen, self.clock)

    @part
    def resolver(self) -> "Resolver":
        from stilltrue.consumers.pipeline.resolution.resolver import Resolver

        referee = None
        if model := self.language_model:
            from stilltrue.language import judge_doubt

            referee = (model.model, partial(judge_doubt, model))
        return Resolver(self.log, self.models, referee, self.writer.policy, self.now)

    @part
    def ingest(self) -> "Ingest":
        from stilltrue.consumers.pipeline.ingest import Ingest
        from stilltrue.services.erasure.unfit import UnfitEraser

        return Ingest(self.writer, self.screen, self.resolver, UnfitEraser(self.writer))

    @part
    def consolidator(self) -> "Consolidator":
        from stilltrue.domain.extraction import BuiltinExtractor
        from stilltrue.language import LanguageExtractor
        from stilltrue.services.consolidation import Consolidator

        model = self.language_model
        extractor = LanguageExtractor(model) if model else BuiltinExtractor(self.models.tagger)
        return Consolidator(self.ingest, extractor, self.models)

    @part
    def search(self) -> "Search":
        from stilltrue.projections.search.search import Search

        search = Search(self.database, self.models.embedder, self.now)
        self.closing.callback(search.forget)
        return search

    @part
    def follower(self) -> "Follower":
        from stilltrue.replay.rebuild.follower import Follower

        follower = Follower(self.database, self.settings.projections)
        self.closing.callback(follower.close)
        return follower

    def _finish_removal(self) -> None:
        """See an interrupted one through, unless that means waiting, or the database cannot be written."""
        with self.database.reading() as connection:
            owed = connection.scalar(select(chores.c.name).where(chores.c.name == SCRUB))
        if owed:
            from stilltrue.services.erasure.secure_delete import scrub_if_free

            scrub_if_free(self.database)
