"""A shared weight is stored once."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import fc, inp, rand

import caffe
from caffe.proto.caffe_pb2 import NetParameter

REFERENCE = os.environ.get("RECAFFE_REFERENCE")
SHARED = 'param { name: "w" } param { name: "b" }'
INPUT = inp("x", 1, 500)
SIAMESE = INPUT + "".join(fc(name, "x", 200, SHARED) for name in "abc")
X = rand(1, 500)

either_format = pytest.mark.parametrize("save", [caffe.Net.save, caffe.Net.save_hdf5])


@either_format
def test_three_branches_take_a_third_of_the_space(build_net, save):
    net = build_net(SIAMESE)
    save(net, "once")
    save(net, "expanded", expand_shared=True)
    assert os.path.getsize("once") / os.path.getsize("expanded") == pytest.approx(1 / 3, 0.02)


def test_a_caffemodel_has_a_shape_and_no_values_for_a_shared_weight_and_says_so(build_net, warnings_logged):
    net = build_net(SIAMESE)
    net.save("expanded", expand_shared=True)
    net.save_hdf5("linked")
    assert not warnings_logged
    net.save("once")
    net.save("once")

    stored = {x.name: x.blobs for x in NetParameter.FromString(Path("once").read_bytes()).layer}
    assert [(list(x.shape.dim), len(x.data)) for x in stored["c"]] == [([200, 500], 0), ([200], 0)]
    assert len(warnings_logged) == 1 and "expand_shared=True" in warnings_logged[0]


@pytest.mark.parametrize(("text", "version"), [(INPUT + fc("a", "x", 2), 1), (SIAMESE, 2)])
def test_a_caffemodel_has_the_oldest_format_version_that_can_say_it(build_net, text, version):
    build_net(text).save("saved")
    assert NetParameter.FromString(Path("saved").read_bytes()).format_version == version


def test_any_reader_of_hdf5_finds_a_shared_weight_under_every_layer(build_net):
    net = build_net(SIAMESE)
    net.params["a"][1].diff[...] = 3
    net.save_hdf5("once", write_diff=True)

    with h5py.File("once") as file:
        assert_array_equal(file["data/c/0"], net.params["a"][0].data)
        assert_array_equal(file["diff/c/1"], np.full(200, 3))


def test_a_script_may_give_a_sharing_layer_values_of_its_own(build_net):
    build_net(SIAMESE).save("once")
    message = NetParameter.FromString(Path("once").read_bytes())
    message.layer[-1].blobs[1].data.extend([7] * 200)
    Path("edited").write_bytes(message.SerializeToString())

    assert (build_net(INPUT + fc("c", "x", 200), weights="edited").params["c"][1].data == 7).all()


@either_format
def test_any_one_branch_loads_alone_and_unshared_branches_do_not_alias(build_net, save):
    net = build_net(SIAMESE)
    save(net, "once")
    apart = build_net(INPUT + fc("b", "x", 200) + fc("c", "x", 200), weights="once")
    apart.params["b"][0].data[...] = 0
    assert_array_equal(apart.params["c"][0].data, net.params["a"][0].data)


@either_format
def test_a_parameter_shared_under_another_shape_is_loaded_in_that_shape(build_net, save):
    loose = 'param { name: "w" share_mode: PERMISSIVE }'
    net = build_net(inp("x", 1, 2) + fc("a", "x", 3, loose) + fc("b", "a", 2, loose))
    save(net, "once")
    alone = build_net(inp("x", 1, 3) + fc("b", "x", 2), weights="once")
    assert_array_equal(alone.params["b"][0].data, net.params["a"][0].data.reshape(2, 3))
    assert_array_equal(alone.params["b"][1].data, net.params["b"][1].data)


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (fc("b", "x", 4, 'param { name: "w" }'), r'"w" has shape \(4, 2\), but in "a" it has \(3, 2\)'),
        (fc("b", "x", 3, 'param { name: "w" lr_mult: 2 }'), '"w" has another lr_mult in "a"'),
    ],
)
def test_layers_that_disagree_on_a_shared_parameter_are_both_named(build_net, second, message):
    with pytest.raises(caffe.CaffeError, match=f'layer "b".*{message}'):
        build_net(inp("x", 1, 2) + fc("a", "x", 3, 'param { name: "w" lr_mult: 1 }') + second)


def in_real_caffe(weights):
    """It runs the branch "c" of net.prototxt, and saves the net as "theirs"."""
    np.save("x", X)
    script = f"""import caffe, numpy
net = caffe.Net("net.prototxt", caffe.TEST, weights="{weights}")
numpy.save("c", net.forward(x=numpy.load("x.npy"))["c"])
net.save("theirs")"""
    return subprocess.run([f"{REFERENCE}/bin/python", "-I", "-c", script], capture_output=True, text=True)


@pytest.mark.skipif(not REFERENCE, reason="$RECAFFE_REFERENCE does not name an install of the real Caffe")
@pytest.mark.parametrize("deploy", [SIAMESE, INPUT + fc("c", "x", 200)], ids=["whole", "one branch"])
def test_the_real_caffe_gets_the_shared_weights_or_stops(build_net, deploy):
    net = build_net(SIAMESE)
    net.save("once.caffemodel")
    net.save("expanded.caffemodel", expand_shared=True)
    net.save_hdf5("once.h5")
    Path("net.prototxt").write_text(deploy)

    refused = in_real_caffe("once.caffemodel")
    assert refused.returncode and "(100000 vs. 0)" in refused.stderr
    for name in "expanded.caffemodel", "once.h5":
        assert in_real_caffe(name).returncode == 0
        assert_allclose(np.load("c.npy"), net.forward(x=X)["c"], atol=1e-4)
        assert_array_equal(build_net(deploy, weights="theirs").params["c"][0].data, net.params["a"][0].data)
