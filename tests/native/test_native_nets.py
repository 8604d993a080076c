"""Which nets reach the kernels, and what happens to those that the kernels cannot hold."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from caffe.backends.native.codegen import host
from caffe.backends.native.schedule import arena, regions
from caffe.backends.native.session import shared_library
from caffe.runtime.kernels import NATIVE_BY_DEFAULT

by_default = pytest.mark.skipif(not NATIVE_BY_DEFAULT, reason="the native engine is not the default here")

FILLERS = 'weight_filler { type: "xavier" } bias_filler { type: "gaussian" }'


def layer(kind, bottoms, top, settings=""):
    names = " ".join(f'bottom: "{name}"' for name in bottoms.split())
    return f'layer {{ name: "{top}" type: "{kind}" {names} top: "{top}" {settings} }}\n'


def convolution(bottom, top, settings, kind="Convolution"):
    return layer(kind, bottom, top, f"convolution_param {{ {settings} {FILLERS} }}")


def with_input(shape, *layers):
    return f'input: "x" input_shape {{ dim: {list(shape)} }}\n' + "".join(layers)


def engines(net):
    return {engine for found in net.runner.engines().values() for engine in found} - {"host"}


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def forward(net, x):
    net.blobs["x"].reshape(*x.shape)
    return net.forward(x=x)["y"].copy()


STEM = convolution("x", "a", "num_output: 24 kernel_size: 3 pad: 1")
BLOCKS = {
    "squeeze and excite": [
        layer("Pooling", "a", "b", "pooling_param { pool: AVE global_pooling: true }"),
        convolution("b", "c", "num_output: 24 kernel_size: 1"),
        layer("Sigmoid", "c", "d"),
        layer("Axpy", "d a a", "y"),
    ],
    "detector's head": [
        layer("Normalize", "a", "b", "norm_param { across_spatial: false channel_shared: false }"),
        layer("Permute", "b", "c", "permute_param { order: [0, 2, 3, 1] }"),
        layer("Flatten", "c", "d"),
        layer("Concat", "d d", "e"),
        layer("Reshape", "e", "f", "reshape_param { shape { dim: [0, -1, 3] } }"),
        layer("Softmax", "f", "y", "softmax_param { axis: 2 }"),
    ],
    "upsampling": [
        convolution("a", "b", "num_output: 24 group: 24 kernel_size: 4 stride: 2 pad: 1", "Deconvolution"),
        layer("Interp", "b", "c", "interp_param { zoom_factor: 2 }"),
        layer("Crop", "c a", "d", "crop_param { offset: 3 }"),
        layer("Eltwise", "d a", "y", "eltwise_param { operation: MAX }"),
    ],
    "shuffle": [
        layer("ShuffleChannel", "a", "b", "shuffle_channel_param { group: 3 }"),
        layer(
            "Pooling", "b", "c", "pooling_param { pool: AVE kernel_size: 3 pad: 1 valid_ave_pooling: true }"
        ),
        layer("LRN", "c", "y", "lrn_param { norm_region: WITHIN_CHANNEL beta: 0.6 alpha: 1 }"),
    ],
}
every_block = pytest.mark.parametrize("block", BLOCKS)


@every_block
def test_a_common_block_runs_on_the_kernels_alone(build_net, block):
    text, x = with_input((2, 3, 11, 9), STEM, *BLOCKS[block]), noise(2, 3, 11, 9)
    net, other = build_net(text, engine="native"), build_net(text, engine="onnx")
    other.share_with(net)

    assert_allclose(forward(net, x), forward(other, x), atol=1e-5)
    assert engines(net) == {"native"}


@every_block
@pytest.mark.parametrize("value", [np.nan, np.inf, -3e38])
def test_an_item_that_is_not_finite_harms_no_other(build_net, block, value):
    net, x = build_net(with_input((2, 3, 11, 9), STEM, *BLOCKS[block]), engine="native"), noise(2, 3, 11, 9)
    clean, spoilt = forward(net, x), x.copy()
    spoilt[0] = value

    assert_allclose(forward(net, spoilt)[1], clean[1], atol=1e-5)
    assert_array_equal(forward(net, x), clean)


@pytest.mark.parametrize("reader", [0, 70, 129])
def test_an_outlier_that_only_one_filter_reads_stays_in_its_receptive_field(build_net, reader):
    text = with_input((1, 16, 24, 24), convolution("x", "y", "num_output: 130 kernel_size: 3 pad: 1"))
    net, x, far = build_net(text, engine="native"), noise(1, 16, 24, 24), np.ones((24, 24), bool)
    net.params["y"][0].data[np.arange(130) != reader, 5] = 0
    clean = forward(net, x)
    x[0, 5, 10, 10], far[9:12, 9:12] = 1e10, False

    assert_allclose(forward(net, x)[..., far], clean[..., far], atol=1e-4)


def test_the_kernels_take_over_again_after_a_run_of_odd_inputs(build_net):
    text = with_input((1, 16, 24, 24), convolution("x", "y", "num_output: 16 kernel_size: 3"))
    net, x = build_net(text, engine="native"), noise(1, 16, 24, 24)
    clean, spoilt = forward(net, x), x.copy()
    spoilt[0, 0, 10, 10] = np.nan
    for _ in range(40):
        assert np.isnan(forward(net, spoilt)).sum() == 16 * 9

    later = [forward(net, x) for _ in range(30)]

    assert_allclose(later[0], clean, atol=1e-4)
    assert_array_equal(later[-1], clean)  # only Winograd's method rounds just so


def test_an_operation_without_a_kernel_runs_between_the_others(build_net):
    layers = (
        layer("ArgMax", "a", "b", "argmax_param { axis: 1 top_k: 2 }"),
        convolution("b", "y", "num_output: 64 kernel_size: 3"),
    )
    text, x = with_input((1, 3, 20, 20), STEM, *layers), noise(1, 3, 20, 20)
    net, other = build_net(text, engine="native"), build_net(text, engine="onnx")
    other.share_with(net)

    assert_allclose(forward(net, x), forward(other, x), atol=1e-4)
    found = net.runner.engines()
    assert found["a"] == found["y"] == ["native"] and "onnx" in found["b"]


@pytest.mark.parametrize(
    "odd",
    [
        convolution("x", "y", "num_output: 2 kernel_size: 2 stride: 2000000000"),
        convolution("x", "y", "num_output: 2 kernel_size: 3 stride: 4000 pad: 4000 dilation: 1000"),
        convolution("x", "y", "num_output: 3 group: 3 kernel_size: 3 stride: 4000 pad: 4000 dilation: 4000"),
        convolution("x", "y", "num_output: 20 kernel_size: 1 pad: 5 stride: 3"),
        convolution("x", "y", "num_output: 2 kernel_size: 2 stride: 5 dilation: 2", "Deconvolution"),
        layer("Pooling", "x", "y", "pooling_param { pool: MAX kernel_size: 1 stride: 4 }"),
        layer("Pooling", "x", "y", "pooling_param { pool: AVE kernel_size: 1 stride: 4 }"),
        layer("LRN", "x", "y", "lrn_param { local_size: 99 k: 0 }"),
        layer("Power", "x", "y", "power_param { power: inf }"),
        layer("Power", "x", "y", "power_param { scale: nan }"),
        layer("ReLU", "x", "y", "relu_param { negative_slope: -inf }"),
    ],
)
def test_odd_settings_give_what_onnx_runtime_gives(build_net, odd):
    text, x = with_input((1, 3, 7, 6), odd), noise(1, 3, 7, 6)
    net, other = build_net(text, engine="native"), build_net(text, engine="onnx")
    other.share_with(net)

    assert_allclose(forward(net, x), forward(other, x), rtol=1e-5, atol=1e-5)


def summing_net(build_net, **options):
    """Each output is the sum of its pixel's 16 channels."""
    net = build_net(
        with_input((1, 16, 4, 4), convolution("x", "y", "num_output: 16 kernel_size: 1")), **options
    )
    net.params["y"][0].data[...], net.params["y"][1].data[...] = 1, 0
    return net


