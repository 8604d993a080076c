"""OpenCV's Net, on top of Caffe's."""

# ruff: noqa: N802, N803

from collections.abc import Iterable, Mapping, Sequence
from operator import index
from time import perf_counter_ns
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import net as pycaffe
from ..analysis.flops import count_flops
from ..core import log
from ..core.blob import Blob
from ..core.errors import SettingError, ShapeError, WeightsError, located, suggestion
from ..core.scope import Scope
from ..core.shapes import Floats, Shape, checked_shape
from ..formats.weights import StoredLayer
from ..layer_types import registry
from ..layer_types.detection.output import DetectionOutput
from ..model.inputs import input_layer
from ..proto.caffe_pb2 import LayerParameter, NetParameter
from .constants import DNN_BACKEND_DEFAULT, DNN_BACKEND_OPENCV, DNN_TARGET_CPU
from .conventions import CvVector, as_array, opencv_errors, per_channel, vector
from .custom import adapted
from .layers import Layer, as_matrix, inference_layers, is_input, numbered_layers

INPUT_TYPE = "__NetInputLayer__"


class Net:
    """A Caffe model with the interface of `cv2.dnn.Net`. `readNetFromCaffe` and `readNet` return one.

    Names mean layers, not blobs. Ids start at 1, and layer 0 stands for the inputs. The shapes follow the
    inputs, so the underlying `caffe.Net` is built at the first forward, which is also when unknown layer
    types and weights of the wrong shape are reported.
    """

    def __init__(self) -> None:
        self._specs: list[LayerParameter] = []
        self._source = self._weights_source = ""
        self._layers = numbered_layers([], [])
        self._ids: dict[str, int] = {}
        self._inputs: dict[str, Floats] = {}
        self._declared: dict[str, Shape] = {}
        self._net: pycaffe.Net | None = None
        self._latest = 0, 0  # the last layer that a forward ran, and its nanoseconds

    @classmethod
    def _from_files(cls, spec: NetParameter, source: str, stored: list[StoredLayer], weights: str) -> Self:
        net = cls()
        net._specs, net._source, net._weights_source = inference_layers(spec, source), source, weights
        with located(weights):
            net._layers = numbered_layers(net._specs, stored)
        # Where OpenCV renames a layer, its name in the prototxt serves too.
        net._ids = {x._spec.name: number for number, x in enumerate(net._layers) if not x._first_top}
        net._ids.update((layer.name, number) for number, layer in enumerate(net._layers))
        if net.empty():
            log.logger.warning("%s has no layers to run", source)
        return net

    def __repr__(self) -> str:
        origin = f", from {self._source}" if self._source else ""
        return f"<dnn.Net of {len(self._layers) - 1} layers{origin}>"

    # Structure

    def empty(self) -> bool:
        """Return whether the net has no layers, apart from its inputs."""
        return len(self._layers) == 1

    def getLayerNames(self) -> tuple[str, ...]:
        """Return the names of the layers in the order of their ids, starting with id 1."""
        return tuple(layer.name for layer in self._layers[1:])

    def getLayerId(self, layer: str) -> int:
        """Return the id of the layer of this name, or -1 if there is none."""
        return self._ids.get(layer, -1)

    @opencv_errors()
    def getLayer(self, layerId: int | str = 0, *, layerName: str | None = None) -> Layer:
        """Return the layer with this id or name."""
        return self._layers[self._id_of(layerId if layerName is None else layerName)]

    def getLayerTypes(self) -> tuple[str, ...]:
        """Return the types of the net's layers, sorted. Layer 0 counts as "__NetInputLayer__"."""
        return tuple(sorted({layer.type or INPUT_TYPE for layer in self._layers}))

    def getLayersCount(self, layerType: str) -> int:
        """Return how many layers have this type."""
        return sum((layer.type or INPUT_TYPE) == layerType for layer in self._layers)

    def getUnconnectedOutLayers(self) -> CvVector:
        """Return the ids of the layers whose results no other layer reads."""
        return vector([self._ids[name] for name in self.getUnconnectedOutLayersNames()])

    def getUnconnectedOutLayersNames(self) -> tuple[str, ...]:
        """Return the names of the layers whose results no other layer reads."""
        last_reader = {name: number for number, x in enumerate(self._layers) for name in x._spec.bottom}
        return tuple(
            layer.name
            for number, layer in enumerate(self._layers)
            if number and all(last_reader.get(name, 0) <= number for name in layer._spec.top)
        )

    def _id_of(self, layer: Any) -> int:
        if not isinstance(layer, str):
            if not 0 <= (number := index(layer)) < len(self._layers):
                raise SettingError(
                    f"no layer has the id {number}: they run from 1 to {len(self._layers) - 1}",
                    hint="getLayerId gives -1 for a name that no layer has." if number == -1 else "",
                    place=self._source,
                )
            return number
        if layer not in self._ids:
            makers = [x.name for x in self._layers[1:] if layer in x._spec.top]
            hint = (
                f'That is a blob. Ask for its layer, "{makers[0]}".'
                if makers
                else suggestion(layer, self._ids)
            )
            raise SettingError(f'there is no layer "{layer}"', hint=hint, place=self._source)
        return self._ids[layer]

    # Weights

    @opencv_errors()
    def getParam(self, layer: int | str, numParam: int = 0) -> Floats:
        """Return a copy of one of a layer's `blobs`: by default its weights, and with 1 its bias."""
        return self._blobs_up_to(layer, numParam)[numParam]

    @opencv_errors()
    def setParam(self, layer: int | str, numParam: int, blob: ArrayLike) -> None:
        """Replace one of a layer's `blobs`. Its size is checked at the next forward."""
        blobs = self._blobs_up_to(layer, numParam)
        self.getLayer(layer).blobs = [*blobs[:numParam], blob, *blobs[numParam + 1 :]]

    def _blobs_up_to(self, layer: int | str, number: int) -> tuple[Floats, ...]:
        """Return all of a layer's blobs, after checking that there is one of this number."""
        if not 0 <= number < len(blobs := (found := self.getLayer(layer)).blobs):
            raise SettingError(f'layer "{found.name}" has {len(blobs)} blobs, and so no number {number}')
        return blobs

    # Running

    def setPreferableBackend(self, backendId: int) -> None:
        """Do nothing, since the net chooses its own backend."""

    def setPreferableTarget(self, targetId: int) -> None:
        """Do nothing, since `caffe.set_mode_gpu` chooses the device."""

    def enableFusion(self, fusion: bool) -> None:
        """Do nothing, since every layer's result can be asked for, fused or not."""

    def enableWinograd(self, useWinograd: bool) -> None:
        """Do nothing, since the backend chooses how to convolve."""

    @opencv_errors()
    def setInput(
        self, blob: ArrayLike, name: str | None = "", scalefactor: float = 1.0, mean: ArrayLike | None = None
    ) -> None:
        """Set the input of this name, by default the first, to a copy of (blob - mean) * scalefactor."""
        input_blob = self._input_blob(name)
        values = np.array(as_array(blob, "blob"), np.float32, order="C", ndmin=1)
        if mean is not None and (offsets := per_channel(mean, as_matrix(values).shape[1])).any():
            values -= offsets.reshape(-1, *[1] * (values.ndim - 2))
        if scalefactor != 1:
            values *= np.float32(scalefactor)
        self._inputs[input_blob] = values

    def setInputsNames(self, inputBlobNames: Iterable[str]) -> None:
        """Rename the inputs, in their order."""
        names, inputs = list(inputBlobNames), self._layers[0]
        inputs._input_names = [*names, *inputs._input_names[len(names) :]][: len(inputs._results)]

    @opencv_errors()
    def setInputShape(self, inputName: str, shape: Sequence[int]) -> None:
        """Declare an input's shape, as a prototxt does. The net still follows the blob that it is given."""
        self._declared[self._input_blob(inputName)] = checked_shape(shape)

    def _input_blob(self, name: str | None) -> str:
        names = self._layers[0]._input_names
        if not names or (name and name not in names):
            raise SettingError(f'there is no input "{name}": the inputs are {names}', place=self._source)
        return self._layers[0]._results[names.index(name) if name else 0]

    def forward(
        self,
        outputName: str | Iterable[str] | None = None,
        *,
        outBlobNames: Iterable[str] | None = None,
        outputBlobs: object = ...,
    ) -> Any:
        """Run the net up to a layer, by default the last, and return a copy of that layer's first result.

        For a list of names it returns a tuple, with an array for each. With one name and `outputBlobs`,
        whatever its value, it returns a tuple of all of that layer's results.
        """
        names = outputName if outBlobNames is None else outBlobNames
        if names is not None and not isinstance(names, str):
            return tuple(results[0] for results in self._run(list(names) or [""], tops=1))
        if outputBlobs is ...:
            return self._run([names or ""], tops=1)[0][0]
        return self._run([names or ""], tops=None)[0]

    def forwardAndRetrieve(self, outBlobNames: Iterable[str]) -> tuple[tuple[Floats, ...], ...]:
        """Run the net, and return a tuple for each of these layers with copies of all its results."""
        return self._run(list(outBlobNames) or [""], None)

    def getPerfProfile(self) -> tuple[int, NDArray[np.float64]]:
        """Return the latest forward's time, and an array of times by layer, in nanoseconds.

        Fused layers have no time of their own, so the array has the whole time under the last layer that ran.
        """
        last, ticks = self._latest
        return ticks, np.where(np.arange(1, len(self._layers)) == last, float(ticks), 0.0)

    @opencv_errors()
    def _run(self, names: list[str], tops: int | None) -> tuple[tuple[Floats, ...], ...]:
        """Return the first `tops` results, or all, of each named layer. "" names the last layer."""
        if self.empty():
            raise SettingError("the net has no layers", place=self._source)
        ids = [self._id_of(name) if name else len(self._layers) - 1 for name in names]
        if len(self._inputs) < len(self._layers[0]._results):
            self._require_inputs(max(ids))
        net = self._built({name: values.shape for name, values in self._inputs.items()})
        started = perf_counter_ns()
        for name, values in self._inputs.items():
            net.blobs[name].data_memory.take(values)
        layers = [self._layers[number] for number in ids]
        wanted = [[net.blobs[name] for name in layer._results[:tops]] for layer in layers]
        for blobs in wanted:
            for blob in blobs:
                blob.data_memory.in_demand = True
        net.runner.forward(0, net.index_of(self._layers[max(ids)]._spec.name))
        results = tuple(
            tuple(result_of(layer, blob, net) for blob in blobs)
            for layer, blobs in zip(layers, wanted, strict=True)
        )
        self._latest = max(ids), perf_counter_ns() - started
        return results

    def _require_inputs(self, last: int) -> None:
        read = {name for layer in self._layers[: last + 1] for name in layer._spec.bottom}
        for blob, name in zip(self._layers[0]._results, self._layers[0]._input_names, strict=True):
            if blob in read and blob not in self._inputs:
                raise SettingError(
                    f'the input "{name}" has not been set',
                    hint=f'Call net.setInput(blob, "{name}") first.',
                    place=self._source,
                )

    # Sizes

    @opencv_errors()
    def getLayersShapes(self, netInputShapes: Any = None, *, netInputShape: Any = None) -> tuple:
        """Given the inputs' shapes, return the layers' ids, their input shapes and their output shapes."""
        blobs = self._reshaped(netInputShapes if netInputShape is None else netInputShape).blobs

        def shapes(names: Iterable[str]) -> tuple[CvVector, ...]:
            return tuple(vector(blobs[name].shape) for name in names)

        taken = tuple(shapes(layer._spec.bottom if layer.type else layer._results) for layer in self._layers)
        return vector(range(len(taken))), taken, tuple(shapes(layer._results) for layer in self._layers)

    @opencv_errors()
    def getFLOPS(self, netInputShapes: Any = None, *, netInputShape: Any = None) -> int:
        """Return the FLOPs of a forward on inputs of these shapes, counted as `caffe summary` does."""
        net = self._reshaped(netInputShapes if netInputShape is None else netInputShape)
        return sum(map(count_flops, net.wiring.layers))

    def _reshaped(self, shapes: Sequence[Any]) -> pycaffe.Net:
        given = map(checked_shape, shapes if np.ndim(shapes[0]) else [shapes])
        net = self._built(dict(zip(self._layers[0]._results, given, strict=False)))
        net.reshape()
        return net

    def _declared_shape(self) -> Shape:
        """Return the first input's shape, from `setInputShape` or the prototxt."""
        shapes = (tuple(shape.dim) for spec in self._specs for shape in spec.input_param.shape)
        return self._declared.get("".join(self._layers[0]._results[:1])) or next(shapes, ())

    # Caffe's net

    def _built(self, shapes: Mapping[str, Shape]) -> pycaffe.Net:
        """Return Caffe's net with inputs of these shapes. It is built again if weights were assigned."""
        if self._net is None or any(layer._changed for layer in self._layers):
            try:
                self._net = self._build(shapes)
            except WeightsError as error:
                try:  # if the weights fit the declared shapes, the forward will blame the input
                    self._net = self._build({})
                except ShapeError:
                    raise error from None
            for layer in self._layers:
                layer._changed = False
        for name, shape in shapes.items():
            self._net.blobs[name].reshape(*shape)
        return self._net

    def _build(self, shapes: Mapping[str, Shape]) -> pycaffe.Net:
        specs = [
            input_layer(spec, range(len(spec.top)), shapes) if is_input(spec) else adapted(spec, self._source)
            for spec in self._specs
        ]
        with log.quiet():
            net = pycaffe.Net.from_spec(NetParameter(layer=specs), self._source, Scope())
            weights = []
            for layer in self._layers:
                stored = layer._weights([blob.shape for blob in net.params.get(layer._spec.name, ())])
                if stored and stored.blobs:
                    weights.append(stored)
            if weights:
                with located(self._weights_source):
                    net.load_layers(weights)
            elif unset := [p.wired.name for p in net.wiring.parameters.owned if not p.loaded]:
                log.logger.warning("These layers have no weights: %s", ", ".join(dict.fromkeys(unset)))
        return net


def getAvailableTargets(be: int) -> CvVector:
    """Return a backend's targets: the CPU for the default one and OpenCV's own, and otherwise none."""
    return vector([DNN_TARGET_CPU] if be in (DNN_BACKEND_DEFAULT, DNN_BACKEND_OPENCV) else [])


def result_of(layer: Layer, blob: Blob, net: pycaffe.Net) -> Floats:
    """Return a copy of a blob, laid out as in OpenCV.

    Detections are sorted by image and then by score, and padded with zeros to `keep_top_k` rows for each
    image.
    """
    if not issubclass(registry.kind_of(layer._spec), DetectionOutput) or blob.shape[-1] != 7:
        return as_matrix(blob.read()).copy()
    rows = blob.read().reshape(-1, 7)
    rows = rows[rows[:, 1] >= 0]  # Caffe's mark for nothing found
    room = net.blobs[layer._spec.bottom[0]].shape[0] * layer._spec.detection_output_param.keep_top_k
    padded = np.zeros((1, 1, max(room, len(rows), 1), 7), np.float32)
    padded[0, 0, : len(rows)] = rows[np.lexsort((-rows[:, 2], rows[:, 0]))]
    return padded
