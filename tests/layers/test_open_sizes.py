"""One trace with open sizes must give the shapes that reshaping the net gives, at other sizes too."""

import gc
import weakref

import pytest
from prototxt import inp, layer

from caffe.core.sizes import Formulas
from caffe.runtime.kernels import uncollected
from caffe.runtime.trace import SlotWalk
from caffe.runtime.work import Work

# A bottom's shape is written with these letters: batch, height, width and the number of regions.
TRACED = {"n": 3, "h": 22, "w": 28, "r": 6}
OTHERS = [{"n": 4, "h": 24, "w": 50, "r": 7}, {"n": 9, "h": 36, "w": 6, "r": 300}]
MAPS, LARGER, REGIONS, FLOW = "n, 8, h, w", "n, 8, 2 * h, 2 * w", "r, 5", "n, 2, h, w"
BINS = "pooled_h: 2 pooled_w: 3 spatial_scale: 0.5"

CASES = [
    ("Convolution", "convolution_param { num_output: 2 kernel_size: 3 stride: 2 }", [MAPS]),
    ("Convolution", "convolution_param { num_output: 2 kernel_size: 3 stride: 2 pad_type: 1 }", [MAPS]),
    ("Deconvolution", "convolution_param { num_output: 2 kernel_size: 4 stride: 2 pad: 1 }", [MAPS]),
    ("Deconvolution", "convolution_param { num_output: 2 kernel_size: 3 stride: 2 pad_b: 1 }", [MAPS]),
    ("Pooling", "pooling_param { kernel_size: 3 stride: 2 }", [MAPS]),
    ("Pooling", "pooling_param { pool: AVE global_pooling: true }", [MAPS]),
    ("Pooling", "pooling_param { kernel_size: 3 stride: 2 pad_type: 1 }", [MAPS]),
    ("Pooling", "pooling_param { kernel_size: 2 pad_b: 1 pad_r: 1 }", [MAPS]),
    ("Pooling", "pooling_param { pool: AVE kernel_size: 3 stride: 2 pad_type: 1 }", [MAPS]),
    ("InnerProduct", "inner_product_param { num_output: 3 }", ["r, 8, 2, 3"]),
    ("BatchNorm", "", [MAPS]),
    ("BN", "bn_param { frozen: true }", [MAPS]),
    ("BN", "bn_param { bn_mode: INFERENCE }", [MAPS]),
    ("Scale", "scale_param { bias_term: true }", [MAPS]),
    ("Scale", "scale_param { axis: 0 }", [MAPS, "n, 8"]),
    ("Axpy", "", ["n, 8, 1, 1", MAPS, MAPS]),
    ("Mul", "", [MAPS, "n, 8, 1, 1"]),
    ("Eltwise", "", [MAPS, MAPS]),
    ("PReLU", "", [MAPS]),
    ("Power", "power_param { scale: 0 shift: 2 }", [MAPS]),
    ("LRN", "", [MAPS]),
    ("LRN", "lrn_param { norm_region: WITHIN_CHANNEL }", [MAPS]),
    ("MVN", "", [MAPS]),
    ("Normalize", "norm_param { across_spatial: false }", [MAPS]),
    ("Normalize", "normalize_param {}", [MAPS]),
    ("Softmax", "", [MAPS]),
    ("ArgMax", "argmax_param { axis: 1 }", [MAPS]),
    ("Reduction", "reduction_param { axis: 2 operation: MEAN }", [MAPS]),
    ("Concat", "", [MAPS, FLOW]),
    ("Concat", "", ["n, 4 * h * w", "n, h * w"]),
    ("Crop", "crop_param { offset: 1 }", [LARGER, MAPS]),
    ("Flatten", "", [MAPS]),
    ("Reshape", "reshape_param { shape { dim: [0, 2, -1, 0] } }", [MAPS]),
    ("Reshape", "reshape_param { shape { dim: [0, -1, 4] } }", ["n, 8 * h * w"]),
    ("Tile", "tile_param { axis: 2 tiles: 2 }", [MAPS]),
    ("Permute", "permute_param { order: [0, 2, 3, 1] }", [MAPS]),
    ("ShuffleChannel", "shuffle_channel_param { group: 2 }", [MAPS]),
    ("Reorg", "reorg_param { stride: 2 }", [MAPS]),
    ("Tiling", "tiling_param { tile_dim: 2 }", [MAPS]),
    ("Interp", "interp_param { zoom_factor: 2 pad_end: -1 }", [MAPS]),
    ("Interp", "interp_param { height: 7 width: 9 }", [MAPS]),
    ("Interp", "", [MAPS, LARGER]),
    ("Upsample", "upsample_param { scale: 2 }", [MAPS]),
    ("Upsample", "upsample_param { scale: 2 mode: BILINEAR }", [MAPS]),
    ("Upsample", "upsample_param { mode: NEAREST }", [MAPS, LARGER]),
    ("Upsample", "upsample_param { scale: 2 }", [MAPS, MAPS]),
    ("UpsampleDarknet", "upsample_darknet_param { stride: 2 }", [MAPS]),
    ("ROIPooling", f"roi_pooling_param {{ {BINS} }}", [MAPS, REGIONS]),
    ("ROIWarping", f"roi_warping_param {{ {BINS} }}", [MAPS, REGIONS]),
    ("ROIAlign", f"roi_pooling_param {{ {BINS} }}", [MAPS, REGIONS]),
    ("ROIAlign", f'fork: "Mask R-CNN" roi_align_param {{ {BINS} }}', [MAPS, REGIONS]),
    ("ROIAlign", f'fork: "Synopsys" roi_align_param {{ {BINS} }}', [MAPS, REGIONS]),
    ("PSROIPooling", "psroi_pooling_param { spatial_scale: 1 output_dim: 2 group_size: 2 }", [MAPS, REGIONS]),
    ("DecodeBBox", "", ["r, 8", REGIONS]),
    ("Correlation", "correlation_param { kernel_size: 1 max_displacement: 1 pad: 1 }", [MAPS, MAPS]),
    ("Warp", 'fork: "PWC-Net"', [MAPS, FLOW]),
    ("Warp", 'fork: "LiteFlowNet"', [MAPS, FLOW]),
    ("FlowWarp", "", [MAPS, FLOW]),
    ("Grid", "", [MAPS]),
]


