"""Why a record waits for a person before it takes effect."""

from stilltrue.domain.claims import Fields
from stilltrue.domain.screen import Screen

NO_BOUNDARY = "an exception needs a boundary"
PRECEDENT = "an exception may not be promoted to a rule"
SECRET_ONCE_PLACED = "with what it inherits from its target, it holds a secret"
ONE_OFF = "it reads like a one-off, and has no boundary"
UNASKED_POLICY = "it would be in every briefing, and the `about` of the turn that said it does not name scope `org`"
UNGROUNDED = "a language model wrote it, and the turns that it cites do not bear it out"
NOBODYS = "the turn that said it has no `speaker` and no `about`, so it is not known whose memory this is"


def screened_out(screen: Screen, fields: Fields) -> str | None:
    finding = screen.doubt(fields)
    if finding is None:
        return None
    if finding.verdict == "personal":
        return f"`{finding.field}` holds personal or confidential matter: {finding.label}"
    return ONE_OFF


def read_together(given: Fields, base: Fields) -> Fields | None:
    """A change's fact with its attribute and scope, where it gives one of them and inherits another.

    Apart they may be harmless, as `salary` and `$95,000` are.
    """
    names = ("scope", "attribute", "fact")
    if given.keys().isdisjoint(names) or all(name in given or not base.get(name) for name in names):
        return None
    return {name: value for name in names if (value := given.get(name) or base.get(name))}
