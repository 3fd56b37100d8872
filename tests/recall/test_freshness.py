"""The index in the process never answers from the past, and the stored vectors never outlive their content."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from stilltrue.domain.events.removal import Erased
from stilltrue.projections.records import records
from stilltrue.projections.search import mirror, vectors
from stilltrue.projections.search import search as searching
from stilltrue.projections.search.ranking.document import Document
from tests.recall.given import LARKSPUR, SPEND, fact, filler, ids


def budgets(ledger):
    return ids(ledger.recall("budget", attribute="monthly_budget"))


def positions_of(ledger, id):
    with ledger.parts.database.reading() as connection:
        return connection.scalars(select(records.c.position).where(records.c.id == id)).all()


def remove(ledger, id):
    with ledger.parts.writer.unit_of_work() as uow:
        uow.remove(Erased, "default", ids=(id,), positions=positions_of(ledger, id))


def embedded(ledger):
    with ledger.parts.database.reading() as connection:
        return set(connection.scalars(select(vectors.vectors.c.position))) if vectors.exists(connection) else set()


@pytest.mark.parametrize("max_events", [2, 500])
def test_another_process_s_writes_show_at_once(ledger, other, monkeypatch, max_events):
    monkeypatch.setattr(mirror, "MAX_EVENTS", max_events)
    assert budgets(ledger) == []
    other.ingest(LARKSPUR)
    assert budgets(ledger) == ["budget"]
    other.supersede("budget", "The monthly budget is $12,000", id="raised")
    assert budgets(ledger) == ["raised"]
    other.correct("raised")
    assert budgets(ledger) == ["budget"]
    remove(other, "budget")
    assert budgets(ledger) == []
    assert not any(each.corpus.ids for each in ledger.parts.search._mirrors.values())


def test_time_alone_begins_and_ends_memories(ledger, clock):
    ledger.ingest([fact("sale", "The sale is on", valid_from="2026-03-05", valid_until="2026-03-10")])
    seen = []
    for days in (0, 5, 5, -4):
        clock.advance(days=days)
        seen.append(ids(ledger.recall("sale")))
    assert seen == [[], ["sale"], [], ["sale"]]


def test_what_was_rolled_back_is_not_remembered(ledger):
    ledger.ingest(LARKSPUR[1:])
    with ledger.parts.writer.dry_run():
        ledger.ingest([fact("undone", "The mascot is a heron")])
        assert ids(ledger.recall("mascot")) == ["undone"]
    ledger.ingest(LARKSPUR[:1])
    assert ledger.recall("mascot") == []
    assert ledger.recall(SPEND)[0].id == "budget"


def test_a_warm_index_finds_exactly_what_holds(ledger, other, clock):
    chance = random.Random(5)
    for step in range(60):
        day, target = f"2026-03-{chance.randint(1, 20):02}", f"r{chance.randint(0, step + 2)}"
        text = f"The quota is {chance.randint(1, 3)}"
        record = chance.choice(
            [
                *[fact(f"r{step}", text, chance.choice("ab"), valid_from=day)] * 3,
                {"id": f"r{step}", "type": "corrected", "target": target, "fact": chance.choice([text, None])},
                {"id": f"r{step}", "type": "expired", "target": target, "valid_until": day},
                {"id": f"r{step}", "type": "superseded", "target": target, "fact": text, "valid_from": day},
            ]
        )
        other.ingest([record])
        clock.advance(hours=8)
        clocks = chance.choice([{}, {}, {"valid_at": day}, {"known_at": day}])
        assert sorted(ids(ledger.recall("quota", limit=100, **clocks))) == sorted(ids(ledger.show(**clocks)))


def test_threads_may_write_and_recall_together(ledger):
    def write_then_find(n):
        ledger.ingest([fact(f"m{n}", f"Locker {n} is blue")])
        return ids(ledger.recall(f"locker {n}", limit=1))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(write_then_find, range(20))) == [[f"m{n}"] for n in range(20)]


def test_vectors_are_stored_for_the_next_process(ledger, other, monkeypatch):
    ledger.ingest(LARKSPUR + filler(40))
    assert embedded(ledger) == set()
    first = ledger.recall(SPEND)
    assert len(embedded(ledger)) == 44
    monkeypatch.delattr(Document, "vector")
    assert other.recall(SPEND) == first


def test_pending_vectors_are_made_ahead(ledger):
    ledger.ingest([*LARKSPUR, dict(LARKSPUR[0], tenant="x")])
    ledger.expire("terms")
    assert [ledger.embed_pending(tenant="x"), ledger.embed_pending(limit=2), ledger.embed_pending()] == [1, 2, 1]
    assert ledger.embed_pending() == 0


def test_a_removed_record_loses_its_vector_and_gets_no_other(ledger):
    ledger.ingest(LARKSPUR)
    remove(ledger, "terms")
    ledger.embed_pending()
    [position] = positions_of(ledger, "budget")
    assert position in embedded(ledger)
    remove(ledger, "budget")
    assert vectors.save(ledger.parts.database, "made before the erasure", {position: b"late"})
    assert len(embedded(ledger)) == 2


def test_a_held_lock_does_not_hold_up_recall(ledger, other):
    ledger.ingest(LARKSPUR + filler(40))
    with other.parts.writer.unit_of_work():
        assert ledger.recall(SPEND)[0].id == "budget"
    assert embedded(ledger) == set()
    assert ledger.remember("Still writable", scope="org", subject="us", attribute="a").status == "applied"


def test_a_large_index_is_right_at_once_and_reads_the_tenant_once(ledger, monkeypatch):
    monkeypatch.setattr("stilltrue.projections.search.ranking.cosines.EXACT_ROWS", 30)
    monkeypatch.setattr("stilltrue.projections.search.ranking.cosines.SHORTLIST", 10)
    ledger.ingest([*LARKSPUR, fact("policy", "Die Straße policy is strict")])
    before = ledger.recall("which states do we advertise in?")[0]
    ledger.ingest(filler(200))
    assert ledger.recall("policies")[0].id == ledger.recall("STRASSE")[0].id == "policy"
    assert ledger.recall("where is pallet 17?", valid_at="2026-02-01")[0].id == "larkspur-17"
    monkeypatch.setattr(mirror.Mirror, "_read_dates", None)
    after = ledger.recall("which states do we advertise in?")[0]
    assert (after.id, after.score) == ("region", pytest.approx(before.score, abs=0.02))


def test_compaction_makes_every_vector_and_says_so(ledger):
    ledger.ingest(filler(1100))
    assert (ledger.compact().embedded, ledger.compact().embedded, ledger.embed_pending()) == (1100, 0, 0)


def test_the_indexes_of_a_process_are_bounded(ledger, monkeypatch):
    monkeypatch.setattr(searching, "KEPT_ROWS", 10)
    for subject in "abcd":
        ledger.ingest(filler(4, subject))
        assert len(ledger.recall("pallet", subject=subject)) == 4
    assert len(ledger.parts.search._mirrors) == 2


def test_a_rebuild_in_another_process_is_noticed(ledger, other):
    ledger.ingest(LARKSPUR)
    with ledger.parts.database.writing() as connection:
        connection.execute(records.update().where(records.c.id == "budget").values(attribute="damaged"))
    assert budgets(ledger) == []
    other.rebuild()
    assert budgets(ledger) == ["budget"]


def test_an_erased_subject_leaves_no_vector_and_no_trace_in_what_was_served(ledger, other):
    ledger.ingest(LARKSPUR + filler(40))
    assert ledger.recall(SPEND, thread="larkspur-review")
    other.erase(subject="larkspur", reason="asked")
    assert embedded(ledger) == set()
    assert ledger.recall(SPEND) == []
    assert "larkspur-review" not in repr(list(ledger.events()))
