"""caffe predict on arrays, videos and several inputs, and its raw outputs."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from prototxt import inp, layer

AVERAGE = layer("scores", "Pooling", "data", body="pooling_param { pool: AVE global_pooling: true }")
CLASSIFIER = inp("data", 1, 3, 4, 4) + AVERAGE
SUM = inp("a", 1, 3) + inp("b", 1, 3) + layer("sum", "Eltwise", "a b")


@pytest.fixture
def predict(command, build_net):
    """predict(prototxt, *words) gives the status, the records and stderr. Every weight is `weight`."""

    def run(text, *words, weight=None):
        net = build_net(text)
        for blobs in net.params.values():
            blobs[0].data[...] = weight
        net.save("net.caffemodel")
        status, out, err = command("predict", "-model", "net.caffemodel", "-json", *words)
        return status, json.loads(out or "[]"), err

    Image.new("RGB", (8, 8), (200, 100, 50)).save("a.png")
    return run


def scores(record):
    return [item["score"] for item in sorted(record["classes"], key=lambda item: item["id"])]


def test_an_array_is_fed_as_it_is_and_each_of_its_items_is_read(predict):
    np.save("two.npy", np.ones((2, 3, 5, 5)) * np.reshape([[1, 2, 3], [6, 5, 4]], (2, 3, 1, 1)))
    np.save("one.npy", np.full((3, 4, 4), 7, np.uint8))

    _, records, _ = predict(CLASSIFIER, "two.npy", "one.npy")

    assert [(x["image"], x.get("item"), scores(x)) for x in records] == [
        ("two.npy", 0, [1, 2, 3]),
        ("two.npy", 1, [6, 5, 4]),
        ("one.npy", None, [7, 7, 7]),
    ]


@pytest.mark.parametrize(
    "words", ["both.npz", "-input b=b.npy a.npy", "-input a=1,2,3 b.npy", "-input a.npy -input b=10,20,30"]
)
def test_several_inputs_come_from_flags_or_from_one_file(predict, words):
    np.save("a.npy", [1, 2, 3])
    np.save("b.npy", [[10, 20, 30]])
    np.savez("both.npz", a=[[1, 2, 3]], b=[[10, 20, 30]])

    status, (record,), _ = predict(SUM, *words.split())

    assert (status, scores(record)) == (0, [11, 22, 33])


def test_a_second_input_takes_a_picture_too(predict):
    Image.new("RGB", (3, 3), (1, 2, 3)).save("b.png")
    text = (
        inp("left", 1, 3, 4, 4) + inp("right", 1, 3, 4, 4) + layer("data", "Eltwise", "left right") + AVERAGE
    )

    _, (record,), _ = predict(text, "-input", "right=b.png", "a.png")

    assert scores(record) == [53, 102, 201]


def test_a_proposal_layers_im_info_describes_the_picture(predict):
    maps = "".join(
        layer(
            name, "Convolution", "data", body=f"convolution_param {{ num_output: {count} kernel_size: 16 }}"
        )
        for name, count in (("score", 2), ("offset", 4))
    )
    rois = layer("rois", "Proposal", "score offset info", body="proposal_param { ratio: 1 scale: 1 }")

    predict(inp("data", 1, 3, 16, 32) + inp("info", 1, 3) + maps + rois, "-raw", "raw", "a.png", weight=0)

    assert np.load("raw/a/info.npy").tolist() == [[16, 32, 2]]


def test_raw_outputs_are_saved_whatever_their_shape(predict):
    text = inp("data", 1, 3, 2, 2) + layer("../rows", "Flatten", "data", body="flatten_param { axis: 2 }")

    status, records, _ = predict(text, "-raw", "raw", "-scale", "0.5", "a.png")

    assert (status, records) == (0, [{"image": "a.png", "raw": "raw/a"}])
    assert sorted(path.name for path in Path("raw/a").iterdir()) == ["data.npy", "rows.npy"]
    assert_allclose(np.load("raw/a/rows.npy"), [[[25] * 4, [50] * 4, [100] * 4]])


def test_bad_arrays_are_named_and_the_others_are_still_done(predict):
    Path("text.npy").write_text("1 2 3")
    np.save("words.npy", ["a"])
    np.save("long.npy", np.ones((1, 4)))
    np.save("good.npy", np.ones(3))
    Path("cut.npz").write_bytes(b"PK\x03\x04")

    status, records, err = predict(
        SUM, "-input", "b=1,1,1", "text.npy", "words.npy", "long.npy", "cut.npz", "good.npy"
    )

    assert (status, [x["image"] for x in records]) == (1, ["good.npy"])
    assert all(name in err for name in ("text.npy", "words.npy", "long.npy does not fit", "cut.npz"))


def test_every_nth_frame_of_a_video_is_read_and_drawn(predict):
    cv2 = pytest.importorskip("cv2")
    video = cv2.VideoWriter("clip.avi", cv2.VideoWriter_fourcc(*"MJPG"), 10, (32, 32))
    for color in np.uint8([[250, 0, 0], [0, 250, 0], [0, 0, 250]]):
        video.write(np.tile(color, (32, 32, 1)))
    video.release()

    _, records, _ = predict(CLASSIFIER, "-every", 2, "-output", "found", "clip.avi")

    assert [(x["frame"], x["classes"][0]["id"]) for x in records] == [(0, 0), (2, 2)]
    assert sorted(path.name for path in Path("found/clip").iterdir()) == ["000000.png", "000002.png"]


def test_a_video_without_opencv_says_what_to_install(predict, monkeypatch):
    monkeypatch.setitem(sys.modules, "cv2", None)
    Path("clip.mp4").touch()

    status, _, err = predict(CLASSIFIER, "clip.mp4")

    assert status == 1 and "pip install opencv-python-headless" in err


@pytest.mark.parametrize(
    ("flags", "advice"),
    [("", "need a -scale (such as 1/255) or a -mean"), ("-mean 0", "need a -scale"), ("-scale 1/255", None)],
)
def test_extreme_scores_suggest_what_is_missing(predict, flags, advice):
    text = CLASSIFIER + layer("fc", "InnerProduct", "scores", body="inner_product_param { num_output: 3 }")

    *_, err = predict(text + layer("prob", "Softmax", "fc"), *flags.split(), "a.png", weight=np.eye(3))

    assert advice in err if advice else err == ""
