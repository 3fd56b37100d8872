from stilltrue import Settings
from tests.erasure.stories import story
from tests.upkeep.given import boundary, claim, compact, given, head, turn


def told(found):
    return sorted((one.change, (one.before or one.after).id) for one in found)


def test_the_same_settings_believe_the_same(local, clock):
    for seed in range(25):
        local.ingest(story(seed, f"t{seed}"))
        assert told(local.replay(tenant=f"t{seed}")) == [], seed


def test_verdicts_reverts_erasures_and_purges_stand(local, clock):
    given(local, turn("t", "Our refund window is 45 days."), boundary())
    local.consolidate()
    clock.advance(days=20)
    compact(local)
    given(
        local,
        turn("u", "We only ship on Fridays.", "t2"),
        turn("v", "We never discount teapots.", "t2"),
        boundary(thread="t2"),
    )
    local.consolidate()
    given(local, *(claim(name, f"Plan is {name}", attribute="plan", time="2025-01-01") for name in ("gold", "tin")))
    local.settle(local.reviews()[0].id, keep="gold")
    given(local, claim("q", "Her salary is $90,000", attribute="pay"))
    local.settle(local.reviews()[0].id, release=True)
    for name in ("old", "new", "wrong"):
        given(local, claim(name, f"Room is the {name} one", attribute="room"))
    local.revert("wrong")
    local.erase(id="new")
    before = head(local)
    assert (len(local.show(subject="larkspur")), told(local.replay()), head(local)) == (3, [], before)


def test_other_settings_give_a_diff(ledger, clock):
    given(ledger, claim("d", "Opens with a joke", kind="draft", attribute="intro"))
    given(
        ledger,
        claim("k", "CPA was $4", kind="metric", attribute="cpa"),
        claim("c", "Code name is bluebird", attribute="code"),
    )
    given(ledger, claim("h", "Is allergic to peanuts", scope="collaborator", subject="sam", attribute="diet"))
    clock.advance(days=3)
    policy = {"draft_days": 2, "metric_days": 30, "profile": "assistant"}
    other = Settings(policy=policy, screen={"personal_patterns": ["bluebird"]})
    assert told(ledger.replay(other)) == [("added", "h"), ("changed", "k"), ("ended", "c"), ("ended", "d")]
    assert ledger.policy().draft_days == 7
