"""`caffe compare`."""

import json
from pathlib import Path

import numpy as np
import pytest
from onnx_graphs import Graph
from prototxt import conv, inp, layer, rand

X = rand(1, 2, 3, 4)
# Its blobs are worked out by hand in BLOBS.
DOUBLING = (
    inp("data", *X.shape)
    + layer("stem/double", "Power", "data", body="power_param { scale: 2 }")
    + layer("relu", "ReLU", "stem/double")
    + layer("shifted", "Power", "relu", body="power_param { shift: 1 }")
)
BLOBS = {"data": X, "stem_double": 2 * X, "relu": np.maximum(2 * X, 0), "shifted": np.maximum(2 * X, 0) + 1}
WRITERS = {
    ".npy": np.save,
    ".bin": lambda path, values: values.tofile(path),
    ".txt": lambda path, values: np.savetxt(path, values.ravel()),
}


@pytest.fixture
def compare(command):
    """Gives the status, and the report."""
    Path("doubling.prototxt").write_text(DOUBLING)

    def run(*words):
        status, output, errors = command("compare", *words, "-json")
        assert output, errors
        return status, json.loads(output)

    return run


def dump(blobs, extension=".npy"):
    Path("dumps").mkdir()
    for name, values in blobs.items():
        WRITERS[extension](f"dumps/{name}{extension}", values)


@pytest.mark.parametrize("extension", WRITERS)
@pytest.mark.parametrize("channels_last", [False, True])
def test_dumped_arrays_are_found_by_name_in_any_format(compare, extension, channels_last):
    dump({name: np.moveaxis(x, 1, -1) if channels_last else x for name, x in BLOBS.items()}, extension)

    status, report = compare("doubling.prototxt", "dumps", *["-channels_last"] * channels_last)

    assert status == 0 and report["first_departure"] is None
    assert [row["name"] for row in report["blobs"]] == ["stem/double", "relu", "shifted"]


def test_the_error_and_the_cosine_are_those_of_the_blob(compare):
    dump(BLOBS | {"relu": np.abs(2 * X)})
    wanted, found = BLOBS["relu"].ravel(), np.abs(2 * X).ravel()

    status, report = compare("doubling.prototxt", "dumps")

    row = report["blobs"][1]
    assert status == 1 and report["first_departure"] == "relu"
    assert row["error"] == pytest.approx(-2 * X.min())
    assert row["relative_error"] == pytest.approx(-X.min() / X.max())
    assert row["cosine"] == pytest.approx(wanted @ found / np.linalg.norm(wanted) / np.linalg.norm(found))


def test_a_quantized_net_is_judged_by_its_cosine(compare):
    dump({name: x if name == "data" else np.round(x * 16) / 16 for name, x in BLOBS.items()})

    assert compare("doubling.prototxt", "dumps")[0] == 1
    assert compare("doubling.prototxt", "dumps", "-cosine", "0.99")[0] == 0


@pytest.mark.parametrize(("values", "words"), [(X * np.nan, "NaN"), (X[:, :1], "the other is 1x1x3x4")])
def test_a_blob_without_numbers_to_compare_departs(compare, command, values, words):
    dump(BLOBS | {"relu": values})

    status, output, _ = command("compare", "doubling.prototxt", "dumps")

    assert status == 1 and words in output
    assert 'The first to depart is "relu", after "stem/double" agreed.' in output


def test_dumps_without_their_input_ask_for_it(compare, command):
    dump({"relu": BLOBS["relu"]})
    np.save("x.npy", X)

    assert "-input data=FILE" in command("compare", "doubling.prototxt", "dumps")[2]
    assert compare("doubling.prototxt", "dumps", "-input", "x.npy")[0] == 0


def test_of_two_nets_the_first_changed_layer_is_named(compare, build_net):
    net = build_net(inp("data", *X.shape) + conv("a", "data", 3) + conv("b", "a", 3) + conv("c", "b", 3))
    net.save("net.caffemodel")
    net.params["b"][1].data[0] += 1
    net.save("changed.caffemodel")

    status, report = compare("net.prototxt", "net.caffemodel", "net.prototxt", "changed.caffemodel")

    assert status == 1 and [row["departs"] for row in report["blobs"]] == [False, True, True]
    assert report["blobs"][1]["error"] == pytest.approx(1)


def test_a_net_agrees_with_its_export_at_every_blob(compare, build_net):
    net = build_net(
        inp("data", *X.shape) + conv("a", "data", 3) + layer("relu", "ReLU", "a", "a") + conv("b", "a", 3)
    )
    net.save("net.caffemodel")
    net.export_onnx("net.onnx", dynamic=True)

    for files in ("net.onnx", "net.caffemodel"), ("net.prototxt", "net.onnx"):
        status, report = compare(*files)

        assert status == 0 and len(report["blobs"]) == 2


def test_an_onnx_model_agrees_with_its_import_at_every_blob(compare, command):
    graph = Graph()
    graph.save(graph.Tanh(graph.Relu(graph.Conv(graph.input(*X.shape), rand(3, 2, 1, 1)))))
    command("import", "model.onnx", "-output", "out.caffemodel")

    status, report = compare("model.onnx", "out.prototxt", "out.caffemodel")

    assert status == 0 and [row["name"] for row in report["blobs"]] == ["conv0", "relu1", "tanh2"]


def test_one_model_is_not_enough(compare, command):
    status, _, errors = command("compare", "doubling.prototxt")

    assert status == 1 and "two models, or a model and a folder" in errors
