"""Every blob acts as live memory, although a compiled forward produces only some."""

from random import Random

import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import conv, inp, layer, rand
from replay import assert_close

import caffe


def times(name, bottom, factor):
    return layer(name, "Power", bottom, body=f"power_param {{ scale: {factor} }}")


CHAIN = inp("x", 1, 2) + layer("a", "Scale", "x") + times("b", "a", 3) + times("y", "b", 5)


def test_a_kept_view_shows_every_later_forward(build_net, engine):
    net = build_net(CHAIN, engine=engine)
    x, b = net.blobs["x"].data[0], net.blobs["b"].data[0, 1:]
    for value in range(6):
        x[1] = value
        net.forward()
        assert b == 3 * value


def test_a_blob_read_late_is_that_of_the_forward_whatever_has_changed_since(build_net, engine):
    net = build_net(CHAIN, engine=engine)
    for _ in range(5):
        net.forward(x=[[1, 2]])
    net.blobs["x"].data[...] = net.params["a"][0].data[...] = 100
    net.blobs["x"].reshape(7, 2)
    assert net.blobs["b"].data.tolist() == [[3, 6]]


def test_a_write_through_a_kept_view_of_a_weight_is_never_missed(build_net, engine):
    net = build_net(CHAIN, engine=engine)
    scale = net.params["a"][0].data
    for value in range(8):
        scale[0] = value // 4
        assert net.forward(x=[[1, 1]])["y"][0, 0] == 15 * (value // 4)


def test_blobs_outlive_their_net(build_net, engine):
    net = build_net(CHAIN, engine=engine)
    y, b = net.forward(x=[[1, 2]])["y"], net.blobs["b"]
    del net
    assert (y.tolist(), b.data.tolist()) == ([[15, 30]], [[3, 6]])


def test_reading_a_blob_runs_no_host_layer_again(build_net, engine):
    source = layer(
        "x", "DummyData", body='dummy_data_param { shape { dim: 9 } data_filler { type: "gaussian" } }'
    )
    net = build_net(source + times("b", "x", 2) + times("y", "b", 4), engine=engine)
    assert_array_equal(net.forward()["y"], 4 * net.blobs["b"].data)


MIXED = (
    "force_backward: true\n"
    + inp("x", 1, 3, 6, 6)
    + conv("a", "x", 4, 3, "pad: 1")
    + layer("norm", "BatchNorm", "a", "a", "batch_norm_param { use_global_stats: false eps: 1 }")
    + layer("tanh", "TanH", "a", "a")
    + conv("b", "a", 4)
    + layer("sum", "Eltwise", "a b")
    + layer("flat", "Flatten", "sum")
    + layer("y", "Sigmoid", "flat")
)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("engine", [None, "onnx", "native", "torch"])
def test_any_order_of_calls_gives_what_plain_arrays_would(build_net, engine, seed):
    """The reference has a live view of everything, so none of its blobs is ever owed, lent or cached."""
    nets = []
    for own in engine, "torch":
        caffe.set_random_seed(seed)
        nets.append(build_net(MIXED, engine=own))
    random, kept, layers = Random(seed), {}, list(nets[0].layer_dict)
    blobs, plain = ([*net.blobs.values(), *net.params["a"], *net.params["b"]] for net in nets)
    for step in range(150):
        views = [(blob.data, blob.diff) for blob in plain]
        index = random.randrange(len(blobs))
        values = rand(*plain[index].shape, seed=step)
        action = random.choices(
            ["forward", "part", "read", "write", "keep", "drop", "resize", "back"], [9, 1, 3, 2, 1, 1, 1, 1]
        )[0]
        span, size = sorted(random.sample(layers, 2), key=layers.index), random.randint(4, 7)
        for net, blob in zip(nets, (blobs[index], plain[index]), strict=True):
            if action == "resize":
                net.blobs["x"].reshape(1, 3, size, 6)
            if action in ("forward", "resize", "back") or not step:
                net.forward(x=rand(*net.blobs["x"].shape, seed=step))
            if action == "back":
                net.backward(y=rand(*net.blobs["y"].shape, seed=step))
            elif action == "part":
                net.forward(start=span[0], end=span[1])
            elif action == "write":
                kept.get(blob, blob.data)[...] = values
        if action == "keep":
            kept[blobs[index]] = blobs[index].data
        elif action in ("drop", "resize"):
            kept.clear()
        elif action in ("read", "back"):
            assert_close(blobs[index].data, plain[index].data, 1e-4, what=f"step {step}")
        if action == "back":
            assert_close(blobs[index].diff, plain[index].diff, 1e-3, what=f"step {step}")
        for blob, view in kept.items():
            assert_allclose(view, views[blobs.index(blob)][0], 1e-3, 1e-4)
