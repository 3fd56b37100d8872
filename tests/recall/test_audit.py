import pytest

from stilltrue import ForbiddenError, Grant, StilltrueError
from stilltrue.domain.recall_test import Question, Score
from stilltrue.domain.terms import fold
from stilltrue.projections.usage.quality import Share
from tests.recall.given import LARKSPUR, SPEND, fact, turn

RAMBLE = "We talked over the spring range, the weather and the trade fair in some detail. " * 4


@pytest.mark.parametrize(
    ("expect", "text", "found"),
    [
        ("$9,000", "It is $9000.", True),
        ("net  45", "NET 45 applies", True),
        ("成都", "林薇住在成都", True),
        (45, "45 days", True),
        ("$90", "It is $900", False),
        ("9,000", "It is $19,000", False),
        ("5", "It is 2.5", False),
        ("2", "It is 2.5", False),
        ("a.c", "abc", False),
        (["red", "blue"], "It is blue", True),
    ],
)
def test_an_answer_is_matched_as_whole_words(expect, text, found):
    assert bool(Question.of({"question": "?", "expect": expect}).pattern().search(fold(text))) is found


def test_each_miss_is_diagnosed(ledger):
    ledger.ingest(
        [
            *LARKSPUR,
            fact("old", "The office is in Leeds", "office", valid_until="2026-02-01"),
            fact("soon", "The warehouse is in Hull", "warehouse", valid_from="2027-01-01"),
            fact("limit", "The seat limit is 40", "seat_limit"),
            fact("cap", "The seat limit is 55", "licences"),
            fact("mascot", "The mascot is a heron", "mascot"),
            fact("story", RAMBLE + "The old mascot was an otter.", "notes"),
            fact("daily", "Each day's outlay is held to $400", "daily_budget"),
            turn("said", "Dana", "The refund window is now sixty days."),
        ]
    )
    asked = [
        (SPEND, "$9,000", None, "budget"),
        ("Who is their lawyer?", "Okafor", "absent", None),
        ("Where is the warehouse?", "Hull", "absent", "soon"),
        ("Where is the office?", "Leeds", "expired", "old"),
        ("What is the seat limit?", "55", "duplicated", "cap"),
        ("What is the mascot?", "otter", "buried", "story"),
        ("What is the refund window?", "sixty days", "buried", "said"),
        ("What is the monthly budget?", "$400", "outranked", "daily"),
    ]
    audit = ledger.audit({"question": q, "expect": expect, "subject": "larkspur"} for q, expect, *_ in asked)
    assert [(f.diagnosis, f.memory) for f in audit.findings] == [row[2:] for row in asked]
    assert audit.score == 1 / 8
    assert ledger.audit([{"question": "What is the monthly budget?", "expect": "$400"}], top=3).score == 1


def test_scores_by_agent_and_the_trend(ledger):
    questions = [
        {"question": SPEND, "expect": "$9,000", "agent": "ads"},
        {"question": "Where do ads run?", "expect": "Oregon", "agent": "ads"},
        {"question": "When are invoices due?", "expect": "net 45", "agent": "billing"},
    ]
    ledger.ingest(LARKSPUR[:1])
    assert ledger.audit(questions).agents == {"ads": Score(1, 2), "billing": Score(0, 1)}
    ledger.ingest(LARKSPUR)
    ledger.audit(questions, record=False)
    ledger.audit(questions, tenant="another")
    trend = ledger.audit(questions).trend
    assert [(run.passed, run.agents["billing"].passed) for run in trend] == [(1, 0), (3, 1)]
    assert ledger.quality().recall_score == 1
    assert "Oregon" not in repr([event for event in ledger.events() if event.name == "audited"])


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        ({"question": "x"}, "question 2: `expect`"),
        ({"question": "x", "expect": []}, "question 2: `expect`"),
        ({"question": "x", "expect": "y", "subjcet": "z"}, "question 2: `subjcet`"),
        ({"question": "x", "expect": "y", "scope": "z"}, "question 2: `scope`"),
        ("x", "question 2: expected an object"),
    ],
)
def test_a_bad_question_stops_the_audit_before_it_records(ledger, second, cause):
    with pytest.raises(StilltrueError, match=cause):
        ledger.audit([{"question": "x", "expect": "y"}, second])
    assert ledger.quality().audits == []


def test_the_quality_of_an_empty_ledger(ledger):
    report = ledger.quality()
    assert (report.recall_score, report.memories, report.corrected) == (None, 0, Share(0, 0, None))


def test_quality(ledger, clock):
    ledger.ingest([*LARKSPUR, *(fact(id, f"The lead is {id}", "lead", time="2026-01-01") for id in ("Al", "Bo"))])
    ledger.ingest([fact("rule", "No Friday launches", scope="org", subject="us", kind="rule", tenant="another")])
    ledger.context(client="larkspur", thread="helped")
    ledger.context(client="nobody", thread="empty")
    clock.advance(days=1)
    ledger.correct("budget")
    ledger.expire("terms", valid_until="2026-02-01")
    ledger.expire("region")
    outcomes = {"helped": True, "empty": False, "alone": True, "late": False, "unsaid": None}
    ledger.ingest({"type": "task_completed", "thread": name, "succeeded": ok} for name, ok in outcomes.items())
    ledger.recall("who signs off artwork?", thread="late", limit=1)

    report = ledger.quality()
    assert report.stale_served == report.disputed_served == Share(2, 7, 2 / 7)
    assert report.corrected == Share(1, 6, 1 / 6)
    assert (report.succeeded_with_memory, report.succeeded_without_memory) == (Share(1, 1, 1), Share(1, 3, 1 / 3))
    assert (report.review_backlog, report.oldest_review.day) == (1, 1)
    assert (report.memories, report.remembered, report.subjects) == (3, 6, 1)
    assert (report.by_scope, report.by_kind) == ({"client": 3}, {"fact": 3})

    clock.advance(days=31)
    later = ledger.quality()
    assert (later.stale_served.of, later.corrected.of, later.succeeded_with_memory.of, later.memories) == (0, 0, 0, 3)
    ledger.ingest([{"type": "task_completed", "thread": "helped", "succeeded": True}])
    assert ledger.quality().succeeded_with_memory == Share(1, 1, 1)


@pytest.mark.parametrize("grant", [Grant(allow=frozenset({"read"})), Grant(subjects=("larkspur",))])
def test_reports_need_an_audit_of_the_whole_tenant(ledger, grant):
    with pytest.raises(ForbiddenError):
        ledger.granted(grant).quality()
    with pytest.raises(ForbiddenError):
        ledger.granted(grant).audit([{"question": "x", "expect": "y"}])
