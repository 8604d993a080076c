"""A layer, wired to its blobs."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from math import prod

import numpy as np
from numpy.typing import NDArray

from ..core.blob import Blob
from ..core.errors import CaffeError, SettingError, ShapeError, located
from ..core.random import RandomStream, random_key
from ..core.scope import Scope
from ..core.shapes import Shape, checked_shape
from ..core.sizes import FixedSizeError, all_uses_recorded, settled
from ..core.workers import workers
from ..layer_types import HostLayer, LayerType, MathLayer
from .gradients import Gradients
from .plan import PlannedLayer

MAX_SHAPES = 128  # a layer caches its tops' shapes for this many shapes of its bottoms


class WiredLayer:
    """A layer with its bottom and top blobs. `number` is its index in the net."""

    layer: LayerType
    gradients: Gradients  # set once the whole net is built

    def __init__(
        self, number: int, planned: PlannedLayer, layer: LayerType, blobs: list[Blob], scope: Scope
    ) -> None:
        self.number, self.planned, self.layer, self.scope = number, planned, layer, scope
        self.name, self.place = planned.spec.name, planned.place
        self.bottoms, self.tops = [blobs[i] for i in planned.bottoms], [blobs[i] for i in planned.tops]
        self.losses = [
            (top, weight) for top, weight in zip(self.tops, planned.loss_weights, strict=True) if weight
        ]
        self._loss_stamps: list[int] = []

    def setup(self) -> None:
        raise NotImplementedError

    def reshape(self) -> None:
        raise NotImplementedError

    def weigh_losses(self) -> None:
        """Fills each loss top's diff with its weight, as Caffe does.

        A user may change it there, so it is written again only after the top has been reshaped.
        """
        if self.losses and self._loss_stamps != (stamps := [top.stamp for top, _ in self.losses]):
            self._loss_stamps = stamps
            for top, weight in self.losses:
                top.diff_memory.take(np.full(top.shape, weight, np.float32))


class WiredHost(WiredLayer):
    """A layer that runs on NumPy arrays, outside any Graph."""

    layer: HostLayer

    def setup(self) -> None:
        self.layer.setup(self.bottoms, self.tops)

    def reshape(self) -> None:
        with located(self.place):
            self.layer.reshape(self.bottoms, self.tops)
        self.weigh_losses()

    def forward(self) -> None:
        with located(self.place):
            self.layer.reshape(self.bottoms, self.tops)
            self.layer.forward(self.bottoms, self.tops)
        self.weigh_losses()

    def backward(self) -> None:
        with located(self.place):
            self.layer.backward(self.tops, list(self.gradients.bottoms), self.bottoms)


class WiredMath(WiredLayer):
    """A layer that is traced into a Graph.

    `inputs` are the blobs that `compute` reads: the bottoms, the parameters and the states. `shapes` are the
    shapes in which it reads them.
    """

    layer: MathLayer

    def __init__(
        self, number: int, planned: PlannedLayer, layer: MathLayer, blobs: list[Blob], scope: Scope
    ) -> None:
        super().__init__(number, planned, layer, blobs, scope)
        self.inputs: list[Blob] = []
        self.states: list[Blob] = []
        self.shapes: list[Shape] = []
        self.stream: RandomStream | None = None
        self._stamps: list[int] | None = None
        self._declared = lru_cache(MAX_SHAPES)(partial(declared_shapes, layer))

    def setup(self) -> None:
        layer, shapes = self.layer, [blob.shape for blob in self.bottoms]
        layer.top_shapes(*shapes)  # first, because its errors are the clearest
        layer.blobs.extend(Blob(*shape) for shape in layer.param_shapes(*shapes))
        if layer.is_random:
            self.stream = self.scope.var("random").get_mutable(RandomStream)

    @property
    def key(self) -> NDArray:
        """The key from which the latest forward drew its random numbers."""
        assert self.stream
        return random_key(self.stream.seed, self.stream.position, workers.rank)

    @property
    def is_idle(self) -> bool:
        """Whether every top is empty, as for an empty batch. Not all backends can run such a layer."""
        return not any(top.count for top in self.tops)

    def reshape(self) -> None:
        if self._stamps == stamps_of(self.inputs + self.tops):
            return
        try:
            self._reshape()
        except CaffeError as error:
            error.place = error.place or self.place
            raise
        self._stamps = stamps_of(self.inputs + self.tops)
        self.weigh_losses()

    def open_shapes(self, *bottoms: Shape) -> tuple[list[Shape], list[Shape]]:
        """The inputs' and the tops' shapes, for bottoms with open sizes. It changes no blob."""
        with all_uses_recorded():
            tops, params, states = declared_shapes(self.layer, *bottoms)
        self._check(bottoms, tops, params)
        tops = [checked_shape(shape) for shape in tops[: len(self.tops)]]
        in_place = [
            (bottoms[self.bottoms.index(x)], y)
            for x, y in zip(self.tops, tops, strict=True)
            if x in self.bottoms
        ]
        if not all(map(all, tops)) or any(old != new for old, new in in_place):
            raise FixedSizeError
        return [*bottoms, *(tuple(map(settled, shape)) for shape in params), *states], tops

    def restate_shapes(self) -> None:
        """After open sizes, since a user's layer may remember the shapes that it was last asked about."""
        declared_shapes(self.layer, *(blob.shape for blob in self.bottoms))

    def share(self) -> None:
        """Give the tops their bottom's memory, if the layer only passes that on."""
        for top in self.tops:
            if self.layer.shares_data:
                top.share_data(self.bottoms[0])
            if self.layer.shares_diff:
                top.share_diff(self.bottoms[0])

    def _check(self, bottoms: Sequence[Shape], tops: list[Shape], params: list[Shape]) -> None:
        for blob, shape in zip(self.layer.blobs, params, strict=True):
            if blob.count != prod(shape):
                raise ShapeError(
                    f"its weights have shape {blob.shape}, but a bottom of shape {bottoms[0]} needs {shape}",
                    hint="Give the input the size and the channels that the model was trained on.",
                )
        if len(tops) < len(self.tops):
            raise SettingError(f"it has {len(self.tops)} tops, but gives {len(tops)} shapes")
        if not self.layer.takes_empty and any(map(all, tops[: len(self.tops)])):
            for name, shape in zip(self.planned.spec.bottom, bottoms, strict=True):
                if not all(shape):
                    raise ShapeError(f'its bottom "{name}" is empty, with the shape {shape}')

    def _reshape(self) -> None:
        layer, shapes = self.layer, [blob.shape for blob in self.bottoms]
        top_shapes, param_shapes, state_shapes = self._declared(*shapes)
        self._check(shapes, top_shapes, param_shapes)
        for top, shape in zip(self.tops, top_shapes, strict=False):
            if top in self.bottoms and top.count != prod(shape):
                raise ShapeError(
                    f"it cannot work in place, since it turns the shape {top.shape} into {shape}"
                )
            top.reshape(*shape)
        self.share()
        if not self.inputs:
            self.states = [self.scope.var(f"state {i}").get_mutable(Blob) for i in range(len(state_shapes))]
            self.inputs = [*self.bottoms, *layer.blobs, *self.states]
        for state, shape in zip(self.states, state_shapes, strict=True):
            state.reshape(*shape)
        self.shapes = [*shapes, *param_shapes, *(state.shape for state in self.states)]


def wire(number: int, planned: PlannedLayer, layer: LayerType, blobs: list[Blob], scope: Scope) -> WiredLayer:
    if isinstance(layer, MathLayer):
        return WiredMath(number, planned, layer, blobs, scope)
    return WiredHost(number, planned, layer, blobs, scope)


def declared_shapes(layer: MathLayer, *bottoms: Shape) -> tuple[list[Shape], list[Shape], list[Shape]]:
    return layer.top_shapes(*bottoms), layer.param_shapes(*bottoms), layer.state_shapes(*bottoms)


def stamps_of(blobs: Iterable[Blob]) -> list[int]:
    return [blob.stamp for blob in blobs]
