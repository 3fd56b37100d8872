"""How a statement is put together from a turn's own words and borrowed ones."""

import pytest

from stilltrue.domain.extraction.marks import Mark, Quote, Said


@pytest.mark.parametrize(
    ("before", "borrowed", "own", "join", "statement"),
    [
        ("What is the notice period?", "the notice period", "30 days", "topic", "the notice period: 30 days"),
        ("Noted. Which bank do you use?", "bank do you use", "Triodos", "topic", "Which bank do you use? Triodos"),
        ("Tell me about the warehouse.", "the warehouse", "is in Ghent", "lead", "the warehouse is in Ghent"),
        ("Tell me about Noor.", "Noor", "'s desk is upstairs", "lead", "Noor's desk is upstairs"),
        ("And for returns?", "for returns", "we use DHL", "tail", "we use DHL for returns"),
    ],
)
def test_borrowed_words_join_the_answer(before, borrowed, own, join, statement):
    start = before.index(borrowed)
    mark = Mark("fact", ("client",), Quote(0, 0, len(own)), join, Quote(1, start, start + len(borrowed)))
    assert mark.statement([Said("assistant", before), Said("user", own)]) == statement
