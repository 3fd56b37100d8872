"""The extractor that needs no language model. A tagger marks the statements, so each is quoted and none invented."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from stilltrue.domain.extraction.dates import dated
from stilltrue.domain.extraction.echoes import Echoes
from stilltrue.domain.extraction.marks import LOOKS_BACK, Mark, Quote, Said, Tagger
from stilltrue.domain.extraction.masking import own_words
from stilltrue.domain.extraction.subjects import Cast, Place
from stilltrue.domain.extraction.thread import Act, Extract, Standing, Turn
from stilltrue.domain.extraction.wording import sentence, spelling
from stilltrue.domain.terms import is_latin

_ACTS: dict[str, Act] = {"forget": "forget", "done": "end"}


@dataclass(frozen=True)
class _Found:
    at: int
    mark: Mark
    extract: Extract

    def lends(self, at: int, quote: Quote) -> bool:
        """Whether a statement of the turn `at` borrows from this one's own words."""
        own = self.mark.own
        return self.at == at - quote.back and own.start < quote.end and quote.start < own.end


class BuiltinExtractor:
    """Reads English. Raises UnavailableError when its tagger cannot be loaded."""

    def __init__(self, tagger: Tagger | None = None) -> None:
        if tagger is None:
            from stilltrue.infra.models.tagger import LocalTagger

            tagger = LocalTagger()
        self._tagger = tagger
        self.name = tagger.name

    def extract(
        self,
        thread: str,
        turns: Sequence[Turn],
        *,
        ongoing: bool,
        served: Sequence[str] = (),
        standing: Sequence[Standing] = (),
    ) -> list[Extract]:
        cast, echoes = Cast(turns, (one.subject for one in standing if one.scope == "client")), Echoes(served)
        said = [Said(_role(turn), own_words(turn.text)) for turn in turns]
        found: list[_Found] = []
        unread: list[Extract] = []
        for at, turn in enumerate(turns):
            seen, client = said[max(0, at - LOOKS_BACK) : at + 1], cast.client(at)
            marks = self._marks(seen, client) if _is_worth_reading(turn, seen) else []
            if marks is None and turn.by_person:
                unread.append(Extract("", "episode", thread, "transcript", (turn.id,), act="unread"))
            for mark in marks or ():
                extract = _written(thread, turns, cast, at, mark, seen)
                if mark.act == "fix" and (borrowed := mark.borrowed):
                    extract = _mended(extract, found, at, borrowed)
                if _may_stand(extract, turn, echoes, ongoing=ongoing):
                    found.append(_Found(at, mark, extract))
            echoes.hear(turn)
        return [one.extract for one in found] + unread

    def _marks(self, seen: Sequence[Said], client: str | None) -> list[Mark] | None:
        return self._tagger.tag(seen, client and spelling(client)) if is_latin(seen[-1].text) else None


def _role(turn: Turn) -> str:
    return "user" if turn.by_person else "assistant" if turn.by_assistant else "tool"


def _is_worth_reading(turn: Turn, seen: Sequence[Said]) -> bool:
    """An assistant knows nothing that it was not told, unless a tool has just run."""
    found_out = turn.by_assistant and any(earlier.role == "tool" for earlier in seen)
    return not turn.read and (turn.by_person or found_out) and any(map(str.isalnum, seen[-1].text))


def _written(thread: str, turns: Sequence[Turn], cast: Cast, at: int, mark: Mark, seen: Sequence[Said]) -> Extract:
    task = mark.act in ("todo", "done")
    place = Place("episode", thread) if task else cast.place(at, mark.scopes, mark.name and mark.name.of(seen))
    client = spelling(place.subject) if place.scope == "client" else None
    when = dated(sentence(mark.statement(seen), cast.speaker(at), client), turns[at].time)
    lender = turns[at - mark.borrowed.back] if mark.borrowed else turns[at]
    own = lender.by_person and lender is not turns[at] and lender.speaker == turns[at].speaker
    return Extract(
        when.text,
        place.scope,
        place.subject,
        "task" if task else "rule" if mark.act == "rule" else "fact",
        tuple(dict.fromkeys((lender.id, turns[at].id))),
        *((None, None) if task else (when.valid_from, when.valid_until)),
        act="retract" if mark.act == "forget" and own else _ACTS.get(mark.act, "state"),
        context=mark.context(seen),
        held=place.held,
    )


def _mended(extract: Extract, found: list[_Found], at: int, borrowed: Quote) -> Extract:
    """A slip that is mended leaves only its final form, where the first form was. That is taken out of `found`."""
    for earlier in reversed(found[-8:]):
        if earlier.lends(at, borrowed) and (old := earlier.extract).act == "state":
            found.remove(earlier)
            start, end = extract.valid_from or old.valid_from, extract.valid_until or old.valid_until
            turns = tuple(dict.fromkeys((*old.turns, *extract.turns)))
            return replace(old, fact=extract.fact, turns=turns, valid_from=start, valid_until=end)
    return extract


def _may_stand(extract: Extract, turn: Turn, echoes: Echoes, *, ongoing: bool) -> bool:
    if extract.act != "state":
        return turn.by_person or extract.kind == "task"
    if extract.kind == "task" and not ongoing:
        return False
    if turn.by_assistant and (extract.scope not in ("connection", "episode") or echoes.parroted(extract.fact)):
        return False
    return not echoes.served(extract.fact, extract.subject)
