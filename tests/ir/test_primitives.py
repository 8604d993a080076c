"""The table of primitives: each runs on every backend, and each gradient rule agrees with autograd."""

from math import prod
from random import Random

import numpy as np
import pytest
import torch
from replay import assert_close

from caffe.backends.onnx.session import STRICT
from caffe.backends.torch.autograd import AutogradLowering
from caffe.backends.torch.interpreter import Interpreter
from caffe.backends.torch.training import TorchTrainingLowering
from caffe.core.device import HOST, moved
from caffe.ir.gradient import gradient
from caffe.ir.graph import INDEX, Graph, new_input
from caffe.ir.ops import KEEP, IndexRange, Ops, Zoom
from caffe.ir.passes import inlined, with_own_outputs
from caffe.ir.table import PRIMITIVES
from caffe.ir.tracer import Tracer
from caffe.ir.windows import Window
from caffe.runtime.placement import Placement


class Draw:
    """Random operands and settings. `arrays` has the values of the inputs that it has made."""

    def __init__(self, seed):
        self.ops, self.arrays = Tracer(keeps_markers=True), {}
        self.random, self.numbers = Random(seed), np.random.RandomState(seed)

    def pick(self, *choices):
        return self.random.choice(choices)

    def size(self, least=1, most=5):
        return self.random.randint(least, most)

    def shape(self, rank=None, least=1, most=5):
        return tuple(self.size(least, most) for _ in range(rank or self.size(1, 4)))

    def axis(self, x):
        return self.random.randrange(len(x.shape))

    def axes(self, x):
        return sorted(self.random.sample(range(len(x.shape)), self.size(1, len(x.shape))))

    def x(self, shape=None, positive=False):
        shape = self.shape() if shape is None else shape
        values = self.numbers.uniform(0.5, 2, shape) if positive else self.numbers.standard_normal(shape)
        self.arrays[x := new_input(len(self.arrays), shape)] = np.asarray(values, np.float32)
        return x

    def maybe(self, shape):
        return self.x(shape) if self.pick(True, False) else None

    def indices(self, shape, limit):
        return self.ops.indices(self.ops.constant(self.numbers.randint(limit, size=shape)), IndexRange(limit))

    def pair(self, positive=False):
        """Operands that broadcast. The second may be a number, or the first again."""
        shape = self.shape()
        a, b = (tuple(self.pick(n, n, 1) for n in shape[self.pick(0, 0, 1) :]) for _ in range(2))
        a = self.x(a, positive)
        return a, self.pick(self.x(b, positive), self.x(b, positive), a, 0.7)

    def maps(self, axes=2, channels=None):
        return self.x((self.size(1, 3), channels or self.size(), *self.shape(axes, 5, 8)))

    def pooling(self):
        """Maps and a window, which may have a pad of over half its kernel, or overhang."""
        kernel = self.shape(axes := self.pick(2, 2, 3), 1, 4)
        pad, rounding = tuple(self.size(0, n - 1) for n in kernel), self.pick("down", "up", "up_per_axis")
        window = Window(kernel, self.shape(axes, 1, 3), pad, (1,) * axes, rounding)
        return self.maps(axes), self.pick(window, window, window, None)


def convolution(d, name):
    axes, groups, (inputs, outputs) = d.pick(1, 2, 2, 3), d.pick(1, 1, 2, 3), d.shape(2, 1, 3)
    window = Window(d.shape(axes, 1, 3), d.shape(axes, 1, 3), d.shape(axes, 0, 2), d.shape(axes, 1, 2))
    filters = (groups * outputs, inputs) if name == "conv" else (groups * inputs, outputs)
    return (
        d.maps(axes, groups * inputs),
        d.x(filters + window.kernel),
        d.maybe((groups * outputs,)),
        window,
        groups,
    )


def linear(d):
    (items, inputs, outputs), transposed = d.shape(3), d.pick(True, False)
    weights = d.x((inputs, outputs) if transposed else (outputs, inputs))
    return d.x((items, inputs)), weights, d.maybe((outputs,)), transposed


def matmul(d):
    *batch, rows, inner, columns = d.shape(d.size(3, 5))
    return d.x((*batch, rows, inner)), d.x((*batch, inner, columns))


def affine(d):
    axis = d.axis(x := d.x())
    shape = x.shape[axis : d.size(axis, len(x.shape))]
    return x, d.maybe(shape), d.maybe(shape), axis


def on_an_axis(d):
    return (x := d.x()), d.axis(x)


def resized_on(d, x, axis, size):
    return (*x.shape[:axis], size, *x.shape[axis + 1 :])


