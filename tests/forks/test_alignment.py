"""Crops whose offset follows from the layers before them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from prototxt import conv, inp, layer, rand

import caffe


def upsample(name, bottom, kernel, stride):
    settings = f"convolution_param {{ num_output: 1 kernel_size: {kernel} stride: {stride} }}"
    return layer(name, "Deconvolution", bottom, body=settings)


def pool(name, bottom, kernel=2, stride=2):
    return layer(name, "Pooling", bottom, body=f"pooling_param {{ kernel_size: {kernel} stride: {stride} }}")


def fcn(stride, kernel):
    """With the geometry of FCN's VGG, for which the published offsets are 19, 5 and 27."""
    text = inp("data", 1, 1, 20, 20) + conv("p0", "data", 1, 3, "pad: 100") + layer("r", "ReLU", "p0", "p0")
    text += "".join(pool(f"p{n + 1}", f"p{n}") for n in range(5)) + conv("fc", "p5", 1, 7)
    return text + upsample("up", "fc", kernel, stride)


def test_auto_crop_finds_the_offset_that_fcn_32s_states(build_net, engine):
    stated = layer("stated", "Crop", "up data", body="crop_param { offset: 19 }")
    net = build_net(fcn(32, 64) + stated + layer("found", "AutoCrop", "up data"), engine=engine)
    net.params["up"][0].data[...] = rand(1, 1, 64, 64)
    out = net.forward(data=rand(1, 1, 20, 20))

    assert out["found"].std() > 0
    assert_array_equal(out["found"], out["stated"])


def test_a_bare_crop_cuts_at_zero_and_warns_with_fcn_16s_offsets(build_net, warnings_logged):
    text = fcn(2, 4) + layer("first", "Crop", "p4 up") + layer("sum", "Eltwise", "first up")
    net = build_net(text + upsample("big", "sum", 32, 16) + layer("second", "Crop", "big data"))
    net.forward(data=rand(1, 1, 20, 20))

    assert_array_equal(net.blobs["first"].data, net.blobs["p4"].data[..., :4, :4])
    (warning,) = warnings_logged
    assert '"first" by [5, 5], "second" by [27, 27]' in warning and "AutoCrop" in warning


def test_v1_crop_aligns_each_axis_by_itself(build_net, engine):
    text = """input: "x" input_dim: [1, 1, 5, 7]
        layers { name: "c" type: CONVOLUTION bottom: "x" top: "c"
                 convolution_param { num_output: 1 kernel_h: 3 kernel_w: 3 dilation: [1, 2] } }
        layers { name: "y" type: CROP bottom: "x" bottom: "c" top: "y" }"""
    x = np.arange(35, dtype=np.float32).reshape(1, 1, 5, 7)
    assert_array_equal(build_net(text, engine=engine).forward(x=x)["y"], x[..., 1:4, 2:5])


@pytest.mark.parametrize(
    ("like", "fact"),
    [
        (pool("like", "x"), "differ in scale by 2"),
        (conv("like", "x", 1, 2), "offset 1/2"),
        (conv("like", "x", 1, 1, "pad: 1"), "offset -1"),
        (inp("like", 1, 1, 2, 2), "cannot be traced to one blob"),
        (layer("like", "Flip", "x"), "cannot be traced to one blob"),
    ],
)
def test_auto_crop_says_why_it_cannot_align(build_net, like, fact):
    with pytest.raises(caffe.SettingError, match=rf'"y" \(AutoCrop\): .*{fact}'):
        build_net(inp("x", 1, 1, 4, 4) + like + layer("y", "AutoCrop", "x like"))


@pytest.mark.parametrize(
    ("like", "settings"),
    [
        (conv("like", "x", 1, 3, "pad: 1"), ""),
        (pool("like", "x"), ""),
        (conv("like", "x", 1, 3), "crop_param {}"),
    ],
    ids=["both meanings agree", "only the stock meaning is possible", "stated"],
)
def test_a_crop_with_one_result_does_not_warn(build_net, warnings_logged, like, settings):
    build_net(inp("x", 1, 1, 4, 4) + like + layer("y", "Crop", "x like", body=settings))
    assert not warnings_logged
