"""Each layer against PyTorch or a plain loop, and its gradient against that one's finite differences.

No fork was run for these: the formulas follow the forks' sources as they read.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import cos, log, pi, sin

import fork_formulas as plain
import numpy as np
import onnxruntime
import pytest
import torch
from numpy.testing import assert_allclose
from prototxt import inp, layer, rand
from torch.nn import functional

import caffe


@dataclass(eq=False)
class Case:
    """The formula takes the bottoms and then the blobs. `fixed` are those of them that get no gradient."""

    kind: str
    settings: str
    bottoms: list
    formula: Callable
    fixed: tuple = ()
    phase: int = caffe.TEST
    blobs: dict = field(default_factory=dict)  # by number, those that are not random
    stand_in: Callable | None = None  # whose gradient it has, if that is not its own

    def build(self, build_net, engine=None):
        self.names = [f"x{n}" for n in range(len(self.bottoms))]
        text = "".join(inp(name, *np.shape(x)) for name, x in zip(self.names, self.bottoms, strict=True))
        text += layer("y", self.kind, " ".join(self.names), body=self.settings)
        net = build_net("force_backward: true " + text, self.phase, engine=engine)
        own = net.layer_dict["y"].blobs
        values = [
            *self.bottoms,
            *(self.blobs.get(n, rand(*x.shape, seed=n + 9) / 2) for n, x in enumerate(own)),
        ]
        blobs = [*(net.blobs[name] for name in self.names), *own]
        for blob, given in zip(blobs, values, strict=True):
            blob.data[...] = given
        return net, blobs, [np.float64(np.float32(x)) for x in values]


def in_torch(function, **settings):
    return lambda *arrays: function(*map(torch.from_numpy, arrays), **settings).numpy()


def conv(x, weights, bias=None, sides=(0, 0, 0, 0), **settings):
    x = np.pad(x, [(0, 0), (0, 0), sides[:2], sides[2:]])
    return in_torch(functional.conv2d, **settings)(x, weights, *[bias] * (bias is not None))


def resized(size, mode="bilinear", **settings):
    return lambda x, *_: in_torch(functional.interpolate, size=size, mode=mode, **settings)(x)


def sampled(size, place, read=plain.clamped):
    return lambda x, *more: plain.by_cell(
        len(x), size, lambda n, i, j: read(x[n], *place(i, j, *(m[n] for m in more)))
    )


def picked(rows, columns):
    return lambda x: x[:, :, rows][..., columns]


X, MAPS = rand(2, 4, 5, 6), rand(2, 3, 7, 9)
REGIONS = np.float32(
    [
        [0, 1.3, 2.2, 12.1, 9.4],
        [1, -7.3, -5.1, 8.2, 6.7],
        [1, 9.1, 7.3, 25.4, 19.9],
        [0, 6.2, 4.1, 6.2, 4.6],
        [0, 9, 9.2, 3.3, 2],
    ]
)
BINS = "pooled_h: 2 pooled_w: 3 spatial_scale: 0.5"
REGION_CASES = [
    Case(
        "ROIAlign",
        f"roi_pooling_param {{ {BINS} pad_ratio: 0.25 }}",
        [MAPS, REGIONS],
        lambda x, r: plain.grid_roi_align(x, r, (2, 3), 0.5, 0.25),
        (1,),
    ),
    Case(
        "ROIAlign",
        f"roi_align_param {{ {BINS} }}",
        [MAPS, REGIONS],
        lambda x, r: plain.mean_roi_align(x, r, (2, 3), 0.5),
        (1,),
    ),
    Case(
        "ROIAlign",
        f'fork: "Synopsys" roi_align_param {{ {BINS} }}',
        [MAPS, REGIONS],
        lambda x, r: plain.corner_roi_align(x, r, (2, 3), 0.5),
        (1,),
    ),
    Case(
        "ROIWarping",
        f"roi_warping_param {{ {BINS} }}",
        [MAPS, REGIONS],
        lambda x, r: plain.roi_warping(x, r, (2, 3), 0.5),
        (1,),
    ),
    Case(
        "ROIPooling",
        "roi_pooling_param { pooled_h: 1 pooled_w: 1 pad_ratio: 0.5 }",
        [MAPS, [[1, 3, 2, 4, 3]]],
        lambda x, _: x[1:, :, 1:5, 2:6].max((2, 3), keepdims=True),
        (1,),
    ),
    Case("MaskPooling", "", [X, rand(2, 1, 5, 6)], np.multiply),
    Case(
        "MaskResize",
        "mask_resize_param { output_height: 12 output_width: 4 }",
        [X],
        sampled((12, 4), lambda i, j: (i * 5 / 12, j * 1.5), plain.near_map),
    ),
    Case(
        "DeformableConvolution",
        "deformable_convolution_param { num_output: 2 group: 2 deformable_group: 2 "
        "kernel_size: 2 stride: 2 pad: 1 dilation: 2 }",
        [X, rand(2, 16, 3, 3, seed=1)],
        lambda *arrays: plain.deformable_convolution(*arrays, 2, 1, 2),
    ),
    Case(
        "DecodeBBox",
        "bbox_reg_param { bbox_mean: [0, 1, 0, 0] bbox_std: [0.5, 1, 1, 2] }",
        [[[9, 9, 9, 9, 1, -2, log(2), 0]], [[1, 10, 20, 19, 23]]],
        lambda *_: np.reshape([1, 10, 16, 29, 19], (1, 5, 1, 1)),
        (0, 1),
    ),
]

FLOW = 2 * rand(2, 2, 5, 6, seed=2)
SAMPLING_CASES = [
    Case(
        "Warp",
        'fork: "LiteFlowNet"',
        [X, FLOW + 2],
        sampled((5, 6), lambda i, j, f: f[::-1, i, j], plain.with_zeros_around),
    ),
    Case("FlowWarp", "", [X, FLOW], sampled((5, 6), lambda i, j, f: f[::-1, i, j] + (i, j), plain.in_map)),
    Case(
        "SpatialTransformer",
        "st_param { output_H: 3 output_W: 4 }",
        [X, rand(2, 6)],
        lambda x, t: plain.spatial_transformer(x, t, (3, 4)),
    ),
    Case(
        "SpatialTransformer",
        "st_param { theta_1_2: 0.25 theta_2_1: 0 to_compute_dU: false }",
        [X, rand(2, 4)],
        lambda x, t: plain.spatial_transformer(x, np.insert(t, [1, 2], [0.25, 0], axis=1), (5, 6)),
        (0,),
    ),
    Case("Grid", "", [X], lambda _: np.stack([np.indices((5, 6))[::-1]] * 2), (0,)),
    Case("ChannelNorm", "", [X], lambda x: np.linalg.norm(x, axis=1, keepdims=True)),
    Case("NegSquare", "", [X], lambda x: -x * x),
    Case(
        "ExpMax",
        "expmax_param { base: 2 scale: 0.5 shift: 1 }",
        [X],
        lambda x: 2 ** (1 + 0.5 * (x - X.max(1, keepdims=True))),
    ),
    Case(
        "Downsample",
        "downsample_param { top_height: 3 top_width: 4 }",
        [np.where(MAPS > 0.7, np.nan, MAPS)],  # in no cell does NaN weigh exactly half
        lambda x: plain.filtered(
            x, (3, 4), lambda i, j, r, c: plain.tent(r / 3 - i) * plain.tent(c * 3 / 8 - j)
        ),
        (0,),
    ),
    Case(
        "Resample",
        "resample_param { height: 3 width: 3 }",
        [X],
        lambda x: plain.filtered(
            x, (3, 3), lambda i, j, r, c: plain.tent((r - 0.5) * 0.6 - i) * plain.tent((c - 1 / 3) / 2 - j)
        ),
    ),
    Case(
        "Resample",
        "resample_param { type: CUBIC }",
        [X, np.zeros((1, 1, 10, 12))],
        lambda x, _: plain.filtered(
            x,
            (10, 12),
            lambda i, j, r, c: plain.keys_cubic(i / 2 - 0.25 - r) * plain.keys_cubic(j / 2 - 0.25 - c),
        ),
        (1,),
    ),
    Case(
        "Resample", "resample_param { type: NEAREST height: 10 width: 12 }", [X], resized((10, 12), "nearest")
    ),
]


def converted(kind, settings, formula):
    block = {
        "ResizeBilinear": "resize_bilinear_param",
        "ResizeNearestNeighbor": "resize_nearest_neighbor_param",
    }[kind]
    return Case(
        kind, f'{block} {{ data_format: "NCHW" output_height: 8 output_width: 4 {settings} }}', [X], formula
    )


RESIZING_CASES = [
    converted("ResizeBilinear", "", sampled((8, 4), lambda i, j: (i * 5 / 8, j * 1.5))),
    converted("ResizeBilinear", "align_corners: true", resized((8, 4), align_corners=True)),
    converted("ResizeBilinear", "half_pixel_centers: true", resized((8, 4))),
    converted("ResizeNearestNeighbor", "", resized((8, 4), "nearest")),
    converted("ResizeNearestNeighbor", "half_pixel_centers: true", resized((8, 4), "nearest-exact")),
    converted("ResizeNearestNeighbor", "align_corners: true", picked([0, 1, 1, 2, 2, 3, 3, 4], [0, 2, 3, 5])),
    converted(
        "ResizeNearestNeighbor", "half_pixel_onnx: true", picked([0, 0, 1, 1, 2, 2, 3, 4], [0, 1, 3, 4])
    ),
    Case(
        "ResizeBilinear",
        "resize_bilinear_param { scale_height: 0.25 scale_width: 2 pytorch_half_pixel: true }",
        [X],
        lambda x: resized((1, 10))(x[:, :1].transpose(0, 3, 1, 2)).transpose(0, 2, 3, 1),
    ),
    Case("UpsampleDarknet", "upsample_darknet_param { stride: 2 }", [X], resized((10, 12), "nearest")),
    Case(
        "Upsample",
        "upsample_param { scale: 2 upsample_h: 4 upsample_w: 4 }",
        [X],
        resized((10, 12), "nearest"),
    ),
    Case(
        "Upsample", "upsample_param { height_scale: 2.0 width_scale: 3 }", [X], resized((10, 18), "nearest")
    ),
    Case("Upsample", "upsample_param { upsample_h: 7 upsample_w: 8 }", [X], resized((7, 8), "nearest")),
    Case("Upsample", "upsample_param { stride: 2 scale: 3 }", [X], lambda x: 3 * x.repeat(2, 2).repeat(2, 3)),
    Case(
        "Upsample",
        "upsample_param { mode: BILINEAR height: 7 width: 8 }",
        [X],
        resized((7, 8), align_corners=True),
    ),
    Case(
        "Upsample",
        "",
        [np.zeros((1, 1, 2, 4)), [[[[2, 4], [10, 30]]]]],
        lambda _, x: x @ [[1.5, 1, 0.5, 0], [-0.5, 0, 0.5, 1]],
        (0,),
    ),
    Case(
        "Interp",
        "interp_param { use_blob_size: true height: 2 width: 2 }",
        [X, MAPS],
        resized((7, 9), align_corners=True),
        (1,),
    ),
    Case("Tiling", "tiling_param { tile_dim: 2 }", [X], in_torch(functional.pixel_shuffle, upscale_factor=2)),
    Case(
        "Unpooling",
        "unpooling_param { kernel_size: 2 stride: 2 unpool_size: 12 }",
        [X],
        lambda x: plain.unpooled(x, 1, 2, 12, False),
    ),
    Case(
        "Unpooling",
        "unpooling_param { kernel_size: 2 stride: 2 unpool_h: 2 unpool_w: 3 }",
        [[[[[3, 5]]]], [[[[4, 2]]]]],
        lambda x, _: (x @ np.eye(6)[[4, 2]]).reshape(1, 1, 2, 3),
        (1,),
    ),
    Case(
        "Unpooling",
        "unpooling_param { unpool: AVE kernel_size: 3 stride: 2 unpool_size: 12 }",
        [X],
        lambda x: plain.unpooled(x, 3, 2, 12, True),
    ),
    Case(
        "Unpooling",
        "unpooling_param { unpool: TILE kernel_size: 3 stride: 2 unpool_size: 12 }",
        [X],
        lambda x: plain.unpooled(x, 3, 2, 12, False),
        stand_in=lambda x: plain.unpooled(x, 3, 2, 12, True),
    ),
]


def convolution(settings, **plainly):
    text = f"convolution_param {{ num_output: 2 kernel_size: 3 {settings} }}"
    return Case("Convolution", text, [X], lambda *arrays: conv(*arrays, **plainly))


def pooling(settings, *plainly):
    return Case(
        "Pooling",
        f"pooling_param {{ kernel_size: 3 stride: 2 {settings} }}",
        [X - 2],
        lambda x: plain.pooled(x, 3, 2, *plainly),
    )


VOLUME = rand(1, 2, 4, 5, 5)
WINDOW_CASES = [
    convolution("pad: 5 pad_t: 2 pad_r: 1", sides=(2, 0, 0, 1)),
    convolution("pad_type: 1 stride: 2", sides=(1, 1, 0, 1), stride=2),
    convolution("pad_type: 1 dilation: 2", sides=(1, 3, 1, 3), dilation=2),
    convolution("tf_pad: SAME stride: 2", sides=(1, 1, 0, 1), stride=2),
    convolution("tf_pad: VALID pad: 1"),
    convolution("hole: 2 engine: MKLDNN", dilation=2),
    convolution("hole_w: 2", dilation=(1, 2)),
    Case(
        "Deconvolution",
        "convolution_param { num_output: 2 kernel_size: 3 stride: 2 pad_b: 1 pad_l: 2 }",
        [X],
        lambda *arrays: in_torch(functional.conv_transpose2d, stride=2)(*arrays)[..., :-1, 2:],
    ),
    pooling("pad_type: 1", (1, 0), (1, 1), (3, 3), np.max),
    pooling("pool: AVE pad_t: 1 pad_b: 2 pad_l: 2", (1, 2), (2, 0), (3, 4), None, True),
    pooling("pool: AVE_EXC_PAD pad_b: 1 pad_r: 1 ceil_mode: false", (0, 0), (1, 1), (2, 3), np.mean),
    pooling("pool: AVE_TF pad: 1", (1, 1), (1, 1), (3, 4), np.mean),
    pooling("pool: AVE avg_include_pad: false pad: 1", (1, 1), (1, 1), (3, 4), np.mean),
    Case(
        "Convolution3D",
        "convolution3d_param { num_output: 2 group: 2 kernel_size: 3 "
        "kernel_depth: 2 stride: 2 temporal_pad: 1 }",
        [VOLUME],
        lambda x, w, b: in_torch(functional.conv3d, stride=(1, 2, 2), padding=(1, 0, 0))(x, w, b.ravel()),
    ),
    Case(
        "Pooling3D",
        "pooling3d_param { kernel_size: 2 stride: 2 kernel_depth: 3 temporal_stride: 2 }",
        [VOLUME],
        in_torch(functional.max_pool3d, kernel_size=(3, 2, 2), stride=2, ceil_mode=True),
    ),
]


def dense_block(z, *blobs, trains=False):
    """Of two steps."""

    def activated(x, scale, bias, mean, variance):
        mean, variance = (part / (blobs[-1] or 1) for part in (mean, variance))
        if trains:
            mean, variance = x.mean((0, 2, 3), keepdims=True), x.var((0, 2, 3), keepdims=True)
        return np.maximum(scale * (x - mean) / np.sqrt(variance + 1e-5) + bias, 0)

    for step in range(2):
        filters, *own = blobs[step:-1:2]
        new = activated(z, *own[:4])
        new = activated(conv(new, own[4]), *own[5:]) if own[4:] else new
        z = np.concatenate([z, conv(new, filters[..., ::-1, ::-1].copy(), padding=1)], 1)
    return z


SPREADS = {8: np.full((1, 4, 1, 1), 3), 9: np.full((1, 6, 1, 1), 2)}
BLOCK, THETAS = (
    "denseblock_param { numTransition: 2 growthRate: 2 ",
    "theta_alpha: 3 theta_beta: 2 theta_gamma: 1.5",
)
OTHER_CASES = [
    Case("HardSwish", "", [3 * X], in_torch(functional.hardswish)),
    Case("HardSigmoid", "", [3 * X], lambda x: np.clip(0.2 * x + 0.5, 0, 1)),
    Case("ReLU", "relu_param { relu6: true }", [5 * X], in_torch(functional.relu6)),
    Case(
        "ReLU",
        "relu_param { maximum: 1 minimum: -0.25 negative_slope: 0.5 }",
        [X],
        lambda x: np.maximum(x, x / 2).clip(-0.25, 1),
    ),
    Case("Insanity", "", [X], lambda x: np.maximum(x, x * log(2) / 5)),
    Case("Squeeze", "squeeze_param { axis: -3 }", [rand(1, 2, 1, 1, 3)], lambda x: x[:, :, 0]),
    Case("Squeeze", "", [rand(1, 2, 1, 3)], np.squeeze),
    Case("Mul", "", [rand(2, 1, 3), rand(4, 1)], np.multiply),
    Case("Mul", "mul_param { mul_shape: [4, 1, 1] }", [X], np.multiply),
    Case("DenseBlock", BLOCK + "}", [X], dense_block, range(7, 12), blobs=SPREADS | {10: [2]}),
    Case("DenseBlock", BLOCK + "}", [X], dense_block, range(7, 12), blobs=SPREADS | {10: [0]}),
    Case(
        "DenseBlock",
        BLOCK + "use_BC: true }",
        [X],
        lambda *x: dense_block(*x, trains=True),
        (*range(7, 11), *range(17, 22)),
        caffe.TRAIN,
    ),
    Case(
        "MultiStageMeanfield",
        f"multi_stage_meanfield_param {{ num_iterations: 3 {THETAS} }}",
        [rand(2, 2, 3, 4), rand(2, 2, 3, 4, seed=1), rand(2, 3, 3, 4, seed=2)],
        lambda *arrays: plain.mean_field(*arrays, (3, 2, 1.5), 3),
        (2,),
    ),
]


def ctc_costs(scores, texts, steps=(6, 6, 6), blank=0):
    logs, labels = (
        torch.from_numpy(scores).log_softmax(2),
        torch.tensor([label for text in texts for label in text]),
    )
    return functional.ctc_loss(
        logs, labels, steps, [*map(len, texts)], blank, "sum", zero_infinity=True
    ).numpy()


def ctc(kind, settings, bottoms, *texts, **plainly):
    """The loss is the mean, and the gradient is that of the sum."""

    def total(scores, *_):
        return ctc_costs(scores, texts, **plainly)

    bottoms = [rand(6, 3, 4), *bottoms]
    return Case(
        kind, f"ctc_loss_param {{ {settings} }}", bottoms, lambda *x: total(*x) / 3, (1, 2, 3), stand_in=total
    )


def balanced(x, targets, gain=1, others=0):
    ones, zeros = ((targets == value).sum((1, 2, 3), keepdims=True) for value in (1, 0))
    weights = np.select(
        [targets == 1, targets == 0], [zeros / (ones + zeros), gain * ones / (ones + zeros)], others
    )
    return (weights * (np.log1p(np.exp(x)) - targets * x)).sum() / len(x)


def focal(x, labels):
    q = np.take_along_axis(plain.softmax(x, 1), labels.clip(0, 3).astype(int), 1)[labels != 4]
    return np.mean(-0.4 * (1 - q) ** 1.5 * np.log(q))


def flow_error(a, b):
    squares = np.nan_to_num((a - b) ** 2).mean(1)
    return np.sqrt(squares * (squares >= 1) + 0.01).sum() / (np.isfinite(b).sum() / 4)


def with_label_changed(change):
    def formula(x, labels):
        y, own = x.copy(), (np.arange(len(x)), labels.astype(int))
        y[own] = [change(value) for value in x[own]]
        return y

    return formula


RANDOM = np.random.RandomState(0)
EDGES, CLASSES = RANDOM.choice([0, 0, 0, 1, 0.5], X.shape), RANDOM.randint(5, size=(2, 1, 5, 6))
COSINES = [[[0.3, 0.9], [-0.99, 0.5], [0.1, 0.2]], [1, 0, 1]]
LOSS_CASES = [
    ctc(
        "CtcLoss",
        "alphabet_size: 4 time_step: 6 blank_label: 3",
        [[[0, 3, 0, 2], [3, 3, 3, 3], [1, 1, 1, 1]]],
        [0, 0, 2],
        [],
        [1] * 4,
        blank=3,
    ),
    ctc(
        "WarpCTCLoss",
        "",
        [np.reshape([[1, 2, 0], [3, 3, 3], [0, 2, 0]], (3, 3, 1, 1))],
        [1, 2],
        [3, 3, 3],
        [2],
    ),
    ctc(
        "WarpCTCLoss",
        "",
        [
            np.transpose([[0, 1, 1, 1, 1, 1], [0, 1, 1, 0, 1, 1], [1, 1, 1, 1, 1, 0]]),
            np.transpose([[0, 2, -1, 1, 1, 1], [1, -1, -1, -1, -1, -1], [2, 2, 0, -1, 0, 0]]),
        ],
        [1, 3],
        [2],
        [3, 3, 1],
        steps=(6, 3, 5),
    ),
    ctc(
        "WarpCTCLoss",
        "blank_index: 1",
        [[6, 2, 4], [2, 1, 0], [[3, 0, 2], [2, 2, 2]]],
        [3, 2],
        [0],
        [],
        steps=(6, 2, 4),
        blank=1,
    ),
    Case(
        "SigmoidCrossEntropyBalanceLoss",
        "",
        [X, EDGES],
        balanced,
        (1,),
        stand_in=lambda *x: balanced(*x, others=1),
    ),
    Case("SigmoidCrossEntropyLoss", 'fork: "RCF"', [X, EDGES], lambda *x: balanced(*x, gain=1.1), (1,)),
    Case(
        "FocalLoss",
        "focal_loss_param { alpha: 0.4 gamma: 1.5 } loss_param { ignore_label: 4 }",
        [X, CLASSES],
        focal,
        (1,),
    ),
    Case("L1Loss", "", [X, EDGES], lambda a, b: abs(a - b).sum() / 2),
    Case("L1Loss", "l1_loss_param { plateau: 0.5 }", [X], lambda d: abs(d[abs(d) >= 0.5]).sum() / 2),
    Case(
        "L1Loss",
        "l1_loss_param { l2_per_location: true l2_prescale_by_channels: true "
        "normalize_by_num_entries: true plateau: 1 }",
        [X, np.where(EDGES == 1, np.nan, EDGES)],
        flow_error,
    ),
    Case("SmoothL1LossOHEM", "", [X, EDGES], lambda a, b: in_torch(functional.smooth_l1_loss)(a, b) * 4),
    Case(
        "LabelSpecificAdd",
        "label_specific_add_param { bias: -0.35 }",
        COSINES,
        with_label_changed(lambda c: c - 0.35 * (c > 0.35)),
        (1,),
        caffe.TRAIN,
    ),
    Case("LabelSpecificAdd", "label_specific_add_param { bias: -0.35 }", COSINES, lambda x, _: x, (1,)),
    Case(
        "CosinAddm",
        "",
        COSINES,
        with_label_changed(lambda c: cos(np.arccos(c) + 0.5) if c > cos(pi - 0.5) else c - 0.5 * sin(0.5)),
        (1,),
    ),
]

CASES = REGION_CASES + SAMPLING_CASES + RESIZING_CASES + WINDOW_CASES + OTHER_CASES + LOSS_CASES


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=[case.kind for case in cases])


def slope(formula, values, index, direction, weights):
    ends = [
        [x + sign * 1e-6 * direction if n == index else x for n, x in enumerate(values)] for sign in (1, -1)
    ]
    return np.sum((formula(*ends[0]) - formula(*ends[1])) * weights) / 2e-6


@each(CASES)
def test_the_top_and_the_gradients_are_the_formulas(case, build_net, engine):
    net, blobs, values = case.build(build_net, engine)
    expected = np.asarray(case.formula(*values))

    assert_allclose(net.forward()["y"], np.float32(expected), 1e-4, 2e-5, strict=True)

    net.backward(y=(weights := rand(*expected.shape, seed=5)))
    for index, blob in enumerate(blobs):
        if index in case.fixed:
            assert not blob.diff.any(), index
        else:
            direction = np.float64(rand(*blob.shape, seed=index + 30))
            wanted = slope(case.stand_in or case.formula, values, index, direction, weights)
            assert_allclose(np.sum(blob.diff * direction), wanted, 1e-3, 1e-4, err_msg=f"input {index}")


@each([x for x in CASES if x.phase == caffe.TEST and x not in LOSS_CASES and x.kind != "MultiStageMeanfield"])
def test_its_export_gives_the_formulas_top(case, build_net):
    net, _, values = case.build(build_net)
    net.export_onnx("net.onnx")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession("net.onnx", options)
    given = dict(zip(case.names, values, strict=False))

    (y,) = session.run(None, {port.name: np.float32(given[port.name]) for port in session.get_inputs()})

    assert_allclose(y, np.float32(case.formula(*values)), 1e-4, 2e-5, strict=True)
