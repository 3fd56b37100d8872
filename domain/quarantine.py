"""Why a record waits for a person before it takes effect."""

from stilltrue.domain.claims import Fields
from stilltrue.domain.reasons import Reason
from stilltrue.domain.screen import Finding, Screen

NO_BOUNDARY = Reason("no_boundary")
PRECEDENT = Reason("precedent")
SECRET_ONCE_PLACED = Reason("secret_inherited")
ONE_OFF = Reason("one_off")
ENDS_FIRST = Reason("ends_first")
UNASKED_POLICY = Reason("unasked_policy")
UNGROUNDED = Reason("ungrounded")
NOBODYS = Reason("nobodys")


def screened_out(screen: Screen, fields: Fields) -> Reason | None:
    finding = screen.doubt(fields)
    return reason_for(finding) if finding else None


def reason_for(finding: Finding) -> Reason:
    return Reason("personal", finding.field, finding.label) if finding.verdict == "personal" else ONE_OFF


def read_together(given: Fields, base: Fields) -> Fields | None:
    """A change's fact with its attribute and scope, where it gives one of them and inherits another.

    Apart they may be harmless, as `salary` and `$95,000` are.
    """
    names = ("scope", "attribute", "fact")
    if given.keys().isdisjoint(names) or all(name in given or not base.get(name) for name in names):
        return None
    return {name: value for name in names if (value := given.get(name) or base.get(name))}
