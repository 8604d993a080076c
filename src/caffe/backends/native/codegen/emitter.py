"""A small builder of LLVM IR. Python's loops unroll; `Emitter.loop` makes one that runs.

Pointer offsets count words of four bytes: floats, or the entries of a table.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Generic, TypeVar, overload

import numpy as np

from .target import Target

LONG = 2  # words in an Int or a Pointer
MXCSR_FLUSH, FPCR_FLUSH = 0x8040, 1 << 24  # the bits that turn denormals into zeros, on x86 and on ARM


class Register:
    """A register or a constant. It prints as an operand, type first."""

    spelling = ""  # of its type

    def __init__(self, builder: Emitter, name: str, width: int = 0) -> None:
        self.builder, self.name, self.width = builder, name, width or builder.lanes
        self.type_name = self.spelling.format(width=self.width)

    def __str__(self) -> str:
        return f"{self.type_name} {self.name}"

    def apply(self, operation: str, other: Register | float, result: type[V]) -> V:
        return self.builder.emit(result, f"{operation} {self}, {self.builder.value(other).name}")


V = TypeVar("V", bound=Register)


class Bool(Register):
    spelling = "i1"


class Int(Register):
    spelling = "i64"

    def __add__(self, other: Int | int) -> Int:
        return self.apply("add", other, Int)

    def __sub__(self, other: Int | int) -> Int:
        return self.apply("sub", other, Int)

    def __mul__(self, other: Int | int) -> Int:
        return self.apply("mul", other, Int)

    def __floordiv__(self, other: Int | int) -> Int:
        """For a dividend that is not negative."""
        return self.apply("udiv", other, Int)

    def __and__(self, other: Int | int) -> Int:
        return self.apply("and", other, Int)

    def __or__(self, other: Int | int) -> Int:
        return self.apply("or", other, Int)

    def __lshift__(self, other: int) -> Int:
        return self.apply("shl", other, Int)

    def __rshift__(self, other: int) -> Int:
        """Zeros come in."""
        return self.apply("lshr", other, Int)

    def __lt__(self, other: Int | int) -> Bool:
        return self.apply("icmp slt", other, Bool)

    def __ge__(self, other: Int | int) -> Bool:
        return self.apply("icmp sge", other, Bool)

    def differs_from(self, other: Int) -> Bool:
        return self.apply("icmp ne", other, Bool)

    def at_most(self, limit: Int | int) -> Int:
        return self.builder.select(self < limit, self, self.builder.integer(limit))

    def as_float(self) -> Float:
        return self.builder.emit(Float, f"sitofp {self} to float")


class Pointer(Register):
    spelling = "ptr"

    def __add__(self, words: Int | int) -> Pointer:
        return self.builder.emit(Pointer, f"getelementptr float, {self}, {self.builder.value(words)}")

    def __ge__(self, other: Pointer) -> Bool:
        return self.apply("icmp uge", other, Bool)


class Pointers:
    """A kernel's last arguments."""

    def __init__(self, first: Pointer) -> None:
        self._first = first

    def __getitem__(self, index: int) -> Pointer:
        return self._first.builder.load(self._first + LONG * index, Pointer)

    def integer(self, index: int) -> Int:
        return self._first.builder.load(self._first + LONG * index, Int)


class Float(Register):
    spelling = "float"


class Vector(Register):
    """As many floats as the target has lanes, unless it is only to be shuffled and stored."""

    spelling = "<{width} x float>"

    def __add__(self, other: Vector | float) -> Vector:
        return self.apply("fadd", other, Vector)

    def __sub__(self, other: Vector | float) -> Vector:
        return self.apply("fsub", other, Vector)

    def __mul__(self, other: Vector | float) -> Vector:
        return self.apply("fmul", other, Vector)

    def __truediv__(self, other: Vector | float) -> Vector:
        return self.apply("fdiv", other, Vector)

    def __lt__(self, other: Vector | float) -> Mask:
        return self.apply("fcmp olt", other, Mask)

    def __gt__(self, other: Vector | float) -> Mask:
        return self.apply("fcmp ogt", other, Mask)

    def equals(self, other: Vector | float) -> Mask:
        return self.apply("fcmp oeq", other, Mask)


