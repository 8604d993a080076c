"""The inner loop of every matrix product.

A *tile* is the sums of a few rows for a few vectors of columns. They stay in registers while the loop runs.
"""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from ....core.sizes import example, is_open
from ..codegen.emitter import Emitter, Float, Int, Local, Pointer, Vector
from ..codegen.target import Target
from ..schedule.arena import LINE_WORDS, WORD


class RegisterTile(NamedTuple):
    rows: int
    vectors: int

    @classmethod
    def of(cls, target: Target, rows: int, width: int) -> "RegisterTile":
        """Tiles of this height and of one row less make up `rows` exactly, which leaves no slow remainder."""
        vectors = target.vectors(width)
        tallest, usual = target.tile_rows(vectors), example(rows)
        if is_open(rows) and usual > tallest:
            return cls(tallest, vectors)
        return cls(-(-usual // -(-usual // tallest)), vectors)

    def count(self, rows: int) -> int:
        return -(-rows // self.rows)


# How a product asks for its weights in advance:
# - "in order": the next panel, a little in each step. That suits a product that is bound by arithmetic.
# - "scattered": the same, from several pages by turns, which memory delivers up to half as fast again.
# - "alone": scattered, and as fast as it reads them. That is for a single row, which does little else.
# - "none": not at all, since they are in the cache.
Fetching = Literal["in order", "scattered", "alone", "none"]

PAGE_BITS, STREAM_BITS = 12, 3  # eight pages take turns
SCATTER_WORDS = (1 << PAGE_BITS + STREAM_BITS) // WORD


class WeightPrefetch:
    """Weights come from far away, so each step through one panel asks for some that are needed later."""

    def __init__(self, own: Pointer, words: Int, step: Int, fetching: Fetching) -> None:
        """`own` is the present panel, of so many `words`. The cursor moves by `step` in each step."""
        lead = 2 * SCATTER_WORDS if fetching == "alone" else words + SCATTER_WORDS * (fetching == "scattered")
        self.cursor, self.step, self.fetching = Local(own + lead), step, fetching

    @staticmethod
    def reach(width: int, fetching: Fetching) -> range:
        """What one step asks for: a line for every two that it reads, or for each if it is alone."""
        lines = -(-width // (LINE_WORDS if fetching == "alone" else 2 * LINE_WORDS))
        return range(0, LINE_WORDS << (lines - 1).bit_length(), LINE_WORDS)

    @classmethod
    def pace(cls, width: int, tiles: int, fetching: Fetching) -> int:
        """The step at which so many tiles cover a panel like their own, if they can without gaps."""
        return min(-(-width // example(tiles)), cls.reach(width, fetching).stop)

    def advance(self, f: Emitter, width: int, steps: int = 1) -> None:
        if self.fetching == "none":
            return
        reach, place = self.reach(steps * width, self.fetching), self.cursor.value
        if self.fetching != "in order":
            place = scattered(f, place, WORD * reach.stop)
        for offset in reach:
            f.prefetch(place + offset, level=1 if self.fetching == "alone" else 2)
        self.cursor.value += self.step * steps


def scattered(f: Emitter, place: Pointer, size: int) -> Pointer:
    """Another piece of `size` bytes in the same block of pages. Neighbouring pieces go to different pages."""
    address, block = f.emit(Int, f"ptrtoint {place} to i64"), 1 << PAGE_BITS + STREAM_BITS
    piece = address & block - size
    rotated = (piece | piece * (block // size)) >> STREAM_BITS & block - size
    return f.emit(Pointer, f"inttoptr {address & -block | rotated} to ptr")


def accumulate(
    f: Emitter,
    sums: list[list[Local[Vector]]],
    rows: list[Pointer],
    weights: Pointer,
    depth: Int,
    prefetcher: WeightPrefetch,
) -> None:
    """sums += rows[:, :depth] @ weights[:depth]. Nearly all of a forward is spent in this loop."""
    width, cursor = len(sums[0]) * f.lanes, Local(weights)

    def next_weights() -> list[Vector]:
        loaded = [f.load(cursor.value + column) for column in range(0, width, f.lanes)]
        cursor.value += width
        return loaded

    def add_singly(starts: list[Pointer], count: Int) -> None:
        with f.loop(count) as k:
            w = next_weights()
            prefetcher.advance(f, width)
            add_products(f, sums, (f.splat(f.load(start + k, Float)) for start in starts), w)

    if not f.target.multiplies_by_lane:
        return add_singly(rows, depth)

    # One load brings a row's inputs for several steps. Each sum still gets its terms in the same order.
    whole = depth & -f.lanes
    with f.when(whole >= 1), f.loop(whole, f.lanes) as k:
        inputs = [f.load(row + k) for row in rows]
        prefetcher.advance(f, width, steps=f.lanes)
        for lane in range(f.lanes):
            add_products(f, sums, (f.shuffle(x, x, [lane] * f.lanes) for x in inputs), next_weights())
    with f.when(whole < depth):  # a vector would reach beyond the row
        add_singly([row + whole for row in rows], depth - whole)


def add_products(
    f: Emitter, sums: list[list[Local[Vector]]], inputs: Iterable[Vector], weights: list[Vector]
) -> None:
    """One step of a product: each row's sums get its input, which fills a vector, times the weights."""
    for row_sums, x in zip(sums, inputs, strict=True):
        for total, weight in zip(row_sums, weights, strict=True):
            total.value = f.fma(x, weight, total.value)


def tiles(f: Emitter, tile: RegisterTile, rows: Int) -> Iterator[list[Int]]:
    """Emit a loop over tall tiles, then one over tiles of a row less. Yields the numbers of their rows.

    If even short tiles are too many rows, the last row is computed several times.
    """
    count = (rows + (tile.rows - 1)) // tile.rows
    short, first, last = (count * tile.rows - rows).at_most(count), Local(f.integer(0)), rows - 1
    for height, turns in (tile.rows, count - short), (tile.rows - 1, short):
        if height:
            with f.when(turns >= 1), f.loop(turns):
                numbers = [first.value + i for i in range(height)]
                yield numbers if height == tile.rows else [number.at_most(last) for number in numbers]
                first.value += height
