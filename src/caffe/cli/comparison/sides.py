"""The things that can be compared: a Caffe net, an ONNX model, and a folder of dumped arrays."""

import argparse
import os
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ...conversion.checks import first_forward, noise_for, sample_inputs
from ...core import log
from ...core.errors import DataError, SettingError
from ...core.shapes import Shape
from ...formats.arrays import DUMP_EXTENSIONS, read_dump
from ...formats.stored_net import holds_weights
from ...interop.onnx_import.source import OnnxSource
from ..folders import visible_names
from ..model_loading import load_model

ArraysByBlob = Mapping[str, NDArray]


class Compared(Protocol):
    title: str
    inputs: dict[str, Shape]
    outputs: list[str]
    names: list[str]  # of the blobs that it computes, in the order that it does

    def values(self, inputs: ArraysByBlob, names: Sequence[str]) -> ArraysByBlob: ...


class CaffeSide:
    def __init__(self, model: str, weights: str | None, shapes: Mapping[str, Shape], python: bool) -> None:
        flags = argparse.Namespace(
            model=model,
            weights=weights,
            input_shape=list(shapes.items()),
            outputs=None,
            stage=[],
            level=None,
            allow_python_layers=python,
        )
        with log.quiet():
            self._net = net = load_model(flags)
        if net.params and not flags.weights:
            raise SettingError("it has no weights", hint="Name its caffemodel right after it.", place=model)
        self.title, self.outputs = model, net.outputs
        self.inputs = {name: blob.shape for name, blob in net.input_blobs.items()}
        # Each blob's last layer, since a blob that is overwritten in place keeps only its last values.
        self.makers: dict[str, str] = {}
        for spec in net.spec.layer:
            for top in spec.top if spec.bottom else ():
                self.makers.pop(top, None)
                self.makers[top] = spec.name
        self.names = list(self.makers)

    def noise(self) -> ArraysByBlob:
        return sample_inputs(self._net, self.inputs)

    def values(self, inputs: ArraysByBlob, names: Sequence[str]) -> ArraysByBlob:
        return first_forward(
            self._net, {x: np.asarray(inputs[x], np.float32) for x in self.inputs}, list(names)
        )


class OnnxSide:
    def __init__(self, path: str, shapes: Mapping[str, Shape]) -> None:
        self._source = source = OnnxSource(path, shapes)
        self.title, self.outputs = path, source.outputs
        self.inputs = {name: port.shape for name, port in source.inputs.items()}
        varying = dict.fromkeys(source.inputs)  # the tensors that depend on the inputs' values
        for node in source.nodes:
            if node.op_type not in ("Shape", "Size") and any(name in varying for name in node.input):
                varying |= dict.fromkeys(filter(None, node.output))
        self.names = [name for name in varying if name not in source.inputs]

    def noise(self) -> ArraysByBlob:
        return noise_for(self._source.inputs, signed=False)

    def values(self, inputs: ArraysByBlob, names: Sequence[str]) -> ArraysByBlob:
        return self._source.run(inputs, names)


class DumpSide:
    """A folder of arrays that another program has written, each named after its blob."""

    def __init__(self, folder: str) -> None:
        files = visible_names(folder)
        self._paths = {
            os.path.splitext(name)[0]: os.path.join(folder, name)
            for extension in reversed(DUMP_EXTENSIONS)  # of two files for one blob, the .npy counts
            for name in files
            if name.lower().endswith(extension)
        }
        if not self._paths:
            raise DataError(
                f"no file in this folder ends in any of {', '.join(DUMP_EXTENSIONS)}", place=folder
            )
        self.title, self.names = folder, list(self._paths)
        self.inputs: dict[str, Shape] = {}
        self.outputs: list[str] = []

    def values(self, inputs: ArraysByBlob, names: Sequence[str]) -> ArraysByBlob:
        return {name: read_dump(self._paths[name]) for name in names}


def files_by_side(files: Sequence[str]) -> list[list[str]]:
    """Group the arguments.

    A prototxt takes the weights that follow it, or else the caffemodel of its name.
    """
    groups: list[list[str]] = []
    for path in files:
        if groups and len(groups[-1]) == 1 and is_prototxt(groups[-1][0]) and is_weights(path):
            groups[-1].append(path)
        else:
            groups.append([path])
    for group in groups:
        beside = os.path.splitext(group[0])[0] + ".caffemodel"
        if len(group) == 1 and is_prototxt(group[0]) and os.path.isfile(beside):
            group.append(beside)
    return groups


def is_onnx(path: str) -> bool:
    return path.lower().endswith(".onnx")


def is_weights(path: str) -> bool:
    return not is_onnx(path) and holds_weights(path)


def is_prototxt(path: str) -> bool:
    return not (os.path.isdir(path) or is_onnx(path) or holds_weights(path))


def open_model(files: Sequence[str], shapes: Mapping[str, Shape], python: bool) -> CaffeSide | OnnxSide:
    if is_onnx(files[0]):
        return OnnxSide(files[0], shapes)
    return CaffeSide(files[0], files[1] if files[1:] else None, shapes, python)
