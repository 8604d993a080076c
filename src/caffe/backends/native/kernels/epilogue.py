"""What follows a convolution's sums while they are still in registers: bias, residual, activation."""

from typing import NamedTuple

import numpy as np

from ....core.shapes import Floats
from ..codegen.emitter import Emitter, Pointer, Vector
from ..lower.nodes import Clamp, Conv, Leaky, Relu
from ..schedule.arena import Address
from ..schedule.stages import Stages
from .functions import clip, relu

CONSTANTS = 2  # of the activation, for each channel


class Epilogue(NamedTuple):
    """What a kernel does after its sums, which is fixed in its code. `constants_of` gives the numbers."""

    residual: bool = False
    activation: type | None = None

    @classmethod
    def of(cls, node: Conv) -> "Epilogue":
        return cls(len(node.inputs) == 2, type(node.activation) if node.activation else None)

    def apply(self, f: Emitter, y: Vector, constants: Pointer, residual: Pointer) -> Vector:
        """Finish one vector of channels, whose bias has been added."""
        if self.residual:
            y += f.load(residual)
        if self.activation is Relu:
            return relu(f, y, 0.0)
        if self.activation is Leaky:
            return relu(f, y, f.load(constants))
        if self.activation is Clamp:
            return clip(f, y, f.load(constants), f.load(constants + f.lanes))
        return y


def bias_of(plan: Stages, node: Conv) -> Address:
    if isinstance(node.bias, str):
        return plan.memory[node.bias].origin
    return plan.table(filled_up(plan, node, node.bias), np.float32)


def constants_of(plan: Stages, node: Conv) -> Address:
    """A table of the activation's constants, as [vectors, CONSTANTS, lanes]."""
    match node.activation:
        case Leaky(slope):
            rows = [filled_up(plan, node, slope)] * CONSTANTS
        case Clamp(low, high):
            rows = [filled_up(plan, node, low), filled_up(plan, node, high)]
        case _:
            return Address(0)
    return plan.table(np.stack([row.reshape(-1, plan.target.lanes) for row in rows], 1), np.float32)


def filled_up(plan: Stages, node: Conv, values: Floats | float) -> Floats:
    """A number for each output, and zeros to the end of the last vector."""
    outputs = len(node.filters.outputs)
    padded = np.zeros(plan.target.padded(outputs), np.float32)
    padded[:outputs] = values
    return padded
