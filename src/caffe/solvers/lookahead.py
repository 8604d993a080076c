"""On a GPU, a step is queued before the last one's loss has arrived, so that the GPU always has work."""

from collections.abc import Callable
from copy import copy
from math import isfinite
from typing import NamedTuple

from ..core.device import Accelerator, Later
from ..core.shapes import Floats
from ..net import Net
from ..proto.caffe_pb2 import SolverParameter
from ..runtime.segment import Segment
from .rates import Schedule
from .reports import Reports
from .state import TrainingState
from .update import Updater


class QueuedStep(NamedTuple):
    """A step whose update is committed but whose loss has not arrived, and all that is needed to undo it."""

    loss: Later[float]
    norms: list[Later[Floats]]
    segment: Segment
    rewind: Callable[[], None]
    iteration: int
    schedule: Schedule


class Lookahead:
    """Call `settle` before anything else uses the weights, the loss or the iteration.

    `divergence` makes the error for a loss that is not finite.
    """

    def __init__(
        self,
        net: Net,
        param: SolverParameter,
        state: TrainingState,
        updater: Updater,
        reports: Reports,
        divergence: Callable[[float], Exception],
    ) -> None:
        self._net, self._param, self._state, self._updater = net, param, state, updater
        self._reports, self._divergence = reports, divergence
        self._queued: QueuedStep | None = None
        self.is_possible = isinstance(net.runner.device, Accelerator)

    def step(self) -> bool:
        """Queues a step that runs as one graph, and settles the one before. Returns false if it cannot."""
        runner, state = self._net.runner, self._state
        if not (segment := runner.lone_segment(self._updater)):
            return False
        iteration, schedule = state.iteration.value, copy(state.schedule)
        self._prepare()
        with runner.lock:
            commit = runner.forward_and_backward(self._updater)
            assert commit
            loss, rewind = runner.loss_later(), segment.rewinder()
            self.settle()
            self._queued = QueuedStep(loss, commit(), segment, rewind, iteration, schedule)
        state.schedule.advance_for_update(self._param, iteration, None)
        state.iteration.value += 1
        return True

    def settle(self) -> None:
        """Waits for the queued step's loss. If that is not finite, it undoes the step's update and raises."""
        step, self._queued, state = self._queued, None, self._state
        if step is None:
            return
        if not isfinite(loss := step.loss()):
            state.iteration.value = step.iteration
            vars(state.schedule).update(vars(step.schedule))
            with self._net.runner.lock:
                step.rewind()
                self._prepare()
                step.segment.run()
            raise self._divergence(loss)
        state.losses.add(loss, self._param.average_loss)
        self._updater.clipping_factor(step.norms)
        self._reports.progress(step.iteration + 1, state.losses.smoothed)

    def _prepare(self) -> None:
        iteration = self._state.iteration.value
        self._net.clear_param_diffs()
        self._updater.prepare(iteration, self._state.schedule.rate_ahead(self._param, iteration))
