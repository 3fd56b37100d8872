"""The parts of a turn that its markup shows not to be the speaker's own words, or not ours to keep."""

import re

_PRIVATE = re.compile(r"<private>.*?(?:</private>|\Z)", re.IGNORECASE | re.DOTALL)
_BRIEFING = r"^[ \t]*(?:- .*\(since \d{4}-\d\d-\d\d.*; id: .*\)|## (?:Client|Collaborator|Connection): .*)[ \t]*$"
_NOT_THEIRS = re.compile(
    "|".join(
        (
            r"(?s:```.*?(?:```|\Z))",
            r"^[ \t]*>.*$",
            # A mail runs from its headers to the end of the turn.
            r"(?s:^(?:From|To|Subject): [^\n]*\n(?:From|To|Cc|Date|Sent|Subject): .*)",
            _BRIEFING,
        )
    ),
    re.MULTILINE,
)


def own_words(text: str) -> str:
    """Less `<private>` spans, code blocks, quoted lines, mail with its headers, and the lines of our own briefing."""
    return _NOT_THEIRS.sub("", _PRIVATE.sub("\n", text).replace("\r\n", "\n")).strip()
