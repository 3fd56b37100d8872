"""Whatever happens to a ledger, its live state, a rebuilt one and an imported one are the same."""

import io
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from stilltrue import Ledger, NotFoundError
from tests.replay.ledgers import rows, sql
from tests.replay.projections import Latest, Said

ids = st.sampled_from("abcdefgh")
subjects = st.sampled_from(["quill", "noor"])
days = st.sampled_from([f"2025-01-0{day}" for day in range(1, 6)])
facts = st.sampled_from(["Budget is 500", "Budget is 900", "budget is 900.", "Budget is 70", "She has diabetes"])
common = {"id": ids, "time": days, "tenant": st.sampled_from(["default", "default", "default", "acme"])}
claims = st.fixed_dictionaries(
    {**common, "scope": st.just("client"), "subject": subjects, "attribute": st.sampled_from("xy"), "fact": facts},
    optional={"valid_from": days, "kind": st.sampled_from(["draft", "rule"]), "supersedes": ids},
)
changes = st.fixed_dictionaries(
    {**common, "type": st.sampled_from(["superseded", "corrected", "expired", "promoted"]), "target": ids},
    optional={"fact": facts},
)
turns = st.fixed_dictionaries(
    {**common, "type": st.sampled_from(["message", "thread_closed"]), "thread": st.just("t"), "speaker": subjects}
    | {"text": facts}
)
batches = st.lists(st.one_of(claims, claims, changes, turns), min_size=1, max_size=5)
erasures = st.one_of(st.fixed_dictionaries({"id": ids}), st.fixed_dictionaries({"subject": subjects}))
steps = st.lists(st.one_of(batches, batches, erasures), max_size=4)


def take(ledger, step):
    with suppress(NotFoundError):
        ledger.ingest(step) if isinstance(step, list) else ledger.erase(**step)


def state(ledger):
    assert not [progress for progress in ledger.catch_up() if progress.error]
    return (
        rows(ledger),
        sorted(sql(ledger, "SELECT position, fact FROM said")),
        sorted(sql(ledger, "SELECT * FROM latest")),
    )


def check(live, imported, first, before, during):
    live.project(Said()), live.project(Latest())
    for step in [first, *before]:
        take(live, step)
    assert live.verify().problems == []
    pending = list(during)
    with patch("stilltrue.replay.rebuild.catch_up.PAGE", 3):
        live.rebuild("records", "timeline", progress=lambda done, of: done and pending and take(live, pending.pop()))
    assert live.verify().problems == []
    expected = state(live)
    live.export(file := io.BytesIO())
    live.rebuild()
    assert state(live) == expected
    imported.import_file(io.BytesIO(file.getvalue()))
    imported.project(Said()), imported.project(Latest())
    assert state(imported) == expected


@settings(max_examples=20)
@given(batches, steps, steps)
def test_on_sqlite(first, before, during):
    with tempfile.TemporaryDirectory() as folder, Ledger(Path(folder, "a")) as live, Ledger(Path(folder, "b")) as copy:
        check(live, copy, first, before, during)


@settings(max_examples=4)
@given(batches, steps, steps)
def test_on_postgresql(postgres, first, before, during):
    with Ledger(postgres.create_database()) as live, Ledger(postgres.create_database()) as copy:
        check(live, copy, first, before, during)
