"""pycaffe's Net."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NoReturn, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .analysis.debug_info import DebugInfo
from .core.blob import Blob, BlobVec
from .core.errors import SettingError, located, suggestion
from .core.named import Named
from .core.scope import Scope
from .core.shapes import Floats
from .formats import caffemodel, hdf5_weights, legacy, prototxt
from .formats.files import FilePath
from .formats.stored_net import is_alone
from .formats.weight_files import read_weight_file
from .formats.weights import StoredLayer
from .layer_types.sources import MemoryData
from .model.loading import Loading
from .model.plan import make_plan
from .model.sharing import share_weights
from .model.storing import stored_layers
from .model.wiring import Wiring
from .proto.caffe_pb2 import TEST, TRAIN, NetParameter
from .runtime.batches import Batches, fitted
from .runtime.placement import Engine
from .runtime.runner import Runner

Outputs = dict[str, Floats]


class Net:
    """A net of layers, with its blobs and its weights.

    Build one as `Net(prototxt, phase, weights=path)`, or in the older order `Net(prototxt, weights, phase)`.
    A caffemodel alone may take the prototxt's place. In the TEST phase its data layers then become inputs,
    which `input_shapes` can size, and its losses are left out.

    `blobs` and `params` give the blobs and each layer's weights by name. `inputs` and `outputs` list blob
    names.

    `engine` keeps the net on one backend: "onnx", "native" or "torch". A `Python` layer imports any module
    that the file names, so turn `allow_python_layers` off for a net that you do not trust.
    """

    def __init__(
        self,
        network_file: FilePath | NetParameter,
        *args: Any,
        engine: Engine | None = None,
        allow_python_layers: bool = True,
        input_shapes: Mapping[str, Sequence[int]] | None = None,
        **settings: Any,
    ) -> None:
        if args and isinstance(args[0], str | bytes | os.PathLike):
            settings["weights"], args = args[0], args[1:]
        phase, level, stages, weights = constructor_settings(*args, **settings)
        if not isinstance(network_file, NetParameter) and is_alone(network_file, weights):
            source = os.fsdecode(network_file)
            from .model.opening import open_alone

            spec, stored = open_alone(source, phase, input_shapes or {}, allow_python_layers)
            self._build(spec, source, Scope(), engine, allow_python_layers)
            self.load_files([(source, stored)])
            return
        if input_shapes:
            raise SettingError(
                "input_shapes is for a caffemodel alone", hint="Reshape the net's input blobs."
            )
        if isinstance(network_file, NetParameter):
            spec, source = NetParameter(), network_file.name or "the net"
            spec.CopyFrom(network_file)
            legacy.upgrade_net(spec)
        else:
            spec, source = prototxt.read_net(network_file), os.fsdecode(network_file)
        spec.state.phase, spec.state.level = phase, level
        spec.state.stage.extend(stages)
        self._build(spec, source, Scope(), engine, allow_python_layers)
        if weights is not None:
            self.copy_from(weights)

    @classmethod
    def from_spec(
        cls,
        spec: NetParameter,
        source: str,
        scope: Scope,
        engine: Engine | None = None,
        allow_python_layers: bool = True,
        in_solver: bool = False,
    ) -> Self:
        """Build a net in a given Scope, as a solver does. The spec is taken as it is."""
        net = cls.__new__(cls)
        net._build(spec, source, scope, engine, allow_python_layers, in_solver)
        return net

    def _build(
        self,
        spec: NetParameter,
        source: str,
        scope: Scope,
        engine: Engine | None,
        python: bool,
        in_solver: bool = False,
    ) -> None:
        self.scope, self.spec = scope, spec
        self.plan = plan = make_plan(spec, source, python)
        self.wiring = Wiring(plan, scope)
        self.runner = Runner(self.wiring, engine, in_solver)
        self.runner.inspector = DebugInfo(self.wiring) if plan.debug_info else None
        self.wiring.parameters.on_new_fork.set(self.runner.forget)
        self._blobs, self._blob_names = self.wiring.blobs, list(plan.blob_names)
        self._layer_names = [layer.spec.name for layer in plan.layers]
        self._inputs, self._outputs = list(plan.inputs), list(plan.outputs)
        self.inputs = [self._blob_names[blob] for blob in plan.inputs]
        self.outputs = [self._blob_names[blob] for blob in plan.outputs]
        self.layers = [wired.layer.public for wired in self.wiring.layers]
        self.blobs: Named[Blob] = Named(zip(self._blob_names, self._blobs, strict=True))
        self.params: Named[BlobVec] = Named(
            (wired.name, wired.layer.blobs) for wired in self.wiring.layers if wired.layer.blobs
        )
        self.input_blobs = self._by_name(plan.inputs)
        self._output_blobs = self._by_name(plan.outputs)
        self.weight_files: set[str] = set()  # that have been loaded

    def __repr__(self) -> str:
        count = sum(parameter.blob.count for parameter in self.wiring.parameters.owned)
        inputs = (
            ", ".join(f"{name} {blob.shape}" for name, blob in self.input_blobs.items()) or "its data layers"
        )
        return (
            f"<Net {self.plan.name!r} ({'TRAIN' if self.plan.phase == TRAIN else 'TEST'}): "
            f"{len(self.layers)} layers and {count:,} parameters, from {inputs} to {', '.join(self.outputs)}>"
        )

    def __reduce__(self) -> NoReturn:
        raise SettingError(
            "Pickling or copying a Net is not enabled",
            hint="Build another from the same files, or call share_with. A forked process can use this one.",
        )

    # Structure

    @cached_property
    def layer_dict(self) -> Named[Any]:
        """The layers, by name."""
        return Named(zip(self._layer_names, self.layers, strict=True))

    @cached_property
    def top_names(self) -> Named[list[str]]:
        """The names of each layer's tops, by the layer's name."""
        return self._names_by_layer(self._top_ids)

    @cached_property
    def bottom_names(self) -> Named[list[str]]:
        """The names of each layer's bottoms, by the layer's name."""
        return self._names_by_layer(self._bottom_ids)

    @cached_property
    def blob_loss_weights(self) -> Named[float]:
        """How much each blob adds to the loss, by name. It is 0 for all but the losses."""
        return Named(zip(self._blob_names, self._blob_loss_weights, strict=True))

    @cached_property
    def _blob_loss_weights(self) -> list[float]:
        weights = [0.0] * len(self._blobs)
        for layer in self.plan.layers:
            for blob, weight in zip(layer.tops, layer.loss_weights, strict=True):
                weights[blob] = weight
        return weights

    def _top_ids(self, layer: int) -> list[int]:
        return list(self.plan.layers[layer].tops)

    def _bottom_ids(self, layer: int) -> list[int]:
        return list(self.plan.layers[layer].bottoms)

    def _by_name(self, ids: Iterable[int]) -> dict[str, Blob]:
        return {self._blob_names[blob]: self._blobs[blob] for blob in ids}

    def _names_by_layer(self, ids: Callable[[int], list[int]]) -> Named[list[str]]:
        names = self._blob_names
        return Named((name, [names[blob] for blob in ids(i)]) for i, name in enumerate(self._layer_names))

    def index_of(self, layer: str) -> int:
        """A layer's position in `layers`."""
        if layer not in self._layer_names:
            hint = suggestion(str(layer), self._layer_names)
            raise SettingError(f"{layer!r} is not in list of layers", hint=hint, place=self.plan.source)
        return self._layer_names.index(layer)

    # Running

    def reshape(self) -> None:
        """Work out every blob's shape from the inputs'. A forward does this by itself."""
        self.runner.reshape()

    def forward(
        self,
        /,
        blobs: Iterable[str] | None = None,
        start: str | None = None,
        end: str | None = None,
        **inputs: ArrayLike,
    ) -> Outputs:
        """Copy the inputs in, run the layers from `start` to `end`, and return blobs by name.

        It returns the net's outputs, or with `end` that layer's tops, and any further `blobs`. The arrays are
        live views, which the next forward overwrites, so copy what you keep.
        """
        first = 0 if start is None else self.index_of(start)
        last = len(self.layers) - 1 if end is None else self.index_of(end)
        wanted = self._output_blobs if end is None else self._by_name(self._top_ids(last))
        for name in blobs or ():
            wanted = {**wanted, name: self.blobs[name]}
            wanted[name].data_memory.in_demand = True
        with self.runner.lock:
            if inputs:
                for blob, values in fitted(inputs, self.input_blobs, "inputs"):
                    blob.data_memory.write(values)
            self.runner.forward(first, last)
            return {name: blob.data_memory.lease(blob.shape) for name, blob in wanted.items()}

    def backward(
        self,
        /,
        diffs: Iterable[str] | None = None,
        start: str | None = None,
        end: str | None = None,
        **tops: ArrayLike,
    ) -> Outputs:
        """Copy the outputs' diffs in, run the layers from `start` back to `end`, and return diffs by name.

        It returns the inputs' diffs, or with `end` those of that layer's bottoms, and any further `diffs`.
        The arrays are live views. Parameters' diffs add up until `clear_param_diffs` is called.
        """
        first = len(self.layers) - 1 if start is None else self.index_of(start)
        last = 0 if end is None else self.index_of(end)
        ids = self._inputs if end is None else self._bottom_ids(last)
        wanted = self._by_name(ids)
        wanted.update((name, self.blobs[name]) for name in diffs or ())
        with self.runner.lock:
            if tops:
                outputs = {name: self.blobs[name] for name in self.outputs}
                for blob, values in fitted(tops, outputs, "outputs"):
                    blob.diff_memory.write(values)
            self.runner.backward(first, last)
            return {name: blob.diff for name, blob in wanted.items()}

    def _forward(self, start: int, end: int) -> float:
        """Returns the loss of these layers."""
        self._check_range(start, end)
        self.runner.forward(start, end)
        return self.runner.loss(start, end)

    def _backward(self, start: int, end: int) -> None:
        self._check_range(end, start)
        self.runner.backward(start, end)

    def _check_range(self, low: int, high: int) -> None:
        if low < 0 or high >= len(self.layers):
            raise SettingError(
                f"the layers are numbered from 0 to {len(self.layers) - 1}, not {low} to {high}"
            )

    def forward_all(self, /, blobs: Iterable[str] | None = None, **inputs: ArrayLike) -> Outputs:
        """Forward any number of items, a batch at a time. The results are copies."""
        batches, names = self._batch(inputs), list(blobs or ())
        with self.runner.lock:
            return batches.joined([copied(self.forward(blobs=names, **batch)) for batch in batches])

    def forward_backward_all(
        self, /, blobs: Iterable[str] | None = None, diffs: Iterable[str] | None = None, **arrays: ArrayLike
    ) -> tuple[Outputs, Outputs]:
        """As `forward_all`, with a backward after each batch. The arrays are inputs, and outputs' diffs."""
        batches, blobs, diffs = self._batch(arrays), list(blobs or ()), list(diffs or ())
        top_names = [name for name in self.outputs if name in arrays and name not in self.inputs]
        outputs, gradients = [], []
        with self.runner.lock:
            for batch in batches:
                tops = {name: batch.pop(name) for name in top_names}
                outputs.append(copied(self.forward(blobs=blobs, **batch)))
                gradients.append(copied(self.backward(diffs=diffs, **tops)))
        return batches.joined(outputs), batches.joined(gradients)

    def _batch(self, arrays: Mapping[str, ArrayLike]) -> Batches:
        first = next(iter(self.input_blobs.values()), self._blobs[0])
        return Batches(arrays, self.blobs, first.shape[0] if first.shape else 1)

    def set_input_arrays(self, data: NDArray, labels: NDArray) -> None:
        """Give the MemoryData layer its items. It reads the arrays in place."""
        wired = next((wired for wired in self.wiring.layers if isinstance(wired.layer, MemoryData)), None)
        if wired is None or not isinstance(wired.layer, MemoryData):
            raise SettingError("set_input_arrays may only be called if the first layer is a MemoryDataLayer")
        with located(wired.place):
            wired.layer.lend(np.asarray(data), np.asarray(labels))

    _set_input_arrays = set_input_arrays

    def clear_param_diffs(self) -> None:
        """Set every parameter's diff to zero."""
        for parameter in self.wiring.parameters.owned:
            parameter.blob.diff_memory.clear()

    def before_forward(self, callback: Callable[[int], object]) -> None:
        """Have a function called with each layer's index before that layer's forward.

        A net with any callback runs its layers one at a time, which is slower.
        """
        self.runner.before_forward.append(callback)

    def after_forward(self, callback: Callable[[int], object]) -> None:
        """Have a function called with each layer's index after that layer's forward."""
        self.runner.after_forward.append(callback)

    def before_backward(self, callback: Callable[[int], object]) -> None:
        """Have a function called with each layer's index before that layer's backward."""
        self.runner.before_backward.append(callback)

    def after_backward(self, callback: Callable[[int], object]) -> None:
        """Have a function called with each layer's index after that layer's backward."""
        self.runner.after_backward.append(callback)

    # Weights

    def copy_from(self, path: FilePath) -> None:
        """Load the layers of a weights file, binary or HDF5, that have the names of this net's."""
        self.copy_from_all([path])

    def load_hdf5(self, path: FilePath) -> None:
        """Like `copy_from`, for an HDF5 file."""
        with located(os.fsdecode(path)):
            self.load_layers(hdf5_weights.read_weights(path))

    def copy_from_all(self, paths: Iterable[FilePath]) -> None:
        """Like `copy_from`, for several files. A later one overrides an earlier one."""
        self.load_files((os.fsdecode(path), read_weight_file(path)) for path in paths)

    def load_layers(self, layers: list[StoredLayer]) -> None:
        """Like `copy_from`, for layers that have been read already."""
        self.load_files([("", layers)])

    def load_files(self, files: Iterable[tuple[str, list[StoredLayer]]]) -> None:
        """Load each named file's layers in turn. Only layers that no file has are reported as missing."""
        with self.runner.lock:
            loading = Loading(self.wiring.parameters)
            for name, layers in files:
                with located(name):
                    loading.add(layers)
                self.weight_files.update([os.path.abspath(name)] if name else [])
                self.runner.forget()  # what was tuned holds the old weights
            loading.warn_of_missing()

    def save(self, path: FilePath, *, expand_shared: bool = False, write_diff: bool = False) -> None:
        """Write the weights as a caffemodel.

        A shared parameter is stored once. Caffe and OpenCV need `expand_shared`, which stores it under every
        layer that has it. `write_diff` stores the gradients too.
        """
        caffemodel.write_caffemodel(
            self.plan.name, stored_layers(self.scope, expand_shared, write_diff), path
        )

    def save_hdf5(self, path: FilePath, *, expand_shared: bool = False, write_diff: bool = False) -> None:
        """Like `save`, as an HDF5 file."""
        hdf5_weights.write_weights(stored_layers(self.scope, expand_shared, write_diff), path)

    def share_with(self, other: "Net") -> None:
        """From now on, use the other net's memory for the parameters of layers with the same names."""
        share_weights(self.scope, other.scope)

    # Other frameworks

    def export_onnx(
        self,
        path: FilePath,
        *,
        input_shapes: Mapping[str, Sequence[int]] | None = None,
        outputs: Sequence[str] | None = None,
        dynamic: bool = False,
    ) -> None:
        """Write the net as standard ONNX operators. Data and loss layers are left out."""
        from .interop.onnx_export.net import export_onnx

        export_onnx(self.spec, self.wiring, path, input_shapes, outputs, dynamic)

    def to_torch(self) -> Any:
        """A trainable `torch.nn.Module` with a copy of the parameters."""
        from .interop.to_torch import to_torch

        return to_torch(self.spec, self.wiring)


def constructor_settings(
    phase: Any = TEST, level: int = 0, stages: Iterable[str] | None = None, weights: FilePath | None = None
) -> tuple[Any, int, list[str], FilePath | None]:
    if phase not in (TRAIN, TEST):
        raise SettingError(f"the phase must be caffe.TRAIN or caffe.TEST, not {phase!r}")
    return int(phase), level, [stages] if isinstance(stages, str) else list(stages or ()), weights


def copied(views: Outputs) -> Outputs:
    return {name: values.copy() for name, values in views.items()}
