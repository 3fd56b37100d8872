"""The wire format, against llama.cpp. The model is tiny, so these tests ask for little judgement."""

import pytest

from stilltrue.domain.errors import UnavailableError
from stilltrue.infra.models.language import LanguageModel
from stilltrue.language import LanguageExtractor, judge_doubt
from tests.extraction.threads import thread


def test_a_fact_is_extracted(llama):
    extractor = LanguageExtractor(LanguageModel(llama, "small", "key-123", 240))
    [extract] = extractor.extract("t", thread("The refund window is 45 days."), ongoing=False)
    assert "45 days" in extract.fact
    assert extract.turns == ("1",)


def test_a_doubt_is_judged(llama):
    model = LanguageModel(llama, "small", "key-123", 240)
    assert judge_doubt(model, "larkspur", "The office is in Leeds", "The logo is green") == "new"


def test_a_wrong_key_is_named_as_a_possible_cause(llama):
    with pytest.raises(UnavailableError, match=r"HTTP 401.*key"):
        judge_doubt(LanguageModel(llama, "small", "wrong"), "larkspur", "a", "b")
