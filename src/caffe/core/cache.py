"""A cache of bounded size."""

from collections.abc import Callable
from typing import Generic, TypeVar

V = TypeVar("V")


class Recent(Generic[V]):
    """Keeps the values that were used most recently. Unlike `lru_cache`, it is told how to make each one."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._values: dict[object, V] = {}

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def get(self, key: object, make: Callable[[], V]) -> V:
        # Each step is atomic, so at worst two threads both make the value.
        value = self._values.pop(key, None)
        self._values[key] = value = make() if value is None else value
        if len(self._values) > self._limit:
            self._values.pop(list(self._values)[0], None)  # noqa: RUF015
        return value
