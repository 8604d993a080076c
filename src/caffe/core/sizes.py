"""Sizes that are left open, so that one trace and one plan serve inputs of many shapes.

A `Size` stands in for an int. It has the value of one *example*, and records the arithmetic that is done with
it. A comparison gives the example's answer, and becomes a *condition* that other inputs must meet too. Any
use that cannot be recorded, such as `range(size)` or `float(size)`, raises a FixedSizeError. So code that was
written for ints is either followed exactly, or not at all.

To mypy, and in every annotation, a Size is an int.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import reduce
from operator import add, floordiv, mul
from typing import Any, Literal, NamedTuple, NoReturn

Operation = Literal["given", "counter", "add", "mul", "div", "min", "max"]
OPERATORS: dict[str, Callable[[int, int], int]] = {
    "add": add,
    "mul": mul,
    "div": floordiv,
    "min": min,
    "max": max,
}
SPELLINGS = {
    "add": "{} + {}",
    "mul": "({}) * ({})",
    "div": "({}) // ({})",
    "min": "a if (a := {}) < (b := {}) else b",
    "max": "a if (a := {}) > (b := {}) else b",
}

unrecorded_uses = ContextVar("unrecorded_uses", default=0)  # how many there have been, in this thread


def note_unrecorded_use() -> None:
    unrecorded_uses.set(unrecorded_uses.get() + 1)


class FixedSizeError(Exception):
    """Some code needs the number itself, so the size cannot stay open."""

    def __init__(self) -> None:
        note_unrecorded_use()


@contextmanager
def all_uses_recorded() -> Iterator[None]:
    """Raises a FixedSizeError if the code inside caught one, as `np.array_equal` does, or printed a Size."""
    before = unrecorded_uses.get()
    yield
    if unrecorded_uses.get() != before:
        raise FixedSizeError


class SizeTerm(NamedTuple):
    """scale * (the value of a step) + offset. A constant has a scale of 0."""

    scale: int
    step: int
    offset: int

    def __str__(self) -> str:
        factor = {0: "0", 1: f"s{self.step}"}.get(self.scale, f"{self.scale:d} * s{self.step}")
        return f"{factor} + {self.offset:d}" if self.offset else factor


class SizeStep(NamedTuple):
    """A "given" size is the `a.offset`th of the inputs'. A "counter" counts a loop's turns, up to `a`."""

    operation: Operation
    a: SizeTerm
    b: SizeTerm


def term_of(size: Any) -> SizeTerm:
    return size.term if type(size) is Size else SizeTerm(0, 0, int(size))


SizeCondition = tuple[SizeTerm, str]  # a term, and how it compares with 0


def strictest(conditions: Collection[SizeCondition]) -> list[SizeCondition]:
    """The conditions without those that a tighter bound on the same step implies."""
    least: dict[int, int] = {}
    most: dict[int, int] = {}
    for (scale, step, offset), relation in conditions:
        if relation == ">=" and scale > 0:
            least[step] = max(bound := -(offset // scale), least.get(step, bound))
        elif relation == ">=":
            most[step] = min(bound := offset // -scale, most.get(step, bound))
    kept = [(SizeTerm(1, step, -bound), ">=") for step, bound in least.items()]
    kept += [(SizeTerm(-1, step, bound), ">=") for step, bound in most.items()]
    for term, relation in conditions:
        is_below_bound = term.step in least and -term.offset / term.scale < least[term.step]
        if relation == "==" or (relation == "!=" and not is_below_bound):
            kept.append((term, relation))
    return kept


class Formulas:
    """How the sizes of one trace follow from the given ones, and the conditions under which that holds."""

    def __init__(self) -> None:
        self.steps: list[SizeStep] = []
        self.examples: list[int] = []
        self.counters: list[int | None] = []  # for each step, the counter that it depends on
        self.conditions: dict[SizeCondition, None] = {}
        self.factors: dict[int, list[SizeTerm]] = {}  # of the steps that are products
        self.given: list[Any] = []
        # A set or a dict finds a key without comparing it, so only code that merely caches may hash a Size.
        self.allows_hashing = False
        self._numbers: dict[SizeStep, int] = {}

    def open(self, example: int) -> int:
        """A new size that will be given."""
        self.given.append(size := self.step("given", len(self.given), 0, example))
        return size

    def counter(self, turns: int) -> int:
        """A new size that takes each value below `turns`. Nothing may be asked of it but arithmetic."""
        size: Any = self.step("counter", turns, len(self.steps), 0)
        self.counters[size.term.step] = size.term.step
        return size

    def step(self, operation: Operation, a: Any, b: Any, example: int) -> Any:
        step = SizeStep(operation, term_of(a), term_of(b))
        if (number := self._numbers.setdefault(step, len(self.steps))) == len(self.steps):
            self.steps.append(step)
            self.examples.append(example)
            counters = {self.counters[x.step] for x in step[1:] if x.scale} - {None}
            assert len(counters) <= 1
            self.counters.append(counters.pop() if counters else None)
        return Size(self, SizeTerm(1, number, 0))

    def size(self, term: SizeTerm) -> Any:
        return Size(self, term) if term.scale else term.offset

    def needed(self, terms: Iterable[SizeTerm], within_turn: bool = False) -> list[int]:
        """The steps that these terms follow from, in order. `within_turn` keeps to those with a counter."""
        reached, waiting = set(), list(terms)
        while waiting:
            scale, step, _ = waiting.pop()
            if scale and step not in reached and not (within_turn and self.counters[step] is None):
                reached.add(step)
                waiting += self.steps[step][1:]
        return sorted(reached)

    def function(self, results: Sequence[Any], checked: bool = True) -> Callable[..., Any]:
        """From the given sizes to a tuple of the results, or to None if a condition so far does not hold.

        A result is a size or a tuple of sizes. Unless it is `checked`, the conditions are taken to hold.
        The function is generated as Python source, which is ten times as fast as a loop over the steps.
        """
        nested = [tuple(map(term_of, x)) if isinstance(x, tuple) else (term_of(x),) for x in results]
        conditions = strictest(self.conditions) if checked else []
        terms = [*(term for group in nested for term in group), *(term for term, _ in conditions)]
        checks: dict[int, list[str]] = {}
        for term, relation in conditions:
            checks.setdefault(term.step, []).append(f"if not {term} {relation} 0: return")
        lines = []
        for number in self.needed(terms):
            operation, a, b = self.steps[number]
            lines += [f"s{number} = {SPELLINGS[operation].format(a, b)}"] if operation != "given" else []
            lines += checks.get(number, [])  # at once, since one may keep a later divisor from being 0
        values = [
            f"({''.join(f'{term}, ' for term in group)})" if isinstance(x, tuple) else str(group[0])
            for x, group in zip(results, nested, strict=True)
        ]
        head = f"def evaluate({', '.join(map(str, map(term_of, self.given)))}):"
        names: dict[str, Any] = {}
        exec("\n    ".join([head, *lines, f"return ({''.join(f'{x}, ' for x in values)})"]), names)
        return names.pop("evaluate")


class Size:
    __slots__ = ("formulas", "term")
    __class__ = int  # type: ignore[assignment]  # which `isinstance` believes. Ask `type(x) is Size` instead.

    def __init__(self, formulas: Formulas, term: SizeTerm) -> None:
        self.formulas, self.term = formulas, term

    @property
    def example(self) -> int:
        scale, step, offset = self.term
        return scale * self.formulas.examples[step] + offset

    def __repr__(self) -> str:
        note_unrecorded_use()  # it is not refused, since error messages show sizes
        return str(self.example)

    def _refuse(self, *others: object, **named: object) -> NoReturn:
        raise FixedSizeError

    __index__ = __int__ = __float__ = __array__ = __truediv__ = __rtruediv__ = __pow__ = __rpow__ = _refuse
    __reduce_ex__ = _refuse  # a copy would record its conditions in a copy of the formulas
    __array_ufunc__ = None  # so that NumPy's numbers leave their arithmetic with a Size to it

    def __hash__(self) -> int:
        return hash(self.term) if self.formulas.allows_hashing else self._refuse()

    def _operand(self, other: Any) -> SizeTerm:
        is_alike = other.formulas is self.formulas if type(other) is Size else hasattr(other, "__index__")
        return term_of(other) if is_alike and not getattr(other, "ndim", 0) else self._refuse()

    # Arithmetic. It simplifies, so that sizes which are always equal mostly have one term.

    def __add__(self, other: Any) -> Any:
        a, b, size = self.term, self._operand(other), self.formulas.size
        if not b.scale or a.step == b.step:
            return size(SizeTerm(a.scale + b.scale, a.step, a.offset + b.offset))
        first, second = (size(SizeTerm(x.scale, x.step, 0)) for x in sorted([a, b]))
        return self.formulas.step("add", first, second, first.example + second.example) + a.offset + b.offset

    __radd__ = __add__

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + other * -1

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __mul__(self, other: Any) -> Any:
        a, b = self.term, self._operand(other)
        if not b.scale:
            return self.formulas.size(SizeTerm(a.scale * b.offset, a.step, a.offset * b.offset))
        (scale, factors), (other_scale, others) = self._factored(), other._factored()
        return self._product(factors + others) * (scale * other_scale)

    __rmul__ = __mul__

    def _factored(self) -> tuple[int, list[SizeTerm]]:
        scale, step, offset = self.term
        if offset % scale:
            return 1, [self.term]
        own = SizeTerm(1, step, offset // scale)
        return scale, [own] if offset else self.formulas.factors.get(step, [own])

    def _product(self, factors: list[SizeTerm]) -> Any:
        formulas, factors = self.formulas, sorted(factors)
        result: Any = formulas.size(factors[0]) if factors else 1
        for count, factor in enumerate(map(formulas.size, factors[1:]), 2):
            result = formulas.step("mul", result, factor, result.example * factor.example)
            formulas.factors[result.term.step] = factors[:count]
        return result

    def __floordiv__(self, other: Any) -> Any:
        (scale, step, offset), formulas = self.term, self.formulas
        if self._operand(other).scale:
            return self._exact_quotient(other) if self._has_factor(other) else other.__rfloordiv__(self)
        if (divisor := int(other)) < 0:
            return -self // -divisor
        if scale % divisor == 0:
            return formulas.size(SizeTerm(scale // divisor, step, offset // divisor))
        if scale < 0:
            return -((divisor - 1 - self) // divisor)
        rest = formulas.size(SizeTerm(scale, step, offset % divisor))
        return formulas.step("div", rest, divisor, rest.example // divisor) + offset // divisor

    def __rfloordiv__(self, other: Any) -> Any:
        self._operand(other)
        if self < 1:
            raise FixedSizeError
        return self.formulas.step("div", other, self, example(other) // self.example)

    def _has_factor(self, other: "Size") -> bool:
        (scale, factors), (other_scale, others) = self._factored(), other._factored()
        return scale % other_scale == 0 and all(factors.count(x) >= others.count(x) for x in others)

    def _exact_quotient(self, other: "Size") -> Any:
        (scale, factors), (other_scale, others) = self._factored(), other._factored()
        if not other:
            raise ZeroDivisionError
        left = list(factors)
        for factor in others:
            left.remove(factor)
        return self._product(left) * (scale // other_scale)

    def __mod__(self, other: Any) -> Any:
        return divmod(self, other)[1]

    def __rmod__(self, other: Any) -> Any:
        return divmod(other, self)[1]

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return (quotient := self // other), self - quotient * other

    def __rdivmod__(self, other: Any) -> tuple[Any, Any]:
        return (quotient := other // self), other - quotient * self

    def __abs__(self) -> Any:
        return larger(self, -self)

    # Comparisons

    def _holds(self, gap: Any, relation: str, opposite: Callable[[], tuple[Any, str]]) -> bool:
        answer = example(gap) >= 0 if relation == ">=" else example(gap) == 0
        if type(gap) is Size:
            if self.formulas.counters[gap.term.step] is not None:
                raise FixedSizeError
            gap, relation = (gap, relation) if answer else opposite()
            self.formulas.conditions.setdefault((gap.term, relation))
        return answer

    def __ge__(self, other: Any) -> bool:
        gap = self - other
        return self._holds(gap, ">=", lambda: (-1 - gap, ">="))

    def __gt__(self, other: Any) -> bool:
        return self - 1 >= other

    def __lt__(self, other: Any) -> bool:
        return not self >= other

    def __le__(self, other: Any) -> bool:
        return not self > other

    def __eq__(self, other: Any) -> bool:
        if other is None or isinstance(other, str | tuple):
            return False
        gap = self - other
        return self._holds(gap, "==", lambda: (gap, "!="))

    def __bool__(self) -> bool:
        return self != 0


# For code that serves ints and Sizes alike, and must add no condition


def is_open(*sizes: Any) -> bool:
    return Size in map(type, sizes)


def example(size: Any) -> int:
    """For choices that are right at any size, and differ only in speed."""
    return size.example if type(size) is Size else size


def formulas_of(sizes: Iterable[Any]) -> Formulas | None:
    return next((size.formulas for size in sizes if type(size) is Size), None)


def settled(size: Any) -> int:
    """The example, on the condition that the size is just that."""
    value = example(size)
    return value if size == value else size


def smaller(a: Any, b: Any) -> Any:
    return extreme("min", min, a, b) if type(a) is Size or type(b) is Size else min(a, b)


def larger(a: Any, b: Any) -> Any:
    return extreme("max", max, a, b) if type(a) is Size or type(b) is Size else max(a, b)


def largest(sizes: Iterable[int]) -> int:
    return reduce(larger, sizes, 0)


def extreme(operation: Operation, choose: Callable[[int, int], int], a: Any, b: Any) -> Any:
    if type(gap := a - b) is not Size:
        return b + choose(gap, 0)
    return gap.formulas.step(operation, a, b, choose(example(a), example(b)))


def always_equal(a: Hashable, b: Hashable) -> bool:
    """For a short cut that must not rest on a coincidence in the example. Sizes hash by their formulas."""
    return hash(a) == hash(b) and a == b


def is_multiple(size: Any, factor: int) -> bool:
    """Whether it always is."""
    return not is_open(rest := size % factor) and rest == 0


class Span:
    """A `range` with open ends."""

    def __init__(self, start: int, stop: int, step: int) -> None:
        self.start, self.stop, self.step = start, stop, step

    __len__ = __iter__ = __getitem__ = Size._refuse


def span(start: int, stop: int, step: int = 1) -> range:
    return Span(start, stop, step) if is_open(start, stop) else range(start, stop, step)  # type: ignore[return-value]


def length(places: range) -> int:
    return len(places) if type(places) is range else -((places.start - places.stop) // places.step)


def sliced(size: int, start: int, stop: int | None) -> range:
    """`range(size)[start:stop]`."""
    first, last = (
        larger(x + size, 0) if x < 0 else smaller(x, size) for x in (start, size if stop is None else stop)
    )
    return span(first, larger(first, last))
