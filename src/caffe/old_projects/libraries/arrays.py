"""NumPy as it was: floats as indices and sizes, and an array of one value as a number."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..python2.strings import as_bytes


def scalar(value: Any) -> Any:
    """Return an array of one value as that value, and anything else as it is."""
    return value.flat[0] if isinstance(value, np.ndarray) and value.size == 1 else value


def whole(value: Any) -> Any:
    """Return a float, or an array of one value, as an integer, and anything else as it is."""
    number = scalar(value)
    return int(number) if isinstance(number, float | np.floating | np.integer) else value


def integers(value: Any) -> Any:
    """Cut floats to integers: one number, an array, or the items of a list or a tuple such as a shape."""
    if isinstance(value, np.ndarray):
        return value.astype(np.intp) if value.dtype.kind == "f" else value
    if type(value) in (list, tuple):
        return type(value)(map(whole, value))
    return whole(value)


def index(key: Any) -> Any:
    """Convert an old index of an array. A list that held slices or sequences was read as a tuple."""
    if isinstance(key, list) and any(x is None or isinstance(x, slice | list | np.ndarray) for x in key):
        key = tuple(key)
    if isinstance(key, tuple):
        return tuple(map(index, key))
    if isinstance(key, slice):
        return slice(whole(key.start), whole(key.stop), whole(key.step))
    return integers(key)


def index_of(container: Any, key: Any) -> Any:
    """Convert an old index. Python's own sequences took NumPy's floats, but not Python's."""
    if isinstance(container, np.ndarray) or isinstance(key, slice):
        return index(key)
    return whole(key) if isinstance(key, np.floating | np.ndarray) else key


def item(container: Any, key: Any) -> Any:
    """`container[key]`. The key is converted only if today's rules refuse it."""
    try:
        return container[key]
    except (IndexError, TypeError):
        if not isinstance(container, np.ndarray | list | tuple | str):
            raise
    return container[index_of(container, key)]


class AssignableArray:
    """Stands for an array in `array[key] = value`, and converts what today's NumPy refuses."""

    def __init__(self, array: np.ndarray) -> None:
        self._array = array

    def __getitem__(self, key: Any) -> Any:
        return item(self._array, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        try:
            self._array[key] = value
            return
        except (IndexError, TypeError, ValueError):
            pass
        except OverflowError:  # an integer that was too large wrapped round
            value = np.asarray(value)
        self._array[index(key)] = scalar(value)


def assignable(container: Any) -> Any:
    return AssignableArray(container) if isinstance(container, np.ndarray) else container


def converted(kind: type, *args: Any, **keywords: Any) -> Any:
    return kind(*map(scalar, args), **keywords)


def taking_arrays(function: Any) -> Any:
    """Make `int` or `float` accept an array of one value. Any other function is returned as it is."""
    return partial(converted, function) if function is int or function is float else function


def with_integers(places: tuple[int | str, ...], function: Callable, /, *args: Any, **keywords: Any) -> Any:
    """Call a function, with its arguments at these positions or of these names cut to integers."""
    given = [integers(x) if place in places else x for place, x in enumerate(args)]
    return function(*given, **{name: integers(x) if name in places else x for name, x in keywords.items()})


def with_sizes(function: Callable, *args: Any, **keywords: Any) -> Any:
    return function(*map(integers, args), **keywords)


def make_array(function: Callable, values: Any, *args: Any, **keywords: Any) -> Any:
    """Rows of unequal lengths gave an array of objects, and `copy=False` copied if it had to."""
    if not keywords.get("copy", True):
        function = np.asarray
        del keywords["copy"]
    try:
        return function(values, *args, **keywords)
    except ValueError as error:
        if args or "dtype" in keywords or "inhomogeneous" not in str(error):
            raise
    return np.fromiter(values, object, len(values))


def stack(function: Callable, arrays: Any, *args: Any, **keywords: Any) -> Any:
    """Call `np.vstack` or one of its kin, which took any iterable."""
    return function(arrays if hasattr(arrays, "__getitem__") else list(arrays), *args, **keywords)


def from_buffer(function: Callable, data: Any, *args: Any, **keywords: Any) -> Any:
    return function(as_bytes(data), *args, **keywords)


def from_string(function: Callable, string: Any, dtype: Any = float, count: int = -1, sep: str = "") -> Any:
    if sep:
        return function(string, dtype, count, sep=sep)
    return from_buffer(np.frombuffer, string, dtype, count).copy()


def load(function: Callable, *args: Any, **keywords: Any) -> Any:
    return function(*args, **{"allow_pickle": True, "encoding": "latin1"} | keywords)


def as_scalar(array: np.ndarray) -> Any:
    return array.item()


def as_floats(values: Any, dtype: Any = float) -> np.ndarray:
    return np.asarray(values, dtype)


def is_among(values: Any, others: Any, *args: Any, **keywords: Any) -> np.ndarray:
    return np.isin(values, others, *args, **keywords).ravel()
