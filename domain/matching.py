"""Finding what a person types into a search box."""

from collections.abc import Callable

from stilltrue.domain.terms import fold, spelt_out


def matcher(typed: str) -> Callable[..., bool]:
    """A test of whether some texts hold each word, in any order and letter case, with or without accents."""
    words = fold(spelt_out(typed)).split() or typed.split()

    def matches(*texts: str | None) -> bool:
        whole = fold(" ".join(filter(None, texts)))
        return all(word in whole for word in words)

    return matches
