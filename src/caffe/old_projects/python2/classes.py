"""Special methods under their old names, and `raise` with several values."""

import operator
from collections.abc import Callable
from types import TracebackType
from typing import Any

RENAMED = {
    "__nonzero__": "__bool__",
    "next": "__next__",
    "__div__": "__truediv__",
    "__rdiv__": "__rtruediv__",
    "__idiv__": "__itruediv__",
}


def with_todays_methods(cls: Any) -> Any:
    """Give a class today's special methods for its old ones. Every Python 2 class gets this."""
    own = dict(vars(cls))
    for old, new in RENAMED.items():
        if callable(own.get(old)) and new not in own:
            setattr(cls, new, own[old])
    for name in "lt", "le", "gt", "ge", "eq", "ne":
        if "__cmp__" in own and f"__{name}__" not in own:
            setattr(cls, f"__{name}__", by_cmp(getattr(operator, name)))
    if "__eq__" in own and own.get("__hash__") is None:  # defining equality did not make a class unhashable
        cls.__hash__ = cls.__mro__[1].__hash__
    return cls


def by_cmp(holds: Callable[[int, int], bool]) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        sign = self.__cmp__(other)
        return sign if sign is NotImplemented else holds(sign, 0)

    return method


def exception(kind: Any, value: Any = None, traceback: TracebackType | None = None) -> BaseException:
    """Return the exception for `raise kind, value, traceback`."""
    if isinstance(kind, BaseException):
        error = kind
    elif isinstance(value, kind):
        error = value
    elif isinstance(value, tuple):
        error = kind(*value)
    else:
        error = kind() if value is None else kind(value)
    return error.with_traceback(traceback)
