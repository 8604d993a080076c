"""Putting axes in another order, which Caffe 1.0 has no layer for."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from ...core.shapes import Shape
from .drafts import Wire, layer
from .products import before_reshapes, filtered, mixed, one_hot, reshaped
from .vocabulary import Forks


class Transposed(NamedTuple):
    """The origin of a wire that is another one with its axes in this order."""

    source: Wire
    order: tuple[int, ...]


def transposed(x: Wire, order: Sequence[int], forks: Forks) -> Wire:
    if isinstance(x.origin, Transposed):
        x, order = x.origin.source, [x.origin.order[axis] for axis in order]
    shape, wanted = [x.shape[axis] for axis in order], [axis for axis in order if x.shape[axis] > 1]
    if wanted == (current := sorted(wanted)):
        return reshaped(x, shape)
    if "Permute" in forks:
        y = layer("Permute", x, permute_param={"order": order})
    else:
        y = x
        for place, axis in enumerate(wanted):
            if (start := current.index(axis)) > place:
                stop = start + 1
                while stop < len(current) and current[stop] == wanted[place + stop - start]:
                    stop += 1
                blocks = current[:place], current[place:start], current[start:stop], current[stop:]
                y = swapped(y, *(prod(x.shape[i] for i in block) for block in blocks))
                current = blocks[0] + blocks[2] + blocks[1] + blocks[3]
        y = reshaped(y, shape)
    y.origin = Transposed(x, tuple(order))
    return y


def swapped(x: Wire, before: int, first: int, second: int, after: int) -> Wire:
    """x, seen as four axes of these sizes, with the middle two exchanged.

    A convolution can move a map's rows to channels, and a deconvolution can move channels to rows. Either has
    an identity matrix as its weights, so this uses the one whose matrix is smaller.
    """
    side = min(first, second)
    identity = one_hot(np.arange(side), side).reshape(side, 1, side, 1)
    if second <= first:
        return filtered(reshaped(x, (before, 1, first * second, after)), identity, stride=(side, 1))
    maps = reshaped(x, (before, first, second, after))
    return filtered(maps, identity, kind="Deconvolution", stride=(side, 1))


def shuffled(x: Wire, groups: int, forks: Forks) -> Wire:
    """x with its channels in ShuffleNet's order."""
    if "ShuffleChannel" in forks:
        return layer("ShuffleChannel", x, shuffle_channel_param={"group": groups})
    return mixed(x, 1, one_hot(np.arange(x.shape[1]).reshape(groups, -1).T.ravel(), x.shape[1]))


def reshaped_or_shuffled(x: Wire, shape: Shape, forks: Forks) -> Wire:
    """A reshape, or a channel shuffle if x comes from the reshape and transposition that begin one."""
    if isinstance(x.origin, Transposed) and x.origin.order == (0, 2, 1, *range(3, len(x.shape))):
        grouped, maps = x.origin.source.shape, before_reshapes(x.origin.source)
        if len(shape) == 4 and maps.shape == shape and (grouped[0], grouped[1] * grouped[2]) == shape[:2]:
            return shuffled(maps, grouped[1], forks)
    return reshaped(x, shape)
