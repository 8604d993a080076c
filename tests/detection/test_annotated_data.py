import colorsys
import io
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import lmdb
import numpy as np
import pytest
from detection.plain import area, iou
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from prototxt import FILLERS, layer

import caffe
from caffe.proto.caffe_pb2 import AnnotatedDatum, Datum

NOISE = np.random.RandomState(0).randint(256, size=(12, 16, 3), dtype=np.uint8)
WHOLE = [0, 0, 1, 1]
EVERYTHING = """
    mirror: true crop_size: 20
    resize_param { height: 24 width: 24 interp_mode: [LINEAR, AREA, NEAREST, CUBIC] }
    expand_param { prob: 0.5 max_expand_ratio: 2 }
    distort_param { brightness_prob: 0.5 brightness_delta: 20 hue_prob: 0.5 hue_delta: 18 }"""
SAMPLER = """batch_sampler { sampler { min_scale: 0.5 min_aspect_ratio: 0.5 max_aspect_ratio: 2 }
    sample_constraint { min_object_coverage: 0.5 } max_sample: 2 }"""


def store(image, boxes=()):
    """A database of one record, whose boxes are of class 1."""
    height, width, channels = image.shape
    datum = Datum(channels=channels, height=height, width=width, data=image.transpose(2, 0, 1).tobytes())
    record = AnnotatedDatum(datum=datum, type="BBOX")
    members = [{"bbox": dict(zip(["xmin", "ymin", "xmax", "ymax"], x, strict=True))} for x in boxes]
    record.annotation_group.add(group_label=1, annotation=members)
    store_value(record.SerializeToString())


def store_value(value):
    with lmdb.open("db") as database, database.begin(write=True) as transaction:
        transaction.put(b"only", value)


def feeder(transform="", samplers="", batch=1, source="db"):
    body = f'data_param {{ source: "{source}" backend: LMDB batch_size: {batch} }}'
    body += f" transform_param {{ {transform} }} annotated_data_param {{ {samplers} }}"
    return layer("feed", "AnnotatedData", "", "data label", body)


@pytest.fixture
def draws(build_net):
    """draws(count, transform, samplers) gives that many pictures, each with its boxes."""

    def run(count, *settings):
        net = build_net(feeder(*settings), caffe.TRAIN, engine="onnx")
        for batch in (net.forward() for _ in range(count)):
            rows = batch["label"][0, 0]
            yield batch["data"][0].transpose(1, 2, 0).copy(), rows[rows[:, 0] == 0, 3:7]

    return lambda *arguments: list(run(*arguments))


def test_the_rows_are_the_forks(annotated, build_net):
    net = build_net(feeder(source="annotated/lmdb"))
    rows = np.concatenate([net.forward()["label"][0, 0].copy() for _ in range(4)])
    assert_allclose(rows, np.loadtxt(annotated / "labels.tsv", skiprows=1, usecols=range(1, 9)), atol=1e-6)


def test_records_without_a_type_give_plain_labels(annotated, build_net, command):
    Path("list.txt").write_text("three.png 5\nthree.png 7\n")
    command("convert_annoset", "annotated/source", "list.txt", "db")
    assert_array_equal(build_net(feeder(batch=2)).forward()["label"], [[[[5]]], [[[7]]]])


@pytest.mark.parametrize("mode", ["WARP", "FIT_LARGE_SIZE_AND_PAD", "FIT_SMALL_SIZE"])
def test_a_box_stays_on_its_object_through_every_step(draws, mode):
    image = np.zeros((240, 320, 3), np.uint8)
    image[48:144, 32:160] = 255
    store(image, [[0.1, 0.2, 0.5, 0.6]])
    transform = EVERYTHING.replace("24", "100").replace("crop_size: 20", "crop_h: 90 crop_w: 80")
    found = draws(30, transform.replace("interp_mode", f"resize_mode: {mode} interp_mode"), SAMPLER)
    for picture, boxes in found:
        rows, columns = np.nonzero(picture[..., 0] > 128)
        if len(rows):
            seen = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
            assert_allclose(boxes * [80, 90, 80, 90], [seen], atol=2.5)
    assert len({boxes.tobytes() for _, boxes in found}) > 25


def test_expansion_puts_the_picture_on_a_canvas_of_the_rounded_mean(draws):
    store(NOISE, [WHOLE])
    found = draws(20, "mean_value: [10.25, 20.75, 30] expand_param { max_expand_ratio: 3 }")
    for picture, (box,) in found:
        x1, y1, x2, y2 = np.rint(box * np.tile(picture.shape[1::-1], 2)).astype(int)
        wanted = np.tile([10, 21, 30], (*picture.shape[:2], 1))
        wanted[y1:y2, x1:x2] = NOISE
        assert_array_equal(picture + np.float32([10.25, 20.75, 30]), wanted)
    assert 24 < max(len(picture) for picture, _ in found) < 36