def concat(d):
    """Its parts are slices that may overlap, so that their gradients must be joined and added."""
    x, axis = on_an_axis(d)
    starts = [d.size(0, x.shape[axis] - 1) for _ in range(d.size())]
    parts = [d.ops.slice(x, axis, start, d.size(start + 1, x.shape[axis])) for start in starts]
    return [*parts, d.x(resized_on(d, x, axis, d.size()))], axis


def crop(d):
    x, axis = on_an_axis(d)
    like = d.x(tuple(d.size(1, n) for n in x.shape))
    return x, like, axis, [d.size(0, a - b) for a, b in zip(x.shape[axis:], like.shape[axis:], strict=True)]


def pad(d):
    x, axis = on_an_axis(d)
    return x, *(d.shape(len(x.shape) - axis, 0, 2) for _ in range(2))


def take(d):
    x, axis = on_an_axis(d)
    return x, d.indices(d.shape(d.size(1, 2)), x.shape[axis]), axis


def take_along(d):
    x, axis = on_an_axis(d)
    return x, d.indices(resized_on(d, x, axis, d.pick(1, 3)), x.shape[axis]), axis


def roi_max_pool(d):
    x, scale = d.maps(), d.pick(1, 0.5)
    corners = np.sort(d.numbers.randint(0, 5, (d.size(), 2, 2)), 1).reshape(-1, 4) / scale
    regions = np.c_[d.numbers.randint(x.shape[0], size=len(corners)), corners]
    return x, d.ops.constant(regions), d.shape(2, 1, 2), scale


def standardize(d):
    x = d.x((d.size(3), *d.shape()))
    return x, d.ops.moments(x), d.pick(1e-3, 0.1)


ONE_OPERAND = "abs detach exp floor identity remembered sigmoid softplus tanh"

# For each primitive, how to draw its arguments.
ARGUMENTS = {
    **dict.fromkeys(ONE_OPERAND.split(), lambda d: [d.x()]),
    **dict.fromkeys(["log", "sqrt"], lambda d: [d.x(positive=True)]),
    **dict.fromkeys(["add", "sub", "mul", "maximum", "greater", "equal"], Draw.pair),
    **dict.fromkeys(["flip", "softmax", "log_softmax", "positions", "length"], on_an_axis),
    **dict.fromkeys(["sum", "mean"], lambda d: [x := d.x(), d.axes(x)]),
    "div": lambda d: d.pair(positive=True),
    "where": lambda d: [d.ops.greater((pair := d.pair())[0], 0.0), *pair[:: d.pick(1, -1)]],
    "pow": lambda d: [d.x(positive=True), d.pick(0, 1, 2, 3, 0.5, -1, -0.75)],
    "relu": lambda d: [d.x(), d.pick(0, 0.1, 2)],
    "elu": lambda d: [d.x(), d.pick(0, 0.5, 2)],
    "prelu": lambda d: [x := d.x(d.shape(d.size(2, 4))), d.x((d.pick(1, x.shape[1]),))],
    "clip": lambda d: [d.x(), d.pick(-1, 0), d.pick(0.5, 2)],
    "affine": affine,
    "with_gradient_of": lambda d: [x := d.x(), d.ops.mul(x, d.x(x.shape))],
    "clip_gradient": lambda d: [d.x(), d.pick(0.1, 1)],
    "reshape": lambda d: [d.x(d.shape(3)), d.pick((-1,), (KEEP, -1), (1, 1, 1, -1))],
    "broadcast": lambda d: [d.x((1, (shape := d.shape(4))[2], 1)), shape],
    "transpose": lambda d: [x := d.x(), d.numbers.permutation(len(x.shape)).tolist()],
    "concat": concat,
    "slice": lambda d: [x := d.x(d.shape(None, 3)), d.axis(x), d.size(0, 1), d.pick(None, -1, 2)],
    "crop": crop,
    "tile": lambda d: [*on_an_axis(d), d.size(1, 3)],
    "pad": pad,
    "indices": lambda d: [d.x(positive=True), IndexRange(2)],
    "take": take,
    "take_along": take_along,
    "put_along": lambda d: [x := d.x(), d.indices(x.shape, length := d.size()), length],
    "top_k": lambda d: [x := d.x(), d.size(1, x.shape[axis := d.axis(x)]), axis],
    "matmul": matmul,
    "linear": linear,
    "conv": lambda d: convolution(d, "conv"),
    "deconv": lambda d: convolution(d, "deconv"),
    "max_pool": Draw.pooling,
    "max_pool_indices": lambda d: [d.maps(), Window((2, 3), (2, 1), (0, 1), (1, 1))],
    "mean_pool": lambda d: [*d.pooling(), d.pick(True, False)],
    "roi_max_pool": roi_max_pool,
    "resize": lambda d: [d.maps(), d.pick(d.shape(2, 1, 12), Zoom(*d.shape(2, 1, 3)), d.maps())],
    "repeat": lambda d: [d.maps(), d.size(1, 3)],
    "lrn": lambda d: [d.maps(), d.pick(1, 3, 7), d.pick(0.1, 2), d.pick(0.5, 0.75), d.pick(1, 2)],
    "standardize": standardize,
    # These have no rule, so their gradients come from their definitions.
    "neighbour_mean": lambda d: [d.maps(), d.pick(1, 3, 7)],
    "outer_sum": lambda d: [a := d.x(d.shape(2)), d.pick(a, d.ops.exp(a), d.x(a.shape))],
}


