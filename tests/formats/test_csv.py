import pytest

from stilltrue.domain.errors import StilltrueError
from tests.formats.reading import bodies, deliveries

PLAIN = 'subject,fact\nfern,"Budget is $9,000; ""firm"""\nzoë,Likes tea\n'
FERN, ZOE = {"subject": "fern", "fact": 'Budget is $9,000; "firm"'}, {"subject": "zoë", "fact": "Likes tea"}


def separated(mark):
    return PLAIN.replace("t,f", f"t{mark}f").replace("n,", f"n{mark}").replace("ë,", f"ë{mark}")


@pytest.mark.parametrize(
    "text",
    [
        PLAIN,
        PLAIN.rstrip(),
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace("\n", ",\n"),
        PLAIN.replace("\n", "\n,\n  \n\n"),
        *map(separated, [";", "\t", "|", ", "]),
        "sep=;\n" + separated(";"),
        '[Export] of "June\nSource,CRM\n\n' + PLAIN,
        f"```csv\n{PLAIN}```\n",
        PLAIN.replace("zoë", "\ufeffsubject,fact\nzoë"),
    ],
)
@pytest.mark.parametrize("name", ["-", "notes.CSV"])
def test_every_way_of_saving_gives_the_same_records(text, name):
    assert bodies(text, name) == [FERN, ZOE]


def test_a_quoted_cell_keeps_its_line_breaks_and_later_rows_their_lines():
    found = deliveries('subject,fact\nfern,"one\n\n""two"",x\nthree"\nzoë,Likes tea\n')
    assert [(d.origin, d.body["fact"]) for d in found] == [
        ("notes:2", 'one\n\n"two",x\nthree'),
        ("notes:6", "Likes tea"),
    ]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (b"moss,Budget is $9,000", "expected 2 cells as in the header, found 3"),
        (b"moss", "found 1"),
        (b'moss,"closed" early', "after a closing quote"),
        (b"moss,caf\xe9", "not UTF-8"),
        pytest.param(b"moss," + b"x" * 200_000, "64 KiB", id="long line"),
    ],
)
@pytest.mark.parametrize("last", ['zoë,"Likes tea"', "zoë,Likes tea"])
def test_a_bad_row_is_refused_alone(row, cause, last):
    bad, *rest = deliveries(b"subject,fact\n" + row + f"\nzoë,Likes tea\n{last}\n".encode())
    assert (bad.origin, bad.body) == ("notes:2", None)
    assert cause in bad.problem
    assert [d.body for d in rest] == [ZOE, ZOE]


@pytest.mark.parametrize("cell", ['"never closed', '"' + "inner,text\n" * 20_000 + '"'], ids=["open", "long"])
@pytest.mark.parametrize("rest", ["", '\nzoë,"Likes tea"\n', "\nzoë,Likes tea\n"])
def test_a_quote_that_does_not_close_ends_the_reading_at_its_line(cell, rest):
    first, bad = deliveries(f"subject,fact\nzoë,Likes tea\nmoss,{cell}{rest}")
    assert (first.body, bad.origin, bad.body) == (ZOE, "notes:3", None)
    assert "nothing from here on was read" in bad.problem


def test_a_column_without_a_name_is_kept():
    assert bodies(",subject,fact\n0,zoë,Likes tea\n") == [{"column_1": "0", **ZOE}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a1,client,fern,fact,Likes tea\na2,client,fern,fact,Likes cake\n", "no header"),
        ("subject,valid_from,Valid From\n", "columns 2 and 3"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_cause(text, cause):
    with pytest.raises(StilltrueError, match=cause):
        deliveries(text, "-")
