"""Stopping a command by a signal, so that it first removes the files that it has half written."""

import os
import signal
import sys
from collections.abc import Callable

SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


def cleanly_stoppable(work: Callable[[], int]) -> int:
    """Do the work, with each signal unwinding it as Ctrl-C does. One that nohup ignores stays ignored."""
    owner, received = os.getpid(), []
    defaults = signal.SIG_DFL, signal.default_int_handler
    before = {number: handler for number in SIGNALS if (handler := signal.getsignal(number)) in defaults}

    def stop(number: int, frame: object) -> None:
        if os.getpid() != owner:  # a child that a Python layer forked
            signal.signal(number, before[number])
            signal.raise_signal(number)
        elif not isinstance(sys.exception(), KeyboardInterrupt):  # a second signal must not end the cleaning
            received.append(number)
            raise KeyboardInterrupt

    for number in before:
        signal.signal(number, stop)
    try:
        return work()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if received and received[0] != signal.SIGINT:
            signal.raise_signal(received[0])  # so that the parent sees what ended the process
