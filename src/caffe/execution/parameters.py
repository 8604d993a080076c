"""A net's parameters: who owns each, and moving them to and from files."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..core import log
from ..core.blob import Blob
from ..core.errors import SettingError, ShapeError, WeightsError
from ..core.fillers import Filling
from ..formats.blobs import StoredBlob
from ..formats.weights import Shared, StoredLayer
from ..proto.caffe_pb2 import LayerParameter, ParamSpec
from .step import Step


@dataclass(eq=False)
class Parameter:
    """One distinct parameter, under the first layer that has it."""

    step: Step
    index: int
    blob: Blob
    spec: ParamSpec  # its multipliers come from whichever layer sets them
    loaded: bool = False

    @property
    def name(self) -> str:
        return self.spec.name or str(self.index)


class Parameters:
    """Ownership is known here alone. Blobs and layers do not know whether they share."""

    def __init__(self) -> None:
        self.owned: list[Parameter] = []
        self._of_step: dict[Step, list[Parameter]] = {}
        self._by_name: dict[str, Parameter] = {}

    def add(self, step: Step) -> None:
        specs = step.planned.spec.param
        self._of_step[step] = []
        for index, blob in enumerate(step.layer.blobs):
            spec = ParamSpec()
            if index < len(specs):
                spec.CopyFrom(specs[index])
            if index in step.layer.fixed_params:
                spec.lr_mult = spec.decay_mult = 0
            if owner := self._by_name.get(spec.name):
                share(blob, spec, owner)
            else:
                self.owned.append(owner := Parameter(step, index, blob, spec))
                if spec.name:
                    self._by_name[spec.name] = owner
            self._of_step[step].append(owner)

    def of(self, step: Step) -> list[Parameter]:
        """For each of the layer's blobs, the parameter that it is, which may belong to another layer."""
        return self._of_step[step]

    def require_known_fillers(self) -> None:
        for parameter in self.owned:
            if isinstance(source := parameter.blob.data_memory.source, Filling):
                source.require_known()

    def stored(self, expand_shared: bool = False, diffs: bool = False) -> list[StoredLayer]:
        """The one walk that feeds every writer."""
        layers = []
        names = [step.name for step in self._of_step if step.layer.blobs]
        expand_shared |= len(set(names)) < len(names)  # an owner is found by its name
        for step, parameters in self._of_step.items():
            layers.append(layer := StoredLayer(step.name, [], saved_spec(step.planned.spec)))
            for blob, owner in zip(step.layer.blobs, parameters[: step.layer.saved_blobs], strict=False):
                if owner.blob is blob or expand_shared:
                    layer.blobs.append(
                        StoredBlob(blob.read(), blob.diff_memory.read(blob.shape) if diffs else None)
                    )
                else:
                    layer.blobs.append(Shared(owner.step.name, owner.index, blob.shape))
                    log.warn_once(
                        "Shared weights are stored once. OpenCV cannot read that, nor Caffe a layer that "
                        "shares only some. To store every copy, use expand_shared=True or "
                        "snapshot_expand_shared."
                    )
        return layers

    def load(self, layers: list[StoredLayer]) -> None:
        """Layers match by name. Nothing changes unless all of them fit."""
        matches = self._matches(layers)
        if self.owned and not matches:
            raise no_match([layer.name for layer in layers if layer.blobs], [p.step.name for p in self.owned])
        self.assign([pair for step, layer in matches for pair in self.fitted(step, layer)])
        if missing := list(dict.fromkeys(p.step.name for p in self.owned if not p.loaded)):
            log.logger.warning("The file has no weights for these layers: %s", ", ".join(missing))

    def _matches(self, layers: list[StoredLayer]) -> list[tuple[Step, StoredLayer]]:
        """Where a name occurs twice, the layers that have blobs pair up in order."""
        steps, stored = defaultdict(list), defaultdict(list)
        for step in self._of_step:
            steps[step.name].append(step)
        for layer in layers:
            stored[layer.name].append(layer)
        matches = []
        for name, theirs in stored.items():
            if name not in steps:
                log.logger.info("Ignoring source layer %s", name)
                continue
            ours = [step for step in steps[name] if step.layer.blobs] or steps[name][:1]
            pairs = zip(ours, [layer for layer in theirs if layer.blobs] or theirs[:1], strict=False)
            matches += [(step, layer) for step, layer in pairs if step.layer.blobs or layer.blobs]
        return matches

    def fitted(self, step: Step, layer: StoredLayer) -> list[tuple[Parameter, StoredBlob]]:
        blobs, parameters, stored = step.layer.blobs, self._of_step[step], layer.blobs
        if all(isinstance(blob, StoredBlob) for blob in stored):
            stored = [*step.layer.adapt_weights(stored)]  # type: ignore[arg-type]
        if len(stored) > len(blobs) or (layer.complete and len(stored) < len(blobs)):
            raise WeightsError(
                f'layer "{step.name}" has {len(blobs)} blobs, but {len(stored)} are stored for it'
            )
        pairs = []
        for index, (blob, parameter) in enumerate(zip(blobs, parameters, strict=True)):
            source = stored[index] if index < len(stored) else None
            if not isinstance(source, StoredBlob):
                if parameter.blob is blob:
                    raise WeightsError(
                        f'layer "{step.name}" has {len(blobs)} blobs, but blob {index} is not stored'
                    )
            elif source.fits(blob.shape) or source.data.size == blob.count == 1:
                pairs.append((parameter, source))
            else:
                raise WeightsError(
                    f'blob {index} of layer "{step.name}" has shape {blob.shape}, '
                    f"but the one stored for it has {source.data.shape}",
                    hint="To train this layer afresh, give it a new name.",
                )
        return pairs

    def assign(self, pairs: list[tuple[Parameter, StoredBlob]]) -> None:
        taken: set[int] = set()  # one stored array may serve several parameters, which must not alias
        for parameter, source in pairs:
            if not all_finite(source.data):
                log.logger.warning("The weights of layer %s contain NaN or infinity", parameter.step.name)
            blob, parameter.loaded = parameter.blob, True
            for memory, values in (blob.data_memory, source.data), (blob.diff_memory, source.diff):
                if values is not None:
                    (memory.write if values.ctypes.data in taken else memory.take)(values)
                    taken.add(values.ctypes.data)

    def share_with(self, other: "Parameters") -> None:
        """Use the other net's memory, for every layer with the same name."""
        theirs = defaultdict(list)
        for step in other._of_step:
            theirs[step.name].append(step.layer.blobs)
        sources: dict[Parameter, Blob] = {}
        for step, parameters in self._of_step.items():
            if parameters and (found := [blobs for blobs in theirs[step.name] if blobs]):
                theirs[step.name] = found[1:]
                own, given = ([blob.shape for blob in blobs] for blobs in (step.layer.blobs, found[0]))
                if own != given:
                    raise WeightsError(
                        f"its blobs of shapes {own} cannot share those of {given}", place=step.place
                    )
                sources.update(zip(parameters, found[0], strict=True))
        for step, parameters in self._of_step.items():
            for blob, parameter in zip(step.layer.blobs, parameters, strict=False):
                if parameter in sources:
                    blob.share_data(sources[parameter])
                    parameter.loaded = True


