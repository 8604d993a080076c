"""A caffemodel whose prototxt is lost."""

import json
from pathlib import Path

import numpy as np
import pytest
from google.protobuf import text_format
from numpy.testing import assert_allclose
from PIL import Image
from prototxt import conv, fc, inp, layer, rand

import caffe
from caffe.formats import wire
from caffe.proto.caffe_pb2 import NetParameter

DATA = layer(
    "mnist",
    "Data",
    tops="data label",
    body='include { phase: TRAIN } transform_param { scale: 0.5 } data_param { source: "gone" batch_size: 4}',
)
SUMS = "convolution_param { num_output: 1 kernel_size: 3 bias_term: false }"
ONES = f"blobs {{ shape {{ dim: [1, 1, 3, 3] }} data: {[1] * 9} }}"
FIRST_CELLS = f"blobs {{ shape {{ dim: [2, 36] }} data: {np.eye(2, 36).ravel().tolist()} }}"
# As Caffe's solver saves it: with phases, and with the Split layers that it inserted.
SNAPSHOT = (
    DATA
    + layer("conv", "Convolution", "data", body=f"{SUMS} {ONES} phase: TRAIN")
    + layer("drop", "Dropout", "conv", "conv", "phase: TRAIN")
    + layer(
        "fc",
        "InnerProduct",
        "conv",
        body=f"inner_product_param {{ num_output: 2 bias_term: false }} {FIRST_CELLS}",
    )
    + layer("fc_fc_0_split", "Split", "fc", "fc_fc_0_split_0 fc_fc_0_split_1")
    + layer("loss", "SoftmaxWithLoss", "fc_fc_0_split_0 label", body="loss_weight: 1 phase: TRAIN")
    + layer("hinge", "HingeLoss", "fc_fc_0_split_1 label", body="loss_weight: 1 phase: TRAIN")
)


def saved(text, *last_layers_fields):
    """Further fields are (number, bytes), as a fork would number them."""
    net = text_format.Parse(text, NetParameter())
    last = net.layer.pop().SerializeToString() if last_layers_fields else b""
    fields = [chunk for number, data in last_layers_fields for chunk in wire.nested(number, [data])]
    tail = b"".join(wire.nested(100, [last, *fields])) if fields else b""
    Path("net.caffemodel").write_bytes(net.SerializeToString() + tail)
    return "net.caffemodel"


def test_a_snapshot_opens_as_its_deploy_net_with_a_size_that_its_weights_fit():
    net = caffe.Net(saved(SNAPSHOT), caffe.TEST)

    assert (net.blobs["data"].shape, net.outputs) == ((4, 1, 8, 8), ["fc"])
    assert_allclose(net.forward(data=np.ones((4, 1, 8, 8)))["fc"], np.full((4, 2), 9))


@pytest.mark.parametrize("flag", ["-model", "-weights"])
def test_predict_uses_the_stored_scale_and_the_softmax_of_the_loss(command, flag):
    pixels = np.zeros((8, 8), np.uint8)
    pixels[0, 0] = 2
    Image.fromarray(pixels).save("a.png")

    _, out, _ = command("predict", flag, saved(SNAPSHOT), "-json", "a.png")

    assert json.loads(out)[0]["classes"][0] == {
        "id": 0,
        "label": "0",
        "score": pytest.approx(np.e / (np.e + 1)),
    }


def test_summary_and_draw_net_show_the_layers_that_were_written(command):
    _, out, _ = command("summary", "-model", saved(SNAPSHOT), "-json")
    command("draw_net", "net.caffemodel", "net.dot")

    assert [row["name"] for row in json.loads(out)["layers"]] == ["mnist", "conv", "drop", "fc"]
    assert "hinge" in Path("net.dot").read_text() and "split" not in Path("net.dot").read_text()


def test_a_v1_file_that_names_no_input_opens():
    text = f'layers {{ name: "conv" type: CONVOLUTION bottom: "x" top: "y" {SUMS} {ONES} }}'

    net = caffe.Net(saved(text), caffe.TEST, input_shapes={"x": (1, 1, 3, 3)})

    assert net.forward(x=np.ones((1, 1, 3, 3)))["y"].tolist() == [[[[9]]]]


def test_a_net_that_was_saved_here_keeps_its_forks_settings_and_its_shared_weights(build_net):
    pool = layer(
        "pool", "Pooling", "conv", body="pooling_param { kernel_size: 2 stride: 2 ceil_mode: false }"
    )
    twins = "".join(fc(name, "pool", 2, 'param { name: "w" }') for name in "ab")
    net = build_net(inp("x", 1, 2, 5, 5) + conv("conv", "x", 3) + pool + twins)
    net.save("net.caffemodel")

    found = caffe.Net("net.caffemodel", caffe.TEST).forward(x=rand(1, 2, 5, 5))

    assert_allclose(found["b"], net.forward(x=rand(1, 2, 5, 5))["b"], 1e-6)


def test_a_missing_size_names_the_flag_or_the_argument_that_gives_it(command):
    path = saved(DATA + layer("conv", "Convolution", "data", body=f"{SUMS} {ONES}"))

    assert "-input_shape data=" in command("summary", "-model", path)[2]
    with pytest.raises(caffe.SettingError, match="input_shapes="):
        caffe.Net(path, caffe.TEST)


def test_weights_without_wiring_ask_for_the_prototxt(command, build_net):
    build_net(inp("x", 1, 2) + fc("y", "x", 2)).save_hdf5("net.h5")

    for path in saved(f'layer {{ name: "conv" type: "Convolution" {ONES} }}'), "net.h5":
        status, _, err = command("summary", "-model", path)
        assert status == 1 and "Give the prototxt with -model" in err


def test_a_forks_block_is_read_under_whatever_number_it_has():
    path = saved(inp("x", 1, 1, 2, 2) + layer("y", "Interp", "x"), (143, b"\x18\x03"))  # zoom_factor: 3

    assert caffe.Net(path, caffe.TEST).blobs["y"].shape == (1, 1, 4, 4)


@pytest.mark.parametrize(("kind", "field"), [("Dropout", (108, b"\x10\x00")), ("BN", (41, b"\x18\x01"))])
def test_a_field_that_forks_disagree_on_is_refused(kind, field):
    with pytest.raises(caffe.ParseError, match=r'only their fork can read from a caffemodel: "y"'):
        caffe.Net(saved(inp("x", 1, 1, 2, 2) + layer("y", kind, "x"), field), caffe.TEST)


@pytest.mark.parametrize("value", [b"\x00", b"\x01"], ids=["ceil_mode: false", "round_mode: FLOOR"])
def test_either_way_to_ask_for_rounding_down_is_read_so(value, warnings_logged):
    path = saved(inp("x", 1, 1, 5, 5) + layer("y", "Pooling", "x"), (121, b"\x10\x02\x18\x02\x68" + value))

    assert caffe.Net(path, caffe.TEST).blobs["y"].shape == (1, 1, 2, 2)
    assert "taken to round down" in warnings_logged[0]
