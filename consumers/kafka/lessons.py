"""A tool's failure, and then its fix in the same thread, as a lesson about that connection."""

import re
from collections.abc import Callable
from datetime import datetime
from textwrap import shorten
from typing import Any, TypeAlias

from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.errors import BadRecordError, StilltrueError, UnavailableError
from stilltrue.domain.limits import canonical
from stilltrue.domain.memory import Memory
from stilltrue.domain.names import fingerprint, plain
from stilltrue.domain.parser import whole_characters

Show: TypeAlias = Callable[..., list[Memory]]
"""`Ledger.show`."""

_LONGEST = 300
_PARTICULARS = re.compile(r"\S*\d\S{4,}|\S{4,}\d\S*")
"""Request ids and the like, which set apart errors that are the same."""


class Lessons:
    """For one poll. A failure is a task note of its thread, so it outlasts a restart and ends with the thread."""

    def __init__(self, show: Show) -> None:
        self._show = show
        self._open: dict[tuple[Any, ...], str | None] = {}
        """The errors of this poll, which the ledger has yet to store."""
        self.time: datetime | None = None
        self.tenant: str | None = None
        """Those of the message in hand."""

    def failed(self, fields: dict[str, Any], origin: str) -> list[Delivery]:
        place, error = self._place(fields, "error")
        self._open[tuple(place.values())] = error
        return [Delivery(_rest(fields) | place | {"kind": "task", "fact": error}, origin)]

    def fixed(self, fields: dict[str, Any], origin: str) -> list[Delivery]:
        """A success that follows no failure teaches nothing."""
        place, fix = self._place(fields, "fix")
        key, time = tuple(place.values()), fields.get("time") or self.time
        try:
            error = (
                self._open[key]
                if key in self._open
                else next((m.fact for m in self._show(valid_at=time, **place)), None)
            )
        except UnavailableError:
            raise
        except StilltrueError as problem:
            raise BadRecordError(str(problem)) from None
        if error in (None, _MENDED):
            return []
        self._open[key], tool, rest = None, str(fields["tool"]), _rest(fields) | {"tenant": place["tenant"]}
        lesson = {
            "scope": "connection",
            "subject": tool,
            "attribute": f"lesson_{fingerprint(plain(_PARTICULARS.sub('', error or '')))[:8]}",
            "kind": "outcome",
            "fact": f'When {tool} fails with "{error}": {fix}',
            "thread": place["subject"],
        }
        note = {name: value for name, value in rest.items() if name != "id"} | place | {"kind": "task", "fact": _MENDED}
        return [Delivery(rest | lesson, origin), Delivery(note, origin)]

    def _place(self, fields: dict[str, Any], text: str) -> tuple[dict[str, Any], str]:
        if lacking := [name for name in ("thread", "tool") if not isinstance(fields.get(name), str | int)]:
            raise BadRecordError(f"it gives no `{lacking[0]}`")
        if not isinstance(said := fields.get(text), str) or not said.strip():
            raise BadRecordError(f"it gives no `{text}`, as text")
        canonical(fields | {text: (said := whole_characters(said))})
        place = {"tenant": fields.get("tenant") or self.tenant, "scope": "episode", "subject": str(fields["thread"])}
        return place | {"attribute": f"failure of {fields['tool']}"}, shorten(said, _LONGEST, placeholder=" …")


_MENDED = "It was fixed"


def _rest(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name not in ("thread", "tool", "error", "fix")}
