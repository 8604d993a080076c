"""In Python 2 any two values had an order: None, then numbers, then the rest by their types' names."""

import operator
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cmp_to_key
from numbers import Number
from typing import Any

import numpy as np

from .strings import are_mixed, as_bytes, as_text

Comparison = Callable[[Any, Any], Any]


def compare(a: Any, b: Any) -> int:
    """`cmp`."""
    if are_mixed(a, b):
        a, b = as_bytes(a), as_bytes(b)
    try:
        return int(a > b) - int(a < b)
    except TypeError:
        if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
            raise
    if rank(a) != rank(b):
        return compare(rank(a), rank(b))
    if isinstance(a, list | tuple):
        return next(filter(None, map(compare, a, b)), compare(len(a), len(b)))
    if isinstance(a, dict):
        return compare(len(a), len(b)) or compare(old_sorted(a.items()), old_sorted(b.items()))
    return compare(id(a), id(b))


def rank(value: Any) -> tuple[int, str]:
    if value is None or isinstance(value, Number | np.bool_):
        return int(value is not None), ""
    kind = next((x for x in (list, tuple, dict) if isinstance(value, x)), type(value))
    return 2, "str" if isinstance(value, bytes) else kind.__name__


def for_any_types(today: Comparison) -> Comparison:
    """Return a comparison that falls back on Python 2's order where today's raises a TypeError."""

    def apply(a: Any, b: Any) -> Any:
        try:
            return today(a, b)
        except TypeError:
            pass
        return today(compare(a, b), 0)

    return apply


less, at_most, greater, at_least = map(for_any_types, (operator.lt, operator.le, operator.gt, operator.ge))


def equality(today: Comparison) -> Comparison:
    """Return the old `==` or `!=`. An array was unequal to None, and to any shape that did not fit it."""

    def apply(a: Any, b: Any) -> Any:
        if type(a) is type(b) and type(a) is not np.ndarray:
            return today(a, b)
        if not isinstance(a, np.ndarray) and not isinstance(b, np.ndarray):
            return today(as_bytes(a), as_bytes(b)) if are_mixed(a, b) else today(a, b)
        try:
            return today is operator.ne if a is None or b is None else today(a, b)
        except ValueError:
            return today is operator.ne

    return apply


equal, unequal = map(equality, (operator.eq, operator.ne))


def is_in(item: Any, container: Any) -> bool:
    if are_mixed(item, container):
        return as_bytes(item) in as_bytes(container)
    if isinstance(item, str | bytes) and isinstance(container, dict | list | tuple | set | frozenset):
        return as_text(item) in container or as_bytes(item) in container
    return item in container


def is_not_in(item: Any, container: Any) -> bool:
    return not is_in(item, container)


class Ordered:
    """A value that compares as it did: a key for sorting, and an operand in a chain such as `a < b < c`."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __lt__(self, other: "Ordered") -> Any:
        return less(self.value, other.value)

    def __le__(self, other: "Ordered") -> Any:
        return at_most(self.value, other.value)

    def __gt__(self, other: "Ordered") -> Any:
        return greater(self.value, other.value)

    def __ge__(self, other: "Ordered") -> Any:
        return at_least(self.value, other.value)

    def __eq__(self, other: Any) -> Any:
        return equal(self.value, other.value)

    def __ne__(self, other: Any) -> Any:
        return unequal(self.value, other.value)


def ordering(function: Callable, items: Iterable, key: Callable | None, **keywords: Any) -> Any:
    """`sorted`, `min` or `max`, at today's speed unless the types are mixed."""
    values = list(items)
    keys = values if key is None else list(map(key, values))
    try:
        chosen = function(range(len(keys)), key=keys.__getitem__, **keywords)
    except TypeError:
        chosen = function(range(len(keys)), key=lambda index: Ordered(keys[index]), **keywords)
    return [values[index] for index in chosen] if function is sorted else values[chosen]


def old_sorted(items: Iterable, cmp: Any = None, key: Any = None, reverse: Any = False) -> list:
    if cmp is not None:
        compared = cmp_to_key(cmp)
        return sorted(items, key=lambda x: compared(x if key is None else key(x)), reverse=bool(reverse))
    return ordering(sorted, items, key, reverse=bool(reverse))


def sort(method: Any, *args: Any, **keywords: Any) -> None:
    method.__self__[:] = old_sorted(method.__self__, *args, **keywords)


def extreme(function: Callable, *args: Any, key: Any = None) -> Any:
    if len(args) > 1 and key is None:
        with suppress(TypeError):
            return function(args)
    return ordering(function, args if len(args) > 1 else args[0], key)
