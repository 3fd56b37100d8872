"""What is accepted as a record, and what is refused by name."""

from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stilltrue import StilltrueError
from stilltrue.domain.records import STATUSES, Record
from tests.ledger.saying import PLACE, claim, shown, statuses

GOOD = claim("a", "Basic", "2025-01-01")


def nested(depth):
    return {"x": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"vaild_from": "2024-01-01"}, "did you mean `valid_from`"),
        ({"supercedes": "x"}, "did you mean `supersedes`"),
        ({"valid_to": "2026-01-01"}, "did you mean `valid_until`"),
        ({"type": "aserted"}, "did you mean `asserted`"),
        ({"type": "expire"}, "did you mean `expired`"),
        ({"valid_from": "03/04/2025"}, "`valid_from`: 03/04/2025"),
        ({"scope": "galaxy"}, "`scope`: must be one of episode, client"),
        ({"fact": " "}, "needs `fact`"),
        ({"fact": ["a"]}, "`fact`: Input should be a valid string"),
        ({"Fact": "Gold"}, "`fact` is given twice"),
        ({"fact": "a\0b"}, "NUL"),
        ({"fact": "\ud800"}, "cannot be written as JSON"),
        ({"score": float("nan")}, "NaN"),
        ({"count": 2**70}, "more than 64 bits"),
        ({"fact": "x" * 70_000}, "larger than 64 KiB"),
        ({"metadata": nested(16)}, "nested more than 16 deep"),
        ({"metadata": "[1]"}, "`metadata` must be a JSON object"),
        ({"subject": "s" * 257}, "at most 256"),
        ({"valid_until": "2024-12-31"}, "must be later than `valid_from`"),
        ({"type": "expired", "target": "a"}, "the record's own id"),
    ],
)
def test_a_bad_record_is_rejected_alone_with_its_cause(local, fields, cause):
    bad, good = local.ingest([GOOD | fields, GOOD | {"id": "b"}])
    assert (bad.status, good.status) == ("rejected", "applied")
    assert cause in bad.reason
    assert [(reject.id, reject.reason) for reject in local.rejects()] == [("a", bad.reason)]


def test_names_are_read_loosely_and_unknown_fields_are_kept(ledger):
    loose = {"ID": 7, "Scope": "Client", "subject": " cafe\u0301 ", "Attribute": "Target CPA", "FACT": "Is $40"}
    extra = {"validFrom": "2025-01-01 10:00", "kind": "", "tile": "x", "target": 5, "metadata": nested(15)}
    assert statuses(ledger, loose | extra) == ["applied"]
    [memory] = ledger.show(subject="café", attribute="targetCPA", scope="CLIENT")
    assert (memory.id, memory.attribute, memory.valid_from) == ("7", "target_cpa", datetime(2025, 1, 1, 10, tzinfo=UTC))
    assert memory.metadata == {"tile": "x", "target": 5, **nested(15)}


def test_an_id_means_one_thing_within_its_tenant(ledger):
    respelt = {**GOOD, "attribute": "Plan", "time": "2025-01-01T01:00:00+01:00", "tenant": "default"}
    assert statuses(ledger, GOOD, respelt, GOOD | {"fact": "Gold"}, GOOD | {"tenant": "other"}) == [
        "applied",
        "duplicate",
        "rejected",
        "applied",
    ]


def test_a_verb_can_be_retried_with_its_id(local, clock):
    first = local.remember("Basic", id="a", **PLACE)
    clock.advance(seconds=5)
    assert (first.status, local.remember("Basic", id="a", **PLACE).status) == ("applied", "duplicate")


def test_other_activity_is_skipped_and_counted_however_odd(local):
    assert statuses(local, {"type": "tool_called", "took": float("nan")}, {"type": 4}) == ["skipped", "skipped"]
    assert (local.status().received["skipped"], local.status().position) == (2, 0)


def test_two_producers_may_use_one_cloudevent_id(ledger):
    def event(source, id, type="asserted", **data):
        return {"specversion": "1.0", "type": f"stilltrue.{type}", "id": id, "source": source, "data": data}

    ours, theirs = (event(s, "1", **PLACE | {"subject": s}, fact="Basic") for s in ("ours", "theirs"))
    foreign = ours | {"type": "com.example.paid"}
    assert statuses(ledger, ours, theirs, ours, theirs, foreign) == [*["applied"] * 2, *["duplicate"] * 2, "skipped"]
    ledger.ingest([event("theirs", "2", "expired", target="1")])
    assert [(memory.id, memory.agent) for memory in ledger.show()] == [("1", "ours")]


def test_a_secret_is_in_no_result_reject_or_file(local, tmp_path):
    token = "ghp_" + "k3Jd9" * 7 + "Q"
    turn = {"type": "message", "thread": "t", "text": f"use {token} for it"}
    results = local.ingest(
        [GOOD | {"id": token}, GOOD | {"tenant": token}, GOOD | {"scope": token}, GOOD | {token: 1}, turn]
    )
    assert [result.status for result in results] == ["rejected"] * 4 + ["applied"]
    assert [memory.fact for memory in local.show()] == ["use [redacted] for it"]
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir()).decode("latin-1")
    assert token.lower() not in (stored + repr(results)).lower()


def test_quarantined_content_is_served_nowhere(local):
    assert statuses(local, GOOD | {"fact": "Dana was diagnosed with diabetes"}) == ["quarantined"]
    assert (local.history(), local.get("a")) == ([], None)
    assert "diabetes" not in repr(list(local.events()))


@pytest.mark.parametrize("asked", [{"subject": ""}, {"scope": "galaxy"}, {"known_at": "03/04/2025"}, {"subject": "\0"}])
def test_a_bad_question_is_refused_by_name(local, asked):
    with pytest.raises(StilltrueError, match=f"`{next(iter(asked))}`"):
        shown(local, **asked)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.datetimes(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4) | st.integers(), inner, max_size=2),
    max_leaves=4,
)
TYPES = st.sampled_from(["asserted", "corrected", "superseded", "promoted", "expired", "message", "task_completed"])


@settings(max_examples=200, suppress_health_check=list(HealthCheck))
@given(
    TYPES,
    st.dictionaries(st.sampled_from([*Record.__annotations__, "specversion", "data", "x", 1]), VALUES, max_size=3),
)
def test_any_values_at_all_get_a_status(ledger, kind, odd):
    record = {**GOOD, "id": None, "type": kind, "target": "a", "thread": "t", "text": "hi", **odd}
    if "attribute" in odd:
        record["subject"] = repr(odd)
    _, result = ledger.ingest([GOOD, record])
    assert result.status in STATUSES
