"""What goes with one memory, and what stays."""

import pytest

from stilltrue import NotFoundError, StilltrueError
from stilltrue.domain.claims import Ruling
from stilltrue.domain.timeline.commands import Rule
from stilltrue.services.erasure import purge
from tests.erasure.traces import change, claim, distil, ids, on_disk, turn

ZANZIBAR = "Meets at the zanzibar room"
ORG = {"scope": "org", "subject": "acme"}


def rule(ledger, id, outcome, target):
    with ledger.parts.writer.unit_of_work() as uow:
        uow.decide("default", Rule(id, Ruling(outcome=outcome, target=target, by="test")))


def test_nothing_revives_and_nothing_comes_back(ledger):
    records = [claim("a", "Meets in the attic"), claim("b", ZANZIBAR, 2)]
    ledger.ingest(records)
    receipt = ledger.erase(id="b")
    assert (receipt.ids, receipt.complete) == (["b"], True)
    late = ledger.ingest([*records, change("corrected", "c", "b", fact="Meets at the wombat room")])
    assert [result.status for result in late] == ["duplicate", "rejected", "rejected"]
    assert (ledger.show(), ids(ledger.history())) == ([], ["a"])
    assert on_disk(ledger, "zanzibar", "wombat", "attic") == ["attic"]


@pytest.mark.parametrize("named", ["a", "again", "split", "paraphrase"])
def test_any_id_takes_every_restatement(ledger, named):
    ledger.ingest(
        [
            claim("a", ZANZIBAR),
            claim("again", "meets at the  ZANZIBAR room.", 2, source="quokka notes"),
            claim("split", ZANZIBAR, 4),
            claim("paraphrase", "Likes the spice island suite", 6, attribute="venue"),
        ]
    )
    rule(ledger, "paraphrase", "restate", "a")
    ledger.ingest([claim("x", "Meets in the attic", 3), claim("y", "Meets in the cellar", 5)])
    assert ids(ledger.history()) == ["a", "paraphrase", "split", "x", "y"]
    assert ledger.erase(id=named).ids == ["a", "again", "paraphrase", "split"]
    assert ids(ledger.history()) == ["x", "y"]
    assert on_disk(ledger, "zanzibar", "quokka", "spice island") == []


def test_the_same_words_about_something_else_stay(ledger):
    ledger.ingest(
        [
            claim("a", ZANZIBAR),
            claim("refiled", ZANZIBAR, attribute="venue"),
            claim("other", ZANZIBAR, subject="keeper"),
            claim("a", ZANZIBAR, tenant="elsewhere"),
            claim("nda", "Yes", attribute="nda_signed"),
            claim("renews", "Yes", attribute="renews"),
        ]
    )
    assert (ledger.erase(id="a").ids, ledger.erase(id="nda").ids) == (["a", "refiled"], ["nda"])
    assert (ids(ledger.show()), ids(ledger.show(tenant="elsewhere"))) == (["other", "renews"], ["a"])


@pytest.mark.parametrize("named", ["a", "promoted", "moved"])
def test_copies_go_from_either_end_and_other_wording_is_flagged(ledger, named):
    ledger.ingest(
        [
            claim("a", ZANZIBAR),
            change("promoted", "promoted", "a", 2, **ORG),
            change("promoted", "reworded", "a", 2, **ORG, attribute="booking", fact="Book rooms early"),
            change("corrected", "moved", "promoted", 3, subject="globex"),
        ]
    )
    receipt = ledger.erase(id=named)
    assert (receipt.ids, receipt.flagged) == (["a", "moved", "promoted"], ["reworded"])
    assert [(item.reason, item.memories) for item in ledger.reviews()] == [("source", ["reworded"])]
    assert on_disk(ledger, "zanzibar") == []


def test_a_correction_stands_without_quoting_the_mistake(ledger):
    ledger.ingest(
        [claim("a", ZANZIBAR), change("corrected", "c", "a", fact="Meets at noon", reason=f"'{ZANZIBAR}' no")]
    )
    receipt = ledger.erase(id="a", reason=f"{ZANZIBAR.lower()} is private")
    assert (receipt.ids, receipt.trimmed) == (["a"], ["c"])
    assert [memory.fact for memory in ledger.show()] == ["Meets at noon"]
    assert on_disk(ledger, "zanzibar", "is private") == ["is private"]


def test_a_reason_loses_even_a_short_fact(ledger):
    fix = change("corrected", "b", "a", fact="Lisbon", reason="Not Zanzibar after all")
    ledger.ingest([claim("a", "Zanzibar"), fix])
    assert ledger.erase(id="a").trimmed == ["b"]
    assert (ids(ledger.show()), on_disk(ledger, "zanzibar")) == (["b"], [])


def test_erasing_a_correction_does_not_bring_the_mistake_back(ledger):
    ledger.ingest([claim("a", "Meets in the attic"), change("corrected", "c", "a", fact=ZANZIBAR)])
    assert ledger.erase(id="c").ids == ["c"]
    assert (ledger.show(), ids(ledger.history()), on_disk(ledger, "zanzibar")) == ([], ["a"], [])


def test_an_earlier_version_of_a_record_that_stays_goes(ledger):
    ledger.ingest([claim("a", ZANZIBAR), change("corrected", "dated", "a", 6, valid_from="2024-01-01")])
    ledger.ingest([change("corrected", "between", "a", 3, fact="Meets at noon")])
    assert ledger.erase(id="a").ids == ["a"]
    assert [(memory.id, memory.fact) for memory in ledger.show()] == [("dated", "Meets at noon")]
    assert on_disk(ledger, "zanzibar") == []


