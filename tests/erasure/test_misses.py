"""An erasure does not miss in silence."""

import threading
import time

import orjson
import pytest

from stilltrue import Grant, NotFoundError
from stilltrue.infra.db import vacuum
from tests.erasure.traces import change, claim, distil, ids, on_disk, turn
from tests.replay.ledgers import run_json

DEAL = "Plans to acquire Wombat Holdings"


@pytest.mark.parametrize(
    ("aim", "hint"),
    [
        ({"subject": "Noorquist"}, "spelt `noorquist`"),
        ({"subject": "zoë  müller"}, "spelt `Zoë-Müller`"),
        ({"subject": "ИВАН"}, "spelt `Иван`"),
        ({"subject": "noorquist", "scope": "client"}, "scope collaborator"),
        ({"subject": "noorquist", "tenant": "acme"}, "tenant default has"),
    ],
)
def test_a_near_miss_is_refused_and_says_where_the_name_is(ledger, aim, hint):
    ledger.ingest([claim("a", DEAL), claim("b", "Hi", subject="Zoë-Müller"), claim("c", "Hi", subject="Иван")])
    with pytest.raises(NotFoundError, match=hint):
        ledger.erase(**aim)
    assert (ledger.receipts(), ledger.erase(**aim, anyway=True).ids) == ([], [])


def test_a_key_learns_nothing_beyond_its_grant(ledger):
    ledger.ingest([claim("a", DEAL)])
    assert ledger.granted(Grant("acme")).erase(subject="noorquist").ids == []
    assert ledger.granted(Grant(scopes=("client",))).erase(subject="Noorquist").ids == []


@pytest.mark.parametrize("aim", [{"id": "a"}, {"subject": "noorquist"}])
def test_the_sentence_goes_from_turns_and_side_fields_or_is_listed(ledger, aim):
    said = f"FYI, Noorquist {DEAL.upper()}!"
    ledger.ingest(
        [
            claim("a", DEAL),
            claim("side", "Pause ads", attribute="ads", metadata={"note": [said]}),
            change("expired", "end", "side", reason=said),
            turn("loose", said, thread="t7", speaker="Mo"),
            turn("theirs", said, thread="t8", about={"client": "birch"}),
            claim("elsewhere", "Pause ads", subject="birch", rationale=said),
        ]
    )
    ledger.recall(said, thread="t9", subject="birch")
    preview, receipt = ledger.erasure_preview(**aim), ledger.erase(**aim)
    assert preview.mentions == receipt.mentions == ["elsewhere", "theirs"]
    assert ("loose" in receipt.ids, receipt.trimmed) == (True, ["end", "side"] if "id" in aim else [])
    assert len(receipt.servings) == 1
    ledger.erase(id=receipt.mentions)
    assert on_disk(ledger, "wombat") == []


def test_what_another_said_of_themselves_stays_when_a_subject_goes(ledger):
    ledger.ingest([claim("a", "Prefers calls before ten"), turn("t", "Prefers calls before ten", speaker="Mo")])
    distil(ledger, claim("mo", "Prefers calls before ten", subject="Mo"), "t")
    receipt = ledger.erase(subject="noorquist")
    assert (receipt.ids, receipt.mentions) == (["a"], ["mo", "t"])


def test_keys_and_servings_are_listed_and_others_keep_their_thread(ledger):
    ledger.ingest([claim("a", DEAL)])
    keys = [ledger.create_key("noorquist")[1], ledger.create_key("bot", subjects=["noorquist", "x"])[1]]
    ledger.create_key("noorquist-bot")
    ledger.context(collaborator="noorquist", thread="t1", agent="ads", task="Call")
    receipt = ledger.erase(subject="noorquist")
    assert (receipt.keys, receipt.servings) == (sorted(key.id for key in keys), [ledger.served("t1")[0].position])
    assert (ledger.served("t1")[0].agent, ledger.receipts()) == ("ads", [receipt])


