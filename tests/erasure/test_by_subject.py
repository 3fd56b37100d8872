"""What goes with a subject, and what a limited key can reach."""

from datetime import UTC, datetime
from itertools import permutations

import pytest

from stilltrue import ForbiddenError, Grant, Ledger, NotFoundError
from stilltrue.services.erasure import purge
from tests.erasure.traces import change, claim, distil, ids, on_disk, turn

ZANZIBAR = "Meets at the zanzibar room"


def test_every_kind_of_record_goes_on_both_databases(database):
    with Ledger(database) as ledger:
        records = [
            claim("a", ZANZIBAR),
            claim("held", "Is in hospital for chemotherapy", attribute="health"),
            change("corrected", "waiting", "absent", subject="noorquist", fact="Likes quokkas"),
            change("expired", "end", "a", reason="wombat"),
            turn("spoken", "I cycle in", speaker="noorquist"),
            turn("about", "They are late", about={"collaborator": "noorquist"}),
            turn("thread", "Hello there", thread="noorquist"),
            {"type": "thread_closed", "id": "closed", "thread": "noorquist", "time": "2025-02-01"},
        ]
        ledger.ingest([*records, claim("k", "Meets at noon", subject="keeper"), turn("other", "Good morning")])
        ledger.ingest([claim("bad", "No date", valid_from="soon"), change("expired", "after bad", "bad")])
        receipt = ledger.erase(subject="noorquist", reason="Noorquist asked", by="dpo")
        assert receipt.ids == sorted([*(record["id"] for record in records), "after bad"])
        assert (ids(ledger.history()), list(ledger.rejects()), ledger.reviews()) == (["k", "other"], [], [])
        assert {result.status for result in ledger.ingest(records)} == {"rejected"}
        logged = str([event.as_dict() for event in ledger.events()])
        assert "noorquist" not in (logged + str(receipt)).lower()
        assert "[erased] asked" in logged
        assert any("PostgreSQL" in line for line in receipt.beyond_reach) == database.startswith("postgres")
        assert ledger.verify().ok


@pytest.mark.parametrize(
    ("name", "written"),
    [("dana-whitfield", "Dana Whitfield"), ("Émilie", "ÉMILIE"), ("田中", "田中"), ('o"neil_100%', 'o"neil_100%')],
)
def test_the_name_leaves_reasons_and_file_names(ledger, name, written):
    ledger.ingest([claim("a", ZANZIBAR, subject=name), claim("b", "Likes tea", subject=name, attribute="drink")])
    ledger.ingest([{"fact": "no subject"}], origin=f"{written}_notes.jsonl")
    ledger.erase(id="b", reason=f"asked by\n{written}")
    assert ledger.erase(subject=name, reason=f"{written}'s request").ids == ["a"]
    assert on_disk(ledger, name, written, written[-4:]) == []


def test_a_scope_and_a_tenant_bound_it(ledger):
    ledger.ingest(
        [
            claim("person", ZANZIBAR),
            claim("firm", "Pays on time", scope="client"),
            claim("longer", "Meets at noon", subject="noorquist-2", scope="client"),
            claim("firm", "Pays on time", scope="client", tenant="elsewhere"),
            turn("spoken", "I cycle in", speaker="noorquist"),
            turn("about", "They pay", about={"client": "noorquist"}),
        ]
    )
    assert ledger.erase(subject="noorquist", scope="client").ids == ["about", "firm"]
    late = [claim("1", "x", scope="client"), claim("2", "x", 2), claim("3", "x", 2, scope="client", tenant="elsewhere")]
    assert [result.status for result in ledger.ingest(late)] == ["rejected", "applied", "applied"]


def test_a_subject_with_nothing_yet_is_barred_until_it_speaks_again(ledger):
    assert ledger.erase(subject="noorquist").ids == []
    assert ledger.ingest([claim("a", ZANZIBAR)])[0].status == "rejected"
    assert on_disk(ledger, "noorquist", "zanzibar") == []
    assert ledger.ingest([claim("b", "Meets at noon", time=datetime.now(UTC))])[0].status == "applied"


