"""A program's own torch settings do not change our numbers, and ours do not change its."""

from contextlib import contextmanager

import pytest
import torch
from numpy.testing import assert_array_equal
from prototxt import conv, fc, layer
from training import weights_of, write_solver

import caffe

DATA = """dummy_data_param { shape { dim: [16, 32, 6, 6] } shape { dim: 16 }
    data_filler { type: "gaussian" } data_filler { value: 1 } }"""
NET = (
    layer("data", "DummyData", tops="x label", body=DATA)
    + conv("conv", "x", 32, 3)
    + layer("norm", "BatchNorm", "conv", "conv")
    + layer("drop", "Dropout", "conv", "conv")
    + fc("out", "conv", 32)
    + layer("loss", "SoftmaxWithLoss", "out label")
)


@contextmanager
def changed(read, write, value):
    before = read()
    write(value)
    try:
        yield
    finally:
        write(before)


def rounding(settings):
    return changed(lambda: settings.fp32_precision, lambda x: setattr(settings, "fp32_precision", x), "bf16")


SETTINGS = {
    "inference_mode": torch.inference_mode,
    "no_grad": torch.no_grad,
    "autocast": lambda: torch.autocast("cpu", torch.bfloat16),
    "matmul precision": lambda: rounding(torch.backends.mkldnn.matmul),
    "convolution precision": lambda: rounding(torch.backends.mkldnn.conv),
    "every precision": lambda: rounding(torch.backends),
    "threads": lambda: changed(torch.get_num_threads, torch.set_num_threads, 3),
    "default type": lambda: changed(torch.get_default_dtype, torch.set_default_dtype, torch.float64),
    "default device": lambda: torch.device("meta"),
}


def state_of_torch():
    libraries = torch.backends
    products = libraries.mkldnn.matmul, libraries.mkldnn.conv, libraries.cuda.matmul, libraries.cudnn.conv
    return [
        torch.is_inference_mode_enabled(),
        torch.is_grad_enabled(),
        torch.is_autocast_enabled("cpu"),
        torch.get_num_threads(),
        torch.get_rng_state().tolist(),
        *(settings.fp32_precision for settings in products),
    ]


def new_solver():
    caffe.set_num_threads(1)
    return caffe.get_solver(write_solver(NET, "momentum: 0.9 random_seed: 2"), engine="torch")


def train(solver):
    """Each way in which work reaches torch: a step, single passes, a blob read late, and a chain."""
    solver.step(1)
    solver.net.forward()
    solver.net.backward()
    assert solver.net.blobs["conv"].diff.any()
    weights = solver.net.params["out"][0]
    caffe.Chain().axpy(-0.01, weights.diff_memory, weights)


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_callers_setting_changes_no_bit_and_is_left_as_it_was(setting):
    plain = new_solver()
    for _ in range(2):
        train(plain)

    with SETTINGS[setting]():
        before = state_of_torch()
        train(solver := new_solver())
        assert state_of_torch() == before
    train(solver)  # what was made under the setting must also serve without it

    assert_array_equal(weights_of(solver.net), weights_of(plain.net))


@pytest.mark.parametrize("setting", ["autocast", "matmul precision", "convolution precision", "threads"])
def test_the_settings_are_ours_while_a_graph_runs(setting):
    """Not every processor can round to bfloat16, so the numbers alone might not show it."""
    seen, solver = set(), new_solver()

    class Spy(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args=(), kwargs=None):
            if function in (torch.conv2d, torch.nn.functional.linear):
                products = torch.backends.mkldnn.matmul, torch.backends.mkldnn.conv
                rounds = torch.is_autocast_enabled("cpu") or "bf16" in [x.fp32_precision for x in products]
                seen.add((rounds, torch.get_num_threads()))
            return function(*args, **kwargs or {})

    with SETTINGS[setting](), Spy():
        solver.step(1)

    assert seen == {(False, 1)}


def test_our_precision_and_an_error_leave_nothing_behind():
    solver, before = new_solver(), state_of_torch()
    caffe.set_precision("bf16")
    try:
        solver.step(1)
        solver.net.blobs["label"].data[...] = 99
        with pytest.raises(caffe.DataError):
            solver.net.forward(start="conv")
    finally:
        caffe.set_precision("fp32")

    assert state_of_torch() == before
