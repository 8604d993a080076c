"""From gradients to new weights: clipping, averaging, decay, the rule, and the subtraction."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import reduce

import numpy as np

from ..core import log
from ..core.blob import Blob
from ..core.chain import Chain
from ..core.device import Later
from ..core.memory import Memory
from ..core.scope import Scope
from ..core.shapes import Floats
from ..ir.graph import Value
from ..model.parameters import WEIGHTS, ParameterTable
from ..model.walk import Side, Walk
from ..proto.caffe_pb2 import SolverParameter
from ..runtime.runner import Runner
from ..runtime.segment import Commit
from .graph_chain import GraphChain, RuleChain
from .rules import Rule, Step

HISTORY = "history "

Multipliers = tuple[float, float]  # of the rate and of the decay
UpdatedSides = list[Side]  # a parameter's weights, its gradient and its histories


def histories_in(net: Scope) -> list[Blob]:
    """The histories in Caffe's order: the first of every parameter, then the second of every parameter."""
    by_turn = defaultdict(list)
    for _, layer in net.var(WEIGHTS).get(Scope).items():
        for name, variable in layer.get(Scope).items():
            if name.startswith(HISTORY):  # as in "history 1 of blob 0"
                by_turn[int(name.split()[1])].append(variable.get(Blob))
    return [blob for turn in sorted(by_turn) for blob in by_turn[turn]]


class Updater:
    """Updates a net's parameters. Afterwards each diff holds what was subtracted.

    An elementwise rule is traced into a Graph, and for that this class is a `runtime.work.Update`. Any other
    rule runs directly on each parameter's memory.
    """

    def __init__(self, param: SolverParameter, rule: Rule, parameters: ParameterTable) -> None:
        self._param, self._rule = param, rule
        self._rows: dict[Multipliers, list[UpdatedSides]] = defaultdict(list)
        for parameter in parameters.owned:
            blob, scope = parameter.blob, parameters.scopes[parameter.wired]
            names = (f"{HISTORY}{turn} of blob {parameter.index}" for turn in range(rule.histories))
            histories = [Side(scope.var(name).get_mutable(Blob, *blob.shape)) for name in names]
            self._rows[parameter.spec.lr_mult, parameter.spec.decay_mult].append(
                [Side(blob), Side(blob, True), *histories]
            )
        self._stand_ins = [Memory(1) for _ in range(3 + rule.histories)]  # weights, gradient, ..., scratch
        self._all_rows = [row for rows in self._rows.values() for row in rows]
        self.sides = [side for row in self._all_rows for side in row]
        frozen = (side for row in self._rows.get((0, 0), ()) for side in row[2:])
        self.may_rest = [*(row[1] for row in self._all_rows), *frozen]
        self.is_traced = rule.elementwise

    def prepare(self, iteration: int, rate: float) -> "Updater":
        """Runs the rule on stand-ins, to collect the next update's numbers. The first is `clip_gradients`."""
        self._iteration, self._rate, self._limit = iteration, rate, self._param.clip_gradients
        self._starts = {}  # where the numbers of each pair of multipliers start
        chain = RuleChain(self._stand_ins)
        chain.numbers.append(self._limit)
        for multipliers in self._rows if self.is_traced else ():
            self._starts[multipliers] = len(chain.numbers)
            self._update(chain, multipliers, 1.0, self._stand_ins)
        self.numbers = np.array(chain.numbers, np.float32)
        self.form: Hashable = self._limit >= 0, *chain.links
        return self

    def finish(self, runner: Runner, commit: Commit | None) -> None:
        """Applies the prepared update. If the step's graph has computed it already, `commit` stores it."""
        if commit is None and (self.is_traced or self._limit >= 0):
            commit = runner.update(self)
        factor = self.clipping_factor(commit() if commit else [])
        if not self.is_traced:
            self._update_directly(Chain(runner.device), factor)

    def clipping_factor(self, reports: Sequence[Later[Floats]]) -> float:
        """The factor by which clipping scales the gradients, from the norm that a commit returns.

        It is logged unless it is 1.
        """
        norm = float(reports[0]()) if reports else 0.0
        if not 0 <= self._limit < norm:
            return 1.0
        log.setup.info(
            "Gradient clipping: scaling down gradients (L2 norm %g > %g) by scale factor %g",
            *(norm, self._limit, self._limit / norm),
        )
        return self._limit / norm

    def reshape(self) -> None:
        for weights, _, *histories in self._all_rows:
            for history in histories:
                history.blob.reshape(*weights.blob.shape)  # a script may have reshaped the parameter

    def trace(self, walk: Walk, numbers: Value) -> list[Value]:
        """Adds the update to the walk's graph. With `clip_gradients`, returns the gradient's norm."""
        ops = walk.ops
        ops.begin("")
        inputs = [ops.reshape(ops.slice(numbers, 0, i, i + 1), ()) for i in range(len(self.numbers))]
        norm = self._norm(walk) if self._limit >= 0 else None
        factor = norm and ops.where(ops.greater(norm, inputs[0]), ops.div(inputs[0], norm), 1.0)
        for multipliers, start in self._starts.items():
            for row in self._rows[multipliers]:
                shape = row[0].blob.shape
                at_rest = not any(multipliers) and walk.zeros.issuperset(x.memory for x in row[1:])
                if 0 in shape or at_rest:
                    continue
                before = [walk.read(side, shape) for side in row]
                chain = GraphChain(
                    self._stand_ins, ops, [*before, ops.zeros(shape)], iter(inputs[start:]).__next__
                )
                if factor:
                    chain.values[1] = ops.mul(before[1], factor)
                self._update(chain, multipliers, 1.0, self._stand_ins)
                for side, value in zip(row, chain.values, strict=False):
                    walk.write(side, value)
        return [norm] if norm else []

    def _norm(self, walk: Walk) -> Value:
        ops = walk.ops
        diffs = [walk.read(x, x.blob.shape) for _, x, *_ in self._all_rows if x.memory not in walk.zeros]
        return ops.sqrt(reduce(ops.add, [ops.total(ops.mul(x, x)) for x in diffs], ops.constant(0)))

    def _update_directly(self, op: Chain, clipping: float) -> None:
        self.reshape()
        for multipliers, rows in self._rows.items():
            for row in rows:
                memories = [side.memory for side in row]
                at_rest = not any(multipliers) and all(memory.holds_zeros() for memory in memories[1:])
                if memories[0].count and not at_rest:
                    self._update(op, multipliers, clipping, [*memories, Memory(memories[0].count)])

    def _update(
        self, op: Chain, multipliers: Multipliers, clipping: float, operands: Sequence[Memory]
    ) -> None:
        param, (weights, grad, *histories, scratch) = self._param, operands
        rate, decay = self._rate * multipliers[0], param.weight_decay * multipliers[1]
        if (scale := clipping / param.iter_size) != 1:
            op.scale(scale, grad, grad)
        if decay and param.regularization_type == "L1":
            op.sign(weights, scratch).axpy(decay, scratch, grad)
        elif decay:
            op.axpy(decay, weights, grad)
        self._rule.apply(op, Step(param, self._iteration, rate, weights, scratch), grad, *histories)
        op.sub(weights, grad, weights)
