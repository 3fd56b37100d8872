"""The composition root. Parts are made on first use, so that a read pays for no screen, model or writer."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from stilltrue.api.opening import open_database
from stilltrue.domain.grants import Grant
from stilltrue.domain.instants import Instant, instant
from stilltrue.domain.memory import Selection
from stilltrue.infra.models.local import Models
from stilltrue.infra.settings import Settings
from stilltrue.projections.queries.memories import Reader

if TYPE_CHECKING:
    from stilltrue.consumers.pipeline.ingest import Ingest
    from stilltrue.consumers.pipeline.resolution.resolver import Resolver
    from stilltrue.consumers.pipeline.unit_of_work import Writer
    from stilltrue.domain.screen import Screen
    from stilltrue.infra.eventstore.application import Log
    from stilltrue.infra.models.language import LanguageModel
    from stilltrue.services.consolidation import Consolidator

T = TypeVar("T")


class Parts:
    """All that the views of one ledger share."""

    def __init__(
        self, target: str | os.PathLike[str], settings: Settings, clock: Callable[[], datetime], *, create: bool
    ) -> None:
        self.settings = settings
        self.clock = clock
        self.database = open_database(target, create=create)
        self.closing = ExitStack()
        """What to undo when the ledger closes, last in first out."""
        self.closing.callback(self.database.close)
        self._made: dict[Callable[[Parts], Any], Any] = {}
        self._making = threading.RLock()

    def part(self, make: Callable[["Parts"], T]) -> T:
        """The one thing that `make` makes for this ledger."""
        if make not in self._made:
            with self._making:
                if make not in self._made:
                    self._made[make] = make(self)
        return cast("T", self._made[make])

    def now(self) -> Instant:
        return instant(self.clock())

    @property
    def log(self) -> "Log":
        return self.part(_log)

    @property
    def screen(self) -> "Screen":
        return self.part(_screen)

    @property
    def models(self) -> Models:
        return self.part(_models)

    @property
    def language_model(self) -> "LanguageModel | None":
        return self.part(_language_model)

    @property
    def writer(self) -> "Writer":
        return self.part(_writer)

    @property
    def resolver(self) -> "Resolver":
        return self.part(_resolver)

    @property
    def ingest(self) -> "Ingest":
        return self.part(_ingest)

    @property
    def consolidator(self) -> "Consolidator":
        return self.part(_consolidator)


class Facet:
    """One side of `Ledger`. Each public method first asks `grant` for the action that it needs."""

    parts: Parts
    grant: Grant

    def _start(self) -> None:
        """Run once as the ledger opens. A facet that overrides this calls `super()` too."""

    @contextmanager
    def _reader(self, action: str = "read", **asked: Any) -> Iterator[Reader]:
        self.grant.require(action)
        selection = Selection.of(self.grant, **asked)
        with self.parts.database.reading() as connection:
            yield Reader(connection, selection, self.parts.now())

    def _whole_tenant(self, tenant: str | None, action: str = "audit") -> str | None:
        """The tenant of a call that spans all subjects. None, for an operator who names none, is all tenants."""
        self.grant.require_whole(action)
        return self.grant.tenant if tenant is None else Selection.of(self.grant, tenant=tenant).tenant


def _log(parts: Parts) -> "Log":
    from stilltrue.infra.eventstore.application import Log

    return Log(parts.database)


def _screen(parts: Parts) -> "Screen":
    from stilltrue.domain.screen import Screen

    return Screen(parts.settings.screen.secret_patterns, parts.settings.screen.personal_patterns)


def _models(parts: Parts) -> Models:
    return Models(parts.settings.models)


def _language_model(parts: Parts) -> "LanguageModel | None":
    chosen = parts.settings.language
    if not chosen.url:
        return None
    from stilltrue.infra.models.language import LanguageModel

    key = chosen.api_key.get_secret_value() if chosen.api_key else None
    return LanguageModel(chosen.url, chosen.model, key, chosen.timeout)


def _writer(parts: Parts) -> "Writer":
    from stilltrue.consumers.pipeline.unit_of_work import Writer

    return Writer(parts.log, parts.settings.policy, parts.screen, parts.clock)


def _resolver(parts: Parts) -> "Resolver":
    from stilltrue.consumers.pipeline.resolution.resolver import Resolver

    referee = None
    if model := parts.language_model:
        from stilltrue.language import judge_doubt

        referee = (model.model, partial(judge_doubt, model))
    return Resolver(parts.log, parts.models, referee, parts.settings.policy, parts.now)


def _ingest(parts: Parts) -> "Ingest":
    from stilltrue.consumers.pipeline.ingest import Ingest
    from stilltrue.services.erasure.unfit import UnfitEraser

    return Ingest(parts.writer, parts.screen, parts.resolver, UnfitEraser(parts.writer))


def _consolidator(parts: Parts) -> "Consolidator":
    from stilltrue.domain.extraction import BuiltinExtractor, Extractor
    from stilltrue.services.consolidation import Consolidator

    extractor: Extractor = BuiltinExtractor(parts.models.tagger)
    if model := parts.language_model:
        from stilltrue.language import LanguageExtractor

        extractor = LanguageExtractor(model)
    return Consolidator(parts.ingest, extractor, parts.models)
