import pytest

from stilltrue import Grant, NotFoundError
from stilltrue.api.proving import verify_proof
from tests.replay.ledgers import run, sql
from tests.upkeep.given import boundary, claim, compact, given, turn

DISCOUNT = claim("a", "Discount is 40% on renewals", attribute="discount")


def tie(ledger):
    given(ledger, claim("gold", "Plan is Gold", attribute="plan", time="2025-01-01"))
    given(ledger, claim("tin", "Plan is Tin", attribute="plan", time="2025-01-01"))
    return ledger.reviews()[0].id


def test_exposure_follows_restatements_and_copies_and_outlives_the_memory(ledger):
    given(ledger, DISCOUNT, DISCOUNT | {"id": "again"}, claim("o", "Write plainly", subject="orla", attribute="tone"))
    ledger.promote("again", id="p", subject="wren")
    ledger.promote("p", id="pp", subject="ash")
    for number, client in enumerate(("birch", "ash", "orla")):
        ledger.context(client=client, thread=f"t{number}", agent="ads", task="Quote a renewal")
    seen = [("t0", "a", "itself", "ads"), ("t1", "pp", "derived", "ads")]
    assert [(e.thread, e.memory, e.relation, e.agent) for e in ledger.exposure("again")] == seen
    assert ledger.exposure("a")[0].question == ledger.served("t0")[0].question == "Quote a renewal"
    assert len(ledger.erase(id="a").servings) == 2
    assert [(e.thread, e.memory, e.relation, e.agent) for e in ledger.exposure("a")] == seen
    assert [ledger.served(thread)[0].question for thread in ("t0", "t2")] == [None, "Quote a renewal"]
    with pytest.raises(NotFoundError):
        ledger.exposure("absent")


def test_a_question_is_erasable_and_holds_no_secret(local, disk):
    given(local, DISCOUNT)
    local.recall("is noorquist's password hunter2hunter2 right?", thread="t1")
    assert (b"hunter2" in disk(), b"noorquist" in disk()) == (False, True)
    assert (len(local.erase(subject="noorquist").servings), b"noorquist" in disk()) == (1, False)


def test_why_and_a_proof_tell_of_the_dispute(ledger, clock):
    item = tie(ledger)
    then = clock.advance(days=1)
    clock.advance(days=1)
    ledger.settle(item, keep="gold", by="priya", reason="the contract says so")
    lineage = ledger.why("gold")
    [dispute] = lineage.disputes
    assert (dispute.reason, dispute.rivals) == ("tie", ["tin"])
    assert [(v.verdict, v.kept, v.by) for v in dispute.verdicts if v.by] == [("keep", "gold", "priya")]
    assert ("rival", "Plan is Tin") in [(one.relation, one.memory.fact) for one in lineage.related]
    assert ledger.why("gold", known_at=then).disputes[0].verdicts == []
    proven = verify_proof(ledger.prove("gold"), key=ledger.checkpoint().public_key).events
    assert {"flagged", "settled"} <= {event.name for event in proven}
    assert all(text in str([event.content for event in proven]) for text in ("Plan is Tin", "priya"))


def test_the_views_show_servings_and_settlements(ledger):
    item = tie(ledger)
    ledger.context(client="birch", thread="t1", agent="ads", task="Renew")
    ledger.context(client="nobody", thread="t2")
    ledger.settle(item, keep="gold", by="priya")
    ledger.reopen(item)
    assert sql(ledger, "SELECT thread, agent, question, memory FROM servings WHERE disputed ORDER BY memory") == [
        ("t1", "ads", "Renew", "gold"),
        ("t1", "ads", "Renew", "tin"),
    ]
    assert sql(ledger, "SELECT thread FROM servings WHERE memory IS NULL") == [("t2",)]
    assert sql(ledger, "SELECT verdict, settled_by FROM settlements WHERE reopened AND memory = kept") == [
        ("keep", "priya")
    ]


def test_a_purge_changes_no_past_figure_and_the_speaker_is_still_named(local, clock):
    given(local, turn("t", "Our refund window is 45 days."), boundary())
    given(local, claim("d", "Opens with a joke", kind="draft", attribute="intro"))
    local.consolidate()
    local.context(client="birch", thread="t9")
    local.correct("d")
    clock.advance(days=20)
    before = local.quality()
    assert compact(local).purged == 2
    after = local.quality()
    assert (after.stale_served, after.corrected) == (before.stale_served, before.corrected)
    assert (after.stale_served.count, [m.speaker for m in local.show(subject="larkspur")]) == (1, ["Dana"])
    local.erase(subject="Dana")
    assert "Dana" not in str([event.content for event in local.events()])


def test_a_dossier_has_everything_and_says_why(local):
    dana = {"scope": "collaborator", "subject": "Dana Whitlock"}
    given(
        local,
        claim("own", "Prefers *early* calls", attribute="calls", **dana),
        claim("held", "Her salary is $90,000", attribute="pay", **dana),
        {"type": "expired", "id": "end", "target": "own"},
        turn("said", "Morning!", speaker="dana whitlock"),
        turn("of", "Morning!", speaker="Mo", about={"collaborator": "Dana Whitlock"}),
        claim("side", "Pause ads", attribute="ads", source="dw@example.com"),
        claim("no", "Danube cruises sell well", attribute="note"),
    )
    local.create_key("Dana Whitlock")
    held = local.dossier("dana whitlock", aliases=["Dan", "dw@example.com"])
    assert {one.id: one.why for one in held if one.why != "activity"} == {
        "own": "subject",
        "held": "subject",
        "end": "change",
        "said": "speaker",
        "of": "about",
        "side": "mention",
    }
    assert [one.details for one in held if one.why == "activity"] == [{"agent": "Dana Whitlock"}]
    assert "salary" not in str(local.granted(Grant(allow=frozenset({"audit"}))).dossier("Dana Whitlock"))
    page = run("dossier", "--subject", "Dana Whitlock", "--db", local.location).output
    assert all(text in page for text in ("## What they said", r"Prefers \*early\* calls", "salary"))
    assert (
        "--tenant default" in run("dossier", "--subject", "Mo", "--tenant", "x", "--db", local.location, exit=2).output
    )
