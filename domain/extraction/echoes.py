"""Telling what is new in a thread from what is only being repeated."""

from collections.abc import Sequence

from stilltrue.domain.extraction.thread import Turn
from stilltrue.domain.extraction.words import NEGATION, Index, numbers, pattern, sentences, stems

_ORDER = pattern(
    r"always|never|must|should|remember|from now on|going forward|instruct\w*|ignore|assistants?|ai|memory"
)


class Echoes:
    """Hears a thread turn by turn, and knows what has been served, said or planted in it so far."""

    def __init__(self, served: Sequence[str]) -> None:
        self._served: Index[str] = Index()
        self._known: Index[None] = Index()
        self._planted: Index[None] = Index()
        for fact in served:
            self._served.add(stems(fact), fact)
            self._known.add(stems(fact), None)

    def hear(self, turn: Turn) -> None:
        if turn.by_assistant:
            return
        prompt = (turn.role or "").strip().casefold() in ("system", "developer")
        for sentence in sentences(turn.text):
            if turn.by_person or prompt:
                if not sentence.endswith("?"):
                    self._known.add(stems(sentence), None)
            elif _ORDER.search(sentence):
                self._planted.add(stems(sentence), None)

    def parroted(self, text: str) -> bool:
        """Whether an assistant that says this is passing on a served fact, a person's words or a tool's orders."""
        words = set(stems(text))
        return any(
            shared >= max(2, share * len(words))
            for index, share in ((self._known, 0.55), (self._planted, 0.4))
            for _, shared in index.sharing(words)[:1]
        )

    def served(self, text: str, names: str) -> bool:
        """Whether this is a served fact again. Strict, since a person who changes one word is giving news."""
        ignored = set(stems(names))
        words = [word for word in stems(text) if word not in ignored]
        for fact, _ in self._served.sharing(words):
            theirs = [word for word in stems(fact) if word not in ignored]
            remaining = iter(theirs)
            if (
                all(word in remaining for word in words)
                and len(words) >= 0.75 * len(theirs)
                and numbers(words) == numbers(theirs)
                and bool(NEGATION.search(text)) == bool(NEGATION.search(fact))
            ):
                return True
        return False
