from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
from detection.plain import ImageLoss
from detection.scenes import fed, fields, prior_blob, random_boxes
from numpy.testing import assert_allclose

import caffe

EITHER = [False, True]
CHOICES = {
    "loc_loss_type": ["L2", "SMOOTH_L1"],
    "conf_loss_type": ["SOFTMAX", "LOGISTIC"],
    "loc_weight": [1, 0.25],
    "share_location": [True, True, False],
    "match_type": ["BIPARTITE", "PER_PREDICTION"],
    "overlap_threshold": [0.3, 0.5],
    "use_prior_for_matching": EITHER,
    "background_label_id": [0, 0, 2],
    "use_difficult_gt": EITHER,
    "neg_pos_ratio": [1.5, 3, 50],
    "neg_overlap": [0.2, 0.5],
    "code_type": ["CORNER", "CENTER_SIZE", "CORNER_SIZE"],
    "encode_variance_in_target": EITHER,
    "map_object_to_agnostic": [False, False, True],
    "ignore_cross_boundary_bbox": EITHER,
    "bp_inside": EITHER,
    "mining_type": ["NONE", "MAX_NEGATIVE", "HARD_EXAMPLE"],
    "sample_size": [5, 20],
    "use_prior_for_nms": EITHER,
}


def random_settings(seed):
    choose = Random(seed).choice
    settings = {name: choose(options) for name, options in CHOICES.items()} | {"num_classes": 4}
    if not settings["share_location"]:
        settings |= {"mining_type": "NONE", "map_object_to_agnostic": False}
    if settings["map_object_to_agnostic"]:
        settings |= {"num_classes": 2, "background_label_id": 0}
    nms = {"nms_threshold": choose([0, 0, 0.3]), "top_k": choose([-1, 12])}
    return settings, nms, choose(["VALID", "FULL", "BATCH_SIZE", "NONE"])


@pytest.mark.parametrize("seed", range(80))
def test_any_settings_give_the_plain_loss_and_gradients(build_net, seed):
    (settings, nms, normalization), random = random_settings(seed), np.random.RandomState(seed)
    s, images, count = SimpleNamespace(**settings, **nms), 3, 40
    offsets = random.normal(0, 0.2, (images, count, 1 if s.share_location else s.num_classes, 4))
    scores = random.normal(0, 2, (images, count, s.num_classes))
    priors = prior_blob(random_boxes(random, count))
    owners, difficult = [0, 0, 0, 0, 2, 2], random.rand(6) < 0.3
    truth = np.column_stack([owners, random.choice([1, 3], 6), range(6), random_boxes(random, 6), difficult])
    body = f"multibox_loss_param {{ {fields(settings)} nms_param {{ {fields(nms)} }} }}"
    body += f" loss_param {{ normalization: {normalization} }} loss_weight: 2"
    flat = {"offsets": offsets.reshape(images, -1), "scores": scores.reshape(images, -1)}
    net = fed(build_net, "MultiBoxLoss", body, header="force_backward: true\n", **flat, p=priors, t=[[truth]])

    loss, diffs = net.forward()["y"], net.backward()

    anchors = priors.astype(float).reshape(2, -1, 4)
    parts = [ImageLoss(offsets[i], scores[i], *anchors, truth[truth[:, 0] == i], s) for i in range(images)]
    matches = sum(len(part.matches) for part in parts)
    divisors = {"VALID": max(matches, 1), "FULL": images * count, "BATCH_SIZE": images, "NONE": 1}
    divisor = divisors[normalization]
    assert_allclose(
        loss, sum(s.loc_weight * x.offset_loss + x.score_loss for x in parts) / divisor, rtol=1e-4
    )
    wanted = [s.loc_weight * x.offset_diff for x in parts], [x.score_diff for x in parts]
    for name, values in zip(flat, wanted, strict=True):
        assert_allclose(diffs[name] * divisor / 2, np.reshape(values, (images, -1)), atol=1e-4, rtol=1e-4)


