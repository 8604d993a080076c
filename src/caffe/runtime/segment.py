"""A run of math layers, compiled as one. It produces the blobs that are wanted, and owes the rest."""

from collections.abc import Callable

from ..core.blob import Blob
from ..core.cache import Recent
from ..core.errors import located
from ..core.memory import Memory, changes
from ..core.random import uniform
from ..model.wired import WiredMath
from .run import Run, Weights
from .trace import Trace
from .tuning import Choice, Engine, Tuner

MAX_SHAPES = 16  # whose traces and programs are kept
MAX_TRACED_STEPS, MAX_SMALL_SHAPES = 2048, 128  # a small net keeps more, since an image pyramid has many


class Segment:
    """`needed_later` says whether a blob must be produced even if no user has looked at it."""

    def __init__(
        self, wired_layers: list[WiredMath], needed_later: Callable[[Blob], bool], engine: Engine | None
    ) -> None:
        self.layers, self._tuner = wired_layers, Tuner(engine)
        self._blobs = list(
            dict.fromkeys(blob for wired in wired_layers for blob in wired.inputs + wired.tops)
        )
        self._slots = {blob: slot for slot, blob in enumerate(self._blobs)}
        params = {blob for wired in wired_layers for blob in wired.layer.blobs}
        self._activations = [blob for blob in self._blobs if blob not in params]
        self._needed = [blob for blob in self._activations if needed_later(blob)]
        self._streams = [wired.stream for wired in wired_layers if wired.stream]
        self._traces: Recent[Trace] = Recent(
            min(max(MAX_SHAPES, MAX_TRACED_STEPS // len(wired_layers)), MAX_SMALL_SHAPES)
        )
        self._stamps: list[int] = []
        self._weights: Weights | None = None
        self._checked: int | None = None  # the latest change when the stamps and weights were compared
        self.latest: Choice | None = None

    def forward(self) -> Run:
        weights = self._weights
        if weights is None or weights.loose or self._checked != changes.latest:
            weights = self._catch_up()
        trace, memories = self._trace, self._memories

        for stream in self._streams:
            stream.position += 1
        feeds = {value: memory.loan(value.shape) for value, memory in self._inputs}
        if weights.loose:
            loose = ((x, slot) for x, slot in trace.params.items() if slot in weights.loose)
            feeds.update((x, memories[slot].loan(x.shape)) for x, slot in loose)
        for number, value in trace.noise:
            feeds[value] = uniform(value.shape, *self.layers[number].seed, *value.args)

        asked = [slot for slot, memory in self._optional if memory.in_demand]
        wanted = tuple(sorted([*self._required, *asked])) if asked else self._required
        session, produced, owed = self.latest = self._tuner.choose(trace, weights, wanted)
        results = session(feeds)
        for place, _, allowed in reversed(trace.checks):
            with located(place):
                allowed.check(results.pop())

        run = Run(trace, weights, feeds, owed)
        for slot, array in zip(produced, results, strict=True):
            memories[slot].take(array)
        for slot in owed:
            memories[slot].owe(run, slot)
        return run

    def _catch_up(self) -> Weights:
        latest = changes.latest
        if self._weights is None or not self._weights.is_current():
            self._bind()
            self._weights = Weights({slot: self._blobs[slot] for slot in self._trace.params.values()})
        elif self._stamps != [blob.stamp for blob in self._activations]:
            self._bind()
        self._checked = latest
        return self._weights

    def _bind(self) -> None:
        """Bring the shapes up to date, and find the trace and the memories that go with them."""
        for wired in self.layers:
            wired.reshape()
        self._memories = memories = [blob.data_memory for blob in self._blobs]
        first: dict[Memory, int] = {}
        sharing = tuple([first.setdefault(memory, slot) for slot, memory in enumerate(memories)])
        key = sharing, tuple([blob.shape for blob in self._blobs])
        self._trace = trace = self._traces.get(key, lambda: Trace(self.layers, self._slots))
        self._inputs = [(value, memories[slot]) for value, slot in trace.inputs.items()]
        # The next forward reads what this one writes to an input, such as a state.
        needed = {blob.data_memory for blob in self._needed} | {memory for _, memory in self._inputs}
        self._required = tuple(sorted(slot for slot in trace.results if memories[slot] in needed))
        self._optional = [(slot, memories[slot]) for slot in trace.results if memories[slot] not in needed]
        self._stamps = [blob.stamp for blob in self._activations]
