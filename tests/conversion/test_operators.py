"""Each kind of ONNX operator, imported, and compared with ONNX Runtime on an input of its own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from onnx import TensorProto
from onnx_graphs import Graph, run_onnx
from prototxt import rand

import caffe
from caffe.formats import prototxt

MAPS = 2, 4, 7, 6
CASES = {}


def case(name, build, shape=MAPS, opset=17):
    assert name not in CASES
    CASES[name] = build, shape, opset


def simple(op, *operands, shape=MAPS, opset=17, **attributes):
    name = f"{op}{sum(key.split('-')[0].rstrip('0123456789') == op for key in CASES)}-opset{opset}"
    case(name, lambda g, x: getattr(g, op)(x, *operands, **attributes), shape, opset)


def random_windows(count):
    """Shapes, kernels and attributes over one to three axes, with every way to give the padding."""
    random = np.random.RandomState(0)
    for _ in range(count):
        axes = random.choice([1, 2, 2, 2, 2, 3])
        kernel, strides = random.randint(1, 5, axes), random.randint(1, 4, axes)
        settings = {"kernel_shape": kernel.tolist(), "strides": strides.tolist()}
        if random.rand() < 0.2:
            settings["auto_pad"] = str(random.choice(["SAME_UPPER", "SAME_LOWER", "VALID"]))
            settings["strides"] = np.minimum(strides, kernel).tolist()
        else:
            settings["pads"] = random.randint(0, np.tile(kernel, 2)).tolist()
            settings["dilations"] = random.choice([1, 1, 1, 1, 2], axes).tolist()
        yield random, (2, 4, *random.randint(7, 11, axes).tolist()), settings


for random, size, window in random_windows(WINDOWS := 16):
    groups, opset = int(random.choice([1, 2, 4])), int(random.choice([11, 19, 22]))
    filters, rounding = rand(4, 4 // groups, *window["kernel_shape"]), {"ceil_mode": random.randint(2)}
    extra = {"output_padding": random.randint(0, window["strides"]).tolist()} if "pads" in window else {}
    simple("Conv", filters, rand(4), shape=size, group=groups, **window)
    simple("ConvTranspose", filters, shape=size, group=groups, **window, **extra)
    simple("MaxPool", shape=size, opset=opset, **window, **rounding)
    window.pop("dilations" if opset < 19 else "", None)
    simple("AveragePool", shape=size, opset=opset, count_include_pad=random.randint(2), **window, **rounding)
simple("ConvTranspose", rand(4, 2, 3, 3), strides=[2, 2], output_shape=[14, 12])

for op in "Abs Celu Elu Exp GlobalAveragePool GlobalMaxPool HardSigmoid HardSwish Identity LeakyRelu".split():  # noqa: SIM905
    simple(op)
for op in "Dropout Flatten Neg Reciprocal Relu Selu Sigmoid Sign Softplus Softsign Tanh Transpose".split():  # noqa: SIM905
    simple(op)
simple("ThresholdedRelu", alpha=0.5)
simple("Mish", opset=18)
simple("Gelu", opset=20, approximate="tanh")
simple("Clip", opset=7, min=0.0, max=6.0)
simple("Clip", opset=7, max=1.0)
simple("Clip", -1.0, 2.0)
simple("Clip", "", 2.0)
simple("Clip", 0.5)
for slopes in rand(4, 1, 1), rand(1), rand(4, 7, 6):
    simple("PRelu", slopes)
simple("Pow", 3.0)
case("powers of two", lambda g, x: g.Pow(2.0, x))
case("root and log", lambda g, x: g.Log(g.Sqrt(g.Abs(x))))

for op in "Add", "Sub", "Mul", "Div", "Max", "Min":
    for operand in np.float32(3), rand(4, 1, 1), rand(2, 1, 7, 1), rand(3, 1, 1, 1, 6):
        simple(op, operand)
    case(f"a constant and then {op}", lambda g, x, op=op: getattr(g, op)(rand(6), x))
    for axes in [2, 3], [1], [0, 2]:
        case(
            f"{op} with its maxima {axes}",
            lambda g, x, op=op, axes=axes: getattr(g, op)(g.ReduceMax(x, axes=axes), g.Exp(x)),
        )
case("both broadcast", lambda g, x: g.Mul(g.ReduceMax(x, axes=[1, 2]), g.ReduceMin(x, axes=[3])))
case("a scalar blob", lambda g, x: g.Sub(x, g.ReduceMean(x, keepdims=0)))
case("a mean of three", lambda g, x: g.Mean(x, g.Relu(x), g.Tanh(x), rand(6)))
case("where", lambda g, x: g.Where(g.Or(g.Less(x, -1.0), g.Not(g.LessOrEqual(x, rand(6)))), x, g.Tanh(x)))
case("equal", lambda g, x: g.Cast(g.Equal(g.Relu(x), 0.0), to=TensorProto.FLOAT))

for op in "Mean", "Max", "Min", "L1", "L2", "SumSquare", "LogSumExp":
    simple(f"Reduce{op}", axes=[-1, 1], keepdims=0)
    simple(f"Reduce{op}", [2, 3], opset=18)
simple("ReduceSum", [0])
simple("ReduceSum", opset=11, axes=[1, 2])
for axis in 1, -1:
    for opset in 11, 13:
        simple("Softmax", opset=opset, axis=axis)
        simple("LogSoftmax", opset=opset, axis=axis)
    case(f"the first of ties {axis}", lambda g, x, axis=axis: g.ArgMax(g.Relu(x), axis=axis, keepdims=0))
case("the last of ties", lambda g, x: g.ArgMin(g.Relu(x), axis=1, select_last_index=1))
simple("BatchNormalization", *rand(3, 4), 1 + rand(4) ** 2, epsilon=0.1)
simple("BatchNormalization", *rand(3, 4), 1 + rand(4) ** 2, shape=(3, 4), opset=7)
simple("InstanceNormalization", *rand(2, 4), epsilon=0.1)
simple("GroupNormalization", *rand(2, 4), opset=21, num_groups=2)
simple("LayerNormalization", *rand(2, 7, 6), axis=2)
simple("RMSNormalization", rand(6), opset=23)
simple("MeanVarianceNormalization")
case("unit lengths", lambda g, x: g.LpNormalization(g.Relu(x), axis=1))
simple("LRN", size=3, alpha=0.3, bias=2.0)

for order in (0, 2, 3, 1), (0, 3, 1, 2), (2, 1, 0, 3), (1, 3, 0, 2):
    simple("Transpose", perm=order)
simple("Reshape", [0, -1, 3])
simple("Unsqueeze", opset=11, axes=[0, 3])
simple("Tile", [1, 2, 1, 3])
simple("Expand", [3, 2, 4, 7, 6])
simple("Slice", opset=9, starts=[1, -5], ends=[3, 100], axes=[1, 2])
simple("Slice", [1, 0], [99, 99], [2, 3], [2, 2])
simple("Slice", [-1, 0, 5], [-99, 9, 6], [3, 1, -2], [-1, 3, 1])
simple("Slice", [9], [30], [1], [3], shape=(2, 40, 3))
simple("Gather", np.int64(-1), axis=2)
simple("Gather", [[2, 0, 2], [1, 3, 0]], axis=1)
simple("Gather", [1, 0, 1])
simple("Pad", opset=7, pads=[0, 0, 1, 0, 0, 0, 2, 3], value=1.5)
simple("Pad", [0, 2, 0, -1, 1, 1, -2, 2])
for mode in "reflect", "edge", "wrap":
    simple("Pad", [2, 1, 3, 2], "", [2, -1], opset=19, mode=mode)
for mode in "DCR", "CRD":
    simple("DepthToSpace", shape=(2, 12, 3, 2), blocksize=2, mode=mode)
simple("SpaceToDepth", shape=(2, 3, 4, 6), blocksize=2)
case(
    "split", lambda g, x: g.Concat(*g.Split(x, [1, 4, 2], axis=2, results=3)[::-2], rand(2, 4, 1, 6), axis=-2)
)
case("uneven split", lambda g, x: g.Split(x, axis=2, num_outputs=2, results=2)[1], opset=18)
case("sequence", lambda g, x: g.SequenceAt(g.SplitToSequence(x, np.int64(3), axis=2), np.int64(-1)))
case(
    "shape arithmetic",
    lambda g, x: g.Reshape(x, g.Concat(g.Div(g.Gather(g.Shape(x), [3]), [2]), [-1], axis=0)),
)
case(
    "a pad before a convolution",
    lambda g, x: g.Conv(g.Pad(x, [0, 0, 1, 0, 0, 0, 1, 2]), rand(2, 4, 3, 3), strides=[2, 2]),
)
case("embedding", lambda g, x: g.Gather(rand(50, 3), g.Cast(g.Abs(x), to=TensorProto.INT64)))

simple("Upsample", opset=7, scales=[1.0, 1.0, 2.0, 3.0])
simple("Upsample", [1.0, 1.0, 2.0, 2.0], opset=9, mode="linear")
simple("Resize", [1.0, 1.0, 1.5, 0.5], opset=10)
simple("Resize", np.float32([]), [1.0, 1.0, 2.0, 3.0], opset=11, mode="linear")
simple("Resize", "", [1.0, 2.0, 2.0, 1.0])
simple("Resize", "", [1.0, 1.0, 4.0], shape=(2, 3, 5), mode="linear")
simple("Resize", "", [1.0, 1.0, 2.0, 2.0, 2.0], shape=(1, 2, 3, 3, 2), mode="linear")
simple("Resize", "", [1.0, 1.0, 0.5, 0.5], shape=(1, 2, 8, 6), mode="linear")
simple("Resize", "", "", [3, 4], opset=18, axes=[2, 3], mode="linear", antialias=1)
for way in "half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric":
    for mode in "nearest", "linear", "cubic":
        for size in [14, 12], [9, 4]:
            simple("Resize", "", "", [2, 4, *size], mode=mode, coordinate_transformation_mode=way)

simple("MatMul", rand(6, 3))
simple("MatMul", rand(6))
simple("MatMul", rand(4, 6, 3))
simple("Gemm", rand(3, 5), rand(3), shape=(2, 5), transB=1, alpha=0.5, beta=2.0)
simple("Gemm", rand(2, 3), shape=(2, 5), transA=1)
case("a constant times a blob", lambda g, x: g.MatMul(rand(3, 7), x))
case("attention", lambda g, x: g.MatMul(g.Softmax(g.MatMul(x, g.Transpose(x, perm=[0, 1, 3, 2]))), x))

for op, gates, results in ("LSTM", 4, 3), ("GRU", 3, 2), ("RNN", 1, 2):
    for direction, count in ("forward", 1), ("reverse", 1), ("bidirectional", 2):
        blobs = rand(count, 3 * gates, 4), rand(count, 3 * gates, 3), rand(count, 6 * gates)
        simple(op, *blobs, shape=(5, 2, 4), hidden_size=3, direction=direction)
    simple(
        op, *blobs, "", rand(2, 2, 3), shape=(5, 2, 4), hidden_size=3, direction=direction, results=results
    )
    if op == "GRU":
        simple(op, *blobs, shape=(5, 2, 4), hidden_size=3, direction=direction, linear_before_reset=1)


def imported(name, forks=()):
    """The net, an input, and what ONNX Runtime makes of it."""
    build, shape, opset = CASES[name]
    graph = Graph(opset)
    outputs = build(graph, graph.input(*shape))
    path = graph.save(*([outputs] if isinstance(outputs, str) else outputs))
    x = 4 * rand(*shape, seed=5)
    return caffe.from_onnx(path, fork_layers=forks), x, run_onnx(path, {"x": x})


def assert_same(found, wanted, name=""):
    assert sorted(found) == sorted(wanted), name
    for key, values in wanted.items():
        assert found[key].shape == values.shape, name
        assert_allclose(found[key], values, 1e-4, 1e-5 * np.abs(values).max(), err_msg=name)


@pytest.mark.parametrize("name", CASES)
def test_an_operator_becomes_stock_layers_with_the_same_results(name, beyond_caffe_1):
    net, x, wanted = imported(name)

    assert beyond_caffe_1(net) == set()
    assert_same(net.forward(x=x), wanted)


def test_the_real_caffe_gives_the_same_results(real_caffe):
    inputs, wanted = {}, {}
    for number, name in enumerate(CASES):
        net, x, wanted[name] = imported(name)
        prototxt.write(net.spec, f"net{number}.prototxt")
        net.save(f"net{number}.caffemodel")
        inputs[f"net{number}"] = {"x": x}

    for name, found in zip(CASES, real_caffe(inputs).values(), strict=True):
        assert_same(found, wanted[name], name)
