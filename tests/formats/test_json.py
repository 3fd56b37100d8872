import gzip
import io
import json
import tracemalloc
from itertools import chain, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stilltrue.consumers.formats import FORMATS, cursor, read
from stilltrue.consumers.formats.json_record import delivery_from_json
from stilltrue.domain.errors import StilltrueError
from stilltrue.domain.limits import MAX_BYTES
from tests.formats.reading import Chunks, bodies, deliveries

A, B = {"id": "a", "fact": 'Café, "6}" [wide]\u2028'}, {"id": "b", "metadata": {"tags": [{"x": 1}]}}
LINE_A, LINE_B = json.dumps(A, ensure_ascii=False), json.dumps(B)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"fact": "private" oops}', "not valid JSON"),
        (b"not private", "expected an object"),
        (b'{"fact": "private \xe9"}', "not UTF-8"),
        (b'{"private": NaN}', "NaN"),
        (b'{"private": -Infinity}', "infinite"),
        (b'{"private": 1e999}', "infinite"),
        (b'{"fact": "private\x00"}', "NUL"),
        (b'["private"]', "found an array"),
        (b"", "empty"),
        pytest.param(b"[" * 5000 + b"]" * 5000, "nested", id="deep"),
        pytest.param(b'{"fact": "' + b"private " * 9000 + b'"}', "64 KiB", id="big"),
    ],
)
def test_a_bad_message_names_its_cause_and_not_its_content(data, cause):
    delivery = delivery_from_json(data, "activity[0]@4")
    assert (delivery.body, delivery.origin) == (None, "activity[0]@4")
    assert cause in delivery.problem
    assert "private" not in delivery.problem


def test_huge_integers_are_not_rounded():
    body = delivery_from_json(b'{"a": %d, "b": %d, "c": %d}' % (10**30, 10**30 + 1, 2**64 - 1), "here").body
    assert body == {"a": 10**30, "b": 10**30 + 1, "c": 2**64 - 1}


@pytest.mark.parametrize(
    "text",
    [
        f"{LINE_A}\n{LINE_B}",
        f"\ufeff{LINE_A}\r\n  \r\n{LINE_B}\r\n\r\n",
        f"{LINE_A}\r{LINE_B}\r",
        f"{LINE_A},\n{LINE_B},\n",
        f"```json\n{LINE_A}\n{LINE_B}\n```\n",
        f"[{LINE_A},{LINE_B}]",
        f"[\n{LINE_A},\n{LINE_B},\n]\n",
        json.dumps([A, B], indent=2),
        json.dumps([A, B], indent=0),
        json.dumps(A, indent=2) + "\n" + json.dumps(B, indent=2),
        LINE_A + "\n" + json.dumps(B, indent="\t"),
    ],
)
@pytest.mark.parametrize("name", ["-", "notes.JSONL"])
def test_every_layout_gives_the_same_records(text, name):
    assert bodies(text, name) == [A, B]


@pytest.mark.parametrize("text", ["", "\n\n", "[]", "[ ]\n"])
def test_an_empty_file_has_no_records(text):
    assert bodies(text) == []


def test_the_origin_is_the_base_name_and_the_line():
    assert [d.origin for d in deliveries(f"\n{LINE_A}\n\n{LINE_B}", "some/where/n.jsonl")] == ["n.jsonl:2", "n.jsonl:4"]
    assert [d.origin for d in deliveries(json.dumps([A, B], indent=1), "-")] == ["stdin:2", "stdin:6"]


BAD_LINES = [b'{"id": "x", "fact": "cut', b'{"id":', b'{"tags": [', b"{", b"oops", b"[1, 2]", b"null", b'{"a": "\xff"}']


@pytest.mark.parametrize("bad", [*BAD_LINES, pytest.param(b'{"a": "' + b"x" * 200_000 + b'"}', id="big")])
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_bad_line_is_refused_alone(bad, place):
    lines, expected = [LINE_A.encode(), LINE_B.encode()], [A, B]
    lines.insert(place, bad)
    expected.insert(place, None)
    assert bodies(b"\n".join(lines)) == expected


BAD_ELEMENTS = ['{"a": NaN}', '{"a": 1', '"a": 1, "b": 2}', '{"a": "5" nails"}', '{"a": [1}', "7", '"text"', "[{}]"]


