"""The subjects and speakers that a question names."""

from stilltrue.domain.terms import spelling_units, spelt_out, terms


class Names:
    """Numbers each name, and finds it in a question by its first word: `larkspur_cycles` in "Larkspur's budget?"."""

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._by_first: dict[str, dict[int, frozenset[str]]] = {}

    def __len__(self) -> int:
        return len(self._numbers)

    def number(self, name: str) -> int:
        if name not in self._numbers:
            self._numbers[name] = len(self._numbers)
            if parts := terms(spelt_out(name)):
                self._by_first.setdefault(parts[0], {})[self._numbers[name]] = frozenset(parts)
        return self._numbers[name]

    def starting(self, term: str) -> dict[int, frozenset[str]]:
        """The terms of each name that starts with this one, by the name's number."""
        return self._by_first.get(term, {})


def without(question: str, firsts: frozenset[str], parts: frozenset[str]) -> str:
    """The question less the names in it, each of which starts with one of `firsts` and goes on with `parts`.

    A name draws a model to whichever facts happen to repeat it, and away from what was asked.
    """
    kept, inside = [], False
    for word in question.split():
        own = set(terms(spelt_out(word)))
        inside = bool(own) and own <= parts and (inside or not own.isdisjoint(firsts))
        if not inside:
            kept.append(word)
    return " ".join(kept)


def spelling(text: str) -> str:
    """The text's words between spaces, so that a question's spelling holds that of each name that it gives in full."""
    return f" {' '.join(spelling_units(spelt_out(text)))} "
