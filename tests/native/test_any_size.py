"""Programs with open sizes: one plan must serve every shape, in bounds, and give what a plain run gives."""

import copy
import gc
import numbers
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import conv, fc, inp, layer

import caffe
from caffe.backends.native import session
from caffe.backends.native.codegen import host
from caffe.backends.native.lower.nodes import UnsupportedError
from caffe.backends.native.schedule import arena, program
from caffe.core.sizes import example, is_open
from caffe.runtime import tuning

from .guards import CANARY, GuardedArena


def pool(name, bottom, settings):
    return layer(name, "Pooling", bottom, body=f"pooling_param {{ {settings} }}")


def deconv(name, bottom, settings):
    return layer(name, "Deconvolution", bottom, body=f"convolution_param {{ {settings} }}")


def flattened(name):
    last = layer(f"{name}_last", "Permute", name, body="permute_param { order: [0, 2, 3, 1] }")
    return last + layer(f"{name}_flat", "Flatten", f"{name}_last")


WIDE = conv("a", "x", 32, 3, "pad: 1") + layer("a_relu", "ReLU", "a", "a")
LAYERS = {
    "face detector": [
        conv("a", "x", 10, 3),
        layer("a_prelu", "PReLU", "a", "a"),
        pool("b", "a", "kernel_size: 2 stride: 2"),
        conv("c", "b", 16, 3),
        conv("d", "c", 32, 3),
        conv("boxes", "d", 4, 1),
        conv("e", "d", 2, 1),
        layer("y", "Softmax", "e"),
    ],
    "residual": [
        WIDE,
        conv("b", "a", 32, 3, "pad: 2 dilation: 2"),
        layer("c", "Eltwise", "a b"),
        conv("d", "c", 80, 1, "stride: 2"),
        conv("e", "d", 64, 3, "pad: 1"),
        pool("f", "e", "pool: AVE global_pooling: true"),
        fc("y", "f", 7),
    ],
    "separable": [
        conv("a", "x", 24, 7, "stride: 2 pad: 3"),
        conv("b", "a", 24, 3, "group: 24 pad: 1 stride: 2"),
        conv("c", "b", 20, 1),
        conv("d", "c", 20, 5, "group: 20 pad: 2"),
        conv("y", "d", 12, 3, "group: 2"),
    ],
    "branches": [
        WIDE,
        layer("n", "LRN", "a"),
        pool("b", "n", "pool: AVE kernel_size: 3 stride: 2 pad: 1"),
        pool("c", "a", "kernel_size: 4 stride: 2 pad: 1"),
        layer("y", "Sigmoid", "c"),
        conv("d", "b", 5, 1),
        layer("z", "Concat", "d b"),
    ],
    "segmenter": [
        WIDE,
        pool("b", "a", "kernel_size: 2 stride: 2"),
        deconv("c", "b", "num_output: 6 kernel_size: 4 stride: 2"),
        layer("y", "Crop", "c x", body="crop_param { offset: 1 }"),
        deconv("d", "b", "num_output: 4 kernel_size: 3 stride: 2"),
        layer("z", "Interp", "d", body="interp_param { zoom_factor: 2 }"),
    ],
    "priors": [
        WIDE,
        conv("b", "a", 8, 3, "stride: 2"),
        layer("p", "PriorBox", "b x", body="prior_box_param { min_size: 8 aspect_ratio: 2 }"),
        *map(flattened, "ab"),
        layer("y", "Concat", "a_flat b_flat"),
    ],
    "with a part on ONNX Runtime": [
        WIDE,
        conv("b", "a", 16, 3),
        layer("y", "ArgMax", "b", body="argmax_param { axis: 1 top_k: 2 out_max_val: true }"),
    ],
}
NETS = {name: "".join(layers) for name, layers in LAYERS.items()}


@pytest.fixture
def twins(build_net):
    """A net on the kernels, and one with the same weights on ONNX Runtime."""

    def build(layers, **options):
        net, plain = (build_net(inp("x", 1, 3, 32, 32) + layers, **x) for x in (options, {"engine": "onnx"}))
        random = np.random.default_rng(0)
        for blob in (blob for blobs in net.params.values() for blob in blobs):
            blob.write(random.normal(0, (blob.count / blob.shape[0]) ** -0.5, blob.shape))
        plain.share_with(net)
        return net, plain

    return build


@pytest.fixture
def planned(monkeypatch):
    """For each program that has been planned, whether its sizes were open."""
    found, fuse = [], program.fuse
    monkeypatch.setattr(program, "fuse", lambda graph: found.append(has_open_sizes(graph)) or fuse(graph))
    return found


def has_open_sizes(graph):
    return any(is_open(*shape) for shape in graph.shapes.values())


class EndGuardedWorkspace:
    """At every size, each region ends at a page that faults."""

    start = 0

    def __init__(self):
        self.arena = GuardedArena(at_start=False)

    def place(self, sizes, first, last):
        blocks = [self.arena.take(32 * example(size) + (1 << 16)) for size in sizes]
        for block in blocks:
            block[:] = CANARY
        return [block.ctypes.data + len(block) - size for block, size in zip(blocks, sizes, strict=True)]

    def reserve(self, total):
        pass


