from datetime import UTC, datetime

import pytest

from stilltrue.consumers.pipeline.unit_of_work import UnitOfWork
from stilltrue.domain.errors import ForbiddenError, UnavailableError
from stilltrue.domain.events.upkeep import Consolidated
from stilltrue.domain.extraction import BuiltinExtractor
from stilltrue.domain.grants import Grant
from stilltrue.services.consolidation import excerpt
from tests.upkeep.given import REFUND, boundary, claim, events, facts, given, head, turn

NOTICE = "Their notice period is 60 days."
DECK = "I still need to finish the deck."


def meanwhile(monkeypatch, action):
    """Run `action` once, after the extractor has read the turns and before anything is stored."""
    extract, pending = BuiltinExtractor.extract, [action]

    def interrupted(*args, **options):
        extracts = extract(*args, **options)
        while pending:
            pending.pop()()
        return extracts

    monkeypatch.setattr(BuiltinExtractor, "extract", interrupted)


def test_a_closed_thread_leaves_a_dated_memory_once(ledger):
    said = datetime(2025, 12, 30, 9, tzinfo=UTC)
    given(ledger, turn("1", f"Morning! {REFUND}", time=said, agent="desk"), turn("2", DECK), boundary())

    report, position = ledger.consolidate(), head(ledger)

    [memory] = ledger.show(scope="client")
    assert (memory.subject, memory.fact, memory.derived_from) == ("larkspur", REFUND, ["1"])
    assert (memory.valid_from, memory.agent, memory.thread) == (said, "desk", "t1")
    assert memory.metadata == {"extractor": BuiltinExtractor().name, "quoted_from": ["1"]}
    assert (report.threads, report.turns, report.written) == (1, 2, 1)
    assert (ledger.consolidate().threads, head(ledger)) == (0, position)


def test_a_thread_with_no_boundary_is_not_due(local):
    given(local, turn("1", REFUND))
    assert local.consolidate().threads == 0


def test_turns_that_arrive_after_their_boundary_are_picked_up(ledger):
    given(ledger, boundary(time="2025-12-31"), boundary("task_completed", "t2", time="2025-12-31"))
    ledger.consolidate()
    given(ledger, turn("1", REFUND), turn("2", NOTICE, "t2", time="2025-12-30"))
    ledger.consolidate()
    assert facts(ledger, scope="client") == ["Larkspur's notice period is 60 days.", REFUND]


def test_a_thread_that_goes_on_waits_for_its_next_boundary(local):
    given(local, turn("1", REFUND), boundary("context_compacted"))
    local.consolidate()
    given(local, turn("2", NOTICE, about=None))
    assert local.consolidate().threads == 0
    given(local, boundary())
    assert local.consolidate().written == 1
    assert [len(memory.claims) for memory in local.show(subject="larkspur")] == [1, 1]


def test_open_work_becomes_a_note_that_a_later_turn_ends(ledger):
    given(ledger, turn("1", DECK), boundary("context_compacted"))
    ledger.consolidate()
    assert [m.fact for m in ledger.show() if m.kind == "task"] == ["Dana still needs to finish the deck."]
    ledger.context(thread="t1")
    given(ledger, *(turn(f"x{n}", "Ha!") for n in range(30)), boundary("context_compacted"))
    ledger.consolidate()
    given(ledger, turn("2", "The deck is done."), boundary("context_compacted"))
    assert ledger.consolidate().ended == 1
    assert [m for m in ledger.show() if m.kind == "task"] == []


@pytest.mark.parametrize(
    ("later", "left"),
    [("Sorry, make that 90 days.", ["Larkspur's notice period is 90 days."]), ("Actually, scratch that.", [])],
)
def test_a_later_turn_revises_what_was_already_distilled(local, later, left):
    given(local, turn("1", NOTICE), boundary("context_compacted"))
    local.consolidate()
    given(local, turn("2", later), boundary())
    local.consolidate()
    assert facts(local, scope="client") == left


def test_a_new_value_later_in_the_thread_is_a_change_and_no_correction(local):
    given(local, turn("1", NOTICE, time="2025-12-20"), boundary("context_compacted", time="2025-12-20"))
    local.consolidate()
    given(local, turn("2", NOTICE.replace("60", "90"), time="2025-12-28"), boundary())
    local.consolidate()
    assert [memory.state for memory in local.history(scope="client")] == ["superseded", "current"]
    assert facts(local, scope="client", valid_at="2025-12-23") == ["Larkspur's notice period is 60 days."]


@pytest.mark.parametrize("what", [{"id": "1"}, {"subject": "Dana"}])
def test_what_was_lifted_from_a_turn_is_erased_with_it_even_after_its_purge(local, what):
    given(local, turn("1", f"Morning! {REFUND} {NOTICE}", time="2025-01-01"), boundary(time="2025-01-02"))
    assert local.compact().purged == 1
    local.erase(**what)
    assert [(m.fact, bool(m.review)) for m in local.show()] == [("Larkspur's notice period is 60 days.", True)]


def test_a_long_thread_is_read_in_parts(local, monkeypatch):
    monkeypatch.setattr(excerpt, "UNREAD_AT_ONCE", 25)
    chatter = [turn(f"x{n}", "Ha!", about=None) for n in range(60)]
    given(local, turn("1", "Hello."), *chatter, turn("2", NOTICE, about=None), boundary())
    report = local.consolidate()
    assert (report.threads, report.turns, len(events(local, "consolidated"))) == (1, 62, 3)
    assert facts(local, subject="larkspur") == ["Larkspur's notice period is 60 days."]


