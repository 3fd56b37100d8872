"""From quoted words to a sentence that can be read without its conversation."""

import re

from stilltrue.domain.extraction.words import vocabulary

_ADVERBS = r"(?:(?:always|never|only|just|also|still|now|often|much|no longer|(?!\w*(?:pply|reply|rely|fly))\w+ly) )*"
_CONTRACTIONS = {"'m": "is", "'re": "is", "'ve": "has", "'ll": "will"}
_IRREGULAR = {"am": "is", "are": "is", "were": "was", "have": "has", "haven't": "hasn't", "aren't": "isn't"}
_IRREGULAR |= {"don't": "doesn't", "dont": "doesn't", "weren't": "wasn't"}
# Only verbs whose form is certain are conjugated. With any other, the sentence stays as it was said.
_REGULAR = vocabulary("""
    like love hate prefer want need live work use run own drive take pay eat drink play speak go keep make sell buy
    ship open close spend teach study manage enjoy avoid allow accept require expect get do write fly travel""")
_UNCHANGED = vocabulary("can cannot could will would should must was had did went got sold bought left took gave")
_OPENING = re.compile(rf"\w+(?:(?P<short>'(?:m|re|ve|ll))| (?P<adverbs>{_ADVERBS})(?P<verb>[a-z']+))(?= |$)")
_SECOND_VERB = re.compile(r"[,;]|\b(?:and|but|or|then)\b")
_ME = re.compile(r"(?<![\w@./-])(?:[Ii](?![./-]\w)|[Mm](?:e|y|ine|yself))(?![\w@-])")
_THEM = re.compile(r"\b(?:they|them|their)\b", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|`[^`]*`')
_RELATIVE = re.compile(r"^([^,]{1,40}), (?:who|which)\b")


def sentence(words: str, speaker: str | None, client: str | None) -> str:
    """With names for "I" and, if a `client` is given, for an opening "they"."""
    text = _RELATIVE.sub(r"\1", " ".join(words.replace("’", "'").replace("**", "").split()))
    own = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), text)
    theirs, mine = list(_THEM.finditer(own)), list(_ME.finditer(own))
    if client and not mine and len(theirs) == 1 and theirs[0].start() == 0:
        text = _named(text, theirs[0], client) or text
    elif speaker and mine:
        text = (len(mine) == 1 and _named(text, mine[0], speaker)) or f"{speaker}: {finished(text)}"
    return finished(text)


def finished(text: str) -> str:
    """With a capital and a full stop. A first word such as `eBay` or `order_id` keeps its spelling."""
    text = text.strip().rstrip(",;:! ")
    first = text.split(" ", 1)[0].replace("'", "").rstrip(",:")
    text = text[0].upper() + text[1:] if first.isalpha() and first.islower() else text
    return text if text.endswith((".", "?", "。", '."', ".”")) else text + "."


def spelling(subject: str) -> str:
    """`marlowe_and_finch` as it would stand in a sentence. An id such as `c-1042` stays as it is."""
    if not re.fullmatch(r"[a-z]+(?:[ _-][a-z]+)*", subject):
        return subject
    return " ".join(word if word in ("and", "of") else word.capitalize() for word in re.split(r"[ _-]", subject))


def _named(text: str, pronoun: re.Match[str], name: str) -> str | None:
    """None where the name might leave the grammar broken."""
    word, before, after = pronoun[0].lower(), text[: pronoun.start()], text[pronoun.end() :]
    if word in ("my", "mine", "their"):
        return f"{before}{name}'{'' if name.endswith('s') else 's'}{after}"
    if word == "me":
        return before + name + after
    opening = None if before or _SECOND_VERB.search(re.sub(r"\d,\d", "", text)) else _OPENING.match(text)
    if not opening:
        return None
    verb = _CONTRACTIONS[opening["short"]] if opening["short"] else _third_person(opening["verb"])
    return verb and f"{name} {opening['adverbs'] or ''}{verb}{text[opening.end() :]}"


def _third_person(verb: str) -> str | None:
    if verb in _REGULAR:
        return re.sub(r"(?<=[^aeiou])y$", "ie", verb) + ("es" if verb.endswith(("ch", "o")) else "s")
    unchanged = verb in _UNCHANGED or re.search(r"n't$|\w\w[^e]ed$", verb)
    return _IRREGULAR.get(verb) or (verb if unchanged else None)
