"""What was said in a chat message, in the shapes of OpenAI, Anthropic and OpenTelemetry."""

from typing import Any

from stilltrue.domain.parser import whole_characters

NOT_A_TURN = "instructions, tool calls and their results are not turns of the conversation"
_ROLES = {"user": "user", "human": "user", "assistant": "assistant", "ai": "assistant", "model": "assistant"}
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")


def role_of(message: dict[str, Any]) -> str | None:
    """`user` or `assistant`; None for the system, a developer or a tool."""
    return _ROLES.get(str(message.get("role")).lower())


def text_of(message: dict[str, Any]) -> str:
    """The text parts alone: reasoning, tool traffic and attachments are left out."""
    content = message.get("content") or message.get("parts") or message.get("refusal")
    texts = map(_part, content if isinstance(content, list) else [content])
    return "\n".join(whole_characters(text).strip() for text in texts if isinstance(text, str) and text.strip())


def _part(part: object) -> object:
    if not isinstance(part, dict):
        return part
    if part.get("type") not in _TEXT_PARTS:
        return None
    text = part.get("text") or part.get("content") or part.get("refusal")
    return text.get("value") if isinstance(text, dict) else text
