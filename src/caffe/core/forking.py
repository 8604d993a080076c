"""Repairs for a forked child, which has only the thread that forked it."""

import os
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakSet

T = TypeVar("T")


def around_fork(**handlers: Callable[[], object]) -> None:
    """`os.register_at_fork`, where there are forks."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(**handlers)


def repaired_after_fork(repair: Callable[[T], object]) -> WeakSet[T]:
    """A set, all of whose members a child repairs as it starts."""
    members: WeakSet[T] = WeakSet()
    around_fork(after_in_child=lambda: list(map(repair, members)))
    return members
