"""Reading each column's dates in the one order, day first or month first, that fits them all."""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain
from tempfile import SpooledTemporaryFile

from stilltrue.consumers.formats.defaults import fold
from stilltrue.consumers.pipeline.delivery import Delivery

_TIMES = frozenset(
    {"time", "validfrom", "validuntil", "expiresat", "timestamp", "createdat", "date", "validat", "knownat"}
)
_NUMERIC = re.compile(r"\s*(\d\d?)([-/.])(\d\d?)\2(\d{4})(?!\d)(.*)", re.ASCII)
_IN_MEMORY = 32 * 2**20


def with_settled_dates(deliveries: Iterator[Delivery], day_first: bool | None) -> Iterator[Delivery]:
    """From the first date that could be read two ways, the rest waits for the end of the file.

    A column that fits both orders, or neither, is left as it is: its unclear dates are then rejected.
    """
    orders: dict[str, set[bool]] = {}
    for delivery in deliveries:
        if day_first is not None:
            yield _settled(delivery, lambda _: day_first)
        elif _note(delivery, orders):
            yield from _after_the_end(chain([delivery], deliveries), orders)
        else:
            yield delivery


def _after_the_end(deliveries: Iterable[Delivery], orders: dict[str, set[bool]]) -> Iterator[Delivery]:
    with SpooledTemporaryFile(_IN_MEMORY) as waiting:
        count = 0
        for delivery in deliveries:
            _note(delivery, orders)
            pickle.dump(delivery, waiting)
            count += 1
        waiting.seek(0)
        settled = {column: next(iter(its)) for column, its in orders.items() if len(its) == 1}
        for _ in range(count):
            yield _settled(pickle.load(waiting), settled.get)


def _dates(delivery: Delivery) -> list[tuple[str, re.Match[str]]]:
    body = delivery.body or {}
    texts = ((column, body[column]) for column in _time_columns(tuple(body)) if isinstance(body[column], str))
    return [(column, found) for column, text in texts if (found := _NUMERIC.fullmatch(text))]


@lru_cache(maxsize=64)
def _time_columns(names: tuple[str, ...]) -> list[str]:
    return [name for name in names if fold(name) in _TIMES]


def _note(delivery: Delivery, orders: dict[str, set[bool]]) -> bool:
    """Add the orders that its dates prove. Says whether one of them could be read two ways."""
    unclear = False
    for column, found in _dates(delivery):
        first, second = int(found[1]), int(found[3])
        if (first > 12) != (second > 12):
            orders.setdefault(column, set()).add(first > 12)
        unclear |= first != second and max(first, second) <= 12
    return unclear


def _settled(delivery: Delivery, is_day_first: Callable[[str], bool | None]) -> Delivery:
    for column, found in _dates(delivery):
        if delivery.body and (day_first := is_day_first(column)) is not None:
            day, month = (found[1], found[3]) if day_first else (found[3], found[1])
            delivery.body[column] = f"{found[4]}-{month:0>2}-{day:0>2}{found[5]}"
    return delivery
