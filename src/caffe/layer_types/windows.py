"""The many ways in which a prototxt spells a kernel, and windows as plain gathers."""

from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core import limits
from ..core.errors import LimitError
from ..core.shapes import Shape, checked_shape
from ..ir.ops import KEEP, Ops, T
from ..ir.windows import Window
from .base import require


def per_axis(settings: Any, name: str, axes: int, default: int | None) -> Shape:
    """`kernel`, `stride`, `pad` or `dilation`, from whichever of its spellings the block uses."""
    fields = settings.DESCRIPTOR.fields_by_name
    plain = "kernel_size" if name == "kernel" else name
    given = {field.name: value for field, value in settings.ListFields()}
    listed = given[f"{name}_shape"].dim if f"{name}_shape" in given else given.get(plain, [])
    sizes = [listed] if isinstance(listed, int) else list(listed)
    if f"{name}_h" in given or f"{name}_w" in given:
        require(not sizes, f"it takes either {plain} or {name}_h and {name}_w, not both")
        require(axes == 2, f"{name}_h and {name}_w are for two spatial axes, but the bottom has {axes}")
        sizes = [getattr(settings, f"{name}_{axis}") for axis in "hw"]
    elif not sizes and axes:
        require(
            default is not None, f"it needs {plain}" + f", or {name}_h and {name}_w" * (f"{name}_h" in fields)
        )
        sizes = [default or 0]
    require(len(sizes) in (1, axes), f"{plain} is given {len(sizes)} times, for {axes} spatial axes")
    least = 0 if name == "pad" else 1
    require(
        least <= min(sizes, default=1), f"each {name} size must be at least {least}, but they are {sizes}"
    )
    return tuple(sizes if len(sizes) == axes else sizes * axes)


def require_bounded(window: Window, planes: Shape, size: Shape) -> None:
    """An engine may lay out the map with all that the windows reach beyond it."""
    reach = tuple(map(sum, zip(size, window.pad, window.pad_after(size), strict=True)))
    if max(prod(planes) * prod(reach), *window.stride, 0) > limits.BLOB_ELEMENTS:
        raise LimitError(
            f"with kernel {window.kernel}, stride {window.stride} and pad {window.pad}, its windows cover "
            f"more than the limit of {limits.BLOB_ELEMENTS} elements"
        )


def tap_positions(window: Window, size: Shape) -> NDArray:
    """[taps, windows]: where in the flattened map each tap falls. Those outside it get the map's length."""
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
    """From each [N, C] row of values, those at the positions. The position after the last gives 0."""
    require(rows.shape[2] <= 1 << 24, f"it handles maps of up to {1 << 24} cells, not {rows.shape[2]}")
    return ops.take(ops.pad(rows, (0,), (1,)), ops.constant(positions), 2)


def patches(ops: Ops[T], x: T, window: Window) -> T:
    """[N, C, taps, windows], for any number of spatial axes."""
    return gather_or_zero(ops, ops.reshape(x, (KEEP, KEEP, -1)), tap_positions(window, x.shape[2:]))
