"""Training on the kernels repeats bit for bit, and a warm step takes no new memory."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import conv, fc, inp, layer, rand
from training import weights_of, write_solver

import caffe
from caffe.backends.native import part
from caffe.backends.native.schedule.program import Program

BODY = (
    conv("a", "x", 32, 3, "pad: 1")
    + layer("bn", "BatchNorm", "a", "a")
    + layer("scale", "Scale", "a", "a", "scale_param { bias_term: true }")
    + layer("relu", "ReLU", "a", "a")
    + conv("b", "a", 32, 3, "pad: 1")
    + conv("c", "b", 32, 3, "group: 32 stride: 2")
    + layer("lrn", "LRN", "c")
    + layer("pool", "Pooling", "lrn", body="pooling_param { kernel_size: 3 stride: 2 }")
    + layer("drop", "Dropout", "pool", "pool")
)
HEAD = fc("out", "pool", 40) + layer("loss", "SoftmaxWithLoss", "out label")
NET = inp("x", 8, 3, 32, 32) + inp("label", 8) + BODY + HEAD


def solver_of(settings="", net=NET):
    settings += " momentum: 0.9 weight_decay: 0.01 random_seed: 3"
    solver = caffe.get_solver(write_solver(net, settings, rate=1e-4), engine="native")
    solver.net.blobs["x"].data[...] = rand(*solver.net.blobs["x"].shape)
    return solver


@pytest.fixture
def calls(monkeypatch):
    """The programs that have run so far."""
    made, run = [], Program.__call__
    monkeypatch.setattr(Program, "__call__", lambda self, *given: made.append(self) or run(self, *given))
    return made


@pytest.mark.parametrize("settings", ["", 'type: "Adam" clip_gradients: 0.5', "iter_size: 2"])
def test_the_weights_are_the_same_on_any_number_of_threads(monkeypatch, settings):
    def trained(threads):
        monkeypatch.setattr(part, "get_num_threads", lambda: threads)  # even above the machine's cores
        solver = solver_of(settings)
        solver.step(4)
        return weights_of(solver.net)

    alone = trained(1)

    assert not np.array_equal(alone, weights_of(solver_of(settings).net))
    for threads in 2, 3, 7:
        assert_array_equal(trained(threads), alone)


def test_a_step_is_one_native_call(calls):
    solver_of().step(5)

    assert len(calls) == 5 and len(set(calls)) <= 2  # the first step starts from empty histories


def test_a_warm_step_takes_no_memory_the_size_of_a_blob():
    solver = solver_of()
    solver.step(5)

    tracemalloc.start()
    solver.step(5)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()

    assert peak < solver.net.params["out"][0].data.nbytes == 250_880


def test_a_script_that_keeps_editing_weights_gets_the_kernels_and_right_results(build_net, calls):
    text = "force_backward: true " + inp("x", 1, 3, 32, 32) + BODY
    net, plain = build_net(text, engine="native"), build_net(text, engine="onnx")
    plain.share_with(net)
    net.params["bn"][1].data[...] = net.params["bn"][2].data[...] = 1
    for turn in range(4):
        net.params["b"][0].data[...] = rand(32, 32, 3, 3, seed=turn)
        before = len(calls)
        found, wanted = (x.forward(x=rand(1, 3, 32, 32))["pool"] for x in (net, plain))

        assert_allclose(found, wanted, atol=1e-4 * abs(wanted).max())
        assert len(calls) > before
