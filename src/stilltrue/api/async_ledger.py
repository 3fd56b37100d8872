"""The ledger for asyncio."""

import asyncio
import copy
import os
from collections.abc import AsyncIterator
from functools import partial
from typing import TYPE_CHECKING, Any, Self

from stilltrue.api.ledger import Ledger
from stilltrue.api.threads import InThreads, awaited, streamed
from stilltrue.domain.grants import Grant

if TYPE_CHECKING:
    from stilltrue.projections.queries.changes import MemoryChange


class AsyncLedger(InThreads[Ledger]):
    """It takes the arguments of `Ledger`, and has its methods as coroutines. What that streams is an async iterator."""

    def __init__(self, db: str | os.PathLike[str] | None = None, **options: Any) -> None:
        super().__init__(partial(Ledger, db, **options))

    remember = awaited(lambda: Ledger.remember)
    supersede = awaited(lambda: Ledger.supersede)
    correct = awaited(lambda: Ledger.correct)
    expire = awaited(lambda: Ledger.expire)
    promote = awaited(lambda: Ledger.promote)
    ingest = awaited(lambda: Ledger.ingest)
    add = awaited(lambda: Ledger.add)
    show = awaited(lambda: Ledger.show)
    history = awaited(lambda: Ledger.history)
    scan = streamed(lambda: Ledger.scan)
    get = awaited(lambda: Ledger.get)
    get_many = awaited(lambda: Ledger.get_many)
    why = awaited(lambda: Ledger.why)
    diff = streamed(lambda: Ledger.diff)
    subjects = awaited(lambda: Ledger.subjects)
    moments = awaited(lambda: Ledger.moments)
    attributes = awaited(lambda: Ledger.attributes)
    recall = awaited(lambda: Ledger.recall)
    context = awaited(lambda: Ledger.context)
    embed_pending = awaited(lambda: Ledger.embed_pending)
    changes = streamed(lambda: Ledger.changes)
    change_page = awaited(lambda: Ledger.change_page)
    note_expiries = awaited(lambda: Ledger.note_expiries)
    events = streamed(lambda: Ledger.events)
    status = awaited(lambda: Ledger.status)
    rejects = streamed(lambda: Ledger.rejects)
    last_recorded = awaited(lambda: Ledger.last_recorded)
    served = awaited(lambda: Ledger.served)
    audit = awaited(lambda: Ledger.audit)
    quality = awaited(lambda: Ledger.quality)
    reviews = awaited(lambda: Ledger.reviews)
    review = awaited(lambda: Ledger.review)
    settle = awaited(lambda: Ledger.settle)
    settled = awaited(lambda: Ledger.settled)
    reopen = awaited(lambda: Ledger.reopen)
    revert = awaited(lambda: Ledger.revert)
    erase = awaited(lambda: Ledger.erase)
    erasure_preview = awaited(lambda: Ledger.erasure_preview)
    erase_again = awaited(lambda: Ledger.erase_again)
    receipts = awaited(lambda: Ledger.receipts)
    policy = awaited(lambda: Ledger.policy)
    set_policy = awaited(lambda: Ledger.set_policy)
    holds = awaited(lambda: Ledger.holds)
    add_hold = awaited(lambda: Ledger.add_hold)
    release_hold = awaited(lambda: Ledger.release_hold)
    exposure = awaited(lambda: Ledger.exposure)
    dossier = awaited(lambda: Ledger.dossier)
    consolidate = awaited(lambda: Ledger.consolidate)
    compact = awaited(lambda: Ledger.compact)
    fetch_models = awaited(lambda: Ledger.fetch_models)
    reset_clock = awaited(lambda: Ledger.reset_clock)
    rebuild = awaited(lambda: Ledger.rebuild)
    project = awaited(lambda: Ledger.project)
    catch_up = awaited(lambda: Ledger.catch_up)
    drop_projection = awaited(lambda: Ledger.drop_projection)
    checkpoint = awaited(lambda: Ledger.checkpoint)
    rotate_key = awaited(lambda: Ledger.rotate_key)
    prove = awaited(lambda: Ledger.prove)
    prove_consistency = awaited(lambda: Ledger.prove_consistency)
    verify = awaited(lambda: Ledger.verify)
    export = awaited(lambda: Ledger.export)
    export_parquet = awaited(lambda: Ledger.export_parquet)
    import_file = awaited(lambda: Ledger.import_file)
    mark_restored = awaited(lambda: Ledger.mark_restored)
    replay = awaited(lambda: Ledger.replay)
    create_key = awaited(lambda: Ledger.create_key)
    console_key = awaited(lambda: Ledger.console_key)
    keys = awaited(lambda: Ledger.keys)
    key = awaited(lambda: Ledger.key)
    revoke_key = awaited(lambda: Ledger.revoke_key)
    authenticate = awaited(lambda: Ledger.authenticate)
    sign_in_link = awaited(lambda: Ledger.sign_in_link)

    def granted(self, grant: Grant) -> Self:
        """The same ledger, as one caller may use it."""
        view = copy.copy(self)
        view._opened = lambda: self._opened().granted(grant)  # type: ignore[method-assign]
        return view

    async def follow_changes(self, after: int = 0, *, tenant: str | None = None) -> "AsyncIterator[MemoryChange]":
        """`changes`, without end."""
        from stilltrue.api.changes import POLL_SECONDS

        while True:
            page = await self.change_page(after, tenant=tenant)
            for change in page.items:
                yield change
            after = page.position
            await asyncio.sleep(0 if page.more else POLL_SECONDS)
