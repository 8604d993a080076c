"""The same scripts give the same types and numbers through OpenCV 4 and through caffe.dnn."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from dnn.opencv_cases import CASES, RECORDING, plain
from numpy.testing import assert_allclose
from PIL import Image

from caffe import dnn

RECORDED = json.loads(RECORDING.read_text())


def approximately(value):
    if isinstance(value, dict):
        return {key: approximately(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(approximately, value))
    return pytest.approx(value, rel=1e-5, abs=1e-5) if type(value) is float else value


@pytest.mark.parametrize("name", CASES)
def test_script_gives_what_opencv_gave(name):
    assert plain(CASES[name](dnn)) == approximately(RECORDED[name])


@pytest.mark.skipif("RECAFFE_ZOO" not in os.environ, reason="needs the model zoo in $RECAFFE_ZOO")
def test_yufacedetect_finds_the_face_that_opencv_finds():
    zoo = Path(os.environ["RECAFFE_ZOO"])
    net = dnn.readNetFromCaffe(zoo / "yufacedetect/deploy.prototxt", zoo / "yufacedetect/weights.caffemodel")
    image = np.asarray(Image.open(zoo / "images/astronaut.png").convert("RGB"))[..., ::-1]
    for _ in range(5):
        net.setInput(dnn.blobFromImage(image, 1, (320, 240), (104, 117, 123)))
        found = net.forward()
        assert found.shape == (1, 1, 50, 7)
        assert_allclose(found[0, 0, 0], [0, 1, 0.9999025, 0.351985, 0.097758, 0.531489, 0.34268], atol=1e-5)
