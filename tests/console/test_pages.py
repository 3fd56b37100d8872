"""Search, the reports, and what every page shares."""

from tests.console.visiting import expect
from tests.server.serving import claim

PAGES = {
    "subjects": {},
    "subject": {"scope": "client", "subject": "quillon-tea"},
    "memory": {"id": "b4"},
    **{
        name: {}
        for name in ("review", "health", "quality", "verification", "erasure", "undo", "dossier", "policy", "keys")
    },
    "ask": {"question": "monthly budget", "subject": "quillon-tea"},
}
UNNAMED = """[...document.querySelectorAll("a, button, input, select, textarea")]
    .filter(node => !(node.ariaLabel || node.labels?.length || (node.matches("a, button") && node.textContent.trim())))
    .map(node => node.outerHTML)"""


def test_search_finds_names_and_current_facts(story):
    page = story.sign_in().open("review")
    story.press("/")
    page.keyboard.type("OMBRA")
    expect(page.get_by_role("list", name="Subjects").get_by_role("heading")).to_have_text(["ombra-bikes"])
    page.get_by_role("searchbox").fill("monthly budget")
    matches = story.card("Best matching memories")
    expect(matches.get_by_role("link").first).to_have_text("Monthly budget is $11,500")
    expect(matches).not_to_contain_text("$15,000")


def test_health_and_quality_show_the_ledgers_own_figures(story):
    story.ledger.audit([{"question": "monthly budget", "expect": answer} for answer in ("$11,500", "$1")])
    page = story.sign_in().open("health")
    expect(page.get_by_role("group", name="Open review items").locator("strong")).to_have_text("2")
    expect(story.card("Rejected records")).to_contain_text("s1")
    story.press("g", "q")
    expect(page.get_by_role("group", name="Recall score")).to_contain_text("50%")
    expect(page.get_by_role("group", name="Current memories").locator("strong")).to_have_text(str(len(story.facts())))
    page.get_by_label("Period").select_option("All time")
    expect(page.get_by_role("group", name="Later corrected")).to_contain_text("1 of ")


def test_verification_holds_the_log_to_a_checkpoint_and_reports_an_edit(story):
    def edit_budget(fact):
        with story.ledger.parts.database.writing() as by_hand:
            by_hand.exec_driver_sql(f"UPDATE records SET fact = '{fact}' WHERE tenant = 'default' AND id = 'b4'")

    page = story.sign_in().open("verification")
    story.button("Sign a checkpoint").click()
    page.get_by_label("An earlier checkpoint").fill(story.card("Checkpoint").locator("pre").inner_text())
    story.button("Verify now").click()
    expect(story.card("Verify the ledger")).to_contain_text("Verified.")
    expect(story.card("Verify the ledger")).to_contain_text("Holds, at")
    page.get_by_label("An earlier checkpoint").fill("")
    expect(story.card("Verify the ledger")).not_to_contain_text("Verified.")
    edit_budget("Monthly budget is $99,000")
    try:
        story.button("Verify now").click()
        expect(page.get_by_role("alert")).to_contain_text("Verification failed")
        expect(story.card("Verify the ledger").get_by_role("link")).to_have_text("b4")
    finally:
        edit_budget("Monthly budget is $11,500")


def test_every_page_fits_a_phone_and_names_its_controls(story):
    page = story.sign_in().page
    laptop = page.viewport_size
    page.set_viewport_size({"width": 360, "height": 700})
    try:
        for name, parameters in PAGES.items():
            expect(story.open(name, **parameters).get_by_role("heading", level=1)).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") == 360, name
            assert page.evaluate(UNNAMED) == [], name
    finally:
        page.set_viewport_size(laptop)


def test_a_dialog_keeps_focus_and_gives_it_back(story):
    page = story.sign_in().open("memory", id="b4")
    story.button("Expire").press("Enter")
    for key in ["Tab"] * 6 + ["Shift+Tab"] * 6:
        story.press(key)
        expect(story.dialog.locator(":focus")).to_have_css("outline-style", "solid")
    story.press("Escape")
    expect(story.button("Expire")).to_be_focused()

    story.press("?")
    page.get_by_label("Use single-key shortcuts").uncheck()
    story.press("Escape", "c")
    expect(story.dialog).to_have_count(0)


def test_the_theme_is_the_systems_until_one_is_chosen(story):
    page, light, dark = story.sign_in().page, "rgb(246, 247, 246)", "rgb(14, 18, 19)"
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).to_have_css("background-color", dark)
    story.button("Theme: system").click()
    page.reload()
    expect(story.button("Theme: light")).to_be_visible()
    expect(page.locator("body")).to_have_css("background-color", light)


def test_health_lists_rejects_newest_first_and_explains_those_that_are_gone(visit):
    bad = [claim(name, subject="noor", kind="galaxy", tenant=visit.tenant) for name in ("older", "newer")]
    visit.ledger.ingest(bad)
    visit.given({"type": "message", "thread": "t", "speaker": "ann", "text": "Hello", "time": "2025-01-01"})
    visit.ledger.note_lag({"activity": 41, "traces": 1})
    page = visit.sign_in().open("health")
    expect(visit.card("Rejected records").locator("code.text")).to_have_text(["newer", "older"])
    for name, shown in {"Kafka lag": "42", "Threads due": "1", "Unresolved facts": "0"}.items():
        expect(page.get_by_role("group", name=name).locator("strong")).to_have_text(shown)
    visit.ledger.erase(subject="noor", tenant=visit.tenant)
    visit.button("Refresh").click()
    expect(visit.card("Rejected records")).to_contain_text("No reject is kept")
