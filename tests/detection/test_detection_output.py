import json
from pathlib import Path
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
from detection import plain
from detection.scenes import fed, fields, prior_blob, random_boxes
from numpy.testing import assert_allclose

import caffe

CHOICES = {
    "num_classes": [2, 4],
    "share_location": [True, False],
    "background_label_id": [0, 1, -1],
    "code_type": ["CORNER", "CENTER_SIZE", "CORNER_SIZE"],
    "variance_encoded_in_target": [False, True],
    "keep_top_k": [-1, 0, 3, 15, 40, 500],
    "confidence_threshold": [-1, 0.5, 0.96875],
}
NMS_CHOICES = {"nms_threshold": [0.05, 0.3, 0.7], "top_k": [-1, 1, 10, 140], "eta": [1, 1, 0.95]}


@pytest.mark.parametrize("seed", range(60))
def test_any_settings_give_the_plain_detections(build_net, seed):
    choose, random, count = Random(seed).choice, np.random.RandomState(seed), 150
    settings, nms = ({name: choose(x) for name, x in table.items()} for table in (CHOICES, NMS_CHOICES))
    s = SimpleNamespace(**settings, **nms)
    offsets = random.normal(0, 0.1, (1, count, 1 if s.share_location else s.num_classes, 4))
    scores = random.randint(64, size=(1, count, s.num_classes)) / 64  # with many ties
    priors = prior_blob(random_boxes(random, count))
    body = f"detection_output_param {{ {fields(settings)} nms_param {{ {fields(nms)} }} }}"
    net = fed(build_net, "DetectionOutput", body, a=offsets.reshape(1, -1), b=scores.reshape(1, -1), p=priors)

    wanted = plain.detections(offsets[0], scores[0], *priors.astype(float).reshape(2, -1, 4), s)
    assert_allclose(net.forward()["y"][0, 0, :, 1:], wanted or [[-1] * 6], atol=1e-5)


def two_boxes(build_net, settings, boxes=((0.1, 0.2, 0.555, 0.5), (0.6, -0.5, 1.5, 0.9)), **more):
    """The first is of class 1, with score 0.75. The second is of class 2, with score 0.5."""
    body = f"detection_output_param {{ num_classes: 3 confidence_threshold: 0.1 {settings} }}"
    scores = [[0, 0.75, 0, 0, 0, 0.5]]
    return fed(build_net, "DetectionOutput", body, a=np.zeros((1, 8)), b=scores, p=prior_blob(boxes), **more)


def test_clip_keeps_boxes_within_the_image(build_net):
    assert_allclose(two_boxes(build_net, "clip: true").forward()["y"][0, 0, 1], [0, 2, 0.5, 0.6, 0, 1, 0.9])


def test_boxes_in_pixels_count_both_ends_and_are_clipped_to_the_fourth_bottom(build_net):
    settings = "clip: true normalized_bbox: false code_type: CENTER_SIZE"
    boxes = [[1, 2, 5, 6], [4, 4, 50, 50]]
    found = two_boxes(build_net, settings, boxes, image=np.zeros((1, 3, 10, 20))).forward()["y"]
    assert_allclose(found[0, 0, :, 3:], [[1, 2, 6, 7], [4, 4, 19, 9]])


def test_a_prior_without_area_is_named(build_net):
    with pytest.raises(caffe.DataError, match=r"CENTER_SIZE needs priors that have an area.*\(1, 0, 1, 1\)"):
        two_boxes(build_net, "code_type: CENTER_SIZE", [[0, 0, 1, 1], [1, 0, 1, 1]]).forward()


def saving(build_net, form, names=("cat", "7"), more=""):
    items = [f'item {{ name: "{name}" label: {label} }}' for label, name in enumerate(["none", *names])]
    Path("map.prototxt").write_text("\n".join(items))
    Path("sizes.txt").write_text("first 100 200\n42 10 20\n")
    files = 'label_map_file: "map.prototxt" name_size_file: "sizes.txt" output_directory: "out/main"'
    settings = f'{files} output_name_prefix: "det_" output_format: "{form}" {more}'
    return two_boxes(build_net, f"save_output_param {{ {settings} }}")


def written():
    return {path.name: path.read_text() for path in Path("out/main").glob("*")}


def test_voc_files_appear_after_the_last_image_and_are_replaced_each_round(build_net):
    net = saving(build_net, "VOC")
    net.forward()
    assert not written()
    for _ in range(3):
        net.forward()
    assert written() == {
        "det_cat.txt": "first 0.75 20 20 111 50\n42 0.75 2 2 11 5\n",
        "det_7.txt": "first 0.5 120 0 200 90\n42 0.5 12 0 20 9\n",
    }


def test_ilsvrc_lines_have_the_class_number(build_net):
    saving(build_net, "ILSVRC", more="num_test_image: 1").forward()
    assert written() == {"det_.txt": "first 1 0.75 20 20 111 50\nfirst 2 0.5 120 0 200 90\n"}


def test_coco_ids_are_numbers_where_the_names_are(build_net):
    net = saving(build_net, "COCO")
    net.forward(), net.forward()
    assert json.loads(written()["det_.json"])[2:] == [
        {"image_id": 42, "category_id": "cat", "bbox": [2, 2, 9.1, 3], "score": 0.75},
        {"image_id": 42, "category_id": 7, "bbox": [12, 0, 8, 9], "score": 0.5},
    ]


@pytest.mark.parametrize(
    ("resize", "corners"),
    [
        ("resize_mode: FIT_LARGE_SIZE_AND_PAD height: 30 width: 30", "20 0 111 50"),
        ("resize_mode: FIT_SMALL_SIZE height_scale: 300 width_scale: 100", "10 60 55 100"),
    ],
)
def test_saved_boxes_undo_the_resize(build_net, resize, corners):
    saving(build_net, "VOC", more=f"num_test_image: 1 resize_param {{ {resize} }}").forward()
    assert written()["det_cat.txt"] == f"first 0.75 {corners}\n"


def test_a_published_net_runs_without_the_files_that_saving_needs(build_net, warnings_logged):
    settings = (
        'save_output_param { output_directory: "out" output_format: "VOC" label_map_file: "voc.prototxt" }'
    )
    assert two_boxes(build_net, settings).forward()["y"].shape == (1, 1, 2, 7)
    assert 'label_map_file "voc.prototxt" does not exist' in warnings_logged[0]
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("form", "names", "more", "message"),
    [
        ("YOLO", ["a", "b"], "", 'no output_format "YOLO"'),
        ("VOC", ["a"], "", "map.prototxt.*no name for class 2"),
        ("VOC", ["a", "cats/dogs"], "", '"cats/dogs" cannot be part of a file'),
        ("VOC", ["a", "b"], "num_test_image: 3", "sizes.txt lists 2 images"),
    ],
)
def test_impossible_saving_is_named(build_net, form, names, more, message):
    with pytest.raises(caffe.CaffeError, match=message):
        saving(build_net, form, names, more)
