"""A weight file can show which fork's layer is meant. That choice must go wherever the weights go."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from prototxt import fc, inp, layer, rand
from training import write_solver

import caffe

X = rand(2, 2, 2, 3)
STANDARD = (X - X.mean((0, 2, 3), keepdims=True)) / X.std((0, 2, 3), keepdims=True)
# By type: the blobs of the fork that is not the default, and its result.
FORKS = {
    "BN": ([[2, 2], [1, 1]], 2 * STANDARD + 1),
    "Normalize": ([], X / np.linalg.norm(X, axis=1, keepdims=True)),
}


class Case:
    def __init__(self, kind, weights_file):
        blobs, self.expected = FORKS[kind]
        self.text = inp("x", *X.shape) + layer("y", kind, "x") + fc("out", "y", 1, "loss_weight: 1")
        self.weights = weights_file(*blobs)

    def check(self, net):
        assert_allclose(net.forward(x=X, blobs=["y"])["y"], self.expected, atol=1e-4)

    def solver(self, settings):
        return caffe.get_solver(write_solver(self.text, f"test_iter: 1 test_interval: 9 {settings}", rate=0))


@pytest.fixture(params=FORKS)
def case(request, weights_file):
    return Case(request.param, weights_file)


def test_it_reaches_test_nets(case):
    case.check(case.solver(f'weights: "{case.weights.name}"').test_nets[0])


def test_it_reaches_test_nets_that_have_run_before_the_weights_come(case):
    solver = case.solver("")
    solver.test_nets[0].forward(x=X)
    solver.net.copy_from(case.weights)
    case.check(solver.test_nets[0])


def test_it_reaches_a_net_that_shares(case, build_net, engine):
    other = build_net(case.text, engine=engine)
    other.forward(x=X)
    other.share_with(build_net(case.text, weights=case.weights))
    case.check(other)


@pytest.mark.parametrize("save", [caffe.Net.save, caffe.Net.save_hdf5])
def test_it_reaches_saved_weights(case, build_net, save):
    save(build_net(case.text, weights=case.weights), "saved")
    case.check(build_net(case.text, weights="saved"))


@pytest.mark.parametrize("snapshot_format", ["BINARYPROTO", "HDF5"])
def test_it_reaches_snapshots(case, snapshot_format):
    case.solver(f'weights: "{case.weights.name}" snapshot_format: {snapshot_format}').snapshot()
    solver = case.solver("")
    solver.restore(next(Path().glob("*.solverstate*")))
    case.check(solver.net)
    case.check(solver.test_nets[0])


@pytest.mark.parametrize("phase", [caffe.TRAIN, caffe.TEST])
def test_it_reaches_exports(case, build_net, phase):
    import onnxruntime

    build_net(case.text, phase, weights=case.weights).export_onnx("net.onnx", outputs=["y"])
    (y,) = onnxruntime.InferenceSession("net.onnx").run(["y"], {"x": X})
    assert_allclose(y, case.expected, atol=1e-4)


@pytest.mark.parametrize("save", [caffe.Net.save, caffe.Net.save_hdf5])
def test_it_reaches_a_layer_that_shares_by_name(build_net, weights_file, save):
    blobs, expected = FORKS["BN"]
    shared = 'param { name: "a" } param { name: "b" }'
    text = inp("x", *X.shape) + layer("y", "BN", "x", body=shared) + layer("twin", "BN", "x", body=shared)
    net = build_net(text, weights=weights_file(*blobs))
    save(net, "saved")

    assert_allclose(net.forward(x=X)["twin"], expected, atol=1e-4)
    assert_allclose(build_net(text, weights="saved").forward(x=X)["twin"], expected, atol=1e-4)
