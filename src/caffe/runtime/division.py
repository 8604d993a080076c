"""Dividing a pass among segments and host layers, and finding what each segment must leave for the others."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from ..core.blob import Blob
from ..layer_types import HostLayer
from ..model.backward import does_work
from ..model.overwriting import Overwriters, find_overwriters
from ..model.walk import Side
from ..model.wired import WiredHost, WiredLayer, WiredMath
from ..model.wiring import Wiring
from .choice import Chooser
from .run import Forwards
from .segment import Segment, Surroundings
from .work import Update, Work

NO_LAYERS = range(0)


class Passes(NamedTuple):
    """Forwards, then backwards, and then an update. The backward's range counts down."""

    forward: range = NO_LAYERS
    backward: range = NO_LAYERS
    update: Update | None = None


class HostForward(NamedTuple):
    wired: WiredHost
    forwards: Forwards

    def run(self) -> None:
        self.forwards.begin(slice(self.wired.number, self.wired.number + 1))
        self.wired.forward()


class HostBackward(NamedTuple):
    wired: WiredHost

    def run(self) -> None:
        self.wired.backward()


Unit = Segment | HostForward | HostBackward


class Divider:
    def __init__(self, wiring: Wiring, forwards: Forwards) -> None:
        self._wiring, self._layers, self._forwards = wiring, wiring.layers, forwards

    def units(self, passes: Passes, expects_backward: bool, chooser: Callable[[], Chooser]) -> list[Unit]:
        return [
            Segment(part, self._surroundings(part, passes, expects_backward), chooser())
            if isinstance(part, Work)
            else part
            for part in self._parts(passes)
            if not isinstance(part, Work) or part.forward or part.backward or part.update
        ]

    def _parts(self, passes: Passes) -> Iterator[Work | HostForward | HostBackward]:
        work = Work()
        for wired in map(self._layers.__getitem__, passes.forward):
            if isinstance(wired, WiredMath):
                work.forward.append(wired)
            elif isinstance(wired, WiredHost) and (wired.losses or not wired.layer.is_input):
                yield from (work, HostForward(wired, self._forwards))
                work = Work()
        for wired in filter(runs_backward, map(self._layers.__getitem__, passes.backward)):
            if isinstance(wired, WiredMath):
                work.backward.append(wired)
            elif isinstance(wired, WiredHost):
                yield from (work, HostBackward(wired))
                work = Work()
        work.update = passes.update
        yield work

    def _surroundings(self, work: Work, passes: Passes, expects_backward: bool) -> Surroundings:
        needed, sides, here = [], work.sides(), set(work.backward)
        if work.forward:
            last, returned = work.forward[-1].number, self._layers[passes.forward[-1]].tops
            data = (side for side in sides if not side.is_diff)
            needed += [x for x in data if self._wiring.last_use.get(x.blob, 0) > last or x.blob in returned]
        params = [Side(blob, True) for wired in work.backward for blob in wired.layer.blobs]
        if work.backward:
            # A diff is finished with here only if the layer that made its blob runs its backward here.
            bottoms = (blob for wired in work.backward for blob in wired.bottoms)
            needed += [Side(blob, True) for blob in bottoms if self._makers[blob] not in here]
            needed += [] if work.update else params
        tops = [
            Side(top, True) for wired in work.backward for top in wired.tops if top not in self._with_diff
        ]
        ahead = [x for x in work.forward if x not in here and does_work(x)] if expects_backward else []
        return Surroundings(
            needed,
            list(dict.fromkeys([*tops, *params, *(work.update.may_rest if work.update else ())])),
            {wired: self._overwriters[wired] for wired in work.backward if self._overwriters.get(wired)},
            {wired: frozenset(self._overwriters[wired]) for wired in ahead},
            self._forwards,
        )

    @cached_property
    def _overwriters(self) -> dict[WiredMath, Overwriters]:
        return find_overwriters(self._layers)

    @cached_property
    def _makers(self) -> dict[Blob, WiredLayer]:
        """For each blob, the first layer that has it as a top."""
        return {top: wired for wired in reversed(self._layers) for top in wired.tops}

    @cached_property
    def _with_diff(self) -> set[Blob]:
        """The blobs that a loss weight or a layer's backward gives a diff."""
        blobs = {top for wired in self._layers for top, _ in wired.losses}
        for wired in filter(runs_backward, self._layers):
            blobs.update(
                x for x, wanted in zip(wired.bottoms, wired.gradients.bottoms, strict=True) if wanted
            )
        return blobs


def runs_backward(wired: WiredLayer) -> bool:
    """Whether a layer's backward is run. A data layer's would only split the step's Graph in two."""
    is_idle = not wired.bottoms and getattr(type(wired.layer), "backward", None) is HostLayer.backward
    return wired.gradients.needed and not is_idle
