"""The operations that a layer's math is written in. The tracer records each call in a Graph.

An operation that has a body here is defined by that body. The others are *primitives*, which each backend
runs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.errors import DataError
from ..core.shapes import Shape
from .windows import Window

KEEP = None  # in a reshape: the input's size on the same axis
NewShape = Sequence[int | None]

LOWEST, TINY = float(np.finfo(np.float32).min), float(np.finfo(np.float32).tiny)


class Shaped(Protocol):
    """Anything with a shape: a traced value, or a backend's tensor."""

    @property
    def shape(self) -> Shape: ...


T = TypeVar("T", bound=Shaped)


@dataclass(frozen=True)
class Zoom:
    """A new size for `resize`: the gaps between cells are divided by `shrink`, then multiplied by `zoom`."""

    shrink: int = 1
    zoom: int = 1


def resized(x: Shape, to: "Shape | Zoom | Shaped") -> Shape:
    """The size of the maps that `resize` gives."""
    if isinstance(to, Zoom):
        return tuple((length - 1) // to.shrink * to.zoom + 1 for length in x[2:])
    return to if isinstance(to, tuple) else tuple(to.shape[2:])


@dataclass(frozen=True)
class IndexRange:
    """The labels or indices that a blob may hold once they are truncated: those below `limit`.

    `ignored` is allowed too. `noun` and `of` are the words for the error message.
    """

    limit: int
    noun: str = "label"
    of: str = "classes"
    ignored: int | None = None

    def check(self, values: NDArray) -> None:
        """Raises a DataError that names the first value outside the range."""
        whole = np.trunc(values)
        wrong = ~((whole >= 0) & (whole < self.limit))
        if self.ignored is not None:
            wrong &= whole != self.ignored
        if wrong.any():
            raise DataError(
                f"it was given the {self.noun} {values[wrong][0]:g}, but there are {self.limit} {self.of}, "
                f"numbered from 0 to {self.limit - 1}"
            )


def resolved(shape: NewShape, old: Shape) -> Shape:
    """A reshape's sizes, with KEEP and -1 worked out."""
    new = [old[axis] if size is KEEP else size for axis, size in enumerate(shape)]
    if -1 in new:
        # The kept axes are left out on both sides, because one of them may be empty.
        given = prod(size for size in shape if size is not KEEP and size != -1)
        rest = prod(size for axis, size in enumerate(old) if axis >= len(shape) or shape[axis] is not KEEP)
        new[new.index(-1)] = rest // (given or 1)
    return tuple(new)


def along(axis: int, operand: Shape, rank: int) -> Shape:
    """The shape in which an operand broadcasts against a value of this rank, starting at `axis`."""
    return operand + (1,) * (rank - axis - len(operand))


class Ops(Protocol[T]):
    """The operations that a `MathLayer` computes with. They record a graph, and compute nothing themselves.

    Values are float32, have a `shape`, and never change. Comparisons give 0 or 1, and indices are whole
    numbers. Elementwise operations broadcast their operands as NumPy does. A *map* has the axes batch,
    channels and then its spatial axes.
    """

    # Sources and effects

    def constant(self, values: ArrayLike) -> T:
        """A value that is built into the graph, from a copy of these numbers."""

    def positions(self, x: T, axis: int) -> T:
        """0, 1, 2 ... for the length of one of x's axes. Unlike a constant, it follows the shape."""

    def length(self, x: T, axis: int) -> T:
        """The length of one of x's axes, as a single number. Unlike a constant, it follows the shape."""

    def uniform_like(self, x: T) -> T:
        """Random numbers from [0, 1), in x's shape. The layer must declare `is_random`."""

    def assign(self, target: T, value: T) -> None:
        """Gives a parameter or a state a new value, which is stored once, after the forward."""

    def indices(self, x: T, allowed: IndexRange) -> T:
        """x truncated, with the ignored value as 0. Any other value outside the range is a DataError."""

    def detach(self, x: T) -> T:
        """x, through which no gradient passes."""

    def with_gradient_of(self, value: T, stand_in: T) -> T:
        """`value`, with the backward of `stand_in`. Use it where Caffe's backward is not the derivative."""

    def clip_gradient(self, x: T, bound: float) -> T:
        """x, whose gradient is clipped to [-bound, bound]."""

    def remembered(self, x: T) -> T:
        """x. The backward uses the value that it had in the forward, even if a blob has been edited since."""

    # Elementwise

    def add(self, a: T, b: T | float) -> T:
        """a + b."""

    def sub(self, a: T, b: T | float) -> T:
        """a - b."""

    def mul(self, a: T, b: T | float) -> T:
        """a times b, element by element."""

    def div(self, a: T, b: T | float) -> T:
        """a / b."""

    def greater(self, a: T, b: T | float) -> T:
        """1 where a > b, and 0 elsewhere. No gradient passes."""

    def equal(self, a: T, b: T | float) -> T:
        """1 where a equals b, and 0 elsewhere. No gradient passes."""

    def maximum(self, a: T, b: T | float) -> T:
        """The larger of a and b. Where they are equal, the whole gradient goes to a."""

    def where(self, condition: T, a: T | float, b: T | float) -> T:
        """a where the condition is not 0, and b elsewhere."""

    def pow(self, x: T, power: float) -> T:
        """x to a constant power."""

    def exp(self, x: T) -> T:
        """e to the power x."""

    def log(self, x: T) -> T:
        """The natural logarithm."""

    def sqrt(self, x: T) -> T:
        """The square root."""

    def abs(self, x: T) -> T:
        """The magnitude. Its gradient at 0 is 0."""

    def floor(self, x: T) -> T:
        """x rounded down. No gradient passes."""

    def tanh(self, x: T) -> T:
        """The hyperbolic tangent."""

    def sigmoid(self, x: T) -> T:
        """1 / (1 + exp(-x))."""

    def softplus(self, x: T) -> T:
        """log(1 + exp(x))."""

    def relu(self, x: T, slope: float = 0.0) -> T:
        """x where it is positive, and slope x elsewhere."""

    def elu(self, x: T, alpha: float) -> T:
        """x where it is positive, and alpha (exp(x) - 1) elsewhere."""

    def prelu(self, x: T, slopes: T) -> T:
        """`relu` with slopes that can be learned: one for each channel, or a single one."""

    def clip(self, x: T, low: float, high: float) -> T:
        """x limited to [low, high]. The gradient passes inside that range, its bounds included."""

    def scale(self, x: T, factor: float, shift: float = 0.0) -> T:
        """factor x + shift, leaving out whichever step changes nothing."""
        x = x if factor == 1 else self.mul(x, float(factor))
        return x if shift == 0 else self.add(x, float(shift))

    def trunc(self, x: T) -> T:
        """x rounded towards zero."""
        whole = self.floor(self.abs(x))
        return self.where(self.greater(x, 0.0), whole, self.mul(whole, -1.0))

    def round(self, x: T) -> T:
        """The nearest whole number. Halves go away from zero."""
        whole = self.trunc(x)
        return self.add(whole, self.trunc(self.mul(self.sub(x, whole), 2.0)))

    # Moving values about

    def reshape(self, x: T, shape: NewShape) -> T:
        """x's elements in another shape. One size may be -1, and KEEP (None) keeps x's size on that axis.

        Prefer those two to numbers, so that one graph serves many shapes.
        """

    def transpose(self, x: T, order: Sequence[int]) -> T:
        """x with its axes in this order."""

    def concat(self, parts: Sequence[T], axis: int) -> T:
        """The parts, joined along the axis."""

    def slice(self, x: T, axis: int, start: int, stop: int | None) -> T:
        """`start:stop` along the axis. As in Python, a negative stop counts from the end."""

    def crop(self, x: T, like: T, axis: int, offsets: Sequence[int]) -> T:
        """From `axis` on, the part of x that starts at the offsets and has the sizes of `like`."""

    def flip(self, x: T, axis: int) -> T:
        """x with the axis reversed."""

    def tile(self, x: T, axis: int, count: int) -> T:
        """`count` whole copies of x, one after another along the axis."""

    def pad(self, x: T, before: Shape, after: Shape) -> T:
        """x with so many zeros before and after each of its last axes."""

    def take(self, x: T, indices: T, axis: int) -> T:
        """As `np.take`: the indices' axes replace `axis`."""

    def take_along(self, x: T, indices: T, axis: int) -> T:
        """As `np.take_along_axis`, with indices of x's size on every other axis."""

    def put_along(self, x: T, indices: T, length: int) -> T:
        """Zeros with a last axis of this length, into which x is written at the indices.

        Of several writes to one place the last wins, but all get that place's gradient.
        """

    # Reductions

    def sum(self, x: T, axes: Sequence[int]) -> T:
        """The sum over these axes, which stay with size 1."""

    def mean(self, x: T, axes: Sequence[int]) -> T:
        """The mean over these axes, which stay with size 1."""

    def top_k(self, x: T, k: int, axis: int) -> T:
        """The indices of the k largest, largest first. Of equal values the later comes first."""

    def matmul(self, a: T, b: T) -> T:
        """The matrix product over the last two axes. Those before them must be equal, and are the batch."""

    def total(self, x: T) -> T:
        """The sum of everything, with no axes."""
        return self.reshape(self.sum(self.reshape(x, (-1,)), (0,)), ())

    # Whole layers

    def linear(self, x: T, weights: T, bias: T | None, transposed: bool = False) -> T:
        """x W^T + b for a matrix x, or x W + b if the weights are transposed."""

    def conv(self, x: T, weights: T, bias: T | None, window: Window, groups: int) -> T:
        """A convolution over one to three spatial axes. Weights are [outputs, inputs / groups, ...]."""

    def deconv(self, x: T, weights: T, bias: T | None, window: Window, groups: int) -> T:
        """The transposed convolution. Weights are [inputs, outputs / groups, ...]."""

    def max_pool(self, x: T, window: Window | None) -> T:
        """Each window's maximum, or with no window the map's. The gradient goes to the first maximum."""

    def max_pool_indices(self, x: T, window: Window) -> T:
        """Where in its plane each window's first maximum is."""

    def mean_pool(self, x: T, window: Window | None, count_pad: bool = True) -> T:
        """Each window's mean, or with no window the map's. `count_pad` counts padding in the divisor."""

    def roi_max_pool(self, x: T, regions: T, size: Shape, scale: float) -> T:
        """Fast R-CNN's pooling of each row [item, x1, y1, x2, y2]. Check the items with `indices` first."""

    def resize(self, x: T, to: Shape | Zoom | T) -> T:
        """Bilinear resizing with the corners aligned: to a size, by a zoom, or to the size of another map."""

    def repeat(self, x: T, factor: int) -> T:
        """Each cell of a 4-axis value becomes a square of this side."""

    def lrn(self, x: T, span: int, alpha: float, beta: float, k: float) -> T:
        """x / (k + alpha mean(x^2))^beta, over an odd span of channels."""

    def softmax(self, x: T, axis: int) -> T:
        """exp(x), divided by its sum along the axis."""

    def log_softmax(self, x: T, axis: int) -> T:
        """The logarithm of `softmax`, computed so that small probabilities keep their digits."""

    def affine(self, x: T, scale: T | None, bias: T | None, axis: int) -> T:
        """x scale + bias, with their axes lined up with x's from `axis` on."""

    def batch_norm(self, x: T, eps: float, scale: T | None = None, bias: T | None = None) -> tuple[T, T, T]:
        """Standardizes each channel by the batch's statistics, and then scales and shifts it.

        Returns the result, the mean and the biased variance. No gradient passes through the last two.
        """
