from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.guard import DATA, examples, fill, report
from stilltrue.domain.screen import Screen, cards, credentials, health, locks, numbers, one_offs, personal, tokens
from stilltrue.domain.screen.disguise import origins, undisguised
from stilltrue.domain.screen.rules import Rulebook

screen = Screen()
TUNING = DATA / "guard_tuning.jsonl"
WORDS = """password pin key token secret login with is the for card passport bearer admin value name fact attribute
    redacted [redacted] ://u: @host %20 %3D \u200b é ｐｗ sunflower 4821 - / : = , . " ' ( )"""
PIECES = [*WORDS.split(), *[" "] * 12, *fill("{{PASSWORD}}{{CARD}}{{HEX32}}{{JWT}}{{SSN}}{{IBAN}}{{PEM}}", 2)[1]]
texts = st.lists(st.sampled_from(PIECES), max_size=10).map("".join) | st.sampled_from(PIECES)
values = st.recursive(
    texts | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=5,
)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.dictionaries(texts, values, max_size=3))
def test_redaction_is_complete_and_idempotent_and_touches_only_secrets(fields):
    redacted = screen.redact(fields)
    assert screen.secret(redacted) is None
    assert screen.redact(redacted) == redacted
    assert (redacted == fields) == (screen.secret(fields) is None)


@settings(derandomize=True, deadline=None)
@given(st.text() | texts)
def test_each_plain_character_has_an_origin(text):
    assert len(origins(text)) == len(undisguised(text)) + 1


def test_the_cues_never_hide_what_a_rule_would_find():
    areas = (cards, credentials, health, locks, numbers, one_offs, personal, tokens)
    rules = [rule for area in areas for rule in area.RULES]
    identity_map = Rulebook(rules)
    for _, record, _ in examples(TUNING, 1):
        fact = undisguised(record["fact"])
        assert list(identity_map.find(fact)) == [span for rule in rules for span in rule.find(fact)], fact


def test_the_tuning_examples_meet_the_targets_and_no_ordinary_one_is_rejected(capsys):
    assert report(screen, TUNING, 2, show_misses=False)
    assert "rejected as secrets: 0; rejected fillings that outlive redaction: 0" in capsys.readouterr().out
