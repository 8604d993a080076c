"""Nets from files and from buffers."""

# ruff: noqa: N802, N803

import io
import os
from importlib import import_module
from typing import Any

from numpy.typing import NDArray

from ..core import limits
from ..core.errors import LimitError, MissingModuleError, SettingError, located
from ..formats import caffemodel
from ..formats.files import FilePath
from ..formats.prototxt import parse_net, read_net
from ..formats.weight_files import read_weight_file
from ..formats.weights import StoredLayer
from ..proto.caffe_pb2 import NetParameter
from .conventions import opencv_errors
from .net import Net

FileOrBytes = FilePath | bytes | bytearray | memoryview | NDArray


@opencv_errors()
def readNetFromCaffe(
    prototxt: FileOrBytes | None = None,
    caffeModel: FileOrBytes | None = None,
    *,
    bufferProto: FileOrBytes | None = None,
    bufferModel: FileOrBytes | None = None,
) -> Net:
    """Return the `Net` of a prototxt and its weights.

    Each is a path, or the file's contents as bytes or as an array of bytes. Without weights, the first
    forward warns and uses the prototxt's fillers.
    """
    if (text := prototxt if bufferProto is None else bufferProto) is None or path_of(text) == "":
        raise SettingError("a Caffe model needs its prototxt, and none is given")
    weights = caffeModel if bufferModel is None else bufferModel
    return Net._from_files(*read_text(text), *read_weights("" if weights is None else weights))


@opencv_errors()
def readNet(*args: Any, **keywords: Any) -> Any:
    """Read a model of any format. Caffe's gives a `Net`, and any other is passed on to OpenCV.

    Call it as `readNet(model, config, framework)` with paths in either order, or as `readNet(framework,
    bufferModel, bufferConfig)`. A model is Caffe's if the framework is "caffe", or if a path ends in
    .prototxt or .caffemodel.
    """
    if files := caffe_files(*args, **keywords):
        return readNetFromCaffe(*files)
    try:
        cv2 = import_module("cv2")
    except ImportError as error:
        names = [name for name in map(path_of, [*args, *keywords.values()]) if name]
        raise MissingModuleError(
            f"nothing in {names} names a Caffe model, and other formats need OpenCV",
            hint='For Caffe files that end in neither .prototxt nor .caffemodel, give framework="caffe".',
        ) from error
    return cv2.dnn.readNet(*args, **keywords)


def caffe_files(*args: Any, **keywords: Any) -> tuple[FileOrBytes | None, FileOrBytes | None] | None:
    """Return the prototxt and the weights if these arguments of `readNet` are for Caffe, or else None."""
    are_buffers = "bufferModel" in keywords or (args and str(args[0]).lower() == "caffe")
    order = ("framework", "bufferModel", "bufferConfig") if are_buffers else ("model", "config", "framework")
    given = dict(zip(order, args, strict=False)) | keywords
    model, config = (given.get(name) for name in order if name != "framework")
    first, second = (os.path.splitext(path_of(x) or "")[1].lower() for x in (model, config))
    names_caffe = str(given.get("framework")).lower() == "caffe"
    if not names_caffe and {first, second}.isdisjoint([".prototxt", ".caffemodel"]):
        return None
    return (model, config) if first == ".prototxt" or second == ".caffemodel" else (config, model)


def path_of(source: object) -> str | None:
    """Return the path, or None for a buffer. Bytes count as a path only if there is such a file."""
    if isinstance(source, str | os.PathLike) or (isinstance(source, bytes) and os.path.exists(source)):
        return os.fsdecode(source)
    return None


def contents(buffer: Any) -> bytes:
    try:
        return bytes(buffer if isinstance(buffer, bytes | list) else memoryview(buffer))
    except (TypeError, ValueError):
        raise SettingError(f"expected a path or a buffer, but the type is {type(buffer).__name__}") from None


def read_text(source: FileOrBytes) -> tuple[NetParameter, str]:
    if (path := path_of(source)) is not None:
        return read_net(path), path
    name = "the prototxt buffer"
    if len(data := contents(source)) > limits.TEXT_BYTES:
        raise LimitError(f"it is larger than the limit of {limits.TEXT_BYTES >> 20} MB", place=name)
    return parse_net(data, name), name


def read_weights(source: FileOrBytes) -> tuple[list[StoredLayer], str]:
    if (path := path_of(source)) is None:
        with located(name := "the weights buffer"):
            data = contents(source)
            return caffemodel.read_caffemodel(io.BytesIO(data)) if data else [], name
    return read_weight_file(path) if path else [], path