def assert_sums(net, *shape):
    x = noise(*shape)
    assert_allclose(forward(net, x), x.sum(1, keepdims=True).repeat(16, 1), atol=1e-5)


def test_an_empty_batch_gives_an_empty_result(build_net):
    assert_sums(summing_net(build_net, engine="native"), 0, 16, 4, 4)


def test_a_value_that_is_too_large_goes_to_onnx_runtime(build_net, monkeypatch):
    monkeypatch.setattr(regions, "MAX_WORDS", 1000)
    net = summing_net(build_net, engine="native")
    for width, engine in (4, "native"), (40, "onnx"):
        assert_sums(net, 1, 16, 4, width)
        assert engines(net) == {engine}


def test_a_net_runs_on_onnx_runtime_if_the_system_refuses_memory(build_net, monkeypatch):
    monkeypatch.setattr(arena, "FIRST_CHUNK", 1 << 60)
    assert_sums(net := summing_net(build_net, engine="native"), 1, 16, 4, 4)
    assert engines(net) == {"onnx"}


@by_default
def test_a_net_moves_to_the_kernels_at_its_third_forward(build_net):
    net = summing_net(build_net)
    for engine in "onnx", "onnx", "native":
        assert_sums(net, 1, 16, 4, 4)
        assert engines(net) == {engine}


