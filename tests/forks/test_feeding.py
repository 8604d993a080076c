"""The forks' data layers, on files whose values show each pixel's place. No fork was run for these."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from prototxt import conv, layer
from training import write_pictures, write_solver

import caffe

PLACES = np.arange(48, dtype=np.uint8).reshape(6, 8)


@pytest.fixture
def pairs():
    """A picture that holds 100 more than its mask."""
    Image.fromarray(PLACES + 100).convert("RGB").save("a.png")
    Image.fromarray(PLACES).save("mask.png")
    Path("list.txt").write_text("a.png mask.png\n")


def batches(net, count=12):
    return [{name: x.copy() for name, x in net.forward().items()} for _ in range(count)]


LIST = 'source: "list.txt" batch_size: 1'
CROP = "transform_param { crop_size: 4 mirror: true mean_value: 100 }"


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (
            "DenseImageData",
            f"dense_image_data_param {{ {LIST} crop_height: 4 crop_width: 4 mirror: true }} "
            f"transform_param {{ mean_value: 100 }}",
        ),
        ("ImageSegData", f"image_data_param {{ {LIST} label_type: PIXEL }} {CROP}"),
    ],
    ids=["SegNet", "DeepLab"],
)
def test_a_mask_is_cropped_and_mirrored_with_its_picture(build_net, pairs, kind, body):
    found = batches(build_net(layer("d", kind, tops="x mask", body=body), caffe.TRAIN))

    for batch in found:
        assert_array_equal(batch["x"], batch["mask"].repeat(3, axis=1))
    assert {x["mask"][0, 0, 0, 1] - x["mask"][0, 0, 0, 0] for x in found} == {1, -1}
    assert len({x["mask"].min() for x in found}) > 3 and found[0]["mask"].shape == (1, 1, 4, 4)


def test_deeplab_pads_with_the_mean_and_the_ignored_label(build_net, pairs):
    body = (
        f"image_data_param {{ {LIST} label_type: PIXEL }} transform_param {{ crop_size: 9 mean_value: 100 }}"
    )

    found = build_net(layer("d", "ImageSegData", tops="x mask size", body=body)).forward()

    assert_array_equal(found["x"][0, 0], np.pad(PLACES, [(0, 3), (0, 1)]))
    assert_array_equal(found["mask"][0, 0], np.pad(PLACES, [(0, 3), (0, 1)], constant_values=255))
    assert found["size"].ravel().tolist() == [6, 8]


@pytest.mark.parametrize(("fork", "labels"), [("HED", [0, 0, 1, 1]), ("RCF", [0, 0.2, 0.6, 1])])
def test_edge_labels_are_rounded_for_hed_alone(build_net, fork, labels):
    Image.fromarray(np.uint8([[0, 51, 153, 255]])).save("a.png")
    Path("list.txt").write_text("a.png a.png\n")
    text = layer(
        "d", "ImageLabelmapData", tops="x edges", body=f'fork: "{fork}" image_data_param {{ {LIST} }}'
    )

    assert_allclose(build_net(text).forward()["edges"].ravel(), labels, 1e-6)


def test_a_loss_on_edge_maps_is_balanced_and_says_so(build_net, warnings_logged):
    Image.fromarray(np.uint8([[0, 0, 0, 255]])).save("a.png")
    Path("list.txt").write_text("a.png a.png\n")
    text = layer("d", "ImageLabelmapData", tops="x edges", body=f"image_data_param {{ {LIST} }}")
    text += layer("zero", "Convolution", "x", body="convolution_param { num_output: 1 kernel_size: 1 }")

    loss = build_net(text + layer("y", "SigmoidCrossEntropyLoss", "zero edges"), caffe.TRAIN).forward()["y"]

    assert_allclose(loss, np.log(2) * (3 * 1 / 4 + 1 * 3 / 4), 1e-6)
    assert any("balances" in line and 'fork: "RCF"' in line for line in warnings_logged)


def test_segnets_training_net_learns_from_a_list_of_pictures_and_masks():
    random = np.random.default_rng(0)
    for n in range(6):
        mask = random.integers(2, size=(4, 4), dtype=np.uint8).repeat(4, 0).repeat(4, 1)
        Image.fromarray(mask).save(f"mask{n}.png")
        Image.fromarray(mask * 120 + random.integers(60, size=mask.shape, dtype=np.uint8)).save(f"{n}.png")
    Path("list.txt").write_text("".join(f"{n}.png mask{n}.png\n" for n in range(6)))
    source = 'dense_image_data_param { source: "list.txt" batch_size: 3 shuffle: true }'
    net = layer("data", "DenseImageData", tops="data label", body=source) + conv("a", "data", 8, 3, "pad: 1")
    net += layer("bn", "BN", "a", "a", "bn_param { scale_filler { value: 1 } shift_filler { value: 0 } }")
    net += layer("relu", "ReLU", "a", "a")
    net += layer("pool", "Pooling", "a", "pool places", "pooling_param { kernel_size: 2 stride: 2 }")
    net += layer("up", "Upsample", "pool places", body="upsample_param { scale: 2 }")
    net += conv("b", "up", 2, 3, "pad: 1")
    weighting = "loss_param { weight_by_label_freqs: true class_weighting: [0.9, 1.1] ignore_label: 2 }"
    solver = caffe.get_solver(
        write_solver(
            net + layer("loss", "SoftmaxWithLoss", "b label", body=weighting), "momentum: 0.9", rate=0.05
        )
    )

    solver.step(80)

    assert np.mean(solver.net.blobs["b"].data.argmax(1) == solver.net.blobs["label"].data[:, 0]) > 0.9


@pytest.mark.parametrize(
    ("modality", "channels"),
    [("RGB", [3] * 3 + [4] * 3 + [9] * 3 + [10] * 3), ("FLOW", [3, 103, 4, 104, 9, 109, 10, 110])],
)
def test_a_test_net_takes_the_middle_frames_of_each_segment(build_net, modality, channels):
    Path("clip").mkdir()
    for n in range(1, 13):
        for name, value in ("image", n), ("flow_x", n), ("flow_y", n + 100):
            Image.new("L", (8, 8), value).save(f"clip/{name}_{n:04}.jpg", quality=100)
    Path("list.txt").write_text("clip 12 7\n")
    body = f"video_data_param {{ {LIST} new_length: 2 num_segments: 2 modality: {modality} }}"

    found = build_net(layer("d", "VideoData", tops="x label", body=body)).forward()

    assert found["x"][0, :, 0, 0].tolist() == channels and found["label"].tolist() == [[[[7]]]]


def test_a_shuffled_database_gives_every_record_once_in_each_epoch(build_net):
    write_pictures(count=8)
    source = 'source: "pictures" backend: LMDB batch_size: 8'

    def two_epochs(settings):
        net = build_net(layer("x", "Data", body=f"data_param {{ {source} {settings} }}"), caffe.TRAIN)
        return [batch["x"][:, 0, 0, 0].tolist() for batch in batches(net, 2)]

    plain, shuffled = two_epochs(""), two_epochs("shuffle: true cache: true threads: 4")

    assert sorted(plain[0]) == sorted(shuffled[0]) == sorted(shuffled[1])
    assert plain[0] != shuffled[0] != shuffled[1]