def test_corrected_and_erased_turns_are_not_distilled(ledger):
    given(ledger, turn("1", REFUND), turn("2", NOTICE), turn("3", "Their monthly budget is $9,000."), boundary())
    given(ledger, {"type": "corrected", "target": "1"})
    given(ledger, {"type": "corrected", "id": "3b", "target": "3", "fact": "Their monthly budget is $8,000."})
    ledger.erase(id="2")
    ledger.consolidate()
    [memory] = ledger.show(scope="client")
    assert (memory.fact, memory.derived_from) == ("Larkspur's monthly budget is $8,000.", ["3b"])


def test_correcting_tool_output_does_not_make_it_a_persons_word(local):
    given(local, turn("1", "Hm.", role="tool"), {"type": "corrected", "target": "1", "fact": REFUND}, boundary())
    assert local.consolidate().written == 0


@pytest.mark.parametrize("what", [{"id": "1"}, {"subject": "Dana"}, {"subject": "larkspur"}, {"subject": "t1"}])
def test_an_erasure_during_the_reading_lets_nothing_back_in(local, disk, monkeypatch, what):
    given(local, turn("1", REFUND), boundary())
    meanwhile(monkeypatch, lambda: local.erase(**what))
    assert local.consolidate().problems == []
    assert local.history() == []
    assert b"refund window" not in disk()


def test_a_subject_erased_under_another_spelling_is_not_written_to(local):
    given(local, turn("1", "Quillon's refund window is now 45 days.", about=None), boundary())
    local.erase(subject="Quillon")
    local.consolidate()
    assert local.history(scope="client") == []


def test_two_runners_write_once(opened, database, monkeypatch):
    one, other = opened(database), opened(database)
    given(one, turn("1", REFUND), boundary())
    meanwhile(monkeypatch, other.consolidate)
    assert one.consolidate().threads == 0
    assert len(events(one, "consolidated")) == len(one.show(scope="client")) == 1


def test_a_crash_before_the_commit_leaves_the_thread_due(ledger, monkeypatch):
    given(ledger, turn("1", REFUND), boundary())
    append = UnitOfWork.append

    def crash(uow, event_type, *args, **fields):
        if event_type is Consolidated:
            raise KeyboardInterrupt
        return append(uow, event_type, *args, **fields)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(UnitOfWork, "append", crash)
        ledger.consolidate()
    assert facts(ledger, scope="client") == []
    ledger.consolidate()
    assert facts(ledger, scope="client") == [REFUND]


@pytest.mark.parametrize(
    ("error", "problem"), [(UnavailableError("it is down"), "it is down"), (KeyError(REFUND), "an unexpected KeyError")]
)
def test_a_stuck_thread_holds_up_no_other_and_is_not_purged(local, clock, monkeypatch, error, problem):
    given(local, turn("1", REFUND), boundary(), turn("2", NOTICE, "t2"), boundary(thread="t2"))
    extract = BuiltinExtractor.extract

    def failing(extractor, thread, *args, **options):
        if thread == "t1":
            raise error
        return extract(extractor, thread, *args, **options)

    with monkeypatch.context() as patch:
        patch.setattr(BuiltinExtractor, "extract", failing)
        report = local.consolidate()
        assert (report.threads, report.still_due, report.problems) == (1, 1, [problem])
        clock.advance(days=20)
        assert len(local.compact().problems) == 1
        assert [memory.id for memory in local.history(scope="episode")] == ["1"]
    local.compact()
    assert REFUND in facts(local)
    assert local.history(scope="episode") == []


def test_a_confined_publishers_turns_write_only_where_its_key_reaches(local):
    desk = local.granted(Grant(subjects=("t1", "larkspur")))
    said = [REFUND, "Company policy: we never take cash.", "Could you always send me PDFs?"]
    given(desk, *(turn(str(n), text) for n, text in enumerate(said)), boundary())
    local.consolidate()
    assert [memory.subject for memory in local.show() if memory.scope != "episode"] == ["larkspur"]
    with pytest.raises(ForbiddenError):
        desk.consolidate()


def test_what_is_distilled_is_screened_and_resolved(local):
    given(local, claim("old", "Larkspur's notice period is 30 days.", subject="larkspur", time="2025-01-01"))
    private = "My home address is 14 Alder Lane, Leeds."
    given(local, turn("1", NOTICE), turn("2", private), turn("3", "Their password is Tq7vLm2-heron"), boundary())
    assert local.consolidate().quarantined == 1
    [memory] = [memory for memory in local.show() if memory.scope != "episode"]
    assert memory.supersedes == "old"


def test_a_served_fact_said_again_is_no_new_claim(local):
    given(local, claim("m", "Larkspur's notice period is 60 days.", subject="larkspur"))
    local.context(client="larkspur", thread="t1")
    given(local, turn("1", NOTICE), boundary())
    assert local.consolidate().written == 0


def test_tenants_with_one_thread_name_stay_apart(local):
    given(local, turn("1", REFUND, tenant="a"), turn("1", NOTICE, tenant="b"), boundary(tenant="a"))
    local.consolidate()
    assert (facts(local, tenant="a", scope="client"), facts(local, tenant="b", scope="client")) == ([REFUND], [])
