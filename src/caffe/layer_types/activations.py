"""Functions of one element at a time."""

from math import log

from ..core.errors import ShapeError
from ..core.shapes import Shape
from ..ir.ops import Ops, T
from ..proto.caffe_pb2 import FillerParameter, LayerParameter
from .base import MathLayer, filler_or, require
from .registry import register
from .traits import Keeps, Pass, Reads


class Activation(MathLayer):
    """A subclass writes its function in `apply`."""

    keeps_positions = True

    def apply(self, ops: Ops[T], x: T) -> T:
        raise NotImplementedError

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return [self.apply(ops, bottoms[0])]


@register("ReLU")
class ReLU(Activation):
    """y = x if x > 0, otherwise `negative_slope` x."""

    backward_reads = Reads.BOTTOM_SIGN

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        if (slope := spec.relu_param.negative_slope) < 0:
            self.wrong_in_place = Pass.BACKWARD
        else:
            self.in_place_keeps = Keeps.SIGNS if slope else Keeps.SIGNS | Keeps.PASSING

    def apply(self, ops: Ops[T], x: T) -> T:
        return ops.relu(x, self.spec.relu_param.negative_slope)


@register("ELU")
class ELU(Activation):
    """y = x if x > 0, otherwise `alpha` (exp x - 1)."""

    backward_reads = Reads.BOTTOM_SIGN | Reads.TOP
    in_place_keeps = Keeps.SIGNS

    def apply(self, ops: Ops[T], x: T) -> T:
        return ops.elu(x, self.spec.elu_param.alpha)


@register("Sigmoid")
class Sigmoid(Activation):
    """y = 1 / (1 + exp -x)."""

    backward_reads = Reads.TOP

    def apply(self, ops: Ops[T], x: T) -> T:
        return ops.sigmoid(x)


@register("TanH")
class TanH(Activation):
    """y = tanh x."""

    backward_reads = Reads.TOP
    in_place_keeps = Keeps.SIGNS

    def apply(self, ops: Ops[T], x: T) -> T:
        return ops.tanh(x)


@register("AbsVal")
class AbsVal(Activation):
    """y = |x|."""

    backward_reads = Reads.BOTTOM_SIGN

    def apply(self, ops: Ops[T], x: T) -> T:
        return ops.abs(x)


@register("BNLL")
class BNLL(Activation):
    """y = log(1 + exp x)."""

    backward_reads = Reads.BOTTOM
    wrong_in_place = Pass.BACKWARD

    def apply(self, ops: Ops[T], x: T) -> T:
        return ops.softplus(x)


@register("Swish")
class Swish(Activation):
    """y = x sigmoid(`beta` x)."""

    backward_reads = Reads.TOP
    in_place_keeps = Keeps.SIGNS

    def apply(self, ops: Ops[T], x: T) -> T:
        return ops.mul(x, ops.sigmoid(ops.scale(x, self.spec.swish_param.beta)))


@register("Threshold")
class Threshold(Activation):
    """y = 1 if x > `threshold`, otherwise 0. No gradient passes."""

    def apply(self, ops: Ops[T], x: T) -> T:
        return ops.greater(x, self.spec.threshold_param.threshold)


@register("Clip")
class Clip(Activation):
    """y = max(`min`, min(x, `max`))."""

    backward_reads = Reads.BOTTOM
    wrong_in_place = Pass.BACKWARD

    def apply(self, ops: Ops[T], x: T) -> T:
        low, high = self.spec.clip_param.min, self.spec.clip_param.max
        return ops.clip(x, low, max(low, high))


@register("Power")
class Power(Activation):
    """y = (`scale` x + `shift`)^`power`. With a scale of 0, y is a constant even where x is not finite."""

    wrong_in_place = Pass.BACKWARD

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        power = spec.power_param.power
        if power not in (0, 1) and spec.power_param.scale != 0:
            self.backward_reads = Reads.BOTTOM if power == 2 else Reads.BOTTOM | Reads.TOP

    def apply(self, ops: Ops[T], x: T) -> T:
        settings = self.spec.power_param
        if settings.scale == 0:  # 0 times infinity is NaN, so finite values take the place of x
            x = ops.greater(x, 0.0)
        y = ops.scale(x, settings.scale, settings.shift)
        return y if settings.power == 1 else ops.pow(y, settings.power)


def log_of_base(base: float) -> float:
    require(base > 0 or base == -1, f"base must be positive, or -1 for e, but it is {base:g}")
    return 1.0 if base == -1 else log(base)


@register("Exp")
class Exp(Activation):
    """y = `base`^(`scale` x + `shift`). A base of -1 means e."""

    backward_reads = Reads.TOP

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.log_base = log_of_base(spec.exp_param.base)

    def apply(self, ops: Ops[T], x: T) -> T:
        settings = self.spec.exp_param
        return ops.exp(ops.scale(x, self.log_base * settings.scale, self.log_base * settings.shift))


@register("Log")
class Log(Activation):
    """y = log(`scale` x + `shift`), to `base`. A base of -1 means e."""

    backward_reads = Reads.BOTTOM
    wrong_in_place = Pass.BACKWARD

    def __init__(self, spec: LayerParameter) -> None:
        super().__init__(spec)
        self.log_base = log_of_base(spec.log_param.base)
        require(self.log_base != 0, "there is no logarithm to base 1")

    def apply(self, ops: Ops[T], x: T) -> T:
        settings = self.spec.log_param
        return ops.scale(ops.log(ops.scale(x, settings.scale, settings.shift)), 1 / self.log_base)


@register("PReLU")
class PReLU(MathLayer):
    """y = x if x > 0, otherwise a x. The slope a is learned for each channel, or once if `channel_shared`."""

    backward_reads = Reads.BOTTOM
    in_place_keeps = Keeps.SIGNS
    keeps_positions = True

    def param_shapes(self, *bottoms: Shape) -> list[Shape]:
        (x,) = bottoms
        if len(x) < 2:
            raise ShapeError(f"it needs a bottom with channels, but the shape is {x}")
        return [() if self.spec.prelu_param.channel_shared else (x[1],)]

    def param_fillers(self) -> list[FillerParameter]:
        return [filler_or(self.spec.prelu_param, "filler", 0.25)]

    def compute(self, ops: Ops[T], bottoms: list[T], params: list[T]) -> list[T]:
        return [ops.prelu(bottoms[0], ops.reshape(params[0], (-1,)))]
