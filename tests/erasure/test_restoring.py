"""Repeating an erasure in a backup that was taken before it."""

import dataclasses
import shutil
from datetime import UTC, datetime

import pytest

from stilltrue import Grant, Ledger, StilltrueError
from stilltrue.consumers.pipeline.delivery import Delivery
from tests.erasure.traces import change, claim, distil, ids, on_disk, turn

ZANZIBAR = "Meets at the zanzibar room"


@pytest.fixture
def back_up(ledger, tmp_path_factory):
    """Copies the ledger as it is now. The copy has to verify afterwards."""
    copies = []

    def copy():
        folder = tmp_path_factory.mktemp("restored")
        ledger.export(folder.with_suffix(".jsonl"))
        copies.append(Ledger(folder / "ledger.db"))
        copies[-1].import_file(folder.with_suffix(".jsonl"))
        return copies[-1]

    yield copy
    for restored in copies:
        with restored:
            assert restored.verify().problems == []


def deliver(ledger, *origins):
    """Three records with no id, that differ in nothing but their fact and where they came from."""
    records = [claim(None, fact, attribute=None, many=True) for fact in (ZANZIBAR, "Likes tea", "Cycles in")]
    return ledger.parts.ingest.submit(list(map(Delivery, records, origins)))


def test_a_receipt_erases_again_in_a_restored_backup(tmp_path):
    live, backup = tmp_path / "live.db", tmp_path / "restored" / "ledger.db"
    with Ledger(live) as ledger:
        ledger.ingest(
            [claim("a", ZANZIBAR), claim("q", "Likes quokkas", subject="x"), claim("k", "Stays", subject="y")]
        )
    backup.parent.mkdir()
    shutil.copy(live, backup)
    with Ledger(live) as ledger:
        ledger.ingest([claim("newer", "Meets at noon", 2)])
        receipts = [ledger.erase(subject="noorquist"), dataclasses.asdict(ledger.erase(id="q"))]
    with Ledger(backup) as ledger:
        ledger.ingest([turn("redelivered", "Hello wombat", about={"client": "noorquist"})])
        assert [ledger.erase_again(receipt).ids for receipt in receipts] == [["a", "redelivered"], ["q"]]
        assert on_disk(ledger, "noorquist", "zanzibar", "quokka", "wombat") == []
        assert ledger.ingest([claim("newer", "Meets at noon", 2)])[0].status == "rejected"
        ledger.ingest([claim("since", "Is back", time=datetime.now(UTC))])
        assert (ledger.erase_again(receipts[0]).ids, ids(ledger.show())) == ([], ["k", "since"])
        assert ledger.verify().ok
    with Ledger(tmp_path / "other.db") as ledger:
        ledger.ingest([claim("q", "Another record of the same id")])
        for wrong in (receipts[1], dataclasses.replace(receipts[0], portable=None), {"ids": 3}):
            with pytest.raises(StilltrueError, match="receipt"):
                ledger.erase_again(wrong)


def test_what_compaction_made_since_the_restore_goes_with_its_sources(ledger, back_up):
    metrics = [claim(f"k{n}", f"CPA was ${n}", attribute="cpa", kind="metric", time=f"2025-01-0{n}") for n in (1, 2)]
    notes = [claim(f"n{n}", ZANZIBAR, attribute=None, kind="task", thread=f"t{n}", time=None) for n in (1, 2, 3)]
    ledger.ingest([*metrics, *notes])
    restored, receipt = back_up(), ledger.erase(subject="noorquist")
    done = restored.compact()
    assert (done.baselines > 0, done.promoted) == (True, 1)
    restored.erase_again(receipt)
    assert (restored.history(), on_disk(restored, "noorquist", "zanzibar")) == ([], [])


@pytest.mark.parametrize("caught_up", [True, False])
def test_a_message_with_no_id_is_known_again_and_its_neighbours_stay(ledger, back_up, caught_up):
    messages, restored = ("topic[0]@1", "topic[0]@2", "topic[0]@3"), back_up()
    receipt = ledger.erase(id=deliver(ledger, *messages)[0].id)
    if caught_up:
        deliver(restored, *messages)
    for _ in range(2):
        restored.erase_again(receipt)
    if not caught_up:
        deliver(restored, *messages)
    assert sorted(memory.fact for memory in restored.history()) == ["Cycles in", "Likes tea"]


def test_records_that_shared_a_line_with_the_erased_one_stay(ledger, back_up):
    first, *_ = deliver(ledger, *["notes.json:1"] * 3)
    restored, receipt = back_up(), ledger.erase(id=first.id)
    assert [restored.erase_again(receipt).ids for _ in range(2)] == [[first.id], []]
    assert len(restored.history()) == 2


def test_an_id_that_the_backup_never_held_is_turned_away(ledger, back_up):
    restored, records = back_up(), [claim("a", ZANZIBAR), change("promoted", "copy", "a")]
    ledger.ingest(records)
    restored.erase_again(ledger.erase(id="a"))
    later = change("corrected", "c", "a", fact="Meets in zanzibar", time=datetime.now(UTC))
    earlier = claim("s", "Meets upstairs", 2, type="superseded", target="a")
    results = restored.ingest([*records, later, earlier])
    assert [result.status for result in results] == ["rejected", "rejected", "rejected", "applied"]


def test_what_was_said_between_the_erasure_and_its_repeat_may_still_arrive(ledger, back_up):
    restored, receipt = back_up(), ledger.erase(subject="noorquist")
    since = claim("since", "Is back", time=datetime.now(UTC))
    restored.erase_again(receipt)
    assert [result.status for result in restored.ingest([claim("a", ZANZIBAR), since])] == ["rejected", "applied"]


