"""The ordered dict of `net.blobs` and its like, which serves scripts written for Python 2 and for 3."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator, Set
from typing import Any, TypeVar

V = TypeVar("V")


class Keys(list[str], Set[str]):
    """A list, as in Python 2, that also compares and combines with sets, as in Python 3."""

    __le__, __lt__, __ge__, __gt__ = Set.__le__, Set.__lt__, Set.__ge__, Set.__gt__  # type: ignore[assignment]

    def __eq__(self, other: object) -> bool:
        both_in_order = isinstance(other, list) and not isinstance(other, Keys)
        return list.__eq__(self, other) if both_in_order else Set.__eq__(self, other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    @classmethod
    def _from_iterable(cls, names: Iterable[Any]) -> set[Any]:
        return set(names)


class Named(OrderedDict[str, V]):
    """An ordered dict with Python 2's methods too. `keys`, `values` and `items` return lists."""

    def keys(self) -> Keys:  # type: ignore[override]
        return Keys(super().keys())

    def values(self) -> list[V]:  # type: ignore[override]
        return list(super().values())

    def items(self) -> list[tuple[str, V]]:  # type: ignore[override]
        return list(super().items())

    def iterkeys(self) -> Iterator[str]:
        return iter(self)

    def itervalues(self) -> Iterator[V]:
        return iter(self.values())

    def iteritems(self) -> Iterator[tuple[str, V]]:
        return iter(self.items())

    def has_key(self, name: str) -> bool:
        return name in self
