"""Building a plan's blobs, layers and parameters."""

import logging
from collections import Counter

from ..core import log
from ..core.blob import Blob
from ..core.errors import located
from ..core.fillers import Filling
from ..core.random import draw_seed
from ..core.scope import Scope
from ..formats.blobs import decode_blob
from ..formats.weights import Neighbours, StoredLayer
from ..layer_types import MathLayer
from .gradients import plan_gradients
from .loading import Loading
from .parameters import ParameterTable
from .plan import Plan
from .wired import WiredLayer, wire

BLOBS, LAYERS = "blobs", "layers"  # with WEIGHTS, the children of a net's scope


class Wiring:
    """A plan's blobs, layers and parameters. Layers are set up in order, since each needs its bottoms."""

    def __init__(self, plan: Plan, scope: Scope) -> None:
        self.plan, self.parameters = plan, ParameterTable(scope)
        blobs, layers = scope.new_scope(BLOBS), scope.new_scope(LAYERS)
        # Of two blobs with one name, the later one keeps it, so the names are made unique from the end.
        self.blobs = [blobs.var(name).get_mutable(Blob) for name in distinct(plan.blob_names[::-1])][::-1]
        names = distinct(tuple(layer.spec.name for layer in plan.layers))
        self.layers = [self._wire(number, name, layers.new_scope(name)) for number, name in enumerate(names)]
        built = [wired.layer for wired in self.layers]
        for wired, gradients in zip(self.layers, plan_gradients(plan, built), strict=True):
            wired.gradients = gradients
        # For each blob, the last layer that needs its values. An output or a loss is needed after them all.
        self.last_use = {blob: index for index, wired in enumerate(self.layers) for blob in wired.bottoms}
        results = [self.blobs[i] for i in plan.outputs]
        results += [top for wired in self.layers for top, _ in wired.losses]
        self.last_use.update(dict.fromkeys(results, len(self.layers)))
        if log.setup.isEnabledFor(logging.INFO):
            self._describe()

    def _wire(self, number: int, name: str, scope: Scope) -> WiredLayer:
        planned = self.plan.layers[number]
        log.setup.info("Creating Layer %s", planned.spec.name)
        with located(planned.place):
            layer = planned.kind(planned.spec)
            layer.scope = scope
            wired = wire(number, planned, layer, self.blobs, scope)
            wired.setup()
            wired.reshape()
            if isinstance(layer, MathLayer):
                for blob, filler in zip(layer.blobs, layer.param_fillers(), strict=False):
                    blob.data_memory.owe(Filling(filler, blob.shape, draw_seed(), planned.place))
            self.parameters.add(wired, name)
            if planned.spec.blobs:
                given = StoredLayer(
                    wired.name, [decode_blob(blob.SerializeToString()) for blob in planned.spec.blobs]
                )
                loading = Loading(self.parameters, self.parameters.of(wired))
                loading.assign([loading.fit(wired, given, Neighbours())])
        if log.setup.isEnabledFor(logging.INFO):
            self._describe_layer(wired)
        return wired

    def _describe_layer(self, wired: WiredLayer) -> None:
        names = self.plan.blob_names
        for blob in wired.planned.bottoms:
            log.setup.info("%s <- %s", wired.name, names[blob])
        for blob in wired.planned.tops:
            note = " (in-place)" if blob in wired.planned.bottoms else ""
            log.setup.info("%s -> %s%s", wired.name, names[blob], note)
        for top, weight in zip(wired.tops, wired.planned.loss_weights, strict=True):
            log.setup.info("Top shape: %s", " ".join([*map(str, top.shape), f"({top.count})"]))
            if weight:
                log.setup.info("    with loss weight %g", weight)

    def _describe(self) -> None:
        floats = sum(top.count for wired in self.layers for top in wired.tops)
        log.setup.info("Memory required for data: %d", 4 * floats)
        for blob in self.plan.outputs:
            log.setup.info("This network produces output %s", self.plan.blob_names[blob])
        log.setup.info("Network initialization done.")


def distinct(names: tuple[str, ...]) -> list[str]:
    """Makes the names unique, by adding a line break and a number to each repeat."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        result.append(f"{name}\n{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return result
