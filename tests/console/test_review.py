from tests.console.visiting import expect
from tests.server.serving import claim


def tie(attribute, *facts):
    return [claim(f"{attribute}{n}", fact, attribute=attribute, time="2025-03-01") for n, fact in enumerate(facts)]


def open_items(visit):
    return len(visit.ledger.reviews(tenant=visit.tenant))


def test_sides_stand_next_to_each_other_and_one_key_settles_them(visit):
    visit.given(*tie("region", "Ads run in Denmark", "Ads run in Sweden"))
    visit.given(*tie("tone", "The tone is dry", "The tone is warm"))
    page = visit.sign_in().open("review")
    left, right = (side.bounding_box() for side in page.get_by_role("article").all())
    assert left["y"] == right["y"] and left["x"] + left["width"] <= right["x"]
    expect(page.locator("mark")).to_have_text(["Denmark", "Sweden"])

    page.get_by_label("Reason").press_sequentially("1 b s")
    page.get_by_role("main").focus()
    visit.press("Control+b", "j")
    expect(page.locator("mark")).to_have_text(["dry", "warm"])
    assert open_items(visit) == 2

    page.keyboard.down("2")
    expect(page.locator("mark")).to_have_text(["Denmark", "Sweden"])
    expect(visit.button("Keep both")).to_be_enabled()
    page.keyboard.down("2")  # Still held, so it repeats.
    page.keyboard.up("2")
    visit.press("b")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert visit.facts() == ["Ads run in Denmark", "Ads run in Sweden", "The tone is warm"]


def test_a_discard_needs_a_confirmation_and_a_release_takes_a_boundary(visit):
    visit.given(claim("w1", "Waived the setup fee just this once"))
    visit.given(claim("w2", "Gave free shipping just this once"))
    page = visit.sign_in("review").open("review")
    visit.press("d")
    expect(visit.button("Cancel")).to_be_focused()
    visit.press("Enter")
    expect(visit.dialog).to_have_count(0)
    assert open_items(visit) == 2

    visit.press("d", "Tab", "Enter")
    expect(page.get_by_role("dialog", name="Erasure receipt")).to_contain_text("w1")
    visit.press("Escape")
    page.get_by_label("Boundary").fill("the March order")
    visit.button("Release").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    [released] = visit.ledger.history(tenant=visit.tenant)
    assert (released.id, released.kind, released.boundary) == ("w2", "exception", "the March order")


def test_an_item_that_someone_else_settled_changes_nothing(visit):
    visit.given(*tie("tone", "The tone is dry", "The tone is warm"))
    page, visit.expected_failures = visit.sign_in().open("review"), {"404"}
    [item] = visit.ledger.reviews(tenant=visit.tenant)
    visit.ledger.settle(item.id, keep="tone0", by="dana", tenant=visit.tenant)
    visit.press("2")
    expect(page.get_by_text("had been settled already")).to_contain_text("dana chose keep tone0")
    assert visit.facts() == ["The tone is dry"]


def test_an_item_that_gained_a_side_is_shown_again_though_the_queue_has_moved(visit):
    *first, late = tie("tone", "The tone is dry", "The tone is warm", "The tone is brisk")
    others = [tie(name, f"{name} is red", f"{name} is blue") for name in ("logo", "font", "van", "door")]
    visit.given(*others[0], *others[1], *first, *others[2], *others[3])
    page, visit.expected_failures = visit.sign_in().open("review"), {"409"}
    visit.press("j", "j")
    page.get_by_label("Reason").fill("per the brief")
    page.get_by_role("main").focus()
    for item in visit.ledger.reviews(tenant=visit.tenant)[:2]:
        visit.ledger.settle(item.id, keep_both=True, tenant=visit.tenant)
    visit.given(late)
    visit.press("2")
    expect(page.get_by_text("That item has changed")).to_be_visible()
    expect(page.locator("mark")).to_have_text(["dry", "warm", "brisk"])
    expect(page.get_by_label("Reason")).to_have_value("per the brief")
    assert open_items(visit) == 3


def test_a_side_shows_its_latest_restatement(visit):
    visit.given(*tie("tone", "The tone is dry", "The tone is warm"))
    [item] = visit.ledger.reviews(tenant=visit.tenant)
    visit.given(claim("again", "The tone is warm", attribute="tone", time="2025-04-02", source="thread 9"))
    page = visit.sign_in().open("review", item=item.id)
    expect(page.get_by_role("article").last).to_contain_text("Said again2 Apr 2025 UTCThe tone is warmthread 9")


def test_a_stray_g_swallows_no_verdict_and_a_verdict_can_be_undone(visit):
    visit.given(*tie("tone", "The tone is dry", "The tone is warm"), claim("w", "Waived the setup fee just this once"))
    page = visit.sign_in().open("review")
    visit.press("g", "2")
    expect(page.get_by_text("Settled: kept.")).to_be_visible()
    visit.press("z")
    expect(page.locator("mark")).to_have_text(["dry", "warm"])
    assert open_items(visit) == 2

    page.get_by_role("button", name="Waived").click()
    visit.press("g")
    expect(page.get_by_text("Go to…")).to_be_visible()
    expect(page.get_by_text("Go to…")).to_be_hidden()
    visit.press("e")
    page.keyboard.type("the March order\n")
    expect(page.get_by_text("Settled: released.")).to_be_visible()
    assert visit.ledger.get("w", tenant=visit.tenant).boundary == "the March order"

    visit.open("undo")
    expect(visit.card("Settled items")).to_contain_text("Release")
    visit.button("Reopen").click()
    expect(page.get_by_text("2 open items")).to_be_visible()
