"""Layers written against pycaffe's interface."""

from pathlib import Path

import numpy as np
import pytest
from prototxt import fc, inp, layer
from pycaffe.nets import FORCE, assert_close

import caffe


def test_python_layer_param_str_phase_and_data_dependent_shape(build, python_layer):
    class Keep(caffe.Layer):
        def setup(self, bottom, top):
            self.limit = float(self.param_str) + self.phase

        def reshape(self, bottom, top):
            pass

        def forward(self, bottom, top):
            kept = bottom[0].data[bottom[0].data > self.limit]
            top[0].reshape(len(kept), 1)
            top[0].data[:, 0] = kept

    double = layer("out", "Power", "keep", body="power_param { scale: 2 }")
    net = build(inp("data", 4) + python_layer(Keep, "keep", "data", param_str="0.5") + double)
    assert_close(net.forward(data=np.arange(4))["out"], [[4], [6]])
    assert_close(net.forward(data=np.arange(4) + 1)["out"], [[4], [6], [8]])


def test_python_data_layer_is_reached_through_net_layers(build, python_layer):
    # Data layers load in reshape(), so it must run exactly once before each forward().
    class Source(caffe.Layer):
        def setup(self, bottom, top):
            self.queue = [np.zeros(1)]

        def reshape(self, bottom, top):
            self.item = self.queue.pop(0)
            top[0].reshape(*self.item.shape)

        def forward(self, bottom, top):
            top[0].data[...] = self.item

    net = build(python_layer(Source, "src"))
    net.layers[0].queue.extend(np.arange(n) for n in (2, 2, 5))
    for n in (2, 2, 5):
        assert_close(net.forward()["src"], np.arange(n))


def test_python_layer_with_add_blob_is_trained(sgd, python_layer):
    class Gain(caffe.Layer):
        def setup(self, bottom, top):
            self.blobs.add_blob(1)
            self.blobs[0].data[0] = 3

        def reshape(self, bottom, top):
            top[0].reshape(*bottom[0].shape)

        def forward(self, bottom, top):
            top[0].data[...] = bottom[0].data * self.blobs[0].data[0]

        def backward(self, top, propagate_down, bottom):
            self.blobs[0].diff[0] += (top[0].diff * bottom[0].data).sum()

    solver = sgd(inp("data", 4) + python_layer(Gain, "gain", "data", body="loss_weight: 1"))
    solver.net.blobs["data"].data[...] = [1, 2, 3, 4]
    solver.step(2)
    assert_close(solver.net.params["gain"][0].data, [1.0])


def test_python_loss_backward_is_used_as_written(build, python_layer):
    seen = []

    class Odd(caffe.Layer):
        def setup(self, bottom, top):
            pass

        def reshape(self, bottom, top):
            top[0].reshape(1)

        def forward(self, bottom, top):
            top[0].data[0] = 0

        def backward(self, top, propagate_down, bottom):
            seen.append(list(propagate_down))
            bottom[0].diff[...] = top[0].diff[0]

    net = build(
        inp("data", 2, 4)
        + inp("y", 2)
        + fc("out", "data", 3)
        + python_layer(Odd, "loss", "out y", body="loss_weight: 2.5"),
        caffe.TRAIN,
    )
    net.forward()
    net.backward()
    assert seen == [[True, False]]
    assert_close(net.params["out"][1].diff, [5, 5, 5])


class Copy(caffe.Layer):
    def reshape(self, bottom, top):
        top[0].reshape(*bottom[0].shape)

    def forward(self, bottom, top):
        top[0].data[...] = bottom[0].data


@pytest.mark.parametrize(("phase", "name"), [(caffe.TRAIN, "TRAIN"), (caffe.TEST, "TEST")])
def test_a_layer_gets_stock_and_faster_rcnn_attributes(build_net, python_layer, phase, name):
    net = build_net(inp("x", 2) + python_layer(Copy, "y", "x", param_str="'gain': 3"), phase)
    found = net.layer_dict["y"]
    assert (found.param_str, found.param_str_, found.type) == ("'gain': 3", "'gain': 3", "Python")
    assert found.phase == phase and str(found.phase) == f"{found.phase}" == name
    assert str({"phase": found.phase}) == str({"phase": phase}) == f"{{'phase': {phase:d}}}"


def test_a_top_may_have_no_axes(build, python_layer):
    class Phase(caffe.Layer):
        def reshape(self, bottom, top):
            top[0].reshape()

        def forward(self, bottom, top):
            top[0].data[()] = self.phase

    assert [build(python_layer(Phase, "phase"), phase).forward()["phase"] for phase in (0, 1)] == [0, 1]


@pytest.mark.parametrize("method", ["setup", "reshape", "forward", "backward"])
def test_a_layers_exception_passes_through_unwrapped(build_net, python_layer, method):
    error = KeyError("mine")

    def fail(*_):
        raise error

    text = FORCE + inp("x", 2) + python_layer(type("Failing", (Copy,), {method: fail}), "y", "x")
    with pytest.raises(KeyError) as caught:
        net = build_net(text)
        net.forward()
        net.backward()
    assert caught.value is error


def test_a_layers_parameters_are_saved_loaded_and_shared(build_net, python_layer):
    class Holder(Copy):
        def setup(self, bottom, top):
            self.blobs.add_blob(2)

    text = inp("x", 2) + python_layer(Holder, "y", "x")
    first, second = build_net(text), build_net(text)
    first.layers[1].blobs[0].data[...] = [1, 2]
    first.save("w.caffemodel")
    first.params["y"][0].data[...] = -1
    first.copy_from("w.caffemodel")
    second.share_with(first)
    first.params["y"][0].data[0] = 5
    assert_close(second.layers[1].blobs[0].data, [5, 2])


def from_module(module, name="Mine"):
    return inp("x", 1) + layer(
        "y", "Python", "x", body=f'python_param {{ module: "{module}" layer: "{name}" }}'
    )


def test_a_missing_module_is_an_import_error_that_names_it(build_net):
    with pytest.raises(
        ImportError, match=r'(?s)layer "y".*No module named "absent.layers".*PYTHONPATH'
    ) as caught:
        build_net(from_module("absent.layers"))
    assert isinstance(caught.value, caffe.CaffeError)


@pytest.mark.parametrize(
    ("module", "name"), [("os", "getcwd"), ("caffe", "Net"), ("caffe", "MathLayer"), ("os", "Nothing")]
)
def test_only_a_subclass_of_layer_is_called(build_net, module, name):
    with pytest.raises(caffe.SettingError, match=f'no subclass of caffe.Layer named "{name}"'):
        build_net(from_module(module, name))


@pytest.mark.parametrize("kind", ["Net", "Classifier", "Detector"])
def test_with_python_layers_off_the_module_is_never_imported(monkeypatch, tmp_path, kind):
    monkeypatch.syspath_prepend(tmp_path)
    Path("untrusted.py").write_text("open('imported', 'w').close()")
    Path("net.prototxt").write_text(from_module("untrusted"))
    with pytest.raises(caffe.SettingError, match='"untrusted", and Python layers are off'):
        getattr(caffe, kind)("net.prototxt", "w.caffemodel", allow_python_layers=False)
    assert not Path("imported").exists()
