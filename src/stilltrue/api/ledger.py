"""The ledger."""

import copy
import os
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Self

from stilltrue.api.access import Access
from stilltrue.api.auditing import Auditing
from stilltrue.api.bootstrap import Parts
from stilltrue.api.conversing import Conversing
from stilltrue.api.erasing import Erasing
from stilltrue.api.reading import Reading
from stilltrue.api.recalling import Recalling
from stilltrue.api.replaying import Replaying
from stilltrue.api.reviewing import Reviewing
from stilltrue.api.upkeep import Upkeep
from stilltrue.api.writing import Writing
from stilltrue.domain.errors import ForbiddenError
from stilltrue.domain.grants import OPERATOR, Grant
from stilltrue.infra.settings import Settings, load_settings


class Ledger(Writing, Conversing, Reading, Recalling, Auditing, Reviewing, Erasing, Upkeep, Replaying, Access):
    """A memory ledger in a SQLite file or a PostgreSQL database. Threads may share one."""

    def __init__(
        self,
        db: str | os.PathLike[str] | None = None,
        *,
        create: bool = True,
        settings: Settings | None = None,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        """`db` is a path or a URL: by default STILLTRUE_DB, else `stilltrue.db`. `create` makes it if absent."""
        settings = settings or load_settings()
        self.parts = Parts(settings.db if db is None else db, settings, clock, create=create)
        self.grant = OPERATOR
        try:
            self._start()
        except BaseException:
            self.close()
            raise

    def granted(self, grant: Grant) -> Self:
        """The same ledger, as one caller may use it."""
        if self.grant != OPERATOR:
            raise ForbiddenError("only an operator's ledger can be narrowed to a grant")
        view = copy.copy(self)
        view.grant = grant
        return view

    def close(self) -> None:
        self.parts.closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
