"""Warns of in-place layers for which Caffe computes a wrong number. We compute the right one."""

from collections.abc import Iterator, Sequence

from ..core import log
from ..layer_types import LayerType, MathLayer
from ..layer_types.traits import Keeps, Pass, Reads
from ..proto.caffe_pb2 import TRAIN
from .plan import Plan, PlannedLayer

MOST_NAMED = 8
NEEDS_OF_BOTTOM = {Reads.BOTTOM: Keeps.EVERYTHING, Reads.BOTTOM_SIGN: Keeps.SIGNS}
NEEDS_OF_TOP = {Reads.TOP: Keeps.PASSING, Reads.WHOLE_TOP: Keeps.EVERYTHING}


def warn_of_overwriting(plan: Plan, built: Sequence[LayerType], runs_backward: Sequence[bool]) -> None:
    """Logs one line for the whole net. Gradients count only in TRAIN, or with `force_backward`."""
    matters = plan.phase == TRAIN or plan.force_backward
    if found := list(faults(plan, built, [matters and runs for runs in runs_backward])):
        more = [f"and so on for {len(found) - MOST_NAMED} more"] if len(found) > MOST_NAMED else []
        log.logger.warning(
            "%s: results can differ from Caffe's, which is wrong where these layers work in place: %s. "
            "With a top of its own for each, the two agree.",
            plan.source,
            "; ".join(found[:MOST_NAMED] + more),
        )


def is_in_place(planned: PlannedLayer) -> bool:
    """Whether a top has its bottom's name. Caffe then overwrites the bottom, even where we do not."""
    return any(map(str.__eq__, planned.spec.bottom, planned.spec.top))


def faults(plan: Plan, built: Sequence[LayerType], runs_backward: Sequence[bool]) -> Iterator[str]:
    # For a blob, the layers whose backward reads its memory, and what must stay true of it for them.
    readers: dict[int, list[tuple[str, Keeps]]] = {}
    for planned, layer, backward in zip(plan.layers, built, runs_backward, strict=True):
        name, in_place = planned.spec.name, is_in_place(planned)
        if in_place:
            earlier = readers.setdefault(planned.bottoms[0], [])
            misled = [reader for reader, needs in earlier if needs not in layer.in_place_keeps]
            earlier[:] = [entry for entry in earlier if entry[0] not in misled]
            if layer.wrong_in_place is Pass.FORWARD:
                yield f'"{name}" overwrites its bottom before it has read it'
            elif misled:
                yield f'"{name}" overwrites what the backward of "{misled[0]}" reads'
            elif backward and layer.wrong_in_place is Pass.BACKWARD:
                yield f'"{name}" overwrites what its own backward reads'
        if isinstance(layer, MathLayer) and layer.shares_data:
            readers.update(dict.fromkeys(planned.tops, readers.setdefault(planned.bottoms[0], [])))
        if backward:
            for blob, needs in needs_of(planned, layer.backward_reads, in_place):
                readers.setdefault(blob, []).append((name, needs))


def needs_of(planned: PlannedLayer, reads: Reads, in_place: bool) -> Iterator[tuple[int, Keeps]]:
    """Each blob that the layer's backward reads, and what an overwriting layer must keep of it."""
    for part in reads:
        if part in NEEDS_OF_TOP:
            yield planned.tops[0], NEEDS_OF_TOP[part]
        elif not in_place:
            yield from ((blob, NEEDS_OF_BOTTOM[part]) for blob in planned.bottoms)
        elif part is Reads.BOTTOM_SIGN:  # to read more than that in place, a layer must keep a copy
            yield planned.tops[0], Keeps.SIGNS
