"""Methods that are gone, or that did something else."""

import io
from collections.abc import Callable, ItemsView, KeysView, Mapping, ValuesView
from functools import cache, partial
from typing import Any

import numpy as np

from ..era import Era
from ..libraries import arrays, pictures
from ..translation.syntax import HELPERS
from . import conversions, files, ordering, printing, strings

STRING = "builtins.str", "builtins.bytes"
STREAM = "_io._IOBase", "tempfile._TemporaryFileWrapper"
PICTURE = ("PIL.Image.Image",)
ELEMENT = "xml.etree.ElementTree.Element", "xml.etree.ElementTree.ElementTree"
OF_STRINGS = "count endswith find index join lstrip partition replace rfind rindex rpartition rsplit rstrip"


def listed(method: Callable, *args: Any, **keywords: Any) -> Any:
    view = method(*args, **keywords)
    return list(view) if isinstance(view, KeysView | ValuesView | ItemsView) else view


def on_owner(function: Callable) -> Callable:
    return lambda method, /, *args, **keywords: function(method.__self__, *args, **keywords)


def communicate(method: Callable, input: Any = None) -> Any:
    is_text = isinstance(method.__self__.stdin, io.TextIOBase)  # type: ignore[attr-defined]
    return strings.old_string(method(input if is_text else strings.as_bytes(input)))


# Each row has the last era that needs it, the names of the classes, those of the methods, and a function.
MethodTable = list[tuple[Era, tuple[str, ...], str, Callable]]

