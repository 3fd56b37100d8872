import pytest

from stilltrue.domain.terms import is_latin, spelt_out, terms
from stilltrue.projections.search.ranking.names import spelling, without


@pytest.mark.parametrize(
    ("asked", "stored"),
    [
        ("renewing", "The contract renews in May"),
        ("9000", "The budget is $9,000"),
        ("CAFE", "They meet at the café"),
        ("strasse", "Die Straße ist gesperrt"),
        ("ＲＯＡＳ", "Target ROAS is 3"),
        ("成都", "林薇住在成都"),
        ("猫", "她养了一只猫"),
        ("ラーメン", "田中さんはラーメンが好きです"),
        ("서울", "민수는 서울에 산다"),
        ("กรุงเทพ", "สมชายอาศัยอยู่ในกรุงเทพมหานคร"),
        ("slack", "请用Slack联系"),
        ("दिल्ली", "वह दिल्ली में रहती है"),
        ("كتاب", "هذا كِتَاب جديد"),
    ],
)
def test_every_term_asked_is_found(asked, stored):
    assert terms(asked)
    assert set(terms(asked)) <= set(terms(stored))


def test_an_inflected_word_shares_a_term_with_its_base():
    assert set(terms("Москва")) & set(terms("Она живёт в Москве"))


def test_the_words_of_asking_are_no_terms():
    assert terms("What is it that they do?") == []


def test_names_are_spelt_out():
    assert spelt_out("monthlyBudget") == "monthly Budget"
    assert spelt_out("target_CPA-max") == "target CPA max"


def test_a_latin_word_does_not_make_a_text_latin():
    assert is_latin("Où est le café?")
    assert not is_latin("她在哪个城市用 CRM 工作")


def test_a_name_is_cut_only_where_it_starts():
    firsts, parts = frozenset(terms("Parcelwing")), frozenset(terms("Parcelwing shipping"))
    assert without("What is Parcelwing Shipping's shipping fee?", firsts, parts) == "What is fee?"
    assert without("Is shipping free at Parcelwing?", firsts, parts) == "Is shipping free at"


def test_a_whole_name_is_needed_to_name_in_full():
    assert spelling("tansy_oak") in spelling("What does Tansy Oak's contract say?")
    assert spelling("tansy_oak") not in spelling("What does Tansy get?")
    assert spelling("larkspur") not in spelling("Is the larkspurs' rate low?")
