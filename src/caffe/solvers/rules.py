"""Update rules. Each turns a gradient into the amount to subtract from the weights."""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from typing import TypeVar

from ..core.chain import Chain
from ..core.errors import SettingError, suggestion
from ..core.memory import Memory
from ..proto.caffe_pb2 import SolverParameter

F = TypeVar("F", bound=Callable[..., object])


@dataclass(frozen=True)
class Step:
    """What an update rule is told about one parameter's update, beside the gradient and the histories.

    `solver` holds the settings, and `iteration` counts the updates before this one. `rate` is the learning
    rate times the parameter's `lr_mult`. `weights` must only be read, since the solver subtracts afterwards.
    `scratch` is working memory as large as the gradient: write it before you read it.
    """

    solver: SolverParameter
    iteration: int
    rate: float
    weights: Memory
    scratch: Memory


@dataclass(frozen=True)
class Rule:
    apply: Callable[..., object]
    histories: int
    elementwise: bool


RULES: dict[str, Rule] = {}


def update_rule(name: str, histories: int = 0, *, elementwise: bool = False) -> Callable[[F], F]:
    """A decorator that registers `rule(op, step, grad, *histories)` as the solver type `name`.

    The rule is called for each parameter with a `Chain` and a `Step`, and must turn `grad` into the amount to
    subtract. Its `histories` are memories as large as the parameter, which start as zeros and go into
    snapshots.

    An `elementwise` rule promises to take no sums and to use only the operands that it is given. It then
    becomes part of the step's graph, which is faster.
    """
    if histories < 0:
        raise SettingError(f"an update rule cannot have {histories} histories")

    def register(apply: F) -> F:
        RULES[name] = Rule(apply, histories, elementwise)
        return apply

    return register


def rule_named(name: str) -> Rule:
    if name not in RULES:
        raise SettingError(
            f'there is no solver type "{name}"; the types are {", ".join(RULES)}',
            hint=suggestion(name, RULES) or "Add your own with caffe.update_rule.",
        )
    return RULES[name]


@update_rule("SGD", histories=1, elementwise=True)
def sgd(op: Chain, step: Step, grad: Memory, velocity: Memory) -> None:
    """v = momentum v + rate g, then g becomes v."""
    (
        op.axpby(step.rate, grad, step.solver.momentum, velocity)  # so a drop in the rate acts gradually
        .copy(velocity, grad)
    )  # fmt: skip


@update_rule("Nesterov", histories=1, elementwise=True)
def nesterov(op: Chain, step: Step, grad: Memory, velocity: Memory) -> None:
    """v = momentum v + rate g, then g becomes momentum v + rate g."""
    momentum = step.solver.momentum
    (
        op.axpby(step.rate, grad, momentum, velocity)
        .axpby(momentum, velocity, step.rate, grad)
    )  # fmt: skip


@update_rule("AdaGrad", histories=1, elementwise=True)
def adagrad(op: Chain, step: Step, grad: Memory, squares: Memory) -> None:
    """h += g^2, then g becomes rate g / (sqrt(h) + delta)."""
    work = step.scratch
    (
        op.sqr(grad, work)
        .add(work, squares, squares)
        .sqrt(squares, work)
        .add_scalar(step.solver.delta, work)
        .div(grad, work, work)
        .scale(step.rate, work, grad)
    )


@update_rule("RMSProp", histories=1, elementwise=True)
def rmsprop(op: Chain, step: Step, grad: Memory, mean_square: Memory) -> None:
    """h = decay h + (1 - decay) g^2, then g becomes rate g / (sqrt(h) + delta)."""
    decay, work = step.solver.rms_decay, step.scratch
    (
        op.sqr(grad, work)
        .axpby(1 - decay, work, decay, mean_square)
        .sqrt(mean_square, work)
        .add_scalar(step.solver.delta, work)  # outside the root, as in Caffe
        .div(grad, work, work)
        .scale(step.rate, work, grad)
    )


@update_rule("AdaDelta", histories=2, elementwise=True)
def adadelta(op: Chain, step: Step, grad: Memory, grad_square: Memory, update_square: Memory) -> None:
    """u = g sqrt((mean(u^2) + delta) / (mean(g^2) + delta)), then g becomes rate u."""
    decay, delta, work = step.solver.momentum, step.solver.delta, step.scratch
    (
        op.sqr(grad, work)
        .axpby(1 - decay, work, decay, grad_square)
        .copy(grad_square, work)
        .add_scalar(delta, work)
        .sqrt(work, work)
        .div(grad, work, grad)
        .copy(update_square, work)
        .add_scalar(delta, work)
        .sqrt(work, work)
        .mul(grad, work, grad)
        .sqr(grad, work)
        .axpby(1 - decay, work, decay, update_square)
        .scale(step.rate, grad, grad)  # the paper has no rate, but Caffe does
    )


@update_rule("Adam", histories=2, elementwise=True)
def adam(op: Chain, step: Step, grad: Memory, mean: Memory, mean_square: Memory) -> None:
    """m and v are running means of g and g^2, then g becomes rate correction m / (sqrt(v) + delta)."""
    beta1, beta2, work = step.solver.momentum, step.solver.momentum2, step.scratch
    correction = sqrt(1 - beta2 ** (step.iteration + 1)) / (1 - beta1 ** (step.iteration + 1))
    (
        op.axpby(1 - beta1, grad, beta1, mean)
        .sqr(grad, work)
        .axpby(1 - beta2, work, beta2, mean_square)
        .sqrt(mean_square, work)
        .add_scalar(step.solver.delta, work)  # to the uncorrected root, as in Caffe
        .div(mean, work, work)
        .scale(step.rate * correction, work, grad)
    )