def test_changes_that_target_it_go_along_their_chains(ledger):
    results = ledger.ingest(
        [
            claim("a", ZANZIBAR),
            change("expired", "end", "a", 2, reason="quokka moved"),
            change("corrected", "withdrawn", "a", 3, reason="wombat erred"),
            change("corrected", "restored", "withdrawn", 4, kind="rule"),
            change("superseded", "held", "a", 5, fact="Is in hospital for chemotherapy"),
            change("expired", "waiting", "held", 6, reason="numbat recovered"),
        ]
    )
    assert [result.status for result in results[-2:]] == ["quarantined", "waiting"]
    assert len(ledger.erase(id="a").ids) == 6
    assert on_disk(ledger, "zanzibar", "quokka", "wombat", "chemo", "numbat") == []
    assert (ledger.reviews(), ledger.status().waiting) == ([], 0)


def test_turns_that_quote_it_go_and_what_else_they_taught_is_flagged(ledger):
    ledger.ingest(
        [
            turn("source", f"Hello. {ZANZIBAR}. Invoices go out monthly."),
            turn("spoken", f"As I said: {ZANZIBAR}!", thread="t2", speaker="noorquist"),
            turn("about", f"{ZANZIBAR}?", thread="t3", about={"collaborator": "noorquist"}),
            turn("unrelated", "Lunch is at the usual place", speaker="noorquist"),
        ]
    )
    distil(ledger, claim("a", ZANZIBAR), "source")
    distil(ledger, claim("sibling", "Invoices go out monthly", attribute="billing"), "source")
    receipt = ledger.erase(id="a")
    assert (receipt.ids, receipt.flagged) == (["a", "about", "source", "spoken"], ["sibling"])
    assert on_disk(ledger, "zanzibar", "usual place") == ["usual place"]


def test_a_turn_takes_what_was_lifted_from_it_and_no_one_elses_words(ledger):
    said = f"{ZANZIBAR}. Is on chemotherapy since May."
    ledger.ingest([turn("t", said, speaker="dana"), turn("ok", "ok"), turn("ok again", "ok")])
    distil(ledger, claim("lifted", ZANZIBAR), "t")
    distil(ledger, claim("reworded", "Prefers one room", attribute="habit"), "t")
    assert distil(ledger, claim("held", "Is on chemotherapy since May", attribute="h"), "t").status == "quarantined"
    assert (ledger.erase(id="t").ids, ledger.erase(id="ok").ids) == (["held", "lifted", "t"], ["ok"])
    assert on_disk(ledger, "zanzibar", "chemo") == []


def test_a_purged_source_still_takes_its_copy(ledger):
    ledger.ingest([claim("a", ZANZIBAR, kind="draft"), change("promoted", "p", "a", 1, **ORG)])
    with ledger.parts.writer.unit_of_work() as uow:
        assert purge(uow, "default", ["a", "absent"]) == ["a"]
    assert (ledger.reviews(), ids(ledger.show())) == ([], ["p"])
    assert ledger.erase(id="a").ids == ["a", "p"]
    assert on_disk(ledger, "zanzibar") == []


def test_a_longer_fact_that_stays_is_named(ledger):
    ledger.ingest(
        [claim("a", "Budget is 500"), claim("b", "Budget is 500 for ads", 2), claim("c", "Budget is 5000", 3)]
    )
    assert ledger.erase(id="a").mentions == ["b"]


def test_erasing_one_side_closes_a_tie(ledger):
    ledger.ingest([claim("a", ZANZIBAR), claim("b", "Meets at noon")])
    ledger.erase(id="a")
    assert (ledger.reviews(), [(memory.id, memory.review) for memory in ledger.show()]) == ([], [("b", None)])


def test_a_preview_changes_nothing_and_hides_quarantined_text(ledger):
    ledger.ingest([claim("a", ZANZIBAR), change("superseded", "held", "a", fact="Is in hospital for chemotherapy")])
    position = ledger.status().position
    found = [(one.id, one.why, one.fact) for one in ledger.erasure_preview(id="a").records]
    assert (found, ledger.status().position) == ([("a", "named", ZANZIBAR), ("held", "change", None)], position)


def test_an_unknown_id_is_an_error_and_an_erased_one_is_not(ledger):
    ledger.ingest([claim("a", ZANZIBAR)])
    with pytest.raises(NotFoundError):
        ledger.erase(id="a", tenant="other")
    assert (ledger.erase(id="a").ids, ledger.erase(id="a").ids) == (["a"], [])


@pytest.mark.parametrize(
    "asked",
    [
        {},
        {"subject": " "},
        {"id": ""},
        {"id": "a", "subject": "noorquist"},
        {"id": "a", "scope": "collaborator"},
        {"subject": "noorquist", "scope": "colleague"},
        {"subject": "noorquist", "tenant": ""},
        {"id": "a", "reason": "\0"},
        {"id": "a", "reason": "x" * 3000},
    ],
)
def test_an_unclear_request_erases_nothing(ledger, asked):
    ledger.ingest([claim("a", ZANZIBAR)])
    with pytest.raises(StilltrueError):
        ledger.erase(**asked)
    assert ids(ledger.show()) == ["a"]
