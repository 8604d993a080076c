"""V0 and V1 nets, against the same nets written out in today's form."""

import pytest
from google.protobuf import text_format

import caffe
from caffe.formats.prototxt import parse_net
from caffe.proto.caffe_pb2 import NetParameter, V1LayerParameter

UPGRADES = {
    "a V0 padding layer": (
        """layers { layer { name: "pad" type: "padding" pad: 2 } bottom: "x" top: "padded" }
        layers { layer { name: "c" type: "conv" num_output: 4 kernelsize: 3 stride: 2 group: 2 biasterm: false
            blobs_lr: 3 weight_decay: 0 } bottom: "padded" top: "c" }""",
        """layer { name: "c" type: "Convolution" bottom: "x" top: "c" param { lr_mult: 3 decay_mult: 0 }
            convolution_param { num_output: 4 kernel_size: 3 stride: 2 group: 2 bias_term: false
                pad: 2 } }""",
    ),
    "V0 pooling and loss": (
        """layers { layer { name: "p" type: "pool" pool: AVE kernelsize: 2 } bottom: "x" top: "p" }
        layers { layer { name: "l" type: "softmax_loss" } bottom: "p" bottom: "label" }""",
        """layer { name: "p" type: "Pooling" bottom: "x" top: "p" pooling_param { pool: AVE kernel_size: 2 } }
        layer { name: "l" type: "SoftmaxWithLoss" bottom: "p" bottom: "label" }""",
    ),
    "V0 data": (
        """layers { layer { name: "d" type: "data" source: "db" batchsize: 8 meanfile: "m" cropsize: 5
            mirror: true } top: "x" }""",
        """layer { name: "d" type: "Data" top: "x" data_param { source: "db" batch_size: 8 }
            transform_param { mean_file: "m" crop_size: 5 mirror: true } }""",
    ),
    "V1 lists for each parameter": (
        """layers { name: "f" type: INNER_PRODUCT param: "w" blob_share_mode: PERMISSIVE blobs_lr: [1, 2]
            weight_decay: 5 loss_weight: 2 include { phase: TEST } }""",
        """layer { name: "f" type: "InnerProduct" loss_weight: 2 include { phase: TEST }
            param { name: "w" share_mode: PERMISSIVE lr_mult: 1 decay_mult: 5 } param { lr_mult: 2 } }""",
    ),
    "V1 transforms inside data_param": (
        'layers { type: IMAGE_DATA image_data_param { source: "list" scale: 0.5 } }',
        'layer { type: "ImageData" image_data_param { source: "list" } transform_param { scale: 0.5 } }',
    ),
    "input_dim": (
        'input: "a" input: "b" input_dim: [1, 2, 3, 4, 5, 6, 7, 8]',
        """layer { name: "input" type: "Input" top: "a" top: "b"
            input_param { shape { dim: [1, 2, 3, 4] } shape { dim: [5, 6, 7, 8] } } }""",
    ),
}


@pytest.mark.parametrize("name", UPGRADES)
def test_an_old_net_is_rewritten_in_today_s_form(name):
    old, new = UPGRADES[name]
    assert parse_net(old.encode(), "old") == text_format.Parse(new, NetParameter())


def test_every_stock_v1_type_has_a_layer():
    names = [name for name, number in V1LayerParameter.LayerType.items() if 0 < number < 40]
    net = parse_net("".join(f"layers {{ type: {name} }}" for name in names).encode(), "old")
    assert len(names) == 39 and {layer.type for layer in net.layer} <= set(caffe.layer_type_list())


@pytest.mark.parametrize(
    ("old", "message"),
    [
        ('layers { layer { name: "a" type: "warp" } }', '"a" has the unknown type "warp"'),
        (
            'layers { layer { name: "a" type: "relu" stride: 2 } }',
            '"a" of type "relu" has no use for "stride"',
        ),
        (
            'layers { layer { type: "padding" } bottom: "x" top: "p" } '
            'layers { layer { name: "a" type: "relu" } bottom: "p" }',
            'may follow a padding layer, not "a"',
        ),
    ],
)
def test_a_v0_net_that_has_no_meaning_is_refused(old, message):
    with pytest.raises(caffe.ParseError, match=message):
        parse_net(old.encode(), "old")
