"""The learning rate, and the smoothed loss that one policy follows."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core import log
from ..proto.caffe_pb2 import SolverParameter, SolverState


class RecentLosses(deque[float]):
    """The losses of the last `average_loss` iterations."""

    def add(self, loss: float, window: int) -> None:
        self.append(loss)
        while len(self) > window:
            self.popleft()

    @property
    def smoothed(self) -> float:
        return sum(self) / max(len(self), 1)


@dataclass
class Schedule:
    """The state of the policies that drop the rate in steps."""

    drops: int = 0
    minimum_loss: float = SolverState().minimum_loss
    last_event: int = 0  # the iteration of the last drop or lowest loss, for "plateau"

    def advance(self, param: SolverParameter, iteration: int, loss: float | None) -> None:
        """Counts a drop if one is due. As in Caffe, there is at most one in an iteration."""
        if param.lr_policy == "step":
            self.drops = iteration // param.stepsize
        elif param.lr_policy == "multistep":
            if self.drops < len(param.stepvalue) and iteration >= param.stepvalue[self.drops]:
                self.drops += 1
        elif param.lr_policy == "plateau":
            if loss is not None and loss < self.minimum_loss:
                self.minimum_loss, self.last_event = loss, iteration
            waits = param.plateau_winsize
            if self.drops < len(waits) and iteration >= self.last_event + waits[self.drops]:
                self.drops, self.last_event = self.drops + 1, iteration

    def rate(self, param: SolverParameter, iteration: int) -> float:
        """The rate, with warm-up: along a parabola as in NVCaffe, or along a line as in Intel Caffe."""
        if iteration < param.rampup_interval:
            rate = between(param.rampup_lr, param.base_lr, (iteration / param.rampup_interval) ** 2)
        elif iteration < param.warmup_iter:
            rate = between(param.warmup_start_lr, param.base_lr, iteration / param.warmup_iter)
        elif param.lr_policy == STAGED:
            stages = zip(param.stagelr, param.stageiter, strict=True)
            rate = next((own for own, last in stages if iteration <= last), param.stagelr[-1])
        else:
            with np.errstate(all="ignore"):
                share = POLICIES[param.lr_policy](param, np.float64(iteration), self.drops)
                rate = between(param.min_lr if param.lr_policy == "poly" else 0, param.base_lr, share)
        return float(max(rate, param.min_lr) if param.min_lr else rate)

    def rate_ahead(self, param: SolverParameter, iteration: int) -> float:
        """The rate of an iteration that has not run yet. The schedule stays as it is."""
        ahead = Schedule(self.drops, self.minimum_loss, self.last_event)
        ahead.advance(param, iteration, None)
        return ahead.rate(param, iteration)

    def advance_for_update(self, param: SolverParameter, iteration: int, loss: float | None) -> None:
        """Like `advance`, and logs a drop where Caffe does."""
        before = self.drops
        self.advance(param, iteration, loss)
        if self.drops != before and param.lr_policy in ANNOUNCED:
            title = ANNOUNCED[param.lr_policy]
            log.logger.info("%s Status: Iteration %d, step = %d", title, iteration, self.drops)


def between(start: float, end: float, share: float) -> float:
    return start + (end - start) * share


def after_drops(param: SolverParameter, iteration: float, drops: int) -> float:
    return np.power(param.gamma, drops)


# Each gives the rate as a fraction of base_lr.
POLICIES: dict[str, Callable[[SolverParameter, float, int], float]] = {
    "fixed": lambda param, iteration, drops: 1.0,
    "step": after_drops,
    "multistep": after_drops,
    "plateau": after_drops,
    "exp": lambda param, iteration, drops: param.gamma**iteration,
    "inv": lambda param, iteration, drops: (1 + param.gamma * iteration) ** -param.power,
    "poly": lambda param, iteration, drops: np.maximum(1 - iteration / param.max_iter, 0) ** param.power,
    "sigmoid": lambda param, iteration, drops: 1 / (1 + np.exp(param.gamma * (param.stepsize - iteration))),
}
STAGED = "multifixed"  # a policy that lists its rates
ANNOUNCED = {"multistep": "MultiStep", "plateau": "Plateau"}
