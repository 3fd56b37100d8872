"""Undo, investigation, policy, holds and keys."""

import json

from stilltrue.domain.grants import ACTIONS
from tests.console.visiting import expect
from tests.server.serving import claim

PLANS = [
    claim("gold", "Plan is Gold", attribute="plan", time="2025-01-01", agent="sales"),
    claim("free", "Plan is Free", attribute="plan", time="2025-02-01", agent="rogue"),
]


def test_an_agent_is_reverted_as_previewed_and_no_further(visit):
    visit.given(*PLANS)
    page = visit.sign_in().open("undo")
    page.get_by_label("Agent", exact=True).fill("rogue")
    visit.button("Preview").click()
    expect(visit.dialog.get_by_role("listitem").filter(has_text="Gold")).to_contain_text("Superseded→Current")
    visit.given(claim("later", "Pays on time", agent="rogue"))
    visit.button("Revert").click()
    expect(page.get_by_text("1 record reverted.")).to_be_visible()
    assert visit.facts() == ["Pays on time", "Plan is Gold"]
    visit.button("Undo").click()
    expect(page.get_by_text("Undone.")).to_be_visible()
    assert visit.facts() == ["Pays on time", "Plan is Free"]


def test_a_memory_is_added_with_its_grounds_and_each_change_can_be_undone(visit):
    visit.ledger.set_policy(tenant=visit.tenant, add_scopes=["project"])
    page = visit.sign_in().open("subjects")
    visit.button("Add a memory").click()
    typed = {"Subject": "atlas", "What is true": "Ships in May", "Attribute": "date", "Source": "stand-up"}
    for label, text in (typed | {"Evidence": "https://example.com/plan"}).items():
        visit.dialog.get_by_label(label, exact=True).fill(text)
    visit.dialog.get_by_label("Scope").select_option("Project")
    visit.button("Add").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Ships in May")
    [added] = visit.ledger.show(tenant=visit.tenant)
    assert (added.scope, added.source, added.evidence) == ("project", "stand-up", "https://example.com/plan")

    visit.press("x")
    visit.dialog.get_by_role("button", name="Expire").click()
    expect(visit.card("Records")).to_contain_text("Ended")
    visit.button("Undo…").last.click()
    expect(visit.dialog).to_contain_text("1 record will be reverted")
    visit.button("Revert").click()
    expect(visit.card("Records")).to_contain_text("Reverted")
    assert visit.facts() == ["Ships in May"]


def test_a_withdrawal_says_what_it_revives_and_a_lost_race_keeps_what_was_typed(visit):
    visit.given(*PLANS)
    page, visit.expected_failures = visit.sign_in().open("memory", id="free"), {"409"}
    visit.press("c")
    page.get_by_label("Withdraw it").check()
    expect(visit.dialog.get_by_text("holds again")).to_contain_text("Plan is Gold")
    page.get_by_label("Withdraw it").uncheck()
    page.get_by_label("What is true").fill("Plan is Team")
    visit.ledger.supersede("free", "Plan is Pro", agent="dana", tenant=visit.tenant)
    visit.dialog.get_by_role("button", name="Correct").click()
    expect(page.get_by_role("alert")).to_contain_text("dana replaced this memory: “Plan is Pro”")
    visit.dialog.get_by_role("button", name="Correct").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Plan is Team")


def test_records_are_labelled_by_what_they_did_to_this_memory(story):
    story.sign_in().open("memory", id="b2")
    expect(story.card("Records").locator("strong")).to_have_text(["Stated", "Replaced"])
    expect(story.card("Records")).not_to_contain_text("misheard")
    story.open("memory", id="b3")
    expect(story.card("Records").locator("strong")).to_have_text(["Stated", "Corrected"])
    expect(story.card("Records")).to_contain_text("misheard")


def test_what_an_agent_would_be_told_and_who_was(visit):
    visit.given(*PLANS)
    visit.ledger.recall("which plan?", thread="quote-81", tenant=visit.tenant)
    page = visit.sign_in().open("ask")
    page.get_by_label("Question").fill("which plan are they on?")
    page.get_by_label("Subject").fill("larkspur")
    visit.press("Enter")
    expect(visit.card("Briefing")).to_contain_text("plan: Plan is Free")
    visit.card("Recalled").get_by_role("link", name="Plan is Free").click()
    expect(visit.card("Who was told").locator("tbody tr")).to_have_count(1)
    expect(visit.card("Who was told")).to_contain_text("quote-81")


def test_a_dossier_a_hold_and_a_receipt(visit):
    visit.given(claim("own", "Prefers calls", subject="Dana"), claim("other", "Whitlock approves spend"))
    page = visit.sign_in().open("dossier")
    page.get_by_label("Name", exact=True).fill("Dana")
    page.get_by_label("Other names").fill("Whitlock, D.W.")
    visit.button("Gather").click()
    with page.expect_download() as saved:
        visit.button("Download").click()
    assert [json.loads(line)["id"] for line in saved.value.path().read_text().splitlines()] == ["own", "other"]

    visit.open("policy")
    visit.button("Place a hold").click()
    page.get_by_label("Name of the hold").fill("case-12")
    page.get_by_label("Subject or thread").fill("Dana")
    visit.button("Place the hold").click()
    expect(visit.card("Holds")).to_contain_text("Subject Dana")
    visit.open("memory", id="own")
    visit.press("e")
    expect(visit.dialog).to_contain_text("these holds stand: case-12")
    visit.open("policy")
    visit.button("Release").click()
    visit.dialog.get_by_role("button", name="Release").click()
    expect(visit.card("Holds")).to_contain_text("Released")

    visit.ledger.erase(id="own", tenant=visit.tenant)
    visit.open("erasure").get_by_role("button", name="Open no.").click()
    expect(visit.dialog).to_contain_text("1 record erased")


def test_only_what_was_edited_of_a_policy_is_stated(visit):
    page = visit.sign_in().open("policy")
    page.get_by_label("Profile").select_option("Coding")
    page.get_by_label("Days for transcripts").fill("3")
    visit.button("Save").click()
    expect(page.get_by_label("Days for tasks")).to_have_value("30")
    assert visit.ledger.policy(tenant=visit.tenant).transcript_days == 3


def test_a_key_is_made_and_revoked(visit):
    page = visit.sign_in([*ACTIONS, "admin"]).open("keys")
    visit.button("Make a key").click()
    page.get_by_label("Holder").fill("bot")
    page.get_by_label("Only subjects").fill("birch, cedar")
    visit.button("Make the key").click()
    key = visit.ledger.authenticate(visit.dialog.locator("pre").inner_text())
    assert (key.allow, key.subjects) == (["read"], ["birch", "cedar"])
    visit.press("Escape")
    page.get_by_role("row", name="bot").get_by_role("button").click()
    visit.dialog.get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("row", name="bot")).to_contain_text("Revoked")