def run(net, x):
    net.blobs["x"].reshape(*x.shape)
    return {name: y.copy() for name, y in net.forward(x=x).items()}


def pictures(count, least=24, most=60, batches=(1,), seed=0):
    random = np.random.default_rng(seed)
    for _ in range(count):
        shape = random.choice(batches), 3, *random.integers(least, most, 2)
        yield random.normal(size=shape).astype(np.float32)


def assert_alike(net, plain, x):
    found, expected = run(net, x), run(plain, x)
    for name, y in expected.items():
        assert_allclose(found[name], y, rtol=0, atol=3e-5 * max(1, abs(y).max()), err_msg=f"{name} {x.shape}")
    assert [blob.shape for blob in net.blobs.values()] == [blob.shape for blob in plain.blobs.values()]


@pytest.mark.parametrize("limit", host.host_targets()[:2], ids=lambda limit: limit.cpu)
@pytest.mark.parametrize("name", NETS)
def test_a_few_programs_serve_every_size_in_bounds(twins, planned, monkeypatch, name, limit):
    monkeypatch.setattr(host, "_most_lanes", limit.lanes)
    monkeypatch.setattr(session, "Workspace", EndGuardedWorkspace)
    caffe.set_num_threads(3)
    net, plain = twins(NETS[name], engine="native")

    for x in pictures(30):
        assert_alike(net, plain, x)

    assert planned.count(False) == 1 and 1 <= planned.count(True) <= 4


@pytest.mark.parametrize("name", NETS)
def test_the_batch_may_vary_too_and_maps_may_shrink_to_one_pixel(twins, name):
    net, plain = twins(NETS[name], engine="native")

    for x in pictures(14, least=12, most=22, batches=(1, 2, 5)):
        assert_alike(net, plain, x)


def test_a_net_opens_its_sizes_at_the_third_shape(twins, planned):
    net, plain = twins(NETS["face detector"])

    for count, x in enumerate(pictures(6, least=40), 1):
        assert_alike(net, plain, x)
        assert planned == [True] * (count >= 3)


