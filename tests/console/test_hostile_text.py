"""The policy would block most of this too, but a blocked attempt is a console error, which fails the test."""

from tests.console.visiting import expect
from tests.server.serving import claim

MARKUP = "\"'><img src=x onerror=alert(1)><script>alert(2)</script>"
SUBJECT = f"{MARKUP}&scope=org#/?%2F"


def test_markup_stays_text_on_every_page(visit):
    everywhere = dict.fromkeys(("attribute", "source", "agent", "rationale", "evidence"), MARKUP)
    shared = {**everywhere, "subject": SUBJECT, "time": "2025-01-01", "metadata": {MARKUP: MARKUP}}
    visit.given(claim(f"a/../{MARKUP}", f"One {MARKUP}", **shared), claim("..", f"Two {MARKUP} {'w' * 200}", **shared))
    visit.ledger.ingest([{"id": f"bad {MARKUP}", "tenant": visit.tenant}], origin=MARKUP)
    page = visit.sign_in().page

    def inert(within):
        expect(within).to_contain_text(MARKUP)
        visit.settled()
        assert page.locator("body script, body img:not(.brand img), [onerror]").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    main = page.get_by_role("main")
    inert(main.locator(".glimpse"))
    page.get_by_role("link", name=SUBJECT).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(SUBJECT)
    page.locator("a.bar").first.hover()
    inert(page.locator(".tip"))
    for start in ("One", "Two"):
        visit.listed.filter(has_text=f"{start} {MARKUP}").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text(f"{start} {MARKUP}")
        inert(visit.card("Evidence and details"))
        for key in "ce":
            visit.press(key)
            inert(visit.dialog)
            visit.press("Escape")
        visit.press("t")
    for name, parameters in (
        ("review", {}),
        ("health", {}),
        ("ask", {"question": "One script alert", "subject": SUBJECT}),
        ("subjects", {"search": "<script>"}),
    ):
        visit.open(name, **parameters)
        inert(main)


def test_only_a_web_address_becomes_a_link(visit):
    unsafe = ["javascript:alert(1)", "jav\tascript:alert(1)", "data:text/html,<p>", "//example.com", "/v1/session"]
    unsafe += ["file:///notes.txt", "https://bank.example@example.com/"]
    visit.given(*(claim(f"u{n}", evidence=link) for n, link in enumerate(unsafe)))
    visit.given(claim("safe", evidence="HTTPS://example.com/a b"))
    details = visit.sign_in().card("Evidence and details")
    for n, link in enumerate(unsafe):
        visit.open("memory", id=f"u{n}")
        expect(details).to_contain_text(link)
        expect(details.get_by_role("link")).to_have_count(0)
    visit.open("memory", id="safe")
    expect(details.get_by_role("link")).to_have_attribute("href", "https://example.com/a%20b")
    expect(details.get_by_role("link")).to_have_attribute("rel", "noopener noreferrer")
