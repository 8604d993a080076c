"""YOLO's layers against plain loops over their description. No fork was run for these."""

from itertools import product
from math import exp, log

import numpy as np
import onnxruntime
import pytest
import torch
from fork_formulas import sigmoid, softmax
from numpy.testing import assert_allclose
from prototxt import rand

import caffe

ANCHORS, CLASSES = np.array([[10, 14], [23, 27], [37, 58], [81, 82]]), 3
BIASES = f"biases: {ANCHORS.ravel().tolist()}"
TRUTHS = [[[1, 0.3, 0.62, 0.2, 0.3], [2, 0.81, 0.2, 0.3, 0.62]], [[0, 0.55, 0.45, 0.27, 0.29]]]
LABELS = [[np.pad(rows, [(0, 300 - len(rows)), (0, 0)])] for rows in TRUTHS]


def iou(a, b):
    """Of centres and sizes."""
    sides = [
        min(a[i] + a[i + 2] / 2, b[i] + b[i + 2] / 2) - max(a[i] - a[i + 2] / 2, b[i] - b[i + 2] / 2)
        for i in (0, 1)
    ]
    common = max(sides[0], 0) * max(sides[1], 0)
    return common / (a[2] * a[3] + b[2] * b[3] - common)


def cells(image, anchors):
    """Each anchor's place, channels and box. The anchors are in cells."""
    _, height, width = image.shape
    for a, row, column in product(range(len(anchors)), range(height), range(width)):
        t = image[a * (5 + CLASSES) : (a + 1) * (5 + CLASSES), row, column]
        centre = (column + sigmoid(t[0])) / width, (row + sigmoid(t[1])) / height
        yield (
            (a, row, column),
            t,
            (*centre, anchors[a][0] * exp(t[2]) / width, anchors[a][1] * exp(t[3]) / height),
        )


def thinned(image, candidates):
    kept = []
    for score, label, box in sorted(candidates, reverse=True):
        if all(iou(box, other) < 0.45 for *_, other in kept):
            kept.append((score, label, box))
    return [[image, k + 1, p, x - w / 2, y - h / 2, x + w / 2, y + h / 2] for p, k, (x, y, w, h) in kept]


def detections_and_their_export(net):
    found = net.forward()["y"][0, 0].copy()
    net.export_onnx("net.onnx")
    (exported,) = onnxruntime.InferenceSession("net.onnx").run(
        None, {x: net.blobs[x].data for x in net.inputs}
    )
    assert_allclose(exported[0, 0], found, atol=1e-5)
    return found


def test_yolov3_lists_every_likely_class_and_thins_across_classes(one_layer):
    coarse, fine = rand(2, 16, 2, 3), rand(2, 16, 4, 6, seed=1)
    settings = f"num_classes: 3 num_box: 2 {BIASES} mask: [2, 3, 0, 1] anchors_scale: [32, 16]"
    block = f"yolov3_detection_output_param {{ {settings} confidence_threshold: 0.3 }}"
    expected = []
    for n in range(2):
        boxes = [*cells(coarse[n], ANCHORS[2:] / 32), *cells(fine[n], ANCHORS[:2] / 16)]
        scored = [(sigmoid(t[4]) * sigmoid(t[5 + k]), k, box) for _, t, box in boxes for k in range(CLASSES)]
        expected += thinned(n, [x for x in scored if x[0] > 0.3])

    net = one_layer("Yolov3DetectionOutput", block, coarse=coarse, fine=fine)

    assert len(expected) > 20
    assert_allclose(detections_and_their_export(net), expected, atol=1e-5)


def test_yolov2_gives_each_box_its_best_class(one_layer):
    x = rand(1, 16, 4, 4)
    settings = "num_classes: 3 num_box: 2 biases: [1, 2, 3, 1.5] confidence_threshold: 0.3"
    block = f"yolo_detection_output_param {{ {settings} }}"
    scored = [
        (sigmoid(t[4]) * softmax(t[5:], 0).max(), t[5:].argmax(), box)
        for _, t, box in cells(x[0], [[1, 2], [3, 1.5]])
    ]

    found = detections_and_their_export(one_layer("YoloDetectionOutput", block, x=x))

    assert_allclose(found, thinned(0, [x for x in scored if x[0] >= 0.3]), atol=1e-5)


def test_without_a_candidate_each_image_has_one_empty_row(one_layer):
    block = "yolo_detection_output_param { num_classes: 3 num_box: 1 biases: [1, 2] }"
    net = one_layer("YoloDetectionOutput", block, x=np.full((2, 8, 2, 2), -20))

    assert net.forward()["y"].tolist() == [[[[0, *[-1] * 6], [1, *[-1] * 6]]]]