@pytest.mark.parametrize(
    ("constraint", "measure"),
    [
        ("min_jaccard_overlap: 0.4 max_jaccard_overlap: 0.5 min_object_coverage: 1", iou),
        (
            "min_sample_coverage: 0.4 max_sample_coverage: 0.5",
            lambda window, box: shared(window, box) / area(window),
        ),
        (
            "min_object_coverage: 0.4 max_object_coverage: 0.5",
            lambda window, box: shared(window, box) / area(box),
        ),
    ],
)
def test_a_sample_meets_the_first_kind_of_constraint_that_is_set(draws, constraint, measure):
    rows, columns = np.indices((250, 250), np.uint8)
    store(np.dstack([columns, rows]), [box := [0.2, 0.2, 0.7, 0.7]])
    sampler = f"sampler {{ min_scale: 0.3 }} sample_constraint {{ {constraint} }} max_trials: 500"
    for picture, _ in draws(15, "", f"batch_sampler {{ {sampler} }}"):
        assert 0.38 < measure(np.hstack([picture[0, 0], picture[-1, -1] + 1]) / 250, box) < 0.52


def shared(a, b):
    return area([*np.maximum(a[:2], b[:2]), *np.minimum(a[2:], b[2:])])


def test_each_success_is_equally_likely_and_with_none_the_picture_stays_whole(draws):
    store(NOISE)
    half, never = "sampler { min_scale: 0.5 max_scale: 0.5 }", "sample_constraint { min_jaccard_overlap: 0 }"
    samplers = f"batch_sampler {{ max_sample: 1 }} batch_sampler {{ {half} max_sample: 3 }}"
    assert 0.65 < np.mean([len(picture) < 12 for picture, _ in draws(200, "", samplers)]) < 0.85
    for unused in never, "use_original_image: false":
        assert_array_equal(draws(1, "", f"batch_sampler {{ {half} {unused} }}")[0][0], NOISE)


@pytest.mark.parametrize(
    ("emit", "widths"),
    [
        ("", [0.1, 0.2, 0.3]),
        ("emit_constraint { emit_type: CENTER }", [0.2, 0.3]),
        ("emit_constraint { emit_type: MIN_OVERLAP emit_overlap: 0.5 }", [0.3]),
    ],
)
def test_the_emit_constraint_drops_boxes_that_are_mostly_outside(draws, emit, widths):
    store(NOISE, [[-0.3, 0, 0.1, 1], [-0.2, 0, 0.2, 1], [-0.1, 0, 0.3, 1], [1, 0, 2, 1], [0.5, 0, 0.4, 1]])
    assert_allclose(draws(1, emit)[0][1], [[0, 0, width, 1] for width in widths])


@pytest.mark.parametrize(
    ("padding", "row"),
    [
        ("pad_value: 9", [9, 1, 2, 3, 9, 9]),
        ("pad_mode: MIRRORED", [2, 1, 2, 3, 2, 1]),
        ("pad_mode: REPEAT_NEAREST", [1, 1, 2, 3, 3, 3]),
    ],
)
def test_padding_puts_its_smaller_half_first_and_boxes_follow_it_unrounded(draws, padding, row):
    store(np.uint8([[[1], [2], [3]]]), [WHOLE])
    ((picture, boxes),) = draws(
        1, f"resize_param {{ resize_mode: FIT_LARGE_SIZE_AND_PAD height: 1 width: 6 {padding} }}"
    )
    assert_array_equal(picture.reshape(-1), row)
    assert_allclose(boxes, [[0.25, 0, 0.75, 1]])


@pytest.mark.parametrize(
    ("scales", "box"), [("", WHOLE), ("height_scale: 12 width_scale: 4", [0, 0, 2, 0.5])]
)
def test_fit_small_size_covers_the_size(draws, scales, box):
    store(NOISE, [WHOLE])
    ((picture, boxes),) = draws(
        1, f"resize_param {{ resize_mode: FIT_SMALL_SIZE height: 6 width: 6 {scales} }}"
    )
    assert picture.shape == (6, 8, 3)
    assert_allclose(boxes, [box])


