"""The extractor that asks a language model, and believes only what the cited turns bear out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

from stilltrue.domain.extraction import Extract, Standing, Turn
from stilltrue.domain.extraction.dates import dated
from stilltrue.domain.extraction.echoes import Echoes
from stilltrue.domain.extraction.grounding import grounded
from stilltrue.domain.extraction.subjects import Cast, Place, mention
from stilltrue.domain.extraction.wording import finished
from stilltrue.domain.extraction.words import stems
from stilltrue.domain.names import folded, snake_case
from stilltrue.domain.quarantine import UNGROUNDED
from stilltrue.infra.models.language import LanguageModel
from stilltrue.language import prompt
from stilltrue.language.chunks import Piece, chunks
from stilltrue.language.prompt import Change, Reply

MEMORIES_SHOWN = 120

Known: TypeAlias = Standing | Extract
"""A stored memory, or one that an earlier chunk of the thread yielded."""


class LanguageExtractor:
    def __init__(self, model: LanguageModel) -> None:
        self.name = f"language/2:{model.model}"
        self._model = model

    def extract(
        self,
        thread: str,
        turns: Sequence[Turn],
        *,
        ongoing: bool,
        served: Sequence[str] = (),
        standing: Sequence[Standing] = (),
    ) -> list[Extract]:
        """Raises UnavailableError, and returns nothing, unless every part of the thread got a usable reply."""
        reading = _Reading(thread, turns, served, standing, ongoing=ongoing)
        instructions = prompt.INSTRUCTIONS + (prompt.ONGOING if ongoing else "")
        for chunk in chunks(turns):
            shown = reading.related(chunk)
            schema = prompt.schema(chunk, len(shown), ongoing=ongoing)
            reply = self._model.ask(instructions, reading.told(chunk, shown), Reply, schema)
            for change in sorted(reply.changes, key=lambda change: max(change.turns)):
                reading.apply(change, chunk, shown)
        return list(reading.found)


class _Reading:
    """One thread's changes so far. Subjects and dates come from the turns, and not from the model."""

    def __init__(
        self, thread: str, turns: Sequence[Turn], served: Sequence[str], standing: Sequence[Standing], *, ongoing: bool
    ) -> None:
        self._thread, self._turns, self._ongoing = thread, turns, ongoing
        self._cast = Cast(turns, (one.subject for one in standing if one.scope == "client"))
        self._echoes, self._heard = Echoes(served), 0
        self._known: dict[Known, set[str]] = {one: set(stems(one.fact)) for one in standing}
        self.found: dict[Extract, None] = {}

    def related(self, chunk: Sequence[Piece]) -> dict[int, Known]:
        """By number, all that holds or, if that is too much, what shares most words with the chunk."""
        words = set(stems(" ".join(piece.text for piece in chunk)))
        chosen = set(sorted(self._known, key=lambda one: len(words & self._known[one]))[-MEMORIES_SHOWN:])
        return dict(enumerate((one for one in self._known if one in chosen), 1))

    def told(self, chunk: Sequence[Piece], shown: dict[int, Known]) -> dict[str, object]:
        memories = [
            {"memory": number, "scope": one.scope, "subject": one.subject, "attribute": one.attribute, "fact": one.fact}
            for number, one in shown.items()
        ]
        turns = [
            {
                "turn": piece.at + 1,
                "role": "user" if self._turns[piece.at].by_person else "assistant",
                "speaker": self._cast.speaker(piece.at),
                "client": self._cast.given(piece.at, "client"),
                "context": piece.context,
                "text": piece.text,
            }
            for piece in chunk
        ]
        return {
            "memories": memories,
            "turns": [{name: value for name, value in turn.items() if value} for turn in turns],
        }

    def apply(self, change: Change, chunk: Sequence[Piece], shown: dict[int, Known]) -> None:
        cited = sorted({number - 1 for number in change.turns})
        if not {piece.at for piece in chunk}.issuperset(cited):
            return
        target = shown.get(change.memory or 0) if change.action != "add" else None
        at = next((at for at in reversed(cited) if self._turns[at].by_person), cited[-1])
        place = self._place(change, at, target, " ".join(piece.text for piece in chunk))
        # An assistant knows nothing that it was not told, but for its own work and how a system behaves.
        if not self._turns[at].by_person and (
            place.scope not in ("connection", "episode") or change.action == "forget"
        ):
            return
        names = tuple(self._turns[one].id for one in cited)
        if change.action in ("end", "forget"):
            if target and (stored := self._close(target)):
                ending = Extract("", place.scope, place.subject, "fact", names, target=stored)
                self.found[replace(ending, act="end" if change.action == "end" else "forget")] = None
        elif (text := " ".join((change.fact or "").split())) and self._is_news(text, place, cited):
            extract = self._written(change, text, place, at, names)
            self._state(self._checked(extract, text, cited, chunk, target), target)

    def _place(self, change: Change, at: int, target: Known | None, nearby: str) -> Place:
        if target and target.scope != "org":
            return Place(target.scope, target.subject)
        if change.kind == "task" or change.scope == "episode":
            return Place("episode", self._thread)
        name = change.subject if change.subject and mention(change.subject.strip(), nearby) else None
        scopes = ["org" if target else change.scope, "client", "collaborator"]
        return self._cast.place(at, scopes, name.strip() if name and change.scope != "collaborator" else None)

    def _is_news(self, text: str, place: Place, cited: Sequence[int]) -> bool:
        for turn in self._turns[self._heard : cited[0]]:
            self._echoes.hear(turn)
        self._heard = max(self._heard, cited[0])
        if all(self._turns[at].by_assistant for at in cited) and self._echoes.parroted(text):
            return False
        return (self._ongoing or place.scope != "episode") and not self._echoes.served(text, place.subject)

    def _written(self, change: Change, text: str, place: Place, at: int, turns: tuple[str, ...]) -> Extract:
        task, said = place.scope == "episode", self._turns[at].time
        when, reason = dated(text, said), " ".join((change.rationale or "").split())
        return Extract(
            finished(when.text),
            place.scope,
            place.subject,
            "task" if task else "fact" if change.kind == "task" else change.kind,
            turns,
            *((None, None) if task else (when.valid_from, when.valid_until)),
            attribute=None if task else snake_case(change.attribute or "") or None,
            rationale=finished(dated(reason, said).text) if reason else None,
            held=place.held,
        )

    def _checked(
        self, extract: Extract, text: str, cited: Sequence[int], chunk: Sequence[Piece], target: Known | None
    ) -> Extract:
        """What the turns do not bear out waits for a reviewer. A reason that they do not give is dropped."""
        source = " ".join(piece.text for piece in chunk if piece.at in cited)
        around = " ".join([*(piece.text for piece in chunk if piece.at <= cited[-1]), target.fact if target else ""])
        who = " ".join([extract.subject, *(self._cast.speaker(at) or "" for at in cited)])
        reason = extract.rationale if grounded(extract.rationale or "", source, who, around) else None
        held = extract.held or (None if grounded(text, source, who, around) else UNGROUNDED)
        return replace(extract, rationale=reason, held=held)

    def _state(self, extract: Extract, target: Known | None) -> None:
        if target and (target.scope, target.subject) == (extract.scope, extract.subject):
            stored = _stored(target) if extract.held else self._close(target)
            extract = replace(extract, target=stored, attribute=target.attribute or extract.attribute)
        beside = [one for one in self._known if one is not target and _slot(one)[:2] == _slot(extract)[:2]]
        if any(one.fact.casefold() == extract.fact.casefold() for one in beside if isinstance(one, Extract)):
            return
        # Under another memory's attribute it would close that one, which the model did not ask for.
        if any(_slot(one) == _slot(extract) for one in beside):
            extract = replace(extract, attribute=None)
        self.found[extract] = None
        if not extract.held:
            self._known[extract] = set(stems(extract.fact))

    def _close(self, target: Known) -> str | None:
        """The stored memory that ends with it. What this thread both stated and changed is never stored."""
        self._known.pop(target, None)
        if isinstance(target, Extract):
            self.found.pop(target, None)
        return _stored(target)


def _stored(one: Known) -> str | None:
    return one.id if isinstance(one, Standing) else one.target


def _slot(one: Known) -> tuple[str, str, str | None]:
    return one.scope, folded(one.subject), folded(one.attribute or "")
