"""Calls of `str` and its like. Only calls are replaced, since `isinstance` needs the real classes."""

import io
from functools import partial
from typing import Any

from ..libraries.arrays import item, taking_arrays
from .printing import shown
from .strings import as_bytes, as_text, decode, old_string


def to_string(value: Any = "", *encoding: str, **keywords: str) -> Any:
    """`str`, `bytes` and `unicode`."""
    if encoding or keywords:
        return decode(value, *encoding, **keywords)
    if isinstance(value, bytes | bytearray | memoryview):
        return old_string(bytes(value))
    return str(shown(value))


def from_bytes(kind: type, *args: Any) -> Any:
    return kind(*(map(as_bytes, args) if len(args) == 1 else args))


def as_called_in_python_2(function: Any) -> Any:
    if function is str or function is bytes:
        return to_string
    if function is bytearray or function is io.BytesIO:
        return partial(from_bytes, function)
    return taking_arrays(function)


def item_in_python_2(container: Any, key: Any) -> Any:
    """An item of bytes is a string, and text finds what a dict holds under the same bytes."""
    try:
        value = container[key]
    except KeyError:
        other = as_text(key) if isinstance(key, bytes) else as_bytes(key)
        if other is key or not isinstance(container, dict) or other not in container:
            raise
        return container[other]
    except (IndexError, TypeError):
        pass
    else:
        return character(value) if type(container) is bytes and type(value) is int else value
    return container.args[key] if isinstance(container, BaseException) else item(container, key)


def character(code: int) -> str | bytes:
    """`chr`."""
    return chr(code) if code < 128 else bytes([code])


def get(method: Any, key: Any, *default: Any) -> Any:
    """A dict's `get`, in which text finds the same bytes as a key, and bytes the same text."""
    if isinstance(key, str | bytes) and key not in method.__self__:
        key = as_text(key) if isinstance(key, bytes) else as_bytes(key)
    return method(key, *default)
