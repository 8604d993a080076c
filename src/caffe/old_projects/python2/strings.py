"""Python 2's `str` was both text and bytes. Here it is either type, and old code can mix the two.

Text stands for its bytes in UTF-8, with "surrogateescape" for those that are not, so nothing is ever lost.
"""

import codecs
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

CONTROL = re.compile(rb"[\x00-\x06\x0e-\x1a\x1c-\x1f]")  # bytes that show that data is not text
BYTE_CODECS = {"base64", "bz2", "hex", "quopri", "uu", "zlib"}


def as_bytes(value: Any) -> Any:
    return value.encode("utf-8", "surrogateescape") if isinstance(value, str) else value


def as_text(value: Any) -> Any:
    return value.decode("utf-8", "surrogateescape") if isinstance(value, bytes) else value


def text_if_valid(data: bytes) -> str | bytes:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def old_string(value: Any) -> Any:
    """Turn bytes into text if they read as text, also within a list or a tuple."""
    if type(value) in (list, tuple):
        return type(value)(map(old_string, value))
    return text_if_valid(value) if isinstance(value, bytes) and not CONTROL.search(value) else value


def are_mixed(a: Any, b: Any) -> bool:
    if isinstance(a, str):
        return isinstance(b, bytes | bytearray)
    return isinstance(b, str) and isinstance(a, bytes | bytearray)


def taking_bytes(function: Callable, *args: Any, **keywords: Any) -> Any:
    """Call a function whose strings must all be bytes today."""
    return function(*map(as_bytes, args), **{name: as_bytes(x) for name, x in keywords.items()})


def taking_text(function: Callable, *args: Any) -> Any:
    return function(*map(as_text, args))


def giving_strings(function: Callable, *args: Any, **keywords: Any) -> Any:
    return old_string(function(*args, **keywords))


def coding(function: Callable, *args: Any, **keywords: Any) -> Any:
    """Call a function from bytes to bytes, such as base64's."""
    return old_string(taking_bytes(function, *args, **keywords))


def string_method(method: Any, *args: Any, **keywords: Any) -> Any:
    """Call a method such as `split`, with text and bytes in any mixture."""
    if method.__name__ == "join" and args:
        args = (list(args[0]), *args[1:])
    with suppress(TypeError):
        return method(*args, **keywords)
    encoded = [type(x)(map(as_bytes, x)) if type(x) in (list, tuple) else as_bytes(x) for x in args]
    return old_string(getattr(as_bytes(method.__self__), method.__name__)(*encoded, **keywords))


def translate(method: Any, table: Any, deleted: Any = b"") -> Any:
    if isinstance(table, dict):
        return method(table)
    return old_string(as_bytes(method.__self__).translate(as_bytes(table), as_bytes(deleted)))


def decode(string: str | bytes, encoding: str = "utf-8", errors: str = "strict") -> Any:
    if encoding.replace("-", "_") == "string_escape":
        return old_string(codecs.decode(as_bytes(string), "unicode_escape").encode("latin-1"))
    if (name := codecs.lookup(encoding).name) in BYTE_CODECS:
        return old_string(codecs.decode(as_bytes(string), name))
    try:
        return as_bytes(string).decode(encoding, errors)
    except UnicodeDecodeError:
        if isinstance(string, bytes) or name == "utf-8" or re.search("[\udc80-\udcff]", string):
            raise
        return string  # a literal, which was decoded with the rest of its file


def encode(string: str | bytes, encoding: str = "utf-8", errors: str = "strict") -> Any:
    if (name := codecs.lookup(encoding).name) in BYTE_CODECS:
        return old_string(codecs.encode(as_bytes(string), name))
    return as_text(string).encode(encoding, errors)