@pytest.mark.parametrize("bad", [*BAD_ELEMENTS, pytest.param('{"a": "' + "x" * 200_000 + '"}', id="big")])
@pytest.mark.parametrize("comma", [",", ",\n"])
def test_a_bad_element_is_refused_alone(bad, comma):
    assert bodies("[" + comma.join([LINE_A, bad, LINE_B]) + "]") == [A, None, B]


def test_an_array_that_was_cut_short_says_so():
    first, last = deliveries(f"[{LINE_A},")
    assert first.body == A
    assert "cut short" in last.problem


@pytest.mark.parametrize("end", ["", "\n", "\r\n"])
def test_the_limit_is_exact_and_counts_bytes(end):
    fits = '{"a":"' + "x" * (MAX_BYTES - 8) + '"}'
    assert bodies(fits + end) == [json.loads(fits)]
    assert bodies(fits.replace("x", "é", 1) + end) == [None]


TEXT = st.text('a"\\{}[],: \né', max_size=8)
PLAIN = st.none() | st.integers(-9, 9) | TEXT
VALUES = PLAIN | st.lists(PLAIN | st.dictionaries(TEXT, PLAIN, max_size=2), max_size=2)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.dictionaries(TEXT, VALUES, max_size=3), max_size=3), st.sampled_from([None, 0, 2]), st.integers(2, 9)
)
def test_a_valid_array_reads_as_json_does_wherever_its_pieces_end(records, indent, piece):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cursor, "PIECE", piece)
        assert bodies(json.dumps(records, indent=indent), format="json") == records


SCRAPS = [b"{", b"}", b"[", b"]", b'"', b"\\", b",", b":", b"\n", b"\xff", b"- ", b"# ", b'"results":', b"scope,fact\n"]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(SCRAPS), max_size=20).map(b"".join), st.sampled_from([None, *FORMATS]))
def test_any_bytes_give_deliveries_or_a_clear_error(data, format):
    try:
        found = deliveries(data, format=format)
    except StilltrueError as error:
        found = []
        assert "notes" in str(error)
    assert all([d.body is not None, bool(d.problem), bool(d.skip)].count(True) == 1 for d in found)


@pytest.mark.parametrize(
    ("head", "filler", "tail"),
    [
        (b'{"a": "', b"x", b'"}\n{"fact": "f"}'),
        (b'[{"a": "', b"x", b'"}, {"fact": "f"}]'),
        (b"fact\n", b"x", b"\nf\n"),
    ],
)
def test_a_huge_record_is_passed_over_in_constant_memory(head, filler, tail):
    pipe = io.BufferedReader(Chunks(chain([head], repeat(filler * 2**16, 200), [tail])))
    tracemalloc.start()
    try:
        *refused, last = read(pipe, "-")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "64 KiB" in refused[-1].problem
    assert last.body == {"fact": "f"}
    assert peak < 3 * 2**20


@pytest.mark.parametrize("first", [b'{"fact": "f"}\n', b'[{"fact": "f"},\n', b"fact\nf\n"])
def test_a_record_is_given_before_the_pipe_is_read_again(first):
    pipe = Chunks([first, b"more"])
    assert next(read(io.BufferedReader(pipe), "-")).body == {"fact": "f"}
    assert pipe.given == 1


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (LINE_A.encode("utf-16"), "n.jsonl", "UTF-16"),
        (b'{"stilltrue_export":1,"format":1}', "e.jsonl", "stilltrue import"),
        (gzip.compress(b"{}", mtime=0), "n.gz", "compressed"),
        (b"PK\x03\x04", "n.xlsx", "workbook"),
        (b"- a bullet", "MEMORY.md", "--format markdown"),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause(data, name, cause):
    with pytest.raises(StilltrueError, match=cause):
        deliveries(data, name)


def test_options_fill_what_is_absent_and_leave_a_change_to_its_target():
    records = [
        {"fact": "f", "Scope": "org", "Subject": ""},
        {"type": "corrected", "target": "a"},
        {"specversion": "1.0", "type": "stilltrue.message", "data": {"text": "t"}},
    ]
    claim, change, event = bodies(json.dumps(records), scope="client", subject="fern", tenant="acme")
    assert claim == {"fact": "f", "Scope": "org", "subject": "fern", "tenant": "acme"}
    assert change == {"type": "corrected", "target": "a", "tenant": "acme"}
    assert event["data"] == {"text": "t", "tenant": "acme", "about": {"client": "fern"}}