@by_default
def test_every_size_of_a_pyramid_runs_on_the_kernels_from_the_third_on(build_net):
    net = summing_net(build_net)
    for width in range(1, 41):
        assert_sums(net, 1, 16, 3, width)
        assert engines(net) == {"native" if width >= 3 else "onnx"}


@by_default
def test_a_second_size_moves_at_once_only_if_it_is_enough_work(build_net):
    for side, engine in (9, "onnx"), (70, "native"):
        net = build_net(with_input((1, 64, 8, 8), convolution("x", "y", "num_output: 64 kernel_size: 3")))
        for shape in [(1, 64, 8, 8)] * 3 + [(1, 64, side, side)]:
            forward(net, noise(*shape))
        assert engines(net) == {engine}


def test_a_further_size_maps_no_memory_for_weights_or_values(build_net, monkeypatch):
    def watched(size, map_pages=arena.map_pages):
        sizes.append(size)
        return map_pages(size)

    net = build_net(
        with_input((1, 1024, 1, 1), convolution("x", "y", "num_output: 1024 kernel_size: 1")), engine="native"
    )
    forward(net, noise(1, 1024, 20, 20))
    sizes = []
    monkeypatch.setattr(arena, "map_pages", watched)
    forward(net, noise(1, 1024, 20, 19))

    assert sizes == [arena.FIRST_CHUNK]  # for its tables


@pytest.mark.parametrize("limit", host.host_targets(), ids=lambda limit: limit.cpu)
def test_the_vectors_can_be_limited(build_net, monkeypatch, limit):
    monkeypatch.setattr(host, "_most_lanes", host._most_lanes)  # which restores it afterwards
    monkeypatch.setattr(shared_library(limit), "kernels", kernels := {})
    host.limit_to(limit)

    assert_sums(summing_net(build_net, engine="native"), 1, 16, 4, 4)
    assert "convolve" in {key[0].__name__ for key in kernels}


@pytest.mark.parametrize("engine", ["onnx", "native"])
def test_prelu_stays_exact_once_it_is_tuned(build_net, engine):
    net = build_net(with_input((1, 2, 1, 3), layer("PReLU", "x", "y")), engine=engine)
    net.params["y"][0].data[...] = 0.25, -3
    x = np.float32([[[[-8, 3, -np.inf]], [[-2, np.inf, np.nan]]]])
    for _ in range(4):
        assert_array_equal(forward(net, x), [[[[-2, 3, -np.inf]], [[6, np.inf, np.nan]]]])
