"""Credentials that only the words around them give away: "the password for the router is ...".

How odd a word must look to count depends on the noun that introduces it, and on how firmly the two are linked.
"""

from collections.abc import Callable, Iterator

from stilltrue.domain.screen import values
from stilltrue.domain.screen.cards import ID_WORD
from stilltrue.domain.screen.clauses import Link, linked_rule
from stilltrue.domain.screen.rules import Rule, Span, any_of, around, compiled, has, is_all, shape, short_cue, whole

_FUNCTION_WORD = any_of(r"""a an the and or not no in on at to of for by with from as is are was be same only very too
    all any every each per than that this under via when after before \w+ed \w+ly never always our their his her""")


def _is_password(word: str, link: Link, last: bool) -> bool:
    if values.is_password(word):
        return True
    if link is Link.LOOSE or not last:
        return False
    if " " in word:
        return values.is_given(word) and not any(is_all(_FUNCTION_WORD, part) for part in word.split())
    if word.isdigit():
        return len(word) >= 4
    if link is Link.ASSIGNED:
        return values.is_word_password(word) or is_all("admin|root|guest", word)
    return values.is_word_password(word) and not word.istitle()


def _is_pin(word: str, link: Link, last: bool) -> bool:
    is_year = link is Link.LOOSE and is_all(r"20[123]\d", word)
    return is_all(r"[#*]?\d{3,10}[#*]?|\d\d(?:-\d\d){2,3}", word) and not is_year and (last or len(word) > 3)


def _is_code(word: str, link: Link, last: bool) -> bool:
    return _is_pin(word, link, last) or is_all(r"\d{4,5}(?:-\d{4,5}){1,4}", word) or values.is_password(word)


def _is_named_key(word: str, link: Link, last: bool) -> bool:
    is_name = is_all(r"(?-i:[a-z]+\d{0,4}(?:[_-](?:[a-z]+\d?|\d{1,4}))+)", word)
    looks_chosen = values.is_password(word) and not is_name if link > Link.LOOSE else _is_unlike_a_name(word)
    return values.is_random(word) or looks_chosen


def _is_bare_key(word: str, link: Link, last: bool) -> bool:
    return values.is_random(word) and has("[a-z0-9]{14}", word)


def _is_bare_token(word: str, link: Link, last: bool) -> bool:
    if link is Link.ASSIGNED and len(word) >= 10:
        return _is_named_key(word, link, last)
    return _is_bare_key(word, link, last)


def _is_unlike_a_name(word: str) -> bool:
    mixed = has(r"(?-i:[A-Z].*[a-z]|[a-z].*[A-Z])", word) and has(r"\d", word)
    jumbled = mixed and has(r"[a-z]\d+[a-z]|\d-[a-z]|(?-i:[a-z][A-Z]{2}|[a-z][A-Z][a-z]?[A-Z\d])", word)
    return 8 <= len(word) <= 40 and (jumbled or _has_everything(word)) and values.is_password(word)


def _is_chosen(word: str) -> bool:
    """Nor like a vendor's record id, such as `cus_...`, or a path."""
    return _is_unlike_a_name(word) and not has(r"(?-i:^[a-z]{1,6}_)|^00\d\w{12}|[/\\=:]", word)


def _has_everything(word: str) -> bool:
    return is_all(r"(?=.*\d)(?=.*[a-z]{3})(?=.+[!@#$%^&*])[^/=:(]{8,40}", word) and values.is_password(word)


def _is_unmistakable(word: str) -> bool:
    return _has_everything(word) and has(r"(?-i:[A-Z][a-z])", word) and not is_all(r"[a-z]+#\d+|.*[@%]\D*", word)


def _is_generated(word: str) -> bool:
    return _is_bare_key(word, Link.LOOSE, False) and not has(r"[=:]\w", word)


def _unless_qualified(rule: Rule) -> Rule:
    """A bare "key" or "token" names a secret only if the word before it does not say otherwise."""
    harmless = rf"{_NO_SECRET}[ _-]?(?:key|token)|^key(?=: [0-9a-f]{{1,64}}$)"
    return Rule(rule.cue, lambda text: rule.find(compiled(harmless).sub(lambda match: "x" * len(match[0]), text)))


