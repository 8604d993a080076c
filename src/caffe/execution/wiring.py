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
from ..graph.gradients import plan_gradients
from ..graph.plan import Plan, PlannedLayer
from ..layer_types import MathLayer
from .loading import Loading
from .parameters import Parameters
from .step import HostStep, MathStep, Step

BLOBS, LAYERS = "blobs", "layers"  # the children of a net's scope. Only the second has state to snapshot.


class Wiring:
    """A plan made real. Layers are set up in order, since each needs the shapes of its bottoms."""

    def __init__(self, plan: Plan, scope: Scope) -> None:
        self.plan, self.parameters = plan, Parameters()
        blobs, layers = scope.new_scope(BLOBS), scope.new_scope(LAYERS)
        self.blobs = [blobs.var(name).get_mutable(Blob) for name in distinct(plan.blob_names[::-1])][::-1]
        names = distinct(tuple(layer.spec.name for layer in plan.layers))
        self.steps = [
            self._step(layer, layers.new_scope(name)) for layer, name in zip(plan.layers, names, strict=True)
        ]
        built = [step.layer for step in self.steps]
        for step, gradients in zip(self.steps, plan_gradients(plan, built), strict=True):
            step.gradients = gradients
        # For each blob, the last step that needs its values. An output or a loss is needed after them all.
        self.last_use = {blob: index for index, step in enumerate(self.steps) for blob in step.bottoms}
        results = [self.blobs[i] for i in plan.outputs] + [
            top for step in self.steps for top, _ in step.losses
        ]
        self.last_use.update(dict.fromkeys(results, len(self.steps)))
        if log.setup.isEnabledFor(logging.INFO):
            self._describe()

    def _step(self, planned: PlannedLayer, scope: Scope) -> Step:
        log.setup.info("Creating Layer %s", planned.spec.name)
        with located(planned.place):
            layer = planned.kind(planned.spec)
            step = (MathStep if isinstance(layer, MathLayer) else HostStep)(planned, layer, self.blobs, scope)
            step.setup()
            step.reshape()
            if isinstance(layer, MathLayer):
                for blob, filler in zip(layer.blobs, layer.param_fillers(), strict=False):
                    blob.data_memory.owe(Filling(filler, blob.shape, draw_seed(), planned.place))
            self.parameters.add(step)
            if planned.spec.blobs:
                given = StoredLayer(
                    step.name, [decode_blob(blob.SerializeToString()) for blob in planned.spec.blobs]
                )
                loading = Loading(self.parameters, self.parameters.of(step))
                loading.assign([loading.fit(step, given, Neighbours())])
        if log.setup.isEnabledFor(logging.INFO):
            self._describe_step(step)
        return step

    def _describe_step(self, step: Step) -> None:
        names = self.plan.blob_names
        for blob in step.planned.bottoms:
            log.setup.info("%s <- %s", step.name, names[blob])
        for blob in step.planned.tops:
            log.setup.info(
                "%s -> %s%s", step.name, names[blob], " (in-place)" * (blob in step.planned.bottoms)
            )
        for top, weight in zip(step.tops, step.planned.loss_weights, strict=True):
            log.setup.info("Top shape: %s", " ".join([*map(str, top.shape), f"({top.count})"]))
            if weight:
                log.setup.info("    with loss weight %g", weight)

    def _describe(self) -> None:
        log.setup.info(
            "Memory required for data: %d", 4 * sum(top.count for s in self.steps for top in s.tops)
        )
        for blob in self.plan.outputs:
            log.setup.info("This network produces output %s", self.plan.blob_names[blob])
        log.setup.info("Network initialization done.")


def distinct(names: tuple[str, ...]) -> list[str]:
    """The names, with a number after any that has come before."""
    seen: Counter[str] = Counter()
    result = []
    for name in names:
        result.append(f"{name}\n{seen[name]}" if seen[name] else name)
        seen[name] += 1
    return result
