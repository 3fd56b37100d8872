"""Reverting records, and taking back verdicts."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from stilltrue import ForbiddenError, Grant, Ledger, NotFoundError, StilltrueError
from tests.ledger.saying import change, claim, shown, statuses
from tests.ledger.stories import dated, stories
from tests.ledger.test_any_order import TENANTS, whole
from tests.review.items import doubt

BASIC = claim("basic", "Plan is Basic", "2025-01-01", agent="sales")
TIE = [BASIC, claim("free", "Plan is Free", "2025-01-01")]


def history(ledger, **asked):
    return {memory.id: whole(memory) for memory in ledger.history(**asked)}


@settings(max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.data(), stories(tangled=True))
def test_a_revert_leaves_the_history_of_a_ledger_that_never_got_the_records(ledger, clock, data, records):
    tenant, other = next(TENANTS), next(TENANTS)
    results = ledger.ingest(dated(record) | {"tenant": tenant} for record in records)
    stored = [record for record, result in zip(records, results, strict=True) if result.status != "rejected"]
    undone = data.draw(st.lists(st.sampled_from([record["id"] for record in stored]), min_size=1, unique=True))
    then, before = clock.advance(seconds=1), ledger.history(tenant=tenant)
    clock.advance(seconds=1)
    ledger.parts.writer.unload()
    done = ledger.revert(undone, tenant=tenant)
    kept = [dated(record) | {"tenant": other} for record in stored if record["id"] not in undone]
    if "rejected" not in statuses(ledger, *kept):
        assert history(ledger, tenant=tenant) == history(ledger, tenant=other)
    assert ledger.history(tenant=tenant, known_at=then) == before
    ledger.revert(done.id, tenant=tenant)
    assert history(ledger, tenant=tenant) == {memory.id: whole(memory) for memory in before}


def test_rebuild_and_import_agree_after_a_revert_and_a_reopening(ledger, tmp_path):
    ledger.ingest([*TIE, claim("gold", "Plan is Gold", "2025-03-01")])
    ledger.revert("gold", by="dana", reason="a test record")
    [item] = ledger.reviews()
    ledger.settle(item.id, keep="free")
    ledger.reopen(item.id)
    ledger.export(tmp_path / "all.jsonl")
    assert ledger.verify().ok
    with Ledger(tmp_path / "copy.db") as copy:
        copy.import_file(tmp_path / "all.jsonl")
        assert (copy.history(), copy.reviews()) == (ledger.history(), ledger.reviews())


def test_an_agent_is_reverted_within_a_period_and_the_preview_changes_nothing(ledger):
    rogue = [
        claim("early", "Ships by rail", "2025-01-15", attribute="ship"),
        claim("wrong", "Plan is Free", "2025-02-01"),
        change("corrected", "link", "early", "2025-02-02", evidence="https://example.com/spam"),
    ]
    ledger.ingest([BASIC, *(record | {"agent": "rogue"} for record in rogue)])
    position = ledger.status().position
    preview = ledger.revert(agent="rogue", since="2025-02-01", dry_run=True)
    assert (preview.id, preview.records, ledger.status().position) == (None, ["wrong", "link"], position)
    done = ledger.revert(agent="rogue", since="2025-02-01", by="dana", reason="a bad release")
    states = {one.id: tuple(m and m.state for m in (one.before, one.after)) for one in done.memories}
    assert states == {one.id: tuple(m and m.state for m in (one.before, one.after)) for one in preview.memories}
    assert (states["basic"], states["wrong"]) == (("superseded", "current"), ("current", None))
    assert (shown(ledger), ledger.get("early").evidence) == (["basic", "early"], None)
    [event] = [event for event in ledger.events() if event.name == "undone"]
    assert event.content == {"by": "dana", "reason": "a bad release"}
    assert statuses(ledger, rogue[1] | {"agent": "rogue"}) == ["duplicate"]


def test_the_period_can_go_by_recorded_time(ledger, clock):
    ledger.ingest([BASIC])
    since = clock.advance(days=1)
    ledger.ingest([claim("backdated", "Plan is Free", "2025-02-01", agent="sales")])
    assert ledger.revert(agent="sales", since=since).records == []
    assert ledger.revert(agent="sales", since=since, clock="recorded").records == ["backdated"]


def test_a_reverted_turn_takes_what_was_distilled_from_it(ledger):
    ledger.add("I live in Ghent.", speaker="sam")
    [learnt] = ledger.add("I moved to Porto.", speaker="sam")
    ledger.revert(learnt.after.derived_from)
    assert [memory.fact for memory in ledger.show(scope="collaborator")] == ["Sam lives in Ghent."]
    [forgotten] = ledger.add("Please forget where I live.", speaker="sam", thread="t9")
    assert ledger.show(scope="collaborator") == []
    ledger.revert([turn.id for turn in ledger.show(subject="t9")])
    assert shown(ledger, scope="collaborator") == [forgotten.id]


def test_a_fact_that_was_matched_with_a_reverted_one_is_matched_again(ledger):
    place = {"scope": "client", "subject": "fennel"}
    ledger.remember("The monthly budget is $6,000", id="old", attribute="cap", **place)
    ledger.remember("The monthly budget is now $7,000", id="wrong", attribute="budget", **place)
    ledger.remember("The monthly budget is now $7,000", id="last", **place)
    assert shown(ledger) == ["old", "wrong"]
    ledger.revert("wrong")
    assert shown(ledger) == ["last"]


def test_what_is_reverted_from_quarantine_stays_hidden(ledger):
    assert statuses(ledger, claim("ill", "Ravi has cancer", "2025-01-01")) == ["quarantined"]
    ledger.revert("ill")
    assert ledger.reviews() == []
    assert "cancer" not in str([event.content for event in ledger.events()])


def test_what_cannot_be_reverted_is_refused(ledger):
    ledger.ingest(TIE)
    ledger.erase(id="free")
    for ids, options, cause in [
        (["basic", "free"], {}, "was erased"),
        (["basic", "nobody"], {}, "no record"),
        ([], {"agent": "Sales"}, "letter case"),
        ([], {}, "either ids"),
        (["basic"], {"since": "2025-01-01"}, "either ids"),
    ]:
        with pytest.raises(StilltrueError, match=cause):
            ledger.revert(ids, **options)
    for grant in (Grant(allow=frozenset({"write"})), Grant(subjects=("fennel",))):
        with pytest.raises(ForbiddenError):
            ledger.granted(grant).revert("basic")
    assert shown(ledger) == ["basic"]


@pytest.mark.parametrize("verdict", [{"keep": "basic"}, {"keep": "free"}, {"keep_both": True}, {"same": True}])
@pytest.mark.parametrize("reason", ["tie", "doubt"])
def test_a_reopened_item_is_as_it_was(ledger, clock, reason, verdict):
    if reason == "tie":
        ledger.ingest(TIE)
    else:
        ledger.ingest([BASIC, claim("free", "Plan is Free", "2025-02-01", attribute="tier")])
        doubt(ledger, "free", "basic")
    [item], before = ledger.reviews(), history(ledger)
    ledger.settle(item.id, by="dana", reason="on the call", **verdict)
    [settled] = ledger.settled()
    assert (settled.id, settled.reason, settled.by, settled.why) == (item.id, reason, "dana", "on the call")
    then, meanwhile = clock.advance(seconds=1), ledger.history()
    clock.advance(seconds=1)
    assert ledger.reopen(item.id).memories == item.memories
    assert (history(ledger), ledger.settled(), ledger.history(known_at=then)) == (before, [], meanwhile)
    ledger.settle(item.id, keep="free")
    assert (shown(ledger), ledger.reviews()) == (["free"], [])


def test_a_release_is_taken_back_and_a_discard_is_not(ledger):
    [held] = ledger.ingest([claim("ill", "Ravi has cancer", "2025-01-01")])
    ledger.settle(held.review, release=True, boundary="this year")
    assert ledger.reopen(held.review).reason == "quarantine"
    assert shown(ledger) == []
    with pytest.raises(NotFoundError):
        ledger.reopen(held.review)
    ledger.settle(held.review, discard=True)
    with pytest.raises(StilltrueError, match="erasure"):
        ledger.reopen(held.review)


def test_reopening_a_synonym_parts_the_later_records_too(ledger):
    ledger.ingest([BASIC | {"fact": "40", "attribute": "monthly_budget"}])
    ledger.ingest([claim("other", "90", "2025-02-01", attribute="budget_per_month")])
    ledger.compact()
    [item] = ledger.reviews()
    ledger.settle(item.id, same=True)
    ledger.ingest([claim("later", "95", "2025-03-01", attribute="budget_per_month")])
    assert shown(ledger) == ["later"]
    ledger.reopen(item.id)
    assert {m.id: m.attribute for m in ledger.show()} == {"basic": "monthly_budget", "later": "budget_per_month"}


def test_after_keep_both_a_repeat_closes_nothing_and_a_new_value_closes_both(ledger):
    ledger.ingest(TIE)
    ledger.settle(ledger.reviews()[0].id, keep_both=True)
    for number, fact in enumerate(["Plan is Basic", "Plan is Free", "Plan is Basic"], 2):
        ledger.parts.writer.unload()
        ledger.ingest([claim(f"again{number}", fact, f"2025-0{number}-01")])
        assert shown(ledger) == ["basic", "free"]
    ledger.ingest([claim("gold", "Plan is Gold", "2025-06-01")])
    assert (shown(ledger), ledger.reviews()) == (["gold"], [])


def test_a_verdict_on_an_item_that_has_moved_is_refused(ledger):
    ledger.ingest(TIE)
    [item] = ledger.reviews()
    ledger.ingest([claim("again", "Plan is Free", "2025-02-01")])
    with pytest.raises(StilltrueError, match=r"by event \d+ \(\w+ again\)"):
        ledger.settle(item.id, keep="basic", expected_position=item.position)
    ledger.settle(item.id, keep="free", expected_position=ledger.review(item.id).position)


RULE = claim("rule", "The setup fee is $500", "2025-01-01")
ONCE = claim("once", "The setup fee is $0, just this once", "2025-02-01")


def test_a_released_exception_does_not_come_back_as_a_doubt(ledger):
    _, held = ledger.ingest(record | {"attribute": None} for record in (RULE, ONCE))
    ledger.settle(held.review, release=True, boundary="the February order")
    assert (ledger.reviews(), ledger.status().unresolved) == ([], 0)


def test_a_one_off_does_not_close_a_rule_that_arrived_after_it(ledger):
    held, _ = (ledger.ingest([record])[0] for record in (ONCE, RULE))
    with pytest.raises(StilltrueError, match="would replace rule"):
        ledger.settle(held.review, release=True)
    assert shown(ledger) == ["rule"]


def test_a_one_off_does_not_close_the_standing_rule_unseen(ledger):
    _, held = ledger.ingest([RULE, ONCE])
    item = ledger.review(held.review)
    assert (item.replaces, [side.fact for side in item.context]) == ("rule", ["The setup fee is $500"])
    with pytest.raises(StilltrueError, match="would replace rule"):
        ledger.settle(item.id, release=True)
    ledger.settle(item.id, release=True, boundary="the February order")
    ledger.compact()
    assert (shown(ledger, valid_at="2025-02-02"), ledger.reviews()) == (["once", "rule"], [])
    ledger.reopen(item.id)
    ledger.settle(item.id, release=True, replace=True)
    assert shown(ledger) == ["once"]


@pytest.mark.parametrize("reason", ["tie", "doubt"])
def test_reverting_the_side_that_was_kept_brings_back_the_other(ledger, reason):
    if reason == "tie":
        ledger.ingest(TIE)
    else:
        ledger.ingest([BASIC, claim("free", "Plan is Free", "2025-02-01", attribute="tier")])
        doubt(ledger, "free", "basic")
    ledger.settle(ledger.reviews()[0].id, keep="free")
    done = ledger.revert("free")
    assert (shown(ledger), ledger.reviews(), ledger.settled()) == (["basic"], [], [])
    ledger.revert(done.id)
    assert [set(item.memories) for item in ledger.reviews()] == [{"basic", "free"}]


def test_a_verdict_stands_while_another_record_states_what_it_kept(ledger):
    ledger.ingest(TIE)
    ledger.settle(ledger.reviews()[0].id, keep="free")
    ledger.ingest([claim("again", "Plan is Free", "2025-02-01")])
    ledger.revert("free")
    assert (shown(ledger), len(ledger.settled())) == (["again"], 1)


def test_a_revert_names_the_changes_that_lose_their_target(ledger):
    ledger.ingest([BASIC, change("superseded", "gold", "basic", "2025-02-01", fact="Plan is Gold")])
    ledger.ingest([change("expired", "end", "gold", "2025-03-01")])
    assert ledger.revert("basic", dry_run=True).waiting == ["end", "gold"]


def test_an_agents_ending_is_in_its_diff_and_its_revert_in_the_lineage(ledger):
    ledger.ingest([BASIC, change("expired", "end", "basic", "2025-03-01", agent="rogue")])
    assert [one.change for one in ledger.diff("2025-02-01", agent="rogue")] == ["ended"]
    assert list(ledger.diff("2025-02-01", agent="bystander")) == []
    ledger.revert("end", by="dana", reason="too soon")
    last = ledger.why("basic").steps[-1]
    assert (last.event, last.id, last.agent, last.reason) == ("reverted", "end", "dana", "too soon")


def test_a_position_that_never_was_guards_nothing_and_is_refused(ledger):
    ledger.ingest(TIE)
    assert ledger.expire("basic", expected_position=999).status == "rejected"
    with pytest.raises(StilltrueError, match="beyond the end"):
        ledger.settle(ledger.reviews()[0].id, keep="free", expected_position=999)
