"""Traced graphs of awkward sizes, with every value worked out in plain NumPy."""

from math import prod

import numpy as np

from caffe.backends.native.lower.support import MIN_CHANNEL_PAIRS, MIN_CHANNELS
from caffe.ir.graph import Graph, Value
from caffe.ir.ops import IndexRange
from caffe.ir.tracer import Tracer
from caffe.ir.windows import Window

from .plain import OPERATIONS

CHANNELS = 1, 2, 3, 5, 8, 16, 17, 24, 32, 47, 64, 70, 130
MAX_FLOATS = 300_000  # in a value that is read again
ONES, ZEROS = (1, 1), (0, 0)


class Recording:
    """Traces operations, and computes them too."""

    def __init__(self):
        self.tracer, self.values, self.weights, self.inputs = Tracer(), {}, {}, {}

    def source(self, kind, array):
        value = Value(kind, (len(self.values),), array.shape)
        (self.weights if kind == "param" else self.inputs)[value] = array = np.asarray(array, np.float32)
        self.values[value] = array.astype(np.float64)
        return value

    def apply(self, op, *args):
        def plain(x):
            return [*map(plain, x)] if isinstance(x, list) else self.values[x] if isinstance(x, Value) else x

        value = getattr(self.tracer, op)(*args)
        with np.errstate(all="ignore"):
            self.values[value] = np.asarray(OPERATIONS[op](*map(plain, args)))
        assert self.values[value].shape == value.shape
        return value


