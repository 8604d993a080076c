"""What a run of math layers computes, for one set of shapes."""

from ..core.blob import Blob
from ..core.memory import Memory
from ..core.shapes import Shape
from ..ir.graph import Graph, Value
from ..ir.ops import IndexRange
from ..ir.tracer import Tracer
from ..model.plan import PlannedLayer
from ..model.walk import Walk
from ..model.wired import WiredMath


class Trace:
    """It names blobs by their `slots`, and so stays valid when they get new memory.

    It holds no step or blob. Their memory refers to it, and a cycle would keep a dropped net's weights.
    """

    def __init__(self, wired_layers: list[WiredMath], slots: dict[Blob, int]) -> None:
        self.inputs: dict[Value, int] = {}  # sources that change between forwards
        self.params: dict[Value, int] = {}
        self.noise: list[tuple[int, Value]] = []  # with the number of the step that draws it
        self.kept: dict[PlannedLayer, dict[int, Value]] = {}  # the inputs that each step overwrites
        self.forwards = 0

        params = {blob for wired in wired_layers for blob in wired.layer.blobs}
        tracer = Tracer()
        checks: list[tuple[str, Value, IndexRange]] = []
        written: dict[Memory, Blob] = {}

        def source(blob: Blob, shape: Shape) -> Value:
            value = Value("param" if blob in params else "input", (slots[blob],), shape)
            (self.params if blob in params else self.inputs)[value] = slots[blob]
            return value

        walk = Walk(tracer, source)
        for number, wired in enumerate(wired_layers):
            tracer.layer, tracer.noise, tracer.assigned, tracer.checks = wired.name, [], [], []
            inputs = walk.run(wired)
            self.kept[wired.planned] = {index: inputs[index] for index in wired.overwritten}
            self.noise += ((number, value) for value in tracer.noise)
            checks += ((wired.place, *check) for check in tracer.checks)
            changed = [] if wired.layer.shares_data else list(wired.tops)
            for target, value in tracer.assigned:
                changed.append(blob := wired.inputs[inputs.index(target)])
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
