"""NetSpec and coord_map. The expected nets are those that pycaffe writes."""

# ruff: noqa: N812

import copy

import numpy as np
import pytest
from google.protobuf import text_format
from pycaffe.nets import assert_close

import caffe
from caffe import layers as L
from caffe import params as P
from caffe.coord_map import coord_map_from_to, crop
from caffe.layer_types import registry
from caffe.proto.caffe_pb2 import NetParameter


def parsed(text):
    return text_format.Parse(text, NetParameter())


def test_tops_name_their_layers_and_settings_find_their_blocks():
    n = caffe.NetSpec()
    n.a, n.b = L.Data(
        ntop=2, backend=P.Data.LMDB, transform_param={"mean_value": [1, 2]}, include={"phase": caffe.TRAIN}
    )
    n["r/1"] = L.ReLU(n.a, in_place=True)
    n.s = L.Silence(n.b, ntop=0)
    n.loss = L.SoftmaxWithLoss(
        L.Pooling(n["r/1"], pool=P.Pooling.AVE, engine=1), n.b, loss_weight=2, name="q"
    )
    assert n.to_proto() == parsed("""
        layer { name: "a" type: "Data" top: "a" top: "b" include { phase: TRAIN }
                transform_param { mean_value: 1 mean_value: 2 } data_param { backend: LMDB } }
        layer { name: "r/1" type: "ReLU" bottom: "a" top: "a" }
        layer { name: "s" type: "Silence" bottom: "b" }
        layer { name: "Pooling1" type: "Pooling" bottom: "a" top: "Pooling1"
                pooling_param { pool: AVE engine: CAFFE } }
        layer { name: "q" type: "SoftmaxWithLoss" bottom: "Pooling1" bottom: "b" top: "loss"
                loss_weight: 2 }""")


def test_unnamed_layers_are_numbered_by_type_in_the_order_of_their_bottoms():
    first, second = L.DummyData(ntop=2)
    net = caffe.to_proto(L.Eltwise(L.ReLU(L.ReLU(second), in_place=True), L.ReLU(first)))
    assert [(layer.name, *layer.bottom, *layer.top) for layer in net.layer] == [
        ("DummyData1", "DummyData1", "DummyData2"),
        ("ReLU1", "DummyData2", "ReLU1"),
        ("ReLU2", "ReLU1", "ReLU1"),
        ("ReLU3", "DummyData1", "ReLU3"),
        ("Eltwise1", "ReLU1", "ReLU3", "Eltwise1"),
    ]


def test_settings_may_be_tuples_numpy_values_or_whole_floats():
    top = L.Convolution(
        kernel_size=(3, 5), pad=(3 - 1) / 2, num_output=np.int64(4), stride=np.array([2]), bias_term=0
    )
    expected = "kernel_size: 3 kernel_size: 5 pad: 1 num_output: 4 stride: 2 bias_term: false"
    assert top.to_proto().layer[0].convolution_param == text_format.Parse(expected, P.Convolution())
    with pytest.raises(TypeError):
        L.Convolution(pad=1.5).to_proto()


def test_ssd_scripts_list_update_and_delete_tops():
    n = caffe.NetSpec()
    n.data = L.Input()
    n.norm = L.Normalize(n[n.keys()[-1]], across_spatial=False)
    n.loss = L.MultiBoxLoss(n.norm, multibox_loss_param={"loc_loss_type": P.MultiBoxLoss.SMOOTH_L1})
    n.update("norm", {"across_spatial": True})
    del n["loss"]
    assert n.keys() == ["data", "norm"] and "norm" in n and not hasattr(n, "loss")
    assert copy.deepcopy(n).to_proto() == parsed("""
        layer { name: "data" type: "Input" top: "data" }
        layer { name: "norm" type: "Normalize" bottom: "data" top: "norm"
                norm_param { across_spatial: true } }""")


def test_a_registered_type_gets_its_own_block(build_net, monkeypatch):
    monkeypatch.setattr(registry, "_types", copy.copy(registry._types))

    @caffe.register_layer("Gain")
    class Gain(caffe.MathLayer):
        def compute(self, ops, bottoms, params):
            return bottoms

    settings = {"by": [1.5, 2], "name": 'a "b"', "inner": {"on": True}}
    net = build_net(str(L.Gain(L.Input(shape={"dim": [1]}), gain_param=settings).to_proto()))
    assert net.layers[1].custom_settings("gain_param") == settings


