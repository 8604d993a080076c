"""Classifier and Detector, on a net that gives its input back."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from prototxt import fc, inp, layer
from pycaffe.nets import assert_close

import caffe

RAMP = np.arange(36, dtype=np.float32).reshape(6, 6, 1)


@pytest.fixture
def echo(build_net):
    """echo(channels, size) gives the files of a net whose first output is its input, flattened."""

    def files(channels, size):
        text = inp("data", 3, channels, size, size) + layer("echo", "Flatten", "data") + fc("z", "data", 1)
        build_net(text).save("w.caffemodel")
        return "net.prototxt", "w.caffemodel"

    return files


def test_predict_takes_the_central_crop_or_the_mean_of_ten(echo):
    net = caffe.Classifier(*echo(1, 2), image_dims=(6, 6), raw_scale=2, mean=np.ones(1))
    assert_close(net.predict([RAMP, -RAMP], oversample=False), [[27, 29, 39, 41], [-29, -31, -41, -43]])
    # The five crops start at 0, 4, 24, 28 and 14, and mirroring averages each row.
    assert_close(net.predict([RAMP]), [[28, 28, 40, 40]])
    assert net.predict([]).shape == (0, 4)


def test_a_net_without_a_picture_input_is_refused(build_net):
    build_net(inp("data", 1, 2) + fc("z", "data", 1)).save("w.caffemodel")
    with pytest.raises(caffe.SettingError, match="first input must be a batch of pictures"):
        caffe.Classifier("net.prototxt", "w.caffemodel")


def test_detector_scores_each_window_of_each_file(echo, monkeypatch, tmp_path):
    Image.fromarray(RAMP[..., 0].astype(np.uint8)).save("ramp.png")
    net, windows = caffe.Detector(*echo(3, 2), raw_scale=255), np.array([[0, 0, 2, 2], [1, 3, 3, 5]])
    search = SimpleNamespace(get_windows=lambda paths, cmd: [windows] * len(paths))
    monkeypatch.setitem(sys.modules, "selective_search_ijcv_with_python", search)
    first, second = net.detect_selective_search(["ramp.png"])
    assert (second["filename"], list(second["window"])) == (str(tmp_path / "ramp.png"), [1, 3, 3, 5])
    assert_close([first["prediction"][:4], second["prediction"][:4]], [[0, 1, 6, 7], [9, 10, 15, 16]])
    with pytest.raises(caffe.ShapeError, match="holds nothing of a picture"):
        net.detect_windows([("ramp.png", [[7, 7, 9, 9]])])


def test_context_beyond_the_picture_is_the_mean(echo):
    net = caffe.Detector(
        *echo(3, 8), mean=np.array([10, 20, 30]), channel_swap=(2, 1, 0), raw_scale=10, context_pad=2
    )
    # The window of 10 x 10 grows to 21 x 21, of which 5 rows and columns, or 2 cells, lie outside.
    crop = net.crop(np.full((40, 40, 3), 9, np.float32), [0, 0, 9, 9])
    expected = np.tile([3.0, 2, 1], (8, 8, 1))
    expected[2:, 2:] = 9
    assert_close(crop, expected)
