"""Typed variables, and the nested namespaces that hold a net's and a solver's state."""

import weakref
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from .errors import CaffeError

T = TypeVar("T")

EMPTY = object()


class VariableTypeError(CaffeError, TypeError):
    """A Variable is empty, or holds another type than the one asked for."""


class Variable:
    """Holds one value of any type, and checks that type on every access."""

    def __init__(self) -> None:
        self._value: Any = EMPTY

    def __repr__(self) -> str:
        return "<Variable, empty>" if self._value is EMPTY else f"<Variable of {type(self._value).__name__}>"

    def is_type(self, kind: type) -> bool:
        """Whether the value has exactly this type. A subclass does not count."""
        return type(self._value) is kind

    def get(self, kind: type[T]) -> T:
        """Return the value. Raises a `CaffeError` if there is none, or if its type is not exactly `kind`."""
        if not self.is_type(kind):
            found = "is empty" if self._value is EMPTY else f"holds a {type(self._value).__name__}"
            raise VariableTypeError(f"asked for a {kind.__name__}, but the Variable {found}")
        return self._value

    def get_mutable(self, kind: type[T], *args: Any) -> T:
        """Like `get`, but an empty Variable first creates its value as `kind(*args)`."""
        if self._value is EMPTY:
            self._value = kind(*args)
        return self.get(kind)

    def set(self, value: object) -> None:
        """Replace the value with one of any type."""
        self._value = value

    def clear(self) -> None:
        """Drop the value, which leaves the Variable empty."""
        self._value = EMPTY


class Scope:
    """A namespace of Variables. Scopes nest, and `find_var` also searches the enclosing ones."""

    def __init__(self, parent: "Scope | None" = None) -> None:
        self._variables: dict[str, Variable] = {}
        self._parent = parent
        self._owner: weakref.ref[Scope] | None = None

    def __repr__(self) -> str:
        return f"<Scope of {len(self._variables)} variables>"

    @property
    def parent(self) -> "Scope | None":
        """The enclosing scope, or None. A named child does not keep its parent alive."""
        return self._owner() if self._owner else self._parent

    def var(self, name: str) -> Variable:
        """Return this scope's own Variable of that name, and create an empty one if there is none."""
        if name not in self._variables:
            self._variables[name] = Variable()
        return self._variables[name]

    def find_var(self, name: str) -> Variable | None:
        """Return the nearest Variable of that name, here or in an ancestor, or None."""
        scope: Scope | None = self
        while scope is not None and name not in scope._variables:
            scope = scope.parent
        return None if scope is None else scope._variables[name]

    def new_scope(self, name: str | None = None) -> "Scope":
        """Return a child scope. A named one is kept in the Variable of that name, and so is in snapshots."""
        if name is None:
            return Scope(self)
        child = self.var(name).get_mutable(Scope)
        child._owner = weakref.ref(self)  # a cycle would keep a dropped net's weights until a collection
        return child

    def items(self) -> Iterator[tuple[str, Variable]]:
        """Iterate over the names and Variables of this scope alone, oldest first."""
        return iter(self._variables.items())


@dataclass
class Counter:
    """An integer that can be changed in place, so that a Variable can hold it."""

    value: int = 0
