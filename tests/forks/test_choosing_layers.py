"""Layers that choose, decode or score, on values that can be checked by hand. No fork was run for these."""

from math import acos, cos, floor, log, pi, sin

import numpy as np
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import inp, layer, rand

import caffe


def test_box_output_moves_a_box_in_and_thins_the_rest(one_layer):
    x = np.zeros((1, 6, 4, 4))
    x[0, 0] = 1  # the background leads by 1
    x[0, 1, 0, 0], x[0, 1, 2, 2], x[0, 1, 2, 3] = 3, 5, 4
    x[0, 2:, 2, 2] = 0.25, 0, 5, 0  # the width may only double
    x[0, 2:, 2, 3] = -0.25, 0, log(2), 0  # nearly the same box
    block = "box_output_param { field_w: 20 field_h: 20 downsample_rate: 16 }"
    net = one_layer("BoxOutput", block, tops="y scored", x=x)

    rows = [[0, 25, 30, 64, 50, 4], [0, 0, 0, 20, 20, 2]]
    assert_allclose(net.forward()["scored"][..., 0, 0], rows, atol=1e-4)
    net.export_onnx("net.onnx")
    (exported,) = onnxruntime.InferenceSession("net.onnx").run(["scored"], {"x": np.float32(x)})
    assert_allclose(exported[..., 0, 0], rows, atol=1e-4)
    assert net.forward(x=x * 0 - np.arange(6)[:, None, None])["y"].ravel().tolist() == [0, 1, 1, 10, 10]


def test_box_group_output_cuts_boxes_and_counts_both_ends(one_layer):
    background = np.ones((2, 1, 2, 2))
    background[0, 0, 0, 0], background[1, 0, 1, 1] = 0.3, 0.1
    group = "box_group_param { field_w: [24, 40] field_h: [24, 16] stride: 16 }"
    block = f"box_group_output_param {{ fg_thr: 0.5 {group} }}"
    chances = np.concatenate([background, 1 - background], 1)

    found = one_layer("BoxGroupOutput", block, tops="y scored", p=chances, d=np.zeros((2, 4, 2, 2))).forward()

    assert_allclose(found["scored"][..., 0, 0], [[0, 4, 16, 32, 31, 0.9], [0, 0, 0, 19, 19, 0.7]], atol=1e-5)


@pytest.mark.parametrize(
    ("bounds", "kept"),
    [("low_scale: 20 high_scale: 40", [1]), ("low_scale: 20", [1, 2]), ("low_scale: 11 high_scale: 13", [0])],
)
def test_scale_route_keeps_its_range_or_else_the_nearest(one_layer, bounds, kept):
    regions = [[0, 0, 0, side - 1, side - 1] for side in (10, 20, 40)]
    net = one_layer(
        "ScaleRoute", f"scale_route_param {{ {bounds} }}", "y other", regions=regions, rows=[[0], [1], [2]]
    )

    found = net.forward()

    assert found["other"].ravel().tolist() == kept and found["y"].shape == (len(kept), 5, 1, 1)


def test_ohem_keeps_each_images_hardest_regions(one_layer):
    def column(*values):
        return np.reshape(values, (4, -1, 1, 1))

    regions = column(*([image, 0, 0, 9, 9] for image in (0, 0, 1, 1)))
    bottoms = {
        "losses": column(1, 3, 0.2, 0.1),
        "labels": column(5, 6, 7, 8),
        "weights": np.ones((4, 2, 1, 1)),
    }
    block = "box_annotator_ohem_param { roi_per_img: 1 }"

    found = one_layer("BoxAnnotatorOHEM", block, "y w", regions=regions, **bottoms).forward()

    assert found["y"].ravel().tolist() == [-1, 6, 7, -1]
    assert found["w"].ravel().tolist() == [0, 0, 1, 1, 1, 1, 0, 0]


def test_ohems_softmax_also_gives_each_labels_loss(one_layer, engine):
    block = "loss_param { ignore_label: 2 } loss_weight: [1, 0, 0]"
    net = one_layer(
        "SoftmaxWithLossOHEM",
        block,
        "y p each",
        engine=engine,
        x=np.log([[1, 3], [1, 1], [4, 1]]),
        label=[1, 2, 1],
    )

    assert_allclose(net.forward()["each"], [-log(0.75), 0, -log(0.2)], 1e-6)
    assert_allclose(net.backward()["x"], [[0.125, -0.125], [0, 0], [0.4, -0.4]], atol=1e-6)


