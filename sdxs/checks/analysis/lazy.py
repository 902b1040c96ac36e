"""`functools.cached_property` without the lock that Python 3.11 takes, which slows every rule."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

_T = TypeVar("_T")


class lazy(Generic[_T]):
    def __init__(self, work: Callable[[Any], _T]) -> None:
        self._work, self._name = work, work.__name__

    def __get__(self, instance: Any, owner: type | None = None) -> _T:
        value = instance.__dict__[self._name] = self._work(instance)
        return value
