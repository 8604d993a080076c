"""Ends the process even if a Python layer has left threads or processes running, as Caffe does."""

import multiprocessing
import os
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn


def without_lingering(work: Callable[[], int]) -> int:
    """Do the work and return its status. If Python would then hang at exit, exit at once instead."""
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
    """Whether Python would wait at exit for a thread or a process, such as a layer's prefetcher."""
    threads = [thread for thread in threading.enumerate() if thread is not threading.current_thread()]
    return not all(x.daemon for x in threads) or not all(x.daemon for x in multiprocessing.active_children())


def end_now(status: int) -> NoReturn:
    for child in multiprocessing.active_children():
        child.kill()
    os._exit(status)
