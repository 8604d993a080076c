"""Layers that scripts write against OpenCV's interface, run as Python layers."""

# ruff: noqa: N802

import json

import numpy as np

from ..core.blob import Blob
from ..core.errors import SettingError, ShapeError
from ..formats.prototxt import plain_values, to_text
from ..layer_types import registry
from ..layer_types.base import place_of
from ..layer_types.detection.proposal import choose_built_in
from ..layer_types.python import Layer
from ..proto.caffe_pb2 import LayerParameter

CLASSES: dict[str, list[type]] = {}


def registerLayer(layer_type: str, layer_class: type) -> None:
    """Make nets run this class for layers of this type, as `cv2.dnn_registerLayer` does.

    The class is called with a dict of the layer's settings and an empty tuple of weights. It must have
    `getMemoryShapes(shapes)`, which returns the shapes of the tops, and `forward(arrays)`, which returns
    their values. The latest registration of a type counts.
    """
    CLASSES.setdefault(layer_type, []).append(layer_class)


def unregisterLayer(layer_type: str) -> None:
    """Undo the latest registration of this type, if there is one."""
    del CLASSES.get(layer_type, [])[-1:]


def adapted(spec: LayerParameter, source: str) -> LayerParameter:
    """Return the layer to run for this one. As in OpenCV, none may import a module or write a file."""
    if CLASSES.get(spec.type):
        return as_python_layer(spec)
    kind, own = registry.kind_of(spec), LayerParameter()
    own.CopyFrom(spec)
    if kind.imports_module and not choose_built_in(own):
        raise SettingError(
            "caffe.dnn runs only the layers that are registered, and imports no module for a prototxt",
            hint=f'Give a class to dnn.registerLayer("{spec.type}", ...), or load the net with caffe.Net.',
            place=place_of(spec, source),
        )
    if kind.writes_files:
        raise SettingError(
            "caffe.dnn runs no layer that writes files",
            hint="Remove the layer, or load the net with caffe.Net.",
            place=place_of(spec, source),
        )
    kind.stop_saving(own)
    return own


def as_python_layer(spec: LayerParameter) -> LayerParameter:
    """Return a Python layer that runs the registered class, with all `*_param` fields in one dict."""
    blocks = [block.text for block in spec.custom_param] + [
        to_text(block)
        for field, block in spec.ListFields()
        if field.name.endswith("_param") and field.name != "custom_param"
    ]
    description = json.dumps([spec.type, plain_values("\n".join(blocks))])
    settings = {"module": __name__, "layer": Adapter.__name__, "param_str": description}
    return LayerParameter(
        name=spec.name, type="Python", bottom=spec.bottom, top=spec.top, python_param=settings
    )


class Adapter(Layer):
    """A Python layer that passes its calls on to a class written for OpenCV."""

    def setup(self, bottom: list[Blob], top: list[Blob]) -> None:
        layer_type, fields = json.loads(self.param_str)
        params = {name: tuple(value) if isinstance(value, list) else value for name, value in fields.items()}
        self.layer = CLASSES[layer_type][-1](params, ())

    def reshape(self, bottom: list[Blob], top: list[Blob]) -> None:
        shapes = self.layer.getMemoryShapes([blob.shape for blob in bottom])
        if len(shapes) != len(top):
            raise ShapeError(f"it has {len(top)} tops, but getMemoryShapes gives {len(shapes)} shapes")
        for blob, shape in zip(top, shapes, strict=True):
            blob.reshape(*shape)

    def forward(self, bottom: list[Blob], top: list[Blob]) -> None:
        results = self.layer.forward(tuple(blob.read().copy() for blob in bottom))
        if (found := list(map(np.shape, results))) != (declared := [blob.shape for blob in top]):
            raise ShapeError(f"its forward gives the shapes {found}, but getMemoryShapes gives {declared}")
        for blob, values in zip(top, results, strict=True):
            blob.write(values)
