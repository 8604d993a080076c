"""Python 2's files, which took and gave bytes in any mode."""

import io
from collections.abc import Iterable
from typing import Any

from .printing import set_blank_due
from .strings import CONTROL, as_bytes, as_text, old_string


class Untyped:
    """A binary file that takes text or bytes.

    Its lines are text if they can be, but `read` gives bytes, because libraries that get the file need them.
    """

    flushes = False

    def write(self: Any, data: Any) -> int:
        count = super().write(as_bytes(data))  # type: ignore[misc]
        if self.flushes:
            self.flush()
        return count

    def writelines(self, lines: Iterable) -> None:
        for line in lines:
            self.write(line)

    def __next__(self) -> Any:
        return old_string(super().__next__())  # type: ignore[misc]

    def readlines(self: Any, hint: Any = -1) -> list:
        return list(self)


class InputFile(Untyped, io.BufferedReader):
    pass


class OutputFile(Untyped, io.BufferedWriter):
    pass


class UpdatedFile(Untyped, io.BufferedRandom):
    pass


class StringIO(Untyped, io.BytesIO):
    def __init__(self, buf: Any = b"") -> None:
        super().__init__(as_bytes(buf))

    def reset(self) -> None:
        self.seek(0)


def open_file(name: Any, mode: str = "r", buffering: int = -1, **keywords: Any) -> Any:
    if keywords:  # such as `encoding`, so the code was written for Python 3 too
        return open(name, mode, buffering, **keywords)
    raw = io.FileIO(name, (mode.strip("Ubt+") or "r")[0] + "+" * ("+" in mode))
    if raw.writable():
        file: Any = UpdatedFile(raw) if raw.readable() else OutputFile(raw)
        file.flushes = buffering in (0, 1)
        return file
    file = InputFile(raw)
    if "b" in mode or CONTROL.search(file.peek()):
        return file
    return io.TextIOWrapper(file, "utf-8", "surrogateescape", None if "U" in mode else "\n")


class FileType(type):
    def __call__(cls, *args: Any) -> Any:
        return open_file(*args)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, io.IOBase) and not isinstance(instance, io.BytesIO | io.StringIO)


class File(metaclass=FileType):
    """`file`, which opened files and was their type."""


def read(method: Any, *size: Any) -> Any:
    """A file's `read`. With a size the result stays bytes, so that its length is right."""
    data = method(*size)
    return data if size and size[0] is not None and size[0] >= 0 else old_string(data)


def write(method: Any, data: Any) -> Any:
    set_blank_due(getattr(method, "__self__", None), False)
    try:
        return method(data)
    except TypeError:
        pass
    return method(as_text(data) if isinstance(data, bytes) else as_bytes(data))
