"""Arithmetic as in Python 2 with NumPy 1."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .printing import percent
from .strings import are_mixed, as_bytes, old_string

Operator = Callable[[Any, Any], Any]
NUMBERS = frozenset([int, float])
KINDS = {"b": 0, "i": 1, "u": 1, "f": 2}  # NumPy's kinds of numbers, from the narrowest


def is_integral(value: Any) -> bool:
    """Whether a value is an integer, or a list, an array or a pandas column of them."""
    if isinstance(value, list | tuple):
        value = np.asarray(value)
    return isinstance(value, int) or getattr(getattr(value, "dtype", None), "kind", "") in ("b", "i", "u")


def promoted(a: Any, b: Any) -> tuple[Any, Any]:
    """Convert two operands so that today's NumPy gives the result the type that NumPy 1 did.

    NumPy 1 widened a NumPy scalar that met a Python number, and chose an array's type by a scalar's value.
    """
    if isinstance(a, np.ndarray):
        return with_scalar(a, b)
    if isinstance(b, np.ndarray):
        return with_scalar(b, a)[::-1]
    if isinstance(a, np.number) and type(b) in NUMBERS:
        return a, np.asarray(b)[()]
    if isinstance(b, np.number) and type(a) in NUMBERS:
        return np.asarray(a)[()], b
    return a, b


def with_scalar(array: np.ndarray, value: Any) -> tuple[Any, Any]:
    if isinstance(value, np.number) and KINDS.get(value.dtype.kind, 3) <= KINDS.get(array.dtype.kind, -1):
        value = value.item()
    if type(value) is int and array.dtype.kind in "iu":
        limits = np.iinfo(array.dtype)
        if not limits.min <= value <= limits.max:
            array = array.astype(np.result_type(array.dtype, np.min_scalar_type(value)))
    return array, value


def promoting(today: Operator) -> Operator:
    def apply(a: Any, b: Any) -> Any:
        return today(a, b) if type(a) in NUMBERS and type(b) in NUMBERS else today(*promoted(a, b))

    return apply


subtract, power, shift = map(promoting, (operator.sub, operator.pow, operator.lshift))
divide_truly = promoting(operator.truediv)


def add(a: Any, b: Any) -> Any:
    if type(a) is type(b) or (type(a) in NUMBERS and type(b) in NUMBERS):
        return a + b
    return old_string(as_bytes(a) + as_bytes(b)) if are_mixed(a, b) else operator.add(*promoted(a, b))


def multiply(a: Any, b: Any) -> Any:
    if type(a) in NUMBERS and type(b) in NUMBERS:
        return a * b
    if isinstance(a, list | tuple | str) and isinstance(b, np.floating):
        return a * int(b)
    return operator.mul(*promoted(a, b))


def divide(a: Any, b: Any) -> Any:
    if type(a) in NUMBERS and type(b) in NUMBERS:
        return a // b if type(a) is int and type(b) is int else a / b
    return (operator.floordiv if is_integral(a) and is_integral(b) else operator.truediv)(*promoted(a, b))


def modulo(a: Any, b: Any) -> Any:
    if type(a) in NUMBERS and type(b) in NUMBERS:
        return a % b
    return percent(a, b) if type(a) in (str, bytes) else operator.mod(*promoted(a, b))


# For each operator: the plain form, the form in place, and NumPy's function.
IN_PLACE: dict[str, tuple[Operator, Operator, np.ufunc]] = {
    "add": (add, operator.iadd, np.add),
    "subtract": (subtract, operator.isub, np.subtract),
    "multiply": (multiply, operator.imul, np.multiply),
    "divide": (divide, operator.itruediv, np.true_divide),
    "divide_truly": (divide_truly, operator.itruediv, np.true_divide),
    "modulo": (modulo, operator.imod, np.remainder),
    "power": (power, operator.ipow, np.power),
    "shift": (shift, operator.ilshift, np.left_shift),
    "FloorDiv": (operator.floordiv, operator.ifloordiv, np.floor_divide),
    "RShift": (operator.rshift, operator.irshift, np.right_shift),
    "BitAnd": (operator.and_, operator.iand, np.bitwise_and),
    "BitOr": (operator.or_, operator.ior, np.bitwise_or),
    "BitXor": (operator.xor, operator.ixor, np.bitwise_xor),
}


def in_place(name: str, a: Any, b: Any) -> Any:
    """`a += b` and its kin. Until NumPy 1.10 an array took a result of any type, and kept its own."""
    plain, changing, ufunc = IN_PLACE[name]
    if type(a) in NUMBERS or isinstance(a, str | bytes | np.generic):
        return plain(a, b)
    if name == "divide" and is_integral(a) and is_integral(b):
        changing, ufunc = operator.ifloordiv, np.floor_divide
    if type(a) is np.ndarray:
        return ufunc(*promoted(a, b), out=a, casting="unsafe")
    return changing(a, as_bytes(b) if isinstance(a, bytearray) else b)
