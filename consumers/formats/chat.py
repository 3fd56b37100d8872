"""OpenAI- and Anthropic-style message lists: a bare list, a message a line, pages of a list, or whole conversations."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice
from typing import Any

from stilltrue.consumers.formats.conversations import Messages, is_page, messages_of, oldest_first
from stilltrue.consumers.formats.cursor import Cursor
from stilltrue.consumers.formats.defaults import Defaults, derived_id, present
from stilltrue.consumers.formats.json_file import MAX_BUNDLE, Item, items
from stilltrue.consumers.formats.turns import NOT_A_TURN, role_of, text_of
from stilltrue.consumers.pipeline.delivery import Delivery

_OPENING = 50
"""How many messages name a conversation that has no id. Fewer would merge two that begin with the same greeting."""
_SHORTEST_ID = 8
"""A shorter id is taken for a count within its conversation, and not unique in the tenant."""
_THREAD = ("thread_id", "conversation_id", "session_id", "thread")
_TIME = ("created_at", "timestamp", "time", "create_time", "created")
_PERSON = ("speaker", "user_id")
SOMEBODY = "user"
"""The speaker of a person's turn where nothing says whose chat it is."""
_EXPECTED = "expected a message with `role` and `content`, or an object with a list of `messages`"


def read_chat(cursor: Cursor, name: str, defaults: Defaults) -> Iterator[Delivery]:
    found = items(cursor, name, MAX_BUNDLE)
    paired = ((item, messages_of(item.fields)) for item in found)
    for (_, whole), group in groupby(paired, key=lambda pair: (pair[0].array, pair[1] is not None)):
        if not whole:
            yield from _conversation((item for item, _ in group), {}, defaults)
            continue
        pages: Messages = []
        for item, messages in group:
            if is_page(item.fields):
                pages += messages or []
                if item.fields.get("has_more"):
                    continue
                messages, pages = oldest_first(pages), []
            yield from _conversation((Item(item.origin, one) for one in messages or []), item.fields, defaults)
        if pages:
            yield from _conversation((Item(item.origin, one) for one in oldest_first(pages)), {}, defaults)
            yield Delivery(
                origin=item.origin, skip="the list has further pages: put them all in one file, as they came"
            )


def _conversation(messages: Iterable[Item], outer: dict[str, Any], defaults: Defaults) -> Iterator[Delivery]:
    deliveries = (turn(message, outer, defaults) for message in messages)
    thread = _first(outer, (*_THREAD, "id", "uuid")) or defaults.thread
    opening = [] if thread else list(islice(deliveries, _OPENING))
    thread = thread or derived_id(*(delivery.body for delivery in opening if delivery.body))
    previous = None
    last_turns: dict[str, Delivery] = {}
    for delivery in chain(opening, deliveries):
        if (body := delivery.body) is not None:
            body["thread"] = str(body.get("thread", thread))
            if not isinstance(body.get("id"), str) or len(body["id"]) < _SHORTEST_ID:
                body["id"] = derived_id(body, previous)
            previous, last_turns[body["thread"]] = body["id"], delivery
        yield delivery
    yield from (_boundary(turn, goes_on=name == defaults.thread) for name, turn in last_turns.items())


def _boundary(last_turn: Delivery, *, goes_on: bool) -> Delivery:
    """What makes the conversation due for consolidation."""
    said = last_turn.body or {}
    body = present(
        type="context_compacted" if goes_on else "thread_closed", tenant=said.get("tenant"), thread=said["thread"]
    )
    return Delivery({"id": derived_id(body, said["id"]), **body}, last_turn.origin)


def turn(item: Item, outer: dict[str, Any], defaults: Defaults) -> Delivery:
    """One message, with what it leaves unsaid taken from the `outer` object that holds it."""
    message = item.fields
    if "role" not in message:
        if str(message.get("type")).endswith(("_call", "_output", "reasoning")):
            return Delivery(origin=item.origin, skip=NOT_A_TURN)
        return Delivery(origin=item.origin, problem=item.problem or _EXPECTED)
    role, text = role_of(message), text_of(message)
    if role is None or not text:
        return Delivery(origin=item.origin, skip="the message has no text" if role else NOT_A_TURN)
    about = message.get("about") or outer.get("about") or defaults.about
    person = _first(outer, _PERSON) or (None if about else SOMEBODY)
    body = present(
        type="message",
        id=message.get("id"),
        time=_first(message, _TIME) or _first(outer, _TIME),
        tenant=defaults.tenant,
        thread=_first(message, _THREAD),
        speaker=message.get("name") or message.get("speaker") or (person if role == "user" else None),
        role=role,
        text=text,
        about=about,
    )
    return Delivery(body, item.origin)


def _first(fields: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next((fields[name] for name in names if fields.get(name)), None)
