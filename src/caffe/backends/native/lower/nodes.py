"""The graph that the kernels are planned from.

A *map* is a named tensor with a batch, channels, a height and a width, which is stored with its channels
last. A *node* reads some maps and writes new ones. Each map is written once.
"""

from collections import Counter
from collections.abc import Hashable
from dataclasses import field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....core.records import record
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


@record
class Relu:
    """y = max(x, 0)."""


@record
class Leaky:
    """y = x if x > 0, otherwise slope x."""

    slope: Floats | float


@record
class Clamp:
    """y = min(max(x, low), high)."""

    low: float
    high: float


FusedActivation = Relu | Leaky | Clamp


@record
class MapNode:
    """`reads` and `writes` name all the maps that it touches, including any that its settings name."""

    inputs: tuple[str, ...]
    output: str

    @property
    def reads(self) -> tuple[str, ...]:
        return self.inputs

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.output,)


@record
class Filters:
    """Where a convolution finds each of its weights, so that rearranging them copies nothing.

    A weight is at the offset `outputs[output] + terms[row, column, input]` in `source`, where `input` counts
    within the output's group. A negative term stands for a zero that the layer does not have.

    Weights are *live* if they may change between runs. The source is then the name of a flat map, and
    otherwise an array. Arrays with equal `origin` are equal, so their packed forms can be shared.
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


# Whether Winograd's method may serve. If it is "watched", inputs that do not suit it raise the alarm.
ShortCuts = Literal["watched", "unwatched", "none"]


@record
class Conv(MapNode):
    """y = activation(scale (filters * x) + bias + residual), where a second input is the residual.

    x counts as zero beyond its map, so y may have any size. A live bias is given as the name of a map.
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


@record
class MapCorrelation(MapNode):
    """A convolution's weight gradient, from its x and dy: sums over dy's pixels of x at a tap, times dy.

    The result is a matrix, with a row for each channel of x and each tap, and a column for each of dy's
    channels in a group. If it is `depthwise`, it has a row for each tap and a column for each channel.
    """

    window: Window
    groups: int = 1
    depthwise: bool = False
    short_cuts: ShortCuts = "none"


@record
class Separable(MapNode):
    """y = pointwise(depthwise(x)). Fusion makes these."""

    depthwise: Conv
    pointwise: Conv


@record
class Interleave(MapNode):
    """Input i supplies every `step`th pixel of the output, beginning at `starts[i]`."""

    starts: tuple[Pair, ...]
    step: Pair


PoolKind = Literal["max", "mean", "sum"]


@record
class Pool(MapNode):
    """The maximum, mean or sum of each window. The map `indices` gets each maximum's position."""

    kind: PoolKind
    window: Window
    count_pad: bool = True
    indices: str | None = None

    @property
    def writes(self) -> tuple[str, ...]:
        return (self.output, self.indices) if self.indices else (self.output,)


@record
class PoolGradient(MapNode):
    """Each pixel sums the windows that cover it. If indices are a second input, only those that chose it."""

    window: Window


@record
class RoiPool(MapNode):
    """The maximum of each bin of each region. The second input is flat, with five numbers for each region."""

    scale: float


@record
class Scatter(MapNode):
    """Zeros, into which each value is put at the position in its plane that the second input gives."""


@record
class Gather(MapNode):
    """Rows of a matrix, each stored as an image of one pixel. The second input is flat, and numbers them."""


@record
class Resize(MapNode):
    """Bilinear, with the corners aligned."""


@record
class Affine(MapNode):
    """y = scale x + bias, per channel."""

    scale: Floats | float
    bias: Floats | float


@record
class Prelu(MapNode):
    """y = x if x > 0, otherwise slope x, per channel."""

    slope: Floats


@record
class Formula(MapNode):
    """An expression of `functions.FUNCTIONS`, element by element. Its inputs broadcast."""

    expression: Expression


@record
class ChannelSums(MapNode):
    """For each channel, an expression summed over all the pixels of this shape."""

    expression: Expression
    shape: MapShape


@record
class Sweep(MapNode):
    """Formulas and sums of one shape, in one pass over it. A part may read the formulas before it."""

    parts: tuple[Formula | ChannelSums, ...]
    shape: MapShape

    @property
    def writes(self) -> tuple[str, ...]:
        return tuple(part.output for part in self.parts)


@record
class Moments(MapNode):
    """A map of two pixels: each channel's mean, and its biased variance."""


@record
class Uniform(MapNode):
    """A flat map of `ir.primitives.random`'s numbers. Its input holds the two words of the key."""

    draw: int


@record
class Counting(MapNode):
    """A flat map of first, first + 1, first + 2 and so on. It has no inputs."""

    first: int


@record
class ChannelConcat(MapNode):
    """The inputs' channels, one after another."""


class Move(NamedTuple):
    """Copies the elements of one view to another of the same shape."""

    source: View
    result: View


@record
class Copy(MapNode):
    """Makes a map by moves, which together write each of its elements once."""

    moves: tuple[Move, ...]


@record
class Lrn(MapNode):
    """y = x / (k + alpha mean(x^2))^beta, the mean taken over an odd `span` of channels."""

    span: int
    alpha: float
    beta: float
    k: float


@record
class NeighbourMean(MapNode):
    """The mean over an odd `span` of channels."""

    span: int


@record
class ChannelSoftmax(MapNode):
    """y = exp(x) / sum(exp(x)) over the channels, or its logarithm."""

    logarithm: bool = False


@record
class Sum(MapNode):
    """The sum of the channels."""


@record
class ChannelArgMax(MapNode):
    """The number of the largest channel. The last of equal ones wins, and a NaN beats any number."""


@record
class NodeGraph:
    """Nodes and their maps. Inputs and outputs are the caller's flat arrays, which only a Copy touches."""

    inputs: list[str] = field(default_factory=list)
    nodes: list[MapNode] = field(default_factory=list)  # each after those that it reads
    outputs: list[str] = field(default_factory=list)
    shapes: dict[str, MapShape] = field(default_factory=dict)
    constants: dict[str, Floats] = field(default_factory=dict)

    def readers(self) -> Counter[str]:
        """How many times each map is read."""
        return Counter(name for node in self.nodes for name in node.reads)
