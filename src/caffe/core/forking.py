"""Repairs for a forked child, which has only the thread that forked it."""

import logging  # noqa: F401  (see BUILD_LOCK)
import os
import threading
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakSet

T = TypeVar("T")


def around_fork(**handlers: Callable[[], object]) -> None:
    """`os.register_at_fork`, where there are forks."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(**handlers)


# Hold it while importing a library, compiling or building a session. A fork waits for it, since the child
# would find that work's own locks held for ever. Such work may log, so a fork must take this lock before
# that of `logging`, which it does by registering later.
BUILD_LOCK = threading.RLock()
around_fork(before=BUILD_LOCK.acquire, after_in_parent=BUILD_LOCK.release, after_in_child=BUILD_LOCK.release)


def repaired_after_fork(repair: Callable[[T], object]) -> WeakSet[T]:
    """A set, all of whose members a child repairs as it starts."""
    members: WeakSet[T] = WeakSet()
    around_fork(after_in_child=lambda: list(map(repair, members)))
    return members
