"""Signing keys, a tenant's move, and the export for auditors."""

import re
from dataclasses import replace
from typing import get_type_hints

import pytest

from stilltrue import ForbiddenError, Grant, Ledger, NotFoundError, StilltrueError
from stilltrue.api.proving import verify, verify_proof
from stilltrue.domain.claims import Claim, Header, Placement
from stilltrue.domain.events import EVENT_TYPES
from stilltrue.domain.events.removal import Touched
from stilltrue.replay.proofs.keys import Keys
from stilltrue.replay.proofs.notes import Checkpoint
from stilltrue.replay.transfer.move import LISTS_OF_POSITIONS, POSITIONS
from tests.erasure.stories import story
from tests.erasure.traces import distil
from tests.replay.ledgers import STORY, fact
from tests.upkeep.given import claim, given, turn


def eras(ledger, **last):
    ledger.ingest(STORY)
    signed = [ledger.checkpoint()]
    for number, terms in enumerate(({}, last)):
        if terms:
            for key in Keys().path(signed[0].origin).parent.iterdir():
                key.unlink()
        ledger.rotate_key(**terms)
        ledger.ingest([fact(f"n{number}", f"Budget is {number}", day=20 + number)])
        signed.append(ledger.checkpoint())
    return signed


def test_any_era_s_key_verifies_them_all(ledger, tmp_path):
    signed = eras(ledger)
    ledger.export(tmp_path / "audit.jsonl", for_auditor=True)
    assert len({one.public_key for one in signed}) == 3
    for key in (None, *(one.public_key for one in signed)):
        assert ledger.verify(signed, key=key).checkpoints == [one.size for one in signed]
        assert verify(tmp_path / "audit.jsonl", signed, key=key).ok
        assert verify_proof(ledger.prove_consistency(signed[0]), key=key).report.ok
        assert verify_proof(ledger.prove("a"), key=key).report.ok


def test_a_retired_key_signs_nothing_later(local):
    first, _, last = eras(local)
    stolen = Keys().find(first.origin, first.public_key)
    forged = Checkpoint.sign(stolen, last.origin, last.size, bytes.fromhex(last.root))
    assert [local.verify(forged, key=one.public_key).ok for one in (first, last)] == [False, False]


def test_a_lost_key_hands_nothing_over(local):
    signed = eras(local, lost=True)
    assert "replaced a lost one" in local.verify(signed, key=signed[0].public_key).problems[0].message
    assert local.verify(signed, key=signed[-1].public_key).ok


def test_a_missing_key_is_not_replaced_even_in_a_copy(local, tmp_path):
    local.ingest(STORY)
    path = Keys().path(local.checkpoint().origin)
    with pytest.raises(StilltrueError, match="not lost"):
        local.rotate_key(lost=True)
    local.export(tmp_path / "all.jsonl")
    path.unlink()
    with Ledger(tmp_path / "copy.db") as copy:
        copy.import_file(tmp_path / "all.jsonl")
        for attempt in (local.checkpoint, copy.checkpoint, local.rotate_key):
            with pytest.raises(NotFoundError, match="rotate-key --lost"):
                attempt()
    assert not path.exists()


def test_a_tenant_moves_with_its_ids_clocks_and_all_that_governs_it(opened, database, clock, tmp_path):
    old, moments = opened(policy={"draft_days": 3}), []
    for seed in range(12):
        for tenant in ("acme", "other"):
            records = story(seed, tenant)
            names = {"id", "target", "supersedes", "subject"}
            old.ingest({k: f"{v}-{tenant}{seed}" if k in names else v for k, v in one.items()} for one in records)
        moments.append(clock.advance(days=1))
    acme = old.granted(Grant("acme"))
    item = next(one for one in acme.reviews() if one.reason == "tie")
    acme.settle(item.id, keep_both=True)
    reverted = acme.revert(acme.show()[0].id)
    acme.recall("which room?", thread="t1")
    acme.erase(subject="keeper-acme3")
    acme.add_hold("h", subject="keeper-acme4")
    kept = old.checkpoint()
    old.rotate_key()
    old.export(tmp_path / "acme.jsonl", tenant="acme", move=True)
    assert b"other" not in (tmp_path / "acme.jsonl").read_bytes()
    new = opened(database)
    new.import_file(tmp_path / "acme.jsonl")

    def histories(ledger):
        return [[replace(m, position=0) for m in ledger.history(tenant="acme", known_at=at)] for at in (*moments, None)]

    assert (histories(new), new.ledger_id == old.ledger_id) == (histories(old), False)
    assert (new.policy(tenant="acme").draft_days, len(new.holds()), new.served("t1", tenant="acme")[0].question) == (
        3,
        1,
        "which room?",
    )
    report = new.verify(kept, key=kept.public_key)
    assert (report.ok, len(report.checkpoints), "moved here" in report.custody[0]) == (True, 1, True)
    assert not new.verify(kept, key=new.checkpoint().public_key).ok
    for ledger in (old, new):
        [undone] = [event for event in ledger.events(tenant="acme") if event.name == "undone"]
        assert ledger.revert(f"revert-{undone.position}", tenant="acme").records == reverted.records
        ledger.reopen(item.id, tenant="acme")
        assert ledger.ingest([fact("back", "Hi", "keeper-acme3", tenant="acme")])[0].code == "subject_erased"
    assert [(m.id, m.state) for m in new.history(tenant="acme")] == [
        (m.id, m.state) for m in old.history(tenant="acme")
    ]


def test_a_move_knows_every_field_that_holds_a_number():
    counts = {"verdicts", "passed", "asked", "memories", "subjects", "done", "version"}
    hints = [get_type_hints(kind) for kind in (*EVENT_TYPES.values(), Header, Claim, Placement, Touched)]
    numbers = {
        name for its in hints for name, hint in its.items() if re.search(r"\bint\b", str(hint)) and name[0] != "_"
    }
    assert numbers - counts == {*POSITIONS, *LISTS_OF_POSITIONS, "rank"}


def test_an_auditor_s_export_has_no_quarantined_text_other_tenant_or_key(opened, tmp_path):
    file, ledger = tmp_path / "audit.jsonl", opened()
    given(ledger, claim("k", "Pays on time", attribute="pay"), claim("x", "Elsewhere", tenant="acme"))
    given(ledger, claim("later", "Code name is bluebird", attribute="code"), turn("t", "Noor has diabetes"))
    distil(ledger, claim("q", "Noor has diabetes", attribute="health"), "t")
    ledger = opened(screen={"personal_patterns": ["bluebird"]})
    ledger.compact()
    auditor = ledger.granted(Grant("default", allow=frozenset({"audit"})))
    auditor.export(file, for_auditor=True)
    assert [text for text in ("diabetes", "bluebird", "Elsewhere", "acme") if text in file.read_text()] == []
    assert '"blinding_key":null' in file.read_text()
    report = verify(file, ledger.checkpoint())
    assert (report.ok, "left out" in str(report.unproven)) == (True, True)
    with Ledger(file) as offline:
        assert [memory.id for memory in offline.history()] == ["k"]
    with pytest.raises(ForbiddenError):
        auditor.export(file, for_auditor=True, with_quarantined=True)
    ledger.export(file, for_auditor=True, with_quarantined=True)
    assert "diabetes" in file.read_text()
