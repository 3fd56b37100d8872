"""From some records to all that has to go with them: restatements, verbatim copies, and changes that target them."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from stilltrue.domain.claims import Entry
from stilltrue.domain.grants import Grant
from stilltrue.domain.names import fingerprint, plain
from stilltrue.domain.timeline.slot import gist_of
from stilltrue.projections.queries.review_sides import is_covered, sources_of
from stilltrue.services.erasure.queries import ErasureQueries
from stilltrue.services.erasure.quotations import QUOTED_FROM, is_sentence, quotes, spelt


def fact_of(entry: Entry) -> str | None:
    return (entry.fields or {}).get("fact")


class Reach:
    """Each record is taken with the text to look for around it.

    That is its own fact, unless it was taken only for quoting another's: a turn that holds an erased fact goes,
    but what else was learnt from that turn stays.
    """

    def __init__(self, queries: ErasureQueries, grant: Grant, *, alone: bool = False, of_subject: bool = False) -> None:
        """With `alone`, the served memories with the same text are spared.

        With `of_subject`, so is what was said independently of the erased subject, even in the same words.
        """
        self.queries = queries
        self.taken: dict[str, str] = {}
        """Why each record goes."""
        self.outgrown: set[int] = set()
        """Earlier versions that hold erased text, of records that may stay."""
        self._identity_map = queries.identity_map
        self.grant, self._alone, self._of_subject = grant, alone, of_subject
        self._next: list[tuple[Entry, str | None]] = []
        self._by_gist: dict[str, dict[str, list[Any]]] = {}
        self._turns: dict[str, list[tuple[str, str]]] = {}

    def covers(self, entry: Entry) -> bool:
        return is_covered(self._identity_map, entry, self.grant)

    def take(self, entry: Entry, why: str, quoted: str | None = None, *, covered: bool = False) -> None:
        if entry.id in self.taken or entry.erased:
            return
        if covered or self.covers(entry):
            self.taken[entry.id] = why
            self._next.append((entry, quoted or fact_of(entry)))

    def spread(self) -> None:
        while batch := self._next:
            self._next = []
            entries = [entry for entry, _ in batch]
            whole = [entry for entry in entries if not self._of_subject or entry.placement.struck_by]
            for member in self._identity_map.all(self.queries.members({m for e in whole if (m := e.placement.memory)})):
                self.take(member, "restatement", covered=True)
            self._identity_map.load(names=[e.id for e in entries], ids=[name for e in entries for name in upstream(e)])
            own = [entry for entry, fact in batch if fact and fact == fact_of(entry)]
            self._index({name for entry in own for name in _subject_and_thread(entry)})
            for entry in own:
                if not self._of_subject:
                    self._take_repeats(entry)
                for thread in _subject_and_thread(entry) if entry.header.type != "message" else ():
                    self._take_quoting(self._turns[thread], [fact_of(entry) or ""])
            for entry, fact in batch:
                for other in self.downstream(entry):
                    self._follow_down(entry, fact, other)
                for other in self._identity_map.all(upstream(entry)) if fact else ():
                    self._follow_up(fact or "", other)

    def downstream(self, entry: Entry) -> Iterator[Entry]:
        """The records that change this one, or were derived from it."""
        for other in [*self._identity_map.referrers(entry.id), *self._held_from.get(entry.id, ())]:
            if other.header.target == entry.id or entry.id in sources_of(other):
                yield other
        if correction := self._identity_map.get(entry.placement.struck_by):
            yield correction

    @cached_property
    def _held_from(self) -> dict[str, list[Entry]]:
        """A quarantined record makes no claim yet, so nothing else leads from its sources to it."""
        found: dict[str, list[Entry]] = {}
        for entry in self.queries.quarantined():
            for source in sources_of(entry):
                found.setdefault(source, []).append(entry)
        return found

    def _follow_down(self, entry: Entry, fact: str | None, other: Entry) -> None:
        theirs = fact_of(other)
        if other.claim is None and other.header.target == entry.id:
            self.take(other, "change", fact, covered=not self.grant.confined or "subject" not in (other.fields or {}))
        elif theirs is None or other.content is None:
            return
        elif fact is None:
            heir = other.header.type == "promoted" or entry.id in other.placement.struck
            record = other.content["record"]
            quoted = other.content.get("derived_from") and record.get("metadata", {}).get(QUOTED_FROM)
            if (heir and "fact" not in record) or (quoted and entry.id in quoted):
                self.take(other, "copy")
        elif plain(theirs) == plain(fact):
            self.take(other, "copy")
        elif entry.id in sources_of(other):
            if entry.header.type == "message" and quotes(fact, theirs):
                self.take(other, "copy")
            elif is_sentence(fact) and quotes(theirs, fact):
                self.take(other, "quotation", fact)

    def _follow_up(self, fact: str, other: Entry) -> None:
        theirs = fact_of(other)
        if theirs and other.header.type == "message" and quotes(theirs, fact):
            self.take(other, "quotation", fact)
        elif theirs and not self._alone and plain(theirs) == plain(fact):
            # A mistake or a passing note was only a first form of the copy. Another subject's memory is its own.
            first_form = other.placement.struck_by or (other.fields or {}).get("scope") == "episode"
            if not self._of_subject or first_form:
                self.take(other, "copy")

    def _take_repeats(self, entry: Entry) -> None:
        """The same fact about the same subject, wherever in time it stands."""
        fields = entry.fields or {}
        fact, is_turn, sentence = fields["fact"], entry.header.type == "message", is_sentence(fields["fact"])
        by_gist = self._by_gist.get(fields.get("subject", ""), {})
        for gist in {fingerprint(plain(fact)), *([gist_of(entry, entry.claim)] if entry.claim else [])}:
            rows, spared = by_gist.get(gist, []), []
            self._identity_map.load(ids=[row.id for row in rows])
            for row in rows:
                if is_turn or row.type == "message":
                    same = sentence and (row.type != entry.header.type or row.speaker == fields.get("speaker"))
                else:
                    same = sentence or (row.scope, row.attribute) == (fields.get("scope"), fields.get("attribute"))
                [other] = self._identity_map.all([row.id])
                if not same or (self._alone and not other.header.held):
                    spared.append(row)
                elif not row.replaced:
                    self.take(other, "repeat")
                elif self.grant.covers(row.scope, row.subject):
                    self.outgrown.add(row.position)
            by_gist[gist] = spared

    def _take_quoting(self, turns: list[tuple[str, str]], facts: Iterable[str]) -> None:
        for fact in filter(is_sentence, facts) if turns else ():
            words = spelt(fact)
            for turn in self._identity_map.all([turn_id for turn_id, text in turns if words in text]):
                self.take(turn, "quotation", fact)

    def _index(self, subjects: set[str]) -> None:
        subjects -= self._by_gist.keys()
        for subject in subjects:
            self._by_gist[subject], self._turns[subject] = {}, []
        rows = [row for row in self.queries.said_of(subjects) if row.id not in self.taken] if subjects else []
        ruled = {entry.id: entry for entry in self._identity_map.all([row.id for row in rows if row.resolution])}
        for row in rows:
            gists = {fingerprint(plain(row.fact))}
            if (entry := ruled.get(row.id)) and entry.claim and not row.replaced:
                gists.add(gist_of(entry, entry.claim))
            for gist in gists:
                self._by_gist[row.subject].setdefault(gist, []).append(row)
            if row.type == "message":
                self._turns[row.subject].append((row.id, spelt(row.fact)))


def upstream(entry: Entry) -> list[str]:
    return [*filter(None, [entry.header.target]), *sources_of(entry), *entry.placement.struck]


def _subject_and_thread(entry: Entry) -> set[str]:
    fields = entry.fields or {}
    return {fields[name] for name in ("subject", "thread") if fields.get(name)}
