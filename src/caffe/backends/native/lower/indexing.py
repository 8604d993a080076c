"""Operations that make indices, or that read or write at places which are known only at run time."""

from math import prod

from ....core.shapes import Shape
from ....ir.graph import Value
from . import nodes as g
from .layouts import flat_shape, map_shape
from .reductions import ReductionTranslation
from .views import View


class IndexTranslation(ReductionTranslation):
    def positions(self, shape: Shape, x: Value, axis: int) -> View:
        """Only for an open size. `rewrites` has made the others constants, as it has for `length`."""
        return self.layouts.add(g.Counting, [], flat_shape(shape), 0)

    def length(self, shape: Shape, x: Value, axis: int) -> View:
        return self.layouts.add(g.Counting, [], flat_shape(shape), x.shape[axis])

    def top_k(self, shape: Shape, x: Value, k: int, axis: int) -> View:
        return self.across(g.ChannelArgMax, shape, x, (axis,))

    def take(self, shape: Shape, x: Value, indices: Value, axis: int) -> View:
        if indices.op == "constant":
            return super().take(shape, x, indices, axis)
        row = prod(x.shape[1:])
        inputs = self.as_map(x, (x.shape[0], row)), self.as_flat(indices)
        return self.layouts.add(g.Gather, inputs, g.MapShape(prod(indices.shape), row))

    def put_along(self, shape: Shape, x: Value, indices: Value, length: int) -> View:
        """Unpooling flattens its maps for this. They are read where they lie, whatever their width."""
        stored = self.layouts.graph.shapes[self.view(x).name]
        is_alike = stored[:2] == x.shape[:2] and prod(stored) == prod(x.shape)
        inputs = [self.as_map(y, stored if is_alike else x.shape) for y in (x, indices)]
        return self.layouts.add(g.Scatter, inputs, map_shape(shape))

    def reshape(self, shape: Shape, x: Value, *unused: object) -> View:
        """Unpooling ends with a reshape. Scattering straight into that shape spares a copy."""
        view, nodes = self.view(x), self.layouts.graph.nodes
        if x.op == "put_along" and shape[:2] == x.shape[:2]:
            for node in nodes:  # there is none if another engine scattered
                if node.output == view.name:
                    return self.layouts.add(g.Scatter, node.inputs, map_shape(shape))
        return view

    def roi_max_pool(self, shape: Shape, x: Value, regions: Value, size: Shape, scale: float) -> View:
        inputs = self.as_map(x), self.as_flat(regions)
        return self.layouts.add(g.RoiPool, inputs, map_shape(shape), float(scale))
