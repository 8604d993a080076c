"""The kernels' input: typed nodes over named maps, each of which has four axes and is written once."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from ....core.shapes import Floats
from ....ir.windows import Window
from .views import View

Pair = tuple[int, ...]  # down, across
Expression = str | float | tuple[Any, ...]  # a map's name, a number, or a function's name and its operands


class UnsupportedError(Exception):
    """The graph is valid, but another engine has to run it."""


class MapShape(NamedTuple):
    """A map of one pixel is *flat*: it holds a value of any shape, in row-major order."""

    batch: int
    channels: int
    height: int = 1
    width: int = 1

    @property
    def size(self) -> Pair:
        return self.height, self.width

    @property
    def pixels(self) -> int:
        return self.batch * self.height * self.width


def sliding(kernel: Pair = (1, 1), stride: Pair = (1, 1), pad: Pair = (0, 0)) -> Window:
    return Window(kernel, stride, pad, (1, 1))


@dataclass(frozen=True)
class Relu:
    """y = max(x, 0)."""


@dataclass(frozen=True, eq=False)
class Leaky:
    """y = x if x > 0, otherwise slope x."""

    slope: Floats | float


@dataclass(frozen=True)
class Clamp:
    """y = min(max(x, low), high)."""

    low: float
    high: float


FusedActivation = Relu | Leaky | Clamp


@dataclass(frozen=True, eq=False)
class MapNode:
    inputs: tuple[str, ...]
    output: str


@dataclass(frozen=True, eq=False)
class Conv(MapNode):
    """y = activation(scale (weights * x) + bias + residual), the residual being a second input.

    The weights are [outputs, inputs per group, taps]. Nodes with equal `origin` have equal weights.
    """

    weights: Floats
    origin: Hashable
    window: Window
    groups: int = 1
    scale: Floats | float = 1.0
    bias: Floats | float = 0.0
    filled: bool = False  # some of its weights are zeros that the layer does not have
    activation: FusedActivation | None = None

    @property
    def depthwise(self) -> bool:
        return self.weights.shape[:2] == (self.groups, 1)

    @property
    def pointwise(self) -> bool:
        return self.window == sliding() and not self.depthwise


@dataclass(frozen=True, eq=False)
class Separable(MapNode):
    """y = pointwise(depthwise(x)). Fusion makes these."""

    depthwise: Conv
    pointwise: Conv


@dataclass(frozen=True, eq=False)
class Pool(MapNode):
    """The maximum or the mean of each window."""

    kind: Literal["max", "mean"]
    window: Window
    count_pad: bool = True


@dataclass(frozen=True, eq=False)
class Resize(MapNode):
    """Bilinear, with the corners aligned."""


@dataclass(frozen=True, eq=False)
class Affine(MapNode):
    """y = scale x + bias, per channel."""

    scale: Floats | float
    bias: Floats | float


@dataclass(frozen=True, eq=False)
class Prelu(MapNode):
    """y = x if x > 0, otherwise slope x, per channel."""

    slope: Floats


@dataclass(frozen=True, eq=False)
class Formula(MapNode):
    """An expression of `functions.FUNCTIONS`, element by element. Its inputs broadcast."""

    expression: Expression


@dataclass(frozen=True, eq=False)
class ChannelConcat(MapNode):
    """The inputs' channels, one after another."""


class Move(NamedTuple):
    """Two views of one shape."""

    source: View
    result: View


@dataclass(frozen=True, eq=False)
class Copy(MapNode):
    """Its moves write every element of the output once."""

    moves: tuple[Move, ...]


@dataclass(frozen=True, eq=False)
class Lrn(MapNode):
    """y = x / (k + alpha mean(x^2))^beta, the mean taken over an odd `span` of channels."""

    span: int
    alpha: float
    beta: float
    k: float


@dataclass(frozen=True, eq=False)
class ChannelSoftmax(MapNode):
    """y = exp(x) / sum(exp(x)), over the channels."""


@dataclass(frozen=True, eq=False)
class Sum(MapNode):
    """The sum of the channels."""


@dataclass(frozen=True)
class NodeGraph:
    """Its inputs and outputs are flat, and lie in the caller's arrays. Nothing but a Copy touches them."""

    inputs: list[str] = field(default_factory=list)
    nodes: list[MapNode] = field(default_factory=list)  # each after those that it reads
    outputs: list[str] = field(default_factory=list)
    shapes: dict[str, MapShape] = field(default_factory=dict)
    constants: dict[str, Floats] = field(default_factory=dict)

    def readers(self) -> Counter[str]:
        return Counter(name for node in self.nodes for name in node.inputs)
