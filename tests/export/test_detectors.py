"""DetectionOutput and Proposal are written twice, for NumPy and for ONNX. These hold the two together."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from prototxt import conv, fc, inp, layer, rand

PRIORS, CLASSES = 40, 4
PYTHON_PROPOSAL = (
    'python_param { module: "rpn.proposal_layer" layer: "ProposalLayer" '
    'param_str: "feat_stride: 16\\nscales: [1, 3]\\nratios: [1]" }'
)


def detector(settings, shared=True):
    text = inp("loc", 2, PRIORS * 4 * (1 if shared else CLASSES)) + inp("conf", 2, PRIORS * CLASSES)
    body = f"detection_output_param {{ num_classes: {CLASSES} share_location: {shared} {settings} }}"
    return text + inp("priors", 1, 2, PRIORS * 4), body


def scene(images, shared=True, extent=1):
    """Crowded boxes, a few of them reversed once they are moved, with many equal scores."""
    random = np.random.default_rng(images)
    corners = random.uniform(0, 0.4, (PRIORS, 2))
    boxes = np.hstack([corners, corners + random.uniform(0.3, 0.7, (PRIORS, 2))]) * extent
    return {
        "loc": rand(images, PRIORS * 4 * (1 if shared else CLASSES)),
        "conf": np.float32(random.integers(-2, 11, (images, PRIORS * CLASSES)) / 10),
        "priors": np.float32([[boxes.ravel(), [0.1, 0.1, 0.2, 0.2] * PRIORS]]),
    }


@pytest.mark.parametrize("shared", [True, False])
@pytest.mark.parametrize(
    "settings",
    [
        "",
        "code_type: CENTER_SIZE confidence_threshold: 0.3 keep_top_k: 9 nms_param { top_k: 12 }",
        "code_type: CORNER_SIZE background_label_id: 2 keep_top_k: 1000 nms_param { nms_threshold: 0 }",
        "variance_encoded_in_target: true background_label_id: -1 clip: true",
        "confidence_threshold: 0.2 keep_top_k: 30 nms_param { nms_threshold: 0.9 eta: 0.8 top_k: 25 }",
        "nms_param { nms_threshold: 1.5 top_k: 1 }",
        "nms_param { top_k: 0 }",
        "keep_top_k: 0",
    ],
)
def test_detection_output_finds_the_same_rows_at_any_batch_size(build_net, exported, settings, shared):
    text, body = detector(settings, shared)
    net = build_net(text + layer("found", "DetectionOutput", "loc conf priors", body=body))

    model = exported(net, dynamic=True)

    for images in 1, 3:
        model.agrees_with(net, **scene(images, shared))


@pytest.mark.parametrize("eta", [1, 0.9])
def test_boxes_in_pixels_are_clipped_to_the_image(build_net, exported, eta):
    nms = f"nms_param {{ nms_threshold: 0.6 eta: {eta} }}"
    text, body = detector(f"code_type: CENTER_SIZE normalized_bbox: false clip: true {nms}")
    text += inp("image", 1, 1, 15, 18) + layer("found", "DetectionOutput", "loc conf priors image", body=body)
    net = build_net(text)

    found = exported(net).agrees_with(net, **scene(2, extent=20), image=rand(1, 1, 15, 18))["found"]

    assert_array_equal(found[0, 0, :, 5:].max(0), [17, 14])


def test_only_a_batch_without_any_detection_has_blank_rows(build_net, exported):
    text, body = detector("confidence_threshold: 2")
    model = exported(build_net(text + layer("found", "DetectionOutput", "loc conf priors", body=body)))
    inputs = scene(2)

    assert model(**inputs)["found"].tolist() == [[[[0] + [-1] * 6, [1] + [-1] * 6]]]
    inputs["conf"][1, 3] = 5
    assert model(**inputs)["found"][0, 0, :, :3].tolist() == [[1, 3, 5]]


def small_ssd(settings="", locations=1):
    """Two maps, of which the second comes from a pooling that rounds up."""
    text = inp("data", 1, 3, 12, 12) + conv("fine", "data", 4, 3)
    text += layer("coarse", "Pooling", "fine", body="pooling_param { kernel_size: 3 stride: 2 }")
    for source in "fine", "coarse":
        for name, channels in ("loc", 2 * 4 * locations), ("conf", 2 * 3):
            own = f"{source}_{name}"
            text += conv(f"{own}_map", source, channels)
            text += layer(
                f"{own}_last", "Permute", f"{own}_map", body="permute_param { order: [0, 2, 3, 1] }"
            )
            text += layer(own, "Flatten", f"{own}_last")
        sizes = "prior_box_param { min_size: 3 max_size: 5 }"
        text += layer(f"{source}_priors", "PriorBox", f"{source} data", body=sizes)
    for name, axis in ("loc", 1), ("conf", 1), ("priors", 2):
        text += layer(name, "Concat", f"fine_{name} coarse_{name}", body=f"concat_param {{ axis: {axis} }}")
    body = f"detection_output_param {{ num_classes: 3 code_type: CENTER_SIZE {settings} }}"
    return text + layer("found", "DetectionOutput", "loc conf priors", body=body)


@pytest.mark.parametrize(
    ("settings", "locations"),
    [
        ("", 1),
        ("keep_top_k: 50 nms_param { top_k: 30 }", 1),  # more than the smallest picture has, and fewer
        ("keep_top_k: 9 share_location: false", 3),
        ("nms_param { nms_threshold: 0.9 eta: 0.8 top_k: 25 }", 1),
    ],
)
def test_a_whole_ssd_takes_any_batch_and_picture(build_net, exported, warnings_logged, settings, locations):
    net = build_net(small_ssd(settings, locations))

    model = exported(net, dynamic=True)

    assert (model.inputs, warnings_logged) == ({"data": ["batch", 3, "height", "width"]}, [])
    assert model.outputs == {"found": [1, 1, "found_axis2", 7]}
    for items, height, width in (1, 12, 12), (3, 4, 5), (2, 17, 9):
        model.agrees_with(net, data=rand(items, 3, height, width))


def test_priors_follow_the_sizes_of_the_map_and_the_picture(build_net, exported):
    text = inp("map", 1, 1, 3, 3) + inp("picture", 1, 1, 9, 9)
    net = build_net(text + layer("y", "PriorBox", "map picture", body="prior_box_param { min_size: 4 }"))

    found = exported(net, dynamic=True)(map=rand(1, 1, 1, 2), picture=rand(1, 1, 8, 16))["y"]

    assert found[0, 0].tolist() == [2 / 16, 2 / 8, 6 / 16, 6 / 8, 10 / 16, 2 / 8, 14 / 16, 6 / 8]


def test_a_file_for_one_size_stores_the_priors_as_one_constant(build_net, exported):
    graph = exported(build_net(small_ssd()), outputs=["priors"]).model.graph

    assert [node.op_type for node in graph.node] == ["Identity"]
    assert [tensor.dims for tensor in graph.initializer] == [[1, 2, (10 * 10 + 5 * 5) * 2 * 4]]


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("Python", PYTHON_PROPOSAL),
        ("Proposal", "proposal_param { ratio: 1 scale: [1, 3] post_nms_topn: 70 }"),
        (
            "Proposal",
            "proposal_param { ratio: [0.5, 2] scale: 4 pre_nms_topn: 9 post_nms_topn: 4 nms_thresh: 0.4 }",
        ),
    ],
)
@pytest.mark.parametrize(
    "pooling",
    [
        ("ROIPooling", "roi_pooling_param { pooled_h: 2 pooled_w: 2 spatial_scale: 0.0625 }"),
        ("PSROIPooling", "psroi_pooling_param { output_dim: 2 group_size: 2 spatial_scale: 0.0625 }"),
    ],
)
def test_a_two_stage_detector_exports_whole_for_any_picture_size(build_net, exported, kind, body, pooling):
    text = inp("map", 1, 8, 4, 4) + inp("im_info", 1, 3) + conv("offsets", "map", 8)
    text += conv("scores", "map", 4) + layer("proposal", kind, "scores offsets im_info", "rois odds", body)
    net = build_net(
        text + layer("pooled", pooling[0], "map rois", body=pooling[1]) + fc("classes", "pooled", 3)
    )
    net.params["offsets"][0].data[...] *= 0.2

    model = exported(net, dynamic=True, outputs=["rois", "odds", "classes"])

    for height, width in (4, 4), (3, 7):
        info = np.float32([[16 * height, 16 * width, 1.2]])
        found = model.agrees_with(net, map=rand(1, 8, height, width), im_info=info)
        assert found["rois"].any(1).sum() > 1


def test_filter_passes_as_many_rows_as_are_selected(build_net, exported):
    net = build_net(inp("x", 4, 2) + inp("keep", 4) + layer("kept", "Filter", "x keep") + fc("y", "kept", 3))

    model = exported(net)

    assert model.outputs == {"y": ["y_axis0", 3]}
    for keep in [0, 2, 0, 1], [0, 0, 0, 0]:
        found = model.agrees_with(net, x=rand(4, 2), keep=np.float32(keep))
        assert len(found["y"]) == np.count_nonzero(keep)