def test_a_subject_that_returns_begins_afresh(ledger):
    ledger.ingest([claim("a", "Meets at one", 3), claim("b", "Meets at two", 6), claim("c", ZANZIBAR, 9)])
    ledger.erase(id="b")
    ledger.erase(subject="noorquist")
    ledger.ingest([claim("d", "Meets at noon", time=datetime.now(UTC), valid_from="2025-01-01")])
    assert [(memory.id, memory.valid_until) for memory in ledger.show()] == [("d", None)]
    ledger.correct("d", "Meets at ten", id="e")
    assert [(memory.id, memory.valid_until) for memory in ledger.show()] == [("e", None)]
    assert ledger.verify().ok


@pytest.mark.parametrize("together", [True, False], ids=["one batch", "one by one"])
@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_a_change_to_a_record_that_is_turned_away_is_not_kept_in_any_order(ledger, order, together):
    ledger.erase(subject="noorquist")
    records = [
        claim("a", ZANZIBAR),
        change("corrected", "b", "a", 2, fact="Meets at the quokka room"),
        change("corrected", "c", "b", 3, fact="Meets at the wombat room"),
    ]
    records = [records[number] for number in order]
    for batch in [records] if together else [[record] for record in records]:
        ledger.ingest([*batch, change("expired", "unrelated", "absent")])
    assert [event.as_dict() for event in ledger.events() if "room" in str(event.as_dict())] == []
    assert {result.status for result in ledger.ingest(records)} == {"rejected"}
    assert ledger.ingest([claim("absent", "Meets at noon", subject="keeper")])[0].status == "applied"
    assert ledger.get("absent").state == "expired"
    ledger.compact()
    assert on_disk(ledger, "noorquist", "zanzibar", "quokka", "wombat") == []


def test_what_moved_away_keeps_nothing_of_the_subject(ledger):
    details = {"source": "chat with Noorquist", "evidence": "https://example.com/quokka", "metadata": {"pet": "wombat"}}
    ledger.ingest(
        [claim("a", ZANZIBAR, **details), claim("b", "Likes numbat tea", attribute="drink")], origin="noorquist.csv"
    )
    moved = [
        change("corrected", "moved", "a", 2, subject="marta", fact="Meets at noon", reason="marta, not noorquist"),
        change("corrected", "again", "moved", 3, kind="rule"),
        change("corrected", "verbatim", "b", subject="marta"),
    ]
    ledger.ingest(moved)
    receipt = ledger.erase(subject="noorquist")
    assert (receipt.ids, receipt.trimmed, receipt.mentions) == (["a", "b", "verbatim"], ["again", "moved"], [])
    assert [(memory.id, memory.subject, memory.fact) for memory in ledger.show()] == [
        ("again", "marta", "Meets at noon")
    ]
    assert ledger.correct("again", "Meets at one").status == "applied"
    assert on_disk(ledger, "noorquist", "zanzibar", "quokka", "wombat", "numbat") == []


def test_what_was_learnt_from_its_turns_loses_the_name(ledger):
    ledger.ingest([turn("t", "We could stretch to nine thousand", speaker="noorquist")])
    distil(ledger, claim("m", "Budget is $9,000", scope="client", subject="larkspur", source="t1, noorquist"), "t")
    assert ledger.erase(subject="noorquist").flagged == ["m"]
    [memory] = ledger.show()
    assert (memory.source, bool(memory.review), on_disk(ledger, "noorquist")) == ("t1, [erased]", True, [])


@pytest.mark.parametrize("month", [2, 4, 6], ids=["first", "between", "last"])
def test_what_others_said_in_its_words_stays(ledger, month):
    budget, place = "The budget is $6,000", {"scope": "client", "subject": "larkspur"}
    ledger.ingest([claim("old", "None yet", **place), claim("a", budget, 3, **place), claim("b", budget, 5, **place)])
    ledger.ingest([turn("t", budget, speaker="noorquist")])
    distil(ledger, claim("copy", budget, month, source="noorquist", **place), "t")
    assert ledger.erase(subject="noorquist").ids == ["copy", "t"]
    ledger.ingest([claim("c", budget, 8, **place)])
    [memory] = ledger.show()
    assert (memory.claims, memory.valid_from.month, memory.valid_until) == (["a", "b", "c"], 3, None)
    assert ledger.get("old").valid_until.month == min(month, 3)
    assert (on_disk(ledger, "noorquist"), ledger.verify().ok) == ([], True)


