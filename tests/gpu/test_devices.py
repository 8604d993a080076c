"""What GPU mode relies on, checked without a GPU: which copies are made, and where tensors are created."""

import re
import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from pretend_gpu import OneDevice
from prototxt import conv, fc, inp, rand
from training import MOMENTUM, classifier, weights_of, write_solver

import caffe

CASES = Path(__file__).parents[1] / "cases"


def test_a_step_sends_only_the_batch_and_fetches_only_what_is_read(pretend_gpu):
    gpu = pretend_gpu("cpu")
    solver = caffe.get_solver(write_solver(classifier(random=False), 'type: "Adam" momentum: 0.9'))
    solver.step(20)  # the first batches were loaded before the layer knew of the GPU
    gpu.uploads.clear()
    gpu.downloads.clear()

    solver.step(2)
    labels, numbers_of_the_rule, pictures = 4 * 4, 7 * 4, 4 * 64  # bytes
    assert sorted(gpu.uploads) == sorted([labels, numbers_of_the_rule, pictures] * 2)
    assert not gpu.downloads
    solver.net.blobs["out"].data.sum()
    assert gpu.downloads == [4 * 3]


def test_a_held_view_and_the_device_stay_in_step(pretend_gpu, build_net):
    pretend_gpu("cpu")
    net = build_net(inp("x", 1, 2) + fc("y", "x", 1))
    (weights, bias), x, y = (blob.data for blob in net.params["y"]), net.blobs["x"].data, net.blobs["y"].data

    for scale in 1, 3:
        weights[...], bias[...], x[...] = [[2 * scale, 5]], 1, [[scale, -1]]
        net.forward()
        assert y.item() == 2 * scale * scale - 4


def test_training_may_move_between_devices(pretend_gpu):
    path = write_solver(classifier(), "momentum: 0.9 random_seed: 2")
    still = caffe.get_solver(path)
    still.step(6)

    pretend_gpu("cpu")
    moved = caffe.get_solver(path)
    for set_mode in caffe.set_mode_gpu, caffe.set_mode_cpu, caffe.set_mode_gpu:
        set_mode()
        moved.step(2)

    assert_allclose(weights_of(moved.net), weights_of(still.net), atol=1e-6)


def test_the_mode_carries_over_to_a_new_thread(pretend_gpu, build_net):
    gpu, net = pretend_gpu("cpu"), build_net(inp("x", 1, 7) + fc("y", "x", 1))

    thread = threading.Thread(target=lambda: net.forward(x=rand(1, 7)))
    thread.start()
    thread.join()

    assert gpu.downloads == [1]


def test_a_gpu_that_is_not_there_is_named(pretend_gpu):
    pretend_gpu("cpu")

    with pytest.raises(caffe.CaffeError, match="no GPU 2: they are numbered from 0 to 1"):
        caffe.set_device(2)


def test_the_check_for_mixed_devices_can_fail():
    with OneDevice(), pytest.raises(AssertionError, match="mixes"):
        torch.zeros(2, 2, device="meta").index_select(0, torch.arange(2))


@pytest.mark.parametrize("kind", MOMENTUM)
def test_a_solver_makes_no_tensor_on_the_wrong_device(pretend_gpu, kind):
    pretend_gpu("meta")
    settings = f'type: "{kind}" momentum: {MOMENTUM[kind]} clip_gradients: 1 iter_size: 2 weight_decay: 1'
    solver = caffe.get_solver(write_solver(classifier(), settings))

    with OneDevice():
        solver.step(2)

    assert solver.net.params["out"][0].data_memory.device.place.type == "meta"


def math_nets():
    """Those that run on inputs of zeros."""
    others = "Python|source|file|base_lr|MultiBoxLoss|DetectionEvaluate"
    for path in sorted(CASES.rglob("*.prototxt")):
        if 'type: "Input"' in (text := path.read_text()) and not re.search(others, text):
            yield path


@pytest.mark.parametrize("folder", sorted({path.parent.name for path in math_nets()}))
def test_no_layer_makes_a_tensor_on_the_wrong_device(pretend_gpu, folder):
    gpu = pretend_gpu("meta")
    for path in (path for path in math_nets() if path.parent.name == folder):
        net = caffe.Net(path, caffe.TRAIN)
        with OneDevice():
            net.forward()
            for name in net.outputs:
                net.blobs[name].diff[...] = 1
            net.backward()

        computed = [blob.data_memory.device for blob in net.blobs.values()]
        assert all(device is gpu or device is caffe.core.device.HOST for device in computed), path


def test_bf16_rounds_products_and_fp32_does_not(pretend_gpu, build_net):
    net = build_net(inp("x", 2, 8, 5, 5) + conv("c", "x", 8, 3) + fc("y", "c", 6), engine="torch")
    exact = net.forward(x=rand(2, 8, 5, 5))["y"].copy()

    caffe.set_precision("bf16")
    rounded = net.forward()["y"].copy()
    caffe.set_precision("fp32")

    assert 1e-4 < abs(rounded - exact).max() / abs(exact).max() < 2e-2
    assert np.array_equal(net.forward()["y"], exact)
    with pytest.raises(caffe.CaffeError, match="fp32, tf32, bf16"):
        caffe.set_precision("fp16")