def computed(engine, values, arrays):
    backend, graph = Placement(engine, in_solver=True).backend(), with_own_outputs(values)
    session = backend.session(graph, {})
    results = session({x: backend.device.upload(arrays[x]) for x in session.inputs})
    return [moved(y, backend.device, HOST) for y in results]


def under_autograd(y, dy, arrays):
    """The result, and each input's gradient, in float64."""
    tensors = {x: torch.tensor(array, dtype=torch.float64, requires_grad=True) for x, array in arrays.items()}
    (result,) = Interpreter(Graph([y]), AutogradLowering(torch.device("cpu"), torch.float64))(tensors)
    if result.requires_grad:
        result.backward(torch.tensor(dy))
    found = [result, *(torch.zeros(x.shape) if x.grad is None else x.grad for x in tensors.values())]
    return [x.detach().float().numpy() for x in found]


@pytest.mark.parametrize("name", ARGUMENTS)
def test_a_primitive_and_its_gradient_agree_with_autograd(name, engine):
    for seed in range(12):
        draw = Draw(seed)
        ops, arguments = draw.ops, ARGUMENTS[name](draw)
        y, arrays = ops.converted(ops.apply(PRIMITIVES[name], tuple(arguments)), "float32"), dict(draw.arrays)
        dy = draw.x(y.shape)
        found = zip(gradient(ops, [(y, dy)], list(arrays)), arrays, strict=True)
        values = inlined(Tracer(), Graph([y, *(dx or ops.zeros(x.shape) for dx, x in found)]), {})

        wanted = under_autograd(y, draw.arrays[dy], arrays)
        for ours, theirs in zip(computed(engine, values, draw.arrays), wanted, strict=True):
            assert_close(ours, theirs, 1e-4, what=f"seed {seed}: {arguments}")


def test_every_primitive_that_a_layer_can_use_or_that_has_a_gradient_is_checked():
    needed = {name for name, entry in PRIMITIVES.items() if entry.gradient or hasattr(Ops, name)}

    assert needed - ARGUMENTS.keys() == set(), "add these to ARGUMENTS"


@pytest.mark.parametrize("lowering", [STRICT.lowering, TorchTrainingLowering], ids=["onnx", "torch"])
def test_every_primitive_has_a_lowering_or_a_definition(lowering):
    """The native backend leaves whatever it has no kernel for to ONNX Runtime."""
    bare = [name for name, entry in PRIMITIVES.items() if not (entry.definition or entry.is_marker)]

    assert [name for name in bare if not hasattr(lowering, name)] == []


def test_every_operation_that_ops_declares_is_traced():
    def nothing(self): ...

    def documented(self):
        """Nothing either."""

    empty = {function.__code__.co_code for function in (nothing, documented)}
    methods = {name: getattr(Tracer, name) for name in vars(Ops) if not name.startswith("_")}

    assert [name for name, method in methods.items() if method.__code__.co_code in empty] == []


def squares(counter, key):
    """Widynski's generator, on Python's integers."""
    x = y = counter * key % 2**64
    z = y + key
    for addend in y, z, y:
        high, low = divmod((x * x + addend) % 2**64, 2**32)
        x = low * 2**32 + high
    return (x * x + z) % 2**64


@pytest.mark.parametrize("key", [0x548C9DECBCE65297, -0x37A1C0F5D2E49B6B])
@pytest.mark.parametrize(("shape", "draw"), [((), 1), ((3, 5, 7, 11), 2)])
def test_every_backend_draws_the_same_numbers(engine, key, shape, draw):
    source = new_input("key", (1,), INDEX)

    (found,) = computed(engine, [Tracer().uniform(source, shape, draw)], {source: np.int64([key])})

    assert found.shape == shape
    assert found.ravel().tolist() == [
        (squares(draw * 2**40 + i, key) >> 40) / 2**24 for i in range(prod(shape))
    ]


@pytest.mark.filterwarnings("error")
def test_a_constant_that_no_integer_can_hold_is_an_index_out_of_range():
    ops = Tracer()

    indices = ops.converted(ops.constant([2, np.nan, np.inf, -1e30, -1]), INDEX)

    assert indices.args[0].tolist() == [2, *[-(2**63)] * 3, -1]
