"""What follows a convolution's sums while they are still in registers: bias, residual, activation."""

from typing import NamedTuple

import numpy as np

from ....core.shapes import Floats
from ..codegen.emitter import Emitter, Pointer, Vector
from ..codegen.target import Target
from ..lower.nodes import Clamp, Conv, Leaky, Relu
from ..schedule.arena import Address, Arena
from .functions import clip, relu

CONSTANTS = 3  # per channel: the bias, and two for the activation


class Epilogue(NamedTuple):
    """The part that is fixed in a kernel's code. The numbers come from `pack_constants`."""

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
            return relu(f, y, f.load(constants + f.lanes))
        if self.activation is Clamp:
            return clip(f, y, f.load(constants + f.lanes), f.load(constants + 2 * f.lanes))
        return y


def pack_constants(target: Target, arena: Arena, node: Conv) -> Address:
    """[vectors, CONSTANTS, lanes]."""
    constants = np.zeros((len(node.weights), CONSTANTS), np.float32)
    constants[:, 0] = node.bias
    match node.activation:
        case Leaky(slope):
            constants[:, 1] = slope
        case Clamp(low, high):
            constants[:, 1:] = low, high
    return arena.keep(by_vector(constants, target))


def by_vector(per_channel: Floats, target: Target) -> Floats:
    """[channels, n] as [vectors, n, lanes], filled up with zeros."""
    channels, n = per_channel.shape
    padded = np.zeros((target.padded(channels), n), np.float32)
    padded[:channels] = per_channel
    return padded.reshape(-1, target.lanes, n).transpose(0, 2, 1)


def scaled_weights(node: Conv, outputs: range) -> Floats:
    """Scaling a few outputs at a time spares a copy of all the weights."""
    weights = node.weights[outputs.start : outputs.stop]
    scale = np.broadcast_to(np.float32(node.scale), len(node.weights))[outputs.start : outputs.stop]
    return weights if (scale == 1).all() else weights * scale[:, None, None]