class RandomGraph(Recording):
    """A dozen steps, each from a recent value. Every step is a method that takes one and gives another."""

    def __init__(self, seed, salt):
        """The first seeds each start with another of the steps for maps."""
        super().__init__()
        self.random = np.random.default_rng([seed, *salt])
        shape = self.pick(1, 1, 2, 3), self.pick(*CHANNELS), *self.random.integers(1, 40, 2).tolist()
        on_maps = self.steps_for_maps()
        x = self.source("input", self.noise(*shape))
        self.made, self.endings = [x], []
        self.made.append(on_maps[seed % len(on_maps)](x) or self.activate(x))
        on_maps += [self.conv, self.conv, self.winograd, self.separable, self.residual, self.pool]
        on_any = [self.activate, self.activate, self.function, self.combine, self.combine, self.along_axes]
        on_any += [self.rearrange, self.rearrange, self.cut, self.concat, self.reshape, self.linear]
        while len(self.made) < 13:
            x = self.pick(*self.made[-2:])
            steps = on_any + (on_maps if len(x.shape) == 4 else [self.as_map] * 6)
            y = self.pick(*steps)(x)
            if y is not None and y is not x and prod(y.shape) <= MAX_FLOATS:
                self.made.append(y)
        read = {x for node in Graph(self.made).nodes for x in node.operands}
        last = (y for y in self.made if y.operands and (y not in read or self.random.random() < 0.2))
        self.graph = Graph(dict.fromkeys([*last, *self.endings]))

    def steps_for_maps(self):
        steps = [self.conv, self.winograd, self.separable, self.residual, self.join, self.deconv, self.pool]
        return [*steps, self.resize, self.repeat, self.lrn, self.shuffle, self.heads, self.stem, self.stage]

    def pick(self, *options):
        return options[self.random.integers(len(options))]

    def pair(self, *options):
        return self.pick(*options), self.pick(*options)

    def axis(self, x):
        return self.pick(*range(len(x.shape)))

    def divisor(self, number):
        return self.pick(*(n for n in range(1, 9) if number % n == 0))

    def noise(self, *shape):
        return np.asarray(self.random.standard_normal(shape, np.float32))

    def param(self, *shape, fan_in=1):
        return self.source("param", self.noise(*shape) / fan_in**0.5)

    def operand(self, *shape):
        """An earlier value, a parameter or a further input."""
        earlier = [x for x in self.made if x.shape == shape]
        return self.pick(*earlier, self.param(*shape), self.source("input", self.noise(*shape)))

    def convolve(self, x, outputs, kernel=ONES, stride=ONES, pad=ZEROS, dilation=ONES, groups=1):
        window, inputs = Window(kernel, stride, pad, dilation), x.shape[1] // groups
        if any(n + 2 * p < e for n, p, e in zip(x.shape[2:], pad, window.extent, strict=True)):
            return None
        weights = self.param(outputs, inputs, *kernel, fan_in=inputs * prod(kernel))
        return self.apply("conv", x, weights, self.pick(None, self.param(outputs)), window, groups)

    def groups_and_outputs(self, x):
        groups = self.pick(1, 1, x.shape[1], self.divisor(x.shape[1]))
        return groups, groups * self.pick(*CHANNELS if groups == 1 else (1, 1, 2) if groups > 8 else (3, 16))

    # Steps for maps

    def conv(self, x):
        groups, outputs = self.groups_and_outputs(x)
        window = self.pair(1, 1, 2, 3, 5, 9), self.pair(1, 1, 1, 2), self.pair(0, 1, 2), self.pair(1, 1, 2)
        return self.convolve(x, outputs, *self.pick(*[window] * 4, ()), groups=groups)

    def winograd(self, x):
        kernel, groups = self.pick((3, 3), (3, 3), self.pair(1, 2, 3, 4, 5, 7)), self.pick(1, 1, 2)
        y = self.convolve(x, groups * self.pick(12, 17, 64))
        settings = kernel, ONES, self.pair(0, 1, 1, 3), self.pick(ONES, ONES, self.pair(1, 2, 3))
        return self.convolve(y, groups * self.pick(16, 21, 64, 70), *settings, groups=groups)

    def stem(self, x):
        """As a net begins."""
        kernel, stride = self.pick(((7, 7), (2, 2)), ((11, 11), (4, 4)), ((5, 8), (2, 3)))
        y = self.apply("resize", self.convolve(x, self.pick(3, 4)), self.pair(30, 41, 48))
        return self.convolve(y, self.pick(64, 70), kernel, stride, self.pair(0, 3, 6))

    def stage(self, x):
        """As a ResNet halves its maps."""
        y, stride = self.residual(x), self.pair(1, 2, 2, 3)
        return self.apply("add", *(self.convolve(y, 24, stride=stride) for _ in range(2)))

    def separable(self, x):
        channels, side = x.shape[1], self.pick(3, 3, 5, 9)
        if self.pick(False, True):
            x = self.activate(self.convolve(x, channels := self.pick(*CHANNELS)))
        y = self.convolve(x, channels, (side, side), self.pair(1, 2), (side // 2,) * 2, groups=channels)
        return self.convolve(self.pick(y, self.activate(y)), self.pick(channels, *CHANNELS))

    def residual(self, x):
        channels, window = x.shape[1], self.pick((), ((3, 3), ONES, ONES))
        y = self.convolve(x, channels, *window, groups=self.pick(1, 1, channels))
        return self.activate(self.apply("add", y, self.pick(x, x, y, self.operand(*x.shape))))

    def join(self, x):
        parts = [self.convolve(x, self.pick(5, 16, 32)) for _ in range(2)]
        more = self.pick(x, parts[0], self.operand(x.shape[0], 16, *x.shape[2:]))
        return self.apply("concat", [parts[0], more, parts[1]], 1)

    def deconv(self, x):
        (groups, outputs), stride = self.groups_and_outputs(x), self.pair(1, 2, 2, 3)
        kernel = self.pick(tuple(2 * step for step in stride), self.pair(1, 2, 3, 4, 5))
        pad = tuple(self.pick(0, (side - 1) // 2) for side in kernel)
        window = Window(kernel, stride, pad, self.pick(ONES, ONES, self.pair(1, 2, 3)))
        weights = self.param(x.shape[1], outputs // groups, *kernel, fan_in=x.shape[1] // groups * 4)
        return self.apply("deconv", x, weights, self.pick(None, self.param(outputs)), window, groups)

    def pool(self, x):
        window = Window(self.pair(2, 3, 4), self.pair(1, 2), self.pair(0, 1), ONES, self.pick("up", "down"))
        window = self.pick(window, window, window, None) if min(x.shape[2:]) >= 4 else None
        return self.apply(
            *self.pick(("max_pool", x, window), ("mean_pool", x, window, self.pick(True, False)))
        )

    def resize(self, x):
        return self.apply("resize", x, self.pair(1, 5, 16, 33))

    def repeat(self, x):
        return self.apply("repeat", x, self.pick(2, 3))

    def lrn(self, x):
        if x.shape[1] <= max(CHANNELS):
            return self.apply("lrn", x, self.pick(3, 5, 11), 0.3, self.pick(0.75, 0.6), self.pick(1.0, 2.0))

    def shuffle(self, x):
        indices = self.tracer.constant(np.arange(x.shape[1]).reshape(self.divisor(x.shape[1]), -1).T.ravel())
        self.values[indices] = self.weights[indices] = indices.args[0]
        return self.apply("take", x, indices, 1)

    def heads(self, x):
        """As a detector gathers its scores."""
        classes = self.pick(2, 21)
        maps = (self.apply("transpose", self.convolve(x, n * classes), (0, 2, 3, 1)) for n in (1, 3))
        scores = self.apply("concat", [self.apply("reshape", y, (x.shape[0], -1)) for y in maps], 1)
        return self.apply("softmax", self.apply("reshape", scores, (x.shape[0], -1, classes)), 2)

    # Steps for any value

    def activate(self, x):
        steps = [("relu", x, 0.0), ("relu", x, 0.1), ("clip", x, -0.5, 1.5), ("mul", x, 0.7), ("add", x, 0.3)]
        if len(x.shape) > 1:
            scale, bias = self.param(x.shape[1]), self.pick(None, self.param(x.shape[1]))
            steps += [
                ("prelu", x, scale),
                ("prelu", x, self.operand(1)),
                *[("affine", x, scale, bias, 1)] * 2,
            ]
        return self.apply(*self.pick(*steps))

    def function(self, x):
        positive, bounded = self.apply("add", self.apply("abs", x), 0.5), self.apply("tanh", x)
        steps = [("tanh", x), ("sigmoid", x), ("softplus", x), ("elu", x, 0.5), ("exp", bounded)]
        steps += [("log", positive), ("sqrt", positive), ("pow", positive, self.pick(-1.0, -0.5, 0.3))]
        return self.apply(*self.pick(*steps, ("div", x, positive)))

    def combine(self, x):
        shape = self.pick(x.shape, tuple(self.pick(1, size) for size in x.shape[self.pick(0, 0, 1) :]))
        other, axis = self.operand(*shape), self.axis(x)
        lined_up = self.operand(*x.shape[axis : axis + self.pick(0, 1, 2)])
        steps = [(op, *self.pick((x, other), (other, x))) for op in ("add", "sub", "mul", "maximum")]
        steps += [("affine", x, lined_up, self.pick(None, lined_up), axis)]
        sign = self.apply("greater", self.source("input", self.noise(*shape)), 0.0)
        return self.apply(*self.pick(*steps, ("where", sign, x, self.pick(other, 0.5))))

    def along_axes(self, x):
        axes = tuple(sorted({self.axis(x) for _ in range(self.pick(1, 1, 2, 3))}))
        op = self.pick("softmax", "softmax", "mean", "sum")
        y = self.apply(op, x, axes[0] if op == "softmax" else axes)
        if op == "sum":
            y = self.apply("mul", y, prod(y.shape) / prod(x.shape))
        return self.pick(y, self.apply("sub", x, y))

    def rearrange(self, x):
        order = self.random.permutation(len(x.shape)).tolist()
        steps = [("transpose", x, order)] * 2 + [("flip", x, self.axis(x)), ("tile", x, self.axis(x), 2)]
        steps += [("pad", x, *(self.pair(0, 1, 3)[: len(x.shape)] for _ in range(2)))]
        return self.apply(*self.pick(*steps))

    def cut(self, x):
        axis, starts = self.axis(x), [self.pick(0, size // 4) for size in x.shape]
        like = self.param(*(size - start - size // 4 for size, start in zip(x.shape, starts, strict=True)))
        stop = starts[axis] + like.shape[axis]
        return self.apply(
            *self.pick(("slice", x, axis, starts[axis], stop), ("crop", x, like, axis, starts[axis:]))
        )

    def concat(self, x):
        axis = self.axis(x)
        other = self.operand(*x.shape[:axis], self.pick(1, 3, x.shape[axis]), *x.shape[axis + 1 :])
        return self.apply("concat", self.pick([x, other], [other, x, x]), axis)

    def reshape(self, x, rank=None):
        sizes = [prod(x.shape)]
        for _ in range((rank or self.pick(1, 2, 3, 5)) - 1):
            factor = self.pick(*(n for n in range(1, 71) if sizes[-1] % n == 0))
            sizes[-1:] = factor, sizes[-1] // factor
        return self.apply("reshape", x, sizes)

    def as_map(self, x):
        y = self.reshape(x, 4)
        return y if max(y.shape) < 500 else None

    def linear(self, x):
        rows = self.apply("reshape", x, self.pick((x.shape[0], -1), (x.shape[0], -1), (-1, x.shape[-1])))
        outputs, transposed = self.pick(*CHANNELS[:9]), self.pick(False, True)
        weights = self.param(*(outputs, rows.shape[1])[:: -1 if transposed else 1], fan_in=rows.shape[1])
        return self.apply("linear", rows, weights, self.pick(None, self.param(outputs)), transposed)


class RandomStep(RandomGraph):
    """With the primitives of a backward and an update, and with weights that are mostly inputs."""

    def steps_for_maps(self):
        gradients = [self.backward_of(step) for step in (self.conv, self.winograd, self.depthwise, self.stem)]
        steps = [self.unpool, self.unpool, self.batch_norm, self.neighbours, self.loss, self.dense, self.part]
        return [*gradients, *steps, self.deconv, self.separable, self.backward_of(self.conv)]

    def param(self, *shape, fan_in=1):
        return self.source(self.pick("input", "input", "input", "param"), self.noise(*shape) / fan_in**0.5)

    def depthwise(self, x):
        kernel = self.pick((3, 3), (3, 3), self.pair(1, 5, 9))
        stride, dilation = self.pair(1, 2), self.pair(1, 1, 2)
        return self.convolve(x, x.shape[1], kernel, stride, self.pair(0, 1), dilation, groups=x.shape[1])

    def backward_of(self, step):
        def backward(x):
            if (y := step(x)) is None:
                return None
            x, weights, _, window, groups = y.args
            dy = self.pick(y, self.operand(*y.shape))
            self.update(weights, self.apply("conv_weight_gradient", dy, x, window, groups))
            self.made.append(self.apply("sum", dy, (0, 2, 3)))
            dx = self.apply("conv_input_gradient", dy, weights, x.shape[2:], window, groups)
            return self.pick(dx, self.apply("add", dx, x))

        return backward

    def update(self, weights, gradient):
        decayed = self.apply("add", gradient, self.apply("mul", weights, self.operand()))
        history = self.apply("add", self.apply("mul", self.operand(*weights.shape), 0.9), decayed)
        self.endings += [history, self.apply("sub", weights, history)]

    def unpool(self, x):
        """Of a new input, since a rounding error could change which cell wins."""
        window = Window(
            self.pair(2, 3, 4), self.pair(1, 2, 3), self.pair(0, 1), ONES, self.pick("up", "down")
        )
        size = self.pair(4, 7, 12)
        source = self.source("input", self.noise(*x.shape[:2], *size).round(1))
        dy = self.apply("max_pool", source, window)
        dy = self.apply("maximum", dy, -9.0)  # for the windows beyond the map
        if self.pick(False, True) and not (self.values[dy] == -9).any():
            return self.apply("mean_pool_gradient", dy, size, window, self.pick(False, True))
        return self.apply(
            "max_pool_gradient", dy, self.apply("max_pool_indices", source, window), size, window
        )

    def batch_norm(self, x):
        x = self.apply("add", x, self.source("input", self.noise(*x.shape) + 30))
        scale = self.param(x.shape[1])
        moments = self.apply("moments", x)
        y = self.apply("standardize", x, moments, 0.5)
        self.endings.append(
            self.apply("relu", self.apply("affine", y, scale, self.param(x.shape[1]), 1), 0.0)
        )
        dy = self.apply(
            "relu_gradient", self.operand(*x.shape), self.source("input", self.noise(*x.shape)), 0.0
        )
        self.update(
            scale, self.apply("reshape", self.apply("mean", self.apply("mul", dy, y), (0, 2, 3)), (-1,))
        )
        return self.apply("standardize_gradient", self.apply("affine", dy, scale, None, 1), x, moments, 0.5)

    def neighbours(self, x):
        return self.apply("neighbour_mean", x, self.pick(3, 5)) if x.shape[1] <= max(CHANNELS) else None

    def loss(self, x):
        scores = self.apply("log_softmax", self.apply("reshape", x, (*x.shape[:2], -1)), 1)
        labels = self.source(
            "input", self.random.uniform(-2, x.shape[1] + 2, (x.shape[0], 1, scores.shape[2]))
        )
        picked = self.apply(
            "take_along", scores, self.apply("indices", labels, IndexRange(x.shape[1], ignored=1)), 1
        )
        return self.apply("reshape", self.apply("broadcast", picked, scores.shape), x.shape)

    def dense(self, x):
        y = self.linear(x)
        rows, weights, _, transposed = y.args
        self.update(weights, self.apply("outer_sum", *(y, rows)[:: -1 if transposed else 1]))
        return self.apply("linear", y, weights, None, not transposed)

    def part(self, x):
        """As a concatenation's gradient is taken apart."""
        y, start = self.convolve(x, self.pick(40, 48, 70)), self.pick(0, 5, 16, 32)
        return self.conv(self.apply("slice", y, 1, start, self.pick(None, start + 7)))


class RandomLookups(RandomGraph):
    """With the steps whose data say where to read or write. Those data are inputs, and so are exact."""

    def steps_for_maps(self):
        return [self.regions, self.scatter, self.arg_max, self.gather] * 2

    def with_oddities(self, array, *oddities):
        is_odd = self.random.random(array.shape) < 0.1
        return self.source("input", np.where(is_odd, self.random.choice(oddities, array.shape), array))

    def regions(self, x):
        count, scale = self.pick(1, 3, 20), self.pick(1.0, 0.5, 0.3)
        rows = self.random.integers(-10, 2 * max(x.shape[2:]) + 10, (count, 5)) / scale / 2
        rows[:, 0] = self.random.integers(0, x.shape[0], count)
        regions = self.with_oddities(rows, np.nan, np.inf, -np.inf, 3e38, -1e9, 1e6, -1, x.shape[0])
        return self.apply("roi_max_pool", x, regions, self.pair(1, 2, 7), scale)

    def scatter(self, x):
        """As SegNet unpools."""
        size = self.pair(1, 6, 15)
        mask = self.with_oddities(self.random.uniform(0, prod(size), x.shape), np.nan, np.inf, -1, prod(size))
        values, mask = (self.apply("reshape", y, (*x.shape[:2], -1)) for y in (x, mask))
        y = self.apply("put_along", values, self.apply("indices", mask, IndexRange(prod(size))), prod(size))
        return self.conv(self.apply("reshape", y, (*x.shape[:2], *size)))

    def arg_max(self, x):
        scores = self.with_oddities(self.noise(*x.shape).round(), *self.pick([0], [np.nan, np.inf, -np.inf]))
        best = self.apply("top_k", scores, 1, self.pick(1, 1, self.axis(x)))
        return self.apply("add", x, self.apply("mul", best, 0.125))

    def gather(self, x):
        """As a warp reads its cells."""
        if x.shape[1] < MIN_CHANNELS:
            return None
        rows = self.apply("reshape", self.apply("transpose", x, (0, 2, 3, 1)), (-1, x.shape[1]))
        indices = self.source("input", self.random.integers(0, rows.shape[0], (x.shape[0], *self.pair(1, 9))))
        return self.apply("transpose", self.apply("take", rows, indices, 0), (0, 3, 1, 2))


class RandomVolumes(RandomGraph):
    """A few steps over three spatial axes, or for every fourth seed over one."""

    def __init__(self, seed, salt):
        Recording.__init__(self)
        self.random, self.rank = np.random.default_rng([seed, *salt]), 1 if seed % 4 == 3 else 3
        x = self.source("input", self.noise(self.pick(1, 2), self.pick(*CHANNELS[:8]), *self.each(4, 5, 9)))
        steps = [self.conv, self.deconv, self.pool, self.backward, self.block]
        self.made, self.endings = [x], []
        for step in steps[seed % len(steps)], *(self.pick(*steps) for _ in range(3)):
            y = step(self.made[-1])
            if y is not None and prod(y.shape) <= MAX_FLOATS // 10:
                self.made.append(self.pick(y, self.activate(y)))
        self.graph = Graph([self.activate(self.made[-1]), *self.endings])

    def each(self, *options):
        return tuple(self.pick(*options) for _ in range(self.rank))

    def param(self, *shape, fan_in=1):
        return self.source(self.pick("input", "param", "param"), self.noise(*shape) / fan_in**0.5)

    def outputs_for(self, x, least=1):
        """One of the smallest counts that a 3-D convolution has a kernel for."""
        return self.pick(*[n for n in CHANNELS if n >= least and n * x.shape[1] >= MIN_CHANNEL_PAIRS][:4])

    def conv(self, x):
        window = self.each(1, 2, 3, 3), self.each(1, 1, 2), self.each(0, 1, 3), self.each(1, 1, 2)
        return self.convolve(x, self.outputs_for(x), *window)

    def block(self, x):
        """As V-Net is built."""
        window = self.each(3), self.each(1), self.each(1), self.each(1)
        y = self.activate(self.convolve(x, self.outputs_for(x, least=16), *window))
        z = self.activate(self.apply("add", self.convolve(y, y.shape[1], *window), y))
        return self.apply("softmax", self.apply("concat", [z, x], 1), 1)

    def deconv(self, x):
        stride, outputs = self.each(1, 2, 2), self.outputs_for(x)
        kernel = tuple(step + self.pick(0, 1, 2) for step in stride)
        window = Window(kernel, stride, tuple(self.pick(0, (side - 1) // 2) for side in kernel), self.each(1))
        weights = self.param(x.shape[1], outputs, *kernel, fan_in=x.shape[1] * 4)
        return self.apply("deconv", x, weights, self.pick(None, self.param(outputs)), window, 1)

    def pool(self, x):
        x, kernel = x if x.shape[1] >= MIN_CHANNELS else self.block(x), self.each(1, 2, 3)
        stride = tuple(self.pick(1, min(side, 2)) for side in kernel)
        pad = tuple(self.pick(0, side // 2) for side in kernel)
        window = Window(kernel, stride, pad, self.each(1), self.pick("up", "down"))
        window = self.pick(window, window, window, None) if min(x.shape[2:]) >= 3 else None
        return self.apply(
            *self.pick(("max_pool", x, window), ("mean_pool", x, window, self.pick(True, False)))
        )

    def backward(self, x):
        window = self.each(2, 3), self.each(1, 1, 2), self.each(0, 1), self.each(1)
        y = self.convolve(x, self.outputs_for(x), *window)
        if y is None:
            return None
        _, weights, _, window, _ = y.args
        self.endings.append(self.apply("conv_weight_gradient", y, x, window, 1))
        return self.apply("conv_input_gradient", y, weights, x.shape[2:], window, 1)


class SpottedConvolution(RandomGraph):
    """One step that convolves a map, a few of whose values are `spot`."""

    def __init__(self, seed, spot):
        Recording.__init__(self)
        self.random = np.random.default_rng(seed)
        step = [self.wide, self.wide, self.grouped, self.strided, self.deconv, self.conv][seed % 6]
        channels = 3 if step == self.strided else self.pick(24, 32, 48)
        values = self.noise(2, channels, *self.pair(19, 24, 33))
        for _ in range(self.pick(1, 1, 6)):
            place = [self.random.integers(size) for size in values.shape]
            values[place[0], self.pick(place[1], slice(None)), *place[2:]] = spot
        self.graph = Graph([step(self.source("input", values))])

    def wide(self, x):
        kernel, dilation = self.pick((3, 3), (3, 3), (5, 5), (1, 7), (2, 4)), self.pick(ONES, ONES, (2, 2))
        return self.convolve(x, self.pick(17, 64, 130), kernel, ONES, self.pair(0, 1), dilation)

    def grouped(self, x):
        groups = self.pick(2, 8)
        return self.convolve(x, groups * self.pick(3, 21), self.pick(ONES, (3, 3)), groups=groups)

    def strided(self, x):
        return self.convolve(x, 64, *self.pick(((7, 7), (2, 2)), ((11, 11), (4, 4))), self.pair(0, 3))
