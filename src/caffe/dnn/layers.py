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
    """A layer of a `dnn.Net`, as `getLayer` returns it, with its `name`, its `type` and its weights."""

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
        """Copies of the layer's weights. Assign a list of arrays to give the layer new ones.

        The shapes are OpenCV's: a vector is a column, and an InnerProduct's bias is a row. An assigned array
        needs only the right number of values, and a bias that is left out is zero.
        """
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
        """For layer 0, return the index of the input of this name, or -1. Every other layer returns 0."""
        if self.type:
            return 0
        return self._input_names.index(outputName) if outputName in self._input_names else -1

    @property
    def _results(self) -> list[str]:
        """The names of the blobs that hold its results. In OpenCV, Silence passes its bottoms on."""
        return list((self._spec.top or self._spec.bottom)[self._first_top :])

    def _weights(self, shapes: list[Shape]) -> StoredLayer | None:
        """Return the weights to load into parameters of these shapes: those assigned, or else the file's."""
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
    """Turn a vector or a scalar into a column, since OpenCV 4 has no arrays with fewer than two axes."""
    return values if values.ndim > 1 else values.reshape(-1, 1)


def is_input(spec: LayerParameter) -> bool:
    return registry.kind_of(spec).is_input


def inference_layers(net: NetParameter, source: str) -> list[LayerParameter]:
    """Return the layers of the TEST phase. A training prototxt also loses its data and loss layers."""
    net.state.phase = TEST
    specs = included_layers(net, source)
    if specs and not any(is_input(spec) for spec in specs):
        shapes = {FIRST: (1,)}  # the real one comes with setInput
        return list(deploy_form(net, source, shapes, allow_python_layers=False).layer)
    origins_of_bottoms(specs, source)  # raises if no layer makes some bottom
    return specs


def numbered_layers(specs: list[LayerParameter], stored: list[StoredLayer]) -> list[Layer]:
    """Return the layers in the order of their ids, with their weights.

    It also edits the specs, so that no two layers and no two results share a name.
    """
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
    """Return each spec's stored weights. Layers with weights that share a name take them in order."""
    waiting, counts = defaultdict(list), Counter(spec.name for spec in specs)
    for layer in stored:
        if layer.blobs:
            waiting[layer.name].append(layer)
    theirs, ours = list(waiting), [spec.name for spec in specs if has_weights(spec)]
    if stored and ours and counts.keys().isdisjoint(theirs):
        raise no_match(theirs, ours)
    paired = []
    for spec in specs:
        takes_next = waiting[spec.name] and (counts[spec.name] == 1 or has_weights(spec))
        paired.append(waiting[spec.name].pop(0) if takes_next else None)
    return paired


def make_names_distinct(specs: list[LayerParameter]) -> None:
    """Rename the layers that repeat a name to name_1, name_2 and so on, skipping names in use."""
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
