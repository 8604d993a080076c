"""Classes that only hold fields, and are quick to define.

A frozen dataclass compiles six methods when it is imported, and every short script would wait for that.
"""

from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(eq_default=False, frozen_default=True, field_specifiers=(field,))
def record(kind: type[T]) -> type[T]:
    """A dataclass that is compared by identity. mypy sees to it that no field is changed."""
    kind.__repr__ = fields_shown  # type: ignore[method-assign]
    return dataclass(kind, eq=False, repr=False)


def fields_shown(self: object) -> str:
    return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"
