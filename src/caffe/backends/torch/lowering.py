"""Each primitive of a forward, on tensors."""

from collections.abc import Callable, Sequence
from math import inf, prod
from typing import Any, cast

import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from ...core.shapes import Shape
from ...ir.graph import Value
from ...ir.ops import LOWEST, IndexRange, NewShape, Ops, Zoom, along, resized, resolved
from ...ir.windows import Window
from ..sums import (
    LONG_PRODUCT,
    LONG_SUM,
    conv_in_halves,
    has_long_filters,
    linear_in_halves,
    matmul_in_halves,
)
from .batch_norm import statistics
from .regions import roi_max_pool

MAX_BANDED_CHANNELS = 1024  # the matrix that sums an LRN's windows grows with their square


def by_axes(name: str, window: Window) -> Callable[..., Any]:
    """Torch's function of this name for as many axes as the window has, such as `conv2d`."""
    return getattr(functional, f"{name}{len(window.kernel)}d")


def pad_list(before: Sequence[int], after: Sequence[int]) -> list[int]:
    """Torch lists pads from the last axis back."""
    return [size for pair in zip(before[::-1], after[::-1], strict=True) for size in pair]


def torch_can_pool(window: Window, size: Shape) -> bool:
    """Torch refuses a pad above half the kernel, and drops every window that starts beyond the input."""
    axes = zip(size, window.output_size(size), window.kernel, window.stride, window.pad, strict=True)
    return all(
        2 * pad <= kernel <= length and (count - 1) * stride < length + pad
        for length, count, kernel, stride, pad in axes
    )


def is_known_finite(x: Tensor) -> bool:
    """Whether x is finite. It is False where values cannot be read: on meta, in a trace, or under vmap."""
    if x.is_meta or torch.compiler.is_compiling() or torch.jit.is_tracing():
        return False
    return torch.func.debug_unwrap(x, recurse=False) is x and bool(x.detach().sum().isfinite())


def contenders(x: Tensor) -> Tensor:
    """The values that max pooling compares. As in Caffe, a NaN or minus infinity is the lowest float."""
    return torch.where(x > LOWEST, x, LOWEST)


def accumulating(function: Callable[[Tensor], Tensor], terms: int, x: Tensor) -> Tensor:
    """Applies a function in float64 if it adds many terms on the CPU, where its kernel would lose digits."""
    return function(x.double()).to(x.dtype) if terms > LONG_SUM and x.is_cpu else function(x)


