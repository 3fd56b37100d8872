import pytest

from stilltrue import ForbiddenError, Grant, Ledger, Settings, StilltrueError
from tests.recall.given import LARKSPUR, SPEND, fact, filler, ids, turn


def test_a_reworded_question_finds_its_fact(ledger):
    ledger.ingest(LARKSPUR)
    assert ledger.recall(SPEND, subject="larkspur")[0].id == "budget"
    assert ledger.recall("which states do we advertise in?")[0].id == "region"


@pytest.mark.parametrize("question", ["What is the boiling point of nitrogen?", "???", "长城有多长"])
def test_nothing_relevant_returns_nothing(ledger, question):
    assert ledger.recall(question) == []
    ledger.ingest(LARKSPUR)
    assert ledger.recall(question) == []


def test_an_exact_number_beats_its_lookalikes(ledger):
    ledger.ingest(filler(60))
    assert ids(ledger.recall("where is pallet 41?", limit=1)) == ["larkspur-41"]


def test_a_subject_named_in_the_question_comes_first(ledger):
    ledger.ingest([*LARKSPUR, fact("theirs", "The monthly budget is $2,000", "monthly_budget", "tansy_oak")])
    assert ledger.recall("What is Larkspur's monthly budget?")[0].id == "budget"
    assert ledger.recall("What is Tansy's monthly budget?")[0].id == "theirs"
    assert sorted(ids(ledger.recall("Larkspur"))) == ["approver", "budget", "region", "terms"]


@pytest.mark.parametrize(
    ("question", "facts"),
    [
        ("她住在哪个城市", ["林薇住在成都", "林薇喜欢吃面条", "林薇是会计师"]),
        ("予算はいくらですか", ["月の予算は90万円です", "担当者は田中さんです"]),
        ("งบประมาณเท่าไร", ["งบประมาณรายเดือนคือเก้าพันบาท", "ลูกค้าอยู่ที่เชียงใหม่"]),
        ("Какой бюджет?", ["Размер бюджета 9000 рублей", "Клиент живёт в Москве"]),
    ],
)
def test_other_scripts(ledger, question, facts):
    ledger.ingest(fact(f"f{n}", text) for n, text in enumerate(facts))
    assert ids(ledger.recall(question)) == ["f0"]


def test_both_clocks(ledger, clock):
    ledger.ingest(LARKSPUR)
    clock.advance(days=10)
    ledger.ingest([fact("raised", "The monthly budget is $12,000", "monthly_budget", valid_from="2026-02-01")])

    def budgets(**clocks):
        return ids(ledger.recall(SPEND, attribute="Monthly Budget", **clocks))

    assert budgets() == ["raised"]
    assert budgets(valid_at="2026-01-15") == ["budget"]
    assert budgets(known_at="2026-03-05") == ["budget"]
    assert budgets(known_at="2026-02-20") == []
    assert budgets() == ["raised"]


def test_filters_and_grants_apply_before_ranking(ledger):
    ledger.ingest([fact(f"b{n}", f"The monthly budget is ${n}", subject=f"s{n}") for n in range(20)])
    ledger.ingest([fact("small", "Outlay must stay under $500", "outlay"), *[dict(LARKSPUR[0], tenant="x")]])
    assert ids(ledger.recall(SPEND, limit=1)) != ["small"]
    assert ids(ledger.recall(SPEND, subject="larkspur", limit=1)) == ["small"]
    assert ids(ledger.granted(Grant(subjects=("larkspur",))).recall(SPEND)) == ["small"]
    assert ids(ledger.recall(SPEND, tenant="x")) == ["budget"]
    with pytest.raises(ForbiddenError):
        ledger.granted(Grant(allow=frozenset({"write"}))).recall(SPEND)


def test_an_exception_needs_its_subject_named(ledger):
    ledger.ingest([fact("deal", "A 30% discount applies", kind="exception", boundary="the March invoice")])
    assert ledger.recall("what discount applies?") == []
    assert ledger.recall("what discount applies?", scope="client") == []
    assert ledger.recall("what discount applies?", subject="larkspur")[0].boundary == "the March invoice"
    assert ids(ledger.recall("what discount applies to Larkspur?")) == ["deal"]
    assert ledger.recall("what discount applies?") == []


@pytest.mark.parametrize(
    ("question", "found"),
    [("late fee for acme?", ["acme"]), ("late fee for acme-west?", []), ("山田の遅延料金は late fee?", ["山田"])],
)
def test_only_a_subjects_own_whole_name_counts(ledger, question, found):
    waiver = {"kind": "exception", "boundary": "March"}
    ledger.ingest(fact(name, "The late fee is waived", subject=name, **waiver) for name in ("acme", "山田"))
    ledger.ingest([fact("rule", "The late fee is 2%", subject="acme-west")])
    assert [memory.id for memory in ledger.recall(question) if memory.kind == "exception"] == found


def test_a_disputed_memory_is_marked(ledger):
    tie = {"attribute": "monthly_budget", "time": "2026-01-01"}
    ledger.ingest([fact("a", "The budget is $1", **tie), fact("b", "The budget is $2", **tie)])
    one, two = ledger.recall("budget")
    assert one.review
    assert one.review == two.review