def _nearby(label: str, cue: str, noun: str, accept: Callable[[str], bool], *, used: bool = False) -> Rule:
    """A word so odd that sharing a sentence with the noun is enough, unless it is called something else.

    Where the noun says little, `used` asks for "with", "use" or the like just before the word as well.
    """

    def find(text: str) -> Iterator[Span]:
        for match in compiled(_ODD_WORD).finditer(text) if has(noun, text) else ():
            start, end = match.span(1)
            if not accept(match[1]):
                continue
            before, after = around(text, start, end)
            if (used and not has(_USED, before)) or ((used or not noun) and has(_HARMLESS, f"{before} {after}")):
                continue
            if has(noun, f"{before} {after}") and not has(_CALLED_OTHERWISE, before):
                yield Span(start, end, label)

    return Rule(cue, find)


_NO_SECRET = any_of(r"""idempotency partition primary foreign sort cache dedupe? deduplication public publishable site
    object row record message routing shard lookup project issue kms gpg pgp host join unique natural business entity
    page next pagination continuation cursor sync design trace tracking correlation request verification event order""")
_ODD_WORD = r"""(?<![^\s"'`(])(?=[^\s\d]{0,40}\d)([^\s"'`(]{7,200}[^\s"'`.,;:)])(?=["'`.,;:)]{0,3}(?:\s|$))"""
_USED = (
    r"(?:\b(?:with|using|uses?|by|put|send|pass|type|enter|try|needs)|(?:@|with |as )\S+ and|\w /|bearer.{0,20}:)"
    r""" ["'`]?$"""
)
_HARMLESS = whole(rf"""ids? commit hash digest checksum sha\d* trace version build revision promo\w* coupon voucher
    discount campaign tag\w* hashtag slogan headline subject title names? starts? ends? {_NO_SECRET}~(?:key|token)""")
_CALLED_OTHERWISE = (
    rf"(?:{ID_WORD}|\b(?:commit|digest|fingerprint|record|entry|file|folder|doc|sheet|named?|called|user(?:name)?|in"
    r"|under|at|see|for|from|(?<!through )(?<!back )(?<!today )as)"
    rf"|{_NO_SECRET}[ _-]?(?:key|token))(?: number)?(?: is| was|:)? ?[\"'`(]?$"
)
_PASSWORD = any_of(r"""pass~(?:word|phrase|code)s? passw(?:or)?[dt] pwd (?:seed|recovery)~phrase wi-?fi~(?:key|code)
    security~answer kennwort contrasena mot~de~passe wachtwoord""")
_CODE = any_of("door gate alarm safe lock~box keypad unlock padlock lock recovery backup 2fa mfa verification security")
_CODE += any_of("~codes? ~combination ~combo")
_NAMED_KEY = any_of(r"""secret(?:~(?:access~)?key(?:~base)?)?s? credentials? creds community~string psk
    pre~shared~key session~cookie (?:totp|2fa|mfa|two~factor|authenticator)~seed recovery~(?:code|key)
    (?:api|access|auth|account|app|admin|master|private|signing|encryption|licen[cs]e|subscription|service|deploy)~keys?
    (?:api|access|auth|refresh|bearer|session|bot|oauth|security|admin|deploy|personal|app|private)~tokens?""")
_LOGIN = any_of(r"""log(?:s|ged|ging)?~[io]n(?:to|s)? sign(?:s|ed|ing)?~in(?:to)? credentials? creds authenticat\w{1,3}
    user~name basic~auth""")
_ENTRY = any_of(r"unlock\w{0,2} admin~and gets?~(?:you~)?in(?:to)?")
_CALLING = any_of(r"""authenticat\w+ authori[sz]es? signs?~(?:requests|payloads|webhooks) to~call~the the~token
    signatures?.{0,40}(?:checked|verified|validated)""")
_OPENING = any_of(r"opens?~with protected encrypted decrypt connects?~(?:with|as|using) \w\s/\s (?:@|with\s)\S+\sand")
_GUARDED = any_of(r"root sudo wi-?fi wireless vpn ssh s?ftp rdp admin administrator at~the~prompt net~use ldap\w{1,6}")
_GIVING = r"\b(?:enter|type|behind|identified by|reset\b[^.]{0,50} to) [\"'`]?"
_ACCESS = any_of(r"keys? tokens? bearer header api authori[sz]\w+ integration webhooks? connects?")
_SYMBOL = r"\d[!@#$^&*]|[a-z][!@#$^&*]\w{0,9}\d"
_START = r"(?:(?<![a-z])|(?-i:(?=[KT])))"  # of a word, or of a hump in camelCase
_END = r"""(?:(?='s )|(?=[\s:="'`\])(*]|[.,;](?:\s|$)|$))"""