# Methods that behave differently today. The function is their adapter.
CHANGED: MethodTable = [
    (Era.PYTHON_2, ("Mapping",), "keys values items", listed),
    (Era.PYTHON_2, ("builtins.dict",), "get", conversions.get),
    (Era.PYTHON_2, ("builtins.list",), "sort", ordering.sort),
    (Era.PYTHON_2, STRING, f"{OF_STRINGS} split startswith strip", strings.string_method),
    (Era.PYTHON_2, STRING, "translate", strings.translate),
    (Era.PYTHON_2, STRING, "decode", on_owner(strings.decode)),
    (Era.PYTHON_2, STRING, "encode", on_owner(strings.encode)),
    (Era.PYTHON_2, STRING, "format", on_owner(printing.format_string)),
    (Era.PYTHON_2, STREAM, "read", files.read),
    (Era.PYTHON_2, STREAM, "getvalue readline readlines", strings.giving_strings),
    (Era.PYTHON_2, STREAM, "write", files.write),
    (Era.PYTHON_2, ("subprocess.Popen",), "communicate", communicate),
    (
        Era.PYTHON_2,
        ("google.protobuf.message.Message",),
        "MergeFromString ParseFromString",
        strings.taking_bytes,
    ),
    (
        Era.PYTHON_2,
        ("builtins.Transaction", "builtins.Cursor"),  # lmdb's
        "delete get put set_key set_range",
        strings.taking_bytes,
    ),
    (Era.PYTHON_2, ("_hashlib.HASH",), "update", strings.taking_bytes),
    (Era.PYTHON_2, ("_socket.socket",), "send sendall", strings.taking_bytes),
    (Era.PYTHON_2, PICTURE, "resize", pictures.resize_by_nearest),
    (Era.EARLY_3, PICTURE, "resize", partial(arrays.with_integers, (0, "size"))),
    (Era.EARLY_3, ("numpy.ndarray", "caffe.core.blob.Blob"), "reshape resize repeat", arrays.with_sizes),
]
# Attributes that today's objects lack. The function takes the object, and returns the attribute.
GONE: MethodTable = [
    (Era.PYTHON_2, ("Mapping",), "has_key", lambda x: lambda key: ordering.is_in(key, x)),
    (Era.PYTHON_2, ("Mapping",), "iterkeys", lambda x: lambda: iter(x.keys())),
    (Era.PYTHON_2, ("Mapping",), "itervalues", lambda x: lambda: iter(x.values())),
    (Era.PYTHON_2, ("Mapping",), "iteritems", lambda x: lambda: iter(x.items())),
    (Era.PYTHON_2, ("Mapping",), "viewkeys", lambda x: x.keys),
    (Era.PYTHON_2, ("Mapping",), "viewvalues", lambda x: x.values),
    (Era.PYTHON_2, ("Mapping",), "viewitems", lambda x: x.items),
    (Era.PYTHON_2, ("builtins.object",), "next", lambda x: x.__next__),
    (Era.PYTHON_2, ("builtins.BaseException",), "message", lambda x: x.args[0] if len(x.args) == 1 else ""),
    (Era.PYTHON_2, ("builtins.function",), "func_name", lambda x: x.__name__),
    (Era.PYTHON_2, ("builtins.function",), "func_code", lambda x: x.__code__),
    (Era.PYTHON_2, ("builtins.method",), "im_func", lambda x: x.__func__),
    (Era.PYTHON_2, ("builtins.method",), "im_self", lambda x: x.__self__),
    (Era.PYTHON_2, STRING, "decode", lambda x: partial(strings.decode, x)),
    (Era.PYTHON_2, STRING, "encode", lambda x: partial(strings.encode, x)),
    (Era.PYTHON_2, STRING, "format", lambda x: partial(printing.format_string, x)),
    (Era.PYTHON_2, STREAM, "xreadlines", lambda x: x.__iter__),
    (Era.EARLY_3, ("pandas.DataFrame", "pandas.Series"), "iteritems", lambda x: x.items),
    (Era.MODERN, ("pandas.DataFrame", "pandas.Series"), "as_matrix", lambda x: x.to_numpy),
    (Era.MODERN, ("numpy.ndarray", "array.array", *PICTURE), "tostring", lambda x: x.tobytes),
    (Era.EARLY_3, ("numpy.ndarray",), "ptp", lambda x: partial(np.ptp, x)),
    (Era.MODERN, ("threading.Thread",), "isAlive", lambda x: x.is_alive),
    (Era.MODERN, ELEMENT, "getchildren", lambda x: lambda: list(x)),
    (Era.MODERN, ELEMENT, "getiterator", lambda x: lambda *tag: list(x.iter(*tag))),
    (Era.MODERN, ("PIL.ImageDraw.ImageDraw",), "textsize", lambda x: partial(pictures.text_size, x)),
    (
        Era.MODERN,
        ("PIL.ImageFont.FreeTypeFont", "PIL.ImageFont.ImageFont"),
        "getsize",
        lambda x: lambda text: x.getbbox(text)[2:],
    ),
]
METHOD_NAMES = {
    era: {name for last, _, names, _ in CHANGED + GONE if era <= last for name in names.split()}
    for era in Era
}


@cache
def entries(era: int, kind: type, name: str) -> tuple[Callable | None, Callable | None]:
    """Return a method's function in CHANGED, and that in GONE."""
    # Classes are matched by name, so that no library is imported only to look for them.
    classes = {f"{base.__module__}.{base.__name__}" for base in kind.__mro__}
    if issubclass(kind, Mapping):
        classes.add("Mapping")

    def first_in(table: MethodTable) -> Callable | None:
        for last_era, owners, names, function in table:
            if era <= last_era and name in names.split() and not classes.isdisjoint(owners):
                return function
        return None

    return first_in(CHANGED), first_in(GONE)


def member(era: int, owner: Any, name: str) -> Any:
    """`owner.name` as code of this era knew it, for an owner that is not a module."""
    changed, gone = entries(era, type(owner), name)  # type: ignore[arg-type]
    try:
        found = getattr(owner, name)
    except AttributeError:
        if gone is None:
            raise
    else:
        # A method that the user wrote, as in a subclass of dict, is right as it is.
        if changed and callable(found) and HELPERS not in getattr(found, "__globals__", ()):
            return partial(changed, found)
        return found
    return gone(owner)