ROW = np.uint8([10, 200, 40, 90, 250, 0, 130])
RESIZED_BY_OPENCV = {
    "LINEAR": [[137, 90, 43], [10, 114, 160, 48, 72, 146, 238, 63, 59, 130]],
    "AREA": [[96, 121, 91], [10, 119, 177, 40, 76, 136, 250, 36, 56, 130]],
    "NEAREST": [[10, 40, 250], [10, 10, 200, 40, 40, 90, 250, 250, 0, 130]],
    "CUBIC": [[158, 90, 13], [0, 132, 182, 45, 46, 164, 245, 49, 32, 141]],
    "LANCZOS4": [[161, 90, 2], [0, 136, 188, 49, 18, 187, 243, 48, 19, 149]],
}


@pytest.mark.parametrize("mode", RESIZED_BY_OPENCV)
def test_each_interpolation_is_opencvs(draws, mode):
    store(ROW.reshape(1, -1, 1))
    for wanted in RESIZED_BY_OPENCV[mode]:
        ((picture, _),) = draws(1, f"resize_param {{ height: 1 width: {len(wanted)} interp_mode: {mode} }}")
        assert_allclose(picture.reshape(-1), wanted, atol=1)


def hsv(image):
    """With hue in half degrees."""
    return np.array([colorsys.rgb_to_hsv(*pixel[::-1]) for pixel in image.reshape(-1, 3) / 255]) * [
        180,
        255,
        255,
    ]


def test_brightness_shifts_and_contrast_scales_with_saturating_results(draws):
    store(NOISE)
    ((picture, _),) = draws(1, "distort_param { contrast_prob: 1 contrast_lower: 1.5 contrast_upper: 1.5 }")
    assert_array_equal(picture, np.rint(NOISE * 1.5).clip(0, 255))
    shifts = []
    for picture, _ in draws(60, "distort_param { brightness_prob: 0.5 brightness_delta: 30 }"):
        shifts.append(np.median(picture - NOISE))
        assert_array_equal(picture, (NOISE + shifts[-1]).clip(0, 255))
    assert 20 < shifts.count(0) < 42
    assert -30 <= min(shifts) < -20 < 20 < max(shifts) <= 30


def test_saturation_and_hue_change_in_hsv_and_hue_stops_at_zero(draws):
    store(image := np.uint8([[[20, 30, 240], [40, 220, 100], [250, 60, 10], [60, 10, 250]]]))
    halved = "saturation_prob: 1 saturation_lower: 0.5 saturation_upper: 0.5"
    shifts, before = [], hsv(image)
    for picture, _ in draws(20, f"distort_param {{ {halved} hue_prob: 1 hue_delta: 18 }}"):
        after = hsv(picture)
        shifts.append(after[1, 0] - before[1, 0])
        assert_allclose(after[:, 1:], before[:, 1:] * [0.5, 1], atol=1.5)
        assert_allclose((after[:, 0] - (before[:, 0] + shifts[-1]).clip(0) + 90) % 180, 90, atol=1.5)
    assert -19 < min(shifts) < -10 < 10 < max(shifts) < 19


def test_channels_are_shuffled_into_any_order(draws):
    store(np.uint8([[[1, 2, 3]]]))
    orders = {tuple(picture[0, 0]) for picture, _ in draws(60, "distort_param { random_order_prob: 1 }")}
    assert orders == set(permutations([1, 2, 3]))


@pytest.mark.parametrize(
    ("noise", "row"),
    [
        ("inverse: true posterize: true", [223, 31, 223, 159, 31, 223, 95]),
        ("erode: true", [10, 10, 40, 40, 0, 0, 0]),
        ("hist_eq: true", [42, 212, 85, 128, 255, 0, 170]),
        ("gauss_blur: true", [105, 108, 110, 115, 113, 103, 97]),
    ],
)
def test_noise_is_what_opencv_makes_of_it(draws, noise, row):
    store(ROW.reshape(1, -1, 1))
    assert_allclose(draws(1, f"noise_param {{ {noise} }}")[0][0].reshape(-1), row, atol=1)


