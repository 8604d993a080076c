"""Net's constructors, tables, batches and errors. The expected values are those of Caffe 1.0."""

import copy
import pickle
from collections import OrderedDict
from pathlib import Path

import numpy as np
import pytest
from prototxt import fc, inp, layer, rand
from pycaffe.nets import FIT, FORCE, MLP, affine, assert_close, mlp_output

import caffe

FLAT = layer("y", "Flatten", "picture")


def test_both_constructors_take_strings_paths_and_keywords(build_net):
    original = build_net(MLP)
    original.save(Path("w.caffemodel"))
    for net in (
        caffe.Net("net.prototxt", "w.caffemodel", caffe.TEST),
        caffe.Net(Path("net.prototxt"), Path("w.caffemodel"), caffe.TRAIN),
        caffe.Net("net.prototxt", caffe.TEST, 0, None, "w.caffemodel"),
        caffe.Net(network_file="net.prototxt", phase=caffe.TEST, weights="w.caffemodel"),
    ):
        assert_close(net.params["hid"][0].data, original.params["hid"][0].data)


@pytest.mark.parametrize("arguments", [("absent", caffe.TEST), ("net.prototxt", "absent", caffe.TEST)])
def test_a_missing_file_is_the_runtime_error_that_callers_match(build_net, arguments):
    build_net(MLP)
    with pytest.raises(RuntimeError, match=r"^Could not open file absent"):
        caffe.Net(*arguments)


@pytest.mark.parametrize(
    ("state", "outputs"),
    [
        ({}, ["plain"]),
        ({"level": 2}, ["high", "plain"]),
        ({"stages": ["a"]}, ["a"]),
        ({"stages": ["a", "b"]}, ["a", "both"]),
    ],
)
def test_level_and_stages_choose_the_layers(build_net, state, outputs):
    rules = {
        "plain": 'not_stage: "a"',
        "high": "min_level: 1",
        "a": 'stage: "a"',
        "both": 'stage: "a" stage: "b"',
    }
    text = inp("x", 1, 2) + "".join(fc(name, "x", 1, f"include {{ {rule} }}") for name, rule in rules.items())
    assert build_net(text, **state).outputs == outputs


def test_the_tables_describe_the_wiring(build_net):
    net = build_net(FIT)
    assert (net.inputs, net.outputs) == (["data", "target"], ["loss"])
    assert net.bottom_names == OrderedDict(data=[], target=[], out=["data"], loss=["out", "target"])
    assert net.top_names == OrderedDict(data=["data"], target=["target"], out=["out"], loss=["loss"])
    assert net.blob_loss_weights == OrderedDict(data=0, target=0, out=0, loss=1)
    assert (net._inputs, net._outputs, net._bottom_ids(3), net._top_ids(2)) == ([0, 1], [3], [2, 1], [2])
    assert net.layer_dict["out"] is net.layers[2] and net._blobs[2] is net.blobs["out"]
    assert all(isinstance(each, caffe.Layer) for each in net.layers)


def test_the_tables_are_dicts_of_python_2_and_of_python_3(build_net):
    blobs = build_net(MLP).blobs
    names = blobs.keys()
    assert (names[-1], names.index("hid"), blobs.items()[0][0]) == ("out", 1, "data")
    assert names == ["data", "hid", "out"] and names != ["out", "hid", "data"]
    assert names == {"out", "hid", "data"} and names >= {"hid"}
    assert (names - {"hid"}, names & {"hid", "x"}) == ({"data", "out"}, {"hid"})
    assert list(blobs.iteritems()) == list(zip(blobs.iterkeys(), blobs.itervalues(), strict=True))
    assert blobs.has_key("hid") and not blobs.has_key("act")


def test_reprs_say_what_a_net_and_a_blob_are(build_net):
    net = build_net('name: "mlp"' + MLP)
    assert repr(net) == "<Net 'mlp' (TEST): 4 layers and 43 parameters, from data (2, 4) to out>"
    assert repr(net.params["hid"]) == "[Blob(5, 4), Blob(5)]"


def test_callbacks_get_each_layers_index_in_order(build):
    net, calls = build(FORCE + inp("data", 2, 4) + fc("out", "data", 3)), []
    for name in "before_forward", "after_forward", "before_backward", "after_backward":
        getattr(net, name)(lambda index, name=name: calls.append(f"{name} {index}"))
    net._forward(1, 1)
    net._backward(1, 0)
    assert calls == [
        *("before_forward 1", "after_forward 1"),
        *("before_backward 1", "after_backward 1", "before_backward 0", "after_backward 0"),
    ]