def test_mistakes_raise_pycaffes_types():
    with pytest.raises(TypeError, match=r"^Silence input 0 is not a Top \(type is <class 'tuple'>\)$"):
        L.Silence(L.DummyData(ntop=2), ntop=0)
    with pytest.raises(AttributeError, match=r'(?s)"Convolution1".*"num_outputs".*mean "num_output"'):
        L.Convolution(num_outputs=1).to_proto()
    with pytest.raises(AttributeError, match='FillerParameter has no field "sdt"'):
        L.Convolution(weight_filler={"sdt": 1}).to_proto()
    with pytest.raises(KeyError, match="absent"):
        caffe.NetSpec()["absent"]


def test_a_residual_net_deeper_than_the_stack_is_written_and_mapped():
    data = top = L.Input()
    for _ in range(1500):
        top = L.Eltwise(top, L.ReLU(top))
    assert len(top.to_proto().layer) == 3001
    assert coord_map_from_to(top, data) == (None, 1, 0)


def fcn(kernel=3, stride=1, pad=0, up=4, up_stride=2, **more):
    data = L.Input()
    conv = L.Convolution(data, kernel_size=kernel, stride=stride, pad=pad, **more)
    pool = L.Pooling(L.ReLU(conv, in_place=True), kernel_size=2, stride=2)
    return L.Deconvolution(pool, convolution_param={"kernel_size": up, "stride": up_stride}), data


@pytest.mark.parametrize(
    ("settings", "a", "b"),
    [
        ({}, [1], [0]),
        ({"pad": 10}, [1], [-10]),
        ({"dilation": 3}, [1], [2]),
        ({"up_stride": 4}, [0.5], [0.75]),
        ({"kernel": np.array([3, 5]), "stride": [1, 2]}, [1, 2], [0, 0]),
        ({"pad_h": 2, "pad_w": 3}, [1], [-2, -3]),
    ],
)
def test_a_map_follows_the_centres_of_windows(settings, a, b):
    axis, scale, shift = coord_map_from_to(*fcn(**settings))
    assert axis == 1
    assert_close(scale, a)
    assert_close(shift, b)


def test_a_crop_has_the_offset_that_aligns_and_a_second_one_has_none():
    score, data = fcn(pad=[10, 4])
    once = crop(score, data)
    assert once.fn.params == {"crop_param": {"axis": 2, "offset": [10, 4]}}
    assert crop(once, data).fn.params["crop_param"]["offset"] == [0, 0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"up_stride": 4}, "scale mismatch"),
        ({"kernel": 5}, "negative offset"),
        ({"up": 5, "pad": 3}, "noninteger offset"),
    ],
)
def test_blobs_that_cannot_be_aligned_fail_an_assertion(settings, message):
    with pytest.raises(AssertionError, match=message):
        crop(*fcn(**settings))


def test_blobs_that_no_spatial_layers_join_have_no_map():
    data = L.Input()
    with pytest.raises(RuntimeError, match="Could not compute map between tops"):
        coord_map_from_to(L.InnerProduct(data), data)


def test_tops_is_an_ordered_dict_as_python_2_had_it():
    n = caffe.NetSpec()
    n.data = L.Input()
    n.relu = L.ReLU(n.data)
    assert (n.tops.keys()[-1], next(n.tops.itervalues())) == ("relu", n.data)
    n.tops.move_to_end("data")
    assert n.keys() == ["relu", "data"]


@pytest.mark.parametrize("block", ["doubler_param", "power_param"])
def test_a_registered_types_block_is_written_under_its_own_name(build_net, monkeypatch, block):
    monkeypatch.setattr(registry, "_types", dict(registry._types))

    @caffe.register_layer("Doubler", blocks=[block])
    class Doubler(caffe.MathLayer):
        def compute(self, ops, bottoms, params):
            return [ops.scale(bottoms[0], self.custom_settings(block)["gain"])]

    n = caffe.NetSpec()
    n.x = caffe.layers.Input(shape={"dim": [1]})
    n.y = caffe.layers.Doubler(n.x, **{block: {"gain": 4}})
    text = str(n.to_proto())

    assert f"{block} {{ gain: 4 }}" in text and "custom_param" not in text + str(n.to_proto().layer[1])
    assert build_net(text).forward(x=[3])["y"].tolist() == [12]