def test_noise_greys_compresses_speckles_and_converts(draws):
    store(np.tile(np.uint8([0, 100, 200]), (20, 20, 1)))
    assert_array_equal(draws(1, "noise_param { convert_to_hsv: true }")[0][0][0, 0], [15, 255, 200])
    speckles = "saltpepper: true saltpepper_param { fraction: 0.1 value: 255 }"
    ((picture, _),) = draws(1, f"noise_param {{ decolorize: true jpeg: 90 {speckles} }}")
    assert 30 <= (picture[..., 0] == 255).sum() <= 40
    assert_allclose(picture[picture < 255], 118.5, atol=1.5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["expand_param { prob: 0.5 }"], "max_expand_ratio must be above 1"),
        (["expand_param { max_expand_ratio: 1e9 }"], "over the limit"),
        (["resize_param { height: 3 }"], "needs a height and a width"),
        (["resize_param { resize_mode: FIT_SMALL_SIZE }", "", 2], "needs batch_size: 1"),
        (["distort_param { contrast_prob: 1 contrast_lower: 2 }"], "contrast_lower <= contrast_upper"),
        (["", "batch_sampler { sampler { max_scale: 2 } }"], "max_scale <= 1"),
        (["", "batch_sampler { max_trials: 4000000000 }"], "the limit is 100000"),
        (["", "batch_sampler { sampler { min_scale: 0.1 } }", 8], 'record "only" of db has shape'),
    ],
)
def test_impossible_settings_are_named(build_net, settings, message):
    store(NOISE)
    with pytest.raises(caffe.CaffeError, match=message):
        build_net(feeder(*settings))


def test_a_database_of_plain_datums_is_named(build_net):
    store_value(Datum(channels=1, height=1, width=1, data=b"x", label=1).SerializeToString())
    with pytest.raises(caffe.DataError, match='record "only" of db: it is not an AnnotatedDatum'):
        build_net(feeder())


def write_solver(name, batch):
    """A detector with one prior, whose loss does not depend on how the batch is split."""
    net = feeder(f"scale: 0.004 {EVERYTHING}", SAMPLER, batch, "annotated/lmdb")
    for top, outputs in ("offsets", 4), ("scores", 3):
        settings = f"convolution_param {{ num_output: {outputs} kernel_size: 20 {FILLERS} }}"
        net += layer(top, "Convolution", "data", body=settings)
    net += layer("priors", "PriorBox", "scores data", body="prior_box_param { min_size: 12 }")
    settings = "multibox_loss_param { num_classes: 3 } loss_param { normalization: BATCH_SIZE }"
    net += layer("loss", "MultiBoxLoss", "offsets scores priors label", body=settings)
    Path(f"{name}.prototxt").write_text(
        f'net_param {{ {net} }} base_lr: 0.01 momentum: 0.9 lr_policy: "fixed" max_iter: 6 snapshot: 3 '
        f'snapshot_prefix: "{name}" random_seed: 5 solver_mode: CPU'
    )
    return f"{name}.prototxt"


def test_a_resumed_run_equals_an_unbroken_one(annotated):
    caffe.get_solver(write_solver("run", 3)).solve()
    unbroken = Path("run_iter_6.caffemodel").read_bytes()
    Path("run_iter_6.caffemodel").unlink()
    caffe.get_solver("run.prototxt").solve("run_iter_3.solverstate")
    assert (
        Path("run_iter_6.caffemodel").read_bytes() == unbroken != Path("run_iter_3.caffemodel").read_bytes()
    )


def test_two_workers_learn_what_one_does_from_twice_the_batch(annotated):
    command = [sys.executable, "-m", "caffe", "train", "-workers=2", "-solver", write_solver("two", 3)]
    subprocess.run(command, check=True)
    (alone := caffe.get_solver(write_solver("one", 6))).solve()
    wanted = alone.net.params["offsets"][0].data.copy()
    alone.net.copy_from("two_iter_6.caffemodel")
    assert_allclose(alone.net.params["offsets"][0].data, wanted, atol=1e-5)


@pytest.mark.parametrize(
    ("mode", "colour", "expected"), [("L", 50, [49, 48, 47]), ("RGBA", (10, 20, 30, 40), [29, 18, 7])]
)
def test_a_mean_of_three_channels_reads_grey_and_transparent_pictures_in_colour(
    draws, mode, colour, expected
):
    Image.new(mode, (3, 2), colour).save(stream := io.BytesIO(), "PNG")
    record = AnnotatedDatum(datum=Datum(data=stream.getvalue(), encoded=True), type="BBOX")
    store_value(record.SerializeToString())

    ((image, _),) = draws(1, "mean_value: [1, 2, 3]")
    ((as_stored, _),) = draws(1, "mean_value: 1")

    assert_array_equal(image, np.broadcast_to(expected, (2, 3, 3)))
    assert as_stored.shape == (2, 3, len(mode))


def test_a_raw_record_keeps_its_channels_whatever_the_mean(draws):
    store(np.zeros((2, 3, 4), np.uint8))

    with pytest.raises(caffe.DataError, match="4 channels, but there are 3 mean_value"):
        draws(1, "mean_value: [1, 2, 3]")
