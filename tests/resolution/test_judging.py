import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stilltrue.domain.errors import UnavailableError
from stilltrue.domain.quantities.parser import read
from stilltrue.domain.resolution.decision import decide
from stilltrue.domain.resolution.verdict import Candidate, Odds, Thresholds


def standing(*facts):
    return [Candidate(str(n), fact, None) for n, fact in enumerate(facts)]


def refuse(texts):
    raise UnavailableError("no model")


def test_the_first_fact_of_a_subject_needs_no_model(verdict):
    assert verdict("Likes tea", [], refuse).outcome == "new"


def test_nothing_is_guessed_without_the_model(verdict):
    with pytest.raises(UnavailableError):
        verdict("Target CPA is $32", standing("Target CPA is $40"), refuse)


def test_an_update_finds_its_fact_beside_a_sibling(verdict):
    facts = standing("The daily budget is $400", "The monthly budget is $9,000")
    found = verdict("The monthly budget is $12,000", facts)
    assert (found.outcome, found.target) == ("update", "1")


class Fixed:
    thresholds = Thresholds(update=0.9, restate=0.8, ask=0.3, near=0)


@pytest.mark.parametrize(
    ("odds", "outcome", "target"),
    [
        ([(0.95, 0, 0.05), (0.5, 0, 0.5)], "update", "0"),
        ([(0.1, 0, 0.9), (0.85, 0, 0.15)], "doubt", "1"),
        ([(0.95, 0, 0.05), (0.96, 0, 0.04)], "update", "1"),
        ([(0.95, 0, 0.05), (0, 0.9, 0.1)], "restate", "1"),
        ([(0.2, 0.05, 0.75)], "new", None),
    ],
)
def test_the_odds_settle_ask_or_let_be(odds, outcome, target):
    weighed = [(Candidate(str(n), "Opens early"), Odds(*its)) for n, its in enumerate(odds)]
    found = decide(Candidate("", "The doors open at dawn"), weighed, Fixed())
    assert (found.outcome, found.target) == (outcome, target)


def test_however_sure_the_judge_another_amount_is_not_merged_away():
    weighed = [(Candidate("old", "The fee is $90"), Odds(0, 1, 0))]
    assert decide(Candidate("", "The fee is ninety dollars"), weighed, Fixed()).outcome == "restate"
    assert decide(Candidate("", "The fee is $19"), weighed, Fixed()).outcome == "doubt"


def test_long_texts_that_differ_only_at_the_end_are_not_merged(verdict):
    start = "The terms are long and dull. " * 40
    assert verdict(start + "Pay in 30 days", standing(start + "Never pay")).outcome == "doubt"


def test_candidates_with_vectors_are_not_embedded_again(verdict, embed):
    filler = embed(["The office has a plant"])[0]
    facts = [Candidate(str(n), f"The office has plant {n}", None, vector=filler) for n in range(10_000)]
    facts[7000] = Candidate("cpa", "Target CPA is $40", None, vector=embed(["Target CPA is $40"])[0])
    asked = []
    found = verdict("Target CPA is $32", facts, lambda texts: asked.extend(texts) or embed(texts))
    assert (found.outcome, found.target, asked) == ("update", "cpa", ["Target CPA is $32"])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1,250", "one thousand two hundred and fifty"),
        ("3.5%", "three and a half per cent"),
        ("2.5 kg", "two point five kilos"),
        ("$1.2m", "1,200,000 dollars"),
        ("€500k", "half a million euros"),
        ("90 minutes", "an hour and a half"),
        ("5 weeks", "35 days"),
        ("8:30 am", "half past eight in the morning"),
        ("12 am", "midnight"),
        ("every other week", "fortnightly"),
        ("twice a year", "every six months"),
        ("1 March 2026", "2026-03-01"),
    ],
)
def test_one_value_written_two_ways_reads_the_same(one, other):
    assert len(read(one).values) == 1
    assert read(one).terms == read(other).terms


WORDS = "the a is not no to from of $ % - / 0 7 1,000 2.5 one hundred half every once day may pm Dana likes ? 茶 now"
FACTS = st.text(max_size=30) | st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join)


@settings(max_examples=60)
@given(start=FACTS, old=FACTS, new=FACTS)
def test_any_text_gets_a_verdict(start, old, new, verdict):
    found = verdict(f"{start} {new}", [Candidate("a", f"{start} {old}", old or None)])
    assert (found.target is None) == (found.outcome == "new")
    assert 0 <= found.confidence <= 1.001


def test_importing_loads_nothing_heavy():
    code = (
        "import sys, stilltrue.domain.resolution.decision, stilltrue.infra.models.local;"
        "sys.exit(bool({'numpy', 'onnxruntime', 'huggingface_hub'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
