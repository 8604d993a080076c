"""dnn.install(), against a stand-in for OpenCV that reports which of its functions was called."""

import importlib.util
import pickle
import sys
from pathlib import Path

import pytest
from dnn.opencv_cases import DOUBLE, X
from numpy.testing import assert_array_equal

import caffe
from caffe import dnn

OPENCV_5 = """
from types import SimpleNamespace

class error(Exception):
    pass

def theirs(*args):
    return "OpenCV", *args

class Theirs(tuple):
    def __new__(cls, *args):
        return super().__new__(cls, theirs(*args))

names = "Net Model ClassificationModel DetectionModel KeypointsModel SegmentationModel".split()
dnn = SimpleNamespace(readNet=theirs, readNetFromONNX=theirs, **{x: type(x, (Theirs,), {}) for x in names})
before = dict(vars(dnn))
dnn_registerLayer = dnn_unregisterLayer = theirs
"""


@pytest.fixture(autouse=True)
def _opencv(monkeypatch, tmp_path):
    Path("cv2.py").write_text(OPENCV_5)
    Path("net.prototxt").write_text(DOUBLE)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.setitem(sys.modules, "cv2", None)  # so that whatever is there now comes back afterwards
    del sys.modules["cv2"]


@pytest.mark.parametrize("imported_first", [True, False])
def test_opencv_5_reads_caffe_models_again(imported_first):
    if imported_first:
        import cv2
    dnn.install()
    dnn.install()
    assert importlib.util.find_spec("cv2")
    assert ("cv2" in sys.modules) == imported_first
    import cv2

    for net in cv2.dnn.readNetFromCaffe("net.prototxt"), cv2.dnn.readNet("net.prototxt"):
        net.setPreferableBackend(cv2.dnn.DNN_BACKEND_HALIDE)
        net.setInput(X)
        assert_array_equal(net.forward(), 2 * X)
    assert isinstance(cv2.dnn_DetectionModel(net), dnn.DetectionModel)
    assert isinstance(cv2.dnn.ClassificationModel("net.prototxt"), dnn.ClassificationModel)


def test_other_formats_are_left_to_opencv():
    dnn.install()
    import cv2

    for reader in cv2.dnn.readNet, cv2.dnn_DetectionModel, dnn.readNet, dnn.readNetFromONNX:
        assert reader("net.onnx") == ("OpenCV", "net.onnx")


def test_opencvs_classes_stay_classes():
    dnn.install()
    import cv2

    class Mine(cv2.dnn.KeypointsModel):
        pass

    net = cv2.dnn.readNetFromCaffe("net.prototxt")
    ours, theirs = cv2.dnn_KeypointsModel(net), cv2.dnn_KeypointsModel("net.onnx")
    assert isinstance(net, cv2.dnn_Net) and isinstance(cv2.dnn.Net(), cv2.dnn_Net | None)
    assert all(isinstance(x, cv2.dnn.KeypointsModel) for x in (ours, theirs, Mine(net)))
    assert isinstance(ours, cv2.dnn_Model) and type(Mine(net)) is Mine
    assert not isinstance(ours, Mine | cv2.dnn.DetectionModel | cv2.dnn.Net)


def test_opencv_4_is_not_changed():
    Path("cv2.py").write_text(OPENCV_5 + "dnn.readNetFromCaffe = theirs")
    dnn.install()
    import cv2

    assert vars(cv2.dnn) == cv2.before | {"readNetFromCaffe": cv2.theirs}


def test_without_opencv_its_import_fails_as_before(monkeypatch):
    monkeypatch.setattr(sys, "path", [])
    dnn.install()
    with pytest.raises(ModuleNotFoundError, match="cv2"):
        importlib.import_module("cv2")
    assert not hasattr(dnn, "readNetFromONNX")


def test_an_error_is_opencvs_too_and_can_cross_to_another_process():
    import cv2

    with pytest.raises(cv2.error, match="gone") as caught:
        dnn.readNetFromCaffe("gone")
    copy = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(caught.value, caffe.FileError)
    assert (type(copy), str(copy)) == (caffe.FileError, str(caught.value))