class TorchLowering:
    """Has a method for each primitive, which takes that primitive's arguments, with tensors as operands."""

    def __init__(self, place: torch.device, dtype: torch.dtype = torch.float32) -> None:
        self.place, self.dtype = place, dtype

    def lowers(self, node: Value) -> bool:
        """Whether this class computes the node itself. If not, the primitive's definition is used."""
        return hasattr(self, node.op)

    def constant(self, values: NDArray) -> Tensor:
        return torch.tensor(values, dtype=self.dtype if values.dtype.kind == "f" else None, device=self.place)

    def positions(self, x: Tensor, axis: int) -> Tensor:
        return torch.arange(x.shape[axis], dtype=self.dtype, device=self.place)

    def length(self, x: Tensor, axis: int) -> Tensor:
        return torch.full((), x.shape[axis], dtype=self.dtype, device=self.place)

    def indices(self, x: Tensor, allowed: IndexRange) -> Tensor:
        whole = x.detach().trunc()
        usable = (whole >= 0) & (whole < allowed.limit)
        if allowed.ignored is not None:
            usable &= whole != allowed.ignored
        return whole.where(usable, 0).long()

    def to_float(self, x: Tensor) -> Tensor:
        return x.to(self.dtype)

    def identity(self, x: Tensor) -> Tensor:
        """No tensor is ever written in place, so two blobs can hold one."""
        return x

    to_index: Any = staticmethod(Tensor.long)
    broadcast: Any = staticmethod(torch.broadcast_to)
    sign: Any = staticmethod(torch.sign)
    add: Any = staticmethod(torch.add)
    sub: Any = staticmethod(torch.sub)
    mul: Any = staticmethod(torch.mul)
    div: Any = staticmethod(torch.div)
    exp: Any = staticmethod(torch.exp)
    log: Any = staticmethod(torch.log)
    sqrt: Any = staticmethod(torch.sqrt)
    abs: Any = staticmethod(torch.abs)
    floor: Any = staticmethod(torch.floor)
    tanh: Any = staticmethod(torch.tanh)
    sigmoid: Any = staticmethod(torch.sigmoid)
    softplus: Any = staticmethod(functional.softplus)
    elu: Any = staticmethod(functional.elu)
    prelu: Any = staticmethod(functional.prelu)
    clip: Any = staticmethod(torch.clamp)
    transpose: Any = staticmethod(torch.permute)
    concat: Any = staticmethod(torch.cat)

    def pow(self, x: Tensor, power: float) -> Tensor:
        # Torch takes a square root here, which is NaN for minus infinity. C's pow treats that as infinity.
        return (x.masked_fill(x == -inf, inf) if abs(power) == 0.5 else x).pow(power)

    def softmax(self, x: Tensor, axis: int) -> Tensor:
        return accumulating(lambda x: x.softmax(axis), x.shape[axis], x)

    def log_softmax(self, x: Tensor, axis: int) -> Tensor:
        return accumulating(lambda x: x.log_softmax(axis), x.shape[axis], x)

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        return matmul_in_halves(cast(Ops[Tensor], self), a, b) if a.shape[-1] > LONG_PRODUCT else a @ b

    def roi_max_pool(self, x: Tensor, regions: Tensor, size: Shape, scale: float) -> Tensor:
        return roi_max_pool(contenders(x), regions, size, scale)

    def greater(self, a: Tensor, b: Tensor | float) -> Tensor:
        return (a > b).to(a.dtype)

    def equal(self, a: Tensor, b: Tensor | float) -> Tensor:
        return (a == b).to(a.dtype)

    def maximum(self, a: Tensor, b: Tensor | float) -> Tensor:
        return torch.where(a < b, b, a)

    def where(self, condition: Tensor, a: Tensor | float, b: Tensor | float) -> Tensor:
        return torch.where(condition != 0, a, b).to(condition.dtype)

    def relu(self, x: Tensor, slope: float = 0.0) -> Tensor:
        return functional.leaky_relu(x, slope) if slope else x.relu()

    def reshape(self, x: Tensor, shape: NewShape) -> Tensor:
        return x.reshape(resolved(shape, tuple(x.shape)))

    def slice(self, x: Tensor, axis: int, start: int, stop: int | None) -> Tensor:
        return x[(*[slice(None)] * axis, slice(start, stop))]

    def crop(self, x: Tensor, like: Tensor, axis: int, offsets: Sequence[int]) -> Tensor:
        spans = (slice(start, start + size) for start, size in zip(offsets, like.shape[axis:], strict=True))
        return x[(*[slice(None)] * axis, *spans)]

    def flip(self, x: Tensor, axis: int) -> Tensor:
        return x.flip(axis)

    def tile(self, x: Tensor, axis: int, count: int) -> Tensor:
        return x.repeat([count if i == axis else 1 for i in range(x.dim())])

    def pad(self, x: Tensor, before: Shape, after: Shape) -> Tensor:
        return functional.pad(x, pad_list(before, after))

    def take(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        # Under autograd, the backward of x[indices] adds in an order that differs from run to run.
        rows = x.index_select(axis, indices.reshape(-1))
        return rows.reshape(x.shape[:axis] + indices.shape + x.shape[axis + 1 :])

    def take_along(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        return x.gather(axis, indices)

    def put_along(self, x: Tensor, indices: Tensor, length: int) -> Tensor:
        """Finds the last write to each place first, since a plain scatter does not say which one wins."""
        turns = torch.arange(1, x.shape[-1] + 1, device=self.place).expand(x.shape)
        last = indices.new_zeros(*x.shape[:-1], length).scatter_reduce(-1, indices, turns, "amax")
        return functional.pad(x, (1, 0)).gather(-1, last)

    def sum(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        return x.sum(tuple(axes), keepdim=True)

    def mean(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        return x.mean(tuple(axes), keepdim=True)

    def top_k(self, x: Tensor, k: int, axis: int) -> Tensor:
        flipped = x.detach().flip(axis)
        best = (
            flipped.argmax(axis, True) if k == 1 else flipped.argsort(dim=axis, descending=True, stable=True)
        )
        return x.shape[axis] - 1 - best.narrow(axis, 0, k)

    def linear(self, x: Tensor, weights: Tensor, bias: Tensor | None, transposed: bool = False) -> Tensor:
        if x.shape[1] > LONG_PRODUCT:
            return linear_in_halves(cast(Ops[Tensor], self), x, weights, bias, transposed)
        return functional.linear(x, weights.T if transposed else weights, bias)

    def conv(self, x: Tensor, weights: Tensor, bias: Tensor | None, window: Window, groups: int) -> Tensor:
        if has_long_filters(weights):
            return conv_in_halves(cast(Ops[Tensor], self), x, weights, bias, window, groups)
        return by_axes("conv", window)(x, weights, bias, window.stride, window.pad, window.dilation, groups)

    def deconv(self, x: Tensor, weights: Tensor, bias: Tensor | None, window: Window, groups: int) -> Tensor:
        transposed = by_axes("conv_transpose", window)
        return transposed(x, weights, bias, window.stride, window.pad, 0, groups, window.dilation)

    def max_pool(self, x: Tensor, window: Window | None) -> Tensor:
        # Torch lets a NaN win, so checking the small result is enough. On a GPU the check would stall.
        if window and x.is_cpu and is_known_finite(y := self._max_pool(x, window)[0]):
            return y
        return self._plain_max_pool(x, window)

    def _plain_max_pool(self, x: Tensor, window: Window | None) -> Tensor:
        if window is None:
            return contenders(x).flatten(2).max(2).values.reshape(along(0, tuple(x.shape[:2]), x.dim()))
        return self._max_pool(contenders(x), window)[0]

    def max_pool_indices(self, x: Tensor, window: Window) -> Tensor:
        size, (peaks, found) = tuple(x.shape[2:]), self._max_pool(contenders(x.detach()), window)
        if not torch_can_pool(window, size):
            numbers = torch.arange(prod(size), device=self.place).reshape(size)
            padded_numbers = functional.pad(numbers, pad_list(window.pad, window.pad_after(size)), value=-1)
            found = padded_numbers.take(found)
        return found.masked_fill(peaks == LOWEST, -1)

    def _max_pool(self, x: Tensor, window: Window) -> tuple[Tensor, Tensor]:
        size, pool = tuple(x.shape[2:]), by_axes("max_pool", window)
        if torch_can_pool(window, size):
            return pool(x, window.kernel, window.stride, window.pad, 1, window.rounding != "down", True)
        padded = functional.pad(x, pad_list(window.pad, window.pad_after(size)), value=LOWEST)
        return pool(padded, window.kernel, window.stride, return_indices=True)

    def mean_pool(self, x: Tensor, window: Window | None, count_pad: bool = True) -> Tensor:
        if window is None:
            return self.mean(x, range(2, x.dim()))
        return accumulating(lambda x: self._mean_pool(x, window, count_pad), prod(window.kernel), x)

    def _mean_pool(self, x: Tensor, window: Window, count_pad: bool) -> Tensor:
        size, pool = tuple(x.shape[2:]), by_axes("avg_pool", window)
        if torch_can_pool(window, size):
            return pool(x, window.kernel, window.stride, window.pad, window.rounding != "down", count_pad)
        sums = pool(
            self.pad(x, window.pad, window.pad_after(size)), window.kernel, window.stride, divisor_override=1
        )
        return sums / self._areas(window, size, count_pad)

    def _areas(self, window: Window, size: Shape, count_pad: bool) -> Tensor:
        return self.constant(window.areas(size, count_pad))

    def resize(self, x: Tensor, to: Shape | Zoom | Tensor) -> Tensor:
        return functional.interpolate(x, resized(tuple(x.shape), to), mode="bilinear", align_corners=True)

    def repeat(self, x: Tensor, factor: int) -> Tensor:
        return functional.interpolate(x, (x.shape[2] * factor, x.shape[3] * factor), mode="nearest-exact")

    def lrn(self, x: Tensor, span: int, alpha: float, beta: float, k: float) -> Tensor:
        squares = x * x
        # The band's zeros would carry an infinity or a NaN to every channel.
        if x.shape[1] > MAX_BANDED_CHANNELS or not is_known_finite(squares):
            return functional.local_response_norm(x, span, alpha, beta, k)
        # With the channels last, a product with a banded matrix is far faster than torch's own LRN.
        channels = torch.arange(x.shape[1], device=self.place)
        band = ((channels[:, None] - channels).abs() <= span // 2).to(x.dtype) * (alpha / span)
        bias = band.new_full(channels.shape, k)
        base = functional.linear(squares.movedim(1, -1), band, bias).movedim(-1, 1)
        if beta != 0.75:
            return x * base.pow(-beta)
        root = base.rsqrt()
        return x * (root * root.sqrt())

    def affine(self, x: Tensor, scale: Tensor | None, bias: Tensor | None, axis: int) -> Tensor:
        by_channel = x.dim() == 4 and axis == 1 and (bias is None or bias.shape == x.shape[1:2])
        if by_channel and scale is not None and scale.shape == x.shape[1:2]:
            # BatchNorm's kernel finds all three gradients in two passes, where autograd would take five.
            zeros, ones = scale.new_zeros(scale.shape), scale.new_ones(scale.shape)
            return torch.native_batch_norm(x, scale, bias, zeros, ones, False, 0.0, 0.0)[0]
        return self._plain_affine(x, scale, bias, axis)

    def _plain_affine(self, x: Tensor, scale: Tensor | None, bias: Tensor | None, axis: int) -> Tensor:
        scale, bias = (
            y if y is None else y.reshape(along(axis, tuple(y.shape), x.dim())) for y in (scale, bias)
        )
        if scale is None:
            return x if bias is None else x + bias
        return x * scale if bias is None else torch.addcmul(bias, x, scale)

    def moments(self, x: Tensor) -> Tensor:
        return torch.stack(statistics(x.detach()))

    def standardize(self, x: Tensor, moments: Tensor, eps: float) -> Tensor:
        return torch.native_batch_norm(x, None, None, moments[0], moments[1], False, 0.0, eps)[0]
