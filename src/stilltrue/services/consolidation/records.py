"""What an extractor found, as records for the ingest path."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from typing import Any

from stilltrue.consumers.pipeline.delivery import Delivery
from stilltrue.domain.claims import Entry, may_write
from stilltrue.domain.extraction import Extract
from stilltrue.domain.grants import OPERATOR, Grant
from stilltrue.domain.instants import DAWN, FOREVER, Instant, instant, shifted
from stilltrue.domain.names import fingerprint
from stilltrue.domain.screen.rules import REDACTED
from stilltrue.domain.timeline.runs import claim_of
from stilltrue.services.consolidation.current_memories import Held
from stilltrue.services.consolidation.excerpt import DISTILLED, Excerpt
from stilltrue.services.erasure.quotations import QUOTED_FROM, quotes

ORIGIN = "consolidation"
_REASONS = {
    "end": "a later turn reports it over",
    "retract": "a later turn took it back",
    "forget": "its speaker asked for it to be forgotten",
}


def distilled(excerpt: Excerpt, extracts: Sequence[Extract], extractor: str) -> Iterator[Delivery]:
    """A record for each extract that rests on a new turn, and that the turns' publishers could have written."""
    count, times = Counter[tuple[str, ...]](), _times(excerpt)
    for extract in extracts:
        count[extract.turns] += 1
        turns = [excerpt.entries[turn] for turn in extract.turns]
        grant = _common_grant(turns, extract.scope, extract.subject)
        last = max(turns, key=lambda entry: times[entry.id])
        said = times[last.id]
        if grant is None or excerpt.fresh.isdisjoint(extract.turns) or _is_void(excerpt, extract, said):
            continue
        quoted = [turn.id for turn in turns if quotes((turn.fields or {})["fact"], extract.fact)]
        record: dict[str, Any] = {
            # Made of ids alone, since an id outlives erasure.
            "id": DISTILLED + fingerprint(*extract.turns, str(count[extract.turns])),
            "tenant": excerpt.tenant,
            "time": said,
            "agent": (last.fields or {}).get("agent"),
            "thread": excerpt.thread,
            "source": f"thread {excerpt.thread}",
            "metadata": {"extractor": extractor, **({QUOTED_FROM: quoted} if quoted else {})},
            "supersedes": extract.target,
            "valid_from": extract.valid_from and instant(extract.valid_from),
            "valid_until": extract.valid_until and instant(extract.valid_until),
            **{name: getattr(extract, name) for name in ("scope", "subject", "attribute", "kind", "fact", "rationale")},
        }
        yield Delivery(
            record,
            ORIGIN,
            grant=grant,
            derived_from=extract.turns,
            said_by=(last.fields or {}).get("speaker"),
            held=extract.held,
            context=extract.context,
        )


def endings(excerpt: Excerpt, request: Extract, memory: Held) -> Iterator[Delivery]:
    """End a memory, or withdraw it with all its restatements, as the last of the request's turns asks."""
    turn = excerpt.entries[request.turns[-1]]
    if turn.id in excerpt.fresh and (grant := _common_grant([turn], memory.scope, memory.subject)):
        record = {
            "type": "expired" if request.act == "end" else "corrected",
            "id": DISTILLED + fingerprint("taken back", memory.id, turn.id),
            "agent": (turn.fields or {}).get("agent"),
            "tenant": excerpt.tenant,
            "target": memory.id,
            "time": _times(excerpt)[turn.id],
            "reason": _REASONS[request.act],
        }
        yield Delivery(record, ORIGIN, grant=grant, derived_from=(turn.id,))


def _times(excerpt: Excerpt) -> dict[str, Instant]:
    """When each turn was said. Turns with one timestamp are a microsecond apart, so that the later word wins."""
    times, previous = {}, DAWN
    for turn in excerpt.turns:
        said = claim_of(excerpt.entries[turn.id]).time
        times[turn.id] = previous = said if said > previous else shifted(previous, timedelta(microseconds=1))
    return times


def _is_void(excerpt: Excerpt, extract: Extract, said: Instant) -> bool:
    """It was over before it began, or all that it told was a secret."""
    start = instant(extract.valid_from) if extract.valid_from else said
    end = instant(extract.valid_until) if extract.valid_until else FOREVER
    if extract.kind == "task" and said <= (excerpt.tasks_ended or DAWN):
        return True
    return end <= start or extract.fact.rstrip(".!\"' ").endswith(REDACTED)


def _common_grant(turns: Iterable[Entry], scope: str, subject: str) -> Grant | None:
    """A grant for this place alone, if any publisher was confined. None unless all of them could reach it."""
    contents = [turn.content for turn in turns if turn.content]
    if not all(may_write(content, scope, subject) for content in contents):
        return None
    return Grant(scopes=(scope,), subjects=(subject,)) if any("within" in content for content in contents) else OPERATOR
