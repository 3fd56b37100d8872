"""Invented agent activity for the benchmarks."""

import json
import random
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

START = datetime(2024, 1, 1, tzinfo=UTC)
FACTS = {
    "monthly_budget": "The monthly budget is ${:,}",
    "target_cpa": "The target cost per acquisition is ${:,}",
    "licensed_seats": "They are licensed for {:,} seats",
    "order_minimum": "Orders under {:,} units ship from the regional depot",
    "export_limit": "Exports stop at {:,} rows, so long reports are paged",
}

WRITTEN = [Path(__file__).parent / "data" / name for name in ("questions.jsonl", "questions_held_back.jsonl")]
_ASIDES = (
    *("", "", "", ", agreed on the weekly call", ", as of {:%-d %B}", ", according to the account manager"),
    *(", though it may change after {:%A}", " (confirmed by e-mail)", ", which they approved in {:%B}"),
)


def varied(count: int, seed: int = 0, claims_per_slot: int = 10) -> Iterator[dict[str, Any]]:
    """Ordinary sentences about 70 trades, with new figures and asides, dated in any order. A subject has five slots."""
    trades = [json.loads(line)["facts"] for path in WRITTEN for line in path.read_bytes().splitlines()]
    chance, slots = random.Random(seed), max(1, count // claims_per_slot)
    for number in range(count):
        subject, place = divmod(chance.randrange(slots), 5)
        trade = trades[subject % len(trades)]
        attribute = trade[place % len(trade)]["attribute"]
        said = START + timedelta(seconds=chance.randrange(700 * 86_400))
        fact = re.sub(r"\d", lambda _: chance.choice("123456789"), chance.choice(trade)["fact"]).rstrip(".")
        yield {
            "id": f"m{number:08}",
            "time": said.isoformat(),
            "agent": "ads-agent",
            "scope": "client",
            "subject": f"client-{subject}",
            "attribute": attribute,
            "fact": fact + chance.choice(_ASIDES).format(said),
            "source": f"thread {chance.randrange(1000)}",
        }


def records(count: int, seed: int = 0, claims_per_slot: int = 10) -> Iterator[dict[str, Any]]:
    """Records in the order of time, each for a slot picked at random. A subject has five slots."""
    chance, attributes = random.Random(seed), list(FACTS)
    slots = max(1, count // claims_per_slot)
    for number in range(count):
        subject, attribute = divmod(chance.randrange(slots), len(attributes))
        yield {
            "id": f"m{number:08}",
            "time": (START + timedelta(seconds=30 * number)).isoformat(),
            "agent": "ads-agent",
            "scope": "client",
            "subject": f"client-{subject}",
            "attribute": attributes[attribute],
            "fact": FACTS[attributes[attribute]].format(chance.randrange(10, 90_000)),
            "source": f"thread {chance.randrange(1000)}",
        }
