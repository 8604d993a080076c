"""A net's layers as OpenCV sees them: each with a name, results and weights of its own."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from math import prod

import numpy as np
from numpy.typing import ArrayLike

from ..core.errors import WeightsError
from ..core.shapes import Floats, Shape
from ..formats.blobs import StoredBlob
from ..formats.weights import StoredLayer
from ..layer_types import registry
from ..layer_types.convolution import Convolution
from ..layer_types.dense import InnerProduct
from ..model.deploy import deploy_form, has_weights
from ..model.inputs import FIRST
from ..model.loading import no_match
from ..model.plan import included_layers, origins_of_bottoms
from ..proto.caffe_pb2 import TEST, LayerParameter, NetParameter
from .constants import DNN_TARGET_CPU
from .conventions import as_array, opencv_errors

INPUT = "_input"  # the layer with id 0, which stands for all of the inputs
TYPE_NAMES = {"ConvolutionDepthwise": "Convolution"}


class Layer:
    """What `net.getLayer` gives. Assigning to `blobs` gives the layer new weights."""

    preferableTarget = DNN_TARGET_CPU  # noqa: N815

    def __init__(
        self, name: str, spec: LayerParameter, stored: StoredLayer | None = None, first_top: int = 0
    ) -> None:
        self.name, self.type = name, TYPE_NAMES.get(spec.type, spec.type)
        self._spec, self._stored, self._first_top = spec, stored, first_top
        self._assigned: list[Floats] | None = None
        self._changed = False  # since the net was built
        self._input_names = list(spec.top)  # layer 0's, which a script may change

    def __repr__(self) -> str:
        return f"<dnn.Layer {self.name!r} ({self.type})>"

    @property
    def blobs(self) -> tuple[Floats, ...]:
        """Copies, as in OpenCV, and in its shapes: a vector is a column, and an InnerProduct's bias a row."""
        if self._assigned is not None:
            return tuple(as_matrix(values).copy() for values in self._assigned)
        stored = self._stored.blobs if self._stored else []
        arrays = [as_matrix(blob.data).copy() for blob in stored if isinstance(blob, StoredBlob)]
        if registry.kind_of(self._spec) is InnerProduct:
            return tuple(x.reshape(-1, x.size if index else x.shape[-1]) for index, x in enumerate(arrays))
        return tuple(arrays)

    @blobs.setter
    def blobs(self, arrays: Iterable[ArrayLike]) -> None:
        with opencv_errors():
            self._assigned = [np.array(as_array(x, "blob"), np.float32, order="C") for x in arrays]
        self._changed = True

    def outputNameToIndex(self, outputName: str) -> int:  # noqa: N802, N803
        """Layer 0 gives an input's place, or -1 if there is no such input. Every other layer gives 0."""
        if self.type:
            return 0
        return self._input_names.index(outputName) if outputName in self._input_names else -1

    @property
    def _results(self) -> list[str]:
        """Its blobs in Caffe's net. In OpenCV, Silence passes its bottoms on."""
        return list((self._spec.top or self._spec.bottom)[self._first_top :])

    def _weights(self, shapes: list[Shape]) -> StoredLayer | None:
        """For parameters of these shapes. Assigned blobs need only the right sizes, and may lack a bias."""
        if self._assigned is None:
            return self._stored and replace(self._stored, name=self._spec.name)
        arrays = self._assigned + [np.zeros(shape, np.float32) for shape in shapes[len(self._assigned) :]]
        if [x.size for x in arrays] != list(map(prod, shapes)):
            raise WeightsError(
                f'layer "{self.name}" takes blobs of shapes {shapes}, '
                f"but is assigned {[x.shape for x in self._assigned]}"
            )
        return StoredLayer(
            self._spec.name, [StoredBlob(x.reshape(s)) for x, s in zip(arrays, shapes, strict=True)]
        )


def as_matrix(values: Floats) -> Floats:
    """OpenCV 4 has no arrays with fewer than two axes."""
    return values if values.ndim > 1 else values.reshape(-1, 1)


def is_input(spec: LayerParameter) -> bool:
    return registry.kind_of(spec).is_input


def inference_layers(net: NetParameter, source: str) -> list[LayerParameter]:
    """The TEST phase. A training prototxt also loses its data and loss layers."""
    net.state.phase = TEST
    specs = included_layers(net, source)
    if specs and not any(is_input(spec) for spec in specs):
        shapes = {FIRST: (1,)}  # the real one comes with setInput
        return list(deploy_form(net, source, shapes, allow_python_layers=False).layer)
    origins_of_bottoms(specs, source)
    return specs


def numbered_layers(specs: list[LayerParameter], stored: list[StoredLayer]) -> list[Layer]:
    """The layers by id, with their weights. The specs get distinct names, for layers and for results."""
    weights = paired_weights(specs, stored)
    make_names_distinct(specs)
    inputs = [name for spec in specs if is_input(spec) for name in spec.top]
    layers, taken = [Layer(INPUT, LayerParameter(name=INPUT, top=inputs))], {spec.name for spec in specs}
    for spec, own in zip(specs, weights, strict=True):
        if registry.kind_of(spec) is Convolution and spec.top:
            # OpenCV makes a layer of each top, and names it after it.
            names = [spec.name if top in taken and not index else top for index, top in enumerate(spec.top)]
            taken.update(names)
            layers.append(Layer(names[0], spec, own))
            layers += (Layer(name, spec, first_top=index) for index, name in enumerate(names) if index)
        elif not is_input(spec):
            layers.append(Layer(spec.name, spec, own))
    separate_results(specs)
    return layers


def paired_weights(specs: list[LayerParameter], stored: list[StoredLayer]) -> list[StoredLayer | None]:
    """For each spec. Where a name occurs twice, the layers that have weights pair up in order."""
    waiting, counts = defaultdict(list), Counter(spec.name for spec in specs)
    for layer in stored:
        if layer.blobs:
            waiting[layer.name].append(layer)
    theirs, ours = list(waiting), [spec.name for spec in specs if has_weights(spec)]
    if stored and ours and counts.keys().isdisjoint(theirs):
        raise no_match(theirs, ours)
    return [
        waiting[spec.name].pop(0)
        if waiting[spec.name] and (counts[spec.name] == 1 or has_weights(spec))
        else None
        for spec in specs
    ]


def make_names_distinct(specs: list[LayerParameter]) -> None:
    """Layers that repeat a name become name_1, name_2 and so on."""
    given, repeats = {spec.name for spec in specs}, Counter[str]()
    for spec in specs:
        if is_input(spec):
            spec.name = INPUT
            continue
        name = spec.name
        while repeats[name] and spec.name in given:
            spec.name = f"{name}_{repeats[name]}"
            repeats[name] += spec.name in given
        repeats[name] += 1


def separate_results(specs: list[LayerParameter]) -> None:
    """Rename the tops of in-place layers, so that every layer's result can be asked for."""
    latest: dict[str, str] = {}
    for number, spec in enumerate(specs):
        overwritten = set(spec.top) & set(spec.bottom)
        spec.bottom[:] = [latest.get(name, name) for name in spec.bottom]
        latest.update((name, f"{name} #{number}") for name in overwritten)
        spec.top[:] = [latest.get(name, name) for name in spec.top]
