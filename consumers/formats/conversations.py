"""The objects that hold a whole conversation, each as a plain list of messages, oldest first."""

from typing import Any, TypeAlias

from stilltrue.consumers.formats.defaults import derived_id
from stilltrue.consumers.formats.turns import role_of

Messages: TypeAlias = list[dict[str, Any]]


def messages_of(fields: dict[str, Any]) -> Messages | None:
    """None if the object is no conversation. A page of a list comes in its own order."""
    if isinstance(fields.get("mapping"), dict):
        return _chatgpt(fields)
    if isinstance(listed := fields.get("chat_messages"), list):
        return [
            {"id": one.get("uuid"), "role": one.get("sender"), "content": one.get("text"), **_own(one)}
            for one in _objects(listed)
        ]
    listed = fields.get("data") if is_page(fields) else fields.get("messages")
    return _objects(listed) if isinstance(listed, list) else None


def is_page(fields: dict[str, Any]) -> bool:
    return fields.get("object") == "list"


def oldest_first(messages: Messages) -> Messages:
    """OpenAI's lists come newest first, unless they were asked for the other way. They do not say which."""
    times = [time for one in messages if isinstance(time := one.get("created_at"), int | float)]
    if times and times[0] != times[-1]:
        return messages if times[0] < times[-1] else messages[::-1]
    roles = [role for one in messages if (role := role_of(one))]
    return messages if roles[:1] + roles[-1:] == ["user", "assistant"] else messages[::-1]


def _own(message: dict[str, Any]) -> dict[str, Any]:
    return {name: message[name] for name in ("content", "created_at") if message.get(name)}


def _objects(listed: list[Any]) -> Messages:
    return [one if isinstance(one, dict) else {} for one in listed]


def _chatgpt(conversation: dict[str, Any]) -> Messages:
    """Only the branch that was last shown: the others were edited away or answered again."""
    nodes = {name: node for name, node in conversation["mapping"].items() if isinstance(node, dict)}
    name, messages = conversation.get("current_node") or next(reversed(nodes), None), []
    while isinstance(name, str) and (node := nodes.pop(name, None)):
        message: Any = node.get("message")
        match message:
            case {"author": {"role": role}, "content": dict(content)}:
                hidden = isinstance(marks := message.get("metadata"), dict) and marks.get(
                    "is_visually_hidden_from_conversation"
                )
                shown = not hidden and message.get("recipient") in (None, "all")
                parts = content.get("parts") if content.get("content_type") in ("text", "multimodal_text") else None
                # A conversation that was branched off repeats its parent's ids.
                own = derived_id(conversation.get("conversation_id") or conversation.get("id"), name)
                messages.append(
                    {"id": own, "role": role if shown else "tool", "content": parts, "time": message.get("create_time")}
                )
        name = node.get("parent")
    return messages[::-1]