RULES = [
    linked_rule("a password", f"{_PASSWORD}|{short_cue('pw')}", rf"(?:{_PASSWORD}|(?<![a-z])pw){_END}", _is_password),
    linked_rule(
        "a password", short_cue("pass"), rf"(?<![a-z])pass{_END}", lambda word, *_: values.is_strong_password(word)
    ),
    linked_rule(
        "a PIN",
        f"{short_cue('pin cvv cvc otp')}|pass.?code",
        r"(?<![a-z])(?:(?-i:PIN)(?! code)|pin(?=\s?[:=]| is| number)|cv[vc]2?|otp|pass.?code)(?: number)?" + _END,
        _is_pin,
    ),
    linked_rule("an access code", _CODE, rf"\b{_CODE}{_END}", _is_code),
    linked_rule("an API key or token", _NAMED_KEY, _NAMED_KEY + _END, _is_named_key),
    _unless_qualified(linked_rule("an API key or token", short_cue("keys?"), f"{_START}keys?{_END}", _is_bare_key)),
    _unless_qualified(
        linked_rule("an API key or token", short_cue("tokens? auth"), f"{_START}(?:tokens?|auth){_END}", _is_bare_token)
    ),
    shape(
        "a password",
        _LOGIN,
        rf"\b{_LOGIN}\b(?:\S| (?<![.;] )){{0,90}}?"
        r"(?:\w ?/ | with | using |(?:[:,]| is| are) [\w.@-]{1,40}(?:[/:](?!/)| and ))"
        r"""["'`]?(?P<value>[^\s"'`]{5,200}[^\s"'`.,;)])""",
        lambda word: values.is_strong_password(word) and has(r"[\d!@#$%^&*]", word),
    ),
    _nearby("a password", f"{_PASSWORD}|{_LOGIN}", rf"\b(?:{_PASSWORD}|{_LOGIN})\b", _is_unlike_a_name),
    _nearby("a password", _SYMBOL, "", _is_unmistakable),
    _nearby("a password", _OPENING, _OPENING, _is_unlike_a_name, used=True),
    _nearby(
        "an API key or token",
        r" \S*(?:\d[a-z]|[a-z]\d|(?-i:[a-z][A-Z]{2}))\S{8}",
        rf"\b{_ACCESS}\b",
        _is_generated,
        used=True,
    ),
    _nearby("a password", rf"\b{_GUARDED}\b", rf"\b{_GUARDED}\b", _is_chosen),
    shape("a password", rf"{_GIVING}\S*\d", rf"{_GIVING}(?P<value>[^\s\"'`]{{7,40}}[^\s\"'`.,;:)])", _is_chosen),
    shape("an API key or token", "authenticat", rf"authenticat[^.\n]{{0,40}} (?:key|token) (?P<value>{values.UUID})\b"),
    _nearby("a password", _ENTRY, rf"\b{_ENTRY}\b", _is_unlike_a_name),
    shape(
        "a password",
        r"\w ?/ ?\S*[!@#$%^&*]",
        rf"(?<!\S)(?!{values.ISSUE}\W{{0,3}}(?:\s|$))[\w.@-]{{2,60}} ?/ ?(?P<value>\S{{7,40}}[^\s.,;)])",
        _has_everything,
    ),
    shape(
        "a password",
        r"(?:admin|root) ?[/:]",
        r"(?<!\S)(?:admin|root)(?: / |[/:])(?P<value>\S{7,40}[^\s.,;)])",
        _is_unlike_a_name,
    ),
    shape("a password", "</", rf"<(?:{_PASSWORD}|{_NAMED_KEY})>(?P<value>[^\s<]{{4,}})<", values.is_literal),
    shape("a recovery key", "recovery.?key", r"recovery.?key\b[^.\d]{0,60}(?P<value>\d{6}(?:-\d{6}){3,})"),
    _nearby(
        "an API key or token",
        f"{_NAMED_KEY}|{_CALLING}",
        rf"(?<![a-z0-9])(?:{_NAMED_KEY}|{_CALLING})\b",
        _is_generated,
    ),
]
