"""Giving a net's parameters the values that files hold."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core import log
from ..core.errors import SettingError, WeightsError
from ..formats.blobs import StoredBlob
from ..formats.weights import Neighbours, StoredLayer
from ..layer_types import registry
from .folded import unfolded
from .parameters import Parameter, ParameterTable
from .wired import WiredLayer


class Fit(NamedTuple):
    """A stored layer that has been checked against one of the net's."""

    wired: WiredLayer
    values: list[tuple[Parameter, StoredBlob]]
    stored: int | None  # how many blobs the file shows the layer to have


class Loading:
    """Loads one file, or several that are given together, into the `wanted` parameters, or else all."""

    def __init__(self, parameters: ParameterTable, wanted: Iterable[Parameter] | None = None) -> None:
        self._parameters = parameters
        self._wanted = dict.fromkeys(parameters.owned if wanted is None else wanted)
        self._earlier = {parameter for parameter in self._wanted if parameter.loaded}
        self._given: set[Parameter] = set()

    def add(self, layers: list[StoredLayer], of_other_nets: Collection[str] = ()) -> None:
        """Loads one file's layers, matched by name. Nothing changes unless all of them fit.

        The file must have weights for a layer of this net, or for a layer that is named in `of_other_nets`.
        """
        require_settled(self._parameters.layers)
        layers = unfolded(layers, self._parameters.layers)
        matches, owned = self._matches(layers), self._parameters.owned
        if owned and not matches and not any(x.blobs and x.name in of_other_nets for x in layers):
            raise no_match([layer.name for layer in layers if layer.blobs], [p.wired.name for p in owned])
        names = {wired.name for wired in self._parameters.layers}
        unclaimed = [layer for layer in layers if layer.blobs and layer.name not in names]
        following = dict(pairwise(layers))
        self.assign([self.fit(wired, x, Neighbours(following.get(x), unclaimed)) for wired, x in matches])

    def warn_of_missing(self) -> None:
        """Names the layers that got no weights.

        If these files replaced no weights that were loaded before, they add to those. Otherwise they are
        taken for a new version of the whole net, and must cover it themselves.
        """
        covered = self._given if self._given & self._earlier else self._given | self._earlier
        if missing := list(dict.fromkeys(p.wired.name for p in self._wanted if p not in covered)):
            log.logger.warning("The file has no weights for these layers: %s", ", ".join(missing))

    def _matches(self, layers: list[StoredLayer]) -> list[tuple[WiredLayer, StoredLayer]]:
        """Where a name occurs twice, the layers that have blobs pair up in order."""
        wired_layers, stored = defaultdict(list), defaultdict(list)
        for wired in self._parameters.layers:
            wired_layers[wired.name].append(wired)
        for layer in layers:
            stored[layer.name].append(layer)
        matches = []
        for name, theirs in stored.items():
            if name not in wired_layers:
                log.logger.info("Ignoring source layer %s", name)
                continue
            ours = [wired for wired in wired_layers[name] if wired.layer.blobs] or wired_layers[name][:1]
            pairs = zip(ours, [layer for layer in theirs if layer.blobs] or theirs[:1], strict=False)
            matches += [(wired, layer) for wired, layer in pairs if wired.layer.blobs or layer.blobs]
        return matches

    def fit(self, wired: WiredLayer, layer: StoredLayer, neighbours: Neighbours) -> Fit:
        """Checks a stored layer against the net's, and pairs their blobs. It changes nothing."""
        blobs, parameters, stored = wired.layer.blobs, self._parameters.of(wired), layer.blobs
        if parameters and not any(parameter in self._wanted for parameter in parameters):
            return Fit(wired, [], None)
        count = None
        # Caffe's HDF5 files leave out what a layer shares, and so do not tell how many blobs it has.
        may_be_more = not layer.complete and any(p.wired is not wired for p in parameters[len(stored) :])
        if len(layer.values) == len(stored) and not may_be_more:
            count = len(stored)
            self._parameters.fork_of(wired).check(count)
            stored = [*wired.layer.adapt_weights(wired.layer.gather_weights(layer, neighbours))]
        if len(stored) > len(blobs) or (layer.complete and len(stored) < len(blobs)):
            raise WeightsError(
                f'layer "{wired.name}" has {len(blobs)} blobs, but {len(stored)} are stored for it'
            )
        values = []
        for index, (blob, parameter) in enumerate(zip(blobs, parameters, strict=True)):
            source = stored[index] if index < len(stored) else None
            if not isinstance(source, StoredBlob):
                if parameter.blob is blob and index < (wired.layer.settled_by(len(stored)) or len(blobs)):
                    raise WeightsError(
                        f'layer "{wired.name}" has {len(blobs)} blobs, but blob {index} is not stored'
                    )
            elif source.fits(blob.shape) or source.data.size == blob.count == 1:
                values.append((parameter, source))
            else:
                raise WeightsError(
                    f'blob {index} of layer "{wired.name}" has shape {blob.shape}, '
                    f"but the one stored for it has {source.data.shape}",
                    hint="To train this layer afresh, give it a new name.",
                )
        return Fit(wired, [pair for pair in values if pair[0] in self._wanted], count)

    def assign(self, fits: list[Fit]) -> None:
        """Gives the parameters their values, and settles which fork each layer is."""
        taken: set[int] = set()  # one stored array may serve several parameters, which must not alias
        for parameter, source in dict(pair for fit in fits for pair in fit.values).items():
            if not all_finite(source.data):
                log.logger.warning("The weights of layer %s contain NaN or infinity", parameter.wired.name)
            blob, parameter.loaded = parameter.blob, True
            self._given.add(parameter)
            for memory, values in (blob.data_memory, source.data), (blob.diff_memory, source.diff):
                if values is not None:
                    (memory.write if values.ctypes.data in taken else memory.take)(values)
                    taken.add(values.ctypes.data)
        for wired, _, stored in fits:
            if stored is not None:
                self._parameters.fork_of(wired).settle(stored)
        for wired, _, _ in fits:  # a blob that the fork lacks needs no weights
            for parameter in self._parameters.of(wired)[self._parameters.fork_of(wired).blob_count :]:
                parameter.loaded = True
                self._given.add(parameter)


def require_settled(layers: Iterable[WiredLayer]) -> None:
    """Weights that were trained with one fork's layer would give wrong results with another's."""
    for wired in layers:
        if wired.layer.needs_choice and not wired.layer.spec.fork:
            raise SettingError(
                "the type has several meanings, and neither the net nor its weights show which is meant",
                hint=registry.how_to_choose(wired.layer.type),
                place=wired.place,
            )


def all_finite(values: np.ndarray) -> bool:
    with np.errstate(all="ignore"):  # a finite sum of squares proves it in one quick pass, and with no mask
        return bool(np.isfinite(np.vdot(values, values)) or np.isfinite(values).all())


def no_match(theirs: list[str], ours: list[str]) -> WeightsError:
    return WeightsError(
        f"none of its layers is in the net: it has {listed(theirs)}, and the net has {listed(ours)}",
        hint="Weights match by layer name. Check that this file was made for this prototxt.",
    )


def listed(names: list[str]) -> str:
    """The first few names, quoted, for a message."""
    distinct = list(dict.fromkeys(names))
    shown = [f'"{log.printable(name)}"' for name in distinct[:4]]
    if len(distinct) > 4:
        shown.append("...")
    return ", ".join(shown) or "none"
