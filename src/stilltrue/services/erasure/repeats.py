"""Records that hold an erased memory's sentence, and have no link to it."""

from stilltrue.domain.claims import Entry, fields_of
from stilltrue.projections.queries.review_sides import place_of
from stilltrue.services.erasure.quotations import Sentences, name_pattern, quotes
from stilltrue.services.erasure.reach import Reach, fact_of
from stilltrue.services.erasure.redaction import texts_of
from stilltrue.services.erasure.sweep import Found


class Repeats:
    """A turn goes, unless it is about another subject. The same subject's record is trimmed. Any other is listed."""

    def __init__(self, reach: Reach, subject: str | None) -> None:
        self._reach, self._identity_map, self._subject = reach, reach.queries.identity_map, subject
        self._stating: dict[str, list[Entry]] = {}
        for entry in self._identity_map.all(reach.taken):
            if reach.taken[entry.id] != "quotation" and entry.header.type != "message" and (fact := fact_of(entry)):
                self._stating.setdefault(fact, []).append(entry)
        self.sentences = Sentences(self._stating)
        self.in_side_fields: dict[str, list[Entry]] = {}
        """For each record to trim, the erased ones that it quotes."""
        self.holding: set[str] = set()

    def meet(self, found: Found) -> None:
        entry = self._identity_map.get(found.id)
        if entry is None or entry.id in self._reach.taken or not self._reach.covers(entry):
            return
        self.holding.add(entry.id)
        for fact in self.sentences.within(*texts_of(found.content)):
            erased = self._stating[fact]
            subjects = {(one.fields or {}).get("subject", "").casefold() for one in erased}
            if fields_of(found.content).get("kind") == "transcript":
                if self._is_only_about(entry, found, subjects, fact):
                    self._reach.take(entry, "quotation", fact)
            elif (place_of(self._identity_map, entry)[1] or "").casefold() in subjects:
                self.in_side_fields.setdefault(entry.id, []).extend(erased)

    def _is_only_about(self, turn: Entry, found: Found, subjects: set[str], fact: str) -> bool:
        fields = fields_of(found.content)
        about = {name.casefold() for name in fields.get("about", {}).values()}
        if subjects & {*about, fields.get("speaker", "").casefold()}:
            return True
        # Someone else may have said the same of themselves, and their memory does not go with a subject.
        learnt = [one for one in self._reach.downstream(turn) if quotes(fact_of(one) or "", fact)]
        if self._subject and not name_pattern(self._subject).search(fields["fact"]) and (learnt or "speaker" in fields):
            return False
        anothers = self._subject and any(one.id not in self._reach.taken for one in learnt)
        return about <= {fields.get("speaker", "").casefold()} and not anothers