@pytest.mark.parametrize("since_the_backup", [True, False])
def test_what_else_was_learnt_from_a_quoting_turn_stays(ledger, back_up, since_the_backup):
    def converse(target):
        target.ingest([turn("t", f"{ZANZIBAR}. Never works on Sundays.")])
        distil(target, claim("a", ZANZIBAR), "t")
        distil(target, claim("k", "Never works on Sundays", attribute="days"), "t")

    early = back_up()
    converse(ledger)
    restored, receipt = early if since_the_backup else back_up(), ledger.erase(id="a")
    if since_the_backup:
        converse(restored)
    assert restored.erase_again(receipt).ids == receipt.ids == ["a", "t"]
    assert ids(restored.show()) == ids(ledger.show()) == ["k"]


def test_a_copy_that_a_limited_key_left_stays(ledger, back_up):
    ledger.ingest([claim("a", ZANZIBAR), change("promoted", "copy", "a", scope="org", subject="acme")])
    restored, limited = back_up(), ledger.granted(Grant(scopes=("collaborator",)))
    restored.erase_again(limited.erase(subject="noorquist"))
    assert ids(restored.show()) == ids(ledger.show()) == ["copy"]


@pytest.mark.parametrize("what", [{"id": "a"}, {"subject": "noorquist"}])
def test_the_same_fact_said_after_the_erasure_is_served(ledger, back_up, what):
    ledger.ingest([claim("a", ZANZIBAR), claim("old", "Pays on time", scope="org", subject="acme")])
    restored, receipt = back_up(), ledger.erase(**what)
    now = datetime.now(UTC)
    later = [claim("d", ZANZIBAR, time=now), change("promoted", "p", "old", time=now, subject="noorquist")]
    for target in (ledger, restored):
        target.ingest(later)
        target.erase_again(receipt)
        assert ids(target.show()) == ["d", "old", "p"]


def test_an_erased_subjects_claims_close_nothing_that_was_said_later(ledger, back_up):
    ledger.ingest([claim("a", ZANZIBAR, 1), claim("b", "Meets upstairs", 5)])
    restored, receipt = back_up(), ledger.erase(subject="noorquist")
    restored.ingest([claim("d", "Meets at home", time=datetime.now(UTC), valid_from="2025-03-01")])
    restored.erase_again(receipt)
    assert ids(restored.show()) == ["d"]


def test_a_later_change_goes_if_its_target_was_erased_and_stays_if_that_is_unknown(ledger, back_up):
    ledger.ingest([claim("a", ZANZIBAR)])
    restored, receipt = back_up(), ledger.erase(subject="noorquist")
    now = datetime.now(UTC)
    reworded = change("corrected", "c", "a", fact=f"{ZANZIBAR} on Mondays", time=now)
    for target in (ledger, restored):
        target.ingest([reworded, claim("s", "Likes tea", type="superseded", target="absent", time=now)])
        target.erase_again(receipt)
        assert ids(target.show()) == ["s"]


@pytest.mark.parametrize("origin", ["notes.csv:2", "python"])
def test_a_record_with_no_id_that_the_backup_holds_and_that_comes_again_goes_twice(ledger, back_up, origin):
    [first] = deliver(ledger, origin)
    restored, receipt = back_up(), ledger.erase(id=first.id)
    deliver(restored, origin)
    assert (len(restored.erase_again(receipt).ids), restored.history()) == (2, [])


def test_a_change_that_was_rejected_takes_no_bystander_with_it(ledger, back_up):
    restored, elsewhere, now = back_up(), {"scope": "org", "subject": "acme"}, datetime.now
    earlier = [claim("a", ZANZIBAR), claim("k", ZANZIBAR, **elsewhere), change("promoted", "p", "a", **elsewhere)]
    ledger.ingest(earlier)
    receipt = ledger.erase(subject="noorquist")
    later = [
        change("corrected", "c", "p", fact="Meets upstairs", time=now(UTC)),
        claim("s", "Likes tea", type="promoted", target="c", time=now(UTC)),
        change("promoted", "v", "c", time=now(UTC), subject="birch"),
    ]
    restored.ingest([*earlier, *later])
    assert restored.erase_again(receipt).ids == ["a", "c", "p"]
    ledger.ingest(later)
    assert ids(restored.history()) == ids(ledger.history())


def test_a_baseline_that_has_later_readings_too_stays(ledger, back_up):
    ledger.ingest([claim("k1", "CPA was $10", attribute="cpa", kind="metric")])
    restored, receipt = back_up(), ledger.erase(subject="noorquist")
    terms = {"time": datetime.now(UTC), "valid_from": "2025-01-09"}
    restored.ingest([claim("k2", "CPA was $20", attribute="cpa", kind="metric", **terms)])
    restored.compact()
    assert restored.erase_again(receipt).ids == ["k1"]
    assert [item.reason for item in restored.reviews()] == ["source"]


def test_the_receipt_of_a_second_attempt_serves_for_the_first(ledger, back_up):
    restored, messages = back_up(), ("topic[0]@1", "topic[0]@2", "topic[0]@3")
    target = deliver(ledger, *messages)[0].id
    ledger.promote(target, id="copy", scope="org", subject="acme")
    first, second = ledger.erase(id=target), ledger.erase(id=target)
    assert (second.ids, second.earlier) == ([], first.ids)
    deliver(restored, *messages)
    restored.erase_again(second)
    assert on_disk(restored, "zanzibar") == []
