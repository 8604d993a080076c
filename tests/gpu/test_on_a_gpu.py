"""What no stand-in can show. These run under `make test-gpu`."""

import pytest
from numpy.testing import assert_allclose
from prototxt import inp, layer, rand
from training import classifier, weights_of, write_solver

import caffe
from caffe.backends.torch.gpu.session import FUSE_IN_SOLVER_AT
from caffe.runtime.mode import mode

pytestmark = pytest.mark.skipif("not config.getoption('gpu')", reason="needs --gpu")


@pytest.fixture(params=["fp32", "tf32"])  # the second has the channels last
def precision(request, monkeypatch):
    monkeypatch.setattr(mode, "precision", request.param)
    return request.param


def test_a_step_is_captured_and_fused_and_trains_as_on_the_cpu(precision, warnings_logged):
    def trained():
        solver = caffe.get_solver(write_solver(classifier(), "momentum: 0.9 random_seed: 2", rate=0.001))
        solver.step(FUSE_IN_SOLVER_AT + 5)
        return weights_of(solver.net)

    on_gpu = trained()
    caffe.set_mode_cpu()

    assert warnings_logged == []
    assert_allclose(on_gpu, trained(), atol=1e-4 if precision == "fp32" else 1e-2)


def test_a_padded_average_has_the_gradient_that_it_has_on_the_cpu(build_net, precision):
    def gradient():
        pool = layer("y", "Pooling", "x", body="pooling_param { pool: AVE kernel_size: 3 pad: 1 }")
        net = build_net("force_backward: true " + inp("x", 2, 4, 8, 8) + pool, caffe.TRAIN)
        net.forward(x=rand(2, 4, 8, 8))
        return net.backward(y=rand(2, 4, 8, 8, seed=1))["x"].copy()

    on_gpu = gradient()
    caffe.set_mode_cpu()

    assert_allclose(on_gpu, gradient(), atol=1e-5)
