"""Layers that bring values into a net without reading a file."""

import zlib

import numpy as np
from numpy.typing import NDArray

from ..core.blob import Blob
from ..core.errors import DataError, LimitError, ShapeError
from ..core.fillers import Filling
from ..core.random import RandomStream, generator
from ..core.scope import Counter
from ..core.shapes import Shape, checked_shape
from ..core.workers import workers
from ..proto.caffe_pb2 import FillerParameter, LayerParameter
from .base import Arity, HostLayer, require
from .registry import register


def one_per_top(given: list, tops: int, name: str) -> list:
    """The values of a repeated field, which may be given once for all tops, as one for each top."""
    require(
        len(given) in (1, tops), f"it takes one {name}, or one for each of its {tops} tops, not {len(given)}"
    )
    return given if len(given) == tops else given * tops


def reshape_named(blob: Blob, name: str, shape: Shape) -> None:
    """Gives an input its declared shape. Only the batch may be 0, since weights are sized by the rest."""
    if min(shape, default=0) < 0 or 0 in shape[1:]:
        raise ShapeError(f'the blob "{name}" is declared with {shape}', hint="Give it its real shape.")
    try:
        blob.reshape(*shape)
    except LimitError as error:
        raise LimitError(f'for the blob "{name}", {error.fact}') from None


@register("Input")
class Input(HostLayer):
    """Blobs that the caller fills. They start with the given `shape`.

    A `transform_param` here only records how the net was trained. `caffe predict` applies its mean and scale,
    and a forward does not.
    """

    is_input = True
    arity = Arity(bottoms=0, tops=(1, None))

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        if shapes := [tuple(shape.dim) for shape in self.spec.input_param.shape]:
            shapes = one_per_top(shapes, len(top), "shape")
            for blob, name, shape in zip(top, self.spec.top, shapes, strict=True):
                reshape_named(blob, name, shape)

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        pass


@register("DummyData")
class DummyData(HostLayer):
    """Tops of the given `shape`, from `data_filler`. A constant filler runs once, others at each forward."""

    makes_up_data = True
    arity = Arity(bottoms=0, tops=(1, None))

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        settings, tops = spec.dummy_data_param, len(spec.top)
        legacy = {name: list(getattr(settings, name)) for name in ("num", "channels", "height", "width")}
        if any(legacy.values()):
            require(not settings.shape, "it takes either shape or num, channels, height and width, not both")
            by_axis = [one_per_top(sizes, tops, name) for name, sizes in legacy.items()]
            self.shapes = list(zip(*by_axis, strict=True))
        else:
            self.shapes = one_per_top([tuple(shape.dim) for shape in settings.shape], tops, "shape")
        self.fillers = one_per_top(list(settings.data_filler) or [FillerParameter()], tops, "data_filler")

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        self.stream = self.scope.var("random").get_mutable(RandomStream)
        for blob, name, shape, filler in zip(top, self.spec.top, self.shapes, self.fillers, strict=True):
            reshape_named(blob, name, shape)
            filling = Filling(filler, blob.shape, self.stream.seed)
            filling.require_known()
            if filler.type == "constant":
                blob.data_memory.owe(filling)

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        self.stream.position += 1
        random = generator(self.stream.seed, self.stream.position, workers.rank)
        keys = random.integers(1 << 62, size=len(top))
        for blob, filler, key in zip(top, self.fillers, keys, strict=True):
            if filler.type != "constant":
                blob.data_memory.take(Filling(filler, blob.shape, self.stream.seed).produce(int(key)))


@register("MemoryData")
class MemoryData(HostLayer):
    """Batches from the arrays given to `net.set_input_arrays`, in order. After the last it starts again."""

    arity = Arity(bottoms=0, tops=2)

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        settings = spec.memory_data_param
        self.shape = checked_shape((settings.batch_size, settings.channels, settings.height, settings.width))
        require(all(self.shape), "batch_size, channels, height and width must all be positive")
        self.arrays: tuple[NDArray, ...] = ()
        self._fingerprint = 0

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        self.batches = self.scope.var("batches").get_mutable(Counter)
        self.served_from = self.scope.var("arrays").get_mutable(Counter)  # their fingerprint
        top[0].reshape(*self.shape)
        top[1].reshape(self.shape[0])

    def lend(self, data: NDArray, labels: NDArray) -> None:
        """Serves batches from these arrays. They are not copied, so later changes to them show."""
        batch, *item = self.shape
        for name, array, expected in ("data", data, tuple(item)), ("labels", labels, (1, 1, 1)):
            if array.shape[1:] != expected and not (name == "labels" and array.size == len(array)):
                raise ShapeError(f"{name} array has wrong shape: items are {array.shape[1:]}, not {expected}")
        if len(data) != len(labels):
            raise ShapeError(
                f"data and labels must have the same first dimension: {len(data)} and {len(labels)}"
            )
        if not len(data) or len(data) % batch:
            raise ShapeError(f"first dimensions of input arrays must be a multiple of batch size {batch}")
        if self.arrays:  # the first arrays keep the position, which a restored snapshot may have set
            self.batches.value = 0
        self.arrays, self._fingerprint = (data, labels), fingerprint(data, labels)

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        if not self.arrays:
            raise DataError("it has no data yet", hint="Call net.set_input_arrays(data, labels) first.")
        if self.served_from.value != self._fingerprint:  # a restored position means nothing in other arrays
            self.served_from.value, self.batches.value = self._fingerprint, 0
        data, labels = self.arrays
        start = self.batches.value * self.shape[0] % len(data)
        stop = start + self.shape[0]
        top[0].write(data[start:stop])
        top[1].write(labels[start:stop].reshape(-1, 1, 1, 1))
        self.batches.value = stop % len(data) // self.shape[0]


def fingerprint(data: NDArray, labels: NDArray) -> int:
    """A checksum of the labels and two items. It is cheap, since a script may give new arrays each step."""
    return zlib.crc32(b"".join(np.float32(x).tobytes() for x in (labels, data[0], data[-1])))
