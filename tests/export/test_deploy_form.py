"""Which layers an export leaves out, and what it may be called."""

import json
from pathlib import Path

import numpy as np
import pytest
from prototxt import fc, inp, layer

import caffe
from caffe.layer_types import registry

DATA = layer("d", "Data", "", "x label", 'data_param { source: "absent" batch_size: 1 }')
LOSS = layer("loss", "SoftmaxWithLoss", "fc label")


@pytest.fixture(autouse=True)
def _own_types(monkeypatch, tmp_path):
    monkeypatch.setattr(registry, "_types", dict(registry._types))

    @caffe.register_layer("Glossy", "LosslessResize", "AccuracyBoost", "Reevaluate")
    class Double(caffe.MathLayer):
        arity = caffe.Arity(bottoms=(1, 2))

        def compute(self, ops, bottoms, params):
            return [ops.scale(bottoms[0], 2)]

    @caffe.register_layer("Tally")
    class Tally(Double):
        is_metric = True

    Path("glossy.py").write_text(
        "import caffe\nclass Glossy(caffe.Layer):\n"
        "    def reshape(self, bottom, top):\n        for blob in top: blob.reshape(*bottom[0].shape)"
    )
    monkeypatch.syspath_prepend(tmp_path)


def glossy(name, bottoms, tops=None, body=""):
    return layer(name, "Python", bottoms, tops, body + ' python_param { module: "glossy" layer: "Glossy" }')


@pytest.fixture
def outputs(command):
    def summarize(tail, *flags):
        Path("net.prototxt").write_text(DATA + fc("fc", "x", 3) + tail)
        status, text, errors = command(
            "summary", "-model", "net.prototxt", "-input_shape", "1,2", "-json", *flags
        )
        assert status == 0, errors
        return list(json.loads(text)["outputs"])

    return summarize


@pytest.mark.parametrize("kind", ["Glossy", "LosslessResize", "AccuracyBoost", "Reevaluate"])
def test_a_types_name_does_not_make_it_a_loss(build_net, exported, outputs, kind):
    net = build_net(inp("x", 2) + layer("a", "AbsVal", "x") + layer("y", kind, "a"))

    assert exported(net)(x=np.float32([-1, 3]))["y"].tolist() == [2, 6]
    assert outputs(LOSS + layer("y", kind, "fc")) == ["y"]


def test_a_python_layers_name_does_not_make_it_a_loss(outputs):
    assert outputs(glossy("y", "fc")) == ["y"]


def test_a_layer_with_a_loss_beside_its_result_stays(outputs):
    tail = glossy("y", "fc", "y penalty", "loss_weight: [0, 1]") + layer("z", "TanH", "y")

    assert "z" in outputs(tail)


@pytest.mark.parametrize(
    "score",
    [
        layer("y", "Tally", "fc label"),
        glossy("y", "fc label", body="loss_weight: 1"),
        LOSS + layer("y", "Glossy", "fc label", body="loss_weight: 1"),
    ],
)
def test_a_layer_that_declares_itself_a_score_goes_without_a_word(outputs, warnings_logged, score):
    assert (outputs(score), warnings_logged) == (["fc"], [])


@pytest.mark.parametrize(
    "score",
    [
        layer("y", "Unheard", "fc label"),
        glossy("y", "fc label"),
        glossy("y", "fc", ""),
        LOSS + layer("y", "Glossy", "fc label"),
    ],
)
def test_a_layer_that_is_only_wired_as_a_score_is_named_when_it_goes(outputs, warnings_logged, score):
    assert outputs(score) == ["fc"]
    (line,) = warnings_logged
    assert 'layer "y"' in line and "left out" in line


def test_a_layer_that_compares_with_the_input_stays(outputs):
    assert outputs(glossy("y", "fc x")) == ["y"]


@pytest.mark.parametrize("name", ["x.h5", "x.pt", "x.pb", "x.onnx.gz"])
def test_a_name_that_promises_another_format_is_refused(build_net, command, name):
    net = build_net(inp("x", 2) + layer("y", "TanH", "x"))

    with pytest.raises(caffe.SettingError, match="promises another format"):
        net.export_onnx(name)
    status, _, errors = command("export", "-model", "net.prototxt", "-output", name)

    assert status == 1 and "Name it x.onnx" in errors and not Path(name).exists()


@pytest.mark.parametrize("name", ["x.caffemodel", "x.CAFFEMODEL"])
def test_onnx_is_never_written_as_a_caffemodel(build_net, name):
    with pytest.raises(caffe.SettingError, match="promises another format"):
        build_net(inp("x", 2) + layer("y", "TanH", "x")).export_onnx(name)


@pytest.mark.parametrize("name", ["x", "x.ONNX", "x-1.2", "x.caffemodel.onnx"])
def test_other_names_will_do(build_net, name):
    build_net(inp("x", 2) + layer("y", "TanH", "x")).export_onnx(name)

    assert Path(name).exists()
