from tests.console.visiting import expect
from tests.server.serving import claim


def test_a_link_signs_in_once_and_leaves_the_address(story):
    page, link = story.page, story.link()
    page.goto("about:blank")
    page.goto(link)
    expect(page.get_by_role("link", name="quillon-tea")).to_be_visible()
    assert page.url == f"{story.url}/#/subjects"
    page.reload()
    expect(page.get_by_text("Monthly budget is $11,500")).to_be_visible()

    story.button("Sign out").click()
    expect(page.get_by_label("Access key")).to_be_focused()
    expect(page.get_by_text("quillon-tea")).to_have_count(0)
    story.expected_failures = {"401"}
    page.goto(link)
    expect(page.get_by_role("alert")).to_contain_text("used already")


def test_a_key_signs_in_to_the_page_that_was_asked_for_until_it_is_revoked(story):
    page, story.expected_failures = story.page, {"401"}
    story.link()
    page.goto(f"{story.url}/#/memory?id=b4")
    page.get_by_label("Access key").fill("stk_wrong")
    story.press("Enter")
    expect(page.get_by_role("alert")).to_be_visible()
    page.get_by_label("Access key").fill(story.secret)
    story.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Monthly budget is $11,500")
    assert story.secret not in page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie])")

    story.ledger.revoke_key(story.key.id)
    story.press("t")
    expect(page.get_by_role("alert")).to_contain_text("session has ended")
    expect(page.get_by_text("Monthly budget")).to_have_count(0)


def test_only_what_the_key_allows_is_offered(visit):
    visit.given(claim("m1"), claim("m2", subject="other"))
    for terms, menu, actions in (
        ({"allow": "read"}, ["Subjects", "Ask"], []),
        ({"allow": "read,write"}, ["Subjects", "Ask"], ["Correct", "Record a change", "Expire"]),
        (
            {"allow": "read,erase,audit", "subjects": ["larkspur"]},
            ["Subjects", "Ask", "Verification", "Erasure"],
            ["Erase"],
        ),
    ):
        visit.page.goto(visit.link(**terms))
        expect(visit.page.get_by_text(f"May {', '.join(visit.key.allow)}", exact=True)).to_be_visible()
        expect(visit.page.get_by_role("navigation", name="Pages").get_by_role("link")).to_have_text(menu)
        page = visit.open("memory", id="m1")
        expect(page.get_by_role("main").get_by_role("button")).to_contain_text(actions)
        expect(page.get_by_role("main").get_by_role("button")).to_have_count(len(actions))
    expect(visit.open("subjects").get_by_role("heading", level=2)).to_have_text(["larkspur"])
    expect(visit.open("review").get_by_text("does not allow this page")).to_be_visible()
    page.goto(visit.link("write"))
    expect(page.get_by_text("This key only writes")).to_be_visible()
