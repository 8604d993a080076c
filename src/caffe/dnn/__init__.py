"""`cv2.dnn` as OpenCV 4 had it, for Caffe models. docs/opencv.md lists these names and the differences."""

from importlib import import_module

from .blobs import blobFromImage, blobFromImages, imagesFromBlob
from .boxes import NMSBoxes, NMSBoxesBatched
from .constants import *  # noqa: F403
from .custom import registerLayer, unregisterLayer
from .layers import Layer
from .models import ClassificationModel, DetectionModel, KeypointsModel, Model, SegmentationModel
from .net import Net, getAvailableTargets
from .patching import install
from .readers import readNet, readNetFromCaffe
from .shrinking import shrinkCaffeModel

__all__ = [
    "ClassificationModel",
    "DetectionModel",
    "KeypointsModel",
    "Layer",
    "Model",
    "NMSBoxes",
    "NMSBoxesBatched",
    "Net",
    "SegmentationModel",
    "blobFromImage",
    "blobFromImages",
    "getAvailableTargets",
    "imagesFromBlob",
    "install",
    "readNet",
    "readNetFromCaffe",
    "registerLayer",
    "shrinkCaffeModel",
    "unregisterLayer",
]
__all__ += [name for name in dir() if name.startswith("DNN_")]


def __getattr__(name: str) -> object:
    """Look up any other name, such as `readNetFromONNX`, in the user's own OpenCV."""
    try:
        if not name.startswith("_"):
            return getattr(import_module("cv2").dnn, name)
    except (ImportError, AttributeError):
        pass
    raise AttributeError(f"neither caffe.dnn nor an installed cv2.dnn has {name!r}")
