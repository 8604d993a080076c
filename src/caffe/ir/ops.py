"""The math that layers are written in. The tracer implements it, and records each call in a Graph.

Values are float32, have a concrete `shape`, and never change. Comparisons give 0 or 1, and indices are
whole numbers. An operation with a body here is defined by it, and the others are primitives.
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
    @property
    def shape(self) -> Shape: ...


T = TypeVar("T", bound=Shaped)


@dataclass(frozen=True)
class Zoom:
    """A size that follows from another: the gaps between cells become fewer, and then more."""

    shrink: int = 1
    zoom: int = 1


def resized(x: Shape, to: "Shape | Zoom | Shaped") -> Shape:
    """The size of the maps that `resize` gives."""
    if isinstance(to, Zoom):
        return tuple((length - 1) // to.shrink * to.zoom + 1 for length in x[2:])
    return to if isinstance(to, tuple) else tuple(to.shape[2:])


@dataclass(frozen=True)
class IndexRange:
    """What a blob of labels or indices may hold, once truncated."""

    limit: int
    noun: str = "label"
    of: str = "classes"
    ignored: int | None = None

    def check(self, values: NDArray) -> None:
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
    # Sources and effects

    def constant(self, values: ArrayLike) -> T: ...

    def positions(self, x: T, axis: int) -> T:
        """0, 1, 2 ... for the length of one of x's axes. Unlike a constant, it follows the shape."""

    def length(self, x: T, axis: int) -> T:
        """The length of one of x's axes, as a single number. Unlike a constant, it follows the shape."""

    def uniform_like(self, x: T) -> T:
        """Draws from [0, 1). The layer must declare `is_random`."""

    def assign(self, target: T, value: T) -> None:
        """Give a parameter or a state a new value. It is committed once, after the forward."""

    def indices(self, x: T, allowed: IndexRange) -> T:
        """x truncated, with the ignored value as 0. Any other value outside the range is a DataError."""

    def detach(self, x: T) -> T:
        """x, passing no gradient."""

    def with_gradient_of(self, value: T, stand_in: T) -> T:
        """`value`, whose backward is that of `stand_in`. For where Caffe's is not the derivative."""

    def clip_gradient(self, x: T, bound: float) -> T:
        """x, passing a gradient that is clipped to [-bound, bound]."""

    def remembered(self, x: T) -> T:
        """x. The backward uses the value that it had in the forward, even if a blob has been edited since."""

    # Elementwise. Two operands broadcast as in NumPy.

    def add(self, a: T, b: T | float) -> T: ...
    def sub(self, a: T, b: T | float) -> T: ...
    def mul(self, a: T, b: T | float) -> T: ...
    def div(self, a: T, b: T | float) -> T: ...
    def greater(self, a: T, b: T | float) -> T: ...
    def equal(self, a: T, b: T | float) -> T: ...

    def maximum(self, a: T, b: T | float) -> T:
        """A tie's gradient goes wholly to a."""

    def where(self, condition: T, a: T | float, b: T | float) -> T: ...
    def pow(self, x: T, power: float) -> T: ...
    def exp(self, x: T) -> T: ...
    def log(self, x: T) -> T: ...
    def sqrt(self, x: T) -> T: ...
    def abs(self, x: T) -> T: ...
    def floor(self, x: T) -> T: ...
    def tanh(self, x: T) -> T: ...
    def sigmoid(self, x: T) -> T: ...
    def softplus(self, x: T) -> T: ...
    def relu(self, x: T, slope: float = 0.0) -> T: ...
    def elu(self, x: T, alpha: float) -> T: ...

    def prelu(self, x: T, slopes: T) -> T:
        """The slopes are one per channel, or a single one."""

    def clip(self, x: T, low: float, high: float) -> T:
        """The gradient passes on the bounds too."""

    def scale(self, x: T, factor: float, shift: float = 0.0) -> T:
        """factor x + shift, leaving out whichever step changes nothing."""
        x = x if factor == 1 else self.mul(x, float(factor))
        return x if shift == 0 else self.add(x, float(shift))

    def trunc(self, x: T) -> T:
        whole = self.floor(self.abs(x))
        return self.where(self.greater(x, 0.0), whole, self.mul(whole, -1.0))

    def round(self, x: T) -> T:
        """Halves go away from zero."""
        whole = self.trunc(x)
        return self.add(whole, self.trunc(self.mul(self.sub(x, whole), 2.0)))

    # Moving values about

    def reshape(self, x: T, shape: NewShape) -> T:
        """One size may be -1. Prefer that and KEEP to numbers, so that one graph serves many shapes."""

    def transpose(self, x: T, order: Sequence[int]) -> T: ...
    def concat(self, parts: Sequence[T], axis: int) -> T: ...

    def slice(self, x: T, axis: int, start: int, stop: int | None) -> T:
        """As in Python: a negative stop counts from the end."""

    def crop(self, x: T, like: T, axis: int, offsets: Sequence[int]) -> T:
        """From `axis` on, the part of x that starts at the offsets and has the sizes of `like`."""

    def flip(self, x: T, axis: int) -> T: ...

    def tile(self, x: T, axis: int, count: int) -> T:
        """Whole copies of x, one after another."""

    def pad(self, x: T, before: Shape, after: Shape) -> T:
        """Zeros around the trailing axes."""

    def take(self, x: T, indices: T, axis: int) -> T:
        """As `np.take`: the indices' axes replace `axis`."""

    def take_along(self, x: T, indices: T, axis: int) -> T:
        """As `np.take_along_axis`, with indices of x's size on every other axis."""

    def put_along(self, x: T, indices: T, length: int) -> T:
        """Zeros with a last axis of this length, into which x is written at the indices.

        Of several writes to one place the last wins, but all get that place's gradient.
        """

    # Reductions. Their axes stay, with size 1.

    def sum(self, x: T, axes: Sequence[int]) -> T: ...
    def mean(self, x: T, axes: Sequence[int]) -> T: ...

    def top_k(self, x: T, k: int, axis: int) -> T:
        """The indices of the k largest, largest first. Of equal values the later comes first."""

    def matmul(self, a: T, b: T) -> T:
        """The product of the last two axes. Those before them are equal, and are the batch."""

    def total(self, x: T) -> T:
        """The sum of everything, with no axes."""
        return self.reshape(self.sum(self.reshape(x, (-1,)), (0,)), ())

    # Whole layers. Maps are N, C and then any spatial axes.

    def linear(self, x: T, weights: T, bias: T | None, transposed: bool = False) -> T:
        """x W^T + b for a matrix x, or x W + b if the weights are transposed."""

    def conv(self, x: T, weights: T, bias: T | None, window: Window, groups: int) -> T:
        """One to three spatial axes."""

    def deconv(self, x: T, weights: T, bias: T | None, window: Window, groups: int) -> T: ...

    def max_pool(self, x: T, window: Window | None) -> T:
        """No window means the whole map. The gradient goes to the first maximum."""

    def max_pool_indices(self, x: T, window: Window) -> T:
        """Where in its plane each window's first maximum is."""

    def mean_pool(self, x: T, window: Window | None, count_pad: bool = True) -> T: ...

    def roi_max_pool(self, x: T, regions: T, size: Shape, scale: float) -> T:
        """Fast R-CNN's pooling of each row [item, x1, y1, x2, y2]. Check the items with `indices` first."""

    def resize(self, x: T, to: Shape | Zoom | T) -> T:
        """Bilinear, with the corners aligned: to a size, by a zoom, or to the size of another value."""

    def repeat(self, x: T, factor: int) -> T:
        """Each cell of a 4-axis value becomes a square of this side."""

    def lrn(self, x: T, span: int, alpha: float, beta: float, k: float) -> T:
        """x / (k + alpha mean(x^2))^beta, over an odd span of channels."""

    def softmax(self, x: T, axis: int) -> T: ...
    def log_softmax(self, x: T, axis: int) -> T: ...

    def affine(self, x: T, scale: T | None, bias: T | None, axis: int) -> T:
        """x scale + bias, with their axes lined up with x's from `axis` on."""

    def batch_norm(self, x: T, eps: float, scale: T | None = None, bias: T | None = None) -> tuple[T, T, T]:
        """Each channel standardized, scaled and shifted; then its mean and biased variance, detached."""
