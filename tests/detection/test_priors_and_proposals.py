import sys
from pathlib import Path

import numpy as np
import pytest
from detection import plain
from detection.scenes import fed
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import inp, layer, rand

import caffe


def prior_net(build_net, settings, **options):
    body = f"prior_box_param {{ {settings} }}"
    text = (
        inp("map", 2, 1, 1, 1) + inp("image", 2, 1, 10, 20) + layer("y", "PriorBox", "map image", body=body)
    )
    return build_net(text, **options)


def pixels(net, size=(20, 10)):
    return net.forward()["y"][0, 0].reshape(-1, 4) * np.tile(size, 2)


def test_priors_follow_each_new_shape(build_net, engine):
    net = prior_net(build_net, "min_size: 4", engine=engine)
    assert_allclose(pixels(net), [[8, 3, 12, 7]], atol=1e-5)
    net.blobs["image"].reshape(2, 1, 10, 40)
    assert_allclose(pixels(net, (40, 10)), [[18, 3, 22, 7]], atol=1e-5)
    net.blobs["map"].reshape(2, 1, 1, 2)
    assert_allclose(pixels(net, (40, 10)), [[8, 3, 12, 7], [28, 3, 32, 7]], atol=1e-5)


def test_editing_the_top_does_not_change_later_priors(build_net, engine):
    net = prior_net(build_net, "min_size: 4", engine=engine)
    net.forward()["y"][...] = 0
    assert_allclose(pixels(net), [[8, 3, 12, 7]], atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "boxes"),
    [
        ("min_size: 4 aspect_ratio: 4 flip: false reduce_boxes: true", [[9, 4, 11, 6], [6, 4, 14, 6]]),
        (
            "width: [2, 4] height: [6, 2] offset_w: [0.25, 0.5] offset_h: [0.5, 0.1]",
            [[4, 2, 6, 8], [9, -2, 11, 4], [3, 4, 7, 6], [8, 0, 12, 2]],
        ),
    ],
)
def test_the_fields_of_mobilenet_ssd_and_opencv_are_honoured(build_net, settings, boxes):
    assert_allclose(pixels(prior_net(build_net, settings)), boxes, atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("", "needs a min_size"),
        ("min_size: 0", "min_size must be positive"),
        ("min_size: 4 max_size: 4", "larger than its min_size"),
        ("min_size: [4, 5] max_size: 8", "a max_size for each"),
        ("min_size: 4 aspect_ratio: 0", "aspect_ratio must be positive"),
        ("min_size: 4 variance: [1, 2]", "one variance or four, not 2"),
        ("min_size: 4 step: 1 step_h: 1", "either step, or step_h and step_w"),
        ("min_size: 4 img_h: 10", "img_h and img_w must be positive"),
    ],
)
def test_impossible_priors_are_named(build_net, settings, message):
    with pytest.raises(caffe.SettingError, match=message):
        prior_net(build_net, settings)


def rpn(build_net, param_str, anchors=9, grid=(1, 1), spread=0, images=1):
    body = f'python_param {{ module: "rpn.proposal_layer" layer: "ProposalLayer" param_str: "{param_str}" }}'
    scores, offsets = rand(images, 2 * anchors, *grid), spread * rand(images, 4 * anchors, *grid, seed=1)
    return fed(build_net, "Python", body, "y score", scores=scores, offsets=offsets, info=[[400, 500, 1]])


@pytest.mark.parametrize(
    "param_str",
    [
        r"'feat_stride': 16 \n'scales': !!python/tuple [2] \n'ratios': [0.5]",
        "{'feat_stride': 16, 'scales': [2.0], 'ratios': [.5]}",
        r"feat_stride: 16  # of conv5\nscales:\n- 2\nratios:\n  - 0.5",
    ],
)
def test_the_built_in_python_layer_reads_each_form_of_its_settings(build_net, param_str):
    # The anchor is 46 x 24 around 7.5. Its far corner gains a pixel, and its near one is clipped.
    assert_array_equal(rpn(build_net, param_str, anchors=1).forward()["y"], [[0, 0, 0, 31, 20]])


def test_proposals_are_the_best_that_no_better_one_suppresses(build_net):
    net = rpn(build_net, "feat_stride: 16, scales: [4], ratios: [1]", anchors=1, grid=(16, 25), spread=0.1)
    found, offsets = net.forward(), net.blobs["offsets"].data[0].reshape(4, -1).T

    anchors = [
        np.array([x - 24, y - 24, x + 40, y + 40]) for y in range(0, 256, 16) for x in range(0, 400, 16)
    ]
    boxes = [
        plain.decode("CENTER_SIZE", *pair).clip(0, [499, 399] * 2)
        for pair in zip(anchors, offsets, strict=True)
    ]
    scores = net.blobs["scores"].data[0, 1].reshape(-1)
    kept = plain.suppress(np.argsort(-scores), np.add(boxes, [0, 0, 1, 1]).tolist(), 0.7)
    assert 300 < len(kept) < len(boxes)
    assert_allclose(found["y"][:, 1:], np.array(boxes)[kept[:300]], atol=1e-3)
    assert_array_equal(found["score"][:, 0], scores[kept[:300]])


@pytest.mark.parametrize(
    ("param_str", "options", "message"),
    [
        ("feat_stride: 16, scale: [1]", {}, 'the key "scale"'),
        ("feat_stride: sixteen", {}, '"sixteen" where a key or a number belongs'),
        ("", {}, "needs one feat_stride"),
        ("feat_stride: 16", {"anchors": 12}, "9 anchors need maps of 18 scores"),
        ("feat_stride: 16", {"images": 2}, "one image at a time"),
    ],
)
def test_impossible_proposals_are_named(build_net, param_str, options, message):
    with pytest.raises(caffe.CaffeError, match=message):
        rpn(build_net, param_str, **options).forward()


@pytest.fixture
def own_module(monkeypatch):
    Path("rpn").mkdir()
    monkeypatch.syspath_prepend(Path.cwd())
    yield Path("rpn/proposal_layer.py")
    for name in "rpn", "rpn.proposal_layer":
        sys.modules.pop(name, None)


def test_the_users_own_module_is_preferred(build_net, own_module):
    own_module.write_text("import caffe\nclass ProposalLayer(caffe.Layer):\n    is_mine = True\n")
    assert rpn(build_net, "anything").layers[-1].is_mine


@pytest.mark.parametrize("source", ["import missing_cython_nms", "print 'Python 2'"])
def test_a_module_that_does_not_import_is_replaced_with_a_warning(
    build_net, own_module, warnings_logged, source
):
    own_module.write_text(source)
    assert rpn(build_net, "feat_stride: 16").forward()["y"].shape[1] == 5
    assert "Using the built-in rpn.proposal_layer" in warnings_logged[0]
