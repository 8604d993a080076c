"""Calls whose arguments depend on open sizes, and are worked out while the program runs.

A *script* is one item's calls, with the arithmetic that leads to their arguments. If they serve a block of
some larger work, it has a turn for each block. So a program has the same stages and items at every size, and
a new size changes only a table of numbers.
"""

from array import array
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....core.sizes import FixedSizeError, Formulas, SizeTerm, example, term_of
from ..codegen.emitter import LONG, Emitter, Int, Local, Pointer
from ..threads import MAX_ARGUMENTS, Task, encode, real_address
from .arena import Address
from .regions import SCRATCH
from .stages import ITEMS_PER_THREAD, Stages

OPERATIONS = "add", "mul", "min", "max", "div"
MAX_STEPS = 128  # of one script


def run_script(
    f: Emitter, *, item: Int, items: Int, script: Pointer, sizes: Pointer, bases: Pointer, scratch: Int
) -> None:
    """Take this item's share of the turns.

    A script holds the number of turns, the steps and the calls, the last two after their counts. A slot is an
    index into `sizes`, or if it is negative, into the turn's own values: its number, and each step's result.
    """
    own, arguments = f.reserve(f"[{1 + MAX_STEPS} x i64]"), f.reserve(f"[{MAX_ARGUMENTS} x i64]")
    cursor = Local(script)

    def number() -> Int:
        cursor.value = (at := cursor.value) + LONG
        return f.load(at, Int)

    def operand() -> Int:
        scale, slot, offset = number(), number(), number()
        place = f.select(slot < 0, own + (slot + 1) * -LONG, sizes + slot * LONG)
        return scale * f.load(place, Int) + offset

    turns, start = operand(), cursor.value
    first, stop = turns * item // items, turns * (item + 1) // items
    with f.when(first < stop), f.loop(stop - first) as turn:
        f.store(own, first + turn)
        cursor.value = start
        with f.when((steps := number()) >= 1), f.loop(steps) as step:
            f.store(own + (step + 1) * LONG, computed(f, number(), operand(), operand()))
        with f.loop(number()):
            count, kernel = number(), number()
            with f.loop(count) as index:
                f.store(arguments + index * LONG, real_address(f, operand(), scratch, bases))
            f.call(f.emit(Pointer, f"inttoptr {kernel} to ptr"), arguments)


def computed(f: Emitter, operation: Int, a: Int, b: Int) -> Int:
    """One step's result. The operation is its index in OPERATIONS."""
    results = {"add": a + b, "mul": a * b, "min": a.at_most(b), "max": f.select(a < b, b, a)}
    result = Local(a)
    for name, value in results.items():
        result.value = f.select(
            operation.differs_from(f.integer(OPERATIONS.index(name))), result.value, value
        )
    with f.when(operation >= OPERATIONS.index("div")):  # by a positive number, rounding down
        result.value = f.select(a < 0, a - b + 1, a).apply("sdiv", b, Int)
    return result.value


class ScriptWriter:
    """Gives a slot to each size that any script of a program reads."""

    def __init__(self, formulas: Formulas) -> None:
        self._formulas, self._slots = formulas, {formulas.given[0].term.step: 0}

    @property
    def sizes(self) -> list[int]:
        return [self._formulas.size(SizeTerm(1, step, 0)) for step in self._slots]

    def write(self, item: Task) -> tuple[NDArray[np.int64], int] | None:
        """The script and its usual number of turns, or None if nothing in the item is open."""
        formulas = self._formulas
        records = [[term_of(x.byte if type(x) is Address else x) for x in call.record()] for call in item]
        if not (open_terms := [term for record in records for term in record if term.scale]):
            return None
        own = formulas.needed(open_terms, within_turn=True)  # the counter comes first
        if len(own) > MAX_STEPS:
            raise FixedSizeError
        turns = formulas.steps[own[0]].a if own else SizeTerm(0, 0, 1)

        def operands(*terms: SizeTerm) -> Iterator[int]:
            for scale, step, offset in terms:
                if not scale:
                    yield from (0, 0, offset)
                elif formulas.counters[step] is None:
                    yield from (scale, self._slots.setdefault(step, len(self._slots)), offset)
                else:
                    yield from (scale, ~own.index(step), offset)

        words: list[Any] = [*operands(turns), len(own[1:])]
        for operation, a, b in map(formulas.steps.__getitem__, own[1:]):
            words += [OPERATIONS.index(operation), *operands(a, b)]
        words.append(len(records))
        for kernel, *arguments in records:
            words += [len(arguments), kernel.offset, *operands(*arguments)]
        return np.array(array("q", words)), example(formulas.size(turns))


class ScriptedStages:
    """A plan's stages, in which a few items that run a script replace each one with open sizes."""

    def __init__(self, plan: Stages, formulas: Formulas, regions: Address) -> None:
        writer = ScriptWriter(formulas)
        written = [[(item, writer.write(item)) for item in stage] for stage in plan.stages]
        self.sizes = writer.sizes
        self.table = plan.arena.zeros(len(self.sizes), dtype=np.int64)
        common = {"sizes": Address.of(self.table), "bases": regions, "scratch": SCRATCH}
        self.stages: list[list[Task]] = []
        self._words: list[NDArray] = []  # for each stage, with every address that it names
        for stage in written:
            items = [item for item, found in stage if not found]
            words = [encode([items]).words]
            for script, turns in (found for _, found in stage if found):
                count = 1 if turns == 1 else min(2 * turns, 2 * ITEMS_PER_THREAD * plan.threads)
                kernel, kept = plan.library.get(run_script), plan.arena.keep(script, np.int64)
                items += [[kernel(item=i, items=count, script=kept, **common)] for i in range(count)]
                words.append(script)
            self.stages.append(items)
            self._words.append(np.concatenate(words))

    def words(self) -> tuple[NDArray, NDArray]:
        """Every word of the calls and scripts, and the position at which each stage's end."""
        return np.concatenate(self._words), np.array([*accumulate(map(len, self._words))])
