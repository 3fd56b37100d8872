from tests.console.visiting import expect
from tests.server.serving import claim

BUDGET = claim("m1", "Budget is $9,000", attribute="budget", time="2025-01-01T00:00:00.123456Z")


def opened(visit):
    visit.given(BUDGET)
    return visit.sign_in().open("memory", id="m1")


def test_a_correction_by_keyboard_alone(visit):
    page = opened(visit)
    visit.press("c", "Control+a")
    page.keyboard.type("Budget is $900")
    visit.press(*["Tab"] * 6)
    page.keyboard.type("typo")
    visit.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Budget is $900")
    states = {memory.state: memory for memory in visit.ledger.history(tenant=visit.tenant)}
    assert (states["corrected"].id, states["current"].corrects) == ("m1", "m1")
    assert states["current"].valid_from == states["corrected"].valid_from
    expect(visit.card("Records")).to_contain_text("by mira")
    expect(visit.card("Records")).to_contain_text("typo")


def test_a_correction_that_changes_nothing_or_is_refused_withdraws_nothing(visit):
    page, visit.expected_failures = opened(visit), {"422"}
    visit.press("c")
    submit = visit.dialog.get_by_role("button", name="Correct")
    for fact, reason in (
        ("Budget is $9,000 ", "Nothing was changed"),
        (" ", "The fact is empty"),
        ("The shop password is Oolong-4471!", "never stored"),
    ):
        page.get_by_label("What is true").fill(fact)
        submit.click()
        expect(visit.dialog.get_by_role("alert")).to_contain_text(reason)
        assert visit.facts() == ["Budget is $9,000"]
    page.get_by_label("Until (UTC)").fill("2001-01-01")
    submit.click()
    expect(visit.dialog.get_by_role("alert")).to_contain_text("end before it begins")
    page.get_by_label("Withdraw it").check()
    submit.click()
    expect(page.get_by_text("Withdrawn, with nothing in its place")).to_be_visible()
    assert visit.facts() == []


def test_a_change_sent_again_after_a_lost_answer_is_stored_once_and_can_expire(visit):
    page, visit.expected_failures = opened(visit), {"ERR_FAILED"}
    page.route("**/v1/records?*", lambda route: (route.fetch(), route.abort()), times=1)
    visit.press("u")
    page.get_by_label("What is true now").fill("Budget is $12,000")
    page.get_by_label("From (UTC)").fill("2025-06-01 08:30")
    visit.press("Enter")
    expect(visit.dialog.get_by_role("alert")).to_contain_text("did not answer")
    visit.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Budget is $12,000")
    assert [len(memory.claims) for memory in visit.ledger.history(tenant=visit.tenant)] == [1, 1]
    assert visit.facts(valid_at="2025-06-01T08:29Z") == ["Budget is $9,000"]

    visit.press("x")
    page.keyboard.type("2025-09-01")
    visit.press("Enter")
    expect(page.get_by_text("1 Jun 2025, 08:30 to 1 Sep 2025 UTC").first).to_be_visible()
    assert (visit.facts(valid_at="2025-06-01T08:30Z"), visit.facts()) == (["Budget is $12,000"], [])


def test_a_changed_exception_keeps_its_boundary(visit):
    visit.given(claim("m1", "Refunds run to 60 days", attribute="refunds", kind="exception", boundary="Order 7 only"))
    page = visit.sign_in().open("memory", id="m1")
    page.get_by_role("button", name="Record a change").click()
    page.get_by_label("What is true now").fill("Refunds run to 90 days")
    visit.dialog.get_by_role("button", name="Record the change").click()
    expect(page.get_by_text("The change is recorded")).to_be_visible()
    [memory] = visit.ledger.show(tenant=visit.tenant)
    assert (memory.fact, memory.boundary) == ("Refunds run to 90 days", "Order 7 only")


def test_a_correction_from_an_old_page_does_not_override_a_colleagues(visit):
    page, visit.expected_failures = opened(visit), {"409", "422"}
    visit.ledger.correct("m1", "Budget is $9,500", tenant=visit.tenant)
    visit.press("c")
    page.get_by_label("What is true").fill("Budget is $900")
    visit.dialog.get_by_role("button", name="Correct").click()
    expect(visit.dialog.get_by_role("alert")).to_contain_text("corrected")
    assert visit.facts() == ["Budget is $9,500"]
