"""A ledger whose settings name a language model."""

from stilltrue import Ledger, Settings
from tests.clock import Clock
from tests.upkeep.given import boundary, facts, given, turn

GERMAN = "Das Monatsbudget beträgt jetzt 12.000 Euro."


def change(action, fact, memory=0):
    return {"changes": [{"turns": [1], "action": action, "memory": memory, "fact": fact, "attribute": "budget"}]}


def opened(database, endpoint, clock):
    return Ledger(database, settings=Settings(language={"url": endpoint.url}), clock=clock)


def test_it_adds_updates_and_ends(database, endpoint):
    clock, about = Clock(), {"client": "larkspur"}
    endpoint.replies = [change("add", "The budget is $9,000"), change("update", GERMAN, 1), change("end", "", 1)]
    with opened(database, endpoint, clock) as ledger:
        changes = []
        for text in ("The budget is $9,000", GERMAN, "Plus de budget."):
            clock.advance(days=1)
            changes += ledger.add(text, speaker="Dana", about=about)
        assert [one.change for one in changes] == ["asserted", "superseded", "expired"]
        history = [(one.attribute, one.fact, one.state) for one in ledger.history(scope="client")]
        assert history == [("budget", "The budget is $9,000.", "superseded"), ("budget", GERMAN, "expired")]


def test_a_thread_that_is_read_late_does_not_replace_what_was_said_after_it(database, endpoint):
    endpoint.replies = [change("update", "The budget is $5,000", 1)]
    with opened(database, endpoint, Clock()) as ledger:
        ledger.remember(
            "The budget is $9,000", scope="client", subject="larkspur", attribute="budget", time="2025-12-30"
        )
        given(ledger, turn("1", "The budget is $5,000", time="2025-12-25"), boundary())
        ledger.consolidate()
        assert (facts(ledger, scope="client"), ledger.reviews()) == (["The budget is $9,000"], [])


def test_what_the_built_in_extractor_could_not_read_waits_for_it(database, endpoint):
    clock = Clock()
    with Ledger(database, clock=clock) as ledger:
        given(ledger, turn("1", GERMAN), turn("2", "预算下个月再说。"), boundary())
        assert (ledger.consolidate().unread, ledger.status().unread, ledger.consolidate().threads) == (2, 2, 0)
        [item] = ledger.reviews()
        assert item.reason == "unread" and "language.url" in item.explanation
        clock.advance(days=20)
        assert (ledger.compact().unread, len(ledger.history(scope="episode"))) == (2, 2)
    endpoint.replies = [change("add", GERMAN)]
    with opened(database, endpoint, clock) as ledger:
        ledger.compact()
        assert (facts(ledger), ledger.status().unread, ledger.reviews()) == ([GERMAN], 0, [])
        assert ledger.history(scope="episode") == [] and ledger.verify().ok


def test_an_unread_turn_goes_after_its_second_period(database):
    clock = Clock()
    with Ledger(database, clock=clock) as ledger:
        given(ledger, turn("1", GERMAN), boundary())
        ledger.consolidate()
        clock.advance(days=29)
        assert (ledger.compact().purged, ledger.status().unread, ledger.reviews()) == (1, 0, [])
