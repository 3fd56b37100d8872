"""Which values a search's filter takes, and which namespaces a listing's conditions do."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from langgraph.store.base import MatchCondition

from stilltrue.services.items.spelling import Namespace

Test = Callable[[Any], bool]

_EQUALITIES = {"$eq": operator.eq, "$ne": operator.ne}
_ORDERS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


def fields_test(wanted: Mapping[str, Any]) -> Test:
    """Made before any item is read, so that an unknown operator is an error in an empty namespace too."""
    tests = {name: _test(one) for name, one in wanted.items()}
    return lambda value: isinstance(value, dict) and all(test(_at(value, name)) for name, test in tests.items())


def meets(namespace: Namespace, condition: MatchCondition) -> bool:
    path = tuple(condition.path)
    part = namespace[: len(path)] if condition.match_type == "prefix" else namespace[len(namespace) - len(path) :]
    return len(namespace) >= len(path) and all(label in ("*", ours) for label, ours in zip(path, part, strict=True))


def _at(value: Any, name: str) -> Any:
    """A key as it stands or, failing that, as a path with full stops."""
    if not isinstance(value, dict):
        return None
    first, dotted, rest = str(name).partition(".")
    return value[name] if name in value else _at(value.get(first), rest) if dotted else None


def _test(wanted: Any) -> Test:
    if isinstance(wanted, Mapping):
        if not any(str(name).startswith("$") for name in wanted):
            return fields_test(wanted)
        conditions = [_comparison(name, operand) for name, operand in wanted.items()]
        return lambda value: all(condition(value) for condition in conditions)
    if isinstance(wanted, list | tuple):
        tests = [_test(one) for one in wanted]
        return lambda value: (
            isinstance(value, list) and len(value) == len(tests) and all(map(operator.call, tests, value))
        )
    return lambda value: bool(value == wanted)


def _comparison(name: str, operand: Any) -> Test:
    if name in _EQUALITIES:
        return lambda value: bool(_EQUALITIES[name](value, operand))
    if name not in _ORDERS:
        raise ValueError(f"unknown operator {name} in a filter: use one of {', '.join([*_EQUALITIES, *_ORDERS])}")
    bound = _number(operand)

    def compare(value: Any) -> bool:
        if bound is not None and (number := _number(value)) is not None:
            return bool(_ORDERS[name](number, bound))
        return bound is None and isinstance(value, str) and isinstance(operand, str) and _ORDERS[name](value, operand)

    return compare


def _number(value: Any) -> float | None:
    try:
        return value if isinstance(value, int) else float(value)
    except (TypeError, ValueError):
        return None
