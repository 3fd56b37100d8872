from stilltrue.domain.timeline import evolution
from tests.ledger.saying import change, claim, shown, span, statuses


def test_the_mistake_is_still_there_as_known_before(ledger, clock):
    ledger.ingest([claim("a", "Budget is 500", "2025-01-01"), claim("b", "Budget is 1,500", "2025-04-01")])
    before = clock.advance(hours=1)
    clock.advance(hours=1)
    ledger.correct("b", "Budget is 5,000", id="c", source="invoice")
    [then] = ledger.show(known_at=before)
    assert (then.id, then.state, then.corrected_by) == ("b", "current", None)
    assert [(m.id, m.state, m.corrects) for m in ledger.history()] == [
        ("a", "superseded", None),
        ("b", "corrected", None),
        ("c", "current", "b"),
    ]
    assert (ledger.get("c").sources, span(ledger.get("c"))) == (["invoice"], ("2025-04-01", None))


def test_known_at_reveals_no_later_end_source_or_flag(ledger, clock):
    ledger.ingest([claim("a", "Basic", "2025-01-01", source="call")])
    before, answer = clock.advance(hours=1), ledger.history()
    clock.advance(hours=1)
    ledger.ingest(
        [claim("r", "Basic", "2025-02-01"), claim("t", "Gold", "2025-01-01"), claim("n", "Max", "2025-03-01")]
    )
    assert ledger.history(known_at=before) == answer != ledger.history()[:1]


def test_it_takes_the_restatements_said_before_it_and_no_later_ones(local):
    local.ingest([claim(id, "Basic", f"2025-0{n}-01") for n, id in ((1, "a"), (2, "b"), (6, "later"))])
    local.ingest([change("corrected", "c", "b", "2025-03-01", fact="Gold")])
    assert [(m.id, m.claims, span(m)) for m in local.history() if m.state != "corrected"] == [
        ("c", ["c"], ("2025-01-01", "2025-06-01")),
        ("later", ["later"], ("2025-06-01", None)),
    ]


def test_corrections_add_up_in_order_of_time(local):
    local.ingest([claim("a", "Basic", "2025-01-01")])
    local.ingest([change("corrected", "second", "a", "2025-03-01", subject="sol")])
    local.ingest([change("corrected", "first", "a", "2025-02-01", fact="Gold")])
    assert [(m.id, m.subject, m.fact) for m in local.show()] == [("second", "sol", "Gold")]


def test_withdrawing_a_successor_reopens_what_it_linked_to(local):
    local.ingest([claim("a", "Old", "2025-01-01"), claim("b", "New", "2025-02-01", attribute="x", supersedes="a")])
    local.correct("b", reason="another client's")
    assert shown(local) == ["a"]


def test_a_replacement_keeps_the_expiry_of_what_it_replaces(local):
    local.ingest([claim("a", "Basic", "2025-01-01"), change("expired", "x", "a", "2025-02-01")])
    local.correct("a", "Gold", id="c")
    assert span(local.get("c")) == ("2025-01-01", "2025-02-01")


def test_all_that_was_derived_from_a_corrected_source_is_flagged(ledger):
    ledger.ingest([claim("a", "Billed in euros", "2025-01-01")])
    ledger.ingest(
        [
            change("promoted", "p", "a", "2025-01-02", subject="x"),
            change("promoted", "q", "p", "2025-01-03", subject="y"),
        ]
    )
    ledger.correct("a")
    assert [(m.id, bool(m.review)) for m in ledger.show()] == [("p", True), ("q", True)]


def test_a_change_waits_for_its_target_across_restarts(ledger):
    assert statuses(ledger, change("corrected", "c", "a", "2025-02-01", fact="Gold")) == ["waiting"]
    assert (shown(ledger), ledger.status().waiting) == ([], 1)
    ledger.parts.writer.unload()
    ledger.ingest([claim("a", "Basic", "2025-01-01")])
    assert (shown(ledger), ledger.status().waiting) == (["c"], 0)


def test_a_complete_supersession_applies_at_once_and_inherits_later(ledger):
    whole = change("superseded", "b", "a", "2025-02-01", scope="client", subject="fennel", fact="Gold")
    assert statuses(ledger, whole) == ["applied"]
    ledger.ingest([claim("a", "Basic", "2025-01-01", kind="decision")])
    assert [(m.id, m.attribute, m.kind, m.supersedes) for m in ledger.show()] == [("b", "plan", "decision", "a")]