def test_a_new_shape_runs_none_of_the_layers_code(twins, monkeypatch):
    net, _ = twins(NETS["face detector"], engine="native")
    *first, last = pictures(3, least=40)
    for x in first:
        run(net, x)
    for own in net.layers[1:]:
        monkeypatch.setattr(own, "top_shapes", None)
        monkeypatch.setattr(own, "compute", None)

    height, width = (-(-(size - 2) // 2) - 4 for size in last.shape[2:])
    assert run(net, last)["y"].shape == (1, 2, height, width)


def test_results_do_not_depend_on_the_number_of_threads(twins):
    results = []
    for threads in 1, 5:
        caffe.set_num_threads(threads)
        net, _ = twins(NETS["residual"], engine="native")
        results.append([run(net, x)["y"] for x in pictures(5)])
    assert_array_equal(*results)


def test_an_inner_blob_is_that_of_its_own_forward_even_after_a_reshape(twins):
    net, plain = twins(NETS["face detector"], engine="native")
    for x in pictures(4):
        run(net, x), run(plain, x)
    net.blobs["x"].reshape(1, 3, 70, 70)

    assert_allclose(net.blobs["c"].data, plain.blobs["c"].data, atol=1e-4)


def test_a_backward_may_follow_a_forward_of_any_size(twins):
    net, plain = twins("force_backward: true " + NETS["separable"], engine="native")
    for x in pictures(4):
        dy = run(net, x)["y"]
        run(plain, x)

    assert_allclose(net.backward(y=dy)["x"], plain.backward(y=dy)["x"], atol=1e-3)


def test_new_weights_hold_at_every_size(twins):
    net, plain = twins(NETS["separable"], engine="native")
    for index, x in enumerate(pictures(12)):
        if index == 5:
            net.params["c"][0].data[...] *= -2
        assert_alike(net, plain, x)


def test_an_input_that_is_too_small_is_still_refused_by_its_layer(twins):
    net, _ = twins(NETS["face detector"], engine="native")
    for x in pictures(4, least=13, most=16):
        run(net, x)

    with pytest.raises(caffe.ShapeError, match=r'layer "d".*does not fit'):
        run(net, np.zeros((1, 3, 10, 14), np.float32))


def test_the_number_of_regions_may_vary_and_each_is_still_checked(twins, planned):
    roi = "roi_pooling_param { pooled_h: 2 pooled_w: 2 }"
    nets = twins(inp("rois", 1, 5) + WIDE + layer("y", "ROIPooling", "a rois", body=roi), engine="native")
    for count, x in enumerate(pictures(10, least=40), 20):
        for net in nets:
            net.blobs["rois"].write([[0, i, 2, i + 9, 30] for i in range(count)])
            net.blobs["x"].write(x)
        assert_allclose(*(net.forward()["y"] for net in nets), atol=1e-4)
    assert planned == [False, True]

    nets[0].blobs["rois"].write([[1, 0, 0, 9, 9]] * 19)
    with pytest.raises(caffe.DataError, match="from 0 to 0"):
        nets[0].forward()


def test_an_outlier_reaches_only_the_outputs_that_see_it_at_any_size(twins):
    net, plain = twins(WIDE + conv("y", "a", 32, 3, "pad: 1"), engine="native")
    for x in pictures(8):
        x[0, 0, 3, 3] = 1e10
        found, expected = (run(own, x)["y"][:, :, 6:] for own in (net, plain))
        assert_allclose(found, expected, atol=1e-4)


def test_a_layer_that_needs_the_size_itself_is_traced_for_each_shape(twins):
    @caffe.register_layer("PerPixel")
    class PerPixel(caffe.MathLayer):
        def top_shapes(self, x):
            self.pixels = x[2] * x[3]
            return [x]

        def compute(self, ops, bottoms, params):
            return [ops.scale(bottoms[0], 1 / self.pixels)]

    net, _ = twins(layer("y", "PerPixel", "x"), engine="native")
    for x in pictures(6):
        assert_allclose(run(net, x)["y"], x / x[0, 0].size, rtol=1e-6)


def caught(attempt):
    try:
        return attempt()
    except Exception:
        return 0


GAINS = {
    "through NumPy": lambda h, w: 1 + np.array_equal([h % 2, w % 2], [0, 0]),
    "with errors caught": lambda h, w: caught(lambda: h / w),
    "as text": lambda h, w: int(f"{h}"[-1]),
    "by type": lambda h, w: 2 if isinstance(h, int) and isinstance(w, numbers.Integral) else 3,
    "copied": lambda h, w: 2 if copy.deepcopy((h, w))[0] > 40 else 3,
}


@pytest.mark.parametrize("member", ["top_shapes", "compute"])
@pytest.mark.parametrize("gain", GAINS.values(), ids=GAINS)
def test_a_layer_gets_what_integers_would_give_however_it_reads_a_size(twins, gain, member):
    @caffe.register_layer("Gain")
    class Gain(caffe.MathLayer):
        def top_shapes(self, x):
            self.gain = gain(*x[2:]) if member == "top_shapes" else None
            return [x]

        def compute(self, ops, bottoms, params):
            (x,) = bottoms
            return [ops.scale(x, gain(*x.shape[2:]) if member == "compute" else self.gain)]

    net, _ = twins(layer("y", "Gain", "x"), engine="native")
    for x in pictures(12):
        assert_allclose(run(net, x)["y"], x * gain(*x.shape[2:]), rtol=1e-6)


@pytest.mark.parametrize("kind", ["AVE", "MAX"])
def test_a_window_may_follow_from_the_size(twins, kind):
    spp = layer("y", "SPP", "a", body=f"spp_param {{ pyramid_height: 3 pool: {kind} }}")
    net, plain = twins(conv("a", "x", 8, 3) + spp, engine="native")

    for x in pictures(12):
        assert_alike(net, plain, x)


@pytest.mark.parametrize("outlier", [0, 1e10])
def test_a_new_shape_runs_although_the_system_refuses_the_kernels_more_memory(twins, monkeypatch, outlier):
    def refuse(size):
        raise UnsupportedError("no memory")

    nets = twins(WIDE + conv("y", "a", 32, 3, "pad: 1"), engine="native")
    for x in pictures(4, least=40, most=44):
        run(nets[0], x)
    monkeypatch.setattr(arena, "map_pages", refuse)

    for x in [*pictures(2, least=30, most=34), *pictures(2, least=70, most=74)]:
        x[0, 0, 3, 3] = outlier  # which takes a second program, without short cuts
        assert_allclose(*(run(net, x)["y"][:, :, 6:] for net in nets), atol=1e-4)


def test_a_shape_that_keeps_coming_gets_a_program_of_its_own(twins, planned, monkeypatch):
    monkeypatch.setattr(tuning, "SHAPE_PATIENCE", 5)
    net, plain = twins(NETS["face detector"], engine="native")
    *others, x = pictures(3, least=40)

    for picture in [*others, *[x] * 8]:
        assert_alike(net, plain, picture)

    assert planned == [False, True, False]


def test_ever_new_shapes_take_no_more_memory(twins):
    net, _ = twins(conv("a", "x", 4, 3) + pool("y", "a", "pool: AVE kernel_size: 2"))
    shapes = [(1, 3, height, width) for height in range(60, 30, -1) for width in range(60, 30, -1)]

    def held_after(some):
        for shape in some:
            run(net, np.zeros(shape, np.float32))
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    held_after(shapes[:10])
    tracemalloc.start()
    try:
        early, late = held_after(shapes[10:300]), held_after(shapes[300:])
    finally:
        tracemalloc.stop()

    assert late - early < 100 * len(shapes[300:])  # bytes
