"""The kernels' input: typed nodes over named maps, each of which has four axes and is written once."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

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

    @property
    def reads(self) -> tuple[str, ...]:
        return self.inputs

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.output,)


@dataclass(frozen=True, eq=False)
class Filters:
    """A convolution's weights, wherever they lie in their source.

    The one for an output, a tap and an input of the output's group is at `outputs[output] + terms[row,
    column, input]`. A negative term stands for a zero that the layer does not have. The source is a flat
    map if the weights are *live*, which means that they may change between runs, and otherwise an array.
    Arrays with equal `origin` are equal.
    """

    source: Floats | str
    origin: Hashable
    outputs: NDArray[np.int64]
    terms: NDArray[np.int64]

    @property
    def is_live(self) -> bool:
        return isinstance(self.source, str)

    @property
    def group_inputs(self) -> int:
        return self.terms.shape[2]

    def key(self) -> Hashable:
        return self.origin, self.outputs.tobytes(), self.terms.shape, self.terms.tobytes()


ShortCuts = Literal["watched", "unwatched", "none"]  # whether Winograd's method may serve, and with an alarm


@dataclass(frozen=True, eq=False)
class Conv(MapNode):
    """y = activation(scale (filters * x) + bias + residual), the residual being a second input.

    Beyond its map x counts as zero, so y may have any size. A bias that is live is the name of a map.
    """

    filters: Filters
    window: Window
    groups: int = 1
    bias: Floats | float | str = 0.0
    short_cuts: ShortCuts = "watched"
    scale: Floats | float = 1.0
    activation: FusedActivation | None = None

    @property
    def reads(self) -> tuple[str, ...]:
        return self.inputs + tuple(x for x in (self.filters.source, self.bias) if isinstance(x, str))

    @property
    def depthwise(self) -> bool:
        return (len(self.filters.outputs), self.filters.group_inputs) == (self.groups, 1)

    @property
    def pointwise(self) -> bool:
        return self.window == sliding() and not self.depthwise


@dataclass(frozen=True, eq=False)
class MapCorrelation(MapNode):
    """A convolution's weight gradient, from its x and dy: sums over dy's pixels of x at a tap, times dy.

    It has a row for each channel of x and each tap, and a group's channels of dy as its own. A `depthwise`
    one has a row for each tap, and all the channels.
    """

    window: Window
    groups: int = 1
    depthwise: bool = False
    short_cuts: ShortCuts = "none"


@dataclass(frozen=True, eq=False)
class Separable(MapNode):
    """y = pointwise(depthwise(x)). Fusion makes these."""

    depthwise: Conv
    pointwise: Conv


@dataclass(frozen=True, eq=False)
class Interleave(MapNode):
    """Each input is the pixels that a grid picks, from its own start and by a common step."""

    starts: tuple[Pair, ...]
    step: Pair


PoolKind = Literal["max", "mean", "sum"]


@dataclass(frozen=True, eq=False)
class Pool(MapNode):
    """The maximum, mean or sum of each window. The map `indices` gets each maximum's position."""

    kind: PoolKind
    window: Window
    count_pad: bool = True
    indices: str | None = None

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.output, self.indices) if self.indices else (self.output,)


@dataclass(frozen=True, eq=False)
class PoolGradient(MapNode):
    """Each pixel is the sum of the windows that cover it. With indices, of those that chose it."""

    window: Window


@dataclass(frozen=True, eq=False)
class RoiPool(MapNode):
    """The maximum of each bin of each region. The second input is flat, with five numbers for each region."""

    scale: float


@dataclass(frozen=True, eq=False)
class Scatter(MapNode):
    """Zeros, into which each value is put at the position in its plane that the second input gives."""


@dataclass(frozen=True, eq=False)
class Gather(MapNode):
    """The images of one pixel whose numbers the second input gives, which is flat."""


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
class ChannelSums(MapNode):
    """For each channel, an expression summed over all the pixels of this shape."""

    expression: Expression
    shape: MapShape


@dataclass(frozen=True, eq=False)
class Sweep(MapNode):
    """Formulas and sums of one shape, in one pass over it. A part may read the formulas before it."""

    parts: tuple[Formula | ChannelSums, ...]
    shape: MapShape

    @property
    def writes(self) -> tuple[str, ...]:
        return tuple(part.output for part in self.parts)


@dataclass(frozen=True, eq=False)
class Moments(MapNode):
    """Two pixels: each channel's mean, and its biased variance."""


@dataclass(frozen=True, eq=False)
class Uniform(MapNode):
    """A flat map of `ir.primitives.random`'s numbers. Its input holds the two words of the key."""

    draw: int


@dataclass(frozen=True, eq=False)
class Counting(MapNode):
    """A flat map of first, first + 1, first + 2 and so on. It has no inputs."""

    first: int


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
class NeighbourMean(MapNode):
    """The mean over an odd `span` of channels."""

    span: int


@dataclass(frozen=True, eq=False)
class ChannelSoftmax(MapNode):
    """y = exp(x) / sum(exp(x)) over the channels, or its logarithm."""

    logarithm: bool = False


@dataclass(frozen=True, eq=False)
class Sum(MapNode):
    """The sum of the channels."""


@dataclass(frozen=True, eq=False)
class ArgMax(MapNode):
    """The number of the largest channel. The last of equal ones wins, and a NaN beats any number."""


@dataclass(frozen=True)
class NodeGraph:
    """Its inputs and outputs are flat, and lie in the caller's arrays. Nothing but a Copy touches them."""

    inputs: list[str] = field(default_factory=list)
    nodes: list[MapNode] = field(default_factory=list)  # each after those that it reads
    outputs: list[str] = field(default_factory=list)
    shapes: dict[str, MapShape] = field(default_factory=dict)
    constants: dict[str, Floats] = field(default_factory=dict)

    def readers(self) -> Counter[str]:
        return Counter(name for node in self.nodes for name in node.reads)
