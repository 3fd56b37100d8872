"""What is left of metrics once they are purged: for a month or a year, how many there were and what they came to."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple

from stilltrue.domain.dates import MONTH_NAMES
from stilltrue.domain.instants import FOREVER, Instant
from stilltrue.domain.metric_values import Value

MAX_UNITS = 4
_SIGNS = {"usd": "$", "eur": "€", "gbp": "£", "jpy": "¥", "inr": "₹"}


class Period(NamedTuple):
    """A month of a year in UTC or, with no month, the year."""

    year: int
    month: int = 0

    @classmethod
    def month_of(cls, at: Instant) -> "Period":
        return cls(int(at[:4]), int(at[5:7]))

    @property
    def start(self) -> Instant:
        return f"{self.year:04}-{self.month or 1:02}-01T00:00:00.000000Z"

    @property
    def end(self) -> Instant:
        following = Period(self.year, self.month + 1) if 0 < self.month < 12 else Period(self.year + 1)
        return following.start if following.year <= 9999 else FOREVER

    @property
    def grain(self) -> str:
        return "monthly" if self.month else "yearly"

    def __str__(self) -> str:
        return f"{MONTH_NAMES[self.month - 1]} {self.year}" if self.month else str(self.year)


class Tally(NamedTuple):
    """Values of one unit. An extreme is None once the reading that set it was corrected."""

    readings: int
    total: Decimal
    lowest: Decimal | None
    highest: Decimal | None

    def joined(self, other: "Tally") -> "Tally":
        return Tally(
            self.readings + other.readings,
            self.total + other.total,
            None if self.lowest is None or other.lowest is None else min(self.lowest, other.lowest),
            None if self.highest is None or other.highest is None else max(self.highest, other.highest),
        )

    def less(self, amount: Decimal) -> "Tally":
        level = self.lowest == self.highest
        lowest, highest = (None if end == amount and not level else end for end in (self.lowest, self.highest))
        return Tally(self.readings - 1, self.total - amount, lowest, highest)


@dataclass
class Baseline:
    readings: int = 0
    months: set[int] = field(default_factory=set)
    units: dict[str, Tally] = field(default_factory=dict)

    @classmethod
    def stored(cls, summary: dict[str, Any]) -> "Baseline":
        units = {
            one["unit"]: Tally(
                one["readings"], Decimal(str(one["total"])), _decimal(one["lowest"]), _decimal(one["highest"])
            )
            for one in summary["values"]
        }
        return cls(summary["readings"], set(summary["months"]), units)

    def add(self, month: int, value: Value | None) -> None:
        units = {value.unit: Tally(1, value.amount, value.amount, value.amount)} if value else {}
        self.absorb(Baseline(1, {month}, units))

    def absorb(self, other: "Baseline") -> None:
        self.readings += other.readings
        self.months |= other.months
        for unit, tally in other.units.items():
            if unit in self.units:
                self.units[unit] = self.units[unit].joined(tally)
            elif len(self.units) < MAX_UNITS:
                self.units[unit] = tally

    def remove(self, value: Value | None) -> None:
        self.readings -= 1
        if value and (tally := self.units.pop(value.unit, None)) and tally.readings > 1:
            self.units[value.unit] = tally.less(value.amount)

    def summary(self) -> dict[str, Any]:
        """As a record's metadata holds it."""
        values = [
            {"unit": unit, "readings": tally.readings}
            | {name: None if (n := getattr(tally, name)) is None else float(n) for name in Tally._fields[1:]}
            for unit, tally in self.units.items()
        ]
        return {"readings": self.readings, "months": sorted(self.months), "values": values}

    def sentence(self, attribute: str | None, period: Period) -> str:
        """In words of our own: nothing of a metric's wording outlives it."""
        span = str(period)
        if not period.month and len(self.months) < 12:
            first, last = MONTH_NAMES[min(self.months) - 1], MONTH_NAMES[max(self.months) - 1]
            span += f" ({first})" if first == last else f" ({len(self.months)} months, {first} to {last})"
        opening = f"Baseline of {attribute or 'metrics with no attribute'} for {span}, from {self.readings:,} reading"
        parts = []
        for unit, tally in sorted(self.units.items(), key=lambda pair: -pair[1].readings):
            figures = [("mean", tally.total / tally.readings)]
            if tally.readings > 1:
                ends = (("lowest", tally.lowest), ("highest", tally.highest))
                figures += [(name, amount) for name, amount in ends if amount is not None]
            share = "" if tally.readings == self.readings else f" in {tally.readings:,} of them"
            parts.append(", ".join(f"{name} {_written(amount, unit)}" for name, amount in figures) + share)
        return opening + "s" * (self.readings > 1) + (": " if parts else "") + "; ".join(parts) + "."


def _decimal(number: float | None) -> Decimal | None:
    return None if number is None else Decimal(str(number))


def _written(amount: Decimal, unit: str) -> str:
    name = unit.partition("#")[0]
    digits = f"{abs(amount):,.{max(2, 2 - amount.adjusted())}f}"
    if name in _SIGNS:
        return "-" * (amount < 0) + _SIGNS[name] + digits.removesuffix(".00")
    number = "-" * (amount < 0) + digits.rstrip("0").removesuffix(".")
    return number + name if name in ("", "%", "°") else f"{number} {name}"
