"""A net's layers as OpenCV sees them: each with a name, results and weights of its own."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import WeightsError
from ..core.shapes import Floats, Shape
from ..execution.parameters import listed
from ..formats.blobs import StoredBlob
from ..formats.weights import StoredLayer
from ..graph.deploy import deploy_form, has_weights
from ..graph.inputs import FIRST
from ..graph.plan import included_layers, origins_of_bottoms
from ..proto.caffe_pb2 import TEST, LayerParameter, NetParameter
from .constants import DNN_TARGET_CPU
from .conventions import as_array, opencv_errors

INPUT = "_input"  # the layer with id 0, which stands for all of the inputs


class Layer:
    """What `net.getLayer` gives. Assigning to `blobs` gives the layer new weights."""

    preferableTarget = DNN_TARGET_CPU  # noqa: N815

    def __init__(self, spec: LayerParameter) -> None:
        self.name, self.type, self._spec = spec.name, spec.type, spec
        self._results = list(spec.top or spec.bottom)  # in OpenCV, Silence passes its bottoms on
        self._stored: StoredLayer | None = None
        self._assigned: list[Floats] | None = None
        self._changed = False  # since the net was built

    def __repr__(self) -> str:
        return f"<dnn.Layer {self.name!r} ({self.type})>"

    @property
    def blobs(self) -> tuple[Floats, ...]:
        """Copies, as in OpenCV, and in its shapes: a vector is a column, and an InnerProduct's bias a row."""
        if self._assigned is not None:
            return tuple(as_matrix(values).copy() for values in self._assigned)
        stored = self._stored.blobs if self._stored else []
        arrays = [as_matrix(blob.data).copy() for blob in stored if isinstance(blob, StoredBlob)]
        if self.type == "InnerProduct":
            return tuple(x.reshape(-1, x.size if index else x.shape[-1]) for index, x in enumerate(arrays))
        return tuple(arrays)

    @blobs.setter
    def blobs(self, arrays: Iterable[ArrayLike]) -> None:
        with opencv_errors():
            self._assigned = [np.array(as_array(x, "blob"), np.float32, order="C") for x in arrays]
        self._changed = True

    def _weights(self, shapes: list[Shape]) -> StoredLayer | None:
        """For parameters of these shapes. Assigned blobs need only the right sizes, and may lack a bias."""
        if self._assigned is None:
            return self._stored
        arrays = self._assigned + [np.zeros(shape, np.float32) for shape in shapes[len(self._assigned) :]]
        if [x.size for x in arrays] != list(map(prod, shapes)):
            raise WeightsError(
                f'layer "{self.name}" takes blobs of shapes {shapes}, '
                f"but is assigned {[x.shape for x in self._assigned]}"
            )
        return StoredLayer(self.name, [StoredBlob(x.reshape(s)) for x, s in zip(arrays, shapes, strict=True)])


def as_matrix(values: Floats) -> Floats:
    """OpenCV 4 has no arrays with fewer than two axes."""
    return values if values.ndim > 1 else values.reshape(-1, 1)


def inference_layers(net: NetParameter, source: str) -> list[LayerParameter]:
    """The TEST phase. A training prototxt also loses its data and loss layers."""
    net.state.phase = TEST
    specs = included_layers(net, source)
    if specs and not any(spec.type == "Input" for spec in specs):
        return list(deploy_form(net, source, {FIRST: (1,)}).layer)  # the shape comes with setInput
    origins_of_bottoms(specs, source)
    return specs


def separate_results(specs: list[LayerParameter]) -> None:
    """Rename the tops of in-place layers, so that every layer's result can be asked for.

    A Python layer stays in place, since its code may count on that.
    """
    latest: dict[str, str] = {}
    for number, spec in enumerate(specs):
        overwritten = set(spec.top) & set(spec.bottom) if spec.type != "Python" else ()
        spec.bottom[:] = [latest.get(name, name) for name in spec.bottom]
        latest.update((name, f"{name} #{number}") for name in overwritten)
        spec.top[:] = [latest.get(name, name) for name in spec.top]


def numbered_layers(specs: list[LayerParameter], stored: list[StoredLayer]) -> list[Layer]:
    """The layers by id, with their weights. Those that repeat a name become name_1, name_2 and so on."""
    waiting = defaultdict(list)
    for weights in stored:
        if weights.blobs:
            waiting[weights.name].append(weights)
    inputs = [name for spec in specs if spec.type == "Input" for name in spec.top]
    layers = [Layer(LayerParameter(name=INPUT, top=inputs))]
    counts, repeats = Counter(spec.name for spec in specs if spec.type != "Input"), Counter[str]()
    for spec in specs:
        if spec.type == "Input":
            spec.name = INPUT
            continue
        if (name := spec.name) in repeats:
            while spec.name == name or spec.name in counts:
                repeats[name] += 1
                spec.name = f"{name}_{repeats[name]}"
        repeats[name] += 0
        layers.append(layer := Layer(spec))
        if waiting[name] and (counts[name] == 1 or has_weights(spec)):
            layer._stored = replace(waiting[name].pop(0), name=spec.name)
    ours = [spec.name for spec in specs if has_weights(spec)]
    if stored and ours and not any(layer._stored for layer in layers):
        raise WeightsError(
            f"none of its layers is in the net: it has {listed([x.name for x in stored if x.blobs])}, "
            f"and the net has {listed(ours)}",
            hint="Weights match by layer name. Check that this file was made for this prototxt.",
        )
    return layers