def test_a_receipt_hides_an_id_that_gives_someone_away(ledger):
    records = [claim("dana@example.com", DEAL), claim("noorquist-2", "Likes tea", attribute="tea"), claim("c", "Hi", 3)]
    ledger.ingest(records)
    [receipt] = run_json("erase", "--subject", "noorquist", "--yes", "--db", ledger.location)
    assert ("c" in receipt["ids"], len(receipt["ids"])) == (True, 3)
    assert all(text not in orjson.dumps(receipt) for text in (b"dana", b"noorquist"))
    assert "the log keeps every id" in receipt["beyond_reach"][-1]


def test_a_dry_run_changes_nothing(ledger):
    ledger.ingest([claim("a", DEAL), claim("b", "Likes tea", attribute="tea")])
    [preview] = run_json("erase", "--id", "a", "--id", "b", "--dry-run", "--db", ledger.location)
    assert ([one["id"] for one in preview["records"]], ids(ledger.show())) == (["a", "b"], ["a", "b"])


def test_a_whole_tenant_goes_in_parts_and_stays_gone(ledger, monkeypatch):
    monkeypatch.setattr("stilltrue.services.erasure.tenant.PART", 3)
    records = [claim(f"m{n}", f"Wombat number {n}", n) for n in range(1, 8)]
    records += [
        change("promoted", "p", "m1", subject="ash"),
        change("corrected", "c", "m7", fact="Wombat"),
        {"fact": "x"},
    ]
    ledger.ingest([*(one | {"tenant": "acme"} for one in records), claim("k", "Stays")], origin="wombat.csv")
    key = ledger.create_key("wombat-bot", tenant="acme")[1]
    ledger.recall("wombat?", tenant="acme", thread="wombat-thread")
    ledger.erase(id="k")
    receipt = ledger.erase(tenant="acme", whole_tenant=True)
    assert (len(receipt.ids), receipt.keys, on_disk(ledger, "wombat", "noorquist")) == (9, [key.id], [])
    assert (ledger.history(tenant="acme"), ledger.reviews(tenant="acme"), ledger.receipts(tenant="acme")) == (
        [],
        [],
        [receipt],
    )
    assert ledger.ingest([claim("late", "Hi", tenant="acme", subject="new")])[0].code == "tenant_erased"
    place = {"scope": "collaborator", "subject": "noorquist", "attribute": "room", "tenant": "acme"}
    ledger.remember("Is back", id="back", valid_from="2024-01-01", **place)
    assert ids(ledger.show(tenant="acme")) == ["back"]
    with pytest.raises(NotFoundError):
        ledger.erase(tenant="Acme", whole_tenant=True)


def test_a_wipe_in_place_misses_nothing_while_others_write(ledger, monkeypatch):
    monkeypatch.setattr(vacuum, "REWRITE_BYTES", 0)
    subjects = [f"wombat{n:03}x" for n in range(6)]
    ledger.ingest(claim(f"m{n}", f"Sits at desk {n}", subject=[*subjects, "womb"][n % 7]) for n in range(900))
    stop, written = threading.Event(), []

    def write():
        while not stop.is_set():
            written.extend(ledger.ingest([claim(f"w{len(written)}", "Hi", subject=f"womb{len(written)}")]))
            time.sleep(0.001)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for subject in subjects:
            assert (ledger.erase(subject=subject).complete, on_disk(ledger, subject)) == (True, [])
    finally:
        stop.set()
        writer.join()
    assert {result.status for result in written} == {"applied"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Anna Weiß", "ANNA WEISS signs"),
        ("Weiss", "Ask Weiß"),
        ("José Ibáñez", "Jose Ibanez signs"),
        ("José", "Jose\u0301 signs"),
        ("김민수", "김민수가 승인합니다"),
    ],
)
def test_a_name_is_found_however_it_is_written(ledger, name, text):
    ledger.ingest([claim("a", "Likes tea", subject=name), claim("b", text)])
    assert ([one.id for one in ledger.dossier(name)], ledger.erase(subject=name).mentions) == (["a", "b"], ["b"])


def test_another_person_s_turn_that_does_not_name_the_subject_is_only_listed(ledger):
    ledger.ingest(
        [claim("a", "Works from the Oslo office"), turn("t", "Omar works from the Oslo office", speaker="Raj")]
    )
    assert ([one.id for one in ledger.dossier("noorquist")], ledger.erase(subject="noorquist").mentions) == (
        ["a", "t"],
        ["t"],
    )
