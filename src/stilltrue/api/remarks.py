"""Who did something by hand, and why."""

from stilltrue.api.bootstrap import Facet
from stilltrue.domain.errors import StilltrueError

MAX_REMARK = 2000


def checked_text(name: str, text: object) -> str | None:
    """An optional piece of free text. Blank means absent."""
    if text is None:
        return None
    if (
        not isinstance(text, str)
        or len(text) > MAX_REMARK
        or "\0" in text
        or text.encode(errors="replace").decode() != text
    ):
        raise StilltrueError(f"`{name}` must be text of at most {MAX_REMARK:,} characters")
    return text.strip() or None


def remarks(facet: Facet, by: str | None, reason: str | None) -> dict[str, str]:
    """As an event's content, with any secret redacted. A key's own agent is always among those named."""
    who, agent = checked_text("by", by), facet.grant.agent
    if agent and who not in (None, agent):
        who = f"{who}, with the key of {agent}"
    given = {
        name: text for name, text in {"by": who or agent, "reason": checked_text("reason", reason)}.items() if text
    }
    return facet.parts.screen.redact(given) if given else {}