def test_forward_backward_all_gives_a_gradient_for_each_item(build):
    net, x, top = build(FORCE + inp("data", 2, 4) + fc("out", "data", 3)), rand(5, 4), rand(5, 3, seed=1)
    outputs, gradients = net.forward_backward_all(data=x, out=top)
    assert_close(outputs["out"], affine(net, "out", x))
    assert_close(gradients["data"], top @ net.params["out"][0].data)


def test_forward_all_takes_a_list_or_no_items(build):
    net, x = build(MLP), rand(3, 4)
    assert_close(net.forward_all(data=list(x))["out"], mlp_output(net, x))
    assert net.forward_all(data=x[:0])["out"].shape == (0, 3)


def test_forward_all_takes_grey_pictures_without_their_channel_axis(build_net):
    x = rand(5, 2, 2)
    assert_close(build_net(inp("picture", 1, 1, 2, 2) + FLAT).forward_all(picture=x)["y"], x.reshape(5, 4))


def test_forward_all_does_not_take_one_pictures_planes_for_items(build_net):
    with pytest.raises(caffe.ShapeError, match=r'"picture" takes a list of items of shape \(3, 2, 2\)'):
        build_net(inp("picture", 1, 3, 2, 2) + FLAT).forward_all(picture=rand(3, 2, 2))


@pytest.mark.parametrize("shape", [(1, 1, 2, 2), (1, 2, 2), (1, 1, 1, 2, 2)])
def test_an_input_is_broadcast_as_an_assignment_would(build_net, shape):
    net = build_net(inp("picture", 1, 2, 2, 2) + FLAT)
    assert_close(net.forward(picture=np.arange(4).reshape(shape))["y"], [[0, 1, 2, 3] * 2])


@pytest.mark.parametrize(
    ("method", "arguments", "kind", "message"),
    [
        (
            "forward",
            {"rois": rand(2, 4)},
            ValueError,
            r"^Input blob arguments do not match net inputs\..*rois.*data",
        ),
        ("forward", {"data": rand(3, 4)}, ValueError, "^Input is not batch sized"),
        (
            "forward",
            {"data": rand(2, 3)},
            ValueError,
            r"^could not broadcast input array.*\(2, 4\).*\(2, 3\)",
        ),
        ("forward", {"end": "hidd"}, ValueError, "(?s)'hidd' is not in list.*\"hid\""),
        ("forward", {"blobs": ["absent"]}, KeyError, "absent"),
        ("backward", {"hid": rand(2, 5)}, ValueError, r"^Top diff arguments do not match net outputs\."),
        ("backward", {"out": rand(1, 3)}, ValueError, "^Diff is not batch sized"),
        ("forward_all", {"data": rand(2, 4), "hid": rand(3, 5)}, ValueError, "the same number of items"),
        ("set_input_arrays", {"data": rand(2), "labels": rand(2)}, RuntimeError, "is a MemoryDataLayer"),
    ],
)
def test_a_wrong_call_raises_as_pycaffe_does_and_leaves_the_net_usable(
    build_net, method, arguments, kind, message
):
    net = build_net(MLP)
    with pytest.raises(kind, match=message):
        getattr(net, method)(**arguments)
    assert_close(net.forward(data=rand(2, 4))["out"], mlp_output(net, rand(2, 4)))


@pytest.mark.parametrize("duplicate", [pickle.dumps, copy.copy, copy.deepcopy])
def test_a_net_cannot_be_pickled_or_copied(build_net, duplicate):
    with pytest.raises(RuntimeError, match="Pickling or copying a Net is not enabled"):
        duplicate(build_net(MLP))


def test_input_arrays_are_read_in_place_and_round_again(build):
    settings = "memory_data_param { batch_size: 2 channels: 1 height: 1 width: 1 }"
    net, labels = (
        build(layer("source", "MemoryData", tops="data label", body=settings)),
        np.float32([5, 6, 7, 8]),
    )
    net.set_input_arrays(rand(4, 1, 1, 1), labels)
    labels[2] = 9
    assert [net.forward()["label"].ravel().tolist() for _ in range(3)] == [[5, 6], [9, 8], [5, 6]]