def share(blob: Blob, spec: ParamSpec, owner: Parameter) -> None:
    if blob.count != owner.blob.count or (spec.share_mode == spec.STRICT and blob.shape != owner.blob.shape):
        raise ShapeError(
            f'its param "{spec.name}" has shape {blob.shape}, '
            f'but in "{owner.step.name}" it has {owner.blob.shape}',
            hint="share_mode: PERMISSIVE allows other shapes with the same count.",
        )
    for field in "lr_mult", "decay_mult":
        if spec.HasField(field):
            if owner.spec.HasField(field) and getattr(owner.spec, field) != getattr(spec, field):
                raise SettingError(f'its param "{spec.name}" has another {field} in "{owner.step.name}"')
            setattr(owner.spec, field, getattr(spec, field))
    blob.share_data(owner.blob)
    blob.share_diff(owner.blob)


def saved_spec(spec: LayerParameter) -> LayerParameter:
    copy = LayerParameter()
    copy.CopyFrom(spec)
    del copy.blobs[:]
    return copy


def all_finite(values: np.ndarray) -> bool:
    with np.errstate(all="ignore"):  # a finite sum proves it without a mask as large as the weights
        return bool(np.isfinite(values.sum()) or np.isfinite(values).all())


def no_match(theirs: list[str], ours: list[str]) -> WeightsError:
    return WeightsError(
        f"none of its layers is in the net: it has {listed(theirs)}, and the net has {listed(ours)}",
        hint="Weights match by layer name. Check that this file was made for this prototxt.",
    )


def listed(names: list[str]) -> str:
    distinct = list(dict.fromkeys(names))
    return (
        ", ".join(f'"{log.printable(name)}"' for name in distinct[:4]) + ", ..." * (len(distinct) > 4)
        or "none"
    )
