"""`caffe export`, and with it how a training prototxt becomes a deploy net."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from prototxt import fc, inp, layer, rand
from replay import CASES

import caffe
from caffe.backends.onnx.lowering import Lowering

SCORED = (
    fc("fc", "data", 3) + layer("loss", "SoftmaxWithLoss", "fc label") + layer("top1", "Accuracy", "fc label")
)


def data(transform="", rule="", tops="data label"):
    settings = 'data_param { source: "missing_lmdb" backend: LMDB batch_size: 4 }'
    return layer("source", "Data", "", tops, f"{rule} transform_param {{ {transform} }} {settings}")


@pytest.fixture
def export(command):
    def run(text, *flags):
        Path("model.prototxt").write_text(text)
        return command("export", "-model", "model.prototxt", "-output", "net.onnx", *flags)

    return run


def test_a_training_prototxt_gives_the_scores_of_its_weights(build_net, export, onnx_file):
    net = build_net(inp("data", 2, 5) + fc("fc", "data", 3))
    net.save("fc.caffemodel")
    (weights, bias), x = (blob.data for blob in net.params["fc"]), rand(2, 5)

    text = data("scale: 0.5") + SCORED

    status, output, errors = export(text, "-weights", "fc.caffemodel", "-input_shape", "2,5")

    assert status == 0 and "Largest difference from the net at (2, 5): " in output
    assert 'The mean and scale of "source" are not exported' in errors
    assert_allclose(onnx_file()(data=x)["fc"], x @ weights.T + bias, atol=1e-6)


@pytest.mark.parametrize(
    ("source", "shape"),
    [
        (data("crop_size: 5"), [4, 3, 5, 5]),
        (data("crop_size: 5 force_gray: true", "include { phase: TRAIN }"), [4, 1, 5, 5]),
        (
            data("crop_size: 9", "include { phase: TRAIN }")
            + data("crop_size: 2", "include { phase: TEST }"),
            [4, 3, 2, 2],
        ),
        (data("crop_size: 2 mean_value: [1, 2]", tops="data") + data(tops="label"), [4, 2, 2, 2]),
        (
            layer("source", "ImageData", "", "data label", "image_data_param { new_height: 2 new_width: 3 }"),
            [1, 3, 2, 3],
        ),
        (
            layer(
                "m",
                "MemoryData",
                "",
                "data label",
                "memory_data_param { batch_size: 2 channels: 1 height: 3 width: 4 }",
            ),
            [2, 1, 3, 4],
        ),
        (
            layer(
                "dummy",
                "DummyData",
                "",
                "data label",
                "dummy_data_param { shape { dim: [2, 7] } shape { dim: 2 } }",
            ),
            [2, 7],
        ),
        (inp("data", 2, 3) + inp("label", 2), [2, 3]),
    ],
)
def test_a_data_layer_becomes_an_input_without_its_data(export, onnx_file, source, shape):
    assert export(source + SCORED)[0] == 0

    model = onnx_file()
    assert (model.inputs, model.outputs) == ({"data": shape}, {"fc": [shape[0], 3]})


@pytest.mark.parametrize(
    "source",
    [
        layer("source", "ImageSegData", "", "data label"),
        layer("source", "Python", "", "data label", 'python_param { module: "lost" layer: "Reader" }'),
        data(),
    ],
)
def test_a_data_layer_that_cannot_run_needs_only_an_input_shape(export, source):
    status, _, errors = export(source + SCORED)

    assert status == 1 and 'layer "source"' in errors and "-input_shape data=" in errors
    assert export(source + SCORED, "-input_shape", "data=1x4")[0] == 0


@pytest.mark.parametrize(
    ("tail", "outputs"),
    [
        (layer("flat", "Flatten", "label") + layer("loss", "EuclideanLoss", "flat fc"), ["fc"]),
        (layer("loss", "SoftmaxWithLoss", "fc label") + layer("prob", "Softmax", "fc"), ["prob"]),
        (layer("loss", "HingeLoss", "fc label") + layer("twice", "Power", "loss"), ["fc"]),
        (
            layer(
                "cost",
                "Python",
                "fc label",
                body='loss_weight: 1 python_param { module: "lost" layer: "Dice" }',
            ),
            ["fc"],
        ),
        (layer("cut", "Slice", "label", "a b") + layer("loss", "CenterLoss", "fc a"), ["fc"]),
        (layer("cut", "Slice", "label", "a b") + layer("loss", "UnknownLoss", "fc a"), ["fc"]),
        (layer("cut", "Slice", "fc", "a b") + layer("hush", "Silence", "b label", ""), ["a"]),
        (
            fc("aux", "data", 2)
            + layer("l1", "HingeLoss", "aux label")
            + layer("l2", "HingeLoss", "fc label"),
            ["aux", "fc"],
        ),
    ],
)
def test_what_only_training_needs_is_dropped(export, onnx_file, tail, outputs):
    assert export(data("crop_size: 2") + fc("fc", "data", 4) + tail)[0] == 0

    model = onnx_file()
    assert (list(model.inputs), list(model.outputs)) == (["data"], outputs)


def test_outputs_choose_inner_blobs_and_drop_what_follows(export, onnx_file):
    text = inp("x", 1, 2) + fc("a", "x", 3) + fc("b", "a", 4) + layer("c", "NoSuchType", "b")

    assert export(text, "-outputs", "b,a", "-dynamic")[0] == 0
    assert list(onnx_file().outputs.items()) == [("b", ["batch", 4]), ("a", ["batch", 3])]


def test_a_file_that_differs_from_the_net_fails(export, monkeypatch):
    monkeypatch.setattr("caffe.interop.onnx_export.lowering.ExportLowering.tanh", Lowering.sigmoid)

    status, output, errors = export(inp("x", 4) + layer("y", "TanH", "x"))

    assert status == 1 and 'in "y"' in output
    assert "net.onnx: it differs from the net by more than the tolerance of 0.001" in errors


def test_outputs_that_are_not_finite_on_both_sides_agree(export):
    text = (
        inp("x", 4)
        + layer("low", "Power", "x", body="power_param { shift: -0.5 }")
        + layer("y", "Log", "low")
    )

    assert export(text)[0] == 0


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["-input_shape", "1,0"], '"1,0" is not a shape'),
        (["-input_shape", "1,2", "-input_shape", "3,2"], "given twice"),
        (["-input_shape", "image=1,2"], 'a shape is given for "image"'),
        (["-outputs", "z"], 'no blob "z"'),
        (["-output", "model.prototxt"], "would overwrite model.prototxt"),
        (["-allow_python_layers=false"], "Python layers are off"),
        ([], 'layer "y" (Python)'),
    ],
)
def test_a_fault_is_named_and_nothing_is_written(export, monkeypatch, flags, complaint):
    monkeypatch.syspath_prepend(CASES / "stock/layers/Python/files")
    settings = 'python_param { module: "conformance_layers" layer: "Reverse" }'

    status, _, errors = export(inp("x", 1, 2) + layer("y", "Python", "x", body=settings), *flags)

    assert status == 1 and complaint in errors
    assert not Path("net.onnx").exists()


def test_a_solvers_net_exports_with_the_shape_of_its_data(build_net, exported):
    memory = "memory_data_param { batch_size: 2 channels: 1 height: 1 width: 4 }"
    net = build_net(layer("m", "MemoryData", "", "data label", memory) + SCORED, caffe.TRAIN)
    x = rand(2, 1, 1, 4)
    net.set_input_arrays(x, np.zeros(2, np.float32))

    assert_allclose(exported(net)(data=x)["fc"], net.forward(["fc"])["fc"], atol=1e-6)


@pytest.mark.skipif("RECAFFE_ZOO" not in os.environ, reason="needs the model zoo in $RECAFFE_ZOO")
@pytest.mark.parametrize("name", ["lenet_v1", "mtcnn_pnet", "retinaface", "yufacedetect"])
def test_a_published_model_exports_with_an_open_batch(command, onnx_file, name):
    folder = Path(os.environ["RECAFFE_ZOO"], name)
    files = "-model", folder / "deploy.prototxt", "-weights", folder / "weights.caffemodel"

    assert command("export", *files, "-output", "net.onnx", "-dynamic")[0] == 0
    assert [shape[0] for shape in onnx_file().inputs.values()] == ["batch"]