def two_priors(build_net, truth=(0, 1, 0, 0, 0, 0.5, 0.5, 0), settings="num_classes: 2", body=""):
    """The first prior is the true box. Its x1 is predicted 0.5 off, and all scores are equal."""
    priors, offsets = prior_blob([[0, 0, 0.5, 0.5], [0.5, 0.5, 1, 1]]), [[0.5, 0, 0, 0, 0, 0, 0, 0]]
    body = f"multibox_loss_param {{ {settings} }} {body}"
    return fed(
        build_net, "MultiBoxLoss", body, offsets=offsets, scores=np.zeros((1, 4)), p=priors, t=[[[truth]]]
    )


@pytest.mark.parametrize(
    ("flags", "loss"),
    [("true, true", 0.125 + 2 * np.log(2)), ("false, true", 2 * np.log(2)), ("true, false", 0.125)],
)
def test_a_term_that_does_not_propagate_is_left_out_of_the_loss(build_net, flags, loss):
    net = two_priors(build_net, body=f"propagate_down: [{flags}, false, false]")
    assert_allclose(net.forward()["y"], loss, rtol=1e-6)


def test_each_forward_matches_afresh(build_net):
    net = two_priors(build_net)
    net.forward()
    net.blobs["t"].data[..., 3:7] = 0.5, 0.5, 1, 1
    assert_allclose(net.forward()["y"], 2 * np.log(2), rtol=1e-6)


def test_equal_overlaps_go_to_the_first_prior_and_the_first_truth(build_net):
    box = [0, 0, 0.5, 0.5]
    settings = "multibox_loss_param { num_classes: 3 match_type: BIPARTITE neg_pos_ratio: 0 }"
    truth = [[[[0, 2, 0, *box, 0], [0, 1, 0, *box, 0]]]]
    bottoms = {
        "offsets": np.zeros((1, 12)),
        "scores": np.zeros((1, 9)),
        "p": prior_blob([box] * 3),
        "t": truth,
    }
    net = fed(build_net, "MultiBoxLoss", settings, header="force_backward: true\n", **bottoms)
    net.forward()
    assert_allclose(net.backward()["scores"] * 6, [[1, 1, -2, 1, -2, 1, 0, 0, 0]], atol=1e-6)


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        ((0, 2, 0, 0, 0, 1, 1, 0), "the label 2, but there are 2 classes"),
        ((0, 0, 0, 0, 0, 1, 1, 0), "class 0, which is its background_label_id"),
        ((1, 1, 0, 0, 0, 1, 1, 0), "image 1, but there are 1 images"),
        ((0, 1, 0, 0, np.nan, 1, 1, 0), "not finite"),
        ((0, 1, 0, 0, 1), "rows of 8 values"),
    ],
)
def test_impossible_ground_truth_is_named(build_net, truth, message):
    with pytest.raises(caffe.CaffeError, match=f'layer "l".*{message}'):
        two_priors(build_net, truth).forward()


@pytest.mark.parametrize(
    ("settings", "body", "message"),
    [
        ("", "", "needs num_classes"),
        ("num_classes: 3", "", r"2 priors and 3 classes need scores of shape \(1, 6\)"),
        ("num_classes: 2 do_neg_mining: false", "", "contradicts mining_type"),
        ("num_classes: 2 share_location: false", "", "mining needs share_location"),
        ("num_classes: 2 background_label_id: 2", "", "there are 2 classes"),
        ("num_classes: 3 map_object_to_agnostic: true", "", "needs num_classes: 2"),
        ("num_classes: 2", "propagate_down: [true, true, true, false]", "no gradient for the priors"),
    ],
)
def test_impossible_settings_are_named(build_net, settings, body, message):
    with pytest.raises(caffe.CaffeError, match=message):
        two_priors(build_net, settings=settings, body=body)
