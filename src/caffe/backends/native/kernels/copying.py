"""Copies between views. They touch no float but their own, so they also serve the caller's arrays."""

from collections.abc import Iterable, Iterator
from math import prod
from typing import NamedTuple

from ....core.sizes import always_equal, example, is_open, larger, length, span
from ..codegen.emitter import Emitter, Int, Pointer
from ..codegen.library import Call
from ..lower.nodes import ChannelConcat, Copy, Move, Pair
from ..lower.views import View
from ..schedule.arena import LINE_WORDS
from ..schedule.memory import Tensor
from ..schedule.sharing import Inside
from ..schedule.stages import MIN_ITEM_WORDS, Stages
from ..threads import Task

MAX_TRANSPOSED = 8  # floats on each side of a tile
MAX_ODD_SIDE = 4  # up to here a tile covers a whole axis, such as an image's three channels
OPEN_MARGIN = 4
MAX_ITEM_WORDS = 1 << 15  # a transposition comes back to each cache line, which must still be there


class Loop(NamedTuple):
    size: int = 1
    source: int = 0  # strides
    result: int = 0


class Sheet(NamedTuple):
    """So many `lines`, each of `length` floats that are adjacent in the source. It is written transposed."""

    length: int
    lines: int
    in_one_piece: bool  # in the result


def copy(
    f: Emitter,
    tile: Sheet,
    *,
    count: Int,
    lines: Int,
    length: Int,
    source: Pointer,
    source_planes: Pointer,
    source_line: Int,
    source_step: Int,
    result: Pointer,
    result_planes: Pointer,
    result_line: Int,
    result_step: Int,
) -> None:
    """`count` planes of `lines` by `length`. The last tile on each side moves back to end with the plane."""
    columns = [[line * tile.length + i for line in range(tile.lines)] for i in range(tile.length)]
    if tile.in_one_piece:
        columns = [[lane for column in columns for lane in column]]
    with f.loop(count) as plane:
        x, y = source + f.entry(source_planes + plane), result + f.entry(result_planes + plane)
        with f.loop(lines, tile.lines) as line, f.loop(length, tile.length) as step:
            line, step = line.at_most(lines - tile.lines), step.at_most(length - tile.length)
            first = x + line * source_line + step * source_step
            whole = f.joined([f.load_floats(first + source_line * i, tile.length) for i in range(tile.lines)])
            corner = y + line * result_line + step * result_step
            for i, column in enumerate(columns):
                f.store(corner + result_step * i, f.shuffle(whole, whole, column))


def nested(loops: Iterable[Loop]) -> list[Loop]:
    """As few loops as possible, in the order of the result's memory."""
    nest: list[Loop] = []
    for loop in sorted(
        (loop for loop in loops if is_open(loop.size) or loop.size > 1),
        key=lambda loop: -example(loop.result),
    ):
        if nest and always_equal(nest[-1][1:], (loop.size * loop.source, loop.size * loop.result)):
            loop = loop._replace(size=nest.pop().size * loop.size)
        nest.append(loop)
    return [Loop(), Loop(), *nest]


