import json
from datetime import UTC, datetime

import pytest

from stilltrue import Ledger
from stilltrue.consumers.formats.otlp import deliveries_from_otlp
from tests.formats.tracing import as_json, as_protobuf, chat, memory, messages, span


@pytest.fixture(params=[as_protobuf, as_json])
def export(request):
    return lambda *spans: deliveries_from_otlp(request.param(*spans), "otlp_spans[0]@3")


def test_messages_become_turns_timed_by_their_span(export):
    question, answer = export(chat(0, "Budget?", "$9,000"))
    assert question.body == {"id": question.body["id"], "type": "message", "thread": "conv-1"} | {
        "role": "user",
        "text": "Budget?",
    }
    assert (answer.body["role"], answer.body["text"], answer.origin) == ("assistant", "$9,000", "otlp_spans[0]@3")
    assert [question.time, answer.time] == [datetime(2026, 6, 30, 9, 12, second, tzinfo=UTC) for second in (0, 1)]


def test_a_turn_is_about_the_user_whose_memories_the_store_keeps(export):
    attributes = {"gen_ai.conversation.id": "conv-1", "gen_ai.input.messages": json.dumps(messages("Hi"))}
    (turn,) = export(span(0, attributes | {"user.id": "fernhill"}))
    assert turn.body["about"] == {"client": "fernhill"}


def test_resent_history_is_the_same_records_and_a_repeated_word_is_not(export):
    first = [d.body for d in export(chat(0, "Yes", "Sure?"))]
    second = [d.body for d in export(chat(5, "Yes", "Sure?", "Yes", "Done"))]
    assert second[:2] == first
    assert len({body["id"] for body in second}) == 4


def test_a_trimmed_history_is_still_the_same_records(export):
    whole, trimmed = export(chat(0, "a", "b", "c", "d")), export(chat(5, "c", "d", "e", "f"))
    assert [d.body for d in trimmed[:2]] == [d.body for d in whole[2:]]


def test_conversations_do_not_share_turns(export):
    assert len({d.body["id"] for d in export(chat(0, "Hi", "Hello"), chat(0, "Hi", "Hello", thread="conv-2"))}) == 4


def test_structured_attributes_read_as_json_strings_do(export):
    structured = export(chat(0, "Hi", "Hello", encode=list))
    assert [d.body["text"] for d in structured] == ["Hi", "Hello"]
    assert structured == export(chat(0, "Hi", "Hello"))


def test_both_encodings_give_the_same_deliveries():
    spans = [chat(0, "Hi", "Hello"), memory(2, "create", "k", {"diet": "vegan"})]
    found = deliveries_from_otlp(as_json(*spans), "here")
    assert found == deliveries_from_otlp(as_protobuf(*spans), "here")
    assert json.loads(found[-1].body["fact"]) == {"diet": "vegan"}


def test_the_versions_of_a_stored_record_share_a_slot_and_no_other_does(export):
    spans = [memory(0, "create", "a-1", "Tea"), memory(2, "update", "a-1", "Coffee"), memory(4, "upsert", "A1", "Cake")]
    made, changed, other = (d.body for d in export(*spans))
    assert made["attribute"] == changed["attribute"] != other["attribute"]
    assert made["id"] != changed["id"]
    assert (made["subject"], made["agent"], made["fact"]) == ("fernhill", "planner", "Tea")
    assert made["metadata"] == {"store_id": "prefs", "record_id": "a-1"}


@pytest.mark.parametrize(
    ("unusable", "reason"),
    [
        (span(0, {"http.request.method": "GET"}), "no GenAI messages"),
        (chat(0, "Hi", "Hello", encode=lambda value: json.dumps(value)[:30]), "length limit"),
        (chat(0, "Hi", "Hello", encode=lambda value: "[1]"), "list of objects"),
        (memory(0, "search", "k", "Tea"), "writes no memory"),
        (memory(0, "create", "k"), "content"),
        (memory(0, "update", None, "Tea"), "the id"),
        (memory(0, "delete"), "the id"),
        (memory(0, "create", "k", "Tea", failed=True), "failed"),
        (span(0, {"gen_ai.operation.name": "create_memory"}), "user.id"),
    ],
)
def test_an_unusable_span_is_skipped_alone(export, unusable, reason):
    skipped, kept = export(unusable, memory(2, "create", None, "Cake"))
    assert (skipped.body, skipped.problem) == (None, None)
    assert reason in skipped.skip
    assert kept.body["fact"] == "Cake"


@pytest.mark.parametrize(
    "data", [b"", b"\xff\xff", b"{", b'{"resourceMetrics": []}', b'{"resourceSpans": [1]}', b'{"resourceSpans": 1}']
)
def test_what_is_not_a_trace_export_is_one_problem(data):
    (delivery,) = deliveries_from_otlp(data, "here")
    assert "OTLP" in delivery.problem or "JSON" in delivery.problem


def test_protobuf_that_begins_like_json_is_still_protobuf():
    exports = (as_protobuf(span(0, {"pad": "x" * size})) for size in range(60))
    (delivery,) = deliveries_from_otlp(next(data for data in exports if data.startswith(b"\n{")), "here")
    assert "no GenAI messages" in delivery.skip


def test_a_turns_id_cannot_be_used_to_guess_its_redacted_secret(export):
    one, other = (export(chat(0, f"Use card {card}", "Ok"))[0] for card in ("4111111111111111", "5555555555554444"))
    assert one.body["id"] == other.body["id"]


def test_an_attribute_nested_beyond_reason_spoils_only_its_span(export):
    deep = '[{"role": ' + "[" * 1000 + "]" * 1000 + "}]"
    skipped, kept = export(chat(0, "Hi", "Hello", encode=lambda _: deep), memory(2, "create", None, "Cake"))
    assert (skipped.body, kept.body["fact"]) == (None, "Cake")


@pytest.mark.parametrize("order", [1, -1])
def test_a_ledger_follows_a_store_in_any_order_of_arrival(export, order, tmp_path):
    spans = [memory(0, "create", "a", "Likes tea"), memory(10, "upsert", "b", "Likes cake")]
    spans += [memory(20, "update", "a", "Likes coffee"), memory(30, "update", "a", "Likes cocoa")]
    spans += [memory(40, "delete", "a")]
    with Ledger(tmp_path / "ledger.db") as ledger:
        for status in ("applied", "duplicate"):
            assert [result.status for result in ledger.parts.ingest.submit(export(*spans[::order]))] == [status] * 5
        assert {m.fact for m in ledger.show(valid_at="2026-06-30T09:12:35Z")} == {"Likes cocoa", "Likes cake"}
        assert [m.fact for m in ledger.show()] == ["Likes cake"]
