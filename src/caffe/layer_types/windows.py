"""Reads a sliding window's settings, which have many spellings, and gathers the cells under a window.

A *tap* is one position within a kernel. *Margins* are padding that may differ between the two sides of a map.
"""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import limits
from ..core.errors import LimitError
from ..core.shapes import Shape, checked_shape
from ..core.sizes import settled
from ..ir.ops import KEEP, Ops, T
from ..ir.windows import Window
from ..proto.caffe_pb2 import ConvolutionParameter
from .base import given_fields, require

SIDES = "pad_type", "pad_t", "pad_b", "pad_l", "pad_r"


def per_axis(settings: Any, name: str, axes: int, default: int | None) -> Shape:
    """`kernel`, `stride`, `pad` or `dilation`, from whichever of its spellings the block uses."""
    plain = "kernel_size" if name == "kernel" else name
    given = given_fields(settings)
    listed = given[f"{name}_shape"].dim if f"{name}_shape" in given else given.get(plain, [])
    sizes = [listed] if isinstance(listed, int) else list(listed)
    if name == "dilation" and given.keys() & {"hole", "hole_h", "hole_w"}:  # DeepLab's first name for it
        require(not sizes, "it takes either dilation or hole, not both")
        by_axis = "hole_h" in given or "hole_w" in given
        sizes = [given.get(f"hole_{axis}", settings.hole) for axis in "hw"] if by_axis else [settings.hole]
    elif f"{name}_h" in given or f"{name}_w" in given:
        require(not sizes, f"it takes either {plain} or {name}_h and {name}_w, not both")
        require(axes == 2, f"{name}_h and {name}_w are for two spatial axes, but the bottom has {axes}")
        sizes = [getattr(settings, f"{name}_{axis}") for axis in "hw"]
    elif not sizes and axes:
        has_pair = f"{name}_h" in settings.DESCRIPTOR.fields_by_name
        require(
            default is not None, f"it needs {plain}" + (f", or {name}_h and {name}_w" if has_pair else "")
        )
        sizes = [default or 0]
    require(len(sizes) in (1, axes), f"{plain} is given {len(sizes)} times, for {axes} spatial axes")
    least = 0 if name == "pad" else 1
    require(
        least <= min(sizes, default=1), f"each {name} size must be at least {least}, but they are {sizes}"
    )
    return tuple(sizes if len(sizes) == axes else sizes * axes)


def has_margins(settings: Any) -> bool:
    """Whether the block of a convolution or a pooling gives each side a padding of its own."""
    return any(
        field.name == "tf_pad" or (field.name in SIDES and value) for field, value in settings.ListFields()
    )


def margins(settings: Any, window: Window, size: Shape) -> tuple[Shape, Shape]:
    """The padding before and after the map, for a block that `has_margins`."""
    require(len(size) == 2, f"padding by side is for two spatial axes, but the bottom has {len(size)}")
    require(settings.pad_type in (0, 1), f"pad_type must be 0 or 1, not {settings.pad_type}")
    given = given_fields(settings)
    if not (settings.pad_type or given.get("tf_pad") == ConvolutionParameter.SAME):
        return (settings.pad_t, settings.pad_l), (settings.pad_b, settings.pad_r)
    before, after = [], []
    for length, kernel, extent, stride in zip(size, window.kernel, window.extent, window.stride, strict=True):
        rest = settled(length % stride) or stride  # from the last window's start to the map's end
        before.append(max(kernel - rest, 0) // 2)  # the forks centre the kernel as if it had no dilation
        after.append(max(extent - rest, 0) - before[-1])
    return tuple(before), tuple(after)


def padded_size(size: Shape, before: Shape, after: Shape) -> Shape:
    return tuple(map(sum, zip(size, before, after, strict=True)))


def require_bounded(window: Window, planes: Shape, size: Shape) -> None:
    """Refuses a window whose padded input is too large for a blob, since a backend may allocate that."""
    reach = padded_size(size, window.pad, window.pad_after(size))
    if any(count > limits.BLOB_ELEMENTS for count in (prod(planes) * prod(reach), *window.stride)):
        raise LimitError(
            f"with kernel {window.kernel}, stride {window.stride} and pad {window.pad}, its windows cover "
            f"more than the limit of {limits.BLOB_ELEMENTS} elements"
        )


def tap_positions(window: Window, size: Shape) -> NDArray:
    """Each tap's index in the flattened map, as [taps, windows]. A tap outside gets the number of cells."""
    output = window.output_size(size)
    checked_shape((prod(window.kernel), prod(output)))
    positions, inside = np.zeros((1, 1), np.int64), np.ones((1, 1), bool)
    for axis, length in enumerate(size):
        taps = np.arange(window.kernel[axis]) * window.dilation[axis] - window.pad[axis]
        places = taps[:, None, None] + np.arange(output[axis]) * window.stride[axis]
        shape = len(positions) * len(taps), -1
        positions = (positions[:, None, :, None] * length + places).reshape(shape)
        inside = (inside[:, None, :, None] & (places >= 0) & (places < length)).reshape(shape)
    return np.where(inside, positions, prod(size))


def gather_or_zero(ops: Ops[T], rows: T, positions: NDArray) -> T:
    """Picks these positions from the last axis of [N, C, cells]. The position after the last gives 0."""
    require(rows.shape[2] <= 1 << 24, f"it handles maps of up to {1 << 24} cells, not {rows.shape[2]}")
    return ops.take(ops.pad(rows, (0,), (1,)), ops.constant(positions), 2)


def patches(ops: Ops[T], x: T, window: Window) -> T:
    """The cells under each window, as [N, C, taps, windows], for any number of spatial axes."""
    return gather_or_zero(ops, ops.reshape(x, (KEEP, KEEP, -1)), tap_positions(window, x.shape[2:]))
