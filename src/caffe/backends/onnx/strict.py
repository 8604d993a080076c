"""NaNs and infinities, which some of ONNX Runtime's fast operators treat differently from Caffe.

A net runs on the fast operators, and also sums their inputs as a check. Only if such a sum is not finite does
it run again, on the strict forms here, which take up to twice as long.
"""

from ...ir.graph import Value
from ...ir.ops import LOWEST
from ...ir.windows import Window
from .builder import Builder
from .long_sums import LongSumLowering
from .lowering import MAX_BANDED_CHANNELS, Lowering, Operand


class StrictLowering(LongSumLowering):
    """Gives Caffe's results for NaNs and infinities too."""

    def __init__(self, builder: Builder) -> None:
        super().__init__(builder)
        self.checksums: list[str] = []  # the results hold only if all of these are finite

    def maximum(self, a: Value, b: Operand) -> str:
        return self.emit("Where", self.emit("Less", a, b), b, a)

    def contenders(self, x: Value) -> str:
        return self.emit("Where", self.emit("Greater", x, LOWEST), x, LOWEST)

    def max_pool_indices(self, x: Value, window: Window) -> str:
        has_winner = self.emit("Greater", self.max_pool(x, window), LOWEST)
        return self.emit("Where", has_winner, super().max_pool_indices(x, window), self.builder.ints(-1))

    def lrn(self, x: Value, span: int, alpha: float, beta: float, k: float) -> str:
        """Adds shifted copies, since the zeros of a banded matrix would carry a NaN to every channel."""
        channels, others = x.shape[1], [0] * (len(x.shape) - 2)
        reach = min(span // 2, max(channels - 1, 0))
        squares = self.padded(self.emit("Mul", x, x), len(x.shape), [reach, *others], [reach, *others], 0.0)
        sums = self.emit("Sum", *(self.slice(squares, 1, i, i + channels) for i in range(2 * reach + 1)))
        return self.divided_by_power(x, self.emit("Add", self.emit("Mul", sums, alpha / span), k), beta)


class WatchfulLowering(StrictLowering):
    """Uses the fast operators, and adds a checksum that shows whether they met a value that is not finite."""

    def watched(self, x: str, like: Value) -> str:
        """Adds x to the checksums, through a global pooling, which needs no change of x's memory layout."""
        if 0 not in like.shape:
            self.checksums.append(self.emit("ReduceSum", self.emit("GlobalAveragePool", x), keepdims=0))
        return x

    def maximum(self, a: Value, b: Operand) -> str:
        if isinstance(b, Value) and a.shape == b.shape and len(a.shape) > 2:
            return self.emit("Max", self.contenders(a), self.contenders(b))
        return super().maximum(a, b)

    def contenders(self, x: Value) -> str:
        return self.watched(self.name(x), x)

    def lrn(self, x: Value, span: int, alpha: float, beta: float, k: float) -> str:
        # The fast form would be ONNX Runtime's own LRN, in which one outlier spoils the running sum.
        if x.shape[1] > MAX_BANDED_CHANNELS:
            return super().lrn(x, span, alpha, beta, k)
        return self.watched(Lowering.lrn(self, x, span, alpha, beta, k), x)