def test_seg_accuracy_counts_pixels_classes_and_overlaps(one_layer):
    scores = np.eye(3)[[0, 0, 1, 1, 1]].T.reshape(1, 3, 1, 5)
    net = one_layer(
        "SegAccuracy", "seg_accuracy_param { ignore_label: 9 }", x=scores, label=[[[[0, 1, 1, 1, 9]]]]
    )

    assert_allclose(net.forward()["y"].ravel(), [3 / 4, (1 + 2 / 3) / 2, (1 / 2 + 2 / 3 + 1) / 3], 1e-6)


PATHS = np.eye(4)[[[1, 1, 0, 1, 2], [0, 3, 3, 0, 0]]]  # items, steps, classes


@pytest.mark.parametrize(
    ("settings", "texts"),
    [
        ("", [[1, 1, 2, -1, -1], [3, -1, -1, -1, -1]]),
        ("ctc_merge_repeated: false", [[1, 1, 1, 2, -1], [3, 3, -1, -1, -1]]),
        ("blank_index: -1", [[1, 0, 1, 2, -1], [0, 0, -1, -1, -1]]),
    ],
)
def test_the_greedy_decoder_merges_repeats_and_then_drops_blanks(one_layer, engine, settings, texts):
    net = one_layer(
        "CTCGreedyDecoder", f"ctc_decoder_param {{ {settings} }}", engine=engine, x=PATHS.swapaxes(0, 1)
    )

    assert net.forward()["y"][..., 0, 0].tolist() == texts


def test_texts_are_scored_by_edit_distance_and_by_equality(one_layer):
    labels = [[1, 2, 0], [0, 3, 0]]

    near = one_layer("CTCGreedyDecoder", x=PATHS.swapaxes(0, 1), label=labels).forward()["y"]

    assert_allclose(near.ravel(), [1 - 1 / 3 / 2, 0.5], 1e-6)
    assert one_layer("LabelsequenceAccuracy", x=PATHS, label=labels).forward()["y"] == 0.5


def test_centres_move_towards_their_items_whatever_the_loss_weight(one_layer, engine):
    block = "center_loss_param { num_output: 3 } loss_weight: 0.1"
    net = one_layer(
        "CenterLoss", block, phase=caffe.TRAIN, engine=engine, x=[[1, 2], [3, 0], [0, 5]], label=[0, 0, 2]
    )
    net.params["y"][0].data[...] = [[1, 1], [7, 7], [0, 1]]

    assert_allclose(net.forward()["y"], (1 + 5 + 16) / 6, 1e-6)
    assert_allclose(net.backward()["x"], np.array([[0, 1], [2, -1], [0, 4]]) * 0.1 / 3, 1e-6)
    assert_allclose(net.params["y"][0].diff, [[-2 / 3, 0], [0, 0], [0, -2]], 1e-6)


@pytest.mark.parametrize(("kind", "m"), [("DOUBLE", 2), ("TRIPLE", 3), ("QUADRUPLE", 4)])
def test_spherefaces_margin_and_its_own_gradient(one_layer, engine, kind, m):
    x, raw, dy, labels = rand(6, 3), rand(4, 3, seed=1), rand(6, 4, seed=2), [0, 1, 2, 3, 0, 1]
    block = f"margin_inner_product_param {{ num_output: 4 type: {kind} base: 6 gamma: 0.5 iteration: 3 }}"
    net = one_layer("MarginInnerProduct", block, "y plain", caffe.TRAIN, engine, x=x, label=labels)
    net.params["y"][0].data[...] = raw
    w, plain = raw / np.linalg.norm(raw, axis=1, keepdims=True), 6 / (1 + 0.5 * 4)
    y, dx = x @ w.T, dy @ w
    for n, label in enumerate(labels):
        length = np.linalg.norm(x[n])
        angle = acos(c := y[n, label] / length)
        sign = (-1) ** (k := floor(m * angle / pi))
        psi, a = sign * cos(m * angle) - 2 * k, sign * m * sin(m * angle) / sin(angle)
        b = (psi - c * a) / length
        y[n, label] = (length * psi + plain * y[n, label]) / (1 + plain)
        dx[n] += dy[n, label] * (
            (plain * w[label] + (a * w[label] + b * x[n]) / np.hypot(a, b)) / (1 + plain) - w[label]
        )

    found = net.forward()

    assert_allclose(found["y"], y, atol=2e-5)
    assert_allclose(found["plain"], [plain], 1e-6)
    assert_allclose(net.params["y"][0].data, w, 1e-5)
    assert_allclose(net.backward(y=dy, plain=[0])["x"], dx, atol=1e-4)
    assert_allclose(net.params["y"][0].diff, dy.T @ x, atol=1e-5)


