"""Which exceptions a command reports as one line. Any other is a bug, and keeps its traceback."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from ..core.errors import FileError, LimitError
from ..core.out_of_memory import memory_shortage

NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


@contextmanager
def explaining_shortages() -> Iterator[None]:
    """Turn a lack of memory or of disk space, wherever it occurs, into a CaffeError."""
    try:
        yield
    except Exception as error:
        if fact := memory_shortage(error):
            hint = "Use a smaller batch or input, or give the process more memory."
            raise LimitError(fact, hint=hint, place=getattr(error, "place", "")) from None
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            raise FileError(f"Could not write {error.filename or 'the output'}: {error.strerror}") from None
        raise