class Doubles(Vector):
    """Only for adding up."""

    spelling = "<{width} x double>"

    def __add__(self, other: Vector | float) -> Doubles:
        return self.apply("fadd", other, Doubles)


class Integers(Register):
    spelling = "<{width} x i32>"


class Mask(Register):
    spelling = "<{width} x i1>"


class Local(Generic[V]):
    """A value that changes in a loop. LLVM turns it into a register."""

    def __init__(self, initial: V) -> None:
        self.builder, self.kind = initial.builder, type(initial)
        self.slot = self.builder.reserve(initial.type_name)
        self.value = initial

    @property
    def value(self) -> V:
        return self.builder.load(self.slot, self.kind)

    @value.setter
    def value(self, value: V) -> None:
        self.builder.store(self.slot, value)


class Emitter:
    """One function, which takes a pointer to its arguments."""

    def __init__(self, target: Target) -> None:
        self.target, self.lanes = target, target.lanes
        self.arguments = Pointer(self, "%arguments")
        self._numbers = count()
        self._declarations: dict[str, str] = {}
        self._stack: list[str] = []
        self._body: list[str] = []

    def module(self, name: str) -> str:
        # Without the width, LLVM splits 512-bit vectors in two on many Intel processors.
        traits = f'nounwind "min-legal-vector-width"="{32 * self.lanes}" "probe-stack"="inline-asm"'
        head = f"define void @{name}({self.arguments}) {traits}"
        return "\n".join(
            [*self._declarations.values(), head, "{", *self._stack, *self._body, "ret void", "}"]
        )

    def emit(self, kind: type[V], instruction: str, width: int = 0) -> V:
        result = kind(self, f"%v{next(self._numbers)}", width)
        self._body.append(f"{result.name} = {instruction}")
        return result

    def value(self, x: Register | float) -> Register:
        """A Python int stands for an Int, and a float for a Vector of it."""
        if isinstance(x, Register):
            return x
        return self.integer(x) if isinstance(x, int) else self.constant(x)

    def vector(self, x: Vector | float) -> Vector:
        return x if isinstance(x, Vector) else self.constant(x)

    def integer(self, x: Int | int) -> Int:
        return x if isinstance(x, Int) else Int(self, str(x))

    def constant(self, x: float) -> Vector:
        with np.errstate(over="ignore"):  # IR spells a float as the double that equals it
            bits = np.float64(np.float32(x)).view(np.uint64)
        return Vector(self, f"splat (float 0x{bits:016X})")

    def intrinsic(self, name: str, *operands: Register) -> Vector:
        """Call one of LLVM's functions on vectors."""
        return self.emit(
            Vector, self._declare(f"{operands[0].type_name} @llvm.{name}.v{self.lanes}f32", operands)
        )

    def hint(self, name: str, *operands: Register | str) -> None:
        """Call one of LLVM's functions that give no result."""
        self._body.append(self._declare(f"void @llvm.{name}", operands))

    def _declare(self, head: str, operands: Sequence[Register | str]) -> str:
        types = (x.type_name if isinstance(x, Register) else x.split()[0] for x in operands)
        self._declarations[head] = f"declare {head}({', '.join(types)})"
        return f"call {head}({', '.join(map(str, operands))})"

    # Memory

    def reserve(self, type_name: str) -> Pointer:
        slot = Pointer(self, f"%slot{next(self._numbers)}")
        self._stack.append(f"{slot.name} = alloca {type_name}")
        return slot

    @overload
    def load(self, address: Pointer) -> Vector: ...
    @overload
    def load(self, address: Pointer, kind: type[V]) -> V: ...
    def load(self, address: Pointer, kind: type[Register] = Vector) -> Register:
        return self.emit(kind, f"load {kind.spelling.format(width=self.lanes)}, {address}, align 4")

    def load_floats(self, address: Pointer, count: int) -> Vector:
        return self.emit(Vector, f"load <{count} x float>, {address}, align 4", count)

    def load_first(self, address: Pointer, count: Int) -> Vector:
        """Zeros in the lanes from `count` on, whose memory is not touched."""
        x = Local(self.constant(0))
        with self.when(count >= self.lanes):
            x.value = self.load(address)
        with self.when(count < self.lanes):
            operands = address, "i32 4", self.first_lanes(count), self.constant(0)
            head = f"{x.value.type_name} @llvm.masked.load.v{self.lanes}f32.p0"
            x.value = self.emit(Vector, self._declare(head, operands))
        return x.value

    def gather(self, addresses: Sequence[Pointer]) -> Vector:
        """One float for each lane. Separate loads are quicker than most processors' own instruction."""
        x = Vector(self, "poison")
        for lane, address in enumerate(addresses):
            x = self.emit(Vector, f"insertelement {x}, {self.load(address, Float)}, i32 {lane}")
        return x

    def store(self, address: Pointer, value: Register) -> None:
        self._body.append(f"store {value}, {address}, align 4")

    def entry(self, address: Pointer) -> Int:
        """One entry of a table of int32."""
        narrow = self.emit(Register, f"load i32, {address}")
        return self.emit(Int, f"sext i32 {narrow.name} to i64")

    def store_entry(self, address: Pointer, value: Int) -> None:
        self._body.append(
            f"store i32 {self.emit(Register, f'trunc {value} to i32').name}, {address}, align 4"
        )

    def added_to_entries(self, entries: Vector, amount: Int) -> Integers:
        """For a few entries of a table, which were loaded as floats."""
        own = f"<{entries.width} x i32>"
        narrow = self.emit(Register, f"trunc {amount} to i32").name
        first = self.emit(Integers, f"insertelement {own} poison, i32 {narrow}, i32 0", entries.width)
        each = self.emit(Integers, f"shufflevector {first}, {first}, {own} zeroinitializer", entries.width)
        whole = self.emit(Integers, f"bitcast {entries} to {own}", entries.width)
        return self.emit(Integers, f"add {whole}, {each.name}", entries.width)

    def prefetch(self, address: Pointer, level: int = 2) -> None:
        """Bring a line into the cache of this level. Any address will do: this never faults."""
        self.hint("prefetch.p0", address, "i32 0", f"i32 {4 - level}", "i32 1")

    # Vectors

    def splat(self, x: Float) -> Vector:
        first = self.emit(Vector, f"insertelement {Vector(self, 'poison')}, {x}, i32 0")
        return self.shuffle(first, first, [0] * self.lanes)

    def shuffle(self, a: Vector, b: Vector, lanes: Sequence[int]) -> Vector:
        """The given lanes of `a` followed by `b`."""
        indices = ", ".join(f"i32 {lane}" for lane in lanes)
        return self.emit(Vector, f"shufflevector {a}, {b}, <{len(lanes)} x i32> <{indices}>", len(lanes))

    def joined(self, parts: Sequence[Vector]) -> Vector:
        """Vectors of one width, end to end. The result may be longer than they are together."""
        while len(parts) > 1:
            pairs = zip(parts[::2], [*parts[1::2], parts[-1]], strict=False)
            parts = [self.shuffle(a, b, range(2 * a.width)) for a, b in pairs]
        return parts[0]

    def first_lanes(self, count: Int) -> Mask:
        numbers = Vector(self, f"<{', '.join(f'float {lane}.0' for lane in range(self.lanes))}>")
        return numbers < self.splat(count.as_float())

    def fma(self, a: Vector | float, b: Vector | float, c: Vector | float) -> Vector:
        """a b + c, in one instruction wherever there is one."""
        return self.intrinsic("fmuladd", *map(self.vector, (a, b, c)))

    def sqrt(self, x: Vector) -> Vector:
        return self.intrinsic("sqrt", x)

    def abs(self, x: Vector) -> Vector:
        return self.intrinsic("fabs", x)

    def select(self, condition: Bool | Mask, yes: V, no: V) -> V:
        return self.emit(type(yes), f"select {condition}, {yes}, {no}")

    def maximum(self, a: Vector, b: Vector | float) -> Vector:
        """As C++ has it: `a` if either is NaN. Unlike IEEE's, this is one instruction on x86."""
        return self.select(a < b, self.vector(b), a)

    def minimum(self, a: Vector, b: Vector | float) -> Vector:
        return self.select(a > b, self.vector(b), a)

    def widened(self, x: Vector) -> Doubles:
        return self.emit(Doubles, f"fpext {x} to <{self.lanes} x double>")

    def narrowed(self, x: Vector) -> Vector:
        return self.emit(Vector, f"fptrunc {x} to <{self.lanes} x float>")

    def any_negative_or_nan(self, x: Vector) -> Bool:
        lanes = self.emit(Register, f"bitcast {x.apply('fcmp ult', 0.0, Mask)} to i{self.lanes}")
        return self.emit(Bool, f"icmp ne i{self.lanes} {lanes.name}, 0")

    def on_bits(self, operation: str, x: Vector, operand: int) -> Vector:
        """Apply an operation to each float's bits, as if they were an integer."""
        bits = self.emit(Integers, f"{operation} {self._bits(x)}, splat (i32 {operand})")
        return self.emit(Vector, f"bitcast {bits} to {x.type_name}")

    def from_integers(self, x: Vector) -> Vector:
        """The numbers that the bits stand for as integers."""
        return self.emit(Vector, f"sitofp {self._bits(x)} to {x.type_name}")

    def _bits(self, x: Vector) -> Integers:
        return self.emit(Integers, f"bitcast {x} to <{self.lanes} x i32>")

    @contextmanager
    def flushing_denormals(self) -> Iterator[None]:
        """They take a hundred times as long on many processors. The thread gets its own mode back."""
        if self.target.architecture == "x86_64":
            saved, changed = self.reserve("i64"), self.reserve("i64")
            self.hint("x86.sse.stmxcsr", saved)
            self.store(changed, self.entry(saved) | MXCSR_FLUSH)
            self.hint("x86.sse.ldmxcsr", changed)
            yield
            self.hint("x86.sse.ldmxcsr", saved)
        else:
            mode = self.emit(Int, self._declare("i64 @llvm.aarch64.get.fpcr", []))
            self.hint("aarch64.set.fpcr", mode | FPCR_FLUSH)
            yield
            self.hint("aarch64.set.fpcr", mode)

    # Control

    @contextmanager
    def when(self, condition: Bool) -> Iterator[None]:
        label = f"when{next(self._numbers)}"
        self._body += [f"br {condition}, label %{label}, label %{label}.end", f"{label}:"]
        yield
        self._body += [f"br label %{label}.end", f"{label}.end:"]

    @contextmanager
    def forever(self) -> Iterator[str]:
        """Repeat the block. It gets a label to `leave` by."""
        label = f"loop{next(self._numbers)}"
        self._body += [f"br label %{label}", f"{label}:"]
        yield f"{label}.end"
        self._body += [f"br label %{label}", f"{label}.end:"]

    def leave(self, label: str, when: Bool) -> None:
        stay = f"stay{next(self._numbers)}"
        self._body += [f"br {when}, label %{label}, label %{stay}", f"{stay}:"]

    @contextmanager
    def loop(self, stop: Int | int, step: Int | int = 1) -> Iterator[Int]:
        """Like `range(0, stop, step)`, but the block always runs once: the test comes last."""
        index, label = Local(self.integer(0)), f"loop{next(self._numbers)}"
        self._body += [f"br label %{label}", f"{label}:"]
        yield index.value
        index.value += step
        self._body += [f"br {index.value < stop}, label %{label}, label %{label}.end", f"{label}.end:"]

    def call(self, function: Pointer, argument: Register) -> None:
        self._body.append(f"call void {function.name}({argument})")

    # Threads. A counter is an aligned int64.

    def atomic_load(self, counter: Pointer) -> Int:
        return self.emit(Int, f"load atomic i64, {counter} acquire, align 8")

    def atomic_store(self, counter: Pointer, value: Int) -> None:
        self._body.append(f"store atomic {value}, {counter} release, align 8")

    def atomic_add(self, counter: Pointer, amount: Int | int) -> Int:
        return self.emit(Int, f"atomicrmw add {counter}, {self.value(amount)} acq_rel")

    def compare_and_swap(self, counter: Pointer, old: Int, new: Int) -> Bool:
        outcome = self.emit(Register, f"cmpxchg {counter}, {old}, {new} acq_rel acquire")
        return self.emit(Bool, f"extractvalue {{i64, i1}} {outcome.name}, 1")

    def pause(self) -> None:
        """Tell the core that this is a spin."""
        if self.target.architecture == "x86_64":
            self.hint("x86.sse2.pause")
        else:
            self.hint("aarch64.isb", "i32 15")  # `yield` takes no time on most cores
