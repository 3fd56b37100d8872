"""A function of `Access` as a method of `Ledger`."""

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from stilltrue.api.access import Access

P = ParamSpec("P")
R = TypeVar("R")


def operation(find: Callable[[], Callable[Concatenate[Access, P], R]]) -> Callable[Concatenate[Any, P], R]:
    """`find` is called when the method is first looked up, so that its module is imported no sooner."""
    return cast("Callable[Concatenate[Any, P], R]", _Unloaded(find))


class _Unloaded:
    def __init__(self, find: Callable[[], Callable[..., Any]]) -> None:
        self._find = find

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, instance: object, owner: type) -> Any:
        function = self._find()

        @wraps(function)
        def method(ledger: Any, /, *given: Any, **named: Any) -> Any:
            return function(Access(ledger.parts, ledger.grant), *given, **named)

        setattr(self._owner, self._name, method)
        return method.__get__(instance, owner)
