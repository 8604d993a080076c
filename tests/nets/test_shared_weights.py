"""A shared weight is stored once."""

import os
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import fc, inp, rand

import caffe

REFERENCE = os.environ.get("RECAFFE_REFERENCE")
SHARED = 'param { name: "w" } param { name: "b" }'
INPUT = inp("x", 1, 500)
SIAMESE = INPUT + "".join(fc(name, "x", 200, SHARED) for name in "abc")
X = rand(1, 500)

either_format = pytest.mark.parametrize("save", [caffe.Net.save, caffe.Net.save_hdf5])


@either_format
def test_three_branches_take_a_third_of_the_space_and_say_so_once(build_net, save, warnings_logged):
    net = build_net(SIAMESE)
    save(net, "once")
    save(net, "expanded", expand_shared=True)
    assert os.path.getsize("once") / os.path.getsize("expanded") == pytest.approx(1 / 3, 0.02)
    assert len(warnings_logged) == 1 and "expand_shared=True" in warnings_logged[0]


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


@either_format
@pytest.mark.skipif(not REFERENCE, reason="$RECAFFE_REFERENCE does not name an install of the real Caffe")
def test_the_real_caffe_loads_the_file_and_writes_one_three_times_as_large(build_net, save):
    net, name = build_net(SIAMESE), "ours.h5" if save is caffe.Net.save_hdf5 else "ours.caffemodel"
    save(net, name)
    np.save("x", X)
    script = f"""import caffe, numpy
net = caffe.Net("net.prototxt", caffe.TEST, weights="{name}")
numpy.save("c", net.forward(x=numpy.load("x.npy"))["c"])
net.save("theirs")"""
    subprocess.run([f"{REFERENCE}/bin/python", "-I", "-c", script], check=True, capture_output=True)

    assert_allclose(np.load("c.npy"), net.forward(x=X)["c"], atol=1e-4)
    assert os.path.getsize(name) / os.path.getsize("theirs") == pytest.approx(1 / 3, 0.03)
    assert_array_equal(build_net(SIAMESE, weights="theirs").params["b"][0].data, net.params["a"][0].data)
