"""`caffe import`: its files, its flags, and what it refuses."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose
from onnx import TensorProto, helper
from onnx_graphs import Graph, run_onnx
from prototxt import rand

import caffe
from caffe.interop.onnx_import.call import TRANSLATORS

X = rand(1, 4, 6, 6)


@pytest.fixture
def convert(command):
    return lambda *flags, model="model.onnx": command("import", model, "-output", "out.caffemodel", *flags)


@pytest.fixture
def refusal(convert):
    """The message of an import that fails and writes nothing."""

    def run(*flags, **options):
        status, _, errors = convert(*flags, **options)
        assert status == 1 and "Traceback" not in errors and not list(Path().glob("out.*"))
        return errors

    return run


def reopened():
    return caffe.Net("out.prototxt", "out.caffemodel", caffe.TEST)


def small_model():
    graph = Graph()
    return graph.model(graph.Relu(graph.Conv(graph.input(*X.shape), rand(8, 4, 3, 3))))


def detector():
    """A backbone that Caffe can run, between nodes that it cannot."""
    graph = Graph()
    features = graph.Relu(graph.Neg(graph.Sin(graph.input(*X.shape))))
    return graph.save(graph.Cos(graph.Sigmoid(graph.Atan(features))))


def test_it_writes_a_pair_and_prints_the_difference(convert):
    onnx.save(small_model(), "model.onnx")

    status, output, _ = convert()

    assert status == 0 and "Largest difference from ONNX Runtime: " in output
    assert_allclose(reopened().forward(x=X)["relu1"], run_onnx("model.onnx", {"x": X})["relu1"], atol=1e-5)


def test_one_error_lists_every_node_that_cannot_be_said(refusal):
    detector()

    errors = refusal()

    assert "3 of its nodes" in errors and "-outputs" in errors
    assert all(x in errors for x in ('Sin "sin0"', 'Atan "atan3" (from "relu2")', 'Cos "cos5"'))


def test_flags_cut_the_graph(convert):
    detector()

    assert convert("-inputs", "sin0", "-outputs", "relu2,neg1")[0] == 0

    found = reopened().forward(sin0=X)
    assert_allclose(found["neg1"], -X)
    assert_allclose(found["relu2"], np.maximum(-X, 0))


@pytest.mark.parametrize(("name", "hint"), [("relu", '"relu2"'), ("node2", "relu2")])
def test_a_wrong_name_gets_the_right_one(refusal, name, hint):
    detector()

    assert hint in refusal("-outputs", name)


def test_an_open_size_must_be_given_but_an_open_batch_is_1(convert, refusal):
    graph = Graph()
    graph.save(graph.Relu(graph.input("batch", 3, "height", "width")))
    assert "-input_shape x=" in refusal()
    assert convert("-input_shape", "2,3,5,4")[0] == 0 and reopened().blobs["x"].shape == (2, 3, 5, 4)

    graph = Graph()
    graph.save(graph.Relu(graph.input("batch", 3)))
    assert convert()[0] == 0 and reopened().blobs["x"].shape == (1, 3)


def shuffle(graph, x):
    return graph.Reshape(
        graph.Transpose(graph.Reshape(x, [1, 2, 2, 6, 6]), perm=[0, 2, 1, 3, 4]), list(X.shape)
    )


def floor_pooling(graph, x):
    return graph.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2])


FORKS = {
    "Axpy": lambda g, x: g.Add(g.Mul(x, g.GlobalAveragePool(x)), g.Relu(x)),
    "Clip": lambda g, x: g.Clip(x, -1.0, 0.5),
    "ConvolutionDepthwise": lambda g, x: g.Conv(x, rand(4, 1, 3, 3), group=4),
    "DepthwiseConvolution": lambda g, x: g.Conv(x, rand(4, 1, 3, 3), group=4),
    "Interp": lambda g, x: g.Resize(
        x, "", "", [1, 4, 9, 11], mode="linear", coordinate_transformation_mode="align_corners"
    ),
    "Mish": lambda g, x: g.Mul(x, g.Tanh(g.Softplus(x))),
    "Permute": lambda g, x: g.Transpose(x, perm=[0, 2, 3, 1]),
    "ReLU6": lambda g, x: g.HardSwish(g.Clip(x, 0.0, 6.0)),
    "ShuffleChannel": shuffle,
    "Swish": lambda g, x: g.Mul(g.Sigmoid(x), x),
    "Upsample": lambda g, x: g.Resize(x, "", [1.0, 1.0, 2.0, 2.0]),
    "ceil_mode": floor_pooling,
    "round_mode": floor_pooling,
}


@pytest.mark.parametrize("fork", FORKS)
@pytest.mark.parametrize("is_allowed", [False, True])
def test_a_forks_layer_is_written_only_if_it_is_named(convert, beyond_caffe_1, fork, is_allowed):
    graph = Graph()
    graph.save(y := FORKS[fork](graph, graph.input(*X.shape)))

    assert convert(*["-fork_layers", fork] * is_allowed)[0] == 0

    assert beyond_caffe_1("out.prototxt") == ({fork} if is_allowed else set())
    assert_allclose(reopened().forward(x=4 * X)[y], run_onnx("model.onnx", {"x": 4 * X})[y], 1e-5, 1e-5)


def test_a_result_that_differs_is_not_written(refusal, monkeypatch):
    onnx.save(small_model(), "model.onnx")
    monkeypatch.setitem(TRANSLATORS, "Relu", TRANSLATORS["Identity"])

    assert "over the tolerance of 0.001" in refusal()


def save_with_external_data(location="weights.bin", **entries):
    """Gives the path of the model, in a folder of its own. The data is both beside it and one folder up."""
    model = small_model()
    (tensor,) = model.graph.initializer
    Path("folder").mkdir()
    for path in "weights.bin", "folder/weights.bin":
        Path(path).write_bytes(tensor.raw_data)
    tensor.ClearField("raw_data")
    tensor.data_location = TensorProto.EXTERNAL
    for key, value in {"location": location, **entries}.items():
        tensor.external_data.add(key=key, value=value)
    Path("folder/model.onnx").write_bytes(model.SerializeToString())
    return "folder/model.onnx"


def test_external_data_is_read_from_beside_the_model(convert):
    assert convert(model=save_with_external_data())[0] == 0
    assert_allclose(reopened().params["conv0"][0].data, rand(8, 4, 3, 3))


@pytest.mark.parametrize("location", ["../weights.bin", "{here}/weights.bin", "link.bin"])
def test_external_data_outside_the_folder_is_refused(refusal, location):
    model = save_with_external_data(location.format(here=Path.cwd()))
    os.symlink("../weights.bin", "folder/link.bin")

    assert "outside its folder" in refusal(model=model)


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"location": "gone.bin"}, "no such file"),
        ({"offset": "8"}, "truncated"),
        ({"offset": "-8"}, "makes no sense"),
        ({"length": "8"}, "makes no sense"),
    ],
)
def test_external_data_that_is_not_whole_is_refused(refusal, entries, message):
    assert message in refusal(model=save_with_external_data(**entries))


def test_a_file_that_is_cut_anywhere_is_refused():
    whole = small_model().SerializeToString()
    for length in range(0, len(whole), 7):
        Path("model.onnx").write_bytes(whole[:length])

        with pytest.raises(caffe.ParseError, match=r"model\.onnx"):
            caffe.from_onnx("model.onnx")


def cyclic(model):
    model.graph.node[0].input[0] = "relu1"


def recursive(model):
    model.graph.node[1].domain = "own"
    call = helper.make_node("Relu", ["a"], ["b"], domain="own")
    model.functions.append(helper.make_function("own", "Relu", ["a"], ["b"], [call], model.opset_import))


def doubling_functions(model):
    model.graph.node[1].domain, model.graph.node[1].op_type = "own", "f0"
    for depth in range(40):
        calls = [helper.make_node(f"f{depth + 1}", [x], [y], domain="own") for x, y in ("ab", "bc")]
        model.functions.append(helper.make_function("own", f"f{depth}", ["a"], ["c"], calls, []))


def huge_input(model):
    model.graph.input[0].type.tensor_type.shape.dim[2].dim_value = 1 << 40


def huge_constant(model):
    model.graph.initializer.append(helper.make_tensor("size", TensorProto.INT64, [4], [1 << 12] * 4))
    model.graph.node.insert(0, helper.make_node("ConstantOfShape", ["size"], ["filters"]))
    model.graph.node[1].input[1] = "filters"


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (cyclic, "a cycle, through"),
        (recursive, "calls itself"),
        (doubling_functions, "more nodes than the limit"),
        (huge_input, "limit"),
        (huge_constant, "limit"),
        (lambda model: model.graph.initializer[0].dims.append(1 << 40), "limit"),
        (lambda model: model.graph.initializer[0].dims.append(2), "do not fill the shape"),
        (lambda model: model.graph.node.pop(0), 'nothing makes "conv0"'),
        (lambda model: model.graph.node[1].output.append("conv0"), "made twice"),
    ],
)
def test_a_damaged_graph_is_refused(refusal, damage, message):
    damage(model := small_model())
    Path("model.onnx").write_bytes(model.SerializeToString())

    assert message in refusal()


def test_a_file_over_2_gb_is_refused_unread(refusal):
    onnx.save(small_model(), "model.onnx")
    os.truncate("model.onnx", 3 << 30)

    assert "larger than 2 GB" in refusal()


def test_a_models_own_functions_are_put_in_place():
    model = small_model()
    model.graph.node[1].domain = "own"
    model.graph.node[1].attribute.append(helper.make_attribute("slope", 0.25))
    body = helper.make_node("LeakyRelu", ["a"], ["b"])
    body.attribute.add(name="alpha", ref_attr_name="slope", type=onnx.AttributeProto.FLOAT)
    model.functions.append(
        helper.make_function("own", "Relu", ["a"], ["b"], [body], model.opset_import, ["slope"])
    )
    model.opset_import.add(domain="own", version=1)
    onnx.save(model, "model.onnx")

    found = caffe.from_onnx("model.onnx").forward(x=X)["relu1"]

    assert found.min() < 0
    assert_allclose(found, run_onnx("model.onnx", {"x": X})["relu1"], atol=1e-5)