def errors_of(x, anchors, background, train):
    """`train` gets a truth, the cell's anchors and a function for their box errors, and fills in errors."""
    errors, (height, width) = np.zeros((len(x), len(anchors), 5 + CLASSES, *x.shape[2:])), x.shape[2:]
    for n, truths in enumerate(TRUTHS):
        found = {place: (t, box) for place, t, box in cells(x[n], anchors)}
        for (a, row, column), (t, box) in found.items():
            if max(iou(box, truth[1:]) for truth in truths) <= 0.2:
                errors[n, a, 4, row, column] = background(sigmoid(t[4]))
        for label, cx, cy, w, h in truths:
            row, column = int(cy * height), int(cx * width)
            for a, (aw, ah) in enumerate(anchors):
                t, box = found[a, row, column]
                wanted = cx * width - column, cy * height - row, log(w * width / aw), log(h * height / ah)
                gap = np.array([*sigmoid(t[:2]), *t[2:4]]) - wanted
                if (own := train(a, t, box, np.arange(CLASSES) == label, (cx, cy, w, h), gap)) is not None:
                    errors[n, a, :, row, column] = own
    return errors.reshape(x.shape)


def likest(sizes, truth):
    return np.argmax([iou((0, 0, *size), (0, 0, *truth[2:])) for size in sizes])


def loss_and_gradient(one_layer, kind, block, x):
    net = one_layer(kind, f"{block} loss_weight: 3", phase=caffe.TRAIN, x=x, labels=LABELS)
    loss = float(net.forward()["y"])
    return loss, net.backward()["x"] / 3


V3 = f"num_class: 3 num: 2 mask: [1, 2] {BIASES} iou_thresh: 1"
X = rand(2, 16, 3, 3) / 2


def test_yolov3s_errors_are_its_gradient(one_layer):
    def train(a, t, box, is_true, truth, gap):
        if likest(ANCHORS / 96, truth) == a + 1:
            classes = sigmoid(t[5:]) - np.where(is_true, 0.95, 0.05)
            return [*(5 * (2 - truth[2] * truth[3]) * gap), sigmoid(t[4]) - 1, *classes]

    errors = errors_of(X, ANCHORS[1:3] / 32, lambda o: o, train)
    loss, gradient = loss_and_gradient(one_layer, "Yolov3", f"yolov3_param {{ {V3} }}", X)

    assert np.count_nonzero(errors[:, ::8]) == 3  # every truth has an anchor here
    assert_allclose(loss, np.square(errors).sum() / 2, 1e-5)
    assert_allclose(gradient, errors / 2, atol=1e-5)


def test_yolov3s_giou_moves_the_edges_as_autograd_does(one_layer):
    def train(a, t, box, is_true, truth, gap):
        if likest(ANCHORS / 96, truth) == a + 1:
            own, true = (
                torch.tensor([[x - w / 2, y - h / 2], [x + w / 2, y + h / 2]]) for x, y, w, h in (box, truth)
            )
            own.requires_grad_()
            common = (own[1].minimum(true[1]) - own[0].maximum(true[0])).prod()
            union = own.diff(dim=0).prod() + true.diff(dim=0).prod() - common
            (common / union + union / (own[1].maximum(true[1]) - own[0].minimum(true[0])).prod()).backward()
            low, high = own.grad.numpy()
            return [*(-0.25 * (low + high)), *(-0.25 * (high - low) * np.exp(t[2:4])), 0, 0, 0, 0]

    errors = errors_of(X, ANCHORS[1:3] / 32, lambda o: 0, train).reshape(2, 2, 8, 3, 3)
    _, gradient = loss_and_gradient(one_layer, "Yolov3", f"yolov3_param {{ {V3} iou_loss: GIOU }}", X)

    assert_allclose(gradient.reshape(errors.shape)[:, :, :4], errors[:, :, :4] / 2, atol=1e-5)


@pytest.mark.parametrize("rescore", [0, 1])
def test_region_losss_errors_are_its_gradient(one_layer, rescore):
    anchors = np.array([[0.7, 0.8], [1, 2]])

    def train(a, t, box, is_true, truth, gap):
        if likest(anchors / 3, truth) == a:
            slopes, gain = sigmoid(t) * (1 - sigmoid(t)), 5 if rescore else 5 * (2 - truth[2] * truth[3])
            objectness = (sigmoid(t[4]) - (iou(box, truth) if rescore else 1)) * slopes[4]
            return [*(gain * gap * [*slopes[:2], 1, 1]), objectness, *(softmax(t[5:], 0) - is_true)]

    errors = errors_of(X, anchors, lambda o: 0.5 * o * o * (1 - o), train)
    block = f"region_loss_param {{ num_class: 3 num: 2 biases: [0.7, 0.8, 1, 2] rescore: {rescore} }}"
    loss, gradient = loss_and_gradient(one_layer, "RegionLoss", block, X)

    assert_allclose(loss, np.square(errors).sum() / 2, 1e-5)
    assert_allclose(gradient, errors / 2, atol=1e-5)
