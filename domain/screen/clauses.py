"""Follow a noun such as "password" through its clause to the word that is given as its value."""

import re
from collections.abc import Callable, Iterator
from enum import IntEnum

from stilltrue.domain.screen.rules import Rule, Span, any_of, compiled, has, is_all


class Link(IntEnum):
    LOOSE = 1  # "password X", "the password changed; it is now X"
    STATED = 2  # "the password for the router is X"
    ASSIGNED = 3  # "password: X", "password=X"


Judge = Callable[[str, Link, bool], bool]  # the word, its link, and whether its clause ends with it

_REACH = 18
_LONGEST = 200
_PIECE = (
    r"""[\s*]{0,20}(?:(?P<is>'s\b)|(?P<quote>["'`])(?P<quoted>[^\s:=,](?:(?!(?P=quote)).){0,199})(?P=quote)(?!\w)"""
    r"""|(?P<mark>:=|=>|->|[:=,;("'`\])]|[-./](?=\s))|(?P<word>[a-z]{1,20}(?=:\s)|\S{1,200}))"""
)
_COPULA = any_of("is are was were be 's it's reads remains becomes became equals ist est es")
_FILLER = any_of("""now still just currently simply actually always literally temporarily been has have will should
    ["'`\\])] value here below""")
_CHANGE = any_of(r"(?:re)?sets? chang\w+ updat\w+ rotat\w+ defaults? defaulted switch\w+")
_CLAUSE = any_of(r"""for on of to at in from that which we i they he she you it used needed you'll prod\w* staging dev
    got gave everyone shared issued with [,(.;-] and but expired leaked""")
_AGAIN = any_of(r"one it it's value replacement new use try")
_OTHER_THING = any_of(r"""ids? ticket commit hash sha\d* digest checksum fingerprint name named called version build
    ref reference label path item entry arn prefix owner""")
_PHRASE = r"(?-i:[a-z]{2,12}(?: [a-z]{2,12}){3,23})(?=[.,;]|$)"
_CLAUSE_END = r"""["'`]|[.,;)}&]|\s{0,9}(?:$|\n|\(|and\b|for\b|until\b|if\b|but\b)"""
_VALUE_FIRST = (
    r"""(?<![^\s"'`])([^\s"'`]{4,})["'`]? (?:is|as|was) (?:now |still )?"""
    r"(?:the|our|my|your|their|his|her|its) (?:[\w'-]+ ){0,3}$"
)
_NOUN_END = r"[.,;)]|$| (?:for|on|to|of|at|in|and|when|until|if|we|now)\b"


def linked_rule(label: str, cue: str, noun: str, judge: Judge) -> Rule:
    """A rule that finds the first word linked to `noun` that `judge` accepts."""

    def find(text: str) -> Iterator[Span]:
        done = 0
        matches = list(compiled(noun).finditer(text))
        # Each noun is followed only as far as the next, which takes over: no word is judged many times.
        limits = [*(match.end() for match in matches[1:]), len(text)]
        for match, limit in zip(matches, limits, strict=False):
            if match.start() < done:
                continue
            before = text[max(match.start() - 100, 0) : match.start()]
            for start, end, link in _linked(text, match.end(), limit, has(rf"\b{_CHANGE}\b", before[-60:])):
                if link > Link.LOOSE and (phrase := compiled(_PHRASE).match(text, start)):
                    end = phrase.end() if judge(phrase[0], link, True) else end
                if judge(text[start:end], link, compiled(_CLAUSE_END).match(text, end) is not None):
                    rest = compiled(r"\S*").match(text, end) if end - start >= _LONGEST - 5 else None
                    done = rest.end() if rest else end
                    yield Span(start, done, label)
                    break
            if compiled(_NOUN_END).match(text, match.end()) and (ahead := compiled(_VALUE_FIRST).search(before)):
                offset = match.start() - len(before)
                if judge(ahead[1], Link.LOOSE, False):
                    yield Span(offset + ahead.start(1), offset + ahead.end(1), label)

    return Rule(cue, find)


def _linked(text: str, start: int, limit: int, changed: bool) -> Iterator[tuple[int, int, Link]]:
    """The words after a noun that could be its value."""
    link: Link | None = Link.LOOSE
    opened = spent = False  # a clause has qualified the noun; that clause has had its verb
    previous = ""
    for _ in range(_REACH):
        piece = compiled(_PIECE).match(text, start)
        if piece is None or piece.lastgroup is None or start >= limit:
            return
        start, word = piece.end(), piece[piece.lastgroup]
        if word in (":", "=", ":=", "=>", "->") or is_all(_COPULA, word):
            if is_all(_OTHER_THING, previous):
                return
            if not spent:
                link = Link.STATED if opened or word[-1].isalpha() else Link.ASSIGNED
            elif not link and (word in (":", "it's", "It's") or is_all(_AGAIN, previous)):
                link = Link.LOOSE
            opened = spent = True
        elif is_all(_FILLER, word):
            continue
        elif is_all(_CHANGE, word):
            opened = changed = True
            link = None
        elif (
            (word == "to" and changed)
            or word in ("(", "-", "use", "try", "enter", "type")
            or (word == "," and not spent)
        ):
            opened, link = True, Link.LOOSE
        else:
            if link and not piece["mark"]:
                yield *_trimmed(piece), link
            if not opened and not is_all(_CLAUSE, word) and not is_all("(?-i:[A-Z][a-z]+)", word):
                return  # the noun is half of another: "password policy", "key metric"
            spent = spent or word in (";", ".") or word[-1] in ";."
            opened, link = True, Link.LOOSE if word[-1] == "," and not spent else None
        previous = word


def _trimmed(piece: re.Match[str]) -> tuple[int, int]:
    if piece["quoted"]:
        return piece.span("quoted")
    word = compiled(r"""[;&](?=[\w ]{1,20}=)|["'],|</""").split(piece["word"], maxsplit=1)[0]
    return piece.start("word"), piece.start("word") + len(word.rstrip(".,;:)]}\"'`*") or word)
