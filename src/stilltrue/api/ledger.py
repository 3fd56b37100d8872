"""The ledger: its parts, a caller's grant, and the operations on the two."""

import copy
import os
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, Self

from stilltrue import api
from stilltrue.api.bootstrap import Parts
from stilltrue.api.operation import operation
from stilltrue.api.verbs import Verbs
from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import ForbiddenError
from stilltrue.domain.grants import OPERATOR, Grant
from stilltrue.domain.records import Result
from stilltrue.infra.settings import Settings, load_settings


class Ledger(Verbs[Result]):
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
        self.settings, self.clock, self.grant = settings or load_settings(), clock, OPERATOR
        self.parts = Parts(self.settings.db if db is None else db, self.settings, clock, create=create)

    ingest = operation(lambda: api.records.ingest)
    submit = operation(lambda: api.records.submit)
    group_commit = operation(lambda: api.records.group_commit)
    dry_run = operation(lambda: api.records.dry_run)
    offsets = operation(lambda: api.records.offsets)
    note_lag = operation(lambda: api.records.note_lag)
    consumer_group = operation(lambda: api.records.consumer_group)
    reset_offsets = operation(lambda: api.records.reset_offsets)

    add = operation(lambda: api.conversation.add)

    item_store = operation(lambda: api.items.item_store)

    show = operation(lambda: api.queries.show)
    history = operation(lambda: api.queries.history)
    scan = operation(lambda: api.queries.scan)
    get = operation(lambda: api.queries.get)
    get_many = operation(lambda: api.queries.get_many)
    why = operation(lambda: api.lineage.why)
    diff = operation(lambda: api.queries.diff)
    subjects = operation(lambda: api.queries.subjects)
    moments = operation(lambda: api.queries.moments)
    attributes = operation(lambda: api.queries.attributes)

    recall = operation(lambda: api.recall.recall)
    context = operation(lambda: api.recall.context)
    embed_pending = operation(lambda: api.recall.embed_pending)

    changes = operation(lambda: api.changes.changes)
    change_page = operation(lambda: api.changes.change_page)
    note_expiries = operation(lambda: api.changes.note_expiries)
    cursor = operation(lambda: api.changes.cursor)

    events = operation(lambda: api.log.events)
    status = operation(lambda: api.log.status)
    rejects = operation(lambda: api.log.rejects)
    last_recorded = operation(lambda: api.log.last_recorded)

    served = operation(lambda: api.audit.served)
    audit = operation(lambda: api.audit.audit)
    quality = operation(lambda: api.audit.quality)

    reviews = operation(lambda: api.review.reviews)
    review = operation(lambda: api.review.review)
    settle = operation(lambda: api.review.settle)
    settled = operation(lambda: api.review.settled)
    reopen = operation(lambda: api.review.reopen)
    revert = operation(lambda: api.undo.revert)

    erase = operation(lambda: api.erasure.erase)
    erasure_preview = operation(lambda: api.erasure.erasure_preview)
    erase_again = operation(lambda: api.erasure.erase_again)

    receipts = operation(lambda: api.erasure.receipts)

    policy = operation(lambda: api.governance.policy)
    set_policy = operation(lambda: api.governance.set_policy)
    holds = operation(lambda: api.governance.holds)
    add_hold = operation(lambda: api.governance.add_hold)
    release_hold = operation(lambda: api.governance.release_hold)
    exposure = operation(lambda: api.investigation.exposure)
    dossier = operation(lambda: api.investigation.dossier)

    consolidate = operation(lambda: api.upkeep.consolidate)
    compact = operation(lambda: api.upkeep.compact)
    background = operation(lambda: api.upkeep.background)
    fetch_models = operation(lambda: api.upkeep.fetch_models)
    reset_clock = operation(lambda: api.upkeep.reset_clock)

    rebuild = operation(lambda: api.projections.rebuild)
    project = operation(lambda: api.projections.project)
    catch_up = operation(lambda: api.projections.catch_up)
    drop_projection = operation(lambda: api.projections.drop_projection)

    checkpoint = operation(lambda: api.proving.checkpoint)
    rotate_key = operation(lambda: api.proving.rotate_key)
    prove = operation(lambda: api.proving.prove)
    prove_consistency = operation(lambda: api.proving.prove_consistency)
    verify = operation(lambda: api.proving.verify_ledger)

    export = operation(lambda: api.transfer.export)
    export_parquet = operation(lambda: api.transfer.export_parquet)
    import_file = operation(lambda: api.transfer.import_file)
    mark_restored = operation(lambda: api.transfer.mark_restored)
    replay = operation(lambda: api.what_if.replay)

    create_key = operation(lambda: api.keys.create_key)
    console_key = operation(lambda: api.keys.console_key)
    keys = operation(lambda: api.keys.keys)
    key = operation(lambda: api.keys.key)
    revoke_key = operation(lambda: api.keys.revoke_key)
    authenticate = operation(lambda: api.keys.authenticate)

    sign_in_link = operation(lambda: api.tickets.sign_in_link)
    issue_ticket = operation(lambda: api.tickets.issue_ticket)
    ticket_holder = operation(lambda: api.tickets.ticket_holder)
    spend_ticket = operation(lambda: api.tickets.spend_ticket)
    cursor_key = operation(lambda: api.tickets.cursor_key)

    @property
    def ledger_id(self) -> str:
        return self.parts.log.ledger_id

    @property
    def location(self) -> str:
        """The file, or the URL less its password."""
        return self.parts.database.name

    @property
    def read_only(self) -> bool:
        return self.parts.database.sealed is not None

    def granted(self, grant: Grant) -> Self:
        """The same ledger, as one caller may use it."""
        if self.grant != OPERATOR:
            raise ForbiddenError("only an operator's ledger can be narrowed to a grant")
        view = copy.copy(self)
        view.grant = grant
        return view

    def on_close(self, callback: Callable[[], object]) -> None:
        self.parts.closing.callback(callback)

    def close(self) -> None:
        self.parts.closing.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _say(self, record: dict[str, Any]) -> Result:
        # The time travels beside the fields, so a retry with the same id is a duplicate and not a conflict.
        return self.submit([Delivery(record, "python", self.clock())])[0]
