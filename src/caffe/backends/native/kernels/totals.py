"""Sums in kernels: along a loop, across a vector's lanes, and over parts that threads share."""

from collections.abc import Callable, Iterator

from ....core.sizes import example, length, smaller, span
from ..codegen.emitter import Emitter, Int, Local, Pointer, Vector
from ..lower.nodes import MapShape
from ..schedule.arena import Address
from ..schedule.stages import MIN_ITEM_WORDS, Stages

PART_WORDS, MIN_PART, MAX_PART = 1 << 15, 48, 256  # of a map's sums by channel: floats, and pixels
MAX_DEPTH = 4608  # terms of a product that one float32 may add up: 3 x 3 taps of 512 channels


class Total:
    """A running sum. A `long` one is kept in float64."""

    def __init__(self, start: Vector, long: bool) -> None:
        self._builder, self._long = start.builder, long
        self._sum = Local(self._builder.widened(start) if long else start)

    def add(self, x: Vector) -> None:
        self._sum.value += self._builder.widened(x) if self._long else x

    @property
    def value(self) -> Vector:
        return self._builder.narrowed(self._sum.value) if self._long else self._sum.value


def across_lanes(f: Emitter, combine: Callable[[Vector, Vector], Vector], x: Vector) -> Vector:
    """All the lanes combined, in every lane."""
    for bit in range(f.lanes.bit_length() - 1):
        x = combine(x, f.shuffle(x, x, [i ^ (1 << bit) for i in range(f.lanes)]))
    return x


def clear_words(f: Emitter, start: Pointer, words: Int) -> None:
    with f.loop(words, f.lanes) as word:
        f.store(start + word, f.constant(0))


def add_parts(f: Emitter, *, parts: Int, stride: Int, words: Int, source: Pointer, result: Pointer) -> None:
    with f.loop(words, f.lanes) as word:
        total = Total(f.constant(0), long=True)
        with f.loop(parts) as part:
            total.add(f.load(source + part * stride + word))
        f.store(result + word, total.value)


class Parts:
    """A sum over many rows, cut into parts that threads can take. Each part's sums are `words` floats.

    The cut depends on the shape alone, so the result is the same for any number of threads.
    """

    def __init__(self, plan: Stages, rows: int, each: int, words: int) -> None:
        self._plan, self._rows, self.each, self.words = plan, rows, each, words
        self.count = -(-rows // each)
        self.sums = plan.temporary(self.count * words)

    @staticmethod
    def pixels_in_each(shape: MapShape) -> int:
        return min(max(PART_WORDS // example(shape.channels), MIN_PART), MAX_PART)

    def blocks(self, least: int) -> Iterator[tuple[range, Address]]:
        """Each item's rows, which are whole parts and about `least` or more, and where its sums go."""
        for block in self._plan.blocks(self.count, least // self.each, alone=True):
            rows = span(block.start * self.each, smaller(block.stop * self.each, self._rows))
            yield rows, self.sums + block.start * self.words

    def plan_totals(self, results: list[Address]) -> None:
        """The results share a part's words equally."""
        plan, lanes, words = self._plan, self._plan.target.lanes, self.words // len(results)
        blocks = plan.blocks(
            words // lanes, MIN_ITEM_WORDS // (example(self.count) * lanes * len(results)), alone=True
        )
        plan.stage(
            [
                plan.library.get(add_parts)(
                    parts=self.count,
                    stride=self.words,
                    words=length(block) * lanes,
                    source=self.sums + (index * words + block.start * lanes),
                    result=result + block.start * lanes,
                )
                for index, result in enumerate(results)
            ]
            for block in blocks
        )
