"""Signals, turned into requests that the solver meets between two iterations."""

import os
import signal
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from enum import IntFlag
from types import FrameType
from typing import Any


class Request(IntFlag):
    NONE = 0
    SNAPSHOT = 1
    STOP = 2
    TERMINATE = 4  # the process is to end as SIGTERM ends it
    INTERRUPT = 8  # the caller is to get a KeyboardInterrupt


ON_SIGTERM = Request.SNAPSHOT | Request.STOP | Request.TERMINATE
ON_CTRL_C = Request.STOP | Request.INTERRUPT


class Requests:
    """The requests that signals have made and that the solver has not yet met."""

    def __init__(self) -> None:
        self.waiting = Request.NONE

    def take(self) -> Request:
        """Returns the waiting requests, and clears them."""
        if taken := self.waiting:
            self.waiting &= ~taken
        return taken

    @contextmanager
    def from_signals(self, effects: Mapping[signal.Signals, Request]) -> Iterator[None]:
        """Within the block, each of these signals adds its request instead of its usual effect."""
        owner = os.getpid()

        def handle(number: int, frame: FrameType | None) -> None:
            effect = effects[signal.Signals(number)]
            if effect & Request.INTERRUPT:  # a second Ctrl-C does not wait for an iteration that hangs
                signal.signal(number, signal.default_int_handler)
            elif os.getpid() != owner:
                signal.signal(number, signal.SIG_DFL)
            if os.getpid() == owner:
                self.waiting |= effect
            else:  # a child that a Python layer forked, which has no solver to ask
                signal.raise_signal(number)

        before: dict[signal.Signals, Any] = {}
        try:
            for number in effects:
                before[number] = signal.signal(number, handle)
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def unclaimed_signals() -> dict[signal.Signals, Request]:
    """The signals that a solver may handle: those without a script's own handler, in the main thread."""
    effects = {}
    if threading.current_thread() is threading.main_thread():
        if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            effects[signal.SIGTERM] = ON_SIGTERM
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            effects[signal.SIGINT] = ON_CTRL_C
    return effects
