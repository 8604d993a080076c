"""Operations on single elements, and those that only move them, as formulas and views."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from math import prod

from ....core.shapes import Floats, Shape
from ....core.sizes import sliced, span
from ....ir.graph import Value
from ....ir.ops import IndexRange, along
from ...session import Arrays
from ..kernels.functions import FUNCTIONS
from . import nodes as g
from .layouts import Layouts, cropped, flat_shape, map_shape, split_up
from .views import IndexGrid, View

Broadcasted = tuple[Value, Shape] | float  # a value comes with the shape in which it broadcasts


class ElementTranslation:
    """Translates each operation by the method of its name, from the result's shape and the arguments."""

    def __init__(self, fixed: Arrays) -> None:
        self.layouts, self.fixed = Layouts(), fixed
        self.views: dict[Value, View] = {}

    def translate(self, value: Value) -> None:
        if value.op in FUNCTIONS:
            operands = [(x, x.shape) if isinstance(x, Value) else float(x) for x in value.args]
            self.views[value] = self.formula(value.shape, operands, lambda *names: (value.op, *names))
        else:
            self.views[value] = getattr(self, value.op)(value.shape, *value.args)

    def view(self, x: Value) -> View:
        """x's elements in order, on whichever axes."""
        if x not in self.views:
            self.views[x] = self.layouts.constant(self.fixed[x], flat_shape(x.shape))
        return self.views[x]

    def aligned(self, x: Value) -> View:
        return self.layouts.aligned(self.view(x), x.shape)

    def as_map(self, x: Value, shape: Shape = ()) -> str:
        wanted = map_shape(shape or x.shape)
        if x in self.fixed:
            return self.layouts.constant(self.fixed[x], wanted).name
        return self.layouts.stored(self.view(x), wanted)

    def as_flat(self, x: Value) -> str:
        return self.layouts.stored(self.view(x), flat_shape(x.shape))

    def are_flat(self, values: Sequence[Value]) -> bool:
        return all(x in self.fixed or self.layouts.is_flat(self.view(x)) for x in values)

    def node(self, kind: Callable[..., g.MapNode], shape: Shape, x: Value, *settings: object) -> View:
        return self.layouts.add(kind, [self.as_map(x)], map_shape(shape), *settings)

    def per_channel(self, x: Value | None, default: float) -> Floats | float:
        return default if x is None else self.fixed[x].reshape(-1)

    # Elementwise

    def formula(self, shape: Shape, operands: list[Broadcasted], spell: Callable[..., g.Expression]) -> View:
        """An elementwise node. Maps broadcast where they lie, and other values are spread out first."""
        values = [x for x in operands if isinstance(x, tuple) and prod(x[1]) > 1]
        all_flat = self.are_flat([x for x, _ in values]) and all(own == shape for _, own in values)
        as_maps = 2 <= len(shape) <= 4 and not all_flat
        if not values and len(shape) == 4 and prod(shape) > 1:
            as_maps = True  # a number that is spread out, most likely to meet other maps

        def name(x: Value, own: Shape) -> str:
            own = (1,) * (len(shape) - len(own)) + own
            if as_maps:
                return self.as_map(x, own)
            if own == shape or prod(own) == 1:
                return self.as_flat(x)
            return self.layouts.stored(
                self.layouts.aligned(self.view(x), own).broadcast(shape), flat_shape(shape)
            )

        leaves = [name(*x) if isinstance(x, tuple) else x for x in operands]
        inputs = dict.fromkeys(leaf for leaf in leaves if isinstance(leaf, str))
        result = map_shape(shape) if as_maps else flat_shape(shape)
        return self.layouts.add(g.Formula, inputs, result, spell(*leaves))

    def is_per_channel(self, operand: Value | None, axis: int, shape: Shape) -> bool:
        if operand is None or operand not in self.fixed:
            return operand is None
        return len(shape) >= 2 and (prod(operand.shape) == 1 or (axis, operand.shape) == (1, shape[1:2]))

    def affine(self, shape: Shape, x: Value, scale: Value | None, bias: Value | None, axis: int) -> View:
        if len(shape) >= 2 and all(self.is_per_channel(y, axis, shape) for y in (scale, bias)):
            return self.node(g.Affine, shape, x, self.per_channel(scale, 1), self.per_channel(bias, 0))
        steps = [
            (name, (y, along(axis, y.shape, len(shape)))) for name, y in (("mul", scale), ("add", bias)) if y
        ]

        def spell(result: g.Expression, *operands: str) -> g.Expression:
            for (name, _), operand in zip(steps, operands, strict=True):
                result = name, result, operand
            return result

        return self.formula(shape, [(x, shape), *(operand for _, operand in steps)], spell)

    def prelu(self, shape: Shape, x: Value, slopes: Value) -> View:
        if self.is_per_channel(slopes, 1, shape):
            return self.node(g.Prelu, shape, x, self.fixed[slopes].reshape(-1))
        operands: list[Broadcasted] = [(x, shape), (slopes, along(1, slopes.shape, len(shape)))]
        return self.formula(shape, operands, lambda *names: ("relu", *names))

    def indices(self, shape: Shape, x: Value, allowed: IndexRange) -> View:
        def spell(name: str) -> g.Expression:
            whole: g.Expression = "floor", ("abs", name)
            if allowed.ignored is not None:
                whole = "where", ("equal", whole, float(allowed.ignored)), 0.0, whole
            usable = "mul", ("greater", name, -1.0), ("greater", ("add", 0.0, float(allowed.limit)), name)
            return "where", usable, whole, 0.0

        return self.formula(shape, [(x, shape)], spell)

    def uniform(self, shape: Shape, key: Value, sizes: Shape, draw: int) -> View:
        return self.layouts.add(g.Uniform, [self.view(key).name], flat_shape(shape), draw)

    # Moving values about

    def identity(self, shape: Shape, x: Value, *unused: object) -> View:
        return self.view(x)

    reshape = to_index = to_float = identity

    def broadcast(self, shape: Shape, x: Value, sizes: Shape) -> View:
        return self.formula(shape, [(x, x.shape)], lambda name: name)

    def transpose(self, shape: Shape, x: Value, order: Shape) -> View:
        return self.aligned(x).transposed(order)

    def slice(self, shape: Shape, x: Value, axis: int, start: int, stop: int | None) -> View:
        return self.aligned(x).sliced(axis, sliced(x.shape[axis], start, stop))

    def crop(self, shape: Shape, x: Value, like: Value, axis: int, offsets: Shape) -> View:
        return cropped(self.aligned(x), shape, (0,) * axis + offsets)

    def flip(self, shape: Shape, x: Value, axis: int) -> View:
        return self.aligned(x).sliced(axis, span(shape[axis] - 1, -1, -1))

    def tile(self, shape: Shape, x: Value, axis: int, count: int) -> View:
        return self.aligned(x).repeated(axis, count)

    def take(self, shape: Shape, x: Value, indices: Value, axis: int) -> View:
        grid = IndexGrid.of(indices.args[0])
        assert grid
        return self.aligned(x).taken(axis, grid)

    def pad(self, shape: Shape, x: Value, before: Shape, after: Shape) -> View:
        return self.layouts.padded(self.aligned(x), shape, (0,) * (len(shape) - len(before)) + tuple(before))

    def repeat(self, shape: Shape, x: Value, factor: int) -> View:
        return self.aligned(x).repeated(4, factor).repeated(3, factor)

    def concat(self, shape: Shape, parts: Sequence[Value], axis: int) -> View:
        as_maps = len(shape) == 4 and not self.are_flat(parts)
        if as_maps and axis == 1:
            return self.layouts.add(g.ChannelConcat, map(self.as_map, parts), map_shape(shape))
        result = split_up(self.layouts.new(map_shape(shape) if as_maps else flat_shape(shape)), shape)
        ends = pairwise([0, *accumulate(x.shape[axis] for x in parts)])
        places = (result.sliced(axis, span(*pair)) for pair in ends)
        self.layouts.fill(result.name, zip(map(self.view, parts), places, strict=True))
        return result