def test_the_source_of_its_copy_stays_and_so_does_its_namesake_in_another_scope(ledger):
    ledger.ingest([claim("rule", "Always use plain words", scope="org", subject="acme")])
    ledger.promote("rule", id="copy", scope="client", subject="noorquist")
    ledger.ingest([claim("namesake", "Always use plain words")])
    assert ledger.erase(subject="noorquist", scope="client").ids == ["copy"]
    assert sorted(ids(ledger.show())) == ["namesake", "rule"]


def test_other_subjects_that_mention_it_are_named_and_kept(ledger):
    ledger.ingest([claim("m", "Noorquist approves spend", subject="acme"), claim("n", "Noorquists", subject="x")])
    assert (ledger.erase(subject="noorquist").mentions, ids(ledger.show())) == (["m"], ["m", "n"])


def test_its_purged_records_count_as_erased(ledger):
    said = turn("t", "I cycle in", speaker="noorquist")
    ledger.ingest([said, turn("other", "Good morning")])
    distil(ledger, claim("m", "Needs a bike rack", subject="office"), "t")
    with ledger.parts.writer.unit_of_work() as uow:
        purge(uow, "default", ["t", "other"])
    assert ledger.ingest([said])[0].status == "duplicate"
    assert ledger.erase(subject="noorquist").ids == ["t"]
    assert ledger.ingest([said])[0].status == "rejected"
    assert [item.memories for item in ledger.reviews()] == [["m"]]


def test_settlements_about_it_lose_their_words(ledger):
    ledger.ingest([claim("a", ZANZIBAR), claim("b", "Meets at noon")])
    ledger.settle(ledger.reviews()[0].id, keep="b", reason="quokka said so")
    ledger.erase(subject="noorquist")
    assert on_disk(ledger, "quokka", "noorquist") == []


def test_a_limited_key_reaches_and_learns_nothing_outside(ledger):
    ledger.ingest(
        [
            claim("a", ZANZIBAR),
            change("expired", "end", "a"),
            change("promoted", "copy", "a", 2, scope="org", subject="acme"),
            claim("firm", "Pays on time", scope="client"),
            claim("m", "Noorquist approves spend", subject="acme"),
            turn("spoken", "I cycle in", speaker="noorquist"),
        ]
    )
    key = ledger.granted(Grant(allow=frozenset({"erase"}), scopes=("collaborator",), subjects=("noorquist",)))
    for outside in ({"subject": "acme"}, {"subject": "noorquist", "scope": "client"}):
        with pytest.raises(ForbiddenError):
            key.erase(**outside)
    with pytest.raises(NotFoundError) as hidden:
        key.erase(id="copy")
    with pytest.raises(NotFoundError) as absent:
        key.erase(id="absent")
    assert str(hidden.value) == str(absent.value)
    assert [(one.id, one.fact) for one in key.erasure_preview(id="a").records] == [("a", None), ("end", None)]
    receipt = key.erase(subject="noorquist")
    assert (receipt.ids, receipt.flagged, receipt.mentions) == (["a", "end"], [], [])
    assert ids(ledger.history()) == ["copy", "firm", "m", "spoken"]
    assert ledger.ingest([claim("late", "Pays late", 2, scope="client")])[0].status == "applied"


def test_a_turn_that_was_turned_away_stays_out_when_it_is_resent_with_a_later_time(ledger):
    ledger.erase(subject="noorquist")
    said = [turn("t", ZANZIBAR, speaker="noorquist", time=time) for time in ("2025-01-01", datetime.now(UTC))]
    statuses = [ledger.ingest([one])[0].status for one in (*said, said[1] | {"id": "new"})]
    assert statuses == ["rejected", "rejected", "applied"]


def test_erasing_needs_its_action_and_its_tenant(ledger):
    for grant in (Grant(allow=frozenset({"read", "write", "review", "audit"})), Grant(tenant="other")):
        for call in (ledger.granted(grant).erase, ledger.granted(grant).erasure_preview):
            with pytest.raises(ForbiddenError):
                call(subject="noorquist", tenant="default")