def test_transcripts_need_their_scope_and_a_reply_is_found_by_what_it_answers(ledger):
    ledger.ingest(
        [
            turn("1", "Sam", "Lovely weather today."),
            turn("2", "Sam", "How long is the refund window these days?"),
            turn("x", "Dana", "Forty-five days, as of Monday.", thread="elsewhere"),
            turn("3", "Dana", "Forty-five days, as of Monday."),
        ]
    )
    assert ledger.recall("refund window") == ledger.recall("refund window", subject="t1") == []
    found = ids(ledger.recall("refund window", scope="episode"))
    assert found[:2] == ["2", "3"]


def test_a_turn_is_found_by_its_speaker_and_its_date(ledger):
    ledger.ingest(
        [
            turn("sam", "Sam", "I adopted a puppy.", "a", time="2026-02-27"),
            turn("dana", "Dana", "I adopted a puppy.", "b", time="2026-02-20"),
        ]
    )
    assert ledger.recall("When did Dana adopt a pet?", scope="episode")[0].id == "dana"
    assert ledger.recall("When did Sam adopt a pet?", scope="episode")[0].id == "sam"
    assert ledger.recall("Who adopted a puppy on 20 February?", scope="episode")[0].id == "dana"


def test_answers_are_scored_best_first(ledger):
    ledger.ingest(LARKSPUR)
    scores = [memory.score for memory in ledger.recall("monthly budget and payment terms")]
    assert len(scores) > 1 and scores == sorted(scores, reverse=True) and 0 < scores[-1] < scores[0] <= 1
    assert {memory.score for memory in ledger.show()} == {None}


def test_filters_by_kind_metadata_and_several_subjects(ledger):
    ledger.ingest(
        fact(name, f"Desks at {name} cost $40", subject=name, kind=kind, metadata={"floor": floor, "by": "ann"})
        for name, kind, floor in (("ash", "fact", 1), ("birch", "rule", 2), ("cedar", "decision", 2))
    )

    def found(**filters):
        return sorted(ids(ledger.recall("what do desks cost?", **filters)))

    assert found(subject=["ash", "cedar"]) == ["ash", "cedar"]
    assert found(kind="rule") == ["birch"]
    assert found(kind=["fact", "Rule"]) == ["ash", "birch"]
    assert found(metadata={"floor": 2, "by": "ann"}) == ["birch", "cedar"]
    assert found(metadata={"floor": 2}, subject=["ash", "birch"]) == ["birch"]
    assert found(metadata={"floor": 3}) == []
    assert ids(ledger.granted(Grant(subjects=("ash",))).recall("desks", subject=["ash", "birch"])) == ["ash"]


def test_of_two_disputed_memories_the_later_leads_and_names_its_rival(ledger):
    ledger.ingest([fact("old", "The monthly budget is $9,000", attribute="budget", time="2025-01-01")])
    ledger.ingest([fact("new", "Twelve grand", attribute="budget", time="2025-01-01")])
    assert [(one.id, one.rivals) for one in ledger.recall("monthly budget")] == [("new", ["old"]), ("old", ["new"])]
    assert ids(ledger.recall("monthly budget", limit=1)) == ["new"]
    assert ids(ledger.context(client="larkspur").memories) == ["new", "old"]


def test_a_memory_whose_successor_is_in_quarantine_is_disputed_and_reveals_nothing(ledger):
    ledger.ingest([fact("old", "The late fee is $40", attribute="fee", valid_from="2025-01-01")])
    [held] = ledger.ingest(
        [fact("new", "Waived the late fee just this once", attribute="fee", valid_from="2025-02-01")]
    )
    [served] = ledger.recall("late fee")
    assert (held.status, served.id, bool(served.review), served.rivals) == ("quarantined", "old", True, [])
    ledger.settle(held.review, discard=True)
    assert ledger.recall("late fee")[0].review is None


def test_words_alone_when_no_model_loads(database, tmp_path, caplog):
    missing = str(tmp_path / "missing")
    with Ledger(database, settings=Settings(models={"embedder": missing})) as ledger:
        ledger.ingest(LARKSPUR)
        assert ids(ledger.recall("when are invoices paid?")) == ["terms"]
        assert ids(ledger.recall("payment")) == ["terms"]
    assert caplog.text.count("by words alone") == 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"question": "  "}, "question"),
        ({"question": None}, "question"),
        ({"question": "x" * 2001}, "2,000"),
        ({"limit": 0}, "limit"),
        ({"limit": "3"}, "limit"),
        ({"scope": "nowhere"}, "scope"),
        ({"thread": ""}, "thread"),
        ({"subject": []}, "subject"),
        ({"kind": "wish"}, "kind"),
        ({"metadata": "a=1"}, "metadata"),
    ],
)
def test_bad_arguments_are_named(tmp_path, arguments, cause):
    with Ledger(tmp_path / "l.db") as ledger, pytest.raises(StilltrueError, match=cause):
        ledger.recall(**{"question": "budget", **arguments})


def test_a_question_is_only_text(ledger):
    ledger.ingest(LARKSPUR)
    assert ledger.recall("budget\0 \ud800 %'\"; -- (*")[0].id == "budget"
