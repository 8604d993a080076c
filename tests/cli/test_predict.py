"""caffe predict, on nets whose answers can be told from the picture."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from prototxt import fc, inp, layer

import caffe
from caffe.formats.blobs import StoredBlob, write_blob_file

ORANGE = (200, 100, 50)
AVERAGE = layer("scores", "Pooling", "data", body="pooling_param { pool: AVE global_pooling: true }")
# Each class is a channel, whose score is its average.
CLASSIFIER = inp("data", 10, 3, 4, 4) + AVERAGE
SEGMENTER = inp("data", 1, 3, 2, 4) + layer("maps", "ReLU", "data")
# One prior, over the middle of a 4 x 4 input, whose scores are those of the classifier.
DETECTOR = (
    CLASSIFIER
    + layer("conf", "Flatten", "scores")
    + layer("none", "Convolution", "scores", body="convolution_param { num_output: 4 kernel_size: 1 }")
    + layer("loc", "Flatten", "none")
    + layer("priors", "PriorBox", "scores data", body="prior_box_param { min_size: 2 variance: 0.1 }")
    + layer("found", "DetectionOutput", "loc conf priors", body="detection_output_param { num_classes: 3 }")
)


def picture(path="a.png", size=(8, 8), color=ORANGE):
    Path(path).parent.mkdir(exist_ok=True)
    Image.new("RGB", size, color).save(path)
    return path


@pytest.fixture
def predict(command, build_net):
    """predict(prototxt, *words) gives the status, the JSON or the lines printed, and stderr."""

    def run(text, *words, weights_of=None):
        build_net(weights_of or text).save("net.caffemodel")
        Path("model.prototxt").write_text(text)
        status, out, err = command(
            "predict", "-model", "model.prototxt", "-weights", "net.caffemodel", *words
        )
        return status, json.loads(out) if out and "-json" in words else out.splitlines(), err

    return run


def scores_of(result):
    status, (record,), err = result
    assert status == 0, err
    return [item["score"] for item in sorted(record["classes"], key=lambda item: item["id"])]


def test_the_top_classes_are_printed_with_their_labels(predict):
    Path("labels.txt").write_text("blue\r\ngreen\r\ndeep red\r\n")
    result = predict(CLASSIFIER, "-labels", "labels.txt", "-top", 2, "-scale", "1/400", picture())
    assert result == (0, ["a.png", "  0.5000  deep red (2)", "  0.2500  green (1)"], "")


def test_json_has_an_object_for_each_picture_of_a_folder(predict):
    picture("in/b.PNG", color=(0, 0, 9))
    picture("in/a.bmp")
    Path("in/notes.txt").write_text("")
    assert predict(CLASSIFIER, "in", "-json", "-top", 1)[1] == [
        {"image": "in/a.bmp", "classes": [{"id": 2, "label": "2", "score": 200}]},
        {"image": "in/b.PNG", "classes": [{"id": 0, "label": "0", "score": 9}]},
    ]


@pytest.mark.parametrize(
    ("flags", "scores"),
    [
        ("-mean 10,20,30 -scale 0.5", [20, 40, 85]),
        ("-mean 10", [40, 90, 190]),
        ("-channels RGB -mean 10,20,30 -scale 1,2,3", [190, 160, 60]),
        ("-mean mean.binaryproto", [49, 98, 197]),
        ("-mean mean.npy -size own", [49, 98, 197]),
    ],
)
def test_the_input_is_the_picture_less_the_mean_times_the_scale(predict, flags, scores):
    mean = np.float32([1, 2, 3])[:, None, None] * np.ones((3, 6, 6), np.float32)
    write_blob_file(StoredBlob(mean[None]), "mean.binaryproto")
    np.save("mean.npy", mean)
    assert scores_of(predict(CLASSIFIER, *flags.split(), "-json", picture())) == pytest.approx(scores)


def test_a_net_of_one_channel_gets_the_picture_in_grey(predict):
    assert scores_of(predict(inp("data", 1, 1, 4, 4) + AVERAGE, "-json", picture())) == [124]


@pytest.mark.parametrize(("size", "cells"), [("5x2", 10), ("3", 9), ("own", 48)])
def test_the_size_flag_sets_the_inputs_width_and_height(predict, size, cells):
    total = layer("sum", "Reduction", "data", body="reduction_param { axis: 2 }")
    result = predict(inp("data", 1, 3, 4, 4) + total, "-size", size, "-json", picture(size=(8, 6)))
    assert scores_of(result) == [50 * cells, 100 * cells, 200 * cells]


def test_a_batch_size_that_is_written_into_the_net_is_kept(predict):
    reshape = layer("flat", "Reshape", "scores", body="reshape_param { shape { dim: [10, 3] } }")
    assert scores_of(predict(CLASSIFIER + reshape, "-json", picture())) == [50, 100, 200]


def test_a_training_prototxt_supplies_its_mean_its_scale_and_the_softmax(predict):
    settings = 'data_param { source: "gone" batch_size: 8 } transform_param { mean_value: 50 scale: 0.01 }'
    text = (
        layer("in", "Data", "", "data label", settings)
        + AVERAGE
        + layer("loss", "SoftmaxWithLoss", "scores label")
    )
    result = predict(text, "-json", picture(), weights_of=CLASSIFIER)
    assert scores_of(result) == pytest.approx(np.exp([0, 0.5, 1.5]) / np.exp([0, 0.5, 1.5]).sum())
    assert "(8, 3, 8, 8) is used" in result[2]


def test_the_scores_behind_an_argmax_are_read(predict):
    text = CLASSIFIER + layer("best", "ArgMax", "scores")
    assert scores_of(predict(text, "-json", picture())) == [50, 100, 200]


def test_boxes_are_in_the_pictures_own_pixels_and_drawn_there(predict):
    Path("map.prototxt").write_text('item { name: "/m/1" label: 2 display_name: "fox" }')
    flags = "-scale", "1/250", "-labels", "map.prototxt", "-output", "new/out", "-json"
    _, (record,), _ = predict(DETECTOR, *flags, picture(size=(400, 200)))
    assert record["boxes"] == [{"id": 2, "label": "fox", "score": 0.8, "box": [100, 50, 300, 150]}]
    changed = (np.asarray(Image.open("new/out/a.png")) != ORANGE).any(2)
    assert changed.shape == (200, 400)
    assert np.flatnonzero(changed[100]).tolist() == [100, 101, 299, 300]
    assert np.flatnonzero(changed[:, 250]).tolist() == [50, 51, 149, 150]
    assert changed[35:50, 100:140].all()  # the label


def test_the_threshold_chooses_the_boxes(predict):
    def lines(threshold):
        return predict(DETECTOR, "-scale", "1/250", "-threshold", threshold, picture())[1][1:]

    assert lines(0.3) == ["  0.8000  2  from 2,2 to 6,6", "  0.4000  1  from 2,2 to 6,6"]
    assert lines(0.9) == ["  nothing scores as high as the threshold"]


def test_a_segmentation_is_drawn_over_all_but_the_background(predict):
    image = Image.new("RGB", (400, 200), (0, 0, 90))
    image.paste(ORANGE, (300, 0, 400, 200))
    image.save("a.png")
    assert predict(SEGMENTER, "-output", "out", "a.png")[1] == [
        "a.png -> out/a.png",
        "   75.0%  0",
        "   25.0%  2",
    ]
    changed = (np.asarray(Image.open("out/a.png")) != np.asarray(image)).any(2)
    assert np.flatnonzero(changed[150]).tolist() == list(range(300, 400))


def test_no_drawing_replaces_another_or_a_picture(predict):
    paths = [picture("out/b.png"), picture("a.jpg"), picture("in/a.png"), picture("a-2.bmp")]
    before = Path("out/b.png").read_bytes()
    lines = predict(CLASSIFIER, "-output", "out", "-top", 1, *paths)[1][::2]
    assert [line.split(" -> ")[1] for line in lines] == [
        "out/b-2.png",
        "out/a.png",
        "out/a-3.png",
        "out/a-2.png",
    ]
    assert (len(list(Path("out").iterdir())), Path("out/b.png").read_bytes()) == (5, before)


def test_a_bad_picture_is_named_and_the_rest_are_done(predict):
    Path("cut.png").write_bytes(Path(picture()).read_bytes()[:45])
    status, records, err = predict(CLASSIFIER, "-json", "cut.png", "gone.jpg", "a.png")
    assert (status, [record["image"] for record in records]) == (1, ["a.png"])
    assert "cut.png: the image is truncated" in err
    assert "Could not open file gone.jpg" in err


def test_a_picture_too_small_for_the_net_is_named(predict):
    text = inp("data", 1, 3, 8, 8) + layer("y", "Pooling", "data", body="pooling_param { kernel_size: 8 }")
    status, records, err = predict(text, "-size", "own", "-json", picture("tiny.png", (2, 2)), picture())
    assert (status, len(records)) == (1, 1)
    assert "tiny.png does not fit" in err


def test_a_wrong_number_of_labels_gives_a_warning(predict):
    Path("labels.txt").write_text("green\nred\n")
    assert (
        "labels.txt names 2 classes, but the net has 3"
        in predict(CLASSIFIER, "-labels", "labels.txt", picture())[2]
    )


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (CLASSIFIER, "-mean 1,2", "the mean has 2 channels, but the net's input has 3"),
        (CLASSIFIER, "-mean gone.npy", "Could not open file gone.npy"),
        (CLASSIFIER, "-scale 1/0", "-scale"),
        (CLASSIFIER, "-size 0x4", '"0x4" is not a size'),
        (CLASSIFIER, "-labels gone.txt", "Could not open file gone.txt"),
        (CLASSIFIER, "-output a.png", "Could not create folder a.png"),
        (CLASSIFIER + fc("fc", "scores", 2), "-picture", "a picture has 1 or 3 channels"),
        (CLASSIFIER, "empty", "empty: no file in this folder"),
        (CLASSIFIER + inp("mask", 1, 3), "", "Give -input mask=X"),
        (CLASSIFIER + layer("y", "Log", "scores"), "-mean 255", '"y" has NaN or infinity'),
        (SEGMENTER + layer("y", "Flatten", "maps", body="flatten_param { axis: 2 }"), "", "shape (1, 3, 8)"),
    ],
)
def test_a_fault_is_named(predict, text, flags, message):
    Path("empty").mkdir()
    status, out, err = predict(text, *flags.split(), picture())
    assert (status, out) == (1, [])
    assert message in err


def test_ssds_training_prototxt_is_refused_for_its_lack_of_boxes(predict):
    scores, *_ = DETECTOR.partition('layer { name: "found"')
    text = scores + inp("truth", 1, 1, 1, 8) + layer("loss", "MultiBoxLoss", "loc conf priors truth")
    status, _, err = predict(text, picture(), weights_of=DETECTOR)
    assert status == 1
    assert "no DetectionOutput" in err


def test_a_picture_is_resized_to_what_the_weights_of_a_training_prototxt_take(predict):
    ones = "convolution_param { num_output: 1 kernel_size: 3 weight_filler { value: 1 } }"
    layers = layer("sums", "Convolution", "data", body=ones) + fc("fc", "sums", 2)
    deployed = inp("data", 1, 1, 6, 6) + layers
    training = layer("in", "Data", "", "data label", 'data_param { source: "gone" }') + layers
    Path("cut.png").write_bytes(b"")
    _, (record,), err = predict(training, "-json", "cut.png", picture(size=(40, 30)), weights_of=deployed)
    assert "(1, 1, 6, 6) is used" in err
    weights, bias = (blob.data for blob in caffe.Net("net.prototxt", "net.caffemodel", 1).params["fc"])
    assert scores_of((0, [record], "")) == pytest.approx(9 * 124 * weights.sum(1) + bias, rel=1e-4)


def test_a_data_layers_missing_mean_file_asks_for_the_flag(predict):
    text = layer("in", "Data", "", "data", 'transform_param { crop_size: 4 mean_file: "gone" }') + AVERAGE
    assert "Give another with -mean" in predict(text, picture(), weights_of=CLASSIFIER)[2]


def doubler(gain):
    """Each pixel becomes four, times the gain."""
    settings = f"num_output: 3 group: 3 kernel_size: 2 stride: 2 weight_filler {{ value: {gain} }}"
    body = f"convolution_param {{ {settings} }}"
    return inp("data", 1, 3, 8, 12) + layer("large", "Deconvolution", "data", body=body)


@pytest.fixture
def noise():
    pixels = np.random.RandomState(0).randint(0, 256, (8, 12, 3), np.uint8)
    Image.fromarray(pixels).save("a.png")
    return pixels


@pytest.mark.parametrize("flags", ["", "-mean 10,20,30 -scale 1/255 -channels rgb"])
def test_a_picture_that_the_net_makes_is_saved_at_its_own_size(predict, noise, flags):
    _, records, _ = predict(doubler(1), *flags.split(), "-output", "out", "-json", "a.png")
    assert records == [{"image": "a.png", "picture": {"width": 24, "height": 16}}]
    assert np.array_equal(Image.open("out/a.png"), noise.repeat(2, 0).repeat(2, 1))


def test_the_flag_says_whether_an_output_is_a_picture(predict, noise):
    assert "classes" in predict(doubler(1), "-nopicture", "-json", "a.png")[1][0]
    assert "classes" in predict(doubler(-1), "-json", "a.png")[1][0]
    lines = predict(doubler(-1), "-picture", "-mean", 127.5, "-output", "out", "a.png")[1]
    assert lines == ["a.png -> out/a.png", "  a picture of 24x16"]
    assert np.array_equal(Image.open("out/a.png"), 255 - noise.repeat(2, 0).repeat(2, 1))
