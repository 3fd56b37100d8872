import pytest

from stilltrue.domain.resolution.clashes import Clashes
from stilltrue.domain.resolution.verdict import Candidate


@pytest.fixture
def clashes(embed, judge):
    return lambda memories: Clashes(embed, judge).among(memories, {one.id for one in memories}, "larkspur")


def named(**facts):
    return [Candidate(name, fact, name) for name, fact in facts.items()]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("monthly_budget", "budget_per_month"),
        ("monthly_budget", "month_budget"),
        ("monthly_budget", "monthlybudget"),
        ("target_cpa", "cpa_goal"),
        ("max_upload_size", "upload_size_limit"),
        ("timezone", "time_zone"),
        ("account_mgr", "account_manager"),
    ],
)
def test_two_names_for_one_thing_are_found(one, other, clashes):
    assert clashes(named(**{one: "40", other: "90"})) == [(one, other, "contradiction")]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("monthly_budget", "daily_budget"),
        ("min_order", "max_order"),
        ("read_limit", "write_limit"),
        ("q1_budget", "q2_budget"),
        ("budget", "travel_budget"),
        ("start_date", "end_date"),
        ("预算", "地址"),
    ],
)
def test_siblings_are_not_synonyms_even_with_facts_worded_alike(one, other, clashes):
    assert clashes(named(**{one: "The amount is $40", other: "The amount is $90"})) == []


def test_unlike_names_are_mostly_seen_as_synonyms_when_their_facts_state_one_property(clashes):
    pairs = [
        {"city": "Lives in Porto", "residence": "Lives in Ghent"},
        {"boss": "Reports to Ilse", "manager": "Reports to Karim"},
        {"phone": "The number is 555-0134", "mobile": "The number is 555-0199"},
        {"employer": "Works at Norrvik", "company": "Works at Halden"},
        {"fee": "The retainer is $400", "price": "The retainer is $450"},
        {"deadline": "Launch is on 3 March", "due": "Launch is on 9 April"},
    ]
    missed = [pair for pair in pairs if clashes(named(**pair, pet="Has a cat")) != [(*pair, "contradiction")]]
    assert len(missed) <= 2, missed


def test_duplicates_and_contradictions_across_slots(clashes):
    memories = [
        Candidate("a", "The monthly budget is $9,000", "monthly_budget"),
        Candidate("b", "The daily budget is $400", "daily_budget"),
        Candidate("c", "Monthly budget is $12,000", "spend_cap"),
        Candidate("d", "Tokens expire after 60 minutes", None),
        Candidate("e", "Tokens expire after one hour", "token_lifetime"),
        Candidate("f", "Likes tea", None),
        Candidate("g", "Likes jazz", None),
        Candidate("h", "Allows competitor bidding", None),
        Candidate("i", "Does not allow competitor bidding", None),
    ]
    expected = [("a", "c", "contradiction"), ("d", "e", "duplicate"), ("h", "i", "contradiction")]
    assert clashes(memories) == expected


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (("search_budget", "Budget is $400"), ("social_budget", "Budget is $400")),
        (("billing_city", "Based in Porto"), ("shipping_city", "Based in Ghent")),
        (("price", "$40"), ("deposit", "$40")),
        (("newsletter", "yes"), ("marketing_emails", "yes")),
        (("food", "林薇喜欢吃面条"), ("city", "林薇住在成都")),
    ],
)
def test_facts_told_apart_by_their_attributes_do_not_clash(one, other, clashes):
    assert clashes([Candidate(name, fact, name) for name, fact in (one, other)]) == []


def test_a_thousand_copies_give_a_chain_and_not_every_pair(clashes):
    assert len(clashes([Candidate(str(n), "Target CPA is $40", None) for n in range(1000)])) == 999
