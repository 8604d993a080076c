"""`caffe export` to a prototxt and a caffemodel."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import conv, fc, inp, layer, rand

import caffe
from caffe.formats import prototxt
from caffe.interop.stock import assembly

MAPS = 2, 4, 7, 6
NORMALIZED = layer("bn", "BatchNorm", "a", "a", "batch_norm_param { eps: 0.1 }") + layer(
    "scale", "Scale", "a", "a", "scale_param { bias_term: true }"
)
DECONVOLUTION = "convolution_param { num_output: 6 group: 2 kernel_size: 2 stride: 2 bias_term: false }"
TRANSPOSED = "inner_product_param { num_output: 3 transpose: true }"
SHARING = 'param { name: "w" } param { name: "b" }'


def one(kind, body="", bottoms="x"):
    return layer("y", kind, bottoms, body=body)


def pooling(settings):
    return one("Pooling", f"pooling_param {{ {settings} }}")


# Each net, and the types that its pair has after the Input. None: any that Caffe 1.0 has.
NETS = {
    "convolution": (conv("a", "x", 3, 3, "bias_term: false engine: CUDNN") + NORMALIZED, ["Convolution"]),
    "deconvolution": (layer("a", "Deconvolution", "x", body=DECONVOLUTION) + NORMALIZED, ["Deconvolution"]),
    "inner product": (fc("a", "x", 3) + NORMALIZED, ["InnerProduct"]),
    "transposed": (layer("a", "InnerProduct", "x", body=TRANSPOSED) + NORMALIZED, ["InnerProduct"]),
    "after an activation": (layer("a", "ReLU", "x") + NORMALIZED, ["ReLU", "Scale"]),
    "read before it is normalized": (
        conv("a", "x", 4) + layer("bn", "BatchNorm", "a") + one("Eltwise", bottoms="a bn"),
        ["Convolution", "Scale", "Eltwise"],
    ),
    "dropout": (fc("a", "x", 3) + layer("drop", "Dropout", "a", "a") + one("TanH", bottoms="a"), None),
    "dropout that scales in TEST": (
        fc("a", "x", 3) + one("Dropout", "dropout_param { scale_train: false }", "a"),
        ["InnerProduct"],
    ),
    "a scaling power": (fc("a", "x", 3) + one("Power", "power_param { scale: 2 }", "a"), ["InnerProduct"]),
    "a power that ignores its input": (
        fc("a", "x", 3) + one("Power", "power_param { scale: 0 shift: 2 }", "a"),
        ["InnerProduct", "Power"],
    ),
    "shared weights, of which one use is folded": (
        fc("a", "x", 3, SHARING) + NORMALIZED + fc("b", "x", 3, SHARING),
        ["InnerProduct", "InnerProduct"],
    ),
    "ceil_mode": (pooling("kernel_size: 3 stride: 2 pad: 1 ceil_mode: false"), None),
    "round_mode": (pooling("pool: AVE kernel_size: 2 stride: 2 round_mode: FLOOR"), None),
    "rounding that changes nothing": (pooling("kernel_size: 3 stride: 1 ceil_mode: false"), ["Pooling"]),
    "valid averages": (pooling("pool: AVE kernel_size: 3 stride: 2 pad: 1 valid_ave_pooling: true"), None),
    "depthwise": (
        one("ConvolutionDepthwise", "convolution_param { num_output: 4 kernel_size: 3 }"),
        ["Convolution"],
    ),
    "axpy": (layer("gate", "Pooling", "x", body="pooling_param { global_pooling: true }")
             + one("Axpy", bottoms="gate x x"), None),
    "clip": (one("Clip", "clip_param { min: -1 max: 2 }"), None),
    "interp": (one("Interp", "interp_param { zoom_factor: 2 }"), None),
    "mish": (one("Mish"), None),
    "permute": (one("Permute", "permute_param { order: [0, 2, 3, 1] }"), None),
    "relu6": (one("ReLU6"), None),
    "shuffle": (one("ShuffleChannel", "shuffle_channel_param { group: 2 }"), None),
    "swish": (one("Swish", "swish_param { beta: 2 }"), None),
    "upsample": (one("Upsample", "upsample_param { scale: 2 }"), ["Deconvolution"]),
}  # fmt: skip


@pytest.fixture
def trained(build_net):
    """A net whose weights and statistics are all uneven. It is in net.prototxt and net.caffemodel."""

    def build(text):
        net = build_net(inp("x", *MAPS) + text)
        for number, blob in enumerate(blob for blobs in net.params.values() for blob in blobs):
            blob.data[...] = rand(*blob.shape, seed=number)
        for blob in net.params.get("bn", [])[1:]:
            blob.data[...] = 0.5 + blob.data**2
        net.save("net.caffemodel")
        return net

    return build


@pytest.fixture
def export(command):
    def run(*flags, output="out.caffemodel"):
        return command(
            "export", "-model", "net.prototxt", "-weights", "net.caffemodel", "-output", output, *flags
        )

    return run


def reopened():
    return caffe.Net("out.prototxt", "out.caffemodel", caffe.TEST)


def types_in(path="out.prototxt"):
    return [spec.type for spec in prototxt.read_net(path).layer]


def assert_same(found, wanted):
    assert sorted(found) == sorted(wanted)
    for name, values in wanted.items():
        assert_allclose(found[name], values, 1e-4, 1e-5 * np.abs(values).max(), strict=True)


@pytest.mark.parametrize("name", NETS)
def test_a_pair_has_stock_layers_and_the_nets_results(name, trained, export, beyond_caffe_1):
    text, types = NETS[name]
    net, x = trained(text), 4 * rand(*MAPS)

    status, output, _ = export()

    assert status == 0 and "Largest difference from the net: " in output
    assert beyond_caffe_1("out.prototxt") == set() and "engine" not in Path("out.prototxt").read_text()
    assert types is None or types_in() == ["Input", *types]
    assert_same(reopened().forward(x=x), net.forward(x=x))


def test_the_real_caffe_runs_every_pair(trained, real_caffe):
    x, wanted = 4 * rand(*MAPS), {}
    for number, (text, _) in enumerate(NETS.values()):
        caffe.export_pair(net := trained(text), f"out{number}.caffemodel")
        wanted[f"out{number}"] = net.forward(x=x)

    for stem, found in real_caffe({stem: {"x": x} for stem in wanted}).items():
        assert_same(found, wanted[stem])


def test_folding_follows_the_formula(trained, export):
    net = trained(conv("a", "x", 3) + NORMALIZED)
    (weights, bias), (means, variances, count), (gain, shift) = (
        [blob.data for blob in blobs] for blobs in net.params.values()
    )
    factor = gain / np.sqrt(variances / count + 0.1)

    export()

    folded = reopened().params["a"]
    assert_allclose(folded[0].data, weights * factor[:, None, None, None], 1e-5)
    assert_allclose(folded[1].data, (bias - means / count) * factor + shift, 1e-5)


def test_a_flag_keeps_batch_norm(trained, export):
    net, x = trained(conv("a", "x", 3) + NORMALIZED), rand(*MAPS)

    assert export("-keep_batch_norm")[0] == 0

    assert types_in() == ["Input", "Convolution", "BatchNorm", "Scale"]
    assert list(reopened().params) == ["a", "bn", "scale"]
    assert_same(reopened().forward(x=x), net.forward(x=x))


def test_a_flag_keeps_a_forks_layer(trained, export):
    trained(one("ReLU6"))

    _, output, _ = export("-fork_layers", "ReLU6")

    assert types_in() == ["Input", "ReLU6"] and "Caffe 1.0 lacks these: ReLU6" in output


def test_an_old_training_net_becomes_a_deploy_net(trained, export):
    net, x = trained(fc("fc", "x", 3)), rand(*MAPS)
    Path("net.prototxt").write_text("""
        layers { name: "source" type: DATA top: "x" top: "label" data_param { source: "gone" batch_size: 9 } }
        layers { name: "fc" type: INNER_PRODUCT bottom: "x" top: "fc" blobs_lr: 1 blobs_lr: 2
                 inner_product_param { num_output: 3 weight_filler { type: "xavier" } } }
        layers { name: "drop" type: DROPOUT bottom: "fc" top: "fc" }
        layers { name: "top1" type: ACCURACY bottom: "fc" bottom: "label" top: "top1" }
        layers { name: "loss" type: SOFTMAX_LOSS bottom: "fc" bottom: "label" top: "loss" }""")

    assert export("-input_shape", "2,4,7,6")[0] == 0

    assert types_in() == ["Input", "InnerProduct"] and "layers" not in Path("out.prototxt").read_text()
    assert_same(reopened().forward(x=x), net.forward(x=x))


def test_from_python_the_net_stays_as_it_was(trained):
    net, x = trained(conv("a", "x", 3) + NORMALIZED), rand(*MAPS)
    before = net.forward(x=x)["a"].copy()

    caffe.export_pair(net, Path("out.caffemodel"))

    assert_array_equal(net.blobs["a"].data, before)
    assert_array_equal(net.forward(x=x)["a"], before)
    assert_same(reopened().forward(x=x), {"a": before})


@pytest.mark.parametrize("output", ["net.caffemodel", "./net.prototxt", "link.caffemodel", "net.CAFFEMODEL"])
def test_the_inputs_are_never_overwritten(trained, export, output):
    trained(fc("a", "x", 3))
    os.link("net.caffemodel", "link.caffemodel")
    before = {path: path.read_bytes() for path in Path().iterdir()}

    status, _, errors = export(output=output)

    assert status == 1 and "would overwrite" in errors
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize(
    ("output", "flags", "message"),
    [
        ("out.pb", [], ".caffemodel or .prototxt"),
        ("out.caffemodel", ["-dynamic"], "-dynamic is only for"),
        ("out.onnx", ["-keep_batch_norm"], "only for an output that ends in .caffemodel"),
        ("out.caffemodel", ["-fork_layers", "Upsampel"], "Upsample"),
    ],
)
def test_an_output_that_makes_no_sense_is_an_error(trained, export, output, flags, message):
    trained(fc("a", "x", 3))

    status, _, errors = export(*flags, output=output)

    assert status == 1 and message in errors and not list(Path().glob("out*"))


def test_a_pair_that_differs_is_not_written(trained, export, monkeypatch):
    trained(conv("a", "x", 3) + NORMALIZED)
    monkeypatch.setattr(assembly, "absorbed", lambda draft, later: True)

    status, _, errors = export()

    assert status == 1 and "over the tolerance of 0.001" in errors and not list(Path().glob("out*"))


@pytest.mark.parametrize("output", ["out.prototxt", "out.caffemodel"])
def test_a_caffemodel_alone_gives_its_prototxt_back(trained, command, output):
    net, x = trained(conv("a", "x", 3) + NORMALIZED), rand(*MAPS)

    assert command("export", "-model", "net.caffemodel", "-output", output)[0] == 0

    weights = "net.caffemodel" if output == "out.prototxt" else output
    assert_same(caffe.Net("out.prototxt", weights, caffe.TEST).forward(x=x), net.forward(x=x))


def test_from_python_the_loaded_weights_are_not_overwritten(trained):
    net = trained(conv("a", "x", 3) + NORMALIZED)
    os.rename("net.caffemodel", "weights.caffemodel")
    net.copy_from("weights.caffemodel")

    with pytest.raises(caffe.SettingError, match="would overwrite"):
        caffe.export_pair(net, "weights.caffemodel")
