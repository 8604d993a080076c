"""Recognising that memory has run out, which each library says in its own way."""

import errno
import re

from .errors import CaffeError

# ONNX Runtime, torch and the system raise their general errors, so only the words tell.
WORDS = re.compile(
    r"(failed to|can't|cannot|could not|unable to) allocate|bad.alloc|out of memory|not enough memory"
    r"|failed to map segment"  # while a library is being imported
    r"|can't start new thread|pthread_create failed",  # there is no room for its stack
    re.I,
)


def memory_shortage(error: BaseException | None) -> str | None:
    """A sentence for the user if this error, or one that caused it, is a lack of memory. Else None."""
    while error is not None:
        if is_shortage(error):
            detail = " ".join(str(error).split())[:300].rstrip(".")
            return f"ran out of memory ({detail})" if detail else "ran out of memory"
        error = error.__cause__
    return None


def is_shortage(error: BaseException) -> bool:
    if isinstance(error, OSError) and error.errno:
        return error.errno == errno.ENOMEM
    # Our own messages quote the user's names, which may hold any words.
    return isinstance(error, MemoryError) or (
        not isinstance(error, CaffeError) and bool(WORDS.search(str(error)))
    )
