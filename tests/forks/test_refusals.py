"""Settings and shapes that a fork's layer cannot take, and fields that change nothing."""

import re

import numpy as np
import pytest
from prototxt import inp, layer

import caffe

MAP = (1, 4, 4, 4)


@pytest.mark.parametrize(
    ("kind", "settings", "shapes", "fact"),
    [
        ("Permute", "permute_param { order: [1, 1] }", [MAP], "lists an axis twice"),
        ("Permute", "permute_param { order: 4 }", [MAP], "lists the axes [4]"),
        ("Transpose", "transpose_param { dim: [1, 0] }", [MAP], "a dim for each axis"),
        ("Reverse", "reverse_param { axis: 4 }", [MAP], "has no axis 4"),
        ("Flip", "", [(2, 2)], "4 axes, but the shape is (2, 2)"),
        ("ShuffleChannel", "shuffle_channel_param { group: 3 }", [MAP], "4 channels cannot be split into 3"),
        ("ShuffleChannel", "shuffle_channel_param { group: 0 }", [MAP], "group must be positive"),
        ("Reorg", "", [MAP], "needs a positive stride"),
        ("Reorg", "reorg_param { stride: 4 }", [MAP], "a multiple of 16 channels"),
        ("Reorg", "reorg_param { stride: 2 }", [(1, 4, 3, 4)], "does not divide a map of size (3, 4)"),
        ("Eltwise", "", [MAP], "2 or more bottoms, but has 1"),
        ("Axpy", "", [MAP] * 3, "takes the shapes (N, C)"),
        ("Normalize", "", [(3,)], "2 to 4 axes"),
        ("Normalize", 'normalize_param { normalize_type: "L3" }', [MAP], 'not "L3"'),
        ("Normalize", "normalize_param {} norm_param {}", [MAP], "not both"),
        ("BN", "bn_param { bn_mode: LEARN frozen: true }", [MAP], "with PSPNet's frozen"),
        ("Interp", "interp_param { height: 3 }", [MAP], "both height and width"),
        ("Interp", "interp_param { zoom_factor: 0 }", [MAP], "at least 1"),
        ("Interp", "interp_param { zoom_factor: 2 pad_beg: 1 }", [MAP], "must not be positive"),
        ("Interp", "interp_param { zoom_factor: 2 pad_beg: -4 }", [MAP], "nothing is left"),
        ("Interp", "interp_param { zoom_factor: 2 }", [MAP] * 2, "takes no zoom_factor"),
        ("Interp", "interp_param { zoom_factor: 1000000 }", [MAP], "over the limit"),
        ("Upsample", "upsample_param { upsample_h: 8 }", [MAP], "no use for upsample_h"),
        ("Upsample", "upsample_param { scale: 1 }", [MAP] * 2, "must be above 1"),
        ("Upsample", "upsample_param { scale: 3 pad_out_h: true }", [MAP] * 2, "need a scale of 2"),
        ("Upsample", "upsample_param { scale: 2 }", [MAP, (1, 4, 2, 2)], "must have one shape"),
        ("ROIPooling", "", [MAP, (1, 5)], "pooled_h and pooled_w must be positive"),
        (
            "PSROIPooling",
            "psroi_pooling_param { spatial_scale: 1 output_dim: 2 group_size: 2 }",
            [MAP, (1, 5)],
            "need 8 channels, but there are 4",
        ),
        ("SmoothL1Loss", "", [(2, 3), (2, 3), (2, 1)], "must have one shape"),
        (
            "Pooling",
            "pooling_param { kernel_size: 2 kernel_l: 2 }",
            [(1, *MAP)],
            "only Pooling3D takes kernel_l",
        ),
        ("Pooling", "pooling_param { kernel_size: [2, 2, 2] }", [MAP], "given 3 times, for 2 spatial axes"),
        ("Pooling3D", "pooling3d_param { kernel_size: 2 }", [(1, *MAP)], "kernel_l must be positive"),
        ("Pooling3D", "pooling3d_param { kernel_size: 2 kernel_l: 2 }", [MAP], "5 axes, not 4"),
        ("Lstm", "lstm_param { num_output: 2 }", [(3, 2)], "the shape (T, N, ...)"),
        ("ContinuationIndicator", "", [], "must be positive"),
        ("Correlation", "correlation_param { kernel_size: 1 max_displacement: 99 }", [MAP] * 2, "101 shifts"),
        (
            "Correlation",
            "correlation_param { kernel_size: 1 max_displacement: 2 }",
            [MAP] * 2,
            "does not fit",
        ),
        ("Warp", "", [MAP] * 2, "needs a flow of shape (1, 2, 4, 4)"),
    ],
)
def test_the_error_names_the_layer_and_the_cause(one_layer, kind, settings, shapes, fact):
    with pytest.raises(caffe.CaffeError, match=rf'"y" \({kind}\): .*{re.escape(fact)}'):
        one_layer(kind, settings, **{f"x{n}": np.zeros(shape) for n, shape in enumerate(shapes)})


@pytest.mark.parametrize(
    ("of_net", "of_layer", "warns"),
    [
        ('richness: 200 mem_param { optimize_test: true exclude_blob: "x" }', 'engine: "MKLDNN"', False),
        ("quantize: false default_forward_type: FLOAT16", "forward_math: FLOAT16", False),
        ("quantize: true", "", True),
        ("", "quantization_param { bw_layer_in: 8 scale_in: [0.5, 2] qparam_w { bitwidth: 8 } }", True),
    ],
)
def test_ignored_fields_warn_if_they_would_change_the_numbers(
    build_net, warnings_logged, of_net, of_layer, warns
):
    net = build_net(f"{of_net} {inp('x', 2)} {layer('y', 'ReLU', 'x', body=of_layer)}")
    assert net.forward(x=np.float32([-1, 1 / 3]))["y"].tolist() == [0, np.float32(1 / 3)]
    assert ["runs in float32" in warning for warning in warnings_logged] == [True] * warns


def test_an_input_without_a_shape_yields_to_an_input_layer(build_net):
    assert build_net('input: "x" ' + inp("x", 2, 3)).blobs["x"].shape == (2, 3)
