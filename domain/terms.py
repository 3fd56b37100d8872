"""Text as the terms that a search by words compares."""

import re
import unicodedata

import regex
from Stemmer import Stemmer

# Words that say how a question is asked, not what it is about.
_EMPTY = frozenset(
    """a about after all also am an and any are as at be been before being but by can could d did do does doing for
    from had has have having he her hers him his how i if in into is it its just ll m many me much must my of on or our
    ours re s shall she should so some t than that the their theirs them then there these they this those to too ve
    very was we were what when where which while who whom whose why will with would you your yours
    的 了 是 在 有 和 吗 呢 么 什 我 你 他 她 们 这 那 个 哪 什么 です すか ます して いる いま""".split()  # noqa: SIM905
)
# Korean has spaces, but joins its particles to the word, so it is best read the same way.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
_RUNS = regex.compile(rf"([[{_UNSPACED}]--\p{{P}}]+)|([[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+)", regex.V1)
_LETTERS = regex.compile(r"\X")
_IDEOGRAPH = regex.compile(r"\p{Han}")
_OPTIONAL_MARKS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Arabic}\p{Hebrew}])\p{Mn}+")
_THOUSANDS = regex.compile(r",(?<=\d,)(?=\d{3}(?!\d))")
_ASCII_WORDS = re.compile(r"[a-z0-9]+")
_JOINTS = regex.compile(r"[-_./:@]|(?<=\p{Ll})(?=\p{Lu}\p{Ll})")
_SNAKE_CASE = re.compile(r"[a-z0-9]+(?:_[a-z0-9]+)*")
_LATIN = regex.compile(r"\p{Latin}")
_PREFIX = 5


def stemmer(cached: int = 10_000) -> Stemmer:
    """For one batch of texts. It is unsafe to share, and its cache would keep erased words."""
    return Stemmer("english", cached)


def terms(text: str, stem: Stemmer | None = None) -> list[str]:
    """Stems for words; overlapping pairs of letters for a script that has no spaces."""
    text, stem = fold(text), stem or stemmer(0)
    if text.isascii():
        return list(stem.stemWords([word for word in _ASCII_WORDS.findall(text) if word not in _EMPTY]))
    found: list[str] = []
    for unspaced, word in _RUNS.findall(text):
        if unspaced:
            found += _pairs(unspaced)
        elif not word.isascii():
            # With no stemmer for the language, a word's start stands in for its stem.
            found += dict.fromkeys((word, word[:_PREFIX], word[: _PREFIX - 1]) if word.isalpha() else (word,))
        elif word not in _EMPTY:
            found.append(stem.stemWord(word))
    return found


def spelling_units(text: str) -> list[str]:
    """Whole words, and single letters in a script that has no spaces."""
    return [unit for unspaced, word in _RUNS.findall(fold(text)) for unit in _LETTERS.findall(unspaced) or [word]]


def spelt_out(name: str) -> str:
    """A subject's or an attribute's name as words: `monthlyBudget` and `monthly_budget` alike."""
    if _SNAKE_CASE.fullmatch(name):
        return name.replace("_", " ")
    return " ".join(_JOINTS.sub(" ", name).split())


def is_latin(text: str) -> bool:
    """Whether at least half of the letters are Latin ones."""
    return text.isascii() or 2 * len(_LATIN.findall(text)) >= sum(map(str.isalpha, text))


def fold(text: str) -> str:
    """The text without letter case, accents, differences of width or the commas in a number."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", _OPTIONAL_MARKS.sub("", unicodedata.normalize("NFKD", text).casefold()))
    return _THOUSANDS.sub("", text.lower()) if "," in text else text.lower()


def _pairs(run: str) -> list[str]:
    letters = _LETTERS.findall(run)
    if len(letters) == 1:
        return [run]
    # One ideograph can be a whole word; one letter of an alphabet or a syllabary seldom is.
    return [term for term in (*map(str.__add__, letters, letters[1:]), *_IDEOGRAPH.findall(run)) if term not in _EMPTY]
