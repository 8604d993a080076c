"""NumPy as it was: floats as indices and sizes, and an array of one value as a number."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ..python2.strings import as_bytes


def scalar(value: Any) -> Any:
    return value.flat[0] if isinstance(value, np.ndarray) and value.size == 1 else value


def whole(value: Any) -> Any:
    """A float, or an array of one value, as an integer."""
    number = scalar(value)
    return int(number) if isinstance(number, float | np.floating | np.integer) else value


def integers(value: Any) -> Any:
    """Also within a shape."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "f":
        return value.astype(np.intp)
    return (
        type(value)(map(whole, value))
        if type(value) in (list, tuple)
        else value
        if isinstance(value, np.ndarray)
        else whole(value)
    )


def index(key: Any) -> Any:
    """For an array. A list that held slices or sequences was read as a tuple."""
    if isinstance(key, list) and any(x is None or isinstance(x, slice | list | np.ndarray) for x in key):
        key = tuple(key)
    if isinstance(key, tuple):
        return tuple(map(index, key))
    if isinstance(key, slice):
        return slice(whole(key.start), whole(key.stop), whole(key.step))
    return integers(key)


def index_of(container: Any, key: Any) -> Any:
    """Python's own sequences took NumPy's floats, but not Python's."""
    if isinstance(container, np.ndarray):
        return index(key)
    is_numpy = isinstance(key, slice | np.floating | np.ndarray)
    return (
        (index if isinstance(key, slice) else whole)(key)
        if is_numpy and isinstance(container, list | tuple | str)
        else key
    )


def item(container: Any, key: Any) -> Any:
    try:
        return container[key]
    except (IndexError, TypeError):
        if not isinstance(container, np.ndarray | list | tuple | str):
            raise
    return container[index_of(container, key)]


class AssignableArray:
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
        except OverflowError:  # it wrapped round
            value = np.asarray(value)
        self._array[index(key)] = scalar(value)


def assignable(container: Any) -> Any:
    return AssignableArray(container) if isinstance(container, np.ndarray) else container


def converted(kind: type, *args: Any, **keywords: Any) -> Any:
    return kind(*map(scalar, args), **keywords)


def taking_arrays(function: Any) -> Any:
    return partial(converted, function) if function is int or function is float else function


def with_integers(places: tuple[int | str, ...], function: Callable, /, *args: Any, **keywords: Any) -> Any:
    """For a function whose arguments at these positions, or of these names, are sizes or indices."""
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
    """It took any iterable."""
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
