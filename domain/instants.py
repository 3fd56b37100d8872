"""Points in time as the ledger keeps them: fixed-width RFC 3339 text in UTC, which sorts as time does."""

from datetime import UTC, datetime, timedelta
from typing import TypeAlias

from stilltrue.domain.dates import parse_time

Instant: TypeAlias = str

DAWN: Instant = "0001-01-01T00:00:00.000000Z"
FOREVER: Instant = "9999-12-31T23:59:59.999999Z"
MAX_SKEW = timedelta(minutes=10)
"""How far two machines' clocks may differ before one of them is taken to be wrong."""
CLOCK_AHEAD = (
    "The ledger's recorded time, {}, is far ahead of this machine's clock, so --known-at misses what is written now. "
    "If this clock is right, run `stilltrue reset-clock`."
)


def instant(moment: datetime) -> Instant:
    """An aware datetime as an instant."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds")[:26] + "Z"


def parse_instant(value: object) -> Instant:
    """A time as a user wrote it. Raises ValueError, naming the cause."""
    return instant(parse_time(value))


def moment_of(at: Instant) -> datetime:
    return datetime.fromisoformat(at)


def shifted(at: Instant, by: timedelta) -> Instant:
    try:
        return instant(moment_of(at) + by)
    except OverflowError:
        return FOREVER if by > timedelta(0) else DAWN


def present(now: Instant, recorded: Instant) -> Instant:
    """What has just been recorded is never in the future, though another machine's clock may be a little ahead."""
    return recorded if now < recorded and not is_far_ahead(recorded, now) else now


def is_far_ahead(recorded: Instant, now: Instant) -> bool:
    return recorded > now and recorded > shifted(now, MAX_SKEW)
