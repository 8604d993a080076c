"""Fused kernels are used only if they agree with the interpreter. Here Inductor compiles them for the CPU."""

import shutil

import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import layer
from training import classifier, weights_of, write_solver

import caffe
from caffe.backends.torch.gpu import session


def trained(steps=9):
    net = (
        classifier()
        + layer("lrn", "LRN", "conv")
        + layer("total", "Reduction", "lrn", body="loss_weight: 0.01")
    )
    settings = "momentum: 0.9 weight_decay: 0.1 random_seed: 3"
    solver = caffe.get_solver(write_solver(net, settings, policy='lr_policy: "exp" gamma: 0.8'))
    solver.step(steps)
    return weights_of(solver.net)


@pytest.fixture
def unfused(pretend_gpu, monkeypatch):
    """The weights of a training without fusion. Later ones fuse at their fifth step."""
    pretend_gpu()
    weights = trained()
    monkeypatch.setattr(session, "FUSE_IN_SOLVER_AT", 5)
    return weights


@pytest.mark.skipif(not shutil.which("g++"), reason="on a CPU, Inductor needs a C++ compiler")
def test_inductor_fuses_a_whole_step_that_then_trains_alike(unfused, monkeypatch, tmp_path, warnings_logged):
    from torch._inductor import metrics

    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path))
    metrics.reset()
    # The stand-in can replay only torch's own calls, so these kernels run without a capture.
    monkeypatch.setattr(session.Capture, "__init__", uncaptured)
    monkeypatch.setattr(session.Capture, "__call__", lambda self, inputs: self.function(inputs))

    assert_allclose(trained(), unfused, atol=1e-5)
    assert warnings_logged == []
    assert 0 < metrics.generated_kernel_count < metrics.ir_nodes_pre_fusion


def uncaptured(self, function, like, gpu, channels_last):
    self.size = self.last_use = 0
    self.function = lambda inputs: function([x.contiguous() for x in inputs])


def test_fused_kernels_may_round_otherwise(unfused, monkeypatch, warnings_logged):
    def rounding_otherwise(function, like):
        return lambda inputs: [torch.nextafter(y, y * 2) if y.dim() else y for y in function(inputs)]

    monkeypatch.setattr(session, "fused", rounding_otherwise)
    weights = trained()

    assert_allclose(weights, unfused, atol=1e-5)
    assert (weights != unfused).any() and warnings_logged == []


def slightly_wrong(function, like):
    return lambda inputs: [y * 1.001 for y in function(inputs)]


def failing(function, like):
    raise RuntimeError("no Triton here")


@pytest.mark.parametrize(("compiler", "cause"), [(slightly_wrong, "is off by"), (failing, "no Triton here")])
def test_a_failed_fusion_is_named_and_changes_no_bit(unfused, monkeypatch, warnings_logged, compiler, cause):
    monkeypatch.setattr(session, "fused", compiler)

    assert_array_equal(trained(), unfused)
    (warning,) = warnings_logged
    assert "cannot be fused" in warning and cause in warning
