"""What a run of math layers computes, for one set of shapes."""

from ..core.blob import Blob
from ..core.memory import Memory
from ..core.shapes import Shape
from ..engines.graph import Graph, Value
from ..engines.tracing import Tracer
from ..graph.plan import PlannedLayer
from ..ops import IndexRange
from .step import MathStep
from .walk import Walk


class Trace:
    """It names blobs by their `slots`, and so stays valid when they get new memory.

    It holds no step or blob. Their memory refers to it, and a cycle would keep a dropped net's weights.
    """

    def __init__(self, steps: list[MathStep], slots: dict[Blob, int]) -> None:
        self.inputs: dict[Value, int] = {}  # sources that change between forwards
        self.params: dict[Value, int] = {}
        self.noise: list[tuple[int, Value]] = []  # with the number of the step that draws it
        self.kept: dict[PlannedLayer, dict[int, Value]] = {}  # the inputs that each step overwrites
        self.forwards = 0

        params = {blob for step in steps for blob in step.layer.blobs}
        tracer = Tracer()
        checks: list[tuple[str, Value, IndexRange]] = []
        written: dict[Memory, Blob] = {}

        def source(blob: Blob, shape: Shape) -> Value:
            value = Value("param" if blob in params else "input", (slots[blob],), shape)
            (self.params if blob in params else self.inputs)[value] = slots[blob]
            return value

        walk = Walk(tracer, source)
        for number, step in enumerate(steps):
            tracer.layer, tracer.noise, tracer.assigned, tracer.checks = step.name, [], [], []
            inputs = walk.run(step)
            self.kept[step.planned] = {index: inputs[index] for index in step.overwritten}
            self.noise += ((number, value) for value in tracer.noise)
            checks += ((step.place, *check) for check in tracer.checks)
            changed = [] if step.layer.shares_data else list(step.tops)
            for target, value in tracer.assigned:
                changed.append(blob := step.inputs[inputs.index(target)])
                walk.write(blob, value)
            written.update((blob.data_memory, blob) for blob in changed)

        blobs = list(slots)
        for value, slot in list(self.params.items()):
            if blobs[slot].data_memory in written:
                self.inputs[value] = self.params.pop(value)
        distinct = Distinct(tracer)
        self.results = {slots[blob]: distinct(walk.read(blob, blob.shape)) for blob in written.values()}
        self.checks = [(place, distinct(x), rule) for place, x, rule in checks]
        self.kept = {key: {i: distinct(x) for i, x in kept.items()} for key, kept in self.kept.items()}

    def graph(self, slots: tuple[int, ...]) -> Graph:
        """Its outputs are these blobs, and then the values that must be checked."""
        return Graph([*(self.results[slot] for slot in slots), *(value for _, value, _ in self.checks)])


class Distinct:
    """A session gives a new array for each output, so no output may be a source or another output."""

    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self._seen: set[Value] = set()

    def __call__(self, value: Value) -> Value:
        if value in self._seen or not value.operands:
            self._tracer.layer = value.layer
            return self._tracer.identity(value)
        self._seen.add(value)
        return value
