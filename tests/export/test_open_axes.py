"""`dynamic=True`: which sizes stay open, and that the file is right at others than the net's."""

import numpy as np
import pytest
from prototxt import conv, fc, inp, layer, rand

import caffe
from caffe.core.errors import ExportError
from caffe.layer_types import registry

OPEN = ["batch", 2, "height", "width"]


def pool(name, bottom, settings):
    return layer(name, "Pooling", bottom, body=f"pooling_param {{ {settings} }}")


def test_a_dynamic_classifier_takes_any_batch(build_net, exported, warnings_logged):
    text = inp("x", 1, 2, 6, 6) + conv("c", "x", 3, 3) + pool("p", "c", "kernel_size: 3 stride: 2")
    net = build_net(text + fc("fc", "p", 4) + layer("prob", "Softmax", "fc"))

    model = exported(net, dynamic=True)

    assert (model.inputs, model.outputs) == ({"x": ["batch", 2, 6, 6]}, {"prob": ["batch", 4]})
    model.agrees_with(net, x=rand(7, 2, 6, 6))
    assert warnings_logged == []


@pytest.mark.parametrize("method", ["MAX", "AVE"])
@pytest.mark.parametrize(
    ("kernel", "stride", "pad"), [(2, 2, 0), (3, 2, 0), (3, 2, 1), (2, 2, 1), (3, 3, 2), (3, 1, 1), (1, 3, 0)]
)
def test_a_dynamic_pooling_rounds_as_caffe_does_at_every_size(
    build_net, exported, method, kernel, stride, pad
):
    settings = f"pool: {method} kernel_size: {kernel} stride: {stride} pad: {pad}"
    net = build_net(inp("x", 1, 2, 8, 8) + pool("y", "x", settings), engine="torch")

    model = exported(net, dynamic=True)

    assert model.inputs == {"x": OPEN}
    for height, width in (2, 3), (3, 4), (5, 6), (7, 9):
        model.agrees_with(net, x=rand(2, 2, height, width))


def test_inputs_that_must_change_together_share_the_names_of_their_sizes(build_net, exported):
    text = inp("a", 1, 1, 2, 2) + inp("b", 1, 1, 2, 2) + layer("y", "Eltwise", "a b")
    model = exported(build_net(text + inp("c", 1, 3) + layer("z", "TanH", "c")), dynamic=True)

    maps = ["batch", 1, "height", "width"]
    assert (model.inputs, model.outputs) == (
        {"a": maps, "b": maps, "c": ["c_batch", 3]},
        {"y": maps, "z": ["c_batch", 3]},
    )


def test_a_dynamic_export_names_each_layer_that_depends_on_the_size(build_net, exported, warnings_logged):
    pyramid = "spp_param { pyramid_height: 2 }"
    text = (
        inp("x", 1, 2, 8, 8) + layer("one", "SPP", "x", body=pyramid) + layer("two", "SPP", "x", body=pyramid)
    )

    assert exported(build_net(text), dynamic=True).inputs == {"x": ["batch", 2, 8, 8]}
    assert warnings_logged == [
        'Keeping the height and width fixed. net.prototxt, layer "one" (SPP): '
        'its operators depend on the height and width, as do those of layer "two" (SPP).'
    ]


def test_a_dynamic_export_that_can_open_nothing_names_the_layer(build_net):
    net = build_net(
        inp("x", 1, 6) + layer("y", "Reshape", "x", body="reshape_param { shape { dim: [2, 3] } }")
    )

    with pytest.raises(ExportError, match=r'layer "y" \(Reshape\): no size can be left open'):
        net.export_onnx("net.onnx", dynamic=True)


def test_a_batch_that_is_spelled_out_holds_in_a_dynamic_export(build_net, exported):
    net = build_net(
        inp("x", 1, 3) + layer("y", "Reshape", "x", body="reshape_param { shape { dim: [1, -1] } }")
    )

    assert exported(net, dynamic=True)(x=rand(4, 3))["y"].shape == (1, 12)


@pytest.fixture
def own_layer(build_net, monkeypatch):
    """own_layer(compute) builds a net that applies `compute(ops, x)`, which keeps x's shape."""
    monkeypatch.setattr(registry, "_types", dict(registry._types))

    def build(compute):
        @caffe.register_layer("OwnForExport")
        class OwnForExport(caffe.MathLayer):
            def compute(self, ops, bottoms, params):
                return [compute(ops, bottoms[0])]

        return build_net(inp("x", 1, 2, 8, 8) + layer("y", "OwnForExport", "x"))

    return build


@pytest.mark.parametrize(
    "compute",
    [
        lambda ops, x: ops.mul(x, 1 / x.shape[2]),
        lambda ops, x: ops.mul(x, 2.0 if x.shape[2] == 777 else 3.0),
        lambda ops, x: ops.mul(x, 2.0 if x.shape[3] > 900 else 3.0),
        lambda ops, x: ops.mul(x, 2.0 if x.shape[2] < 3 else 3.0),
        lambda ops, x: ops.mul(x, 2.0 if x.shape[2] % 16 == 5 else 3.0),
    ],
    ids=["number", "one size", "large", "small", "remainder"],
)
def test_a_layer_that_computes_otherwise_at_some_size_keeps_it_fixed(
    own_layer, exported, warnings_logged, compute
):
    assert exported(own_layer(compute), dynamic=True).inputs == {"x": ["batch", 2, 8, 8]}
    assert 'layer "y" (OwnForExport): its operators depend on the height and width' in warnings_logged[0]


