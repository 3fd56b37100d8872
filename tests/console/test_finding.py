"""Search, and keeping one's place."""

import re

import pytest

from tests.console.visiting import expect
from tests.server.serving import claim

TEA = {"scope": "client", "subject": "quillon-tea"}


@pytest.fixture
def phone(visit):
    laptop = visit.page.viewport_size
    visit.page.set_viewport_size({"width": 360, "height": 560})
    yield
    visit.page.set_viewport_size(laptop)


def test_names_are_found_however_they_are_typed(visit):
    names = {"tokyo": "Tōkyō", "muller": "Müller", "quillon tea": "quillon-tea", "tea quill": "quillon-tea"}
    visit.given(*(claim(f"m{number}", subject=name) for number, name in enumerate(set(names.values()))))
    page = visit.sign_in().page
    for typed, name in names.items():
        visit.open("subjects", search=typed)
        expect(page.get_by_role("list", name="Subjects").get_by_role("heading")).to_have_text([name])


def test_search_offers_past_facts(story):
    story.sign_in().open("subjects", search="9000 budget")
    story.button("Search past facts too").click()
    expect(story.card("In the whole history").locator("a.fact")).to_have_text(["Monthly budget is $9,000"])


def test_the_address_keeps_the_view_through_back_and_a_sign_in(story):
    page = story.sign_in().open("subject", **TEA, valid="2025-05-01", known="2025-08-01")
    page.get_by_label("Filter memories").fill("BUDGET monthly")
    expect(story.listed).to_have_text(["Monthly budget is $9,000"])
    story.button("Zoom in").click()
    ticks, address = page.locator(".tick").all_inner_texts(), page.url

    def same_view():
        expect(story.listed).to_have_text(["Monthly budget is $9,000"])
        expect(page.locator(".tick")).to_have_text(ticks)
        expect(page.get_by_label("Filter memories")).to_have_value("BUDGET monthly")
        assert page.url == address

    story.listed.click()
    expect(story.card("Lineage")).to_be_visible()
    page.go_back()
    same_view()

    story.expected_failures = {"401"}
    story.ledger.revoke_key(story.key.id)
    page.reload()
    expect(page.get_by_label("Access key", exact=True)).to_be_visible()
    story.sign_in()
    same_view()


def test_the_known_clock_stops_where_an_expiry_was_recorded(story):
    page = story.sign_in().open("subject", **TEA, known="2025-05-20 06:00")
    story.button("Known at: next event").click()
    expect(page.get_by_label("Known at (UTC)")).to_have_value(re.compile("2025-05-20 12:00"))


def test_the_axis_stays_in_view_over_many_lanes(visit):
    visit.given(*(claim(f"lane{number:02}", time="2025-01-01") for number in range(30)))
    page = visit.sign_in().open("subject", scope="client", subject="larkspur")
    page.get_by_role("group", name="lane29").scroll_into_view_if_needed()
    expect(page.locator(".axis")).to_be_in_viewport()


def test_a_phone_shows_no_sliced_word_and_all_of_a_quoted_memory(story, phone):
    page = story.sign_in().open("subject", **TEA)
    sliced = """[...document.querySelectorAll(".lanes .bar-fact")].filter(words => words.offsetWidth &&
        (words.offsetWidth < 28 ||
         (words.scrollWidth > words.clientWidth && getComputedStyle(words).whiteSpace != "nowrap"))
    ).map(words => words.textContent)"""
    assert page.evaluate(sliced) == []
    story.open("memory", id="b4")
    story.button("Correct").click()
    assert story.dialog.locator("blockquote").evaluate("quote => quote.scrollHeight <= quote.clientHeight")
