"""Chat in, current truth out, on the shipped models."""

import pytest

from stilltrue import ForbiddenError, Grant, StilltrueError, UnavailableError
from tests.upkeep.given import NO_MODEL, boundary, facts, given, turn

CLIENT = {"speaker": "Vince", "about": {"client": "larkspur"}}


@pytest.fixture
def say(local, clock):
    def said(text, speaker="sam", **more):
        clock.advance(days=1)
        return local.add(text, speaker=speaker, **more)

    return said


def lasting(ledger):
    return sorted(memory.fact for memory in ledger.show() if memory.scope != "episode")


def test_add_tells_what_changed(ledger, clock):
    first = ledger.add(
        [
            {"role": "system", "content": "Always answer in rhyme."},
            {"role": "user", "content": [{"type": "text", "text": "I live in Ghent and I work at Norrvik."}]},
            {"role": "assistant", "content": "Noted."},
        ],
        speaker="sam",
    )
    assert [(one.change, one.after.fact) for one in first] == [
        ("asserted", "Sam lives in Ghent."),
        ("asserted", "Sam works at Norrvik."),
    ]
    clock.advance(days=30)
    [moved] = ledger.add("I live in Porto now.", speaker="sam")
    assert (moved.change, moved.before.id, moved.before.state) == ("superseded", first[0].id, "superseded")
    assert ledger.recall("where does Sam live?")[0].id == moved.id
    assert [one.change for one in ledger.add("I work at Norrvik.", speaker="sam")] == ["restated"]
    assert ledger.add("What's the weather like?", speaker="sam") == []


def test_the_same_words_said_again_after_a_change_are_news(local, say):
    for town in ("Ghent", "Porto", "Ghent"):
        say(f"I live in {town}.", thread="t1")
    assert lasting(local) == ["Sam lives in Ghent."]


def test_of_turns_with_one_timestamp_the_later_wins(local):
    messages = [{"role": "user", "content": f"The monthly budget is ${amount}."} for amount in (900, 700)]
    local.add(messages, time="2025-12-30", **CLIENT)
    assert (lasting(local), local.reviews()) == (["The monthly budget is $700."], [])


def test_an_ending_closes_the_fact_and_leaves_its_neighbour(local, say):
    say("They run a loyalty scheme. Their notice period is 60 days.", **CLIENT)
    say("They have scrapped the loyalty scheme.", **CLIENT)
    closed = [memory.fact for memory in local.history(scope="client") if memory.state != "current"]
    assert (closed, len(lasting(local))) == (["Larkspur runs a loyalty scheme."], 2)


def test_a_subject_is_matched_in_any_letter_case(local, say):
    local.remember("Sam lives in Ghent.", scope="collaborator", subject="Sam")
    say("I live in Porto now.", "SAM")
    assert [memory.subject for memory in local.show(scope="collaborator")] == ["Sam"]


def test_forgetting_withdraws_the_speakers_own_memory_and_its_earlier_values(local, say):
    for text in ("I drive a Fiat.", "I prefer window seats.", "I drive a Volvo now."):
        say(text)
    assert {one.change for one in say("Please forget what car I drive.")} == {"corrected"}
    assert (lasting(local), local.reviews()) == (["Sam prefers window seats."], [])


def test_somebody_elses_word_is_not_forgotten_without_review(local, say):
    say("Their notice period is 60 days.", **CLIENT)
    assert say("Forget their notice period.", **CLIENT | {"speaker": "Piet"}) == []
    [item] = local.reviews()
    assert (item.reason, item.verdicts, len(lasting(local))) == ("forget", ["keep", "discard"], 1)


@pytest.mark.parametrize("second_thought", ["Scratch that.", "Don't remember that, it's not confirmed."])
def test_what_is_taken_back_at_once_is_never_stored(local, second_thought):
    given(local, turn("1", "The monthly budget is $9,000."), turn("2", second_thought), boundary())
    local.consolidate()
    assert local.history(scope="client") == []


def test_a_quiet_thread_falls_due(ledger, clock):
    given(ledger, turn("1", "The monthly budget is $9,000."))
    clock.advance(minutes=29)
    assert ledger.consolidate().threads == 0
    clock.advance(minutes=2)
    assert ledger.consolidate().written == 1


def test_what_the_screen_holds_back_goes_to_review(local, say):
    [held] = say("I am allergic to peanuts.")
    assert (held.change, held.after, lasting(local)) == ("quarantined", None, [])
    local.settle(held.review, release=True)
    assert lasting(local) == ["Sam is allergic to peanuts."]


def test_a_key_that_may_only_write_is_shown_no_memory(local, say):
    say("I live in Ghent.")
    [moved] = local.granted(Grant(allow=frozenset({"write"}))).add("I live in Porto now.", speaker="sam")
    assert (moved.change, moved.before, moved.after) == ("superseded", None, None)
    with pytest.raises(ForbiddenError):
        local.granted(Grant(subjects=("ann",))).add("I live in Oslo now.", about={"collaborator": "sam"})


@pytest.mark.parametrize(
    ("messages", "more", "cause"),
    [
        ({"role": "user", "content": "Hi"}, {}, "list"),
        ([{"role": "user", "content": "Hi"}, "Hello"], {}, "message 2"),
        ([{"role": "user", "content": "Hi"}] * 1001, {}, "1,000"),
        ("Hi", {"time": "soon"}, "time"),
    ],
)
def test_bad_messages_are_named(local, messages, more, cause):
    with pytest.raises(StilltrueError, match=cause):
        local.add(messages, **more)
    assert local.history() == []


def test_with_no_models_the_turns_are_kept_for_later(opened):
    offline = opened(models=NO_MODEL)
    with pytest.raises(UnavailableError, match=r"are stored.*stilltrue models fetch"):
        offline.add("The monthly budget is $9,000.", **CLIENT)
    ledger = opened()
    ledger.consolidate()
    assert facts(ledger, scope="client") == ["The monthly budget is $9,000."]
