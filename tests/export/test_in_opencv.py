"""Forms that are written as they are for OpenCV 5's sake. Without it, only ONNX Runtime runs them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from prototxt import inp, layer, rand


@pytest.fixture(params=["onnxruntime", "opencv"])
def run(request, build_net, exported):
    """run(layers, **inputs) gives "y" from the file, once it has been compared with the net's."""
    cv2 = pytest.importorskip("cv2", minversion="5") if request.param == "opencv" else None

    def run_file(layers, dynamic=False, **inputs):
        net = build_net("".join(inp(name, *x.shape) for name, x in inputs.items()) + layers)
        wanted, found = net.forward(**inputs)["y"], exported(net, dynamic=dynamic)(**inputs)["y"]
        if cv2:
            theirs = cv2.dnn.readNetFromONNX("net.onnx")
            for name, values in inputs.items():
                theirs.setInput(cv2.Mat(values, wrap_channels=False), name)
            found = theirs.forward("y")
        assert_allclose(found, wanted, 1e-4, 1e-4)
        return found

    return run_file


def test_bnll_does_not_overflow(run):
    assert_allclose(
        run(layer("y", "BNLL", "x"), x=np.float32([[-100, 0, 100]])), [[0, np.log(2), 100]], atol=1e-6
    )


@pytest.mark.parametrize("dynamic", [False, True])
def test_unpooling(run, dynamic):
    text = layer("p", "Pooling", "x", "p mask", "pooling_param { kernel_size: 2 stride: 2 }")

    run(text + layer("y", "Upsample", "p mask"), dynamic, x=rand(2, 3, 4, 6))


@pytest.mark.parametrize("dynamic", [False, True])
def test_proposals_with_negative_scores_and_their_pooling(run, dynamic):
    text = layer("rois", "Proposal", "s d i", body="proposal_param { ratio: 1 scale: 2 post_nms_topn: 20 }")
    pooling = "roi_pooling_param { pooled_h: 2 pooled_w: 3 spatial_scale: 0.0625 }"
    inputs = {"s": rand(1, 2, 4, 5), "d": rand(1, 4, 4, 5) / 10, "i": np.float32([[64, 80, 1]])}

    run(text + layer("y", "ROIPooling", "x rois", body=pooling), dynamic, x=rand(1, 3, 4, 5), **inputs)


@pytest.mark.parametrize("size", [(1, 1), (3, 5), (7, 6)])
def test_roi_pooling_of_regions_inside_outside_and_reversed(run, size):
    random = np.random.default_rng(0)
    regions = np.float32(np.c_[random.integers(2, size=400), random.integers(-20, 110, (400, 4))])
    body = f"roi_pooling_param {{ pooled_h: {size[0]} pooled_w: {size[1]} spatial_scale: 0.5 }}"

    run(layer("y", "ROIPooling", "x r", body=body), x=rand(2, 3, 37, 45), r=regions)


def test_detections_without_a_confidence_threshold(run):
    priors = np.float32([[[0, 0, 0.5, 0.5, 0, 0, 0.5, 0.4, 0.6, 0.6, 1, 1], [1] * 12]])
    scores = np.float32([[0, -2, 0, -1, 0, 0]])
    text = layer("y", "DetectionOutput", "loc conf priors", body="detection_output_param { num_classes: 2 }")

    found = run(text, loc=np.zeros((1, 12), np.float32), conf=scores, priors=priors)

    assert found[0, 0, :, 2].tolist() == [0, -1]


@pytest.mark.parametrize("side", [0, -0.1, 1e-4])
def test_empty_reversed_and_tiny_boxes_that_lie_apart_all_stay(run, side):
    corners = np.float32([[0.2], [0.4], [0.6]]) + np.float32([0, 0, side, side])
    priors = np.float32([[corners.ravel(), [1] * 12]])
    scores = np.float32([[0, 0.75, 0, 0.5, 0, 0.25]])
    text = layer("y", "DetectionOutput", "loc conf priors", body="detection_output_param { num_classes: 2 }")

    found = run(text, loc=np.zeros((1, 12), np.float32), conf=scores, priors=priors)

    assert found[0, 0, :, 2].tolist() == [0.75, 0.5, 0.25]
