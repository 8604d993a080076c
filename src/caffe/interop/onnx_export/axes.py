"""Which sizes an export may leave open: those for which other values give the same ONNX operators."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from ...backends.onnx.builder import Builder, Dims
from ...core import log
from ...core.errors import CaffeError, ExportError
from ...core.shapes import Shape
from ...ir.graph import Graph, Value
from ..function import NetFunction
from .lowering import ExportLowering
from .trace import SOME_ROWS, ExportTrace, Weight

Resizing = Callable[[Shape], Shape]


def more_items(extra: int) -> Resizing:
    return lambda shape: (shape[0] + extra, *shape[1:])


def larger_maps(extra: int) -> Resizing:
    return lambda shape: (*shape[:2], *(size + extra for size in shape[2:]))


def stretched_maps(growth: Callable[[int], int]) -> Resizing:
    """Each axis grows more than the one before, which tells them apart in the outputs."""
    return lambda shape: (*shape[:2], *(size + n * growth(size) for n, size in enumerate(shape[2:], 1)))


@dataclass(frozen=True)
class Freedom:
    """Axes that may open. A net must take one of the `needed` changes, and may refuse the `further` ones."""

    noun: str
    axes: Callable[[Shape], range]
    needed: Sequence[Resizing]
    further: Sequence[Resizing] = ()


BATCH = Freedom("batch size", lambda shape: range(min(len(shape), 1)), [more_items(1)], [more_items(2)])
SIZE = Freedom(
    "height and width",
    lambda shape: range(2, len(shape) if len(shape) > 3 else 2),
    # A classifier may take a few pixels more, but not twice as many. A U-Net takes only certain sizes.
    needed=[*map(stretched_maps, [lambda size: size, lambda size: size - 1, lambda _: 256])],
    # How a pooling rounds depends on the size's remainder by the strides before it.
    further=[larger_maps(1 << power) for power in range(7)],
)
AXIS_NAMES = {-1: "width", -2: "height", -3: "depth"}


def operators_by_layer(graph: Graph) -> dict[str, Hashable]:
    """What each layer lowers to on its own, so that a change in one does not show in the others."""
    made = defaultdict(list)
    for value in graph.inputs + graph.nodes:
        if value.layer:
            made[value.layer].append(value)
    return {place: operators(values) for place, values in made.items()}


def operators(values: list[Value]) -> Hashable:
    lowering = ExportLowering(builder := Builder(), {})
    for value in values:
        for operand in value.operands:
            lowering.names.setdefault(operand, f"x{len(lowering.names)}")
        if value.operands:
            lowering.lower(value)
        else:
            lowering.names[value] = builder.literal(value.args[0])
    return builder.graph((), ())


class Axes:
    """Starts with every size fixed, apart from the numbers of rows that the data decides."""

    def __init__(self, function: NetFunction, shapes: Sequence[Shape], weights: Sequence[Weight]) -> None:
        self._function, self._shapes, self._weights = function, list(shapes), weights
        self.trace = ExportTrace(function, shapes, weights)
        self.inputs: list[Dims] = list(shapes)
        self.other_shapes: list[list[Shape]] = []  # for each group of axes that has been opened, one example
        self._operators: dict[str, Hashable] = {}
        self._probes = [self.trace]
        if self.trace.selects_rows:
            self._probes.append(ExportTrace(function, shapes, weights, SOME_ROWS + 2))
            self._require_alike(self._probes[-1], "number of rows that the net selects")

    def open(self) -> None:
        """Open what can be opened, and name the layers that keep the rest fixed."""
        obstacles = [(freedom, error) for freedom in (BATCH, SIZE) for error in self._open(freedom)]
        if obstacles and not self.other_shapes:
            error = obstacles[0][1]
            fact = f"no size can be left open, because {error.fact}"
            raise ExportError(fact, place=error.place, hint="Export the net with fixed shapes.")
        for freedom, error in obstacles:
            # An InnerProduct that fixes the picture's size is no surprise.
            is_usual = freedom is SIZE and not isinstance(error, ExportError)
            report = log.logger.info if is_usual else log.logger.warning
            report("Keeping the %s fixed. %s: %s.", freedom.noun, error.place, error.fact)

    def _open(self, freedom: Freedom) -> list[CaffeError]:
        """Inputs of equal sizes may have to change together, or each may be free."""
        groups = defaultdict(list)
        for index, shape in enumerate(self._shapes):
            if sizes := tuple(shape[axis] for axis in freedom.axes(shape)):
                groups[sizes].append(index)
        errors = []
        for group in groups.values():
            bound = [index for index in group if len(group) == 1 or self._try(freedom, [index])]
            if bound and (error := self._try(freedom, bound)):
                errors.append(error)
        return errors

    def _try(self, freedom: Freedom, group: list[int]) -> CaffeError | None:
        probes, refusals = [], []
        for changes in freedom.needed, freedom.further:
            for change in changes:
                shapes = [
                    change(shape) if index in group else shape for index, shape in enumerate(self._shapes)
                ]
                try:
                    if shapes != self._shapes:
                        probes.append(ExportTrace(self._function, shapes, self._weights))
                        self._require_alike(probes[-1], freedom.noun)
                except ExportError as error:
                    return error
                except CaffeError as error:
                    refusals.append(error)
            if not probes:
                return refusals[0]
        self._probes += probes
        self.other_shapes.append(min([x.shape for x in probe.inputs] for probe in probes))
        self._name(freedom, group)
        return None

    def _name(self, freedom: Freedom, group: list[int]) -> None:
        prefix = "" if 0 in group else f"{list(self._function.inputs)[group[0]]}_"
        for index in group:
            dims = list(self.inputs[index])
            for axis in freedom.axes(self._shapes[index]):
                dims[axis] = prefix + (AXIS_NAMES.get(axis - len(dims), f"axis{axis}") if axis else "batch")
            self.inputs[index] = tuple(dims)

    def _require_alike(self, probe: ExportTrace, noun: str) -> None:
        self._operators = ours = self._operators or operators_by_layer(self.trace.graph)
        theirs = operators_by_layer(probe.graph)
        if places := [place for place in ours | theirs if ours.get(place) != theirs.get(place)]:
            others = "; ".join(place[place.index('layer "') :] for place in places[1:])
            raise ExportError(
                f"its operators depend on the {noun}" + f", as do those of {others}" * bool(others),
                place=places[0],
            )

    @property
    def outputs(self) -> list[Dims]:
        """A size that always equals an input's has its name."""
        names = {
            tuple(probe.inputs[index].shape[axis] for probe in self._probes): size
            for index, dims in reversed(list(enumerate(self.inputs)))
            for axis, size in enumerate(dims)
            if isinstance(size, str)
        }
        result = []
        for index, name in enumerate(self._function.outputs):
            by_axis = zip(*(probe.graph.outputs[index].shape for probe in self._probes), strict=False)
            result.append(
                tuple(
                    sizes[0] if len(set(sizes)) == 1 else names.get(sizes, f"{name}_axis{axis}")
                    for axis, sizes in enumerate(by_axis)
                )
            )
        return result
