"""`net.export_onnx`: names, shapes, and what is refused."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import conv, fc, inp, layer, rand
from replay import CASES, Case, Player, assert_close

import caffe
from caffe.core.errors import ExportError, FileError, SettingError
from caffe.interop.onnx_export import file

RECORDED = sorted(
    path
    for folder in (*(CASES / "stock/layers").iterdir(), *(CASES / "forks").iterdir())
    if folder.name not in ("AnnotatedData", "DetectionEvaluate", "MultiBoxLoss", "Solver")
    and folder.name not in ("DummyData", "HDF5Output", "Input", "MemoryData", "Python", "Silence")
    for path in sorted(folder.glob("*.npz"))[:: 1 if folder.name in ("DetectionOutput", "Proposal") else 8]
    if Case.load(path).steps[0]["phase"] == "TEST" or folder.name not in ("BatchNorm", "BN", "Dropout")
)


@pytest.mark.parametrize("path", RECORDED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_file_computes_what_caffe_recorded(path, exported, monkeypatch):
    case = Case.load(path)
    player, steps = Player(case, None), zip(case.steps, case.arrays, strict=True)
    with monkeypatch.context() as there:
        there.chdir(path.parent)
        for step, arrays in steps:
            if step["op"] == "forward":
                break
            getattr(player, f"op_{step['op']}")(arrays, **{k: v for k, v in step.items() if k != "op"})
    net, (_, recorded) = player.net, next(steps)
    wanted = {
        key.removeprefix("data:"): values for key, values in recorded.items() if key.startswith("data:")
    }

    model = exported(net, outputs=list(wanted))
    found = model(**{name: arrays.get(name, net.blobs[name].data) for name in model.inputs})

    for values, (name, expected) in zip(found.values(), wanted.items(), strict=True):
        assert_close(values, expected, case.rtol, case.atol, name)


def test_inputs_and_outputs_keep_their_names_and_order(build_net, exported):
    odd = ["x0", "_0.0", "fc.0", "é 1/2:3", "_k0"]  # some are what the exporter calls its own values
    text = inp("z", 2, 3) + inp("a", 2, 3) + layer("sum", "Eltwise", "z a") + fc("fc", "sum", 4)
    text += "".join(f'layer {{ name: "t" type: "TanH" bottom: "fc" top: "{name}" }}' for name in odd)
    net = build_net(text)

    model = exported(net)

    assert list(model.inputs.items()) == [("z", [2, 3]), ("a", [2, 3])]
    assert list(model.outputs.items()) == [(name, [2, 4]) for name in sorted(odd)]
    model.agrees_with(net, z=rand(2, 3), a=rand(2, 3, seed=1))


def test_an_output_is_what_the_last_layer_in_place_leaves(build_net, exported):
    net = build_net(inp("x", 2, 3) + fc("y", "x", 4) + layer("relu", "ReLU", "y", "y") + fc("z", "y", 1))
    (weights, bias), x = (blob.data for blob in net.params["y"]), rand(2, 3)

    found = exported(net, outputs=["z", "y"])(x=x)

    assert list(found) == ["z", "y"]
    assert_allclose(found["y"], np.maximum(x @ weights.T + bias, 0), atol=1e-6)


def test_an_output_that_overwrites_an_input_is_renamed_with_a_warning(build_net, exported, warnings_logged):
    net = build_net(inp("x", 2) + layer("relu", "ReLU", "x", "x") + inp("w", 2) + layer("x_1", "AbsVal", "w"))

    found = exported(net)(x=np.float32([-1, 2]), w=np.float32([-3, 4]))

    assert {name: values.tolist() for name, values in found.items()} == {"x_2": [0, 2], "x_1": [3, 4]}
    assert warnings_logged == ['The name "x" is not free in ONNX, so that blob is "x_2" there']


def test_outputs_may_be_inputs_weights_or_one_another(build_net, exported):
    text = (
        inp("x", 2)
        + layer("split", "Split", "x", "a b")
        + inp("unused", 1)
        + layer("s", "Silence", "unused", "")
    )
    net = build_net(text + layer("p", "Parameter", body="parameter_param { shape { dim: 1 } }"))
    net.params["p"][0].data[...] = 7

    found = exported(net)(x=np.float32([1, 2]), unused=np.float32([0]))

    assert {name: values.tolist() for name, values in found.items()} == {"a": [1, 2], "b": [1, 2], "p": [7]}


def test_a_write_in_place_shows_in_the_blobs_that_share_its_memory(build_net, exported):
    text = inp("x", 1, 2, 2) + layer("flat", "Flatten", "x") + layer("relu", "ReLU", "flat", "flat")
    found = exported(build_net(text + layer("y", "AbsVal", "x")))(x=np.float32([[[1, -2], [-3, 4]]]))

    assert_array_equal(found["y"], [[[1, 0], [0, 4]]])


def test_a_shared_weight_is_stored_once(build_net, exported):
    shared = 'param { name: "w" } param { name: "b" }'
    net = build_net(inp("x", 1, 3) + fc("a", "x", 3, shared) + fc("b", "a", 3, shared))

    model = exported(net)

    assert [tensor.name for tensor in model.model.graph.initializer] == ["a.0", "a.1"]
    model.agrees_with(net, x=rand(1, 3))


def test_layers_with_one_name_keep_their_own_weights(build_net, exported):
    twins = [layer("fc", "InnerProduct", "x", top, "inner_product_param { num_output: 1 }") for top in "ab"]
    net = build_net(inp("x", 1, 1) + "".join(twins))
    net.layers[-1].blobs[1].data[...] = 7

    assert exported(net, outputs=["b"])(x=rand(1, 1))["b"] == 7


def test_a_train_net_exports_its_test_phase_and_is_left_alone(build_net, exported):
    net = build_net(inp("x", 2, 2) + layer("bn", "BatchNorm", "x") + layer("y", "Dropout", "bn"), caffe.TRAIN)
    for blob, values in zip(net.params["bn"], ([2, 4], [8, 18], [2]), strict=True):
        blob.data[...] = values

    assert_allclose(exported(net)(x=np.float32([[3, 5], [1, -1]]))["y"], [[1, 1], [0, -1]], atol=1e-5)
    assert net.params["bn"][2].data == 2


def test_the_shapes_are_the_present_ones_unless_others_are_given(build_net, exported):
    net = build_net(inp("x", 1, 2, 4, 4) + conv("y", "x", 3, 3))
    net.blobs["x"].reshape(5, 2, 6, 7)

    assert exported(net).outputs == {"y": [5, 3, 4, 5]}
    assert exported(net, input_shapes={"x": (2, 2, 3, 3)}).outputs == {"y": [2, 3, 1, 1]}
    assert net.blobs["x"].shape == (5, 2, 6, 7)
    with pytest.raises(caffe.CaffeError, match=r'layer "y".*\(1, 5, 4, 4\)'):
        exported(net, input_shapes={"x": (1, 5, 4, 4)})


def test_hidden_state_starts_from_zero_with_a_warning(build_net, exported, warnings_logged):
    settings = 'recurrent_param { num_output: 2 weight_filler { type: "gaussian" } }'
    net = build_net(inp("x", 3, 1, 2) + inp("cont", 3, 1) + layer("y", "LSTM", "x cont", body=settings))

    exported(net).agrees_with(net, x=rand(3, 1, 2), cont=np.ones((3, 1), np.float32))
    assert 'layer "y" (LSTM): in ONNX its state starts from zero' in warnings_logged[0]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (layer("y", "Dropout", "x", body="dropout_param { sample_weights_test: true }"), "random numbers"),
        (
            layer(
                "y", "DummyData", body='dummy_data_param { shape { dim: 2 } data_filler { type: "uniform" } }'
            ),
            "random numbers",
        ),
        (
            layer("y", "Python", "x", body='python_param { module: "conformance_layers" layer: "Reverse" }'),
            "conformance_layers.Reverse, and Python code cannot be exported",
        ),
    ],
)
def test_a_layer_that_cannot_be_exported_is_named_and_the_old_file_stays(
    build_net, monkeypatch, text, complaint
):
    monkeypatch.syspath_prepend(CASES / "stock/layers/Python/files")
    net = build_net(inp("x", 2, 2) + text + layer("z", "TanH", "x"))
    net.export_onnx("net.onnx", outputs=["z"])
    old = Path("net.onnx").read_bytes()

    with pytest.raises(ExportError, match=f'layer "y".*{complaint}'):
        net.export_onnx("net.onnx")
    assert Path("net.onnx").read_bytes() == old


def test_wrong_arguments_are_named(build_net):
    net = build_net(inp("data", 2) + layer("prob", "TanH", "data"))

    with pytest.raises(SettingError, match=r'no blob "probs".\nDid you mean "prob"'):
        net.export_onnx("net.onnx", outputs=["probs"])
    with pytest.raises(SettingError, match=r"shape is given for \"x\", but the inputs are \['data'\]"):
        net.export_onnx("net.onnx", input_shapes={"x": [1]})
    with pytest.raises(FileError, match="Could not write file missing"):
        net.export_onnx("missing/net.onnx")


def test_weights_too_large_for_one_file_go_beside_it(build_net, exported, monkeypatch, warnings_logged):
    monkeypatch.setattr(file, "MAX_MODEL_BYTES", 4000)
    net = build_net(inp("x", 1, 40) + fc("y", "x", 40))

    exported(net).agrees_with(net, x=rand(1, 40))
    assert os.path.getsize("net.onnx") < 1000 and os.path.getsize("net.onnx.data") > 6400
    assert "go in net.onnx.data" in warnings_logged[0]


def test_export_needs_neither_onnx_nor_torch(build_net, onnx_file):
    build_net(inp("x", 1, 3) + fc("y", "x", 2))
    script = (
        "import sys; sys.modules.update(onnx=None, torch=None); from caffe.cli.main import main;"
        "sys.exit(main('export -model net.prototxt -output net.onnx -dynamic'.split()))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)

    assert onnx_file().outputs == {"y": ["batch", 2]}