def side(size: int, most: int) -> int:
    """A tile's side for a loop of this size. An open one leaves room to be smaller than its example."""
    if not is_open(size) and size <= MAX_ODD_SIDE:
        return size
    usual = max(1, example(size) // OPEN_MARGIN) if is_open(size) else size
    floats = min(most, 1 << usual.bit_length() - 1)
    return floats if size >= floats else 1


def tiled(nest: list[Loop], lanes: int) -> tuple[Sheet, list[Loop]]:
    """A tile, and the loops in an order that ends with its lines and its length."""
    *outer, inner = nest
    adjacent = [loop for loop in outer if loop.source == 1]
    if inner.result != 1 or (inner.source != 1 and not adjacent):
        return Sheet(1, 1, True), nest
    if inner.source == 1:
        return Sheet(side(inner.size, lanes), 1, True), nest
    outer.remove(along := adjacent[0])
    most = min(lanes, MAX_TRANSPOSED)
    lines = side(inner.size, most)
    return Sheet(side(along.size, most), lines, along.result == lines), [*outer, inner, along]


class Elements:
    """Where a view's elements are."""

    def __init__(self, plan: Stages, view: View) -> None:
        x = plan.memory[view.name]
        strides = x.strides.image, 1, x.strides.row, x.strides.pixel
        self.first = x.origin + sum(index * stride for index, stride in zip(view.start, strides, strict=True))
        self.strides = [axis.step * strides[axis.along] for axis in view.axes]


def calls(plan: Stages, move: Move) -> Iterator[Call]:
    """The calls of one move, which divide its longest loop. Adjacent floats go by whole cache lines."""
    x, y = Elements(plan, move.source), Elements(plan, move.result)
    tile, nest = tiled(nested(map(Loop, move.source.shape, x.strides, y.strides)), plan.target.lanes)
    grains = [LINE_WORDS if 1 in loop[1:] else 1 for loop in nest]
    index = max(range(len(nest)), key=lambda i: example(nest[i].size) // grains[i])
    longest, grain = nest[index], grains[index]
    if index < len(nest) - 2:  # as the outermost loop, every block of it starts the same table
        nest.insert(0, nest.pop(index))
        index = 0
    planes, source_strides, result_strides = zip(Loop(), *nest[:-2], strict=True)
    source_planes, result_planes = plan.grid(planes, source_strides), plan.grid(planes, result_strides)
    sizes = [loop.size for loop in nest]
    words = example(prod(sizes)) // example(longest.size) * grain
    count = larger(1, longest.size // grain)
    for block in plan.blocks(count, MIN_ITEM_WORDS // words, max(1, MAX_ITEM_WORDS // words), alone=True):
        start = block.start * grain
        sizes[index] = length(block) * grain + block.stop // count * (longest.size - count * grain)
        yield plan.library.get(copy, tile)(
            count=prod(sizes[:-2]),
            lines=sizes[-2],
            length=sizes[-1],
            source=x.first + start * longest.source,
            source_planes=source_planes,
            source_line=nest[-2].source,
            source_step=nest[-1].source,
            result=y.first + start * longest.result,
            result_planes=result_planes,
            result_line=nest[-2].result,
            result_step=nest[-1].result,
        )


def plan_moves(plan: Stages, moves: Iterable[Move]) -> None:
    plan.stage([call] for move in moves for call in calls(plan, move))


def plan_copy(plan: Stages, node: Copy) -> None:
    if node not in plan.memory.sharing.needless:
        plan_moves(plan, node.moves)


def plan_concat(plan: Stages, node: ChannelConcat) -> None:
    """Copy those parts that were not written in their place to begin with."""
    whole, channel, moves = View.of(node.output, plan.memory[node.output].shape), 0, []
    for name in node.inputs:
        shape = plan.memory[name].shape
        if plan.memory.sharing.inside.get(name) != Inside(node.output, channel):
            moves.append(Move(View.of(name, shape), whole.sliced(1, span(channel, channel + shape.channels))))
        channel += shape.channels
    plan_moves(plan, moves)


def clear(f: Emitter, width: int, *, count: Int, length: Int, result: Pointer, starts: Pointer) -> None:
    """`count` runs of zeros, each at least `width` long."""
    zeros = f.shuffle(f.constant(0), f.constant(0), range(width))
    with f.loop(count) as run, f.loop(length, width) as step:
        f.store(result + f.entry(starts + run) + step.at_most(length - width), zeros)


def clear_border(plan: Stages, x: Tensor, border: Pair) -> Iterator[Task]:
    (top, left), (image, row, pixel), (batch, _, height, width) = border, x.strides, x.shape
    above_and_below = top * row, -top * row, (batch, 2), (image, (top + height) * row)
    beside = left * pixel, 0, (batch, height, 2), (image, row, (left + width) * pixel)
    for words, start, sizes, strides in above_and_below, beside:
        if words:
            kernel = plan.library.get(clear, plan.target.lanes if words >= plan.target.lanes else 1)
            first = x.origin + (start - left * pixel)
            yield [kernel(count=prod(sizes), length=words, result=first, starts=plan.grid(sizes, strides))]
