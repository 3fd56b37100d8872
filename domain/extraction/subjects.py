"""Who and what a thread is about, and so where its statements are filed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from stilltrue.domain.extraction.marks import SCOPES
from stilltrue.domain.extraction.thread import Turn
from stilltrue.domain.extraction.wording import spelling
from stilltrue.domain.extraction.words import FILLER
from stilltrue.domain.quarantine import NOBODYS, UNASKED_POLICY
from stilltrue.domain.reasons import Reason

UNATTRIBUTED = "unattributed"


class Place(NamedTuple):
    scope: str
    subject: str
    held: Reason | None = None


class Cast:
    """The subjects of one thread. A turn with no `about` takes it from the nearest turn before it, else after."""

    def __init__(self, turns: Sequence[Turn], clients: Iterable[str] = ()) -> None:
        """`clients` are stored ones that the turns may name."""
        self._turns = turns
        self._people = {turn.speaker.casefold() for turn in turns if turn.speaker and turn.by_person}
        given = [{scope: turn.about[scope] for scope in SCOPES if turn.about.get(scope)} for turn in turns]
        current = {scope: subject for about in reversed(given) for scope, subject in about.items()}
        self._clients = list(dict.fromkeys([*(about["client"] for about in given if "client" in about), *clients]))
        self._about: list[Mapping[str, str]] = []
        for about in given:
            current = current | about
            self._about.append(current)

    def given(self, at: int, scope: str) -> str | None:
        return self._about[at].get(scope)

    def client(self, at: int) -> str | None:
        """The turn's client by its `about`, or else a stored one that it names."""
        return self.given(at, "client") or self._known_client(self._turns[at].text)

    def collaborator(self, at: int) -> str | None:
        """The speaker, under the name that `about` gives them if it does not mean someone else in the thread."""
        turn, given = self._turns[at], self.given(at, "collaborator")
        speaker = turn.speaker if turn.by_person else None
        if given and (not speaker or len(self._people) == 1 or set(words_of(given)) & set(words_of(speaker))):
            return given
        return speaker

    def speaker(self, at: int) -> str | None:
        """The name that stands for "I"."""
        turn = self._turns[at]
        name = turn.speaker or (self.collaborator(at) if turn.by_person else None)
        return name and spelling(name)

    def subjects(self) -> set[tuple[str, str]]:
        """Every scope and subject that a turn's `about` or speaker names."""
        found = {place for about in self._about for place in about.items()}
        found.update(("client", client) for client in self._clients)
        return found | {("collaborator", name) for at in range(len(self._turns)) if (name := self.collaborator(at))}

    def place(self, at: int, scopes: Sequence[str], name: str | None) -> Place:
        """The first of the scopes that has a subject here. `name` is that of a system or of another client."""
        turn, client = self._turns[at], self.client(at)
        name = name and re.sub("['’]s?$", "", name)
        ours = name is not None and any(mention(one, name) for one in (client, self.collaborator(at)) if one)
        name = None if ours else name
        for scope in scopes:
            named = name and scope == scopes[0] and name.lower()
            subject = {
                "client": (named and (self._known_client(name or "") or named)) or client,
                "collaborator": self.collaborator(at),
                "connection": scope == scopes[0] and self._system(at, name),
                # The organisation's memory is in every briefing, and a customer does not set it.
                "org": scope == scopes[0] and not turn.by_client and (self.given(at, "org") or "org"),
            }[scope]
            if subject:
                return Place(scope, subject, UNASKED_POLICY if scope == "org" and not self.given(at, "org") else None)
        return Place("collaborator", UNATTRIBUTED, NOBODYS)

    def _system(self, at: int, name: str | None) -> str | None:
        given = self.given(at, "connection")
        return given if not name or (given and mention(given, name.title())) else name.lower()

    def _known_client(self, text: str) -> str | None:
        return next((client for client in self._clients if mention(client, text)), None)


def mention(subject: str, text: str) -> re.Match[str] | None:
    """Where the text names this subject: in full, or by its first word with a capital."""
    first, *rest = (re.escape(word) for word in words_of(subject))
    full = r"[\W_]{0,3}".join([first, *("(?:and)?" if word == "and" else word for word in rest)])
    short = rf"|(?-i:{first.capitalize()}|{first.upper()})" if len(first) > 2 and first not in FILLER else ""
    return re.search(rf"(?<!\w)(?:{full}{short})(?!\w)", text, re.IGNORECASE)


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower()) or [name]
