"""Signals, turned into requests that the solver meets between two iterations."""

import os
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import IntFlag
from types import FrameType


class Request(IntFlag):
    NONE = 0
    SNAPSHOT = 1
    STOP = 2
    TERMINATE = 4  # the process is to end as SIGTERM ends it


ON_SIGTERM = Request.SNAPSHOT | Request.STOP | Request.TERMINATE


class Requests:
    def __init__(self) -> None:
        self.waiting = Request.NONE

    def take(self) -> Request:
        taken = self.waiting
        self.waiting &= ~taken
        return taken

    @contextmanager
    def from_signals(self, effects: Mapping[signal.Signals, Request]) -> Iterator[None]:
        owner = os.getpid()

        def handle(number: int, frame: FrameType | None) -> None:
            if os.getpid() == owner:
                self.waiting |= effects[signal.Signals(number)]
            else:  # a child that a Python layer forked, which has no solver to ask
                signal.signal(number, signal.SIG_DFL)
                signal.raise_signal(number)

        before = {number: signal.signal(number, handle) for number in effects}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def sigterm_is_unclaimed() -> bool:
    """A script's own handler is left alone, and only the main thread may set one."""
    in_main = threading.current_thread() is threading.main_thread()
    return in_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
