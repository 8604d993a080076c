"""Cost is linear in a net's layers, and memory is flat over forwards and over nets."""

import gc
import sys
import weakref
from random import Random

import numpy as np
import pytest
from prototxt import conv, inp, layer

import caffe
from caffe.core import log

SMALL = inp("x", 1, 3, 8, 8) + conv("a", "x", 4, 3) + layer("b", "ReLU", "a") + conv("y", "b", 2)


def chain(length):
    links = (layer(f"b{i + 1}", "Power", f"b{i}", body="power_param { shift: 1 }") for i in range(length))
    return "force_backward: true\n" + inp("b0", 1) + "".join(links)


def calls_made(run):
    """Unlike a time, a count of calls does not depend on what else the machine is doing."""
    calls = []
    sys.setprofile(lambda *_: calls.append(None))
    try:
        run()
    finally:
        sys.setprofile(None)
    return len(calls)


def test_loading_ten_times_the_layers_is_ten_times_the_work(build_net):
    short, long = (calls_made(lambda n=length: build_net(chain(n))) for length in (50, 500))
    assert long < 10.5 * short


def test_a_chain_of_3000_layers_meets_no_recursion_limit(build_net, engine):
    log.set_level(1)
    net = build_net(chain(3000), engine=engine)
    assert net.forward(b0=[0])["b3000"] == 3000 and net.blobs["b1500"].data == 1500
    assert net.backward(b3000=[2])["b0"] == 2


def live_objects():
    gc.collect()
    return sys.getallocatedblocks()


@pytest.mark.parametrize("engine", [None, "torch"])
def test_forwards_with_changing_shapes_accumulate_nothing(build_net, engine):
    caffe.set_num_threads(1)
    net, random, counts = build_net(SMALL, engine=engine), Random(0), []
    for _ in range(2):
        for _ in range(400):
            net.blobs["x"].reshape(1, 3, random.randint(4, 60), random.randint(4, 60))
            net.forward(x=np.ones(net.blobs["x"].shape))
        counts.append(live_objects())
    assert counts[1] - counts[0] < 400


def test_nets_that_are_built_and_dropped_accumulate_nothing(build_net):
    log.set_level(1)
    build_net(SMALL)
    counts = []
    for _ in range(2):
        for _ in range(100):
            caffe.Net("net.prototxt", caffe.TEST).forward()
        counts.append(live_objects())
    assert counts[1] - counts[0] < 100


@pytest.mark.parametrize("forwards", [1, 5])
def test_a_dropped_net_frees_its_weights_without_a_collection(build_net, engine, forwards):
    build_net(SMALL, engine=engine).forward()  # an engine's first import leaves frames that hold the net
    net = build_net(SMALL, engine=engine)
    for _ in range(forwards):
        net.forward()
    memory = weakref.ref(net.params["a"][0].data_memory)
    del net
    assert memory() is None


def test_lrn_over_very_many_channels_needs_no_square_of_them(build_net, engine):
    body = "lrn_param { local_size: 3 alpha: 3 beta: 1 }"
    net = build_net(inp("x", 1, 200_000, 1, 1) + layer("y", "LRN", "x", body=body), engine=engine)
    y = net.forward(x=np.full((1, 1, 1, 1), 2))["y"].ravel()
    assert y[[0, 1, 100_000, -1]] == pytest.approx([2 / 9, 2 / 13, 2 / 13, 2 / 9], 1e-5)
