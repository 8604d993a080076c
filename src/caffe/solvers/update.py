"""From gradients to new weights: clipping, averaging, decay, the rule, and the subtraction."""

from collections import defaultdict
from collections.abc import Callable
from math import sqrt
from typing import NoReturn, Self

from ..core import log
from ..core.blob import Blob
from ..core.chain import Chain, ChainOperand
from ..core.device import Device, DeviceArray
from ..core.errors import SettingError
from ..core.memory import Memory
from ..model.parameters import Parameter
from ..proto.caffe_pb2 import SolverParameter
from .rules import Rule, Step


class Recording(Chain):
    """Notes links on stand-ins, to run them later on any number of arrays."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.stand_ins = [Memory(1) for _ in range(count)]
        self._links: list[tuple[Callable[..., object], list[int]]] = []

    def replay(self, device: Device, arrays: tuple[DeviceArray, ...]) -> None:
        for run, places in self._links:
            run(device, *[arrays[place] for place in places])

    def _link(self, run: Callable[..., object], *operands: ChainOperand) -> Self:
        places = [i for x in operands for i, stand_in in enumerate(self.stand_ins) if x is stand_in]
        if len(places) < len(operands):
            self._values()
        self._links.append((run, places))
        return self

    def _values(self, *operands: ChainOperand, like: object = None) -> NoReturn:
        raise SettingError(
            "an elementwise update rule can take no sums, and no operands but those that it is given",
            hint="Leave out elementwise=True.",
        )


class Updater:
    """Owns the histories, in Caffe's order: every parameter's first, then every parameter's second."""

    def __init__(self, param: SolverParameter, rule: Rule, parameters: list[Parameter]) -> None:
        self._param, self._rule, self._parameters = param, rule, parameters
        self.history = [Blob(*p.blob.shape) for _ in range(rule.histories) for p in parameters]

    def apply(self, device: Device, iteration: int, rate: float) -> None:
        """Afterwards each diff holds what was subtracted."""
        scale = self._clipping(Chain(device)) / self._param.iter_size
        for (lr_mult, decay_mult), rows in self._alike().items():
            settings = iteration, rate * lr_mult, scale, self._param.weight_decay * decay_mult
            if self._rule.elementwise:
                recording = Recording(len(rows[0]) + 1)
                self._update(recording, *settings, recording.stand_ins)
                run_together(device, recording, rows)
            else:
                for row in rows:
                    self._update(Chain(device), *settings, [*row, Memory(row[0].count)])

    def _update(
        self, op: Chain, iteration: int, rate: float, scale: float, decay: float, operands: list[Memory]
    ) -> None:
        weights, grad, *histories, scratch = operands
        if scale != 1:
            op.scale(scale, grad, grad)
        if decay and self._param.regularization_type == "L1":
            op.sign(weights, scratch).axpy(decay, scratch, grad)
        elif decay:
            op.axpy(decay, weights, grad)
        self._rule.apply(op, Step(self._param, iteration, rate, weights, scratch), grad, *histories)
        op.sub(weights, grad, weights)

    def _clipping(self, op: Chain) -> float:
        """The factor that brings the whole gradient's norm within `clip_gradients`."""
        if (limit := self._param.clip_gradients) < 0:
            return 1.0
        diffs = (parameter.blob.diff_memory for parameter in self._parameters)
        norm = sqrt(sum(op.dot(diff, diff) for diff in diffs if not diff.is_clear))
        if not norm > limit:
            return 1.0
        log.setup.info(
            "Gradient clipping: scaling down gradients (L2 norm %g > %g) by scale factor %g",
            norm,
            limit,
            limit / norm,
        )
        return limit / norm

    def _alike(self) -> dict[tuple[float, float], list[list[Memory]]]:
        """Each parameter's weights, gradient and histories, by its multipliers."""
        rows = defaultdict(list)
        for index, parameter in enumerate(self._parameters):
            blob, spec = parameter.blob, parameter.spec
            histories = self.history[index :: len(self._parameters)]
            for history in histories:
                history.reshape(*blob.shape)  # a script may have reshaped the parameter
            moving = [blob.diff_memory, *(history.data_memory for history in histories)]
            at_rest = not (spec.lr_mult or spec.decay_mult) and all(memory.is_clear for memory in moving)
            if blob.count and not at_rest:
                rows[spec.lr_mult, spec.decay_mult].append([blob.data_memory, *moving])
        return rows


def run_together(device: Device, recording: Recording, rows: list[list[Memory]]) -> None:
    from ..backends.torch.pieces import in_pieces

    arrays = [[memory.writable_on(device, (memory.count,)) for memory in row] for row in rows]
    in_pieces(arrays, lambda *piece: recording.replay(device, piece))
    for row, values in zip(rows, arrays, strict=True):
        for memory, value in zip(row, values, strict=True):
            memory.take_on(device, value, private=True)
