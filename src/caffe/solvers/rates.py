"""The learning rate, and the smoothed loss that one policy follows."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..core import log
from ..proto.caffe_pb2 import SolverParameter, SolverState


class RecentLosses(deque[float]):
    """Those of the last `average_loss` iterations."""

    def add(self, loss: float, window: int) -> None:
        self.append(loss)
        while len(self) > window:
            self.popleft()

    @property
    def smoothed(self) -> float:
        return sum(self) / max(len(self), 1)


@dataclass
class Schedule:
    """What the policies that drop the rate remember."""

    drops: int = 0
    minimum_loss: float = SolverState().minimum_loss
    last_event: int = 0

    def advance(self, param: SolverParameter, iteration: int, loss: float | None) -> None:
        """As in Caffe, the rate drops at most once in an iteration."""
        if param.lr_policy == "step":
            self.drops = iteration // param.stepsize
        elif param.lr_policy == "multistep":
            self.drops += self.drops < len(param.stepvalue) and iteration >= param.stepvalue[self.drops]
        elif param.lr_policy == "plateau":
            if loss is not None and loss < self.minimum_loss:
                self.minimum_loss, self.last_event = loss, iteration
            waits = param.plateau_winsize
            if self.drops < len(waits) and iteration >= self.last_event + waits[self.drops]:
                self.drops, self.last_event = self.drops + 1, iteration

    def rate(self, param: SolverParameter, iteration: int) -> float:
        """NVCaffe warms up along a parabola, and has a floor. Intel Caffe warms up along a line."""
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
                rate = between(param.min_lr * (param.lr_policy == "poly"), param.base_lr, share)
        return float(max(rate, param.min_lr) if param.min_lr else rate)

    def rate_ahead(self, param: SolverParameter, iteration: int) -> float:
        """That of an iteration which has not run yet. Asking changes nothing."""
        ahead = Schedule(self.drops, self.minimum_loss, self.last_event)
        ahead.advance(param, iteration, None)
        return ahead.rate(param, iteration)

    def advance_for_update(self, param: SolverParameter, iteration: int, loss: float | None) -> None:
        before = self.drops
        self.advance(param, iteration, loss)
        if self.drops != before and param.lr_policy in ANNOUNCED:
            title = ANNOUNCED[param.lr_policy]
            log.logger.info("%s Status: Iteration %d, step = %d", title, iteration, self.drops)


def between(start: float, end: float, share: float) -> float:
    return start + (end - start) * share


def after_drops(param: SolverParameter, iteration: float, drops: int) -> float:
    return np.power(param.gamma, drops)


# Each gives the share of base_lr.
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
