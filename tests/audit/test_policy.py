import pytest

from stilltrue import ForbiddenError, Grant, StilltrueError
from tests.upkeep.given import claim, compact, events, given, kept

DRAFT = claim("d", "Opens with the pelican story", kind="draft", attribute="intro")
SAM = {"scope": "collaborator", "subject": "sam"}


def days(ledger, id, **asked):
    memory = ledger.get(id, **asked)
    return (memory.valid_until - memory.valid_from).days


def test_a_process_with_no_settings_obeys_those_that_another_recorded(opened, database, clock):
    stating, plain = opened(database, policy={"draft_days": 60}), opened(database)
    given(plain, claim("early", "Says hello", kind="draft", attribute="greeting"))
    assert (stating.policy().draft_days, events(stating, "policy_set")) == (60, [])
    given(stating, DRAFT)
    given(plain, DRAFT | {"tenant": "acme"})
    assert (days(plain, "early"), days(plain, "d"), days(plain, "d", tenant="acme")) == (7, 60, 60)
    clock.advance(days=30)
    assert compact(plain).purged == 0
    given(opened(database, policy={"draft_days": 60}), claim("x", "Pays late", attribute="pay"))
    assert len(events(plain, "policy_set")) == 1


def test_a_tenant_s_own_terms_go_over_the_settings_and_the_profile(opened):
    ledger = opened(policy={"draft_days": 60, "metric_days": 10})
    ledger.set_policy(tenant="acme", draft_days=2, by="priya")
    policy = ledger.set_policy(tenant="acme", profile="coding")
    assert (policy.draft_days, policy.metric_days, policy.task_days, policy.scopes) == (2, 10, 30, ("project", "repo"))
    assert ledger.set_policy(tenant="acme", profile="agency").scopes == ("project", "repo")
    assert ledger.policy().draft_days == 60


def test_a_dry_run_leaves_the_settings_to_be_recorded(opened):
    ledger = opened(policy={"draft_days": 60})
    with ledger.dry_run():
        given(ledger, DRAFT)
    given(ledger, DRAFT)
    assert days(ledger, "d") == 60


def test_a_scope_of_its_own_works_everywhere_and_only_in_its_tenant(ledger):
    ledger.set_policy(tenant="home", add_scopes="User")
    record = claim("a", "Likes tea", scope="user", subject="sam", attribute="drink")
    assert [r.code for r in ledger.ingest([record | {"tenant": "home"}, record])] == [None, "unknown_scope"]
    assert [m.id for m in ledger.show(tenant="home", scope="user")] == ["a"]
    assert [m.id for m in ledger.context(tenant="home", subject="sam").memories] == ["a"]
    assert ledger.create_key("bot", tenant="home", scopes="user")[1].scopes == ["user"]
    for ask in (ledger.show, lambda scope: ledger.erase(subject="sam", scope=scope)):
        with pytest.raises(StilltrueError, match="must be one of"):
            ask(scope="user")
    assert ledger.erase(tenant="home", subject="sam", scope="user").ids == ["a"]


@pytest.mark.parametrize(
    ("fact", "fields", "status"),
    [
        ("Sam is allergic to peanuts", {}, "applied"),
        ("Birthday is 4 May 1988", {}, "applied"),
        ("Lives at 14 Harbour Road, Leith", {}, "applied"),
        ("Sam's wife has diabetes", {}, "quarantined"),
        ("Priya is pregnant", {}, "quarantined"),
        ("Sam is allergic to peanuts", {"scope": "client"}, "quarantined"),
        ("Sam is diabetic and his salary is $90,000", {}, "quarantined"),
        ("The password is hunter2hunter2", {}, "rejected"),
    ],
)
def test_an_assistant_keeps_only_a_person_s_own(local, fact, fields, status):
    local.set_policy(profile="assistant")
    assert local.remember(fact, attribute="note", **SAM | fields).status == status
    compact(local)
    assert len(local.show()) == (status == "applied")


def test_a_change_is_judged_where_its_target_stands(local):
    local.set_policy(profile="assistant")
    given(
        local, claim("own", "Eats anything", attribute="diet", **SAM), claim("firm", "Eats anything", attribute="diet")
    )
    changes = [("own", "Is allergic to shellfish"), ("firm", "Is allergic to shellfish"), ("own", "Noor is diabetic")]
    assert [local.supersede(*change).status for change in changes] == ["applied", "quarantined", "quarantined"]


@pytest.mark.parametrize("terms", [{}, {"profile": "spy"}, {"draft_days": 0}, {"add_scopes": "a/b"}, {"drafts": 3}])
def test_bad_terms_record_nothing(local, terms):
    with pytest.raises(StilltrueError):
        local.set_policy(**terms)
    assert local.status().position == 0


@pytest.mark.parametrize("grant", [Grant(allow=frozenset({"read", "write"})), Grant(subjects=("sam",)), Grant("acme")])
def test_a_lesser_key_cannot_set_it(local, grant):
    with pytest.raises(ForbiddenError):
        local.granted(grant).set_policy(tenant="default", draft_days=1)


def test_a_shorter_timer_purges_nothing_early(local, clock):
    given(local, DRAFT)
    local.set_policy(draft_days=1)
    clock.advance(days=5)
    compact(local)
    assert kept(local) == {"d"}
