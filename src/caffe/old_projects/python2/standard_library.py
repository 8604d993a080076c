"""Functions of the standard library that are gone, or that did something else."""

import io
import pickle
import random
from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..importing import load_source
from ..libraries.arrays import scalar, whole
from .files import open_file
from .strings import as_bytes, as_text, old_string


class OldUnpickler(pickle._Unpickler):
    """A `str` is text if it is ASCII, and otherwise stays bytes, as an array's values must."""

    def _decode_string(self, value: bytes) -> str | bytes:
        return value.decode() if value.isascii() else value


def load_pickle(load: Callable, file: Any, **keywords: Any) -> Any:
    stream = file.buffer if isinstance(file, io.TextIOWrapper) else file
    if keywords:
        return load(stream, **keywords)
    if isinstance(stream, io.IOBase) and stream.seekable():
        start = stream.tell()
        try:
            return load(stream)  # which is many times faster
        except UnicodeDecodeError:
            stream.seek(start)
    return OldUnpickler(stream).load()


def load_pickled(loads: Callable, data: Any, **keywords: Any) -> Any:
    return loads(data, **keywords) if keywords else load_pickle(pickle.load, io.BytesIO(as_bytes(data)))


class OldRandom(random.Random):
    """Draws from the shared generator as Python 2 did, so that a seed gives the same shuffles and splits."""

    def _randbelow(self, count: int) -> int:
        return int(random.random() * count)


def draw(function: Any, *args: Any, **keywords: Any) -> Any:
    if function.__name__ == "sample" and args:
        args = (list(args[0]), *args[1:])
    return getattr(OLD_RANDOM, function.__name__)(*map(whole, args), **keywords)


OLD_RANDOM = OldRandom()


def giving_a_float(function: Callable, number: Any) -> float:
    return float(function(scalar(number)))


def pack(function: Callable, layout: Any, *values: Any) -> bytes:
    return function(layout, *map(as_bytes, values))


def unpack(function: Callable, *args: Any) -> tuple:
    return old_string(function(*map(as_bytes, args)))


def searching(function: Callable, pattern: Any, *args: Any, **keywords: Any) -> Any:
    """The functions of `re`, with text and bytes in any mixture."""
    is_binary = isinstance(getattr(pattern, "pattern", None), bytes)
    return function(*map(as_bytes if is_binary else as_text, (pattern, *args)), **keywords)


def open_descriptor(_: Callable, *args: Any) -> Any:
    return open_file(*args)


def accept_encoding(name: str) -> None:
    """`sys.setdefaultencoding`. Text and bytes mix as UTF-8 anyway."""


def join(words: list[str], sep: str = " ") -> str:
    return sep.join(words)


def make_table(old: Any, new: Any) -> bytes:
    return bytes.maketrans(as_bytes(old), as_bytes(new))


def load_translated_source(_: Callable, name: str, path: str) -> ModuleType:
    """In place of the `imp.load_source` that Python 3.11 still has."""
    return load_source(name, path)