PRIORS = np.array([[[0.1, 0.1, 0.3, 0.5, 0.5, 0.5, 0.9, 0.7], [0.1, 0.1, 0.2, 0.2] * 2]])
DETECTING = "num_classes: 2 code_type: CENTER_SIZE confidence_threshold: 0.1"


def test_refinedet_decodes_twice_and_drops_unlikely_priors(one_layer):
    bottoms = {"offsets": [[0, 1, 0, 0] * 2], "scores": [[0.2, 0.8] * 2], "priors": PRIORS}
    first_stage = {"objectness": [[0.5, 0.5, 0.999, 0.001]], "moves": [[5, 0, 0, 5 * log(2)] * 2]}

    net = one_layer("DetectionOutput", f"detection_output_param {{ {DETECTING} }}", **bottoms, **first_stage)

    assert_allclose(net.forward()["y"][0, 0], [[0, 1, 0.8, 0.2, -0.02, 0.4, 0.78]], atol=1e-6)


def test_textboxes_plus_plus_moves_four_corners(one_layer):
    offsets = [[0] * 4 + [1, 0, 0, 0, 0, 2, 0, 0] + [0] * 12]
    block = f"detection_output_param {{ {DETECTING} use_polygon: true }}"

    found = one_layer(
        "DetectionOutput", block, offsets=offsets, scores=[[0.1, 0.9, 1, 0]], priors=PRIORS
    ).forward()

    corners = [0.12, 0.1, 0.3, 0.1, 0.3, 0.58, 0.1, 0.5]
    assert_allclose(found["y"][0, 0], [[0, 1, 0.9, 0.1, 0.1, 0.3, 0.5, *corners]], atol=1e-6)


def test_textboxes_priors_come_again_half_a_step_lower(one_layer):
    block = "prior_box_param { min_size: 4 denser_prior_boxes: true }"

    found = one_layer("PriorBox", block, map=np.zeros((1, 1, 1, 1)), image=np.zeros((1, 3, 8, 8))).forward()

    assert_array_equal(found["y"][0, 0], [0.25, 0.25, 0.75, 0.75, 0.25, 0.75, 0.75, 1.25])


def test_one_error_lists_all_that_a_net_lacks(build_net):
    python = 'python_param { module: "absent.layers" layer: "A" }'
    text = (
        inp("x", 1) + layer("a", "DenseCRF", "x") + layer("b", "ReLU", "a", body="relu_param { wobble: 1 }")
    )
    text += layer("c", "CPMData") + layer("d", "Python", "b", body=python)

    with pytest.raises(caffe.CaffeError) as caught:
        build_net(text)

    assert all(part in str(caught.value) for part in ("DenseCRF", "DeepLab", "wobble", "OpenPose", "absent"))


def test_a_warp_reads_positions_only_if_they_come_from_a_grid(build_net):
    head = inp("x", 1, 1, 1, 3) + inp("flow", 1, 2, 1, 3)
    by_grid = layer("grid", "Grid", "x") + layer("to", "Eltwise", "grid flow") + layer("y", "Warp", "x to")
    inputs = {"x": np.float32([[[[1, 2, 4]]]]), "flow": np.float32([[[[0.5, 0.5, -1]], [[0, 0, 0]]]])}

    for text in by_grid, layer("y", "Warp", "x flow"):
        assert_allclose(build_net(head + text).forward(**inputs)["y"].ravel(), [1.5, 3, 2])


def test_a_fork_that_the_type_does_not_have_is_refused_with_those_that_it_has(one_layer):
    with pytest.raises(caffe.SettingError, match=r'its fork is "Mine".*Synopsys'):
        one_layer("ROIAlign", 'fork: "Mine"', x=rand(1, 1, 4, 4), regions=[[0, 0, 0, 3, 3]])
