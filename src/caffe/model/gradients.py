"""Which gradients a backward pass computes."""

from dataclasses import dataclass

from ..layer_types import LayerType
from .in_place import warn_of_overwriting
from .plan import Plan, PlannedLayer


@dataclass(frozen=True)
class Gradients:
    needed: bool  # whether the layer runs backward at all
    bottoms: tuple[bool, ...]
    params: tuple[bool, ...]


def learning(layer: PlannedLayer, count: int) -> tuple[bool, ...]:
    """For each of the layer's `count` parameters, whether it learns."""
    specs = layer.spec.param
    return tuple(index >= len(specs) or specs[index].lr_mult != 0 for index in range(count))


def plan_gradients(plan: Plan, built: list[LayerType]) -> list[Gradients]:
    """A layer runs backward if it lies between a parameter that learns and a loss, or if that is forced."""
    # From the inputs up: which blobs depend on a parameter that learns.
    after_params: set[int] = set()
    upward = []
    for layer, instance in zip(plan.layers, built, strict=True):
        params = learning(layer, len(instance.blobs))
        reached = tuple(blob in after_params for blob in layer.bottoms)
        upward.append(Gradients(any(params + reached), tuple(layer.spec.propagate_down) or reached, params))
        if upward[-1].needed:
            after_params.update(layer.tops)

    # From the losses down: which blobs feed a loss, and which of them get no gradient from their reader.
    before_loss: set[int] = set()
    cut_off: set[int] = set()
    result = []
    for layer, instance, wish in reversed([*zip(plan.layers, built, upward, strict=True)]):
        feeds_loss = any(layer.loss_weights) or not before_loss.isdisjoint(layer.tops)
        blocked = wish.needed and cut_off.issuperset(layer.tops)
        bottoms = tuple(wanted and feeds_loss and not blocked for wanted in wish.bottoms)
        if feeds_loss:
            before_loss.update(layer.bottoms)
        cut_off.update(blob for blob, wanted in zip(layer.bottoms, bottoms, strict=True) if not wanted)
        needed = wish.needed and feeds_loss and not blocked
        if plan.force_backward or (needed and instance.gives_every_gradient):
            forced = (wanted or index not in layer.kind.label_bottoms for index, wanted in enumerate(bottoms))
            result.append(Gradients(True, tuple(forced), (True,) * len(wish.params)))
        else:
            result.append(Gradients(needed, bottoms, wish.params))
    result.reverse()
    warn_of_overwriting(plan, built, [gradients.needed for gradients in result])
    return result