def test_the_file_computes_a_size_that_a_layer_works_out(own_layer, exported):
    def roll(ops, x):
        middle = (x.shape[3] - 5) // 2 + 3  # the dividend is negative for a narrow map
        return ops.concat([ops.slice(x, 3, middle, None), ops.slice(x, 3, 0, middle)], 3)

    model = exported(own_layer(roll), dynamic=True)

    assert (model.inputs, model.outputs) == ({"x": OPEN}, {"y": OPEN})
    for width, middle in (2, 1), (4, 2), (9, 5):
        x = rand(1, 2, 3, width)
        assert np.array_equal(model(x=x)["y"], np.roll(x, -middle, 3))


def test_a_layer_may_need_a_number_that_does_not_reach_the_file(build_net, exported):
    settings = "batch_norm_param { use_global_stats: false }"  # its running variance counts the samples
    net = build_net(
        inp("x", 2, 2, 3, 4) + layer("bn", "BatchNorm", "x", "x", settings) + conv("y", "x", 2, 1)
    )

    model = exported(net, dynamic=True)

    assert (model.inputs, model.outputs) == ({"x": OPEN}, {"y": OPEN})
    model.agrees_with(net, x=rand(3, 2, 5, 2))


def test_a_shape_rule_may_use_numpy(build_net, exported, monkeypatch):
    monkeypatch.setattr(registry, "_types", dict(registry._types))

    @caffe.register_layer("Rows")
    class Rows(caffe.MathLayer):
        def top_shapes(self, x):
            return [(x[0], int(np.prod(np.array(x[1:]))))]

        def compute(self, ops, bottoms, params):
            return [ops.reshape(bottoms[0], (None, -1))]

    model = exported(build_net(inp("x", 1, 2, 3, 4) + layer("y", "Rows", "x")), dynamic=True)

    assert (model.inputs, model.outputs) == ({"x": OPEN}, {"y": ["batch", "y_axis1"]})
    assert model(x=rand(3, 2, 5, 7))["y"].shape == (3, 70)


def test_a_reshape_to_a_size_that_the_input_happens_to_have_stays(build_net, exported):
    rows = "reshape_param { shape { dim: [0, 0, -1, 4] } }"
    net = build_net(inp("x", 1, 2, 4, 4) + layer("y", "Reshape", "x", body=rows))

    assert exported(net, dynamic=True)(x=rand(1, 2, 3, 8))["y"].shape == (1, 2, 6, 4)


def test_a_net_that_takes_only_even_sizes_has_them_open(build_net, exported):
    text = inp("x", 1, 2, 8, 8) + pool("half", "x", "kernel_size: 2 stride: 2")
    text += layer("whole", "Upsample", "half", body="upsample_param { scale: 2 }")
    net = build_net(text + layer("y", "Eltwise", "x whole"))

    model = exported(net, dynamic=True)

    assert (model.inputs, model.outputs) == ({"x": OPEN}, {"y": OPEN})
    model.agrees_with(net, x=rand(2, 2, 6, 14))


def test_unpooling_takes_any_size(build_net, exported):
    text = layer("p", "Pooling", "x", "p mask", "pooling_param { kernel_size: 2 stride: 2 }")
    net = build_net(inp("x", 1, 2, 4, 4) + text + layer("y", "Upsample", "p mask"))

    exported(net, dynamic=True).agrees_with(net, x=rand(3, 2, 6, 10))


def test_a_kernel_that_overhangs_the_map_is_an_error_and_no_wrong_result(build_net, exported):
    settings = "convolution_param { num_output: 1 kernel_size: 3 stride: 2 }"
    model = exported(
        build_net(inp("x", 1, 2, 9, 9) + layer("y", "Convolution", "x", body=settings)), dynamic=True
    )

    assert model.inputs == {"x": OPEN}
    with pytest.raises(Exception, match="Invalid input shape"):
        model(x=rand(1, 2, 2, 9))


def test_a_batch_stays_open_though_one_item_would_leave_a_slice_empty(build_net, exported):
    halves = layer("cut", "Slice", "x", "first rest", "slice_param { axis: 0 slice_point: 1 }")
    net = build_net(inp("x", 2, 3) + halves)

    assert exported(net, dynamic=True).agrees_with(net, x=rand(5, 3))["rest"].shape == (4, 3)


def test_sizes_open_although_larger_ones_are_over_the_limit_of_a_blob(build_net, exported):
    net = build_net(inp("x", 1, 64, 3, 4, 5) + layer("y", "TanH", "x"))

    assert exported(net, dynamic=True).outputs == {"y": ["batch", 64, "depth", "height", "width"]}
