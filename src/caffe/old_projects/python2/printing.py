"""`print`, `str`, `%` and `format`, in which a float had 12 digits and bytes had no quotes."""

import atexit
import string
import sys
from typing import Any

from ..libraries.arrays import scalar
from .strings import as_text


class ShortFloat(float):
    def __str__(self) -> str:
        return format(float(self), ".12")


def shown(value: Any) -> Any:
    return ShortFloat(value) if type(value) is float else as_text(value)


def percent(template: str | bytes, values: Any) -> str:
    text = as_text(template)
    if isinstance(values, dict) and "%(" in text:
        return text % (values if type(values) is not dict else {k: shown(x) for k, x in values.items()})
    items = tuple(map(shown, values)) if isinstance(values, tuple) else shown(values)
    try:
        return text % items
    except TypeError:  # an array of one value was a number
        return text % (tuple(map(scalar, items)) if isinstance(items, tuple) else scalar(items))


class Formatter(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        value = shown(value)
        takes_no_spec = type(value).__format__ is object.__format__
        return format(str(value) if takes_no_spec else value, format_spec)

    def convert_field(self, value: Any, conversion: str | None) -> Any:
        return super().convert_field(shown(value) if conversion == "s" else value, conversion)


def format_string(template: str | bytes, /, *args: Any, **keywords: Any) -> str:
    return Formatter().vformat(as_text(template), args, keywords)


def print_items(ends_line: bool, stream: Any, *items: Any) -> None:
    """The `print` statement. As in Python 2, a stream's `softspace` says whether a blank is due."""
    stream = sys.stdout if stream is None else stream
    for item in items:
        text = str(shown(item))
        if getattr(stream, "softspace", False):
            stream.write(" ")
        stream.write(text)
        ends_in_a_break = isinstance(item, str | bytes) and text[-1:].isspace() and text[-1] != " "
        set_blank_due(stream, not ends_in_a_break)
    if ends_line:
        stream.write("\n")
        set_blank_due(stream, False)


def set_blank_due(stream: Any, is_due: bool) -> None:
    if hasattr(stream, "__dict__") and is_due != getattr(stream, "softspace", False):
        stream.softspace = is_due


def print_function(*items: Any, **keywords: Any) -> None:
    print(*map(shown, items), **keywords)


@atexit.register
def end_last_line() -> None:
    if getattr(sys.stdout, "softspace", False):
        print()
