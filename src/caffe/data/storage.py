"""What the two database formats have in common."""

import os
import threading
import weakref
from collections.abc import Iterator
from typing import Protocol

from ..core.errors import FileError, ParseError
from ..formats.files import reading, reason

Record = tuple[bytes, bytes]  # a key and its value


class Database(Protocol):
    """Read-only, without locks, and with no position of its own: any number of readers can share one."""

    path: str
    count: int | None  # of its records. It is known at the latest once `records` has run to its end.

    def records(self, start: int = 0, step: int = 1) -> Iterator[Record]:
        """Yields the records in the order of their keys, sliced as by [start::step]."""


class Writer(Protocol):
    def put(self, key: bytes, value: bytes) -> None:
        """Adds a record. Each key must sort after the one before."""

    def finish(self) -> None:
        """Writes all records to the disk."""

    def close(self) -> None:
        """Closes the files, whether or not `finish` was called."""


class RandomAccessFile:
    """A file that is read at given offsets.

    A memory map would crash the process if the file were truncated, and a stream would share its position
    with a forked child.
    """

    def __init__(self, path: str) -> None:
        with reading(path) as stream:
            self.path, self.size = path, os.fstat(stream.fileno()).st_size
            self._descriptor = os.dup(stream.fileno())
        self._seeking = threading.Lock()
        weakref.finalize(self, os.close, self._descriptor).atexit = False  # a prefetcher may still read

    def read(self, offset: int, length: int) -> bytes:
        if offset + length > self.size:
            raise self.truncated()
        try:
            if hasattr(os, "pread"):
                data = os.pread(self._descriptor, length, offset)
            else:
                with self._seeking:
                    os.lseek(self._descriptor, offset, os.SEEK_SET)
                    data = os.read(self._descriptor, length)
        except OSError as error:
            raise FileError(f"{self.path} could not be read: {reason(error)}") from error
        if len(data) < length:
            raise self.truncated()
        return data

    def truncated(self) -> ParseError:
        return self.damaged(
            f"it is truncated, or points past its end at {os.fstat(self._descriptor).st_size} bytes"
        )

    def damaged(self, fact: str) -> ParseError:
        return ParseError(f"the database file {self.path} is damaged: {fact}", hint="Copy or make it again.")
