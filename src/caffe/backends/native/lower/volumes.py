"""Operations over three spatial axes, on the kernels for two.

A *volume* has the axes batch, channels, depth, height and width. It is stored as *frames*: a map with one
image for each item and depth. A convolution first *stacks* the frames that a window covers, as the channels
of one image, and is then a plain 2-D convolution, with Winograd's method and its fused activation.
"""

import numpy as np

from ....core.shapes import Shape, with_size
from ....core.sizes import span
from ....ir.graph import Value, new_input
from ....ir.passes import arguments
from ....ir.windows import Window
from ..kernels.functions import FUNCTIONS
from .indexing import IndexTranslation
from .layouts import Layouts, split_up
from .nodes import MapShape, PoolKind, ShortCuts
from .products import Convolver, reaching, weight_gradient
from .views import Axis, View
from .windows import VOLUME_AXES, one_column_wide, within_frame

DEPTH_FIRST = 0, 2, 1, 3, 4  # swaps the channels and the depth, and so also undoes itself


def frames_shape(volume: Shape) -> MapShape:
    batch, channels, depth, height, width = volume
    return MapShape(batch * depth, channels, height, width)


def as_volume(layouts: Layouts, frames: View, volume: Shape) -> View:
    return layouts.aligned(frames, tuple(volume[axis] for axis in DEPTH_FIRST)).transposed(DEPTH_FIRST)


def stacked(layouts: Layouts, volume: View, depth: int, stride: int, starts: list[int]) -> View:
    """A new map with `depth` images for each item.

    Image i has the channels of the frame at start + i stride, for each of the starts in turn. Frames beyond
    the volume are zeros.
    """
    batch, channels, old_depth, height, width = volume.shape
    result = layouts.new(MapShape(batch * depth, len(starts) * channels, height, width))
    parts = split_up(result, (batch, depth, len(starts) * channels, height, width)).transposed(DEPTH_FIRST)
    zero, pairs = layouts.constant(np.zeros(1, np.float32), MapShape(1, 1)), []
    for number, start in enumerate(starts):
        part = parts.sliced(1, span(number * channels, (number + 1) * channels))
        sources = range(start, start + depth * stride, stride)
        first, stop = (sum(source < end for source in sources) for end in (0, old_depth))
        pairs.append((volume.sliced(2, sources[first:stop]), part.sliced(2, range(first, stop))))
        for outside in range(first), range(stop, depth):
            margin = part.sliced(2, outside)
            pairs.append((View(zero.name, tuple(map(Axis, margin.shape))), margin))
    layouts.fill(result.name, [pair for pair in pairs if pair[1].shape[2]])
    return result


def over_stack(convolver: Convolver, taps: list[int]) -> Convolver:
    """The 2-D convolution of frames that were stacked for these taps along the depth, in rising order."""
    window, filters = within_frame(convolver.window), convolver.filters
    by_depth = filters.terms.reshape(-1, *window.kernel, filters.group_inputs)
    terms = by_depth[taps].transpose(1, 2, 0, 3).reshape(*window.kernel, -1)
    first = terms[0, 0, 0]  # a deconvolution by cells needs it to be 0
    return convolver.sliding(window, outputs=filters.outputs + first, terms=terms - first)


def depth_starts(window: Window) -> list[int]:
    """Where each tap of the first window lies along the depth."""
    return [tap * window.dilation[0] - window.pad[0] for tap in range(window.kernel[0])]


def convolve_volume(convolver: Convolver, x: View, y: Shape) -> View:
    layouts, window = convolver.layouts, convolver.window
    stack = stacked(layouts, x, y[2], window.stride[0], depth_starts(window))
    plain = over_stack(convolver, list(range(window.kernel[0])))
    return as_volume(layouts, plain.convolve(stack, MapShape(*stack.shape), frames_shape(y)), y)


