"""The built-in names that Python 2 code sees."""

import builtins
import functools
import importlib
import io
import itertools
import math
import sys
from collections.abc import Callable, Iterable
from decimal import ROUND_HALF_UP, Context, Decimal
from types import ModuleType
from typing import Any

import numpy as np

from ..libraries.arrays import scalar, whole
from . import evaluation, files, ordering
from .conversions import as_called_in_python_2, character
from .printing import print_function
from .strings import as_bytes

EVERY_DIGIT = Context(prec=1000)


def lazy_range(*bounds: Any) -> range:
    return range(*map(whole, bounds))


def mapped(function: Callable | None, *iterables: Iterable) -> list:
    rows = itertools.zip_longest(*iterables)
    if function is None:
        return list(rows if len(iterables) > 1 else iterables[0])
    return list(itertools.starmap(as_called_in_python_2(function), rows))


def filtered(function: Callable | None, items: Iterable) -> Any:
    kept = filter(function, items)
    if isinstance(items, str):
        return "".join(kept)
    return tuple(kept) if isinstance(items, tuple) else list(kept)


def rounded(number: Any, ndigits: int = 0) -> float:
    """`round`. Halves went away from zero, and the result was a float."""
    if not math.isfinite(value := float(scalar(number))):
        return value
    return float(Decimal(value).quantize(Decimal(1).scaleb(-int(ndigits)), ROUND_HALF_UP, EVERY_DIGIT))


def is_instance(value: Any, kinds: Any) -> bool:
    """`isinstance`. Bytes were a `str`, and NumPy's int64 was an `int`."""
    if isinstance(value, kinds):
        return True
    if isinstance(value, bytes):
        return isinstance("", kinds)
    return isinstance(value, np.int64) and isinstance(0, kinds)


def code_of(string: Any) -> int:
    """`ord`."""
    if isinstance(string, int):  # a loop over bytes gives numbers already
        return string
    is_escaped_byte = "\udc80" <= str(string) <= "\udcff"
    return ord(as_bytes(string) if is_escaped_byte else string)


def iterate(source: Any, *sentinel: Any) -> Any:
    if not sentinel:
        return iter(source)
    return itertools.takewhile(lambda value: ordering.unequal(value, *sentinel), iter(source, object()))


def reload(module: ModuleType) -> ModuleType:
    return module if module is sys else importlib.reload(module)


NAMES = {
    "StandardError": Exception,
    "apply": lambda function, args=(), keywords=None: function(*args, **keywords or {}),
    "basestring": (str, bytes),
    "buffer": lambda data: memoryview(as_bytes(data)),
    "chr": character,
    "cmp": ordering.compare,
    "eval": evaluation.evaluate,
    "execfile": evaluation.execute_file,
    "file": files.File,
    "filter": filtered,
    "input": evaluation.read_value,
    "intern": sys.intern,
    "isinstance": is_instance,
    "iter": iterate,
    "long": int,
    "map": mapped,
    "max": functools.partial(ordering.extreme, max),
    "min": functools.partial(ordering.extreme, min),
    "open": files.open_file,
    "ord": code_of,
    "print": print_function,
    "range": lambda *bounds: list(lazy_range(*bounds)),
    "raw_input": input,
    "reduce": functools.reduce,
    "reload": reload,
    "round": rounded,
    "sorted": ordering.old_sorted,
    "unichr": chr,
    "unicode": str,
    "xrange": lazy_range,
    "zip": lambda *iterables: list(zip(*iterables, strict=False)),
}


@functools.cache
def python_2_builtins() -> ModuleType:
    """Return the module `__builtin__`.

    The first call also makes the process print as Python 2 did: any byte, and NumPy's numbers without types.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="surrogateescape")
    if np.lib.NumpyVersion(np.__version__) >= "2.0.0":
        np.set_printoptions(legacy="1.25")
    module = ModuleType("__builtin__")
    vars(module).update(vars(builtins) | NAMES)
    return module