def test_a_promotion_is_quarantined_when_its_target_turns_out_to_be_an_exception(local):
    local.ingest([change("promoted", "p", "e", "2025-02-01", scope="org", subject="acme", fact="10% off")])
    local.ingest([claim("e", "10% off", "2025-01-01", kind="exception", boundary="January")])
    assert (shown(local, valid_at="2025-02-02"), local.status().quarantined) == (["e"], 1)


def test_only_a_memory_can_be_a_target(local):
    local.ingest([claim("a", "Basic", "2025-01-01"), change("expired", "x", "a", "2025-02-01")])
    assert local.correct("x").reason == "its target is a record of type expired, not a memory"


def test_a_turn_is_screened_in_full_when_it_is_made_to_last(local):
    local.ingest([{"type": "message", "id": "t", "thread": "t1", "text": "Dana was diagnosed with diabetes"}])
    place = {"scope": "collaborator", "subject": "dana"}
    results = [local.promote("t", **place), local.correct("t", kind="fact", **place)]
    assert [result.status for result in results] == ["quarantined"] * 2
    assert shown(local) == ["t"]
    local.settle(results[1].review, release=True)
    assert shown(local) == [results[1].id]


def test_a_trace_id_does_not_turn_a_withdrawal_into_a_replacement(local):
    local.ingest([claim("a", "Basic", "2025-01-01"), claim("b", "Red", "2025-01-01", attribute="logo", seats=3)])
    local.correct("a", trace_id="77")
    local.correct("b", "Green", trace_id="78")
    assert [(m.fact, m.metadata) for m in local.show()] == [("Green", {"seats": 3, "trace_id": "78"})]


def test_a_thread_is_replaced_like_any_other_field(local):
    local.ingest([claim("a", "Basic", "2025-01-01", thread="t1")])
    local.correct("a", thread="t2")
    assert [(m.fact, m.thread) for m in local.show()] == [("Basic", "t2")]


def test_a_correction_repairs_or_withdraws_what_is_in_quarantine_and_is_screened_afresh(ledger):
    ill = claim("h", "Dana was diagnosed with diabetes", "2025-01-01", attribute="health")
    ledger.ingest([claim("e", "10% off", "2025-01-01", kind="exception"), ill])
    assert ledger.expire("e").reason == "its target is in quarantine"
    assert ledger.correct("e", boundary="January only", id="x").status == "applied"
    assert ledger.correct("h", attribute="notes", id="y").status == "quarantined"
    ledger.correct("h")
    assert [(m.id, m.boundary) for m in ledger.history()] == [("x", "January only")]
    assert [item.memories for item in ledger.reviews()] == [["y"]]
    ledger.erase(id="h")
    assert (ledger.reviews(), ledger.verify().ok) == ([], True)


def test_a_correction_erased_while_it_waits_has_no_effect(local):
    local.correct("a", "Gold", id="x")
    local.erase(id="x")
    local.ingest([claim("a", "Basic", "2025-01-01")])
    assert shown(local) == ["a"]


def test_erasure_turns_away_a_resent_record_with_no_id_and_a_move_into_an_erased_subject(ledger):
    nameless = claim(None, "Zanzibar", "2025-02-01")
    ledger.erase(id=ledger.ingest([nameless, claim("k", "Basic", "2025-01-01", subject="keeper")])[0].id)
    ledger.erase(subject="noorquist", scope="client")
    move = change("promoted", "p", "k", "2025-02-01", subject="noorquist")
    assert statuses(ledger, nameless, move, nameless | {"time": "2025-03-01"}) == ["rejected", "rejected", "applied"]


def test_a_change_to_a_record_that_erasure_turned_away_is_not_kept_waiting(ledger):
    ledger.erase(subject="fennel")
    late, fix = claim("late", "Quokka", "2025-01-01"), change("corrected", "c", "late", "2025-02-01", fact="Wombat")
    assert statuses(ledger, late, fix) == ["rejected", "rejected"]
    assert [ledger.correct(target, "Wombat").status for target in ("late", "c", "other")] == [
        *["rejected"] * 2,
        "waiting",
    ]


def test_a_further_correction_does_not_redo_the_earlier_ones(local, monkeypatch):
    local.ingest([claim("c0", "Plan 0", "2025-01-01")])
    local.ingest(change("corrected", f"c{n}", f"c{n - 1}", f"2025-02-{n:02}", fact=f"Plan {n}") for n in range(1, 20))
    aimed, aim = [], evolution.aim
    monkeypatch.setattr(evolution, "aim", lambda terms, one, target: aimed.append(one.id) or aim(terms, one, target))
    local.correct("c19", "Plan 20", id="c20")
    assert shown(local) == ["c20"]
    assert set(aimed) <= {"c18", "c19", "c20"}