def deconvolve_volume(convolver: Convolver, x: View, y: Shape) -> View:
    """Only some taps reach the frames at each remainder of the stride, so those are computed together."""
    layouts, stride, pairs = convolver.layouts, convolver.window.stride[0], []
    result = as_volume(layouts, layouts.new(frames_shape(y)), y)
    for remainder in range(min(stride, y[2])):
        own = result.sliced(2, range(remainder, y[2], stride))
        taps, pad = reaching(convolver.window, 0, remainder)
        starts = [i - pad for i in reversed(range(len(taps)))]
        stack, plain = stacked(layouts, x, own.shape[2], 1, starts), over_stack(convolver, sorted(taps))
        frames = plain.deconvolve(stack, MapShape(*stack.shape), frames_shape(own.shape))
        pairs.append((as_volume(layouts, frames, own.shape), own))
    if len(pairs) == 1:
        return pairs[0][0]
    layouts.fill(result.name, pairs)
    return result


def volume_weight_gradient(
    layouts: Layouts, x: View, dy: View, window: Window, short_cuts: ShortCuts
) -> View:
    stack = stacked(layouts, x, dy.shape[2], window.stride[0], depth_starts(window))
    frames = layouts.stored(dy.transposed(DEPTH_FIRST), frames_shape(dy.shape))
    gradient = weight_gradient(layouts, stack.name, frames, within_frame(window), 1, short_cuts)
    return as_volume(layouts, gradient, (dy.shape[1], x.shape[1], *window.kernel))


def works_frame_by_frame(y: Value) -> bool:
    """Whether it would give the same for each frame of its operands on its own."""
    match y.op, y.args:
        case ("concat" | "softmax", (_, 1)):
            return True
        case ("affine", (_, *others, 1)) | ("prelu", (_, *others)):
            return all(x is None or len(x.shape) <= 1 for x in others)
    return y.op in FUNCTIONS and all(x.shape in (y.shape, (), (1,)) for x in y.operands)


class VolumeTranslation(IndexTranslation):
    def translate(self, value: Value) -> None:
        """What follows a 3-D convolution keeps to its frames, so that the two can be fused."""
        volumes = [x for x in value.operands if len(x.shape) == VOLUME_AXES]
        if not (any(map(self.lies_in_frames, volumes)) and works_frame_by_frame(value)):
            return super().translate(value)
        args = arguments(value, {x: self.frames(x) for x in volumes})
        super().translate(frames := Value(value.op, args, frames_shape(value.shape)))
        self.views[value] = as_volume(self.layouts, self.views[frames], value.shape)

    def lies_in_frames(self, x: Value) -> bool:
        return x in self.views and self.layouts.graph.shapes[self.views[x].name] == frames_shape(x.shape)

    def stand_in(self, view: View, shape: Shape) -> Value:
        """A value for the view, which the methods for maps can take."""
        self.views[x := new_input(None, tuple(shape))] = view
        return x

    def frames(self, x: Value) -> Value:
        return self.stand_in(self.aligned(x).transposed(DEPTH_FIRST), frames_shape(x.shape))

    def pool(
        self, kind: PoolKind, shape: Shape, x: Value, window: Window | None, count_pad: bool = True
    ) -> View:
        """A volume is pooled within each frame, and then along the depth."""
        if len(shape) != VOLUME_AXES:
            return super().pool(kind, shape, x, window, count_pad)
        window = window or Window.covering(x.shape[2:])
        flatter = with_size(shape, 2, x.shape[2])
        frames = super().pool(kind, frames_shape(flatter), self.frames(x), within_frame(window), count_pad)
        view = as_volume(self.layouts, frames, flatter)
        if (window.kernel[0], window.stride[0], window.pad[0]) == (1, 1, 0):
            return view
        return super().pool(kind, shape, self.stand_in(view, flatter), one_column_wide(window), count_pad)

    def max_pool(self, shape: Shape, x: Value, window: Window | None) -> View:
        if len(shape) == VOLUME_AXES:
            return self.pool("max", shape, x, window)
        return super().max_pool(shape, x, window)
