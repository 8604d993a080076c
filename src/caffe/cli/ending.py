"""Ending the process although a Python layer has left threads or processes running, as Caffe's does."""

import multiprocessing
import os
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn


def without_lingering(work: Callable[[], int]) -> int:
    """Returns the work's status if Python can exit by itself, and otherwise exits with it."""
    try:
        status = work()
    except Exception:
        if not would_linger():
            raise
        traceback.print_exc()
        status = 1
    if would_linger():
        for stream in sys.stdout, sys.stderr:
            with suppress(OSError):
                stream.flush()
        end_now(status)
    return status


def would_linger() -> bool:
    """At exit Python waits for all that is not a daemon, such as a layer's endless prefetcher."""
    threads = [thread for thread in threading.enumerate() if thread is not threading.current_thread()]
    return not all(x.daemon for x in threads) or not all(x.daemon for x in multiprocessing.active_children())


def end_now(status: int) -> NoReturn:
    for child in multiprocessing.active_children():
        child.kill()
    os._exit(status)