def shapes_at(bottoms, sizes):
    return {f"x{number}": eval(text, {}, sizes) for number, text in enumerate(bottoms)}


def trace(net, bottoms):
    """Returns a function from the sizes to the top's shape, and a weak reference to the open sizes."""
    wired, formulas = net.wiring.layers[-1], Formulas()
    walk = SlotWalk({side: slot for slot, side in enumerate(Work([wired]).sides())})
    open_sizes = {letter: formulas.open(size) for letter, size in TRACED.items()}
    for name, shape in shapes_at(bottoms, open_sizes).items():
        walk.open_shapes[net.blobs[name]] = shape
    walk.forward(wired)
    return formulas.function([walk.shape_of(net.blobs["y"])]), weakref.ref(formulas)


@pytest.mark.parametrize(("kind", "settings", "bottoms"), CASES)
def test_a_trace_with_open_sizes_gives_the_shapes_of_other_inputs(build_net, kind, settings, bottoms):
    inputs = shapes_at(bottoms, TRACED)
    text = "".join(inp(name, *shape) for name, shape in inputs.items())
    net = build_net(text + layer("y", kind, " ".join(inputs), body=settings))

    with uncollected():  # so that its objects stay young: a full collection takes a second
        top_shape_at, formulas = trace(net, bottoms)
        gc.collect(0)

    assert formulas() is None, "the layer has kept an open size"

    for sizes in OTHERS:
        for name, shape in shapes_at(bottoms, sizes).items():
            net.blobs[name].reshape(*shape)
        net.reshape()
        assert top_shape_at(*sizes.values()) == (net.blobs["y"].shape,)
