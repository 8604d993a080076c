import json
import re
from pathlib import Path

import numpy as np
import pytest
from detection.scenes import fed
from numpy.testing import assert_allclose, assert_array_equal
from prototxt import inp, layer

import caffe


def scored(capsys, detections, truth, settings, solver_settings):
    """The log of one test."""
    inputs = inp("found", 1, 1, len(detections), 7) + inp("truth", 1, 1, len(truth), 8)
    body = f"detection_evaluate_param {{ {settings} }}"
    Path("test.prototxt").write_text(inputs + layer("score", "DetectionEvaluate", "found truth", body=body))
    Path("train.prototxt").write_text(inp("x", 1))
    Path("solver.prototxt").write_text(
        'train_net: "train.prototxt" test_net: "test.prototxt" test_iter: 1 test_interval: 1 base_lr: 1 '
        f'lr_policy: "fixed" solver_mode: CPU eval_type: "detection" {solver_settings}'
    )
    solver = caffe.get_solver("solver.prototxt")
    blobs = solver.test_nets[0].blobs
    blobs["found"].data[...], blobs["truth"].data[...] = detections, truth
    solver.step(1)
    return capsys.readouterr().err


@pytest.mark.parametrize("version", ["11point", "MaxIntegral", "Integral"])
def test_the_solver_logs_the_precisions_that_the_fork_does(annotated, capsys, version):
    case = json.loads((annotated / "map.json").read_text())
    asked, wanted = f'ap_version: "{version}" show_per_class_result: true', case["results"][version]

    log = scored(capsys, case["detections"], case["truth"], case["detection_evaluate_param"], asked)

    assert_allclose(float(re.search(r"Test net output #0: score = (\S+)", log)[1]), wanted["mAP"], atol=2e-6)
    by_class = {label: float(value) for label, value in re.findall(r"class(\d+): (\S+)", log)}
    assert by_class == pytest.approx(wanted["per_class"], abs=2e-6)


def test_a_recall_of_seven_tenths_misses_its_own_level(capsys):
    truth = [[image, 1, 0, 0, 0, 1, 1, 0] for image in range(10)]
    found = [[image, 1, 0.9, 0, 0, 1, 1] for image in range(7)]
    assert f"score = {7 / 11:g}" in scored(capsys, found, truth, "num_classes: 2", 'ap_version: "11point"')


def test_an_unknown_ap_version_is_named(capsys):
    with pytest.raises(caffe.SettingError, match=r"ap_version.*11points"):
        scored(capsys, [[0] * 7], [[-1] * 8], "num_classes: 2", 'ap_version: "11points"')


def evaluation(build_net, found, truth, settings=""):
    body = f"detection_evaluate_param {{ num_classes: 3 {settings} }}"
    return fed(build_net, "DetectionEvaluate", body, found=[[found]], truth=[[truth]])


def test_only_the_best_detection_claims_a_truth_and_a_difficult_one_counts_for_nothing(build_net):
    left, right = [0, 0, 0.4, 1], [0.6, 0, 1, 1]
    found = [[0, 1, 0.25, *left], [0, 1, 0.75, *left], [0, 1, 0.5, *right], [0, 2, 0.5, *left]]
    truth = [[0, 1, 0, *left, 0], [0, 1, 1, *right, 1], [-1] * 8, [0, 2, 0, *left, 0]]
    rows = evaluation(build_net, found, truth, "evaluate_difficult_gt: false").forward()["y"][0, 0]
    assert_array_equal(rows[:2], [[-1, 1, 1, -1, -1], [-1, 2, 0, -1, -1]])
    assert_array_equal(rows[2:, 1:], [[1, 0.75, 1, 0], [1, 0.5, 0, 0], [1, 0.25, 0, 1], [2, 0.5, 0, 1]])


def test_sizes_are_used_in_turn_and_disjoint_boxes_share_a_pixel(build_net):
    Path("sizes.txt").write_text("small picture 2 2\r\nlarge 100 100\r\n")
    found, truth = [[0, 1, 1, 0, 0, 0.1, 0.1]], [[0, 1, 0, 0.9, 0.9, 1, 1, 0]]
    net = evaluation(build_net, found, truth, 'name_size_file: "sizes.txt"')
    assert [net.forward()["y"][0, 0, -1, 3] for _ in range(3)] == [1, 0, 1]  # 1 / (2 x 1.2^2 - 1) is over 0.5


@pytest.mark.parametrize(
    ("lines", "message"),
    [("a 10 10\nb 10\n", "sizes.txt, line 2: expected a name"), ("", "sizes.txt is empty")],
)
def test_a_faulty_name_size_file_is_named(build_net, lines, message):
    Path("sizes.txt").write_text(lines)
    with pytest.raises(caffe.CaffeError, match=message):
        evaluation(build_net, np.ones((1, 7)), np.ones((1, 8)), 'name_size_file: "sizes.txt"')


def test_a_truth_of_an_unknown_class_is_named(build_net):
    with pytest.raises(caffe.DataError, match="the label 3, but there are 3 classes"):
        evaluation(build_net, np.ones((1, 7)), [[0, 3, 0, 0, 0, 1, 1, 0]]).forward()
