"""What the agents say, and on which day the ledger hears it."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from stilltrue.api.ledger import Ledger
from stilltrue.domain.records import Result
from stilltrue.infra.settings import Settings


class Arrival(NamedTuple):
    day: str
    what: str
    record: dict[str, Any]


def _fact(id: str, time: str, attribute: str, fact: str, source: str, **fields: Any) -> dict[str, Any]:
    place = {"scope": "client", "subject": "quillon-tea", "attribute": attribute, "agent": "ads-agent"}
    return {"id": id, "time": time, **place, "fact": fact, "source": source, **fields}


def _change(type: str, id: str, target: str, time: str, reason: str, **fields: Any) -> dict[str, Any]:
    return {"type": type, "id": id, "target": target, "time": time, "agent": "ads-agent", "reason": reason, **fields}


CHAT = (
    ("2025-01-06", "Plan the spring ads, please. Target cost per order is $14, and they never run ads on Sundays."),
    ("2025-02-11", "What if they doubled the budget? Just curious. We had 212 clicks yesterday."),
    ("2025-04-02", "Redo the bids, the client wants to pay no more than $11 an order from now on."),
)
QUESTION = "what may a sale cost us?"

_RISE = _fact("b3", "2025-06-30", "budget", "Monthly budget is $15,000", "call with Imre", valid_from="2025-07-01")
_IMRE = {"scope": "collaborator", "subject": "imre"}
_AGENCY = {"scope": "org", "subject": "tern-agency"}
_CRM = {"scope": "connection", "subject": "crm", "agent": "crm-agent"}
_OTHER = {"subject": "ombra-bikes"}

STORY = (
    Arrival("2025-01-06", "a first fact", _fact("b1", "2025-01-06", "budget", "Monthly budget is $6,000", "kick-off")),
    Arrival("2025-01-06", "a rule", _fact("t1", "2025-01-06", "tone", "Make no health claims", "brief", kind="rule")),
    Arrival("2025-03-03", "an offer", _fact("o1", "2025-03-03", "offer", "Spring tins are 20% off", "thread 12")),
    Arrival("2025-05-20", "an expiry", _change("expired", "x1", "o1", "2025-05-20", "the tins sold out")),
    Arrival("2025-06-02", "a metric", _fact("c1", "2025-06-02", "ctr", "Click rate is 2.4%", "report", kind="metric")),
    Arrival("2025-06-30", "a change", _RISE),
    Arrival("2025-06-30", "sent twice", _RISE),
    Arrival("2025-07-08", "a late record", _fact("b2", "2025-04-01", "budget", "Monthly budget is $9,000", "old mail")),
    Arrival(
        "2025-07-15",
        "a correction",
        _change("corrected", "b4", "b3", "2025-07-15", "misheard", fact="Monthly budget is $11,500", source="order 88"),
    ),
    Arrival("2025-08-04", "a person", _fact("p1", "2025-08-04", "calls", "Takes calls after lunch", "chat", **_IMRE)),
    Arrival("2025-08-05", "a secret", _fact("s1", "2025-08-05", "login", "The shop password is Oolong-4471!", "chat")),
)

# More for the console to show: other subjects, a promotion, and a review queue.
SURROUNDINGS = tuple(
    Arrival(record["time"], "", record)
    for record in (
        _fact(
            "a1", "2025-01-20", "approver", "Imre approves new ads", "kick-off", evidence="https://example.com/brief"
        ),
        _fact("k1", "2025-02-10", "target_cpa", "Target cost per order is $14", "thread 7", **_OTHER),
        _fact("r1", "2025-02-17", "reporting", "Reports lead with revenue", "handbook", kind="rule", **_AGENCY),
        _fact("n1", "2025-04-14", "export", "Exports stop at 10,000 rows", "thread 31", scope="episode", subject="t31"),
        _change("promoted", "n2", "n1", "2025-04-15", "it cut three reports short") | _CRM,
        _fact("k2", "2025-05-12", "target_cpa", "Target cost per order is $11", "thread 40", **_OTHER),
        _fact("a2", "2025-09-01", "approver", "Sanne approves new ads", "thread 66"),
        _fact("g1", "2025-09-15", "region", "Ads run in Denmark only", "thread 70", **_OTHER),
        _fact("g2", "2025-09-15", "region", "Ads run across the Nordics", "account notes", **_OTHER, agent="crm-agent"),
        _fact("h1", "2025-01-27", "channels", "Ads run on search only", "kick-off"),
        _fact("h2", "2025-05-05", "channels", "Ads run on search and social", "thread 38"),
        _fact("o2", "2025-08-18", "offer", "Samplers ship free", "thread 58", evidence="https://example.com/offers"),
        _fact("p2", "2025-03-10", "format", "Prefers a one-page summary to slides", "chat", **_IMRE),
        _fact("p3", "2025-09-01", "language", "Writes in Dutch or English", "chat", **_IMRE | {"subject": "sanne"}),
        _fact("r2", "2025-03-24", "spending", "Budget rises need a written order", "handbook", kind="rule", **_AGENCY),
        _fact("y1", "2025-06-16", "sync", "Contacts sync every night", "set-up notes", **_CRM),
        _fact("w1", "2025-10-06", "fees", "Waived the setup fee just this once", "thread 75", **_OTHER),
    )
)


def live_through(arrivals: tuple[Arrival, ...], path: Path, settings: Settings) -> list[tuple[Arrival, Result]]:
    """Ingest each record with the ledger's clock set to the day of its arrival."""
    told, now = [], datetime.now(UTC)
    with Ledger(path, settings=settings, clock=lambda: now) as ledger:
        for arrival in sorted(arrivals, key=lambda arrival: arrival.day):
            now = datetime.fromisoformat(arrival.day).replace(hour=12, tzinfo=UTC)
            told.append((arrival, ledger.ingest([arrival.record], origin="demo")[0]))
    return told
