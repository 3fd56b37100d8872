"""A password or a PIN that is introduced in another language than English.

Grammar is not followed: after the noun, the first word that belongs to no language is taken for its value.
"""

from collections.abc import Callable, Iterator

from stilltrue.domain.screen import values
from stilltrue.domain.screen.disguise import undisguised
from stilltrue.domain.screen.rules import Rule, Span, compiled, has, is_all

_PASSWORDS = """
    passwort kennwort zugangscode contraseña clave~de~acceso la~clave mot~de~passe mdp senha palavra-passe wachtwoord
    parola~d'ordine la~password parola hasło heslo jelszó lösenord adgangskode passord salasana şifre kata~sandi
    mật~khẩu nenosiri пароль парол κωδικός كلمة~المرور كلمة~السر رمز~عبور סיסמה סיסמת पासवर्ड পাসওয়ার্ড รหัสผ่าน
    密码 密碼 口令 パスワード 비밀번호 비번 암호"""
_PINS = "geheimzahl pincode code~secret code~pin el~pin die~pin der~pin il~pin пин 暗証番号"
_REACH = 70
_WORD = r"(?<![!-\x7e])[(\"'`]?(?P<word>[!-\x7e]{4,200}?)[\"'`),;:]{0,2}\.?(?![!-\x7e])"
_GIVEN = r"(?:[:=]|\b(?:ist|lautet|es|est|e|is|jest|ar|er|adalah|la) )\s*[\"'`]?$"


def _nouns(words: str) -> str:
    """As the screen reads them: without accents, and with look-alike letters made Latin."""
    spellings = {spelt for word in words.split() for spelt in (word, word.capitalize(), word.upper())}
    spellings |= set(map(undisguised, spellings))
    patterns = (("\\b" if word[0].isascii() and len(word) < 7 else "") + word.replace("~", " ") for word in spellings)
    return "|".join(sorted(patterns, reverse=True))


def _rule(label: str, nouns: str, accept: Callable[[str, str, str], bool]) -> Rule:
    def find(text: str) -> Iterator[Span]:
        for noun in compiled(nouns).finditer(text):
            clause = compiled(r"[.!?] |[\n。]").split(text[noun.end() : noun.end() + _REACH + 200], maxsplit=1)[0]
            clause = compiled(r"^([^:=]{0,30})[:=]").sub(r"\1 ", clause)
            for found in compiled(_WORD).finditer(clause):
                start, end = found.span("word")
                before = text[noun.end() : noun.end() + start]
                if start < _REACH and accept(found["word"], before, clause[found.end() :]):
                    yield Span(noun.end() + start, noun.end() + end, label)
                    break

    return Rule(nouns, find)


def _is_password(word: str, before: str, after: str) -> bool:
    if values.is_password(word.rstrip("!?")) or (values.is_password(word) and has(r"\d", word)):
        return True
    # A plain word stands out only where it is set off, and ends the clause.
    set_off = has(r"[:=]\s*[\"'`]?$|^[ -]*- $", before) and not has(r"[a-z0-9]", after)
    return _is_pin(word, before, after) or (set_off and word.islower() and values.is_word_password(word))


def _is_pin(word: str, before: str, after: str) -> bool:
    given = has(_GIVEN, before) or (len(before) < 12 and not has("[a-z]", before))
    return given and is_all(r"\d{4,12}", word) and not is_all(r"20[123]\d", word)


RULES = [_rule("a password", _nouns(_PASSWORDS), _is_password), _rule("a PIN", _nouns(_PINS), _is_pin)]
