"""Which sizes an export leaves open, and what the file calls them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...backends.onnx.builder import Dims
from ...core import log
from ...core.errors import CaffeError, ExportError
from ...core.shapes import Shape
from ..function import NetFunction
from .survey import Survey
from .trace import SOME_ROWS, Sizes, Weight

Resizing = Callable[[Shape], Shape]  # of the sizes on the axes that open together


def grown(extra: int) -> Resizing:
    return lambda sizes: tuple(size + extra for size in sizes)


def stretched(growth: Callable[[int], int]) -> Resizing:
    return lambda sizes: tuple(size + n * growth(size) for n, size in enumerate(sizes, 1))


@dataclass(frozen=True)
class AxisGroup:
    """Axes that open together, provided that the net takes one of the `large` changes.

    The smallest change that it takes, whether `large` or `small`, is the one that the command tries.
    """

    noun: str
    axes: Callable[[Shape], range]
    large: Sequence[Resizing]
    small: Sequence[Resizing] = ()


BATCH = AxisGroup("batch size", lambda shape: range(min(len(shape), 1)), [grown(1)])
SIZE = AxisGroup(
    "height and width",
    lambda shape: range(2, len(shape) if len(shape) > 3 else 2),
    # A classifier may take a few pixels more, but not twice as many. A U-Net takes only certain sizes.
    large=[stretched(lambda size: size), stretched(lambda size: size - 1), stretched(lambda _: 256)],
    small=[grown(1 << power) for power in range(7)],
)
AXIS_NAMES = {-1: "width", -2: "height", -3: "depth"}


class Axes:
    """The sizes of a file's inputs and outputs, and the `survey` whose trace the file is made from.

    At first every size is fixed, apart from the numbers of rows that the data decides.
    """

    def __init__(self, function: NetFunction, shapes: Sequence[Shape], weights: Sequence[Weight]) -> None:
        self._function, self._shapes, self._weights = function, list(shapes), weights
        self.inputs: list[Dims] = list(shapes)
        self.other_shapes: list[list[Shape]] = []  # for each group of axes that has been opened, one example
        self.survey = Survey(function, weights, self.inputs, {}, "number of rows that the net selects")
        if rows := self.survey.examples:
            if refusal := self.survey.refusal(dict.fromkeys(rows, SOME_ROWS + 2)):
                raise refusal
            self.survey.check_all()

    def open(self) -> None:
        """Opens what can be opened, and logs the layers that keep the rest fixed."""
        obstacles = [(group, error) for group in (BATCH, SIZE) for error in self._open(group)]
        if obstacles and not self.other_shapes:
            error = obstacles[0][1]
            fact = f"no size can be left open, because {error.fact}"
            raise ExportError(fact, place=error.place, hint="Export the net with fixed shapes.")
        for group, error in obstacles:
            # An InnerProduct that fixes the picture's size is no surprise.
            if group is SIZE and not isinstance(error, ExportError):
                log.logger.info("Keeping the %s fixed. %s: it fits only some sizes.", group.noun, error.place)
            else:
                log.logger.warning("Keeping the %s fixed. %s: %s.", group.noun, error.place, error.fact)

    def _open(self, group: AxisGroup) -> list[CaffeError]:
        """Inputs of equal sizes may each be free, or may have to change together."""
        alike = defaultdict(list)
        for index, shape in enumerate(self._shapes):
            if sizes := tuple(shape[axis] for axis in group.axes(shape)):
                alike[sizes].append(index)
        errors = []
        for inputs in alike.values():
            tied = [index for index in inputs if len(inputs) == 1 or self._try_to_open(group, [index])]
            if tied and (error := self._try_to_open(group, tied)):
                errors.append(error)
        return errors

    def _try_to_open(self, group: AxisGroup, inputs: list[int]) -> CaffeError | None:
        """Opens these inputs' axes under shared names, or returns what prevents that."""
        shape = self._shapes[inputs[0]]
        names = self._names(group, inputs[0])
        examples = tuple(shape[axis] for axis in names)
        dims = [
            tuple(names.get(axis, size) for axis, size in enumerate(own)) if index in inputs else own
            for index, own in enumerate(self.inputs)
        ]

        def named(sizes: Shape) -> Sizes:
            return dict(zip(names.values(), sizes, strict=True))

        try:
            survey = Survey(
                self._function, self._weights, dims, {**self.survey.examples, **named(examples)}, group.noun
            )
            large = [sizes for change in group.large if (sizes := change(examples)) != examples]
            refusals = [survey.refusal(named(sizes)) for sizes in large]
            if all(refusals):
                return refusals[0]
            survey.check_all()
        except ExportError as error:
            return error
        others = sorted(large + [change(examples) for change in group.small])
        smallest = next(named(sizes) for sizes in others if not survey.refusal(named(sizes)))
        self.other_shapes.append([shape_at({**survey.examples, **smallest}, own) for own in dims])
        self.inputs, self.survey = dims, survey
        return None

    def _names(self, group: AxisGroup, index: int) -> dict[int, str]:
        """The names of an input's open sizes, by axis."""
        shape = self._shapes[index]
        prefix = f"{list(self._function.inputs)[index]}_" if index else ""
        return {
            axis: prefix + (AXIS_NAMES.get(axis - len(shape), f"axis{axis}") if axis else "batch")
            for axis in group.axes(shape)
        }

    @property
    def outputs(self) -> list[Dims]:
        """An output's size that always equals an input's has that one's name."""
        survey = self.survey
        tried, found = zip(*survey.accepted, strict=True)
        open_names = [size for dims in self.inputs for size in dims if isinstance(size, str)]
        names = {tuple(sizes[name] for sizes in tried): name for name in reversed(open_names)}
        result = []
        for output, shapes in zip(self._function.outputs, zip(*found, strict=True), strict=True):
            dims = [
                sizes[0] if len(set(sizes)) == 1 else names.get(sizes, f"{output}_axis{axis}")
                for axis, sizes in enumerate(zip(*shapes, strict=True))
            ]
            result.append(tuple(dims))
        return result


def shape_at(sizes: Sizes, dims: Dims) -> Shape:
    return tuple(sizes[size] if isinstance(size, str) else size for size in dims)
